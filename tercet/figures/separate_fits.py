"""Pictures of results that were fitted separately: curves, many small maps, and test-retest reliability."""

from collections.abc import Sequence
from math import ceil
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from tercet.figures.colours import CATEGORIES, N_DISTINCT, SYMBOLS
from tercet.figures.labels import fit_to, shorten_names, wrap_to
from tercet.figures.plots import ACCENT, CONTRAST, GREY, QUIET, TEXT_SIZE, Plot, is_narrow

MAX_NAMED = 40
# In inches.
SMALL_MAP, LEGEND_LINE = 1.2, 0.18
MARKERS = list(SYMBOLS.values())


def plot_curves(
    across: np.ndarray,
    curves: np.ndarray,
    margins: np.ndarray | None,
    *,
    names: Sequence[str],
    conditions: Sequence[str],
    labels: tuple[str, str],
    ticks: Sequence[str] = (),
    picked: int | None = None,
) -> Plot:
    """A panel for each condition. `curves` has the shape (n_parts, n_conditions, n_items), and NaN where there is none.

    Without `names`, there is no legend. `ticks` name the items.
    """
    drawn = np.flatnonzero(~np.isnan(curves).all(axis=(1, 2))).tolist()
    is_crowd, order, n_panels = len(drawn) > N_DISTINCT, across.argsort(), curves.shape[1]
    named = drawn if not is_crowd else [picked] if picked in drawn else []
    looks: dict[Any, dict[str, Any]] = {
        part: {"color": CONTRAST if is_crowd else colour, "marker": marker, "markersize": 3.5, "linewidth": 1.1}
        for part, colour, marker in zip(named, CATEGORIES, MARKERS, strict=False)
    }
    entries = [(names[part], look) for part, look in looks.items() if names and names[part]]
    if is_crowd:
        entries += [(f"Each of {len(drawn):,}", {"color": ACCENT, "linewidth": 0.5}), ("Median", {"color": "black"})]
    shown_ticks = shorten_names([ticks[item] for item in order], 14) if 0 < len(ticks) <= MAX_NAMED else []

    def draw_panel(axes: Axes, condition: int) -> None:
        x, heights = across[order], curves[:, condition, order]
        if is_crowd:
            _draw_crowd(axes, x, heights)
        for part, look in looks.items():
            is_known = ~np.isnan(heights[part])
            y = heights[part, is_known]
            axes.plot(x[is_known], y, zorder=3, **look)
            if margins is not None:
                margin = margins[part, condition, order][is_known]
                axes.fill_between(x[is_known], y - margin, y + margin, color=look["color"], alpha=0.2, linewidth=0)
        if margins is not None:
            # One wild interval must not flatten every curve.
            low, high = axes.get_ylim()
            axes.set_ylim(max(low, -0.5), min(high, 1.5), auto=None)

    def draw(figure: Figure) -> None:
        width, first = figure.get_figwidth(), None
        n_columns = _count_panels(width, n_panels)
        for condition in range(n_panels):
            axes = figure.add_subplot(ceil(n_panels / n_columns), n_columns, condition + 1, sharey=first)
            first, room = first or axes, width / n_columns - 0.7
            axes.set(xlabel=wrap_to(labels[0], room, TEXT_SIZE), ylabel=labels[1])
            axes.set_title(wrap_to(conditions[condition], room) if conditions else "", loc="left")
            axes.spines[["top", "right"]].set_visible(False)
            draw_panel(axes, condition)
            if ticks:
                axes.set_xticks(across[order] if shown_ticks else [], shown_ticks, rotation=90, size=6)
            else:
                axes.locator_params("x", nbins=int(1.5 * room) + 1)
        if entries:
            n_across = _count_entries(width)
            texts = [fit_to(name, width / n_across - 0.6, TEXT_SIZE) for name, _ in entries]
            handles = [Line2D([], [], **look) for _, look in entries]
            figure.legend(handles, texts, loc="outside lower center", ncols=n_across, frameon=False)

    def measure_height(width: float) -> float:
        n_columns = _count_panels(width, n_panels)
        panel = min(4, 0.75 * width / n_columns + 0.4) + 0.6 * bool(shown_ticks)
        return ceil(n_panels / n_columns) * panel + LEGEND_LINE * ceil(len(entries) / _count_entries(width))

    return Plot(draw, measure_height, [*(name for name, _ in entries), *conditions, *labels, *shown_ticks])


