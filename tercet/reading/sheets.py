"""Where in a table the header and the data are."""

import ast
import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import islice, pairwise

from tercet.errors import Refusal
from tercet.files.cells import MISSING, spell_value
from tercet.files.tables import MIN_COLUMNS, SAMPLE_ROWS, Row, Table
from tercet.reading.headings import NAMES, WITH_ENDING, find_roles, is_header, simplify_title

N_SAMPLED = 1_000
MAX_COLUMNS = 5_000
# What pandas, R and MATLAB call columns that have no names.
NUMBERED = re.compile(r"(v|x|var|col|column)?(\d)")


@dataclass(frozen=True)
class Sheet:
    table: Table
    # One for each column, and empty where there is none.
    headings: list[str]
    # The line of the first row below the header.
    first_line: int
    # The first rows from there on, cut or padded to the headings.
    sample: list[list[str]]
    # The columns that hold data, if no heading says what they mean.
    unnamed: tuple[int, ...] = ()
    # Whether only its looks tell that the first row is a header.
    is_header_inferred: bool = False

    @property
    def name(self) -> str:
        return self.table.name

    @cached_property
    def columns(self) -> list[tuple[str, ...]]:
        return list(zip(*self.sample, strict=True)) or [()] * len(self.headings)

    def list_values(self, index: int) -> list[str]:
        return [value for value in dict.fromkeys(self.columns[index]) if value not in MISSING]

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

    def list_columns(self) -> str:
        if self.unnamed:
            return f"It has {len(self.headings)} columns and no header."
        headings = [heading[:40] for heading in self.headings if heading]
        return f"Its columns are {', '.join(headings[:60])}{' and more' * (len(headings) > 60)}."

    def _find_heading(self, name: str) -> list[int]:
        for spell in (str, str.casefold, simplify_title):
            if spell(name) and (found := [i for i, cell in enumerate(self.headings) if spell(cell) == spell(name)]):
                return found
        return []

    def _find_column(self, name: str) -> int:
        if not (found := self._find_heading(name)):
            raise Refusal(f"{self.name} has no column “{name}”. {self.list_columns()}")
        if len(found) > 1:
            positions = " or ".join(str(index + 1) for index in found)
            raise Refusal(f"{self.name} has several columns called “{name}”. Give the position of one: {positions}.")
        return found[0]


def open_sheet(table: Table, names: Sequence[str] = ()) -> Sheet:
    """`names` are the headings that options mention."""
    if not (rows := list(islice(table.read_rows(), N_SAMPLED))):
        raise Refusal(f"{table.name} is empty.")
    if max(len(row.cells) for row in rows) > MAX_COLUMNS:
        raise Refusal(f"{table.name} has more than {MAX_COLUMNS:,} columns. Each answer must have a row of its own.")
    top = rows[:SAMPLE_ROWS]
    if header := _find_known_header(top, names):
        return _split_lists(_lay_out(table, header, rows))
    filled = [tuple(index for index, cell in enumerate(row.cells) if cell) for row in top]
    shapes = Counter(used for used in filled if len(used) >= MIN_COLUMNS)
    if not shapes and top[0].line:
        raise Refusal(f"{table.name} has no rows of three or more columns, so it holds no triplets.")
    used = shapes.most_common(1)[0][0] if shapes else ()
    first, *others = [row for row, shape in zip(top, filled, strict=True) if shape == used] or top
    for row in (row for row in top if row.line <= first.line and len(row.cells) >= MIN_COLUMNS):
        if _numbers_columns(row, [other.cells for other in top if other.line > row.line]):
            sheet = _lay_out(table, row, rows)
            return replace(sheet, unnamed=tuple(i for i, cell in enumerate(sheet.headings) if _read_numbered(cell)))
    # A header can be fuller than the rows, or lack the title of an index.
    fuller = (row for row, shape in zip(top, filled, strict=True) if len(shape) >= max(3, len(used) - 1))
    candidate = next(fuller, first) if len(used) > 3 else first
    for row in [top[0]] if top[0].line == 0 else [first, candidate]:
        below = [other.cells for other in [first, *others] if other.line > row.line]
        if row.line == 0 or (_looks_like_titles(row.cells, below, used) and (row is first or below)):
            return _split_lists(replace(_lay_out(table, row, rows), is_header_inferred=row.line > 0))
    # A lone cell above the data is a title; anything fuller may be a broken row, which must be reported.
    start = next(row.line for row, shape in zip(top, filled, strict=True) if len(shape) > 1)
    width = used[-1] + 1
    return Sheet(table, [""] * width, start, [fit_row(row.cells, width) for row in rows if row.line >= start], used)


def fit_row(cells: list[str], width: int) -> list[str]:
    return cells[:width] + [""] * (width - len(cells))


def _find_known_header(rows: list[Row], names: Sequence[str]) -> Row | None:
    header = next((row for row in rows if is_header(row.cells)), None)
    # In a file without a header, items such as "top", "near" and "far" can meet in one row.
    if header and (len(find_roles(header.cells, WITH_ENDING)) >= 3 or not _recurs(header, rows)):
        return header
    wanted = {simplify_title(name) for name in names if not name.isdecimal()} - {""}
    counts = [len(wanted & set(map(simplify_title, row.cells))) for row in rows] if wanted else [0]
    best = rows[counts.index(max(counts))]
    return best if max(counts) and len(best.cells) >= MIN_COLUMNS and not _recurs(best, rows) else None


