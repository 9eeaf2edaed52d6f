"""Pictures of maps with one dimension."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from matplotlib.figure import Figure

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
from tercet.figures.labels import wrap_to
from tercet.figures.marks import Marks
from tercet.figures.plots import ACCENT, TEXT_SIZE, Plot


def plot_scales(
    marks: Marks,
    scales: np.ndarray,
    titles: Sequence[str],
    regions: np.ndarray | None = None,
    highlights: Sequence[Sequence[int]] = (),
    against: tuple[str, np.ndarray] | None = None,
) -> Plot:
    """Each scale's positions, against their order or against a label with its numbers."""
    # On a grid alone, no position could be read off.
    marks = replace(marks, layout="lines") if marks.layout == "grid" else marks
    captions = [against[0] if against else "Items, in order", describe_predicted(marks), describe_layout(marks)]
    caption = ". ".join(filter(None, captions))
    radii = None if regions is None else measure_ellipses(regions)[:, 0]

    def draw(figure: Figure) -> None:
        panels, width = [], figure.get_figwidth()
        for number, (positions, title) in enumerate(zip(scales, titles, strict=True)):
            axes = figure.add_subplot(len(scales), 1, number + 1, xlabel=wrap_to(caption, width - 0.75, TEXT_SIZE))
            axes.set_ylabel("Position" + ", with 95% interval" * (regions is not None))
            axes.set_title(wrap_to(f"{title}, 1 dimension", width - 0.75), loc="left")
            axes.spines[["top", "right"]].set_visible(False)
            across = against[1] if against else positions.argsort(kind="stable").argsort() + 1.0
            if not against:
                axes.set_xticks([])
            else:
                axes.locator_params("x", nbins=int(1.3 * width))
            if radii is not None:
                axes.vlines(
                    across,
                    positions - radii,
                    positions + radii,
                    colors=ACCENT,
                    linewidths=min(1, 20 * width / len(radii)),
                    zorder=3.6,
                )
            highlighted = highlights[number] if highlights else ()
            panels.append(Panel(axes, np.column_stack([across, positions]), highlighted, radii))
        draw_items(figure, marks, panels)

    def measure_height(width: float) -> float:
        return (
            len(scales) * (make_room_for_names(marks, width, 0.4 * width + 1) + 0.8) + lay_out_legend(marks, width)[2]
        )

    return Plot(draw, measure_height, [*titles, caption, *list_texts(marks)])
