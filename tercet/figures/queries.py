"""Queries as pictures, with what people and a model chose."""

from collections.abc import Sequence
from math import ceil
from typing import NamedTuple

from matplotlib.figure import Figure

from tercet.figures.items import PICKED
from tercet.figures.marks import Marks, place_tile
from tercet.figures.plots import ACCENT, Plot, is_narrow, wrap_to

SIDE_POINTS = 58
ROW_INCHES = 1.15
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

    def count_rows(width: float) -> int:
        return max(1, ceil(len(queries) / count_columns(width)))

    def draw(figure: Figure) -> None:
        width = figure.get_figwidth()
        n_columns = count_columns(width)
        axes = figure.add_subplot(xlim=(0, n_columns * (n_items + GAP) - GAP), ylim=(count_rows(width), 0))
        axes.set_axis_off()
        axes.set_title(wrap_to(title, width), loc="left")
        for number, query in enumerate(queries):
            row, column = divmod(number, n_columns)
            for place, (item, caption) in enumerate(zip(query.items, query.captions, strict=True)):
                x = column * (n_items + GAP) + place + 0.5
                colour = {query.people: ACCENT, query.model: PICKED}.get(place)
                place_tile(axes, marks, item, (x, row + 0.4), SIDE_POINTS, colour)
                axes.text(x, row + 0.8, caption, ha="center", va="top", size=7)

    texts = [title, *(marks.names[item] for query in queries for item in query.items)]
    return Plot(draw, lambda width: count_rows(width) * ROW_INCHES + 0.45, texts)
