"""The losses that rest on the probability of a triplet, q = 1 / (1 + exp(-z)), where

z = exponent * log((1 + far) / (1 + near))    for Student's t, with exponent = (degrees of freedom + 1) / 2
z = far - near                                for the Gaussian kernel, which is asked for as exponent 0
"""

from dataclasses import dataclass

import numpy as np

from embedding import _kernel
from embedding._geometry import compare_options
from embedding._objective import Loss
from embedding._triplet_set import TripletSet
from embedding._types import Floats


@dataclass(frozen=True)
class ChoiceLoss(Loss):
    """-sum(w log q), the negative log-likelihood of plain choices."""

    exponent: float

    def score(self, block: TripletSet, near: Floats, far: Floats) -> float:
        return _kernel.score_choices(block.weights, self.exponent, near, far)

    def compute_log_odds(self, near: Floats, far: Floats) -> Floats:
        return compare_options(near, far, self.exponent)


@dataclass(frozen=True)
class ConfidenceLoss(Loss):
    """n_effective / 2 * log(1 + sum(w (p - q)^2) / floor), for answers with the confidence p."""

    exponent: float
    n_effective: float
    floor: float

    def score(self, block: TripletSet, near: Floats, far: Floats) -> float:
        return _kernel.score_confidence(block.confidence, block.weights, self.exponent, near, far)

    def compute_log_odds(self, near: Floats, far: Floats) -> Floats:
        return compare_options(near, far, self.exponent)

    def transform(self, total: float) -> tuple[float, float]:
        return self.n_effective / 2 * np.log1p(total / self.floor), self.n_effective / 2 / (self.floor + total)
