"""Queries as pictures, with what people and a model chose."""

from collections.abc import Sequence
from math import ceil
from typing import NamedTuple

from matplotlib.figure import Figure

from tercet.figures.labels import TITLE_SIZE, measure_text, wrap_to
from tercet.figures.marks import Marks, place_tile
from tercet.figures.plots import ACCENT, CONTRAST, QUIET, Plot, is_narrow

SIDE_POINTS = 58
CAPTION_SIZE = 7
# In inches, under each row of tiles.
CAPTION_HEIGHT = 0.4
# More items go on in the next row, where they stay large enough to recognise.
TILES_PER_INCH = 1.45
# Between two queries, in tiles.
GAP = 0.6
# Two wider queries do not fit side by side.
MAX_ITEMS_IN_COLUMN = 3


class ShownQuery(NamedTuple):
    items: Sequence[int]
    captions: Sequence[str]
    # Positions among the items.
    people: int
    model: int


def plot_queries(marks: Marks, title: str, queries: Sequence[ShownQuery]) -> Plot:
    n_items = max((len(query.items) for query in queries), default=1)

    def count_columns(width: float) -> int:
        return 1 if is_narrow(width) or n_items > MAX_ITEMS_IN_COLUMN else 2

    def count_tiles(width: float) -> int:
        """Of one query, in one row."""
        return min(n_items, int(TILES_PER_INCH * width))

    def measure_cell(width: float) -> tuple[float, float, float]:
        """In inches: the room for a tile, the tile's side, and the height of a query."""
        across = (width - 0.1) / (count_columns(width) * (count_tiles(width) + GAP) - GAP)
        side = min(SIDE_POINTS / 72, 0.88 * across)
        return across, side, ceil(n_items / count_tiles(width)) * (side + CAPTION_HEIGHT)

    def measure_rows(width: float) -> float:
        return max(1, ceil(len(queries) / count_columns(width))) * measure_cell(width)[2]

    def draw(figure: Figure) -> None:
        width = figure.get_figwidth()
        n_tiles, (across, side, height) = count_tiles(width), measure_cell(width)
        axes = figure.add_subplot(xlim=(0, width - 0.1), ylim=(measure_rows(width), -0.05))
        axes.set_axis_off()
        axes.set_title(wrap_to(title, width - 0.15), loc="left")
        for number, query in enumerate(queries):
            row, column = divmod(number, count_columns(width))
            for place, (item, caption) in enumerate(zip(query.items, query.captions, strict=True)):
                x = across * (column * (n_tiles + GAP) + place % n_tiles + 0.5)
                top = row * height + place // n_tiles * (side + CAPTION_HEIGHT)
                colour = {query.people: ACCENT, query.model: CONTRAST}.get(place)
                place_tile(axes, marks, item, (x, top + side / 2), (72 * side, 72 * side), colour)
                text = wrap_to(caption, across - 0.05, CAPTION_SIZE)
                axes.text(x, top + side + 0.04, text, ha="center", va="top", size=CAPTION_SIZE, in_layout=False)
            if n_tiles < n_items and row:
                axes.axhline(row * height - 0.08, color=QUIET, linewidth=0.4)

    def measure_height(width: float) -> float:
        return measure_rows(width) + measure_text(wrap_to(title, width - 0.15), TITLE_SIZE)[1] / 72 + 0.25

    texts = [title, *(marks.names[item] for query in queries for item in query.items)]
    return Plot(draw, measure_height, texts)
