"""CSV that a spreadsheet and a script both read correctly."""

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import msgspec
import numpy as np

CELLS_PER_CHUNK = 20_000
BYTE_ORDER_MARK = "\ufeff"
LINE_END = csv.excel.lineterminator.encode()
# Text that already starts with apostrophes gets one more, so that removing one always restores it.
FORMULA_START = re.compile(r"'*[=+\-@\t\r]")


def write_csv(header: Sequence[str], rows: Iterable[Sequence[object]], *, names: Iterable[str]) -> Iterator[bytes]:
    """Yield the table in chunks. `names` is all the user's text that the rows may hold.

    Excel needs a byte order mark to read UTF-8 and some scripts trip over one, so plain ASCII goes without.
    """
    yield _format_header(header, names)
    remaining = iter(rows)
    while chunk := list(islice(remaining, max(1, CELLS_PER_CHUNK // len(header)))):
        yield _encode(zip(*map(_format_column, zip(*chunk, strict=True)), strict=True))


def write_square(key: str, names: Sequence[str], values: np.ndarray) -> Iterator[bytes]:
    """A row and a column of numbers for each name. For millions of cells, it is ten times as fast as `write_csv`."""
    yield _format_header([key, *names], names)
    for name, row in zip(names, values, strict=True):
        # The empty cell leaves the comma after the name.
        start = _format_rows([[name, ""]]).removesuffix(LINE_END)
        numbers = msgspec.json.encode(row.tolist())[1:-1].replace(b"null", b"")
        yield start + numbers + LINE_END


def write_lines(rows: Iterable[Sequence[object]]) -> Iterator[bytes]:
    """Rows without a header, for pasting into a form."""
    yield _format_rows(rows)


def restore_text(cell: str) -> str:
    """Undo the apostrophe that `write_csv` puts before what a spreadsheet would run."""
    return cell.removeprefix("'") if FORMULA_START.match(cell) else cell


def _format_header(header: Sequence[str], names: Iterable[str]) -> bytes:
    mark = "" if all(name.isascii() for name in names) else BYTE_ORDER_MARK
    return mark.encode() + _format_rows([header])


def _format_rows(rows: Iterable[Sequence[object]]) -> bytes:
    return _encode([_format_cell(cell) for cell in row] for row in rows)


def _encode(rows: Iterable[Sequence[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()


def _format_column(cells: Sequence[object]) -> Iterable[object]:
    """Most columns need no change, or hold a few values many times."""
    kinds = set(map(type, cells)) - {type(None)}
    if kinds <= {int}:
        return cells
    # As keys, True would be the same as 1.
    if len(kinds) > 1 or not kinds <= {str, bool, float}:
        return map(_format_cell, cells)
    changed = {cell: formatted for cell in set(cells) if (formatted := _format_cell(cell)) is not cell}
    return map(changed.get, cells, cells) if changed else cells


def _format_cell(cell: object) -> object:
    if isinstance(cell, str):
        return f"'{cell}" if FORMULA_START.match(cell) else cell
    if isinstance(cell, bool):
        return "true" if cell else "false"
    return "" if isinstance(cell, float) and math.isnan(cell) else cell
