"""Where in a table the header and the data are."""

import ast
import json
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice

from tercet.errors import Refusal
from tercet.files.cells import MISSING, Record, spell_value
from tercet.files.names import FILE_ENDING
from tercet.files.numbers import is_number
from tercet.files.tables import SAMPLE_ROWS, Row, Table
from tercet.reading.headings import WITH_ENDING, find_roles, is_header, is_list_heading, is_order_header, simplify_title

N_SAMPLED = 1_000
MAX_COLUMNS = 5_000
MAX_LIST_LENGTH = 40
# What pandas, R and MATLAB call columns that have no names.
DEFAULT_HEADINGS = re.compile(r"(unnamed0)?,?((v|x|var|col|column)[01],\3[12],\3[23](,\3\d)*|0,1,2(,\d)*|1,2,3(,\d)*)")


@dataclass(frozen=True)
class Sheet:
    """A table with its header found."""

    table: Table
    # One for each column, and empty where there is none.
    headings: list[str]
    # The line of the first row below the header, and the first rows from there, cut or padded to the headings.
    first_line: int
    sample: list[list[str]]
    # The columns that hold data, if no heading says what they mean.
    unnamed: tuple[int, ...] = ()

    @property
    def name(self) -> str:
        return self.table.name

    def list_values(self, index: int) -> list[str]:
        return [value for value in dict.fromkeys(row[index] for row in self.sample) if value not in MISSING]

    def describe(self, index: int) -> str:
        return self.headings[index] if self.headings[index] and not self.unnamed else f"column {index + 1}"

    def quote(self, index: int) -> str:
        return f"“{self.headings[index]}”" if self.headings[index] and not self.unnamed else f"column {index + 1}"

    def refer(self, index: int) -> str:
        """How an option names this column."""
        heading = self.headings[index]
        is_plain = heading.isprintable() and "=" not in heading and not heading.isdecimal()
        return heading if is_plain and not self.unnamed and self._find_heading(heading) == [index] else str(index + 1)

    def find_columns(self, names: Sequence[str]) -> list[int]:
        """Numbers are positions, unless they make sense only as headings, as pandas' 0, 1, 2 do."""
        positions = [str(index + 1) for index in range(len(self.headings))]
        titled = {position for position, heading in zip(positions, self.headings, strict=True) if heading}
        numbers = {name for name in names if name.isdecimal()}
        by_position = numbers <= titled or not numbers <= set(self.headings)
        return [int(name) - 1 if by_position and name in positions else self._find_column(name) for name in names]

    def _find_heading(self, name: str) -> list[int]:
        for spell in (str, str.casefold, simplify_title):
            found = [index for index, heading in enumerate(self.headings) if spell(heading) == spell(name)]
            if found and spell(name):
                return found
        return []

    def _find_column(self, name: str) -> int:
        found = self._find_heading(name)
        if not found:
            columns = ", ".join(self.describe(index)[:40] for index in range(min(len(self.headings), 60)))
            raise Refusal(f"{self.name} has no column “{name}”. Its columns are {columns}.")
        if len(found) > 1:
            positions = " or ".join(str(index + 1) for index in found)
            raise Refusal(f"{self.name} has several columns called “{name}”. Give the position of one: {positions}.")
        return found[0]


def find_header(table: Table, named: set[str], lists: Collection[str] = ()) -> Sheet:
    """`named` are the headings that options mention, simplified. `lists` are those of them that hold lists."""
    rows = list(islice(table.read_rows(), N_SAMPLED))
    if any(len(row.cells) > MAX_COLUMNS for row in rows):
        raise Refusal(f"{table.name} has more than {MAX_COLUMNS:,} columns. Each answer must have a row of its own.")
    shapes = Counter(filled for row in rows[:SAMPLE_ROWS] if len(filled := _list_filled(row)) >= 3)
    if not shapes and rows and is_order_header(rows[0].cells):
        return _lay_out(table, rows[0], rows, lists)
    if not shapes:
        raise Refusal(f"{table.name} has no rows of three or more columns, so it holds no answers.")
    for row in rows[:SAMPLE_ROWS]:
        is_named = len(row.cells) >= 3 and named and named <= set(map(simplify_title, row.cells))
        if row.line == 0 or (
            (is_named or is_header(row.cells) or is_order_header(row.cells)) and not _recurs(row, rows)
        ):
            return _lay_out(table, row, rows, lists)
    used = shapes.most_common(1)[0][0]
    n_cells = max(len(row.cells) for row in rows if _list_filled(row) == used)
    # Shorter and longer rows above this one are a title.
    first = next(row for row in rows if max(3, len(used) / 2) <= len(_list_filled(row)) <= n_cells)
    below = [row for row in rows if row.line > first.line]
    if _looks_like_headings(first.cells, below) or (not table.shape and _numbers_the_columns(first.cells, below)):
        return _lay_out(table, first, rows, lists)
    # A lone cell is a title, but anything fuller may be a broken row, which must be reported.
    body = [row for row in rows if row.line >= first.line or len(_list_filled(row)) > 1]
    width = used[-1] + 1
    return Sheet(table, [""] * width, body[0].line, [_fit_row(row.cells, width) for row in body], used)


def _list_filled(row: Row) -> tuple[int, ...]:
    return tuple(index for index, cell in enumerate(row.cells) if cell)


