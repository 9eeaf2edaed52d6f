"""Items at positions in a panel: dots with names, or thumbnails."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from adjustText import adjust_text
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.transforms import offset_copy

from tercet.figures.colours import DOT, SYMBOLS
from tercet.figures.labels import wrap_names
from tercet.figures.marks import MAX_LABELS, Marks, place_thumbnail
from tercet.figures.plots import ACCENT, QUIET
from tercet.figures.spreading import spread_on_grid

# These two are as on the page, in tercet/reports/explorer.
PICKED = "#d55e00"
FADED = 0.25
LARGEST_THUMBNAIL = 36
CELLS_PER_ITEM = {"lines": 3, "grid": 1.8}
# In square points. With less room for each, names would cover each other.
ROOM_FOR_A_NAME = 900
LAYOUT_CAPTIONS = {"lines": "Dots mark the positions", "grid": "Moved to a grid, so distances are not to scale"}


@dataclass(frozen=True)
class Panel:
    axes: Axes
    # An item at NaN is left out.
    points: np.ndarray
    # The picked item and its neighbours. The others fade.
    highlighted: Sequence[int] = ()

    def choose_opacity(self, index: int) -> float:
        return FADED if self.highlighted and index not in self.highlighted else 1


def describe_layout(marks: Marks) -> str:
    return LAYOUT_CAPTIONS.get(marks.layout, "") if any(marks.thumbnails) else ""


def describe_predicted(marks: Marks) -> str:
    if not any(marks.predicted):
        return ""
    look = "Dashed frames" if any(marks.thumbnails) else "Hollow dots"
    return f"{look}: not judged, but predicted from features"


def list_texts(marks: Marks) -> list[str]:
    """What `draw_items` may write."""
    return [*(label for label, _ in marks.legend), *(marks.names if len(marks.names) <= 20 * MAX_LABELS else ())]


def lay_out_legend(marks: Marks, width: float) -> tuple[list[str], int, float]:
    """The labels, the number of columns, and the height in inches."""
    labels = wrap_names([label for label, _ in marks.legend])
    longest = max((len(line) for label in labels for line in label.split("\n")), default=0)
    n_columns = max(1, min(5, int(15 * width) // (8 + longest)))
    return labels, n_columns, 0.17 * sum(1 + label.count("\n") for label in labels) / n_columns


def draw_items(figure: Figure, marks: Marks, panels: Sequence[Panel]) -> None:
    """Call it last: thumbnails and names move apart on paper, so it fixes the figure's layout."""
    for panel in panels:
        low, high = np.nanmin(panel.points, axis=0), np.nanmax(panel.points, axis=0)
        # Equal scales may eat into margins, but never into the limits of the data.
        panel.axes.update_datalim([low - 0.08 * (high - low), high + 0.08 * (high - low)])
        panel.axes.margins(0.02)
    if marks.colouring:
        labels, n_columns, _ = lay_out_legend(marks, figure.get_figwidth())
        symbols = marks.colouring.legend_symbols or [""] * len(labels)
        handles = [
            Line2D([], [], color=colour, marker=SYMBOLS[symbol], linestyle="") if symbol else Patch(color=colour)
            for (_, colour), symbol in zip(marks.legend, symbols, strict=True)
        ]
        figure.legend(handles, labels, loc="outside lower center", ncols=n_columns, frameon=False)
    fix_layout(figure)
    for panel in panels:
        placed = np.flatnonzero(~np.isnan(panel.points).any(axis=1)).tolist()
        pictured = [index for index in placed if marks.find_thumbnail(index)]
        bare = sorted(set(placed) - set(pictured))
        _draw_thumbnails(panel, marks, pictured)
        _draw_dots(panel, marks, bare, min(16, max(2, 4_000 / len(placed))))
        if marks.layout == "lines":
            _draw_dots(panel, marks, pictured, min(9, max(3, 600 / len(placed))))
        _write_names(panel, marks, bare)


def fix_layout(figure: Figure) -> None:
    FigureCanvasAgg(figure).draw()
    figure.set_layout_engine("none")
    for axes in figure.axes:
        axes.set_autoscale_on(False)
        # The limits now give equal scales, and must not move under what is placed next.
        if axes.get_adjustable() == "datalim":
            axes.set_aspect("auto")


def move_apart(axes: Axes, labels: list[Any], points: np.ndarray) -> None:
    leaders = {"arrowstyle": "-", "color": QUIET, "linewidth": 0.4, "shrinkA": 0}
    x, y = points.T
    adjust_text(labels, x, y, ax=axes, iter_lim=100, expand=(1.15, 1.4), force_text=(0.3, 0.6), arrowprops=leaders)


def _measure(axes: Axes) -> np.ndarray:
    """The panel's width and height, in points."""
    return np.array(axes.bbox.size) * 72 / axes.figure.dpi


