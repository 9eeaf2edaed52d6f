"""Which option each choice of a ranking or a selection names: by its item, its column's heading, or its position."""

import numpy as np

from tercet.files.names import fold_name
from tercet.options import AmbiguousReading
from tercet.reading.headings import simplify_title
from tercet.reading.loading import Cells

UNREAD = -1
# A way of naming options counts if it reads this share of the choices.
ENOUGH = 0.9


def locate_choices(cells: Cells, options: np.ndarray, is_usable: np.ndarray) -> np.ndarray:
    """`options` has each row's names. Return each choice's position among them, from 0."""
    layout = cells.layouts[0]
    chosen = np.column_stack([cells.get_names(role) for role in layout.response_roles])
    used = np.unique(chosen[is_usable & chosen.all(axis=1)])

    def look_up(positions: dict[str, int]) -> np.ndarray:
        table = np.full(len(cells.names), UNREAD)
        table[used] = [positions.get(simplify_title(cells.names[code]), UNREAD) for code in used]
        return table[chosen]

    def count_read(places: np.ndarray) -> float:
        return float((places[is_usable & chosen.all(axis=1)] != UNREAD).sum())

    by_name, enough = _match(options, chosen), ENOUGH * count_read(np.zeros_like(chosen))
    if (by_name == UNREAD).any():
        folded = np.unique([fold_name(name) for name in cells.names], return_inverse=True)[1]
        by_name = np.where(by_name == UNREAD, _match(folded[options], folded[chosen]), by_name)
    headings = [layout.sheet.headings[layout.columns[role]] for role in layout.option_roles]
    by_heading = look_up({simplify_title(heading): place for place, heading in enumerate(headings)})
    for places in (by_name, by_heading):
        if count_read(places) >= enough:
            return places
    numberings = [look_up({str(place + start): place for place in range(len(headings))}) for start in (0, 1)]
    best, other = sorted(numberings, key=count_read, reverse=True)
    if count_read(best) < enough:
        return by_name
    column = layout.quote(layout.response_roles[0])
    if "rank" in column.casefold():
        cause = f"the numbers from {column} on could be the places of the chosen options, or the rank of each option"
    elif count_read(best) == count_read(other):
        cause = f"the positions from {column} on could count from 0 or from 1"
    else:
        return best
    raise AmbiguousReading(f"{cells.name} is ambiguous: {cause}. Write the chosen items' names there.")


def _match(options: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    places = np.full(chosen.shape, UNREAD)
    for place, names in enumerate(options.T):
        places[chosen == names[:, None]] = place
    return places
