"""Reads a table of the items' labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tercet.errors import Refusal
from tercet.files.csv_writing import restore_text
from tercet.files.names import clean_name
from tercet.files.tables import Row, Table
from tercet.reading.headings import is_heading_of_items
from tercet.reading.item_tables import ItemTable

MAX_LABEL_COLUMNS = 50
MAX_LABEL_LENGTH = 100
MAX_LABEL_ROWS = 200_000
# Short of that, a column is likelier to hold numbers that only happen to be items' names.
LEAST_MATCHED_SHARE = 0.5


@dataclass(frozen=True)
class LabelTable:
    columns: list[str]
    # By position among the names.
    by_item: dict[int, dict[str, str]]
    unmatched_lines: list[int]


def read_labels(source: Path | Table, name: str, names: Sequence[str]) -> LabelTable:
    table = ItemTable(source, name, names, n_columns=1)
    key, rows = _find_key(table, names), table.read_rows(MAX_LABEL_ROWS)
    matched = [(item, row) for row in rows if (item := table.find(row.get(key))) is not None]
    used = sorted({column for _, row in matched for column, cell in enumerate(row.cells) if cell} - {key})
    header = _choose_header(name, table, key, used)
    columns = {column: _shorten(header.get(column)) or f"label {column}" for column in used}
    # A first column without a title, under a header, is a row number that pandas or R wrote.
    if table.header and not header.get(0):
        columns.pop(0, None)
    if not 0 < len(set(columns.values())) == len(columns) <= MAX_LABEL_COLUMNS:
        raise Refusal(f"{name} must have 1 to {MAX_LABEL_COLUMNS} columns of labels, each with a title of its own.")
    by_item: dict[int, dict[str, str]] = {}
    for item, row in matched:
        labels = {title: _shorten(row.get(column)) for column, title in columns.items() if row.get(column)}
        if by_item.setdefault(item, labels) != labels:
            raise Refusal(f"Line {row.line} of {name} and an earlier line give {names[item]} different labels.")
    unmatched = [row.line for row in rows if row.line > header.line and table.find(row.get(key)) is None]
    return LabelTable(list(columns.values()), by_item, unmatched)


def _find_key(table: ItemTable, names: Sequence[str]) -> int:
    """The column of the items' names."""
    ranked = table.rank_columns()
    rivals = [column for column, count in ranked if count >= LEAST_MATCHED_SHARE * ranked[0][1]]
    titled = [
        column for column in rivals if any(is_heading_of_items(row.get(column)) for row in table.possible_headers)
    ]
    written_out = [column for column in rivals if any(row.get(column) in names for row in table.sample[:5])]
    return (titled or written_out or rivals)[0]


def _align(header: Row, key: int, sample: list[Row]) -> Row:
    """R's write.table leaves out the heading of its row names."""
    width = len(header.cells)
    is_short = all(len(row.cells) == width + 1 and row.cells[-1] for row in sample)
    is_shifted = is_short and header.cells[-1] and not is_heading_of_items(header.get(key))
    return Row(header.line, ["", *header.cells]) if is_shifted else header


def _choose_header(name: str, table: ItemTable, key: int, used: list[int]) -> Row:
    """A title or a row of groups may stand above the header, and a row of units below it."""
    if len(headers := table.possible_headers) < 2:
        return _align(headers[0], key, table.sample) if headers else Row(0, [])
    labelled = [column for column in used if column]
    # Below the first word in the column of names, any other is an unknown item.
    first = next((row for row in headers if row.get(key)), None)
    known = [row for row in headers if is_heading_of_items(row.get(key))]
    for row in known + [row for row in headers if row is first or not row.get(key)]:
        if len({row.get(column) for column in labelled} - {""}) == len(labelled):
            return row
    raise Refusal(
        f"The header of {name} seems to take lines {headers[0].line} to {headers[-1].line}. "
        "Write it on one line, with a title of its own for each column."
    )


def _shorten(text: str) -> str:
    return clean_name(restore_text(text))[:MAX_LABEL_LENGTH]
