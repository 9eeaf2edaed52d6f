"""A picture of all distances."""

from math import ceil
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from scipy.spatial.distance import squareform

from tercet.figures.dendrogram import trace_branches
from tercet.figures.labels import shorten_names
from tercet.figures.marks import MAX_LABELS, Marks, place_thumbnail
from tercet.figures.plots import Plot, is_narrow, wrap_to

MAX_TICK_WIDTH = 44
MAX_CELLS = 1_000


def plot_distances(marks: Marks, distances: np.ndarray, order: np.ndarray, title: str = "Distances") -> Plot:
    """A heatmap in this order, beside its dendrogram. Of very many items it shows an even selection."""
    shown, n_items = order[:: ceil(len(order) / MAX_CELLS)], len(order)
    has_thumbnails = n_items <= MAX_LABELS and bool(marks.thumbnails) and all(marks.thumbnails)
    names = [marks.names[index] for index in order] if n_items <= MAX_LABELS and not has_thumbnails else []
    title += "; grey pairs are unknown" if np.isnan(distances).any() else ""

    def draw(figure: Figure) -> None:
        width = figure.get_figwidth()
        labels = shorten_names(names, MAX_TICK_WIDTH // (1 + is_narrow(width)))
        # Long names must leave room for the cells.
        font_size = min(8, 45 * width / n_items, 30 * width / max([1, *map(len, labels)]))
        axes, tree = figure.subplots(1, 2, width_ratios=[6, 1], gridspec_kw={"wspace": 0})
        colours = colormaps["viridis"].with_extremes(bad="#d0d0d0")
        # A few extreme pairs would leave all others one colour.
        largest = np.nanquantile(squareform(distances, checks=False), 0.98)
        ends = (-0.5, n_items - 0.5)
        cells = distances[np.ix_(shown, shown)]
        image = axes.imshow(
            cells, colours, vmax=largest, extent=(*ends, *ends[::-1]), aspect="auto", interpolation="none"
        )
        figure.colorbar(image, ax=axes, label="Distance (mean 1)", location="bottom", shrink=0.5, extend="max")
        axes.set_title(wrap_to(title, 0.8 * width), loc="left")
        axes.set_xticks(range(len(labels)), labels, rotation=90, fontsize=font_size)
        axes.set_yticks(range(len(labels)), labels, fontsize=font_size)
        for place, index in enumerate(order if has_thumbnails else []):
            for point, corner in [((-0.5, place), (1.1, 0.5)), ((place, n_items - 0.5), (0.5, 1.1))]:
                place_thumbnail(axes, marks.thumbnails[index], point, min(5, 52 / n_items) * width, None, corner)
        branches: Any = trace_branches(distances, order)
        tree.add_collection(LineCollection(branches, colors="black", linewidths=min(0.7, max(0.15, 60 / n_items))))
        tree.set(xlim=(0, 1.03 * branches[..., 0].max() + 1e-9), ylim=ends[::-1])
        tree.set_axis_off()

    return Plot(draw, lambda width: 0.87 * width + 0.9, names)