def _draw_dots(panel: Panel, marks: Marks, indices: list[int], size: float) -> None:
    colouring, predicted = marks.colouring, set(np.flatnonzero(marks.predicted).tolist())
    looks: dict[tuple[str, bool, float], list[int]] = {}
    for index in indices:
        symbol = colouring.symbols[index] if colouring and colouring.symbols else DOT
        looks.setdefault((symbol, index in predicted, panel.choose_opacity(index)), []).append(index)
    for (symbol, is_hollow, opacity), alike in looks.items():
        colours = [colouring.colours[index] for index in alike] if colouring else ACCENT
        area = (24 if panel.highlighted and opacity == 1 else size) * (1 if symbol == DOT else 1.5)
        x, y = panel.points[alike].T
        dots = panel.axes.scatter(x, y, area, marker=SYMBOLS[symbol], linewidths=0.35, alpha=opacity, zorder=4)
        if is_hollow:
            dots.set(facecolor="none", edgecolor=colours)
        else:
            dots.set(facecolor=colours, edgecolor="white")
    if ringed := [index for index in (marks.picked, *marks.numbered) if index is not None and index in indices]:
        x, y = panel.points[ringed].T
        panel.axes.scatter(x, y, s=5 * size, facecolors="none", edgecolors=PICKED, zorder=4)


def _draw_thumbnails(panel: Panel, marks: Marks, indices: list[int]) -> None:
    if not indices:
        return
    axes, places, size, colouring = panel.axes, panel.points.copy(), _measure(panel.axes), marks.colouring
    side = min(LARGEST_THUMBNAIL, 0.5 * (size.prod() / len(indices)) ** 0.5)
    if marks.layout in CELLS_PER_ITEM:
        to_shares, has_lines = axes.transData + axes.transAxes.inverted(), marks.layout == "lines"
        on_paper = to_shares.transform(places[indices]) * size
        centres, side = spread_on_grid(on_paper, size, LARGEST_THUMBNAIL, CELLS_PER_ITEM[marks.layout], has_lines)
        places[indices] = to_shares.inverted().transform(centres / size)
        if has_lines:
            # From the thumbnail's edge, so that no line covers its own picture.
            gaps = on_paper - centres
            edges = centres + gaps * (side / 2 / np.abs(gaps).max(axis=1, keepdims=True).clip(side / 2))
            lines: Any = np.stack([to_shares.inverted().transform(edges / size), panel.points[indices]], axis=1)
            shades = [("#565e6e", 0.8 * panel.choose_opacity(index)) for index in indices]
            axes.add_collection(LineCollection(lines, colors=shades, linewidths=0.35, zorder=3.5), autolim=False)
    corner = offset_copy(axes.transData, axes.get_figure(root=True), -side / 2.6, side / 2.6, "points")
    # What is drawn last lies on top.
    for index in sorted(
        indices, key=lambda one: (one in panel.highlighted, one == marks.picked, one in marks.numbered)
    ):
        colour, opacity = colouring.colours[index] if colouring else None, panel.choose_opacity(index)
        frame = PICKED if index == marks.picked or index in marks.numbered else colour
        is_predicted = bool(marks.predicted and marks.predicted[index])
        x, y = places[index]
        place_thumbnail(axes, marks.find_thumbnail(index), (x, y), side, frame, opacity=opacity, is_dashed=is_predicted)
        if index in marks.numbered:
            badge = {"boxstyle": "circle,pad=0.15", "facecolor": "black", "edgecolor": "white", "linewidth": 0.4}
            number = str(marks.numbered.index(index) + 1)
            axes.text(x, y, number, transform=corner, color="white", size=6, va="center", bbox=badge, zorder=5)
        elif colouring and colouring.symbols:
            [symbol] = axes.plot(x, y, marker=SYMBOLS[colouring.symbols[index]], transform=corner, zorder=5)
            symbol.set(color=colour, alpha=opacity, markersize=max(4, side / 3.5), mec="white", mew=0.4)


def _write_names(panel: Panel, marks: Marks, indices: list[int]) -> None:
    if len(indices) > min(MAX_LABELS, _measure(panel.axes).prod() / ROOM_FOR_A_NAME):
        indices = [index for index in indices if index in panel.highlighted or index in marks.numbered]
    if not indices:
        return
    labels = []
    for index, name in zip(indices, wrap_names([marks.names[index] for index in indices]), strict=True):
        text = f"{marks.numbered.index(index) + 1}: {name}" if index in marks.numbered else name
        weight, (x, y) = "bold" if index in marks.numbered else "normal", panel.points[index]
        labels.append(panel.axes.text(x, y, text, size=6.5, weight=weight, alpha=panel.choose_opacity(index), zorder=5))
    move_apart(panel.axes, labels, panel.points[indices])
