"""What each row says, or why it is left out."""

from dataclasses import dataclass, field

import numpy as np

from tercet.errors import Refusal
from tercet.files.cells import name_item
from tercet.options import AmbiguousReading, Options, Suggestion
from tercet.reading.headings import ORDERED, VOTES
from tercet.reading.kinds import ORDINARY, REASONS
from tercet.reading.loading import AMBIGUOUS, INVALID, REPEATS_HEADER, TOO_WIDE, Cells
from tercet.reading.responses import UNREAD, Decoder
from tercet.reading.rivals import check_other_responses, match_sides


class Tally:
    """The first reason for which each row is left out. It finishes the sentence "The row ..."."""

    def __init__(self, n_rows: int) -> None:
        self.reasons = [""]
        self.codes = np.zeros(n_rows, np.int16)

    @property
    def is_usable(self) -> np.ndarray:
        return self.codes == 0

    def reject(self, mask: np.ndarray, reason: str, overrule: bool = False) -> None:
        self.codes[mask if overrule else mask & self.is_usable] = len(self.reasons)
        self.reasons.append(reason)

    def list_lines(self, lines: np.ndarray) -> dict[str, list[int]]:
        found = [(lines[self.codes == code].tolist(), reason) for code, reason in enumerate(self.reasons) if code]
        return {reason: some for some, reason in sorted(found, key=lambda entry: entry[0][:1]) if some}


@dataclass
class Rows:
    """One entry for each row of the cells."""

    # Positions among the cells' names, in the order of the task's roles.
    items: np.ndarray
    confidence: np.ndarray
    # As `Answers.shown`, and -1 in a row that does not say.
    shown: np.ndarray | None = None
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Verdict:
    rows: Rows
    tally: Tally
    # Positions in KINDS.
    kinds: np.ndarray
    is_set_aside: np.ndarray


def judge_rows(name: str, cells: Cells, options: Options) -> Verdict:
    layout, tally = cells.layouts[0], Tally(len(cells))
    tally.reject(cells.get("fault") == TOO_WIDE, "has more cells than the table has columns")
    tally.reject(cells.get("fault") == REPEATS_HEADER, "repeats the header")
    for column, values in options.where.items():
        flags = Options(where={column: values}).to_flags()
        tally.reject(~_select(name, cells, column, values), f"is not selected by {flags}")
    kinds = np.minimum.reduce([cells.get("marker"), *cells.list_columns("marker").values()])
    kinds[~tally.is_usable] = ORDINARY

    items = [cells.name(role) for role in layout.form[:3]]
    tally.reject((items[0] == 0) | (items[1] == 0) | (items[2] == 0), "lacks an item")
    tally.reject((items[0] == items[1]) | (items[0] == items[2]) | (items[1] == items[2]), "repeats an item")
    is_ordinary = kinds == ORDINARY
    rows = _read_responses(name, cells, options, items, tally, is_ordinary)
    _check_numbers(name, cells, options, rows.confidence, tally, is_ordinary)
    if layout.form != VOTES:
        check_other_responses(
            name, cells, options, rows.items, tally.is_usable & is_ordinary & (rows.confidence != 0.5)
        )
    if options.task == "choice":
        rows.confidence[rows.confidence > 0.5] = np.nan

    is_set_aside = tally.is_usable & ~is_ordinary
    for kind, reason in enumerate(REASONS.values()):
        tally.reject(kinds == kind, reason, overrule=True)
    return Verdict(rows, tally, kinds, is_set_aside)


def _select(name: str, cells: Cells, column: str, values: tuple[str, ...]) -> np.ndarray:
    codes = cells.get(("where", column))
    present = {code: _compare_as(cells.texts[code]) for code in np.flatnonzero(np.bincount(codes))}
    for value in values:
        if _compare_as(value) not in present.values():
            some = ", ".join(f"“{cells.texts[code][:40]}”" for code in list(present)[:12])
            raise Refusal(f"No row of {name} has “{value}” in the column {column}. Its values include {some}.")
    wanted = set(map(_compare_as, values))
    return np.isin(codes, [code for code, text in present.items() if text in wanted])


def _compare_as(text: str) -> str:
    return name_item(text).strip("[]'\" ").casefold()


def _read_responses(
    name: str, cells: Cells, options: Options, items: list[np.ndarray], tally: Tally, is_ordinary: np.ndarray
) -> Rows:
    layout = cells.layouts[0]
    rows = Rows(np.column_stack(items), cells.get("confidence"))
    if layout.form == ORDERED and "left" in cells.columns:
        places = (cells.name("left") != items[1]).astype(np.int8)
        rows.shown = np.array([[0, 1, 2], [0, 2, 1], [-1] * 3], np.int8)[
            np.where(match_sides(cells, rows.items), places, 2)
        ]
    if len(layout.form) != 4:
        return rows
    decoder = Decoder(name, cells, options, items, tally.is_usable & is_ordinary)
    decoded = decoder.decode()
    if decoded.confidence is None:
        tally.reject(~decoder.is_given, "has no answer")
    tally.reject(decoded.places == UNREAD, decoded.reason)
    # For each place that can be chosen, the shown items in the order of the task's roles.
    chosen, first = layout.task.chosen, int(layout.task.has_target)
    orders = np.array([np.insert(np.delete([0, 1, 2], place), chosen, place) for place in range(first, 3)], np.int8)
    for place, order in enumerate(orders):
        mask = decoded.places == place
        rows.items[mask] = rows.items[mask][:, order]
    confidence = rows.confidence if decoded.confidence is None else decoded.confidence
    return Rows(rows.items, confidence, orders.argsort(axis=1).astype(np.int8)[decoded.places], decoded.warnings)


def _check_numbers(
    name: str, cells: Cells, options: Options, confidence: np.ndarray, tally: Tally, is_ordinary: np.ndarray
) -> None:
    is_off_scale = (confidence == INVALID) & tally.is_usable & is_ordinary
    tally.reject(confidence == INVALID, "has a confidence that is not from 0.5 to 1")
    # Keeping only the rows that happen to say 1 on a scale of 1 to 5 would be a silent misreading.
    if is_off_scale.sum() > max(2, (tally.is_usable & is_ordinary).sum() / 4):
        raise AmbiguousReading(
            f"The confidence in {name} seems to be on another scale: {is_off_scale.sum():,} rows, the first on line "
            f"{_name_line(cells, is_off_scale)}, are not from 0.5 (a guess) to 1 (sure). Rescale it to use it.",
            [Suggestion("The answers are to be read as plain choices.", options.add(columns={"confidence": ""}))],
        )
    counts = {role: cells.columns[role] for role in ("weight", *VOTES[3:]) if role in cells.columns}
    for role, column in counts.items():
        if (is_unclear := (column == AMBIGUOUS) & tally.is_usable & is_ordinary).any():
            raise Refusal(
                f"{name} is ambiguous. Line {_name_line(cells, is_unclear)} has a {role} that could hold a thousands "
                "separator or a decimal mark. Write it without the separator, or with another number of decimals."
            )
    if "weight" in counts:
        tally.reject(counts["weight"] <= 0, "has a weight that is not a number above 0 and up to 10^12")
    if "left_votes" in counts:
        left, right = counts["left_votes"], counts["right_votes"]
        tally.reject((left < 0) | (right < 0), "has votes that are not a number from 0 to 10^12")
        tally.reject(left + right == 0, "has no votes")


def _name_line(cells: Cells, mask: np.ndarray) -> str:
    return cells.name_line(cells.get("line")[mask.argmax()])
