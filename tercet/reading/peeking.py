"""The top of a table, for a person who is to say what its columns are."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from tercet.errors import Refusal
from tercet.files.cells import MISSING
from tercet.files.names import order_naturally
from tercet.options import ROLES, Options
from tercet.reading.choosing import choose_sheets
from tercet.reading.headings import ITEMS, find_roles
from tercet.reading.layouts import find_layout
from tercet.reading.sheets import Sheet

N_ROWS = 8
MAX_VALUES = 12
MAX_SCANNED_CELLS = 2_000_000


@dataclass(frozen=True)
class Peek:
    name: str
    # Empty where a column has none.
    headings: list[str]
    has_header: bool
    rows: list[list[str]]
    # Each column's distinct values, if they are few.
    values: list[list[str]]
    # Positions count from 1.
    roles: dict[str, int]


def peek(files: Sequence[tuple[Path, str]]) -> Peek:
    sheets = choose_sheets(files, Options(), is_peek=True).sheets
    sheet = sheets[0]
    roles = _find_roles(sheet)
    items = [index for role, index in roles.items() if role in ("target", "left", "right", "closer", *ITEMS)]
    trials = [row for row in sheet.sample if all(row[index] for index in items) and sum(map(bool, row)) >= 3]
    return Peek(
        sheet.name,
        sheet.headings,
        any(sheet.headings),
        (trials or sheet.sample)[:N_ROWS],
        _list_values([other for other in sheets if other.headings == sheet.headings]),
        {role: index + 1 for role, index in roles.items()},
    )


def _find_roles(sheet: Sheet) -> dict[str, int]:
    try:
        return find_layout(sheet, Options()).columns
    except Refusal:
        found = find_roles(sheet.headings) if not sheet.unnamed else {}
    # A column gets the first of its roles.
    roles = {found[role][0]: role for role in reversed(ROLES) if len(found.get(role, [])) == 1}
    return {role: index for index, role in sorted(roles.items())}


def _list_values(sheets: list[Sheet]) -> list[list[str]]:
    values: list[set[str]] = [set() for _ in sheets[0].headings]
    rows = (row.cells for sheet in sheets for row in sheet.table.read_rows() if row.line >= sheet.first_line)
    for cells in islice(rows, MAX_SCANNED_CELLS // len(values)):
        for seen, cell in zip(values, cells, strict=False):
            if len(seen) <= MAX_VALUES and cell not in MISSING:
                seen.add(cell)
    return [sorted(seen, key=order_naturally) if len(seen) <= MAX_VALUES else [] for seen in values]
