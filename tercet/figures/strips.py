"""Rows of items, each under a title."""

from collections.abc import Sequence
from dataclasses import dataclass

from matplotlib.figure import Figure

from tercet.figures.labels import fit_to, measure_text, wrap_to
from tercet.figures.marks import Marks, place_tile
from tercet.figures.plots import TEXT_SIZE, Plot, is_narrow

N_COLUMNS = 10
MAX_ROWS = 60
REMARK_SIZE = 7
# In inches.
TITLE_HEIGHT, NAMES_HEIGHT = 0.24, 0.38


@dataclass(frozen=True)
class Strip:
    title: str
    items: Sequence[int]
    remark: str = ""
    # Whether a narrow figure keeps both ends, and not the first items.
    spans_range: bool = False


def plot_strips(marks: Marks, heading: str, strips: Sequence[Strip]) -> Plot:
    heading += f", for the first {MAX_ROWS} of {len(strips)}" * (len(strips) > MAX_ROWS)
    strips = strips[:MAX_ROWS]
    has_pictures = any(marks.find_thumbnail(item) for strip in strips for item in strip.items)

    def measure(width: float) -> tuple[int, float]:
        """The number of columns, and a row's height."""
        n_columns = N_COLUMNS // 2 if is_narrow(width) else N_COLUMNS
        is_brief = not has_pictures and all(len(marks.names[item]) <= 24 for strip in strips for item in strip.items)
        return n_columns, TITLE_HEIGHT + (NAMES_HEIGHT if is_brief else width / n_columns - 0.05)

    def draw(figure: Figure) -> None:
        width = figure.get_figwidth()
        n_columns, height = measure(width)
        axes = figure.add_subplot(xlim=(0, n_columns), ylim=(len(strips) * height, 0))
        axes.set_axis_off()
        axes.set_title(wrap_to(heading, width - 0.15), loc="left")
        for row, strip in enumerate(strips):
            room = width - 0.25 - measure_text(strip.remark, REMARK_SIZE)[0] / 72
            title = fit_to(strip.title, room, TEXT_SIZE, weight="bold")
            axes.text(0, row * height + 0.07, title, va="top", weight="bold")
            axes.text(n_columns, row * height + 0.08, strip.remark, va="top", ha="right", size=REMARK_SIZE)
            items = strip.items[:n_columns]
            if strip.spans_range and len(strip.items) > n_columns:
                items = [strip.items[round(n * (len(strip.items) - 1) / (n_columns - 1))] for n in range(n_columns)]
            for column, item in enumerate(items):
                middle = column + 0.5, row * height + (height + TITLE_HEIGHT) / 2
                place_tile(axes, marks, item, middle, (0.88 * 72 * width / n_columns, 72 * (height - TITLE_HEIGHT)))

    texts = [heading] + [
        text for strip in strips for text in (strip.title, *(marks.names[item] for item in strip.items))
    ]
    return Plot(draw, lambda width: len(strips) * measure(width)[1] + 0.3 + 0.15 * is_narrow(width), texts)
