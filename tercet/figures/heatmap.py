"""A picture of all distances."""

from math import ceil
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from scipy.spatial.distance import squareform

from tercet.figures.dendrogram import trace_branches
from tercet.figures.labels import LINE_HEIGHT, measure_text, shorten_names, wrap_to
from tercet.figures.marks import Marks, place_thumbnail
from tercet.figures.plots import TEXT_SIZE, Plot, is_narrow

MAX_TICK_WIDTH = 44
MAX_CELLS = 1_000
MAX_ROWS_NAMED = 100
SMALLEST_TEXT = 5
# In points.
SMALLEST_ROW = LINE_HEIGHT * SMALLEST_TEXT
SMALLEST_THUMBNAIL, LARGEST_THUMBNAIL = 11, 30


def plot_distances(marks: Marks, distances: np.ndarray, order: np.ndarray, title: str = "Distances") -> Plot:
    """A heatmap in this order, beside its dendrogram. Of very many items it shows an even selection."""
    shown, n_items = order[:: ceil(len(order) / MAX_CELLS)], len(order)
    has_thumbnails = n_items <= MAX_ROWS_NAMED and bool(marks.thumbnails) and all(marks.thumbnails)
    step = 1 if n_items <= MAX_ROWS_NAMED else ceil(n_items / 30)
    names = [] if has_thumbnails else [marks.names[index] for index in order[::step]]
    title += "; grey pairs are unknown" if np.isnan(distances).any() else ""

    def label_rows(width: float) -> tuple[list[str], float]:
        """With their size, at which long names leave room for the cells."""
        labels = shorten_names(names, MAX_TICK_WIDTH // 2 if is_narrow(width) else MAX_TICK_WIDTH)
        ems = max((measure_text(label, 1)[0] for label in labels), default=1)
        return labels, float(np.clip(min(40 * width / max(len(labels), 1), 22 * width / ems), SMALLEST_TEXT, TEXT_SIZE))

    def measure_margin(width: float) -> float:
        """In points, what the names or thumbnails take."""
        labels, size = label_rows(width)
        return max((measure_text(label, size)[0] for label in labels), default=LARGEST_THUMBNAIL + 20)

    def measure_side(width: float) -> float:
        """In points, about the width of the cells together."""
        return 0.84 * (72 * width - measure_margin(width) - 15)

    def names_columns(width: float) -> bool:
        return step == 1 and LINE_HEIGHT * label_rows(width)[1] * len(names) <= measure_side(width)

    def measure_height(width: float) -> float:
        rows = max(measure_side(width), 1.03 * LINE_HEIGHT * label_rows(width)[1] * len(names))
        return (rows + (measure_margin(width) if names_columns(width) else 30)) / 72 + 1.1

    def draw(figure: Figure) -> None:
        width = figure.get_figwidth()
        axes, tree = figure.subplots(1, 2, width_ratios=[6, 1], gridspec_kw={"wspace": 0})
        colours = colormaps["viridis"].with_extremes(bad="#d0d0d0")
        # A few extreme pairs would leave all others one colour.
        largest = np.nanquantile(squareform(distances, checks=False), 0.98)
        ends = (-0.5, n_items - 0.5)
        cells = distances[np.ix_(shown, shown)]
        image = axes.imshow(
            cells, colours, vmax=largest, extent=(*ends, *ends[::-1]), aspect="auto", interpolation="none"
        )
        bar = figure.colorbar(image, ax=axes, location="bottom", shrink=0.7, pad=0.02, extend="max")
        bar.set_label("Distance (mean 1)")
        axes.set_title(wrap_to(title, width - 0.3 - measure_margin(width) / 72), loc="left")
        labels, size = label_rows(width)
        axes.set_yticks(range(0, len(labels) * step, step), labels, fontsize=size)
        axes.tick_params(length=2, width=0.4, pad=1.5)
        if names_columns(width):
            axes.set_xticks(range(len(labels)), labels, rotation=90, fontsize=size)
        else:
            remark = f". One row in {step} is named" if step > 1 else ""
            caption = wrap_to(f"Columns are in the order of the rows{remark}", measure_side(width) / 72, TEXT_SIZE)
            axes.set(xticks=[], xlabel=caption)
        if has_thumbnails:
            _place_thumbnails(axes, [marks.thumbnails[index] for index in order], measure_side(width) / n_items)
        branches: Any = trace_branches(distances, order)
        tree.add_collection(LineCollection(branches, colors="black", linewidths=min(0.7, max(0.15, 60 / n_items))))
        tree.set(xlim=(0, 1.03 * branches[..., 0].max() + 1e-9), ylim=ends[::-1])
        tree.set_axis_off()

    return Plot(draw, measure_height, [title, *names])


def _place_thumbnails(axes: Axes, thumbnails: list[bytes | None], pitch: float) -> None:
    """Where rows are thinner than a picture can be, the pictures take turns in several lanes."""
    n_lanes = ceil(SMALLEST_THUMBNAIL / pitch)
    side = min(LARGEST_THUMBNAIL, 0.92 * n_lanes * pitch)
    for place, thumbnail in enumerate(thumbnails):
        outwards = 0.6 + 1.05 * (place % n_lanes)
        place_thumbnail(axes, thumbnail, (-0.5, place), side, None, shift=(-outwards * side, 0))
        place_thumbnail(axes, thumbnail, (place, len(thumbnails) - 0.5), side, None, shift=(0, -outwards * side))
