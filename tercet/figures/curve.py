"""A picture of a learning curve."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from tercet.figures.plots import ACCENT, Plot


def plot_curve(sizes: Sequence[int], accuracies: Sequence[float], errors: Sequence[float], chance: float) -> Plot:
    def draw(figure: Figure) -> None:
        axes = figure.add_subplot(xlabel="Answers fitted", ylabel="Held-out accuracy")
        margins = 1.96 * np.array(errors)
        axes.errorbar(sizes, accuracies, margins, fmt="o-", color=ACCENT, capsize=2, label="Map, with 95% interval")
        axes.axhline(chance, color="black", linestyle=":", label="Chance")
        axes.locator_params("x", nbins=int(1.3 * figure.get_figwidth()))
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.spines[["top", "right"]].set_visible(False)
        figure.legend(loc="outside lower center", ncols=2, frameon=False)

    return Plot(draw, 3.6)
