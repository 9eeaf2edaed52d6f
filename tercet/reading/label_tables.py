"""Reads a table of the items' labels."""

from collections.abc import Sequence
from dataclasses import dataclass

from tercet.errors import Refusal
from tercet.files.csv_writing import restore_text
from tercet.files.labels import settle_numbers
from tercet.files.names import clean_name
from tercet.files.tables import Row
from tercet.reading.item_tables import ItemTable

MAX_LABEL_COLUMNS = 50
MAX_LABEL_LENGTH = 100
MAX_LABEL_ROWS = 200_000


@dataclass(frozen=True)
class LabelTable:
    columns: list[str]
    # By position among the names.
    by_item: dict[int, dict[str, str]]
    unmatched_lines: list[int]


def read_labels(table: ItemTable, names: Sequence[str]) -> LabelTable:
    table.check_key()
    items, rows, unmatched = [], [], []
    for row in table.read_rows(MAX_LABEL_ROWS):
        if (item := table.find(row.get(table.key))) is not None:
            items.append(item)
            rows.append(row)
        elif ambiguity := table.matcher.describe_ambiguity(row.get(table.key)):
            raise Refusal(f"On line {row.line} of {table.name}, {ambiguity}. Write the item's whole name.")
        else:
            unmatched.append(row.line)
    if not rows:
        raise Refusal(f"No row of {table.name} names one of the items, such as {names[0]}, beside a label.")
    columns = {}
    for column, title in _choose_columns(table, rows).items():
        cells = [_shorten(row.get(column)) for row in rows]
        where = f"{table.describe(column)} in {table.name}"
        columns[title] = settle_numbers(cells, where, table.separator, table.telling_cells)
    by_item: dict[int, dict[str, str]] = {}
    for index, (item, row) in enumerate(zip(items, rows, strict=True)):
        labels = {title: cells[index] for title, cells in columns.items() if cells[index]}
        if by_item.setdefault(item, labels) != labels:
            raise Refusal(f"Line {row.line} of {table.name} and an earlier line give {names[item]} different labels.")
    return LabelTable(list(columns), by_item, unmatched)


def _choose_columns(table: ItemTable, rows: list[Row]) -> dict[int, str]:
    """The columns of labels, with their titles."""
    used = sorted({column for row in rows for column, cell in enumerate(row.cells) if cell} - {table.key})
    titles = {column: _shorten(table.get_title(column)) or f"label {column}" for column in used}
    # A first column without a title, under a header, is a row number that pandas or R wrote.
    if table.header and not table.get_title(0):
        titles.pop(0, None)
    # A study's own items.csv has each item's number and content before its labels.
    if table.titles[:2] == ["index", "item"] and any(title.startswith("label_") for title in table.titles):
        titles = {column: title.removeprefix("label_") for column, title in titles.items() if column > 2}
    if not 0 < len(set(titles.values())) == len(titles) <= MAX_LABEL_COLUMNS:
        raise Refusal(
            f"{table.name} must have 1 to {MAX_LABEL_COLUMNS} columns of labels, each with a title of its own, "
            "and all titles on one line."
        )
    return titles


def _shorten(text: str) -> str:
    return clean_name(restore_text(text))[:MAX_LABEL_LENGTH]
