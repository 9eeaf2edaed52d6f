"""The directions in which labels grow, as arrows on a map."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from tercet.figures.items import describe_predicted, fix_layout, move_apart
from tercet.figures.labels import shorten_names
from tercet.figures.marks import Marks, place_thumbnail
from tercet.figures.plots import QUIET, Plot, wrap_to

# Below it, the map says too little of a label for its direction to mean much.
WEAK_R2 = 0.1


class Arrow(NamedTuple):
    label: str
    direction: Sequence[float]
    r2: float


def plot_directions(marks: Marks, points: np.ndarray, title: str, arrows: Sequence[Arrow]) -> Plot:
    marks, n_axes = marks.for_all_items(), points.shape[1]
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
    predicted = marks.predicted or [False] * len(flat)

    def draw(figure: Figure) -> None:
        width = figure.get_figwidth()
        axes = figure.add_subplot(xticks=[], yticks=[], xlabel=wrap_to(caption, width))
        axes.set_title(wrap_to(title, width), loc="left")
        axes.set_aspect("equal", adjustable="datalim")
        fills = ["none" if is_predicted else QUIET for is_predicted in predicted]
        area = min(12, max(2, 3_000 / len(flat)))
        axes.scatter(flat[:, 0], flat[:, 1], s=area, facecolors=fills, edgecolors=QUIET, linewidths=0.5)
        axes.update_datalim(np.vstack([1.1 * flat, 1.3 * tips]))
        axes.autoscale_view()
        fix_layout(figure)
        side = min(30, 26 * width / len(flat) ** 0.5)
        for index, thumbnail in enumerate(marks.thumbnails):
            place_thumbnail(axes, thumbnail, flat[index], side, None, opacity=0.45, is_dashed=predicted[index])
        labels = []
        for name, (x, y), arrow in zip(names, tips, arrows, strict=True):
            is_weak = arrow.r2 < WEAK_R2
            colour, style = ("#565e6e", "--") if is_weak else ("black", "-")
            look = {"arrowstyle": "-|>", "color": colour, "ls": style, "lw": 0.6 + 2 * max(0, arrow.r2), "shrinkA": 0}
            axes.annotate("", (x, y), (0, 0), arrowprops=look, zorder=4)
            frame = {"facecolor": "white", "edgecolor": "none", "alpha": 0.85, "pad": 1}
            text, weight = f"{name} {arrow.r2:z.2f}", "normal" if is_weak else "bold"
            label = axes.text(1.1 * x, 1.1 * y, text, ha="center", va="center", zorder=5)
            label.set(color=colour, size=7, weight=weight, bbox=frame)
            labels.append(label)
        move_apart(axes, labels, tips)

    return Plot(draw, lambda width: 0.7 * width + 1, [title, *names])
