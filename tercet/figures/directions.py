"""The directions in which labels grow, as arrows on a map."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from tercet.figures.items import describe_predicted, select_thumbnails
from tercet.figures.labels import shorten_names, wrap_to
from tercet.figures.marks import Marks, place_thumbnail
from tercet.figures.naming import Name, write_names
from tercet.figures.paper import Paper, fix_layout
from tercet.figures.placing import make_boxes
from tercet.figures.plots import GREY, QUIET, TEXT_SIZE, Plot

# Below it, the map says too little of a label for its direction to mean much.
WEAK_R2 = 0.1


class Arrow(NamedTuple):
    label: str
    direction: Sequence[float]
    r2: float


def plot_directions(marks: Marks, points: np.ndarray, title: str, arrows: Sequence[Arrow]) -> Plot:
    n_axes = points.shape[1]
    flat = points[:, :2] - points[:, :2].mean(axis=0)
    if n_axes > 2:
        title += f", 2 of {n_axes} dimensions"
    reach = float(np.quantile(np.linalg.norm(flat, axis=1), 0.9))
    names = shorten_names([arrow.label for arrow in arrows], 24)
    tips = reach * np.array([arrow.direction[:2] for arrow in arrows])
    captions = [f"With cross-validated R²; dashed below {WEAK_R2}", describe_predicted(marks)]
    if n_axes > 2:
        captions.append("Short arrows point out of this plane")
    caption = ". ".join(filter(None, captions))
    across, up = np.ptp(np.vstack([flat, tips]), axis=0)
    shape = np.clip(up / max(across, 1e-9), 0.45, 0.8)
    predicted = marks.predicted or [False] * len(flat)

    def draw(figure: Figure) -> None:
        width = figure.get_figwidth()
        axes = figure.add_subplot(xticks=[], yticks=[], xlabel=wrap_to(caption, width - 0.2, TEXT_SIZE))
        axes.set_title(wrap_to(title, width - 0.2), loc="left")
        axes.spines[:].set(color=QUIET, linewidth=0.6)
        axes.set_aspect("equal", adjustable="datalim")
        fills = ["none" if is_predicted else QUIET for is_predicted in predicted]
        area = min(12, max(2, 3_000 / len(flat)))
        axes.scatter(flat[:, 0], flat[:, 1], s=area, facecolors=fills, edgecolors=QUIET, linewidths=0.5)
        axes.update_datalim(np.vstack([1.1 * flat, 1.3 * tips]))
        axes.autoscale_view()
        fix_layout(figure)
        paper, labels = Paper(axes), []
        for name, (x, y), arrow in zip(names, tips, arrows, strict=True):
            is_weak = arrow.r2 < WEAK_R2
            colour, style = (GREY, "--") if is_weak else ("black", "-")
            look = {"arrowstyle": "-|>", "color": colour, "ls": style, "lw": 0.6 + 2 * max(0, arrow.r2), "shrinkA": 0}
            axes.annotate("", (x, y), (0, 0), arrowprops=look, zorder=4)
            labels.append(Name(f"{name} {arrow.r2:z.2f}", 0.7 if is_weak else 1, not is_weak, not is_weak))
            paper.take(make_boxes(paper.locate(np.linspace(0, 0.95, 30)[:, None] * [x, y]), 2))
        write_names(paper, tips, labels, "labels")
        if marks.thumbnails:
            size = np.clip(26 * width / len(flat) ** 0.5, 13, 30) * marks.measure_shape(range(len(flat)))
            for index in select_thumbnails(paper, marks, flat, size + 1):
                place_thumbnail(axes, marks.thumbnails[index], flat[index], size, None, is_dashed=predicted[index])

    return Plot(draw, lambda width: shape * width + 1, [title, *names])
