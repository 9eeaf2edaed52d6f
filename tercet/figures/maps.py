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
    make_room_for_names,
)
from tercet.figures.labels import TITLE_SIZE, measure_text, shorten_names, wrap_to
from tercet.figures.marks import Marks
from tercet.figures.placing import order_evenly
from tercet.figures.plots import ACCENT, QUIET, TEXT_SIZE, Plot, is_narrow
from tercet.figures.scales import plot_scales
from tercet.wording import spell_share

# Beyond it, ellipses are a tangle: their total area, over that of the map.
MOST_COVERED = 0.4
FEWEST_REGIONS, MOST_REGIONS = 20, 150
# As on the page, in tercet/reports/explorer.
N_NEIGHBOURS = 6
# In inches: what the upright axis's name takes from a title's line.
NAME_MARGIN = 0.4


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
    n_axes = maps.shape[2]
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
    ellipses = np.empty((0, 3)) if regions is None else measure_ellipses(regions[:, shown][:, :, shown])
    outlined = [] if regions is None else highlights[0][:1] or _choose_regions(flat[0], ellipses)
    remarks = [_describe_regions(len(outlined), len(ellipses)), describe_predicted(marks), describe_layout(marks)]
    captions = [[_describe_highlight(marks, one), *remarks] for one in highlights]

    def count_columns(width: float) -> int:
        return 1 if is_narrow(width) else min(len(maps), 2)

    def label(number: int, side: float) -> tuple[str, str, str]:
        """A panel's title, and what stands under it and beside it."""
        across, up = map(_name_axis, shown, shares[number]) if names_axes else ("", "")
        room = side - (NAME_MARGIN if names_axes else 0.2)
        lines = [across, ". ".join(filter(None, captions[number]))]
        return wrap_to(headings[number], room), "\n".join(wrap_to(one, room, TEXT_SIZE) for one in lines if one), up

    def measure_height(width: float) -> float:
        n_columns = count_columns(width)
        side = width / n_columns
        labels = [label(number, side) for number in range(len(maps))]
        text = max(measure_text(f"{title}\n{caption}", TITLE_SIZE)[1] for title, caption, _ in labels) / 72
        # The upright axis's name must fit beside the panel.
        panel = make_room_for_names(marks, side, max(side * shape, 2.3))
        return ceil(len(maps) / n_columns) * (panel + text + 0.15) + lay_out_legend(marks, width)[2]

    def draw(figure: Figure) -> None:
        n_columns, panels = count_columns(figure.get_figwidth()), []
        side = figure.get_figwidth() / n_columns
        for number, points in enumerate(flat):
            axes = figure.add_subplot(ceil(len(maps) / n_columns), n_columns, number + 1, xticks=[], yticks=[])
            title, across, up = label(number, side)
            axes.set(xlabel=across, ylabel=up)
            axes.set_title(title, loc="left")
            axes.spines[:].set(color=QUIET, linewidth=0.6)
            axes.set_aspect("equal", adjustable="datalim")
            if are_aligned:
                axes.update_datalim(1.12 * np.array([np.nanmin(flat, axis=(0, 1)), np.nanmax(flat, axis=(0, 1))]))
            panels.append(Panel(axes, points, highlights[number]))
            _draw_regions(panels[-1], ellipses, outlined)
        draw_items(figure, marks, panels)

    return Plot(draw, measure_height, [*titles, *list_texts(marks)])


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


def _choose_regions(points: np.ndarray, ellipses: np.ndarray) -> list[int]:
    """All that can be told apart. They are chosen by place alone, so that they are as large as the others."""
    area = np.pi * (ellipses[:, 0] * ellipses[:, 1]).mean()
    n_fitting = MOST_COVERED * np.ptp(points, axis=0).prod() / max(area, 1e-12)
    return sorted(order_evenly(points, int(np.clip(n_fitting, FEWEST_REGIONS, MOST_REGIONS))))


def _describe_regions(n_drawn: int, n_items: int) -> str:
    if n_drawn <= 1:
        return "Ellipse: its 95% region" if n_drawn else ""
    if n_drawn == n_items:
        return "Ellipses: 95% regions"
    return f"Ellipses: 95% regions of {n_drawn} of the {n_items:,} items, spread over the map"


def _draw_regions(panel: Panel, ellipses: np.ndarray, indices: list[int]) -> None:
    """Outlines, since fills would add up to a wash."""
    if panel.highlighted:
        look = {"edgecolor": "black", "facecolor": ("black", 0.06), "linewidth": 0.8, "zorder": 4.6}
    else:
        look = {"edgecolor": (ACCENT, 0.7), "facecolor": "none", "linewidth": 0.45, "zorder": 3.4}
    for index in indices:
        major, minor, angle = ellipses[index]
        panel.axes.add_patch(Ellipse(panel.points[index], 2 * major, 2 * minor, angle=angle, **look))
