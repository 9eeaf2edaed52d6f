"""A model that gives a number for each pair of items: as a square table, as a triangle, or as a list of pairs."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from tercet.errors import Refusal
from tercet.features.tables import Numbers, convert_columns
from tercet.files.cells import SUMMARY_LABELS
from tercet.files.pair_tables import find_empty_half, is_symmetric, read_direction
from tercet.files.tables import Row
from tercet.item_models import ItemModel
from tercet.reading.headings import rank_roles
from tercet.reading.item_tables import ItemTable
from tercet.wording import join_words, list_some

MAX_PAIRS = 2_000_000
MAX_PAIR_COLUMNS = 10
MAX_PAIRED_ITEMS = 10_000


class Square(NamedTuple):
    names: list[str]
    # NaN where the table gives no value.
    values: np.ndarray
    # The heading that may say what the values are.
    heading: str
    notes: tuple[str, ...] = ()
    is_listed: bool = False


def read_pairs(table: ItemTable) -> Square | None:
    """None unless the names recur, and two columns hold the same ones."""
    width = max((len(row.cells) for row in table.sample), default=0)
    if not 3 <= width <= MAX_PAIR_COLUMNS:
        return None
    rows = [row for row in table.read_rows(MAX_PAIRS) if not table.is_summary(row)]
    distinct = [{row.get(column) for row in rows} for column in range(width)]
    if len(rows) < 1.5 * len(distinct[table.key]) and not _has_row_numbers(table, distinct):
        return None
    # The raters' numbers can look like the items'.
    columns = [column for column in range(width) if "annotator" not in rank_roles(table.get_title(column))]
    ends = _choose_ends(table, rows, {column: distinct[column] for column in columns})
    if not ends:
        return None
    column = _choose_value_column(table, [one for one in columns if one not in ends])
    values = convert_columns(table, rows, [column])[:, 0]
    items, pairs = _number_pairs(table, rows, ends)
    is_given = ~np.isnan(values)
    places = pairs[is_given] @ [len(items), 1]
    totals, counts = (np.bincount(places, weights, len(items) ** 2) for weights in (values[is_given], None))
    means = np.divide(totals, counts, out=np.full(len(counts), np.nan), where=counts > 0)
    notes = (f"{table.name} lists some pairs more than once, so each has its mean.",) if counts.max() > 1 else ()
    return Square(items, means.reshape(len(items), -1), table.get_title(column), notes, is_listed=True)


def find_square(numbers: Numbers) -> Square | None:
    """None unless the columns stand for the same items as the rows."""
    table, names, values = numbers.table, numbers.names, numbers.values
    heading = table.get_title(table.key)
    if len(names) < 2:
        return None
    headings = [table.read_name(table.get_title(column)) for column in numbers.columns]
    # Without headings, a triangle that leaves out its diagonal has one column too few.
    if not table.header and values.shape[1] == len(names) - 1 and np.isnan(values[0]).all():
        values = np.column_stack([values, np.full(len(names), np.nan)])
    # pandas numbers the columns from 0, whatever the rows are called.
    are_positions = headings == [str(n) for n in range(len(names))] and "0" not in names and table.find("0") is None
    named = None if are_positions else _arrange_by_name(names, headings, values)
    if named:
        notes = numbers.notes
        if spare := sorted({*names, *headings} - {*named[0], ""}):
            notes += (f"{table.name} is read as a square table, without names that it has once: {list_some(spare)}.",)
        return Square(*named, heading, notes)
    if values.shape[0] == values.shape[1] >= 3 and (is_symmetric(values) or find_empty_half(values)):
        return Square(names, values, heading, numbers.notes)
    return None


def convert_square(square: Square, source: str) -> ItemModel:
    values, notes = square.values, square.notes
    if half := find_empty_half(values):
        values = values.copy()
        values[half] = np.nan
    if not is_symmetric(values):
        cause = "lists pairs in both orders" if square.is_listed else "is not symmetric"
        notes += (f"{source} {cause}, so each pair has the mean of its two cells.",)
    values = np.where(np.isnan(values), values.T, values)
    values = (values + values.T) / 2
    kind = _tell_direction(values, square.heading, source)
    return ItemModel(np.array(square.names, dtype=object), values, kind, source, notes=notes)


def _has_row_numbers(table: ItemTable, distinct: list[set[str]]) -> bool:
    """Among numbered items they can pass for the names, until they run past the last item."""
    if table.key or not all(map(str.isdecimal, distinct[0])):
        return False
    in_first = {table.find(cell) for cell in distinct[0]} - {None}
    in_next = {table.find(cell) for cell in distinct[1] | distinct[2]} - {None}
    return bool(in_first) and in_first <= in_next and len(distinct[0]) >= 1.5 * len(in_next)


def _choose_ends(table: ItemTable, rows: list[Row], distinct: dict[int, set[str]]) -> tuple[int, int] | None:
    """The two columns of names."""
    recurring = [
        column
        for column, cells in distinct.items()
        if len(rows) >= 1.5 * len(cells) and not read_direction(table.get_title(column))
    ]
    found = [
        (first, second)
        for first, second in combinations(recurring, 2)
        if 2 * len(distinct[first] & distinct[second]) >= max(len(distinct[first]), len(distinct[second]), 2)
    ]
    if len(found) > 1:
        # Ratings can look like numbered items too, but only by chance do they never equal the name beside them.
        found = [ends for ends in found if all(row.get(ends[0]) != row.get(ends[1]) for row in rows)] or found
    if len(found) > 1:
        raise Refusal(
            f"{table.name} lists pairs of items, but more than two columns could hold their names. "
            "Keep three columns, with the headings item1, item2, and similarity or distance."
        )
    return found[0] if found else None


def _choose_value_column(table: ItemTable, columns: list[int]) -> int:
    numeric = [column for column in columns if table.holds_numbers(column) and not table.holds_ids(column)]
    titled = [column for column in numeric if read_direction(table.get_title(column))]
    if len(found := titled or numeric) != 1:
        has = join_words([table.describe(column) for column in found]) if found else "none"
        raise Refusal(f"{table.name} lists pairs of items, so it needs one column of values. It has {has}.")
    return found[0]


def _number_pairs(table: ItemTable, rows: list[Row], columns: tuple[int, int]) -> tuple[list[str], np.ndarray]:
    cells = dict.fromkeys(row.get(column) for row in rows for column in columns)
    if "" in cells:
        line = next(row.line for row in rows if not all(map(row.get, columns)))
        raise Refusal(f"Line {line} of {table.name} has fewer than two names.")
    spellings: dict[tuple[int | None, str], str] = {}
    positions: dict[str, int] = {}
    numbers = {}
    for cell in cells:
        # Cat and cat are one name, unless they are two items.
        name = spellings.setdefault((table.find(cell), table.read_name(cell).casefold()), table.read_name(cell))
        numbers[cell] = positions.setdefault(name, len(positions))
    if len(positions) > MAX_PAIRED_ITEMS:
        raise Refusal(f"{table.name} pairs more than {MAX_PAIRED_ITEMS:,} items.")
    return list(positions), np.array([[numbers[row.get(column)] for column in columns] for row in rows])


def _arrange_by_name(names: list[str], headings: list[str], values: np.ndarray) -> tuple[list[str], np.ndarray] | None:
    columns = {heading: column for column, heading in enumerate(headings) if heading}
    shared = [name for name in names if name in columns]
    if len(shared) < 2 or 2 * len(shared) <= max(len(names), len(columns)):
        return None
    rows = {name: row for row, name in enumerate(names)}
    padded = np.pad(values, (0, 1), constant_values=np.nan)

    def arrange(items: list[str]) -> np.ndarray:
        return padded[np.ix_([rows.get(item, -1) for item in items], [columns.get(item, -1) for item in items])]

    square = arrange(shared)
    # A triangle without its diagonal may have its first item only as a column, and its last only as a row.
    if np.isnan(square + square.T).all():
        every = [item for item in rows | columns if item in rows or item not in SUMMARY_LABELS]
        return every, arrange(every)
    # Numbered items may happen to have numbered features.
    looks_square = is_symmetric(square) or (square.shape == values.shape and not np.ptp(square.diagonal()))
    return (shared, square) if len(shared) > 2 and (looks_square or not all(map(str.isdecimal, shared))) else None


def _tell_direction(values: np.ndarray, heading: str, source: str) -> str:
    tolerance = 1e-6 * (np.fmax.reduce(values, axis=None) - np.fmin.reduce(values, axis=None))
    if (values.diagonal() > np.fmin.reduce(values, axis=1) + tolerance).any():
        return "similarities"
    if direction := read_direction(heading) or read_direction(source):
        return direction
    raise Refusal(
        f"{source} holds either distances, or similarities without each item's similarity to itself. Write “distance” "
        "or “similarity” in the file's name, in a square table's top left cell, or above a list's values. "
        "For a square DataFrame, that cell is the name of its index."
    )
