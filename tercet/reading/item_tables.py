"""Tables about items: where the header is, and which column names the items.

Labels, features, models, texts and lists of queries are all laid out here. The items' names help where they are known.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from itertools import dropwhile, islice, takewhile
from pathlib import Path

from tercet.errors import Refusal
from tercet.files.cells import FRACTION, MISSING, SUMMARY_LABELS, name_item
from tercet.files.names import FILE_ENDING, NameMatcher
from tercet.files.numbers import is_number, pick_telling_cells
from tercet.files.tables import SAMPLE_ROWS, Row, Table, open_tables
from tercet.reading.headings import simplify_title

MAX_ROWS_ABOVE = 20
NAME_HEADINGS = ("name", "item", "file", "filename", "image", "stimulus", "itemname")
TEXT_HEADINGS = ("text", "caption", "sentence", "description")
THING = "item|stimulus|stim|image|img|picture|pic|photo|video|clip|sound|word|object|face|file"
# These hold identifiers, if they hold whole numbers. An atomic number or a price index is a quantity.
ID_HEADING = re.compile(rf"({THING}|row|trial|serial|list)?(id|idx|index|number|num|nr|no|code)|row|unnamed0")
ANY_ID = re.compile(r".*([\W_](id|Id|ID)|[a-z](Id|ID))|[#№]")
BLANK = MISSING | {"-", "--", ".", "x", "X", "\N{EN DASH}", "\N{EM DASH}"}


class ItemTable:
    """A table with a row for each item. `names` are the items that it is expected to describe."""

    def __init__(self, table: Table, names: Sequence[str] = ()) -> None:
        self.name, self.separator, self._table = table.name, table.separator, table
        self.matcher = NameMatcher(names)
        self.find = cache(self._find)
        self.sample = list(islice(table.read_rows(), SAMPLE_ROWS))
        if not self.sample:
            raise Refusal(f"{self.name} holds no table.")
        self.top = self.sample[0]
        self.header: Row | None = None
        self.titles: list[str] = []
        self.key = self._find_keys()[0]
        if header := self._find_header():
            self.set_header(header)
        else:
            self.sample = list(dropwhile(self._is_title, self.sample)) or self.sample

    def set_header(self, header: Row) -> None:
        self.header, self.sample = header, [row for row in self.sample if row.line > header.line]
        self.titles = self._align(header.cells)
        self.key = self._find_keys()[0]

    def check_key(self) -> None:
        """Row numbers without a heading match numbered items as well as the items' own numbers do."""
        if not self.header or self.get_title(self.key) or not self.names_items():
            return
        for rival in self._find_keys()[1:2]:
            if self.list_cells(rival) != self.list_cells(self.key):
                raise Refusal(
                    f"In {self.name}, the items' names could be in {self.describe(self.key)} or in "
                    f"{self.describe(rival)}. Give the right one the heading name."
                )
            self.key = rival

    def read_rows(self, limit: int) -> Iterator[Row]:
        first_line = self.sample[0].line if self.sample else float("inf")
        for number, row in enumerate(row for row in self._table.read_rows() if row.line >= first_line):
            if number == limit:
                raise Refusal(f"{self.name} has more than {limit:,} rows, the most for such a table.")
            # Files that were joined repeat their header.
            if not self.header or row.cells != self.header.cells:
                yield row

    def list_cells(self, column: int) -> list[str]:
        """Those of the first rows that are not empty."""
        return [row.cells[column] for row in self.sample if row.get(column)]

    def get_title(self, column: int) -> str:
        return self.titles[column] if column < len(self.titles) else ""

    def describe(self, column: int) -> str:
        return f"“{self.get_title(column)[:50]}”" if self.get_title(column) else f"column {column + 1}"

    def read_name(self, cell: str) -> str:
        return name_item(cell, self._has_fractions)

    def holds_numbers(self, column: int) -> bool:
        given = list(islice((row.get(column) for row in self.sample if row.get(column) not in BLANK), 20))
        return 2 * sum(map(is_number, given)) > len(given)

    def holds_ids(self, column: int) -> bool:
        """Whether a column numbers the rows or the items, and so says nothing about them."""
        title = self.get_title(column)
        is_titled = bool(ID_HEADING.fullmatch(simplify_title(title)) or ANY_ID.fullmatch(title))
        if not is_titled and column > self.key:
            return False
        cells = [self.read_name(cell) for cell in self.list_cells(column) if is_number(cell)]
        if not cells or not all(map(str.isdecimal, cells)):
            return False
        # Before the names, pandas and R write a row number without a heading, and people one under any heading.
        return is_titled or (bool(self.titles) and not title) or _counts_up(cells)

    def is_summary(self, row: Row) -> bool:
        """A row such as Total, unless an item is so called."""
        name = row.get(self.key) or next(cell for cell in row.cells if cell)
        return name in SUMMARY_LABELS and self.find(row.get(self.key)) is None

    def names_items(self) -> bool:
        return self.count_items(self.key) > 0

    @cached_property
    def telling_cells(self) -> list[str]:
        """Cells that show the table's decimal mark, for a column that does not."""
        cells = (cell for row in self.sample for column, cell in enumerate(row.cells) if column != self.key)
        return pick_telling_cells(islice(cells, 20_000))

    @cached_property
    def _has_fractions(self) -> bool:
        return any(map(FRACTION.fullmatch, self.list_cells(self.key)))

    def _find(self, cell: str) -> int | None:
        """The position among `names` of the item that a cell means."""
        found = self.matcher.find(name_item(cell, has_fractions=True))
        return self.matcher.find(name_item(cell)) if found is None and cell[:1].isdecimal() else found

    def _find_keys(self) -> list[int]:
        """The likeliest columns of names. Of those that name enough items, its heading decides, and then its looks."""
        width = max((len(row.cells) for row in self.sample), default=1)
        counts = {column: self.count_items(column) for column in range(width) if self._may_be_key(column)}
        most = max(counts.values())
        ranks = {column: (self._rate_key(column), n) for column, n in counts.items() if 2 * n >= most}
        highest = max(ranks.values())
        return [column for column, rank in ranks.items() if rank == highest]

    def _may_be_key(self, column: int) -> bool:
        if not column or not self.holds_numbers(column) or is_name_heading(self.get_title(column)):
            return True
        return any(name_item(row.get(column)).isdecimal() for row in self.sample[-3:]) and self._are_distinct(column)

    def _rate_key(self, column: int) -> tuple[bool, ...]:
        heading, are_distinct = simplify_title(self.get_title(column)), self._are_distinct(column)
        return (
            heading == "name",
            heading in NAME_HEADINGS,
            are_distinct and not self.holds_numbers(column) and heading not in TEXT_HEADINGS,
            are_distinct and bool(re.fullmatch(f"({THING})(id|name|number|nr|no)?", heading)),
            are_distinct and heading.endswith("id"),
        )

    def count_items(self, column: int) -> int:
        return len({self.find(cell) for cell in self.list_cells(column)} - {None})

    def _are_distinct(self, column: int) -> bool:
        """Names hardly repeat, unlike the values of a category or a rating."""
        return len(set(self.list_cells(column))) > 0.9 * len(self.sample)

    def _find_header(self) -> Row | None:
        """Above the first item: the row with known headings, or else the fullest one before any numbers."""
        if self.top.line == 0:
            return self.top
        has_matches = self.names_items()
        above = takewhile(lambda row: not self._starts_items(row, has_matches), self.sample[:MAX_ROWS_ABOVE])
        rows = [row for row in above if any(row.cells[1:])]
        if known := next((row for row in rows if is_known_header(row) or self._heads_square(row)), None):
            # The headings may take two rows, of which one is empty above the names.
            column = next((index for index, cell in enumerate(known.cells) if is_name_heading(cell)), 0)
            halves = [row for row in rows if abs(row.line - known.line) == 1 and not row.get(column)]
            return max([known, *halves], key=lambda row: _count_titles(row, column))
        rows = [row for row in takewhile(lambda row: not self._is_full_item(row), rows) if not self._has_data(row)]
        return max(rows, key=lambda row: _count_titles(row, 0), default=None)

    def _starts_items(self, row: Row, has_matches: bool) -> bool:
        if self._heads_square(row) or (is_name_heading(row.get(self.key)) and not self._has_data(row)):
            return False
        if has_matches:
            return self.find(row.get(self.key)) is not None
        return self._is_full_item(row) and not is_known_header(row)

    def _is_full_item(self, row: Row) -> bool:
        """A title with a number in it fills fewer cells than the usual row."""
        usual = Counter(map(_count_filled, reversed(self.sample))).most_common(1)[0][0]
        return self._has_data(row) and _count_filled(row) >= usual

    def _heads_square(self, row: Row) -> bool:
        """The headings of a square table are the names below, which may look like numbers or like data."""
        below = [other.get(self.key) for other in self.sample if other.line > row.line]
        is_wide = len(self.sample[-1].cells) > 3
        return is_wide and len(set(row.cells).intersection(below)) >= max(3, len(below) - 2)

    def _has_data(self, row: Row) -> bool:
        """Whether a row is written as an item's is: with its numbers, or with a name like the others."""
        name, later = row.get(self.key), [other for other in self.sample[-3:] if other is not row]
        if not name or re.fullmatch(THING, simplify_title(name)):
            return False
        if FILE_ENDING.search(name):
            return True
        numeric = [column for column in range(min(len(row.cells), 50)) if self.holds_numbers(column)]
        cells = [row.get(column) for column in numeric if column != self.key]
        if cells:
            # pandas numbers the columns that have no names, and people head them with years.
            are_years = len(cells) > 1 and all(re.fullmatch(r"(19|20)\d\d", cell) for cell in cells)
            are_headings = not is_number(name) and (are_years or _counts_up(cells))
            return 2 * sum(map(is_number, cells)) >= len(cells) and not are_headings
        return _mask_digits(name) != name and any(
            _mask_digits(name) == _mask_digits(one.get(self.key)) for one in later
        )

    def _is_title(self, row: Row) -> bool:
        """Above a table without a header: a lone cell, or the line on which word2vec gives the table's size."""
        widths = {len(other.cells) for other in self.sample[1:]}
        if len(widths) == 1 and len(row.cells) == 2 < min(widths) and all(map(str.isdecimal, row.cells)):
            return True
        return _count_filled(row) == 1 and self.find(row.get(self.key)) is None

    def _align(self, titles: list[str]) -> list[str]:
        """R's write.table leaves out the heading of its row names."""
        is_short = all(len(row.cells) == len(titles) + 1 for row in self.sample)
        is_short = is_short and bool(titles[-1]) and any(row.cells[-1] for row in self.sample)
        has_row_numbers = all(row.cells[0].isdecimal() for row in self.sample)
        return ["", *titles] if is_short and (has_row_numbers or not any(map(is_name_heading, titles))) else titles


