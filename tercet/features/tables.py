"""The numbers in a table with a row for each item."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice, zip_longest

import numpy as np

from tercet.errors import Refusal
from tercet.files.numbers import is_number, read_numbers
from tercet.files.result_tables import number_titles, tabulate
from tercet.files.tables import Row
from tercet.item_features import Features
from tercet.reading.item_tables import BLANK, ItemTable
from tercet.wording import list_some

MAX_ITEMS = 200_000
MAX_VALUES = 100_000_000
CELLS_PER_BLOCK = 2_000_000


def write_features(features: Features) -> Iterator[bytes]:
    titles, names = features.columns or number_titles("f", features.values.shape[1]), features.items.tolist()
    return replace(tabulate("name", names, titles, features.values), names=[*names, *titles]).write()


@dataclass(frozen=True)
class Numbers:
    """A table's numbers as they stand, with NaN in any gaps."""

    table: ItemTable
    names: list[str]
    lines: list[int]
    # Positions in the table.
    columns: list[int]
    values: np.ndarray
    # What was left out.
    notes: tuple[str, ...]


def has_numbers(table: ItemTable) -> bool:
    width = max((len(row.cells) for row in table.sample), default=0)
    return any(table.holds_numbers(column) for column in _sort_columns(table, width)[0])


def read_table_numbers(table: ItemTable) -> Numbers:
    table.check_key()
    if table.count_items(table.key) < 2 < sum(table.find(cell) is not None for cell in table.top.cells):
        raise Refusal(
            f"{table.name} has the items' names only along its top. Each row must start with its item's name."
        )
    # Without a header, the rows of a triangle grow up to the last.
    width = len(table.titles) or max(len(row.cells) for row in table.read_rows(MAX_ITEMS))
    columns, words, ids = _sort_columns(table, width)
    rows = table.read_rows(min(MAX_ITEMS, MAX_VALUES // len(columns)))
    names, lines, blocks, left_out = [], [], [], []
    while block := list(islice(rows, CELLS_PER_BLOCK // width + 1)):
        kept = []
        for row in block:
            if table.is_summary(row) or _is_remark(table, row):
                left_out.append(f"line {row.line} (“{next(filter(None, row.cells))[:50]}”)")
                continue
            if any(row.cells[width:]):
                raise Refusal(f"Line {row.line} of {table.name} has more cells than the other lines.")
            if not row.get(table.key):
                raise Refusal(f"Line {row.line} of {table.name} has no name in {table.describe(table.key)}.")
            names.append(table.read_name(row.cells[table.key]))
            lines.append(row.line)
            kept.append(row)
        if kept:
            blocks.append(convert_columns(table, kept, columns))
    if not blocks:
        raise Refusal(f"{table.name} needs a row for each item, with its name and then numbers or a text.")
    omissions = {
        "columns that hold no numbers": [table.describe(column) for column in words],
        "columns that only number the items": [table.describe(column) for column in ids if table.get_title(column)],
        "rows that are no items": left_out,
    }
    notes = [
        f"In {table.name}, {what} were left out: {list_some(some, 5)}." for what, some in omissions.items() if some
    ]
    return _drop_repeats(Numbers(table, names, lines, columns, np.concatenate(blocks), tuple(notes)))


def convert_columns(table: ItemTable, rows: list[Row], columns: list[int]) -> np.ndarray:
    """NaN for a blank cell. Any other that is no number is refused."""
    cells = list(zip_longest(*(row.cells for row in rows), fillvalue=""))
    values = np.full((len(rows), len(columns)), np.nan)
    for place, column in enumerate(columns):
        if column >= len(cells):
            continue
        where = f"{table.describe(column)} in {table.name}"
        values[:, place] = read_numbers(cells[column], where, separator=table.separator, others=table.telling_cells)
        for index in np.flatnonzero(np.isnan(values[:, place])):
            if (cell := cells[column][index]) not in BLANK:
                raise Refusal(
                    f"Line {rows[index].line} of {table.name} has “{cell[:50]}”, which is not a number, "
                    f"in {table.describe(column)}."
                )
    return values


def arrange_features(numbers: Numbers) -> Features:
    """One row for each item, without gaps."""
    table, notes = numbers.table, numbers.notes
    is_used = ~np.isnan(numbers.values).all(axis=0)
    columns = [column for column, used in zip(numbers.columns, is_used, strict=True) if used]
    if empty := [
        table.describe(column) for column in sorted({*numbers.columns} - {*columns}) if table.get_title(column)
    ]:
        notes += (f"In {table.name}, empty columns were left out: {list_some(empty, 5)}.",)
    values = numbers.values[:, is_used]
    if len(gaps := np.argwhere(np.isnan(values))):
        line, column = numbers.lines[gaps[0, 0]], columns[gaps[0, 1]]
        raise Refusal(f"Line {line} of {table.name} has no value in {table.describe(column)}.")
    titles = tuple(title_column(table, column) for column in columns)
    return Features(np.array(numbers.names, dtype=object), values, table.name, notes=notes, columns=titles)


def title_column(table: ItemTable, column: int) -> str:
    return table.get_title(column)[:50] or f"column {column + 1}"


def _drop_repeats(numbers: Numbers) -> Numbers:
    first: dict[str, int] = {}
    for index, name in enumerate(numbers.names):
        earlier = first.setdefault(name, index)
        if earlier != index and not np.array_equal(numbers.values[earlier], numbers.values[index], equal_nan=True):
            line, source = numbers.lines[index], numbers.table.name
            raise Refusal(f"Line {line} of {source} and an earlier line give {name} different features.")
    rows = list(first.values())
    return replace(numbers, names=list(first), lines=[numbers.lines[row] for row in rows], values=numbers.values[rows])


def _sort_columns(table: ItemTable, width: int) -> tuple[list[int], list[int], list[int]]:
    """The columns that may hold features, those of words, and those of identifiers."""
    features, words, ids = [], [], []
    # Tercet's own maps say in a column which map a row belongs to.
    is_map = table.titles[:2] == ["item", "map"]
    for column in range(width):
        if column == table.key:
            continue
        # In a square table, a column is headed by an item, whatever that is called.
        if table.find(table.get_title(column)) is None and (table.holds_ids(column) or (is_map and column == 1)):
            ids.append(column)
        elif table.holds_numbers(column) or all(row.get(column) in BLANK for row in table.sample):
            features.append(column)
        else:
            words.append(column)
    return features, words, ids


def _is_remark(table: ItemTable, row: Row) -> bool:
    """A row of units or a footnote, which has no number and names no item."""
    if any(is_number(cell) for column, cell in enumerate(row.cells) if column != table.key):
        return False
    return table.find(row.get(table.key)) is None and row.get(table.key) not in table.titles and table.names_items()
