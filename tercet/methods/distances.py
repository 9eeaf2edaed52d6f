from collections.abc import Sequence
from math import comb
from typing import TYPE_CHECKING, Any

import numpy as np

from tercet.answers import Answers
from tercet.figures.dendrogram import order_leaves
from tercet.files.result_tables import ResultTable, tabulate
from tercet.methods.base import Arrays, Fit, FitDescription, Method
from tercet.methods.settings import Setting
from tercet.methods.tspte import SLIDER_PAPER

if TYPE_CHECKING:
    from tercet.figures.marks import Marks
    from tercet.figures.plots import Plot

ESTIMATOR = Setting(
    "estimator",
    "Estimator",
    "method",
    {"robust": "Robust: all answers", "tree": "Tree: the algorithm of Mojsilovic and Ukkonen"},
    reads_medians="tree",
)


class DistanceMethod(Method):
    family = stem = "distances"
    # The matrix, its picture and its file all grow with the square.
    max_items = 5_000
    figure_title = "Distances"

    def count_unknowns(self, n_items: int) -> float:
        return n_items * (n_items - 1) / 2

    def extract_arrays(self, model: Any, answers: Answers) -> Arrays:
        return {"distances": model.distances_, "order": order_leaves(model.distances_)}

    def summarise(self, fit: Fit) -> dict[str, Any]:
        n_pairs = comb(len(fit.answers.items), 2)
        n_unknown = int(np.isnan(fit.arrays["distances"]).sum()) // 2
        return {"n_pairs": n_pairs, "n_known_pairs": n_pairs - n_unknown, "n_unknown_pairs": n_unknown}

    def tabulate(self, names: Sequence[str], arrays: Arrays) -> ResultTable:
        return tabulate("item", names, names, arrays["distances"])

    def plot(self, marks: "Marks", arrays: Arrays) -> "Plot":
        from tercet.figures.heatmap import plot_distances

        return plot_distances(marks, arrays["distances"], arrays["order"], self.figure_title)

    def describe(self, fit: FitDescription) -> str:
        is_tree = fit.parameters["method"] == "tree"
        return (
            f"We estimated the distances of {fit.summary['n_known_pairs']:,} of {fit.summary['n_pairs']:,} pairs by "
            f"{'a spanning tree of the medians' if is_tree else 'least squares over all answers'}, "
            f"under the model of confidence as a ratio of distances ({SLIDER_PAPER.citation})"
        )


METHOD = DistanceMethod(
    name="distances",
    title="Distance estimation",
    estimator="DistanceEstimator",
    paper=SLIDER_PAPER,
    settings={ESTIMATOR: "robust"},
    is_standard=True,
    needs_confidence=True,
)
