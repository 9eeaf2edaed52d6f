"""Pictures of maps."""

from collections.abc import Sequence
from math import ceil
from typing import Any

import numpy as np
from adjustText import adjust_text
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.patches import Ellipse, Patch

from tercet.figures.ellipses import measure_ellipses
from tercet.figures.labels import shorten_names, wrap_names
from tercet.figures.marks import MAX_LABELS, Marks, place_thumbnail
from tercet.figures.plots import ACCENT, WIDTH_INCHES, Plot

PANELS_PER_ROW = 2
# These five are as on the page, in static/js/maps.
PICKED = "#d55e00"
FADED = 0.25
N_NEIGHBOURS = 6
MAX_LANES = 8
LANES_PER_WIDTH = 13


def plot_maps(marks: Marks, maps: np.ndarray, titles: Sequence[str], regions: np.ndarray | None = None) -> Plot:
    """Draw each map's first two axes. An item at NaN is left out."""
    n_columns, n_axes = min(len(maps), PANELS_PER_ROW), maps.shape[2]
    n_rows, side = ceil(len(maps) / n_columns), WIDTH_INCHES / n_columns
    flat = maps[:, :, :2] if n_axes > 1 else np.array([_spread_over_lanes(line) for line in maps[:, :, 0]])
    width, height = np.nanmax(np.nanmax(flat, axis=1) - np.nanmin(flat, axis=1), axis=0)
    shape = float(np.clip(height / max(width, 1e-9), 0.55, 1))
    highlights = [_find_highlighted(positions, marks.picked) for positions in maps]
    names, named = wrap_names(marks.names), [_list_named(marks, *both) for both in zip(flat, highlights, strict=True)]
    legend = wrap_names([label for label, _ in marks.legend])
    legend_columns = min(5, 110 // (8 + max((len(line) for text in legend for line in text.split("\n")), default=0)))
    legend_lines = sum(1 + label.count("\n") for label in legend) / legend_columns
    captions = [
        "\n".join(filter(None, [_describe_highlight(marks, one), _describe_predicted(marks)])) for one in highlights
    ]

    def draw(figure: Figure) -> None:
        thumbnail_points = min(36, 0.5 * 72 * side * (shape / len(marks.names)) ** 0.5)
        for number, (points, title) in enumerate(zip(flat, titles, strict=True)):
            axes = figure.add_subplot(n_rows, n_columns, number + 1, xticks=[], yticks=[], xlabel=captions[number])
            remark = {1: ", 1 dimension: only left to right counts", 2: ""}.get(n_axes, f", 2 of {n_axes} dimensions")
            axes.set_title(title + remark, loc="left")
            axes.set_aspect("equal", adjustable="datalim")
            if n_axes == 1:
                axes.vlines(points[:, 0], 0, points[:, 1], colors="#c4c8d0", linewidths=0.4, zorder=0)
                axes.axhline(0, color="#9aa0ab", linewidth=0.6, zorder=0)
            _draw_items(axes, marks, points, thumbnail_points, highlights[number])
            if regions is not None:
                _draw_regions(axes, points, regions, highlights[number])
        if legend:
            handles = [Patch(color=colour) for _, colour in marks.legend]
            figure.legend(handles, legend, loc="outside lower center", ncols=legend_columns, frameon=False)
        if any(named):
            # Labels move apart in pixels, so the layout must be final first.
            FigureCanvasAgg(figure).draw()
            figure.set_layout_engine("none")
            for axes, points, indices, highlighted in zip(figure.axes, flat, named, highlights, strict=True):
                _name_points(axes, {index: names[index] for index in indices}, points, highlighted)

    texts = [*titles, *legend, *captions, *(names[index] for indices in named for index in indices)]
    return Plot(draw, n_rows * side * shape + 0.4 + 0.16 * legend_lines, texts)


def _spread_over_lanes(line: np.ndarray) -> np.ndarray:
    """On one line the items would cover each other, so those next in order stand at different heights."""
    n_lanes = min(MAX_LANES, ceil(np.isfinite(line).sum() / 4))
    ranks = line.argsort(kind="stable").argsort()
    heights = (1 + ranks % n_lanes) * (np.nanmax(line) - np.nanmin(line)) / LANES_PER_WIDTH
    return np.column_stack([line, np.where(np.isnan(line), np.nan, heights)])


def _find_highlighted(positions: np.ndarray, picked: int | None) -> list[int]:
    """The picked item, then its neighbours in all dimensions."""
    if picked is None or np.isnan(positions[picked, 0]):
        return []
    gaps = np.linalg.norm(positions - positions[picked], axis=1)
    others = [index for index in gaps.argsort(kind="stable").tolist() if index != picked and np.isfinite(gaps[index])]
    return [picked, *others[:N_NEIGHBOURS]]


def _describe_highlight(marks: Marks, highlighted: list[int]) -> str:
    if marks.picked is None:
        return ""
    [name] = shorten_names([marks.names[marks.picked]], 32)
    return f"{name} and its {len(highlighted) - 1} nearest" if highlighted else f"{name} is not on this map"


def _describe_predicted(marks: Marks) -> str:
    look = "Dashed frames" if any(marks.thumbnails) else "Hollow dots"
    return f"{look}: not judged, but predicted from features" if any(marks.predicted) else ""


def _list_named(marks: Marks, points: np.ndarray, highlighted: list[int]) -> list[int]:
    dots = [index for index, point in enumerate(points) if not (np.isnan(point[0]) or marks.find_thumbnail(index))]
    return dots if len(dots) <= MAX_LABELS else [index for index in dots if index in highlighted]


def _draw_items(axes: Axes, marks: Marks, points: np.ndarray, thumbnail_points: float, highlighted: list[int]) -> None:
    colours = marks.colouring.colours if marks.colouring else None
    size, fills = min(16, max(2, 4_000 / len(points))), np.array(colours or [ACCENT] * len(points))
    dots = [index for index in range(len(points)) if not marks.find_thumbnail(index)]
    x, y = points.T
    predicted, alpha = set(np.flatnonzero(marks.predicted).tolist()), FADED if highlighted else 1
    if hollow := [index for index in dots if index in predicted]:
        axes.scatter(x[hollow], y[hollow], s=size, facecolors="none", edgecolors=[*fills[hollow]], lw=0.4, alpha=alpha)
    filled = [index for index in dots if index not in predicted]
    axes.scatter(x[filled], y[filled], s=size, c=fills[filled], linewidths=0, alpha=alpha)
    if highlighted:
        axes.scatter(x[highlighted], y[highlighted], s=24, c=fills[highlighted], linewidths=0)
        axes.scatter(x[marks.picked], y[marks.picked], s=90, facecolors="none", edgecolors=PICKED, linewidths=1.5)
    # Equal scales may eat into margins, but never into the limits of the data.
    low, high = np.nanmin(points, axis=0), np.nanmax(points, axis=0)
    axes.update_datalim([low - 0.08 * (high - low), high + 0.08 * (high - low)])
    axes.margins(0.02)
    # What is drawn last lies on top.
    for index in [*(index for index in range(len(marks.thumbnails)) if index not in highlighted), *highlighted[::-1]]:
        side, colour = thumbnail_points, colours[index] if colours else None
        if index in highlighted:
            side, colour = (max(1.3 * side, 22), PICKED) if index == marks.picked else (max(side, 14), colour)
        if not np.isnan(points[index, 0]):
            style: dict[str, Any] = {"opacity": _choose_opacity(index, highlighted), "is_dashed": index in predicted}
            place_thumbnail(axes, marks.find_thumbnail(index), tuple(points[index]), side, colour, **style)


def _choose_opacity(index: int, highlighted: list[int]) -> float:
    return FADED if highlighted and index not in highlighted else 1


def _draw_regions(axes: Axes, points: np.ndarray, regions: np.ndarray, highlighted: list[int]) -> None:
    for index, (point, (major, minor, angle)) in enumerate(zip(points, measure_ellipses(regions), strict=True)):
        opacity = _choose_opacity(index, highlighted[:1])
        fill, edge = (ACCENT, 0.08 * opacity), (ACCENT, 0.4 * opacity)
        axes.add_patch(Ellipse(point, 2 * major, 2 * minor, angle=angle, facecolor=fill, edgecolor=edge, lw=0.5))


def _name_points(axes: Axes, names: dict[int, str], points: np.ndarray, highlighted: list[int]) -> None:
    if not names:
        return
    x, y = points[list(names)].T
    labels = [
        axes.text(points[index, 0], points[index, 1], name, fontsize=6.5, alpha=_choose_opacity(index, highlighted))
        for index, name in names.items()
    ]
    leaders = {"arrowstyle": "-", "color": "#9aa0ab", "linewidth": 0.4, "shrinkA": 0}
    adjust_text(labels, x, y, ax=axes, iter_lim=100, expand=(1.15, 1.4), force_text=(0.3, 0.6), arrowprops=leaders)
