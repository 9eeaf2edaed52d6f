"""Pictures about people: their weights on a map's axes, and a test that permutes them."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from tercet.figures.items import PICKED, fix_layout, move_apart
from tercet.figures.labels import shorten_names
from tercet.figures.plots import ACCENT, QUIET, Plot, wrap_to

MAX_NAMES = 40


def plot_weights(weights: np.ndarray, names: Sequence[str], picked: int | None = None) -> Plot:
    """One point per person. Without `names`, nobody can be told apart."""
    n_axes = weights.shape[1]
    points = weights[:, :2] if n_axes > 1 else np.column_stack([weights[:, 0].argsort().argsort() + 1, weights])
    is_roomy = len(names) <= MAX_NAMES and np.ptp(weights) > 0
    named = list(range(len(names))) if is_roomy else [picked] if picked is not None else []
    texts = shorten_names([names[index] for index in named], 14)
    title = "Each annotator's weights" + f", on 2 of {n_axes} dimensions" * (n_axes > 2)

    def draw(figure: Figure) -> None:
        axes = figure.add_subplot(xlabel="Weight on x1" if n_axes > 1 else "Annotators, in order")
        axes.set_ylabel(f"Weight on x{min(n_axes, 2)}")
        axes.set_title(wrap_to(f"{title}; the crowd's are 1", figure.get_figwidth() - 0.6), loc="left")
        axes.axhline(1, color=QUIET, linewidth=0.6)
        # Half and twice the crowd's weight are equally far from it.
        axes.set_yscale("log", base=2)
        axes.yaxis.set_major_formatter("{x:.2g}")
        if n_axes > 1:
            axes.axvline(1, color=QUIET, linewidth=0.6)
            axes.set_xscale("log", base=2)
            axes.xaxis.set_major_formatter("{x:.2g}")
        extent = 1.2 * max(2, weights[:, :2].max(), 1 / weights[:, :2].min())
        axes.set(ylim=(1 / extent, extent), **({"xlim": (1 / extent, extent)} if n_axes > 1 else {}))
        axes.scatter(
            points[:, 0], points[:, 1], s=min(20, max(3, 4_000 / len(points))), color=ACCENT, linewidths=0, zorder=3
        )
        if picked is not None:
            axes.scatter(
                points[picked, 0], points[picked, 1], s=90, facecolors="none", edgecolors=PICKED, linewidths=1.5
            )
        axes.spines[["top", "right"]].set_visible(False)
        if named:
            fix_layout(figure)
            labels = [axes.text(x, y, text, size=6.5) for (x, y), text in zip(points[named], texts, strict=True)]
            move_apart(axes, labels, points[named])

    return Plot(draw, lambda width: 0.4 * width + 1.8, texts)


def plot_permutations(statistics: np.ndarray, p_value: str) -> Plot:
    """The first statistic is the observed one."""

    def draw(figure: Figure) -> None:
        axes = figure.add_subplot(xlabel="Difference between the groups", ylabel="Permutations")
        axes.hist(
            statistics[1:], 60, range=(statistics.min(), statistics.max()), color=QUIET, label="People dealt at random"
        )
        axes.axvline(statistics[0], color=PICKED, linewidth=2, label=f"Real groups, {p_value}")
        axes.spines[["top", "right"]].set_visible(False)
        figure.legend(loc="outside lower center", frameon=False)

    return Plot(draw, 2.6)