def _recurs(header: Row, rows: list[Row]) -> bool:
    """Whether all the cells of a row are met again as data."""
    others = {cell for row in rows if row.cells != header.cells for cell in row.cells}
    return all(cell in others for cell in header.cells if cell)


def _lay_out(table: Table, header: Row, rows: list[Row]) -> Sheet:
    # Qualtrics puts the questions' texts and their ids below the header.
    preamble = [row.line for row in rows[:5] if row.cells[0].startswith('{"ImportId"')]
    start = max([header.line, *preamble]) + 1
    body = [row.cells for row in rows if row.line >= start]
    headings = header.cells
    if headings[0] == "#" and body and all(len(cells) < len(headings) for cells in body):
        headings = headings[1:]  # NumPy's savetxt writes the header as a comment.
    elif _has_row_names(body, len(headings)):
        headings = ["", *headings]
    return Sheet(table, headings, start, [fit_row(cells, len(headings)) for cells in body])


def _has_row_names(body: list[list[str]], width: int) -> bool:
    """R's write.table numbers the rows, and leaves that column out of the header."""
    if len(body) < 5 or not all(len(cells) == width + 1 and re.fullmatch(r"\d{1,9}", cells[0]) for cells in body):
        return False
    return all(int(above[0]) < int(below[0]) for above, below in pairwise(body))


def _read_numbered(cell: str) -> str:
    return match[2] if (match := NUMBERED.fullmatch(simplify_title(cell))) else ""


def _numbers_columns(row: Row, below: list[list[str]]) -> bool:
    """Whether a row is a header such as `,0,1,2` or `V1,V2,V3`, and not three items with those names."""
    has_index = simplify_title(row.cells[0]) in ("", "unnamed0")
    titles = row.cells[has_index:]
    numbers = "".join(_read_numbered(cell) or "?" for cell in titles)
    if len(titles) < MIN_COLUMNS or not ("0123456789".startswith(numbers) or "123456789".startswith(numbers)):
        return False
    if row.line == 0 or (has_index and below and all(cells[0] for cells in below)):
        return True
    masks = {re.sub(r"[\d.]+", "0", cell) for cells in below for cell in cells[-len(titles) :][:3]}
    return bool(below) and re.sub(r"\d+", "0", titles[0]) not in masks


def _looks_like_titles(row: list[str], others: list[list[str]], used: tuple[int, ...]) -> bool:
    """Items recur and look like each other; titles do neither."""
    cells = [fit_row(row, used[-1] + 1)[index] for index in used]
    counts = Counter(cell for other in others for cell in other if cell)
    if any(cell in counts for cell in cells[:3]):
        return False
    known = {title for names in NAMES.values() for title in names}
    if sum(simplify_title(cell) in known for cell in cells) >= 2:
        return True
    outlines = {_outline(cell) for cell in counts}
    if counts and not any(_outline(cell) in outlines for cell in cells[:3]):
        return True
    for index, cell in zip(used[3:], cells[3:], strict=True):
        if cell and _outline(cell) == "words" and {_outline(other[index]) for other in others} == {"number"}:
            return True
    return sum(count == 1 for count in counts.values()) < 0.2 * counts.total() and not cells[0].isdecimal()


def _outline(cell: str) -> str:
    """What kind of thing a cell is: a number, a file's name, or words."""
    if re.fullmatch(r"[-+]?[\d.,]+(e[-+]?\d+)?", cell, re.IGNORECASE):
        return "number"
    return "file" if re.search(r"\.\w{3,4}$", cell) else "words"


def _split_lists(sheet: Sheet) -> Sheet:
    """A column of lists, such as jsPsych's `choices`, gains one column for each place: `choices.1`, `choices.2`."""
    lengths = {}
    for index, column in enumerate(sheet.columns):
        counts = Counter(len(_read_list(cell)) for cell in column if cell.startswith("["))
        if n_places := max((2, 3), key=counts.__getitem__) * bool(counts[2] or counts[3]):
            lengths[index] = n_places
    if not lengths:
        return sheet
    width = len(sheet.headings)

    def widen(cells: list[str]) -> list[str]:
        wide = fit_row(cells, width)
        for index, n_places in lengths.items():
            entries = _read_list(wide[index].strip())
            wide += entries if len(entries) == n_places else [""] * n_places
        return wide + cells[width:]

    def read_records() -> Iterator[tuple[int, list[str]]]:
        return ((line, widen(cells)) for line, cells in sheet.table.read_records())

    added = [f"{sheet.headings[index]}.{place + 1}" for index, n_places in lengths.items() for place in range(n_places)]
    table = replace(sheet.table, read_records=read_records)
    return replace(sheet, table=table, headings=sheet.headings + added, sample=list(map(widen, sheet.sample)))


@lru_cache(maxsize=4096)
def _read_list(cell: str) -> list[str]:
    if cell.startswith("[") and cell.count("[") < 10 and len(cell) < 10_000:
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                return [spell_value(entry).encode(errors="replace").decode() for entry in parse(cell)]
    return []
