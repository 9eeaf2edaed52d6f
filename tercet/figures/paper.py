"""A panel as it lies on paper, where things are measured in points."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from tercet.figures.labels import measure_text
from tercet.figures.placing import NO_BOXES, find_edges
from tercet.figures.plots import GREY

NOTE_SIZE = 6


def fix_layout(figure: Figure) -> None:
    FigureCanvasAgg(figure)
    figure.draw_without_rendering()
    figure.set_layout_engine("none")
    for axes in figure.axes:
        axes.set_autoscale_on(False)
        # The limits now give equal scales, and must not move under what is placed next.
        if axes.get_adjustable() == "datalim":
            axes.set_aspect("auto")


class Paper:
    """It needs a figure whose layout is fixed."""

    def __init__(self, axes: Axes) -> None:
        self.axes = axes
        self.size = np.array(axes.bbox.size) * 72 / axes.figure.dpi
        # The boxes that nothing else may cover.
        self.taken = NO_BOXES
        self._to_shares = axes.transData + axes.transAxes.inverted()
        self._n_notes = 0

    def locate(self, points: np.ndarray) -> np.ndarray:
        return self._to_shares.transform(points.reshape(-1, 2)) * self.size

    def to_data(self, places: np.ndarray) -> np.ndarray:
        return self._to_shares.inverted().transform(places / self.size)

    def take(self, boxes: np.ndarray) -> None:
        self.taken = np.vstack([self.taken, boxes])

    def join(self, boxes: np.ndarray, places: np.ndarray, opacities: np.ndarray) -> None:
        """Lines to the true places. They start at the boxes' edges, so that none covers its own."""
        if len(boxes):
            lines: Any = np.stack([self.to_data(find_edges(boxes, places)), self.to_data(places)], axis=1)
            shades = [(GREY, 0.8 * opacity) for opacity in opacities]
            self.axes.add_collection(LineCollection(lines, colors=shades, linewidths=0.35, zorder=3.5), autolim=False)

    def note(self, text: str) -> None:
        """In the lower right corner: what the panel had no room for."""
        width, height = measure_text(text, NOTE_SIZE)
        centre = np.array([self.size[0] - width / 2 - 4, (self._n_notes + 0.5) * (height + 1) + 1.5])
        x, y = centre / self.size
        note = self.axes.text(x, y, text, transform=self.axes.transAxes, ha="center", va="center", zorder=7)
        note.set(size=NOTE_SIZE, color=GREY, style="italic")
        self.take(np.array([[*centre, width + 4, height + 1]]))
        self._n_notes += 1
