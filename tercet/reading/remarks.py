"""Warnings and notes about a reading that succeeded."""

import hashlib
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from tercet.answers import Answers
from tercet.files.cells import is_number
from tercet.options import Options, Suggestion, offer
from tercet.reading.kinds import ORDINARY
from tercet.reading.loading import Cells
from tercet.reading.plausibility import find_better_reading
from tercet.reading.proposals import propose_order, propose_pick
from tercet.reading.rivals import propose_names
from tercet.reading.rows import Verdict
from tercet.wording import count, list_some

N_NAMED = 5


@dataclass
class Remarks:
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    suggestions: list[Suggestion] = field(default_factory=list)

    def warn(self, cause: str, suggestions: Sequence[Suggestion] = ()) -> None:
        self.warnings.append(offer(cause, suggestions))
        self.suggestions += suggestions

    def note(self, cause: str, suggestions: Sequence[Suggestion] = ()) -> None:
        self.notes.append(offer(cause, suggestions))
        self.suggestions += suggestions


def remark(remarks: Remarks, answers: Answers, cells: Cells, verdict: Verdict, options: Options) -> None:
    layout = cells.layouts[0]
    remarks.warnings += verdict.rows.warnings
    _check_names(remarks, answers, cells)
    if layout.sheet.unnamed and len(layout.form) == 3 and not options.columns.keys() & set(layout.form):
        _check_order(remarks, answers, cells, options)
    if all(map(is_number, answers.items)) and (names := propose_names(layout, options)):
        remarks.note("The items are numbers, and other columns hold their names.", [names])
    if layout.sheet.is_header_inferred and all(options.columns.get(role, "").isdecimal() for role in layout.form[:3]):
        remarks.note(f"Line {layout.sheet.first_line - 1} of {layout.sheet.name} is taken for a header.")
    if any(
        name in layout.sheet.headings and name != layout.sheet.headings[layout.columns[role]]
        for role, name in options.columns.items()
        if name.isdecimal() and role in layout.columns
    ):
        remarks.warn("The numbers in --column are taken as positions counted from 1, and not as the file's headings.")
    if len(answers.condition_names) > 1:
        _note_conditions(remarks, answers, cells, options)
    if suggestions := propose_marked_rows(cells, options):
        remarks.note("Rows that are marked as practice, checks or rejected are not fitted.", suggestions)
    if len(cells.layouts) > 1:
        _compare_tables(remarks, answers, cells)


def propose_marked_rows(cells: Cells, options: Options) -> list[Suggestion]:
    """For marks that were found in columns other than Tercet's own."""
    sheet, columns = cells.layouts[0].sheet, cells.layouts[0].columns
    own = [sheet.describe(columns[role]) for role in ("kind", "excluded") if role in columns]
    markers = cells.list_columns("marker").items()
    found = [f"“{heading}”" for heading, kinds in markers if heading not in own and (kinds != ORDINARY).any()]
    meaning = f"The rows are all data, whatever {' or '.join(found)} says."
    return [Suggestion(meaning, options.add(columns={"kind": ""}))] if found else []


def _check_names(remarks: Remarks, answers: Answers, cells: Cells) -> None:
    folded = {name: unicodedata.normalize("NFKC", name).casefold().rstrip(".") for name in answers.items}
    counts = Counter(folded.values())
    if twins := [name for name in answers.items if counts[folded[name]] > 1][:10]:
        is_case = len({name.casefold() for name in twins}) == len({folded[name] for name in twins})
        difference = "letter case" if is_case else "letter case, the form of a character or a final full stop"
        remarks.warn(f"Names that differ only in {difference} count as different items: {', '.join(twins)}.")
    codes = [np.unique(cells.name(("file", title))) for title in cells.list_columns("file")]
    files = {cells.names[code] for some in codes for code in some if code}
    if files and not files >= set(answers.items):
        remarks.note("The items keep their numbers, since the file names in the table do not match them one to one.")


def _check_order(remarks: Remarks, answers: Answers, cells: Cells, options: Options) -> None:
    if not (trials := find_better_reading(answers)):
        return
    (present, best), layout = trials, cells.layouts[0]
    items = [layout.columns[layout.form[position]] for position in best.order]
    if best.task.has_target:
        suggestion = propose_order(layout.sheet, replace(options, task=""), items)
    else:
        suggestion = propose_pick(layout.sheet, options, best.task, sorted(items), items[best.task.chosen])
    remarks.warn(
        f"No heading says what the columns are, so they were read as {', '.join(layout.form)}. That predicts "
        f"{present.accuracy:.2f} of held-out answers, where chance is {present.task.chance:.2f}. Another reading "
        f"predicts {best.accuracy:.2f}, where chance is {best.task.chance:.2f}.",
        [suggestion],
    )


def _note_conditions(remarks: Remarks, answers: Answers, cells: Cells, options: Options) -> None:
    names = answers.condition_names
    layout = next(layout for layout in cells.layouts if "condition" in layout.columns)
    column = layout.refer("condition")["condition"]
    remarks.note(
        f"The answers are from {count(len(names), 'condition')}. A fit to the whole file pools them.",
        [Suggestion(f"Only “{name}” is wanted.", options.add(where={column: (name,)})) for name in names[:N_NAMED]],
    )


def _compare_tables(remarks: Remarks, answers: Answers, cells: Cells) -> None:
    assert answers.lines is not None
    names = [layout.sheet.name for layout in cells.layouts]
    parts = np.split(answers.rows, np.searchsorted(answers.lines, cells.offsets[1:], side="right"))
    if unnamed := sum("annotator" not in layout.columns for layout in cells.layouts):
        remarks.note(f"Each table without an annotator column counts as one annotator ({unnamed:,} of {len(names):,}).")
    if empty := [name for name, rows in zip(names, parts, strict=True) if not len(rows)]:
        remarks.warn(f"There are no usable rows in {list_some(empty, N_NAMED)}.")
    items = [np.unique(rows) for rows in parts]
    n_tables = np.bincount(np.concatenate(items))
    apart = [name for name, own in zip(names, items, strict=True) if len(own) and n_tables[own].max() == 1]
    if apart and len(names) - len(empty) > 1:
        remarks.warn(
            f"No item of {list_some(apart, N_NAMED)} is in another table. An item must have the same name in all."
        )
    people = [] if answers.annotators is None else np.split(answers.annotators, np.cumsum(list(map(len, parts))))
    seen: dict[bytes, str] = {}
    for name, rows, who, layout in zip(names, parts, people, cells.layouts, strict=False):
        digest = hashlib.sha256(rows.tobytes() + who.tobytes() * ("annotator" in layout.columns)).digest()
        if len(rows) and seen.setdefault(digest, name) != name:
            remarks.warn(f"{seen[digest]} and {name} hold the same answers, which count twice.")
