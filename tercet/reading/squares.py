"""A square or triangular table of text cells, read as a row for each pair of items."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice

import numpy as np

from tercet.errors import Refusal
from tercet.files.cells import MISSING, SUMMARY_LABELS, Record, spell_value
from tercet.files.names import fold_name
from tercet.files.numbers import is_number, read_numbers
from tercet.files.pair_tables import LEAST_ITEMS, find_empty_half, is_symmetric, list_cells, name_numbers
from tercet.files.tables import Row, Table

MAX_ITEMS = 2_000
# Titles above a table, and totals or remarks below it.
MAX_OTHER_ROWS = 10
BLANKS = MISSING | {"-", "--", "\N{EN DASH}", "\N{EM DASH}", "x", "X"}


def unfold_square(table: Table) -> Table:
    """Any other table stays as it is."""
    top = list(islice(table.read_rows(), 2 * MAX_OTHER_ROWS))
    width = max((len(row.cells) for row in top), default=0)
    if table.shape or not 4 <= width <= MAX_ITEMS + 2:
        return table
    rows = list(islice(table.read_rows(), width + 2 * MAX_OTHER_ROWS + 1))
    found = len(rows) <= width + 2 * MAX_OTHER_ROWS and (_find_named(table, rows) or _find_unnamed(table, rows))
    if not found:
        return table
    names, lines, square, corner = found
    heading, ends = name_numbers(corner or table.part, table.file, square), list_cells(square)

    def read_records() -> Iterator[Record]:
        yield 0, ["item1", "item2", heading]
        for first, second, value in zip(ends[0].tolist(), ends[1].tolist(), square[ends].tolist(), strict=True):
            yield lines[first], [names[first], names[second], spell_value(value)]

    return replace(table, read_records=read_records, separator="")


# The items' names, the line of each, the numbers, and the top left cell.
Found = tuple[list[str], list[int], np.ndarray, str]


def _find_named(table: Table, rows: list[Row]) -> Found | None:
    """The rows start with the headings. A triangle may have one item only as a row, and another only as a column."""
    for place, header in enumerate(rows[:MAX_OTHER_ROWS]):
        if place and sum(map(bool, rows[place - 1].cells)) > 2:
            return None
        indent = 0 if header.cells[0] or any(row.cells[0] for row in rows[place + 1 :]) else 1
        body = [Row(row.line, row.cells[indent:]) for row in rows[place + 1 :] if row.get(indent) not in SUMMARY_LABELS]
        body = [row for row in body if row.get(0) and all(map(_is_value, row.cells[1:]))]
        starts, cells = [row.cells[0] for row in body], header.cells[indent:]
        # R leaves out the top left cell.
        has_corner = not body or len(cells) >= max(len(row.cells) for row in body) or cells[0] not in starts
        spellings = {fold_name(start): start for start in starts} | {start: start for start in starts}
        headings = [spellings.get(cell) or spellings.get(fold_name(cell), cell) for cell in cells[has_corner:]]
        if has_corner and is_number(cells[0]):
            # In a square without names, the first row equals the first column too.
            return None
        named = [heading for heading in headings if heading and heading not in SUMMARY_LABELS]
        n_shared = len(set(named) & set(starts))
        if (
            n_shared < 3
            or n_shared < len(named) - 1
            or len(named) < (4 if cells[0] else 3)
            or len(set(starts)) < len(starts)
        ):
            continue
        if len(set(named)) < len(named):
            raise Refusal(f"{table.name} is a square table, but two of its columns have the same name.")
        body = [row for row in body if row.cells[0] in named or any(row.cells[1:])]
        names = list(dict.fromkeys([*(row.cells[0] for row in body), *named]))
        columns = [column for column, heading in enumerate(headings, 1) if heading in named]
        square = np.full((len(names), len(names)), np.nan)
        square[: len(body), [names.index(heading) for heading in named]] = _read(table, body, columns)
        _refuse_unread_rows(table, rows[place + 1 :], body, indent, named)
        return names, [row.line for row in body], square, cells[0] if has_corner else ""
    return None


def _find_unnamed(table: Table, rows: list[Row]) -> Found | None:
    """With names on one side at most, only symmetry or an empty half shows that it is a square."""
    for has_header, has_names in [(False, False), (True, False), (False, True), (True, True)]:
        body, n_items = rows[has_header:], len(rows) - has_header
        columns = list(range(has_names, has_names + n_items))
        if n_items < LEAST_ITEMS or max(len(row.cells) for row in body) != has_names + n_items:
            continue
        if not all(_is_value(row.get(column)) for row in body for column in columns):
            continue
        square = _read(table, body, columns)
        if is_symmetric(square) or find_empty_half(square):
            names = [row.cells[0] for row in body] if has_names else rows[0].cells if has_header else []
            if len(set(names) - {""}) != n_items:
                names = [str(number + 1) for number in range(n_items)]
            return names, [row.line for row in body], square, ""
    return None


def _is_value(cell: str) -> bool:
    return cell in BLANKS or is_number(cell)


def _read(table: Table, rows: list[Row], columns: list[int]) -> np.ndarray:
    cells = [row.get(column) for row in rows for column in columns]
    others = chain.from_iterable(row.cells for row in rows)
    return read_numbers(cells, table.name, separator=table.separator, others=others).reshape(len(rows), -1)


def _refuse_unread_rows(table: Table, rows: list[Row], body: list[Row], indent: int, names: list[str]) -> None:
    read = {row.line for row in body}
    for row in rows:
        if row.line not in read and row.get(indent) in names:
            cell = next(cell for cell in row.cells[indent + 1 :] if not _is_value(cell))
            raise Refusal(f"Line {row.line} of {table.name} has “{cell[:40]}” where a number belongs.")
