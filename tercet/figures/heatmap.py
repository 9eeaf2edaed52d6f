"""A picture of all distances."""

from math import ceil

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from scipy.spatial.distance import squareform

from tercet.figures.labels import shorten_names
from tercet.figures.marks import MAX_LABELS, Marks, place_thumbnail
from tercet.figures.plots import Plot

MAX_TICK_WIDTH = 44
MAX_CELLS = 1_000


def plot_distances(marks: Marks, distances: np.ndarray, order: np.ndarray) -> Plot:
    """A heatmap in this order. Of very many items it shows an even selection."""
    shown = order[:: ceil(len(order) / MAX_CELLS)]
    has_room, has_thumbnails = len(shown) <= MAX_LABELS, bool(marks.thumbnails) and all(marks.thumbnails)
    labels = shorten_names([marks.names[i] for i in shown], MAX_TICK_WIDTH) if has_room and not has_thumbnails else []

    # Long names must leave room for the cells.
    font_size = min(8, 340 / len(shown), 260 / max([1, *map(len, labels)]))

    def draw(figure: Figure) -> None:
        axes = figure.add_subplot()
        colours = colormaps["viridis"].with_extremes(bad="#d0d0d0")
        # A few extreme pairs would leave all others one colour.
        largest = np.nanquantile(squareform(distances, checks=False), 0.98)
        image = axes.imshow(distances[np.ix_(shown, shown)], cmap=colours, vmax=largest, interpolation="none")
        figure.colorbar(image, label="Distance (mean 1)", shrink=0.7, extend="max")
        axes.set_title("Distances" + ("; grey pairs are unknown" if np.isnan(distances).any() else ""), loc="left")
        axes.set_xticks(range(len(labels)), labels, rotation=90, fontsize=font_size)
        axes.set_yticks(range(len(labels)), labels, fontsize=font_size)
        for place, index in enumerate(shown if has_room and has_thumbnails else []):
            for point, corner in [((-0.5, place), (1.1, 0.5)), ((place, len(shown) - 0.5), (0.5, 1.1))]:
                place_thumbnail(axes, marks.thumbnails[index], point, min(36, 390 / len(shown)), None, corner)

    return Plot(draw, 6.2, labels)