def _fit_row(cells: list[str], width: int) -> list[str]:
    return cells[:width] + [""] * (width - len(cells))


def _recurs(header: Row, rows: list[Row]) -> bool:
    """In a file without a header, items such as "top", "near" and "far" can meet in one row."""
    others = {cell for row in rows if row.cells != header.cells for cell in row.cells}
    return others.issuperset(filter(None, header.cells))


def _looks_like_headings(cells: list[str], below: list[Row]) -> bool:
    """Items recur and look like the rest of their column. Headings do neither."""
    if below and not cells[0] and all(row.cells[0] for row in below):
        return True  # Above row numbers.
    counts = Counter(cell for row in below for cell in row.cells if cell)
    n_recurring = sum(cell in counts for cell in cells)
    if not below or 2 * n_recurring >= len(cells):
        return False
    if len(find_roles(cells, WITH_ENDING)) >= 2:
        return True
    for index, cell in enumerate(cells):
        if cell not in MISSING and _classify(cell) not in {_classify(row.get(index)) for row in below[:SAMPLE_ROWS]}:
            return True
    n_as_new = sum(sum(counts[cell] > 1 for cell in row.cells) <= n_recurring for row in below)
    return set(map(_classify, filter(None, cells))) == {"words"} and n_as_new <= 0.02 * len(below)


def _numbers_the_columns(cells: list[str], below: list[Row]) -> bool:
    """pandas heads an array's columns 0, 1, 2. An answer starts like that only by rare chance, or in a sorted file."""
    is_sorted = all(row.cells[0] == "0" for row in below[:2])
    return cells == [str(number) for number in range(len(cells))] and not is_sorted


def _classify(cell: str) -> str:
    if is_number(cell):
        return "number"
    return "file" if FILE_ENDING.search(cell) else "words"


def _lay_out(table: Table, header: Row, rows: list[Row], lists: Collection[str]) -> Sheet:
    # Qualtrics puts the questions' texts and their ids below the header.
    preamble = [row.line for row in rows[:5] if row.cells[0].startswith('{"ImportId"')]
    start = max([header.line, *preamble]) + 1
    body, headings = [row.cells for row in rows if row.line >= start], header.cells
    has_one_more = len(body) >= 5 and all(len(cells) == len(headings) + 1 and cells[-1] for cells in body)
    if headings[0] == "#" and body and all(len(cells) < len(headings) for cells in body):
        headings = headings[1:]  # NumPy's savetxt writes the header as a comment.
    elif has_one_more and len({cells[0] for cells in body if cells[0].isdecimal()}) == len(body):
        headings = ["", *headings]  # R's write.table numbers the rows, and gives that column no heading.
    sheet = Sheet(table, headings, start, [_fit_row(cells, len(headings)) for cells in body])
    titles = list(map(simplify_title, headings))
    if DEFAULT_HEADINGS.fullmatch(",".join(titles)):
        return replace(sheet, unnamed=tuple(i for i, title in enumerate(titles) if title not in ("", "unnamed0")))
    return _split_lists(sheet, lists)


def _split_lists(sheet: Sheet, lists: Collection[str]) -> Sheet:
    """A column of lists, such as jsPsych's `choices`, gains a column for each place: `choices.1`, `choices.2`."""
    width, lengths = len(sheet.headings), {}
    for index in range(width):
        counts = Counter(len(_read_list(row[index])) for row in sheet.sample if row[index].startswith("["))
        is_list = simplify_title(sheet.headings[index]) in lists or is_list_heading(sheet.headings[index])
        if is_list and not counts.total():
            counts = Counter(len(_read_list(row[index])) for row in sheet.sample if row[index])
            counts = counts if counts[0] < counts.total() / 2 else Counter()
        usual = max(counts.keys() - {0}, key=counts.__getitem__, default=0)
        if is_list and 3 < usual <= MAX_LIST_LENGTH:
            lengths[index] = usual
        elif counts[2] or counts[3]:
            lengths[index] = 2 if counts[2] >= counts[3] else 3
    if not lengths:
        return sheet

    def widen(cells: list[str]) -> list[str]:
        wide = _fit_row(cells, width)
        for index, n_places in lengths.items():
            entries = _read_list(wide[index].strip())
            wide += entries if len(entries) == n_places else [""] * n_places
        return wide + cells[width:]

    def read_records() -> Iterator[Record]:
        return ((line, widen(cells)) for line, cells in sheet.table.read_records())

    added = [f"{sheet.headings[index]}.{place + 1}" for index, n_places in lengths.items() for place in range(n_places)]
    table = replace(sheet.table, read_records=read_records)
    return replace(sheet, table=table, headings=sheet.headings + added, sample=list(map(widen, sheet.sample)))


@lru_cache(maxsize=4096)
def _read_list(cell: str) -> list[str]:
    """As JSON or Python writes it, or with a separator."""
    if cell.count("[") >= 10 or len(cell) >= 10_000:
        return []
    if not cell.startswith("["):
        separator = next((sign for sign in "|;>," if sign in cell), "")
        return [entry.strip() for entry in cell.split(separator)] if separator else []
    try:
        entries = ast.literal_eval(cell) if cell.startswith("['") else json.loads(cell)
        return [spell_value(entry).encode(errors="replace").decode() for entry in entries]
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return []
