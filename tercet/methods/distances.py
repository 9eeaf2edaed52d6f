from typing import Any

import numpy as np

from tercet.methods.base import Method
from tercet.methods.settings import Setting
from tercet.methods.tspte import SLIDER_PAPER

ESTIMATOR = Setting(
    "estimator",
    "Estimator",
    "method",
    {"robust": "Robust: all answers", "tree": "Tree: the algorithm of Mojsilovic and Ukkonen"},
    reads_medians="tree",
)


class DistanceMethod(Method):
    family = yields = "distances"
    # The matrix, its picture and its file all grow with the square.
    max_items = 5_000

    def count_unknowns(self, n_items: int) -> float:
        return n_items * (n_items - 1) / 2

    def measure_distances(self, model: Any) -> np.ndarray:
        """A square matrix with mean 1, and NaN where a distance is unknown."""
        return model.distances_


METHOD = DistanceMethod(
    name="distances",
    title="Distance estimation",
    estimator="DistanceEstimator",
    paper=SLIDER_PAPER,
    settings={ESTIMATOR: "robust"},
    is_standard=True,
    needs_confidence=True,
)
