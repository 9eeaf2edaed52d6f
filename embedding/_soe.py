"""Soft ordinal embedding (Terada and von Luxburg, 2014).

With the distances d from the target, and in units of the margin, it minimises

    sum(w max(0, d(closer) + 1 - d(farther))^2) + penalty * |X|^2.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from embedding._jit import compiled
from embedding._objective import Loss
from embedding._single_map import SingleMap
from embedding._solver import Callback
from embedding._triplet_set import TripletSet
from embedding._types import Floats, Seed
from embedding._validation import check_number

# Keeps the derivative of a square root finite where two items coincide.
_TINY = 1e-12


class SquaredHingeLoss(Loss):
    def score(self, block: TripletSet, near: Floats, far: Floats) -> float:
        return _score(block.weights, near, far)

    def compute_log_odds(self, near: Floats, far: Floats) -> Floats:
        # A triplet that holds with probability p has its least expected loss at a gap of 2 p - 1. Near p = 1/2, that
        # is half its log odds.
        return 2 * (np.sqrt(far) - np.sqrt(near))


@compiled
def _score(weights: Floats, near: Floats, far: Floats) -> float:
    loss = 0.0
    for row in range(len(weights)):
        closer, farther = math.sqrt(near[row] + _TINY), math.sqrt(far[row] + _TINY)
        violation = max(closer + 1 - farther, 0.0)
        loss += weights[row] * violation * violation
        near[row], far[row] = weights[row] * violation / closer, -weights[row] * violation / farther
    return loss


class SOE(SingleMap):
    """Soft ordinal embedding: a map in which each closer option is closer by a margin, as far as possible.

    The method has no model of probabilities. `predict_proba` is the logistic function of twice the difference between
    the two distances, in margins: 0.5 for equal distances, and 0.88 at the margin. It is not calibrated.

    Parameters
    ----------
    n_components : int
        Dimensions of the map.
    margin : float
        The least difference between the two distances that costs nothing. It sets only the scale of the map.
    penalty : float
        Weight of the L2 penalty on the coordinates, which prevents overfitting on sparse data. With 0, the minima are
        those of the published objective.
    n_items, feature_share, max_iter, init, warm_start, callback, random_state
        As for `TSPTE`.

    Attributes
    ----------
    embedding_ : array of shape (n_items, n_components)
    groups_, prior_, n_iter_, converged_
        As for `TSPTE`.

    References
    ----------
    Yoshikazu Terada and Ulrike von Luxburg (2014). Local ordinal embedding. Proceedings of the 31st International
    Conference on Machine Learning, PMLR 32(2), 847-855.

    Examples
    --------
    >>> SOE(n_components=1, random_state=0).fit([[0, 1, 2], [2, 1, 0]]).score([[0, 1, 2]])
    1.0
    """

    def __init__(
        self,
        n_components: int = 2,
        *,
        n_items: int | None = None,
        margin: float = 1.0,
        penalty: float = 0.1,
        feature_share: float | None = None,
        max_iter: int = 500,
        init: ArrayLike | None = None,
        warm_start: bool = False,
        callback: Callback | None = None,
        random_state: Seed = None,
    ) -> None:
        self.n_components = n_components
        self.n_items = n_items
        self.margin = margin
        self.penalty = penalty
        self.feature_share = feature_share
        self.max_iter = max_iter
        self.init = init
        self.warm_start = warm_start
        self.callback = callback
        self.random_state = random_state

    def _build_loss(self, data: TripletSet, *, is_start: bool) -> Loss:
        return SquaredHingeLoss()

    def _choose_unit(self) -> float:
        return check_number("margin", self.margin, 1e-6, 1e6)
