"""Pictures of maps."""

from collections.abc import Sequence
from math import ceil

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Ellipse

from tercet.figures.ellipses import measure_ellipses
from tercet.figures.items import (
    Panel,
    describe_layout,
    describe_predicted,
    draw_items,
    lay_out_legend,
    list_texts,
)
from tercet.figures.labels import shorten_names
from tercet.figures.marks import Marks
from tercet.figures.plots import ACCENT, Plot, is_narrow, wrap_to
from tercet.figures.scales import plot_scales
from tercet.wording import spell_share

# As on the page, in tercet/reports/explorer.
N_NEIGHBOURS = 6
# In inches: what the upright axis's name takes from a title's line.
NAME_MARGIN = 0.5


def plot_maps(
    marks: Marks,
    maps: np.ndarray,
    titles: Sequence[str],
    regions: np.ndarray | None = None,
    *,
    are_aligned: bool = False,
    shown_axes: tuple[int, int] = (0, 1),
) -> Plot:
    """Draw two axes of each map. An item at NaN is left out. Aligned maps get the same frame."""
    marks, n_axes = marks.for_all_items(), maps.shape[2]
    highlights = [_find_highlighted(positions, marks.picked) for positions in maps]
    if n_axes == 1:
        return plot_scales(marks, maps[:, :, 0], titles, regions, highlights)
    shown = list(shown_axes)
    flat = maps[:, :, shown]
    shares = [_measure_shares(points, marks)[shown] for points in maps]
    headings = [title + _describe_axes(shown, n_axes, share.sum()) for title, share in zip(titles, shares, strict=True)]
    # Only the usual picture of a whole map explains itself.
    names_axes = n_axes > 2 or shown != [0, 1]
    across, up = np.nanmax(np.nanmax(flat, axis=1) - np.nanmin(flat, axis=1), axis=0)
    shape = float(np.clip(up / max(across, 1e-9), 0.55 if len(maps) == 1 else 0.85, 1))
    captions = [
        [_describe_highlight(marks, one), describe_predicted(marks), describe_layout(marks)] for one in highlights
    ]

    def count_columns(width: float) -> int:
        return 1 if is_narrow(width) else min(len(maps), 2)

    def measure_height(width: float) -> float:
        n_columns = count_columns(width)
        return ceil(len(maps) / n_columns) * (width / n_columns * shape + 0.45) + lay_out_legend(marks, width)[2]

    def draw(figure: Figure) -> None:
        n_columns, panels = count_columns(figure.get_figwidth()), []
        side = figure.get_figwidth() / n_columns
        for number, (points, heading) in enumerate(zip(flat, headings, strict=True)):
            axes = figure.add_subplot(ceil(len(maps) / n_columns), n_columns, number + 1, xticks=[], yticks=[])
            across, up = map(_name_axis, shown, shares[number]) if names_axes else ("", "")
            axes.set_xlabel("\n".join(wrap_to(line, side) for line in [across, *captions[number]] if line))
            axes.set_ylabel(up)
            axes.set_title(wrap_to(heading, side - NAME_MARGIN if names_axes else side), loc="left")
            axes.set_aspect("equal", adjustable="datalim")
            if are_aligned:
                axes.update_datalim(1.12 * np.array([np.nanmin(flat, axis=(0, 1)), np.nanmax(flat, axis=(0, 1))]))
            panels.append(Panel(axes, points, highlights[number]))
            if regions is not None:
                _draw_regions(panels[-1], regions[:, shown][:, :, shown])
        draw_items(figure, marks, panels)

    named = [marks.names[index] for indices in [marks.numbered, *highlights] for index in indices]
    return Plot(draw, measure_height, [*titles, *named, *list_texts(marks)])


def _measure_shares(points: np.ndarray, marks: Marks) -> np.ndarray:
    """Each axis's share of the judged items' variance."""
    variances = np.nanvar(np.delete(points, np.flatnonzero(marks.predicted), axis=0), axis=0)
    return variances / (variances.sum() or 1)


def _describe_axes(shown: list[int], n_axes: int, share: float) -> str:
    """How much of a map its picture leaves out."""
    if n_axes == 2:
        return ""
    return f", dimensions {shown[0] + 1} and {shown[1] + 1} of {n_axes} ({spell_share(share)} of the variance)"


def _name_axis(axis: int, share: float) -> str:
    return f"Dimension {axis + 1} ({spell_share(share)} of the variance)"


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


def _draw_regions(panel: Panel, regions: np.ndarray) -> None:
    """The picked item's alone, over the thumbnails. If none is picked, all of them, underneath."""
    ellipses = measure_ellipses(regions)
    if panel.highlighted:
        drawn, look = panel.highlighted[:1], {"edgecolor": ACCENT, "linewidth": 1, "zorder": 6}
    else:
        drawn, look = range(len(ellipses)), {"edgecolor": (ACCENT, 0.4), "linewidth": 0.5}
    for index in drawn:
        major, minor, angle = ellipses[index]
        ellipse = Ellipse(panel.points[index], 2 * major, 2 * minor, angle=angle, facecolor=(ACCENT, 0.08), **look)
        panel.axes.add_patch(ellipse)
