"""The top of a table, for a person who is to say what its columns are."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from tercet.catalogue import ROLES
from tercet.errors import Refusal
from tercet.files.cells import MISSING
from tercet.files.names import order_naturally
from tercet.options import AmbiguousReading, Options
from tercet.reading.column_mapping import map_columns
from tercet.reading.header_row import Sheet
from tercet.reading.headings import ITEMS, find_roles
from tercet.reading.opening import open_origin
from tercet.reading.order_columns import GRIDS

N_ROWS = 5
MAX_VALUES = 12
MAX_SCANNED_CELLS = 2_000_000


@dataclass(frozen=True)
class FirstRows:
    name: str
    # Empty where a column has none.
    headings: list[str]
    rows: list[list[str]]
    # Each column's distinct values, if they are few.
    values: list[list[str]]
    # Those that the headings give. Positions count from 1.
    roles: dict[str, int]


def read_first_rows(files: Sequence[tuple[Path, str]], options: Options) -> FirstRows:
    sheets = open_origin(list(files), replace(options, columns={})).sheets
    sheet, roles = sheets[0], _find_roles(sheets[0])
    items = [index for role, index in roles.items() if role in ("target", "left", "right", "closer", *ITEMS)]
    trials = [row for row in sheet.sample if all(row[index] for index in items) and sum(map(bool, row)) >= 3]
    values = _list_values([other for other in sheets if other.headings == sheet.headings])
    positions = {role: index + 1 for role, index in roles.items()}
    return FirstRows(sheet.name, sheet.headings, (trials or sheet.sample)[:N_ROWS], values, positions)


def _find_roles(sheet: Sheet) -> dict[str, int]:
    if sheet.unnamed:
        return {}
    try:
        return map_columns(sheet, Options(), []).columns
    except Refusal as refusal:
        found = find_roles(sheet.headings)
        doubts = refusal.suggestions if isinstance(refusal, AmbiguousReading) else []
    if doubts and doubts[0].options.task in GRIDS:
        return map_columns(sheet, doubts[0].options, []).columns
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