def open_item_table(path: Path, name: str, names: Sequence[str] = (), *, split_at_spaces: bool = True) -> ItemTable:
    """Of a workbook's sheets, the one that names the items, or else the one with known headings."""
    found = open_tables(path, name, split_at_spaces=split_at_spaces)
    tables = [ItemTable(table, names) for table in found if next(table.read_rows(), None)]
    tables = [table for table in tables if table.names_items()] or tables
    if not names:
        tables = [table for table in tables if table.header and is_known_header(table.header)] or tables
    if not tables:
        raise Refusal(f"{name} holds no table.")
    if len(tables) > 1:
        raise Refusal(f"{name} holds several tables. Save the right one on its own.")
    table = tables[0]
    # A list of phrases can pass for a table with spaces between its cells.
    if table.separator == " " and not any(map(table.holds_numbers, range(1, 5))):
        whole = open_item_table(path, name, names, split_at_spaces=False)
        if whole.count_items(0) >= table.count_items(table.key) and not any(map(is_name_heading, table.titles)):
            return whole
    return table


def is_name_heading(cell: str) -> bool:
    return simplify_title(cell) in (*NAME_HEADINGS, "id")


def is_known_header(row: Row) -> bool:
    return any(is_name_heading(cell) or simplify_title(cell) in (*TEXT_HEADINGS, "word") for cell in row.cells)


def _mask_digits(name: str) -> str:
    return re.sub(r"\d+", "#", name)


def _count_filled(row: Row) -> int:
    return sum(map(bool, row.cells))


def _count_titles(row: Row, key: int) -> int:
    return len(set(row.cells[key + 1 :]) - {""})


def _counts_up(cells: list[str]) -> bool:
    return len(cells) > 2 and any(cells == [str(start + n) for n in range(len(cells))] for start in (0, 1))