def _count_panels(width: float, n_panels: int) -> int:
    return 1 if is_narrow(width) else min(2, n_panels)


def _count_entries(width: float) -> int:
    return 2 if is_narrow(width) else 4


def _draw_crowd(axes: Axes, x: np.ndarray, heights: np.ndarray) -> None:
    lines = [np.column_stack([x, y])[~np.isnan(y)] for y in heights if not np.isnan(y).all()]
    opacity = float(np.clip(8 / max(len(lines), 1), 0.04, 0.5))
    axes.add_collection(LineCollection(lines, colors=ACCENT, linewidths=0.5, alpha=opacity))
    is_known = ~np.isnan(heights).all(axis=0)
    axes.plot(x[is_known], np.nanmedian(heights[:, is_known], axis=0), color="black", zorder=2.5)


def plot_small_maps(maps: np.ndarray, titles: Sequence[str], caption: str) -> Plot:
    """Aligned maps with two axes. An item has the colour of its place in the first."""
    panels = maps[:, ~np.isnan(maps[0, :, 0])]
    across, up = ((panels[0] - panels[0].min(axis=0)) / np.ptp(panels[0], axis=0).clip(1e-9)).T
    # From blue to yellow and from dark to light, which colour-blind people see too.
    hues = np.outer(1 - across, [0, 0.3, 1]) + np.outer(across, [1, 0.7, 0])
    colours = hues * (0.35 + 0.5 * up[:, None]) + 0.15 * up[:, None]
    extent = 1.08 * np.nanmax(abs(panels))

    def draw(figure: Figure) -> None:
        width = figure.get_figwidth()
        n_columns = round(width / SMALL_MAP)
        for number, (points, title) in enumerate(zip(panels, titles, strict=True)):
            axes = figure.add_subplot(ceil(len(panels) / n_columns), n_columns, number + 1, xticks=[], yticks=[])
            axes.scatter(points[:, 0], points[:, 1], c=colours, s=min(14, max(1, 400 / len(points))), linewidths=0)
            axes.set(xlim=(-extent, extent), ylim=(-extent, extent), aspect="equal")
            axes.set_title(fit_to(title, SMALL_MAP - 0.2, 7), size=7, loc="left", pad=2)
            axes.spines[:].set(color=QUIET if number else "black", linewidth=0.6)
        figure.supxlabel(wrap_to(caption, width - 0.2, TEXT_SIZE), size=TEXT_SIZE, color=GREY)

    return Plot(
        draw, lambda width: ceil(len(panels) / round(width / SMALL_MAP)) * (SMALL_MAP + 0.1) + 0.5, [*titles, caption]
    )


def plot_retest(records: np.ndarray, names: Sequence[str], measure: str, chance: float) -> Plot:
    """A point and its interval for each record, from the highest down."""
    order = np.argsort(-records["value"], kind="stable")
    ranked, is_roomy = records[order], len(records) <= MAX_NAMED
    texts = [names[row] for row in order] if is_roomy and names else []

    def draw(figure: Figure) -> None:
        axes, rows = figure.add_subplot(xlabel=f"{measure}, with 95% interval"), np.arange(len(ranked))
        axes.hlines(rows, ranked["low"], ranked["high"], color=ACCENT if is_roomy else QUIET, linewidth=0.8)
        axes.scatter(ranked["value"], rows, color=ACCENT, s=16 if is_roomy else 3, zorder=3, clip_on=False)
        axes.axvline(chance, color="black", linestyle=":", label="Chance")
        axes.set_yticks(rows[: len(texts)], [fit_to(text, 0.3 * figure.get_figwidth(), TEXT_SIZE) for text in texts])
        axes.set(xlim=(min(chance, ranked["low"].min()) - 0.05, 1), ylim=(len(rows) - 0.4, -0.6))
        axes.set_ylabel("" if texts else "Annotators")
        axes.spines[["top", "right"]].set_visible(False)
        figure.legend(loc="outside lower center", frameon=False)

    return Plot(draw, 1.2 + 0.16 * len(records) if is_roomy else 3.2, texts)
