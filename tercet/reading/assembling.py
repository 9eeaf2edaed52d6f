"""`Answers` from the rows that were read."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import PurePosixPath

import numpy as np

from tercet.answers import Answers
from tercet.errors import Refusal
from tercet.files.cells import MISSING
from tercet.files.names import order_naturally
from tercet.reading.headings import VOTES
from tercet.reading.kinds import KINDS, has_named_samplers
from tercet.reading.loading import Cells
from tercet.reading.rows import Verdict
from tercet.tasks import SLIDER

MAX_ITEMS = 100_000


def assemble(name: str, cells: Cells, verdict: Verdict) -> Answers:
    is_usable, is_set_aside = verdict.tally.is_usable, verdict.is_set_aside
    items, names = _apply_file_names(cells, verdict.rows.items, is_usable | is_set_aside)
    answers = _gather(name, cells, verdict, items, names, is_usable)
    return replace(
        answers, set_aside=_gather(name, cells, verdict, items, names, is_set_aside) if is_set_aside.any() else None
    )


def _gather(
    name: str, cells: Cells, verdict: Verdict, items: np.ndarray, names: list[str], mask: np.ndarray
) -> Answers:
    layout = cells.layouts[0]
    kept: np.ndarray | slice = slice(None) if mask.all() else np.flatnonzero(mask)
    rows, weights = items[kept], cells.get("weight")[kept]
    if layout.form == VOTES:
        votes = np.column_stack([cells.get(role) for role in VOTES[3:]]) * mask[:, None]
        kept, sides = np.nonzero(votes)
        rows = np.where(sides[:, None], items[kept][:, [0, 2, 1]], items[kept])
        weights = votes[kept, sides] * cells.get("weight")[kept]
    if np.count_nonzero(np.bincount(rows.ravel())) > MAX_ITEMS:
        raise Refusal(f"{name} has more than {MAX_ITEMS:,} items.")
    rows, item_names = _renumber(rows, names)
    annotators, annotator_names = _renumber(*_name_annotators(cells, kept))
    conditions, condition_names = _renumber(cells.get("condition")[kept], cells.texts)
    confidence, times = verdict.rows.confidence[kept], cells.columns.get("response_ms")
    shown = None if verdict.rows.shown is None else verdict.rows.shown[kept]
    is_random = cells.get("is_adaptive")[kept] == 0
    # Without one random query, the adaptive ones of another program are the only test that there is.
    has_samplers = not is_random.all() and (is_random.any() or not has_named_samplers(layout))
    return Answers(
        SLIDER if (confidence > 0.5).any() else layout.task,
        np.array(item_names, dtype=object),
        rows,
        confidence,
        weights,
        annotators=annotators if any(annotator_names) else None,
        annotator_names=annotator_names if any(annotator_names) else (),
        conditions=conditions if any(condition_names) else None,
        condition_names=condition_names if any(condition_names) else (),
        is_random=is_random if has_samplers else None,
        shown=None if shown is None or (shown < 0).any() else shown,
        response_ms=None if times is None or np.isnan(times[kept]).all() else times[kept],
        kinds=np.array(KINDS, dtype=object)[verdict.kinds[kept]] if mask is verdict.is_set_aside else None,
        lines=cells.get("line")[kept],
    )


def _renumber(codes: np.ndarray, texts: Sequence[str]) -> tuple[np.ndarray, tuple[str, ...]]:
    """Keep the texts that occur, in natural order."""
    is_used = np.zeros(len(texts), dtype=bool)
    is_used[codes] = True
    used = np.flatnonzero(is_used).tolist()
    names = sorted({texts[code] for code in used}, key=order_naturally)
    positions = {name: position for position, name in enumerate(names)}
    lookup = np.zeros(len(texts), np.int32)
    lookup[used] = [positions[texts[code]] for code in used]
    return lookup[codes], tuple(names)


def _name_annotators(cells: Cells, kept: np.ndarray | slice) -> tuple[np.ndarray, list[str]]:
    """Among several files, a row that names nobody belongs to the annotator that its file stands for."""
    codes = cells.get("annotator")[kept]
    if len(cells.layouts) == 1:
        return codes, cells.texts
    tables = [layout.sheet.table for layout in cells.layouts]
    spellings = ([PurePosixPath(table.file).stem for table in tables], [table.part for table in tables])
    names = next((some for some in spellings if len(set(some) - {""}) == len(tables)), [table.name for table in tables])
    is_named = np.array([text not in MISSING for text in cells.texts])[codes]
    return np.where(is_named, codes, len(cells.texts) + cells.tables[kept]), cells.texts + names


def _apply_file_names(cells: Cells, items: np.ndarray, mask: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """Use the files' names only if, in every table, they tell the items apart exactly as the numbers do."""
    if not (titles := list(cells.list_columns("file"))):
        return items, cells.names
    numbers, files = (np.column_stack([cells.name((kind, title)) for title in titles]) for kind in ("number", "file"))
    named = items.copy()
    bounds = np.searchsorted(cells.tables, range(len(cells.layouts) + 1))
    for start, end in pairwise(bounds):
        rows = start + np.flatnonzero(mask[start:end])
        pairs = np.unique(numbers[rows].astype(np.int64) * len(cells.names) + files[rows])
        lookup = np.zeros(len(cells.names), np.int32)
        lookup[pairs // len(cells.names)] = pairs % len(cells.names)
        named[rows] = lookup[items[rows]]
        is_function = np.count_nonzero(lookup) == len(pairs)
        if not (is_function and named[rows].all() and len(np.unique(named[rows])) == len(np.unique(items[rows]))):
            return items, cells.names
    return named, cells.names
