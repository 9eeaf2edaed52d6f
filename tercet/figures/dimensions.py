"""A picture of sparse dimensions: a row of the highest-scoring items for each."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from tercet.figures.labels import shorten_names
from tercet.figures.marks import Marks, place_thumbnail
from tercet.figures.plots import Plot

MAX_ROWS = 60
N_COLUMNS = 10
THUMBNAIL_POINTS = 44
# In inches, with the row's title.
ROW_OF_THUMBNAILS, ROW_OF_NAMES = 0.85, 0.36


def plot_dimensions(
    marks: Marks, tops: Sequence[Sequence[int]], titles: Sequence[str], reproducibility: np.ndarray
) -> Plot:
    n_rows, names = min(len(tops), MAX_ROWS), shorten_names(marks.names, 14)
    height = ROW_OF_THUMBNAILS if any(marks.thumbnails) else ROW_OF_NAMES
    heading = "Sparse embedding: each dimension's highest-scoring items"
    heading += f", for the first {n_rows} of {len(tops)}" * (n_rows < len(tops))

    def draw(figure: Figure) -> None:
        axes = figure.add_subplot(xlim=(0, N_COLUMNS), ylim=(n_rows * height, 0))
        axes.set_axis_off()
        axes.set_title(heading, loc="left")
        for row, (top, title, r) in enumerate(zip(tops[:n_rows], titles, reproducibility, strict=False)):
            axes.text(0, row * height + 0.04, title if top else "No dimension was needed", va="top", weight="bold")
            if top and not np.isnan(r):
                axes.text(N_COLUMNS, row * height + 0.04, f"reproducibility {r:.2f}", va="top", ha="right", size=7)
            for column, item in enumerate(top):
                if thumbnail := marks.find_thumbnail(item):
                    place_thumbnail(axes, thumbnail, (column, row * height + 0.2), THUMBNAIL_POINTS, None, (0, 1))
                else:
                    axes.text(column, row * height + 0.19, names[item], va="top", size=6, in_layout=False)

    return Plot(draw, n_rows * height + 0.3, [*titles, *(names[item] for top in tops for item in top)])
