"""What one row of a table says."""

import math
import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from tercet.errors import Refusal
from tercet.files.csv_writing import restore_text
from tercet.files.names import clean_name
from tercet.files.tables import Row, Table
from tercet.reading.columns import Layout

MISSING = {"", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null"}
SIDES = {"left": 0, "l": 0, "a": 0, "first": 0, "1": 0, "right": 1, "r": 1, "b": 1, "second": 1, "2": 1}
# How R, pandas and NumPy write an item's number once its column has become floating point.
WHOLE_FLOAT = re.compile(r"\d{1,15}[.,]0+|\d(\.\d+)?[eE]\+\d\d")
FRACTION = re.compile(r"\d+[.,]\d*[1-9]\d*")
MAX_WEIGHT = 10**12
BAD_CONFIDENCE = "has a confidence that is not from 0.5 to 1"

NOT_DATA = {"calibration": "is calibration", "attention": "is an attention check", "repeat": "is a planned repeat"}


class Unusable(Exception):
    """The row is left out. The message finishes the sentence "The row ..."."""


class Reading(NamedTuple):
    items: tuple[str, str, str]
    confidence: float
    weight: float
    annotator: str
    is_adaptive: bool


class RowReader:
    def __init__(self, table: Table, layout: Layout, sample: list[Row]) -> None:
        self._table, self._layout, self._columns = table, layout, layout.columns
        self._places = [self._columns[role] for role in list(self._columns)[:3]]
        cells = [self._pad(row) for row in sample if row.line >= layout.first_line]
        # Among names such as 0.5 and 1.5, "1.0" is a name and not the number 1.
        has_fractions = any(FRACTION.fullmatch(row[index]) for row in cells for index in self._places)
        self.name_item = lru_cache(maxsize=2**17)(lambda cell: _name_item(cell, has_fractions))
        self._answers_are_sides = "answer" in self._columns and self._are_sides(cells)

    def read(self, row: Row) -> Reading:
        cells = self._pad(row)
        if any(cells[self._layout.width :]):
            raise Unusable("has more cells than the table has columns")
        if self._layout.header and row.cells == self._layout.header.cells:
            raise Unusable("repeats the header")
        if "kind" in self._columns or "excluded" in self._columns:
            self._check_is_usable_answer(cells)
        target, first, second = [self.name_item(cells[index]) for index in self._places]
        if not (target and first and second):
            raise Unusable("lacks an item")
        if target in (first, second) or first == second:
            raise Unusable("repeats an item")
        side, confidence = self._read_judgement(cells, first, second)
        items = (target, second, first) if side else (target, first, second)
        weight, is_adaptive = self._read_weight(row.line, cells), self._get(cells, "sampler").lower() == "adaptive"
        return Reading(items, confidence, weight, self._get(cells, "annotator"), is_adaptive)

    def _pad(self, row: Row) -> list[str]:
        return row.cells + [""] * (self._layout.width - len(row.cells))

    def _get(self, cells: list[str], role: str) -> str:
        return cells[self._columns[role]] if role in self._columns else ""

    def _check_is_usable_answer(self, cells: list[str]) -> None:
        if reason := NOT_DATA.get(self._get(cells, "kind").lower()):
            raise Unusable(reason)
        if self._get(cells, "excluded").lower() in ("true", "1", "yes"):
            raise Unusable("is from an excluded annotator")

    def _are_sides(self, sample: list[list[str]]) -> bool:
        """An answer column holds either the chosen item or its side, and the whole column decides which."""
        rows = [[self.name_item(self._get(cells, role)) for role in ("answer", "left", "right")] for cells in sample]
        rows = [row for row in rows if row[0]]
        n_items = sum(_match_option(*row) is not None for row in rows)
        answers = [answer.lower() for answer, *_ in rows]
        if n_items == len(rows):
            return False
        if set(answers) <= {"0", "1", "-1"}:
            raise Refusal(
                f"{self._table.name} is ambiguous: its answers are coded {' and '.join(sorted(set(answers)))}, "
                "and either could mean left. Write left and right, or the chosen item."
            )
        n_sides = sum(answer in SIDES for answer in answers)
        if max(n_items, n_sides) < 0.8 * len(rows):
            raise Refusal(
                f"{self._table.name} is ambiguous: many answers are neither the left item, the right item, nor a side. "
                "If they are positions from -5 (left) to 5 (right), name the column slider."
            )
        return n_sides > n_items

    def _read_judgement(self, cells: list[str], first: str, second: str) -> tuple[int, float]:
        """Return which option was closer, 0 or 1, and the confidence."""
        if "slider" in self._columns:
            position = _read_number(self._get(cells, "slider"))
            if not -5 <= position <= 5:
                raise Unusable("has no slider position from -5 to 5")
            return int(position > 0), (5 + abs(position)) / 10
        side = self._read_side(cells, first, second) if "answer" in self._columns else 0
        if (text := self._get(cells, "confidence")) in MISSING:
            return side, math.nan
        if not 0.5 <= (confidence := _read_number(text)) <= 1:
            raise Unusable(BAD_CONFIDENCE)
        return side, confidence

    def _read_side(self, cells: list[str], left: str, right: str) -> int:
        if not (answer := self.name_item(self._get(cells, "answer"))):
            raise Unusable("has no answer")
        side = SIDES.get(answer.lower()) if self._answers_are_sides else _match_option(answer, left, right)
        if side is None:
            raise Unusable("has an answer that is neither option")
        return side

    def _read_weight(self, line: int, cells: list[str]) -> float:
        if not (text := self._get(cells, "weight")):
            return 1
        marks = ",." if self._table.separator == ";" else ","
        if re.fullmatch(rf"[1-9]\d{{0,2}}[{marks}]\d{{3}}", text):
            raise Refusal(
                f"Line {line} of {self._table.name} is ambiguous: the weight {text} could hold a thousands separator "
                "or a decimal mark. Write it without the separator, or with another number of decimals."
            )
        if not 0 < (weight := _read_number(text)) <= MAX_WEIGHT:
            raise Unusable("has a weight that is not a number above 0 and up to 10^12")
        return weight


def _match_option(answer: str, left: str, right: str) -> int | None:
    """A typed answer may differ from its option in letter case, so long as it fits only one."""
    if answer in (left, right):
        return int(answer != left)
    matches = [side for side, option in enumerate([left, right]) if option.casefold() == answer.casefold()]
    return matches[0] if len(matches) == 1 else None


def _name_item(cell: str, has_fractions: bool) -> str:
    if cell in MISSING:
        return ""
    if not has_fractions and WHOLE_FLOAT.fullmatch(cell) and (number := _read_number(cell)).is_integer():
        return str(int(number))
    return restore_text(clean_name(cell))


def _read_number(text: str) -> float:
    text = unicodedata.normalize("NFKC", text)
    try:
        number = float(text.removesuffix("%").replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return math.nan
    return number / 100 if text.endswith("%") else number
