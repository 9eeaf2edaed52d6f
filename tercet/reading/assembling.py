"""`Answers` from the rows that passed the checks."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import PurePosixPath

import numpy as np

from tercet.answers import Answers
from tercet.errors import Refusal
from tercet.files.cells import MISSING
from tercet.files.csv_writing import restore_text
from tercet.files.names import order_naturally
from tercet.options import AmbiguousReading, Suggestion
from tercet.reading.headings import VOTES
from tercet.reading.loading import Cells, convert_texts
from tercet.reading.marked_rows import KINDS, is_adaptive
from tercet.reading.order_columns import GRIDS
from tercet.reading.row_checks import Rows
from tercet.reading.screens import count_rows, join_arrangements, join_triplets, size_arrangements
from tercet.reading.sessions import add_sessions
from tercet.tasks import SLIDER

MAX_ITEMS = 100_000


def assemble(cells: Cells, rows: Rows) -> Answers:
    bounds = np.searchsorted(cells.get("table"), range(len(cells.layouts) + 1))
    tables = [slice(start, end) for start, end in pairwise(bounds)]
    if len(tables) > 1:
        _refuse_copies(cells, rows, tables)
    if cells.list_columns("file"):
        rows = replace(rows, items=_apply_file_names(cells, rows, tables))
    answers, is_set_aside = _gather(cells, rows, rows.is_usable), rows.is_set_aside
    parts, masks = [answers], [rows.is_usable]
    if is_set_aside.any():
        parts.append(_gather(cells, rows, is_set_aside, np.array(KINDS, dtype=object)))
        masks.append(is_set_aside)
    if rows.screens is not None:
        parts = _join_screens(cells, parts, [rows.screens[mask] for mask in masks])
    parts = add_sessions(cells, parts)
    return replace(parts[0], set_aside=parts[1]) if len(parts) > 1 else parts[0]


def _join_screens(cells: Cells, parts: list[Answers], screens: list[np.ndarray]) -> list[Answers]:
    """The first part has the usable rows."""
    layout = cells.layouts[0]
    if layout.task.n_values:
        task = size_arrangements(screens, cells.name)
        return [join_arrangements(part, own, task) for part, own in zip(parts, screens, strict=True)]
    usable, *others = map(join_triplets, parts, screens)
    if usable is not None:
        return [usable, *(other for other in others if other is not None and other.task is usable.task)]
    sizes = count_rows(screens[0])
    is_claimed = layout.options.columns.get("screen") or layout.options.task in GRIDS
    if sizes.max() == 1 or not is_claimed:
        return parts
    span = f"{sizes.min():,} to {sizes.max():,}" if np.ptp(sizes) else f"{sizes[0]:,}"
    raise AmbiguousReading(
        f"The screens in {layout.quote('screen')} of {cells.name} have {span} usable rows each. They are not all the "
        "plain triplets of rankings, or of selections, of one size. Read each size by itself, and whole.",
        [Suggestion("Each row is an answer of its own.", replace(layout.options.add(columns={"screen": ""}), task=""))],
    )


def _gather(cells: Cells, rows: Rows, mask: np.ndarray, kind_names: np.ndarray | None = None) -> Answers:
    layout = cells.layouts[0]
    kept: np.ndarray | slice = slice(None) if mask.all() else np.flatnonzero(mask)
    items, weights = rows.items[kept], cells.get("weight")[kept]
    if layout.form == VOTES:
        votes = np.column_stack([cells.get(role) for role in VOTES[3:]]) * mask[:, None]
        kept, sides = np.nonzero(votes)
        items = np.where(sides[:, None], rows.items[kept][:, [0, 2, 1]], rows.items[kept])
        weights = votes[kept, sides] * cells.get("weight")[kept]
    items, item_names = _renumber(items, cells.names)
    if len(item_names) > MAX_ITEMS:
        raise Refusal(f"{cells.name} has more than {MAX_ITEMS:,} items.")
    annotators, annotator_names = _renumber(*_name_annotators(cells, kept))
    conditions, condition_names = _renumber(cells.get("condition")[kept], cells.texts)
    confidence, times = rows.confidence[kept], cells.columns.get("response_ms")
    shown = None if rows.shown is None else rows.shown[kept]
    return Answers(
        SLIDER if (confidence > 0.5).any() else layout.task,
        np.array(item_names, dtype=object),
        items,
        confidence,
        weights,
        values=None if rows.values is None else rows.values[kept],
        annotators=annotators if any(annotator_names) else None,
        annotator_names=annotator_names if any(annotator_names) else (),
        conditions=conditions if any(condition_names) else None,
        condition_names=tuple(map(restore_text, condition_names)) if any(condition_names) else (),
        is_random=_find_random(cells, kept) if "sampler" in cells.columns else None,
        shown=None if shown is None or (shown < 0).any() else shown,
        response_ms=None if times is None or np.isnan(times[kept]).all() else times[kept],
        kinds=None if kind_names is None else kind_names[rows.kinds[kept]],
        lines=cells.get("line")[kept],
    )


def _renumber(codes: np.ndarray, texts: Sequence[str]) -> tuple[np.ndarray, tuple[str, ...]]:
    """Keep the texts that occur, in natural order."""
    if not codes.any():
        return codes, ()
    is_used = np.zeros(len(texts), dtype=bool)
    is_used[codes] = True
    used = np.flatnonzero(is_used).tolist()
    names = sorted({texts[code] for code in used}, key=order_naturally)
    positions = {name: position for position, name in enumerate(names)}
    lookup = np.zeros(len(texts), np.int32)
    lookup[used] = [positions[texts[code]] for code in used]
    return lookup[codes], tuple(names)


def _find_random(cells: Cells, kept: np.ndarray | slice) -> np.ndarray | None:
    samplers = cells.get("sampler")[kept]
    is_random = convert_texts(samplers, cells.texts, is_adaptive) == 0
    # Without one random query, the adaptive ones of another program are the only test that there is.
    has_test = is_random.any() or cells.texts[samplers[0]] == "adaptive"
    return is_random if has_test and not is_random.all() else None


def _name_annotators(cells: Cells, kept: np.ndarray | slice) -> tuple[np.ndarray, list[str]]:
    """Among several files, a row that names nobody belongs to the annotator that its file stands for."""
    codes = cells.get("annotator")[kept]
    if len(cells.layouts) == 1:
        return codes, cells.texts
    tables = [layout.sheet.table for layout in cells.layouts]
    spellings = ([PurePosixPath(table.file).stem for table in tables], [table.part for table in tables])
    names = next((some for some in spellings if len(set(some) - {""}) == len(tables)), [table.name for table in tables])
    is_named = np.array([text not in MISSING for text in cells.texts])[codes]
    return np.where(is_named, codes, cells.get("table")[kept].astype(int) + len(cells.texts)), cells.texts + names


def _refuse_copies(cells: Cells, rows: Rows, tables: list[slice]) -> None:
    """By what the tables say, so that a copy is found under another name and in another format."""
    roles = ("annotator", "condition", "session", "response_ms", *VOTES[3:])
    details = [cells.columns[role] for role in roles if role in cells.columns]
    details += [] if rows.values is None else [rows.values]
    is_usable, seen = rows.is_usable, dict[bytes, str]()
    for table, layout in zip(tables, cells.layouts, strict=True):
        content = b"".join(
            column[table][is_usable[table]].tobytes() for column in (rows.items, rows.confidence, *details)
        )
        digest, name = hashlib.sha256(content).digest(), layout.sheet.name
        if content and digest in seen:
            cause = (
                f"{name} was given twice" if seen[digest] == name else f"{name} has the same answers as {seen[digest]}"
            )
            raise Refusal(
                f"{cause}, so they would count twice. Leave one out. "
                "If two people really gave the same answers, name them in a column `annotator`."
            )
        seen[digest] = name


def _apply_file_names(cells: Cells, rows: Rows, tables: list[slice]) -> np.ndarray:
    """Use the files' names only if, in every table, they tell the items apart exactly as the numbers do."""
    titles = list(cells.list_columns("file"))
    numbers, files = (
        np.column_stack([cells.get_names((key, title)) for title in titles]) for key in ("number", "file")
    )
    named = rows.items.copy()
    for table in tables:
        kept = table.start + np.flatnonzero(rows.faults[table] == 0)
        lookup = np.zeros(len(cells.names), np.int32)
        lookup[numbers[kept]] = files[kept]
        named[kept] = lookup[rows.items[kept]]
        is_consistent = (lookup[numbers[kept]] == files[kept]).all() and named[kept].all()
        if not is_consistent or len(np.unique(named[kept])) < len(np.unique(rows.items[kept])):
            return rows.items
    return named
