"""Tables with a row for each item: its name, and either numbers or a text."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from tercet.errors import Refusal
from tercet.files.cells import FRACTION, MISSING, is_number, name_item, read_number
from tercet.files.result_tables import number_titles, tabulate
from tercet.files.tables import SAMPLE_ROWS, Row, Table, find_tables
from tercet.item_features import Features
from tercet.reading.headings import is_heading_of_items, simplify_title
from tercet.reading.sheets import fit_row
from tercet.wording import join_words

MAX_ITEMS = 200_000
MAX_VALUES = 100_000_000
TEXT_HEADINGS = ("text", "caption", "sentence", "description")
THOUSANDS = re.compile(r"-?[1-9]\d{0,2},\d{3}")
# Thousands that cannot be decimals: after a space or an apostrophe, or before the other mark.
GROUPED = re.compile(r"-?\d{1,3}(?=([\s'\N{RIGHT SINGLE QUOTATION MARK}]|,(?=.*\.)|\.(?=.*,)))(\1\d{3})+([.,]\d+)?")


def open_table(path: Path, name: str = "") -> Table:
    name = name or path.name
    tables = [table for table in find_tables(path, name, _is_telling) if next(table.read_rows(), None)]
    if len(tables) > 1:
        raise Refusal(f"{name} holds several tables. Save the one with the features on its own.")
    if not tables:
        raise Refusal(f"{name} holds no table.")
    return tables[0]


def write_features(features: Features) -> Iterator[bytes]:
    titles = number_titles("f", features.values.shape[1])
    return tabulate("name", features.items.tolist(), titles, features.values).write()


class FeatureTable:
    """The layout of a table, from its first rows."""

    def __init__(self, table: Table) -> None:
        self._table, self.name = table, table.name
        sample = list(islice(table.read_rows(), SAMPLE_ROWS))
        # Of equally common widths, the later: a title and a header come first.
        self._width = Counter(len(row.cells) for row in reversed(sample)).most_common(1)[0][0]
        first, *rest = [row for row in sample if _is_full(row.cells, self._width)] or sample
        if self._width < 2 or not rest:
            raise Refusal(f"{self.name} needs a row for each item, with its name and then numbers or a text.")
        are_numbers = [_holds_numbers([row.get(column) for row in rest]) for column in range(self._width)]
        # The headings of a square table are items' names, which may look like numbers or like known headings.
        is_square = len(rest) > 2 and {row.get(0) for row in rest} <= set(first.cells[1 - self._width :])
        is_square = is_square and _are_distinct(rest, 0) and len(rest) >= min(self._width - 1, SAMPLE_ROWS / 2)
        has_header = is_square or _is_header(first.cells, are_numbers)
        # R leaves out the heading of its row names.
        self._titles = [""] * (self._width - len(first.cells)) + first.cells if has_header else []
        self._first_line = first.line + has_header
        titled = [column for column, title in enumerate(self._titles) if is_heading_of_items(title)]
        others = [column for column in range(self._width) if not are_numbers[column] and not self._is_text(column)]
        self._key = 0 if is_square else (titled or [one for one in others if _are_distinct(rest, one)] or [0])[0]
        self._has_fractions = any(FRACTION.fullmatch(row.get(self._key)) for row in rest)
        # An untitled column before the names is a row number that pandas or R wrote.
        columns = [
            column
            for column in range(self._width)
            if column != self._key
            and any(row.get(column) for row in rest)
            and not (column < self._key and self._titles and not self._titles[column])
        ]
        self._numbers = [column for column in columns if are_numbers[column]]
        self._words = [column for column in columns if not are_numbers[column]]

    @property
    def has_numbers(self) -> bool:
        return bool(self._numbers)

    @property
    def corner(self) -> str:
        """The heading above the names."""
        return self._titles[self._key] if self._titles else ""

    def list_headings(self) -> list[str]:
        """Those of the columns of numbers, spelt as names are."""
        return [name_item(self._titles[column], self._has_fractions) for column in self._numbers if self._titles]

    def list_notes(self) -> tuple[str, ...]:
        if not self._words:
            return ()
        columns = join_words([self._call(column) for column in self._words[:5]])
        return (f"In {self.name}, columns that hold no numbers were left out: {columns}.",)

    def read_numbers(self) -> dict[str, np.ndarray]:
        found: dict[str, np.ndarray] = {}
        doubtful, is_decimal = None, False
        for name, row in self._read_rows(min(MAX_ITEMS, MAX_VALUES // len(self._numbers))):
            cells = [row.cells[column] for column in self._numbers]
            try:
                values = np.array(cells, dtype=float)
            except ValueError:
                values = np.array([read_number(_ungroup(cell)) for cell in cells])
                for cell in (cell for cell in map(_ungroup, cells) if "," in cell and not is_decimal):
                    doubtful, is_decimal = doubtful or (row.line, cell), not THOUSANDS.fullmatch(cell)
            if len(faults := np.flatnonzero(~np.isfinite(values))):
                cell, column = cells[faults[0]], self._call(self._numbers[faults[0]])
                fault = "no value" if cell in MISSING else f"“{cell[:50]}”, which is not a number,"
                raise Refusal(f"Line {row.line} of {self.name} has {fault} in {column}.")
            if not np.array_equal(found.setdefault(name, values), values):
                raise Refusal(f"Line {row.line} of {self.name} and an earlier line give {name} different features.")
        if doubtful and not is_decimal:
            raise Refusal(
                f"Line {doubtful[0]} of {self.name} has “{doubtful[1]}”, whose comma could mark decimals or thousands. "
                "Save the table with decimal points and no thousands separators."
            )
        return found

    def read_texts(self) -> dict[str, str]:
        if len(columns := [column for column in self._words if self._is_text(column)]) != 1:
            raise Refusal(f"{self.name} needs the headings name and text, or else a column of numbers.")
        found: dict[str, str] = {}
        for name, row in self._read_rows(MAX_ITEMS):
            if not (text := " ".join(row.cells[columns[0]].split())):
                raise Refusal(f"Line {row.line} of {self.name} has no text.")
            if found.setdefault(name, text) != text:
                raise Refusal(f"Line {row.line} of {self.name} and an earlier line give {name} different texts.")
        return found

    def _read_rows(self, limit: int) -> Iterator[tuple[str, Row]]:
        for number, row in enumerate(row for row in self._table.read_rows() if row.line >= self._first_line):
            if number == limit:
                raise Refusal(f"{self.name} has more than {limit:,} rows, the most for a table of its width.")
            if any(row.cells[self._width :]):
                raise Refusal(f"Line {row.line} of {self.name} has more cells than the other lines.")
            if not (name := name_item(row.get(self._key), self._has_fractions)):
                raise Refusal(f"Line {row.line} of {self.name} has no name in {self._call(self._key)}.")
            yield name, Row(row.line, fit_row(row.cells, self._width))

    def _is_text(self, column: int) -> bool:
        return bool(self._titles) and simplify_title(self._titles[column]) in TEXT_HEADINGS

    def _call(self, column: int) -> str:
        return f"“{self._titles[column][:50]}”" if self._titles and self._titles[column] else f"column {column + 1}"


def _is_telling(cells: list[str]) -> bool:
    """Whether a row shows that it was split at the right separator."""
    is_heading = any(map(is_heading_of_items, [cell for cell in cells if cell][:1]))
    return len(cells) > 1 and (is_heading or simplify_title(cells[-1]) == "text" or all(map(is_number, cells[1:9])))


def _ungroup(cell: str) -> str:
    return cell.replace(found[1], "") if (found := GROUPED.fullmatch(cell)) else cell


def _is_full(cells: list[str], width: int) -> bool:
    """A title fills few of a row's cells."""
    n_filled = sum(map(bool, cells))
    return len(cells) >= width - 1 and (n_filled >= max(2, width / 2) or not cells[0])


def _holds_numbers(cells: list[str]) -> bool:
    given = [_ungroup(cell) for cell in cells[:20] if cell not in MISSING]
    return 2 * sum(map(is_number, given)) > len(given) or (not given and any(cells))


def _is_header(cells: list[str], are_numbers: list[bool]) -> bool:
    if len(cells) < len(are_numbers) or not cells[0] or any(map(is_heading_of_items, cells)):
        return True
    # pandas numbers the columns that have no names.
    if not is_number(cells[0]) and len(cells) > 3 and cells[1:] == list(map(str, range(len(cells) - 1))):
        return True
    above_numbers = [cell for cell, holds_numbers in zip(cells, are_numbers, strict=False) if holds_numbers]
    return not above_numbers or 2 * sum(map(is_number, above_numbers)) < len(above_numbers)


def _are_distinct(rows: list[Row], column: int) -> bool:
    """Names hardly repeat, unlike the values of a category."""
    return len({row.get(column) for row in rows}) > 0.9 * len(rows)
