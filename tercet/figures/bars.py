"""Named values, one below the other, as bars or as points with intervals."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from tercet.figures.labels import wrap_names, wrap_to
from tercet.figures.plots import ACCENT, QUIET, TEXT_SIZE, Plot, is_narrow

ROW_INCHES = 0.3
SECOND = "#e69f00"


@dataclass(frozen=True)
class Bars:
    title: str
    axis: str
    names: Sequence[str]
    # NaN where there is none.
    values: Sequence[float]
    intervals: Sequence[Sequence[float]] = ()
    # Where bars start, and what that means if it needs saying.
    base: float = 0
    base_name: str = ""
    # The axis shows at least this range.
    limits: tuple[float, float] = (0, 0)
    ceiling: Sequence[float] | None = None
    is_percent: bool = False
    # The rows of a second kind.
    hatched: Sequence[bool] = field(default=())
    # Where a row compares two things, the second with what joins it to the first, such as ("and", "children").
    seconds: Sequence[tuple[str, str]] = ()


def plot_bars(*panels: Bars) -> Plot:
    def measure_panels(width: float) -> list[float]:
        lines = (max(name.count("\n") for name in _label_rows(bars, width)) for bars in panels)
        return [len(bars.names) * max(ROW_INCHES, 0.14 * n + 0.22) for bars, n in zip(panels, lines, strict=True)]

    def draw(figure: Figure) -> None:
        width = figure.get_figwidth()
        parts = figure.subfigures(len(panels), squeeze=False, height_ratios=np.add(measure_panels(width), 1))
        for part, bars in zip(parts[:, 0], panels, strict=True):
            part.suptitle(wrap_to(bars.title, width - 0.2), x=0.01, ha="left")
            axes = part.add_subplot(xlabel=wrap_to(bars.axis, 0.5 * width, TEXT_SIZE))
            _draw(axes, bars, _label_rows(bars, width))
            if is_narrow(width):
                axes.tick_params(axis="y", labelsize=7)
            axes.locator_params("x", nbins=3 if is_narrow(width) else 5)
            if bars.base_name or bars.ceiling:
                part.legend(loc="outside lower center", ncols=2, frameon=False)

    texts = [text for bars in panels for text in (bars.title, *bars.names, *(name for _, name in bars.seconds))]
    return Plot(draw, lambda width: sum(measure_panels(width)) + (1.1 + 0.2 * is_narrow(width)) * len(panels), texts)


def _label_rows(bars: Bars, width: float) -> list[str]:
    """The two names of a pair are wrapped apart, so that neither runs into the other."""
    n_letters, n_rows = 24 if is_narrow(width) else 44, len(bars.names)
    names = wrap_names([*bars.names, *(name for _, name in bars.seconds)], 2, n_letters)
    labels = names[:n_rows]
    for row, (sign, _) in enumerate(bars.seconds):
        if second := names[n_rows + row]:
            gap = " " if len(labels[row]) + len(sign) + len(second) + 2 <= n_letters else "\n"
            labels[row] += f"{gap}{sign} {second}"
    return labels


def _draw(axes: Axes, bars: Bars, names: list[str]) -> None:
    values, rows = np.array(bars.values, dtype=float), np.arange(len(names))
    drawn = axes.barh(rows, np.nan_to_num(values - bars.base), 0.6, left=bars.base, color=ACCENT, alpha=0.8)
    for bar, is_hatched in zip(drawn, bars.hatched, strict=False):
        if is_hatched:
            bar.set(facecolor=SECOND, hatch="///", edgecolor="white", linewidth=0)
    ends = np.array(bars.intervals or np.column_stack([values, values]))
    if bars.intervals:
        axes.hlines(rows, *ends.T, color="black", linewidth=1)
    if bars.ceiling:
        axes.axvspan(*bars.ceiling, color=QUIET, alpha=0.4, linewidth=0.8, label="Noise ceiling", zorder=0)
    axes.axvline(bars.base, color="black", linestyle=":" if bars.base_name else "-", lw=0.8, label=bars.base_name)
    shown = [*ends.ravel(), bars.base, *(bars.ceiling or ()), *(bars.limits if any(bars.limits) else ())]
    low, high = np.nanmin(shown), np.nanmax(shown)
    axes.set(xlim=(low - 0.03 * (high - low), high + 0.03 * (high - low) + 1e-3), ylim=(len(rows) - 0.5, -0.5))
    axes.set_yticks(rows, names)
    numbers = axes.secondary_yaxis("right")
    spelt = ["none" if np.isnan(value) else f"{value:.1%}" if bars.is_percent else f"{value:.2f}" for value in values]
    numbers.set_yticks(rows, spelt)
    for one in (axes, numbers):
        one.tick_params(axis="y", length=0)
        one.spines[["top", "right", "left"]].set_visible(False)
    if bars.is_percent:
        axes.xaxis.set_major_formatter(PercentFormatter(1))
