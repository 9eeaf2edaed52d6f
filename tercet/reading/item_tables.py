"""Finds the table that names a study's items, and reads a list of queries from it."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import islice, takewhile
from pathlib import Path

from tercet.errors import Refusal
from tercet.files.csv_writing import restore_text
from tercet.files.names import FILE_ENDING, NameMatcher
from tercet.files.tables import SAMPLE_ROWS, Row, Table, find_tables
from tercet.reading.query_columns import choose_columns, choose_equal_columns, find_roles, names_all_roles

MAX_HEADER_ROWS = 3


class ItemTable:
    """The one table in a file that names these items, from its first such row on."""

    def __init__(self, source: Path | Table, name: str, names: Sequence[str], n_columns: int) -> None:
        matcher = NameMatcher(names)
        self.find = cache(
            lambda cell: matcher.find(re.sub(r"^(\d+)[.,]0+$", r"\1", restore_text(cell))) if cell else None
        )

        def names_items(cells: list[str]) -> bool:
            return len(cells) > 1 and sum(self.find(cell) is not None for cell in cells) >= n_columns

        tables = [source] if isinstance(source, Table) else find_tables(source, name, names_items)
        samples = [(table, list(islice(table.read_rows(), SAMPLE_ROWS))) for table in tables]
        fitting = [(table, sample) for table, sample in samples if any(names_items(row.cells) for row in sample)]
        if not fitting:
            wanted = "three of this study's items" if n_columns == 3 else "one of this study's items beside a label"
            raise Refusal(f"No row near the top of {name} names {wanted}, such as {names[0]}.")
        if len(fitting) > 1:
            raise Refusal(f"{name} is ambiguous: it holds several such tables. Save one on its own.")
        self._table, sample = fitting[0]
        start = next(index for index, row in enumerate(sample) if names_items(row.cells))
        self.sample = sample[start:]
        # The header is the first full row. Rows after it that match nothing are mistakes, to be reported.
        width = sum(map(bool, self.sample[0].cells))
        above = [row for row in sample[:start] if sum(map(bool, row.cells)) >= max(n_columns, min(2, width))]
        self.possible_headers = list(takewhile(self._is_header, above[:MAX_HEADER_ROWS]))
        self.header = next(iter(self.possible_headers), None)
        if n_columns == 3:
            self.header = next(filter(_names_roles, above), self.header)
            if not self.header and _names_roles(self.sample[0]):
                self._take_first_row_as_header()
        self.first_line = self.header.line + 1 if self.header else (above or self.sample)[0].line

    def read_rows(self, limit: int) -> list[Row]:
        rows = list(islice((row for row in self._table.read_rows() if row.line >= self.first_line), limit + 1))
        if len(rows) > limit:
            raise Refusal(f"{self._table.name} has more than {limit:,} rows.")
        return rows

    def rank_columns(self) -> list[tuple[int, int]]:
        """Return (column, number of different items that it names), most first."""
        pairs = {(column, self.find(cell)) for row in self.sample for column, cell in enumerate(row.cells)}
        counts = Counter(column for column, item in pairs if item is not None)
        return sorted(counts.items(), key=lambda entry: (-entry[1], entry[0]))

    def list_names(self, column: int) -> set[str]:
        return {cell for row in self.sample if self.find(cell := row.get(column)) is not None}

    def _is_header(self, row: Row) -> bool:
        """A row that is written like the names below it is data with unknown names, and must be reported."""
        if any(self.find(cell) is not None or FILE_ENDING.search(cell) for cell in row.cells):
            return False
        column = self.rank_columns()[0][0]
        return _mask_digits(row.get(column)) not in map(_mask_digits, self.list_names(column))

    def _take_first_row_as_header(self) -> None:
        """Headings such as A, B, X can be items' names too. Only extensions in the rows below tell them apart."""
        self.header, *self.sample = self.sample
        if not any(FILE_ENDING.search(cell) for row in self.sample for cell in row.cells):
            raise Refusal(
                f"Line {self.header.line} of {self._table.name} could be headings or a query. "
                "Write the items' names with their extensions."
            )


def read_queries(path: Path, name: str, names: Sequence[str], limit: int, has_target: bool = True) -> list[list[int]]:
    """Return (target, option, option) for each row. One bad row refuses all, since a design should be exact."""
    table = ItemTable(path, name, names, n_columns=3)
    header = table.header
    choose = choose_columns if has_target else choose_equal_columns
    columns = choose(name, header.cells if header else [], [column for column, _ in table.rank_columns()])
    # Among names that are plain words, unknown headings look the same as unknown names.
    are_words = any(re.fullmatch(r"[^\d.]+", cell) for cell in table.list_names(columns[0]))
    if header and are_words and not any(find_roles(header.cells)):
        headings = "target, left, right" if has_target else "item1, item2, item3"
        raise Refusal(
            f"Line {header.line} of {name} names “{header.get(columns[0])}”, which is neither an item "
            f"nor a known heading. Correct it, or use the headings {headings}."
        )
    queries = []
    for row in table.read_rows(limit):
        cells = [row.get(column) for column in columns]
        if not all(cells):
            raise Refusal(f"Line {row.line} of {name} has fewer than three names.")
        if strangers := [cell for cell in cells if table.find(cell) is None]:
            raise Refusal(f"Line {row.line} of {name} names “{strangers[0]}”, which does not match exactly one item.")
        queries.append([table.find(cell) or 0 for cell in cells])
        if len(set(queries[-1])) < 3:
            raise Refusal(f"Line {row.line} of {name} repeats an item.")
    return queries


def _names_roles(row: Row) -> bool:
    return names_all_roles(row.cells) and not any(map(FILE_ENDING.search, row.cells))


def _mask_digits(name: str) -> str:
    return re.sub(r"\d+", "0", name.casefold())
