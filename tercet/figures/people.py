"""Pictures about people: their weights on a map's axes, and a test that permutes them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from tercet.figures.labels import wrap_to
from tercet.figures.naming import Name, write_names
from tercet.figures.paper import Paper, fix_layout
from tercet.figures.placing import make_boxes
from tercet.figures.plots import ACCENT, CONTRAST, QUIET, TEXT_SIZE, Plot

MAX_NAMED = 40
# Of the room for one dimension, how much its points are spread over.
SPREAD = 0.5
TICKS_PER_INCH = 3


def plot_weights(weights: np.ndarray, names: Sequence[str], picked: int | None = None) -> Plot:
    """One point per person, or with more than two dimensions one line. Without `names`, nobody can be told apart."""
    n_people, n_axes = weights.shape
    is_roomy = len(names) <= MAX_NAMED and np.ptp(weights) > 0
    named = list(range(len(names))) if is_roomy else [picked] if picked is not None else []
    # Half and twice the crowd's weight are equally far from it.
    extent = 1.2 * max(2, weights.max(), 1 / weights.min())
    dot_size = min(20, max(3, 4_000 / n_people))

    def draw(figure: Figure) -> None:
        axes, width = figure.add_subplot(), figure.get_figwidth()
        axes.set_title(wrap_to("Each annotator's weights; the crowd's are 1", width - 0.6), loc="left")
        axes.spines[["top", "right"]].set_visible(False)
        axes.axhline(1, color=QUIET, linewidth=0.6)
        axes.set_yscale("log", base=2)
        axes.set_ylim(1 / extent, extent)
        axes.yaxis.set_major_formatter("{x:.3g}")
        if n_axes == 1:
            points = _lay_out_ranks(axes, weights)
        elif n_axes == 2:
            points = _lay_out_plane(axes, weights)
        else:
            points = _lay_out_profiles(axes, weights, picked, width)
        x, y = points.reshape(-1, 2).T
        axes.scatter(x, y, s=dot_size / points.shape[1] ** 0.5, color=ACCENT, lw=0, zorder=3)
        if picked is not None:
            x, y = points[picked].T
            axes.scatter(x, y, s=60, facecolors="none", edgecolors="black", linewidths=1, zorder=4)
        fix_layout(figure)
        paper = Paper(axes)
        paper.take(make_boxes(paper.locate(points[named]), 4))
        if picked is not None:
            paper.take(make_boxes(paper.locate(points[picked]), 9))
        # A line is named where it is farthest from the crowd.
        anchors = points[np.arange(n_people), abs(np.log(points[:, :, 1])).argmax(axis=1)]
        labels = [Name(names[one], is_bold=one == picked, is_needed=one == picked) for one in named]
        write_names(paper, anchors[named], labels, "annotators")

    return Plot(draw, lambda width: 0.4 * width + 1.8, [names[one] for one in named])


def _lay_out_ranks(axes: Axes, weights: np.ndarray) -> np.ndarray:
    """Each layout labels the axes, and returns every person's points in the shape (n_people, n_points, 2)."""
    axes.set(xlabel="Annotators, in order", ylabel="Weight on x1", xticks=[], xlim=(0, len(weights) + 1))
    return np.column_stack([weights[:, 0].argsort().argsort() + 1, weights])[:, None]


def _lay_out_plane(axes: Axes, weights: np.ndarray) -> np.ndarray:
    axes.axvline(1, color=QUIET, linewidth=0.6)
    axes.set_xscale("log", base=2)
    axes.set(xlabel="Weight on x1", ylabel="Weight on x2", xlim=axes.get_ylim())
    axes.xaxis.set_major_formatter("{x:.3g}")
    return weights[:, None]


def _lay_out_profiles(axes: Axes, weights: np.ndarray, picked: int | None, width: float) -> np.ndarray:
    n_people, n_axes = weights.shape
    numbers = np.arange(1, n_axes + 1)
    # By weight, since the order of the rows would tell who is who.
    shifts = SPREAD * ((weights[:, 0].argsort().argsort() + 0.5) / n_people - 0.5)
    points: Any = np.dstack([numbers + shifts[:, None], weights])
    opacity = np.clip(6 / n_people, 0.04, 0.4)
    axes.add_collection(LineCollection(points, colors=ACCENT, linewidths=0.5, alpha=opacity), autolim=False)
    if picked is not None:
        axes.plot(*points[picked].T, color="black", linewidth=1, zorder=2.5)
    ticks = numbers[:: int(np.ceil(n_axes / (TICKS_PER_INCH * (width - 0.6))))]
    axes.set_xticks(ticks, [f"x{number}" for number in ticks])
    axes.set_xlabel(wrap_to("Dimension. A line joins one annotator's weights", width - 0.7, TEXT_SIZE))
    axes.set(ylabel="Weight", xlim=(0.4, n_axes + 0.6))
    return points


def plot_permutations(statistics: np.ndarray, p_value: str) -> Plot:
    """The first statistic is the observed one."""

    def draw(figure: Figure) -> None:
        axes = figure.add_subplot(xlabel="Difference between the groups", ylabel="Permutations")
        axes.hist(
            statistics[1:], 60, range=(statistics.min(), statistics.max()), color=QUIET, label="Groups dealt at random"
        )
        axes.axvline(statistics[0], color=CONTRAST, linewidth=2, label=f"Real groups, {p_value}")
        axes.locator_params("x", nbins=int(1.3 * figure.get_figwidth()))
        axes.spines[["top", "right"]].set_visible(False)
        figure.legend(loc="outside lower center", frameon=False)

    return Plot(draw, 2.6)
