"""Generalised non-metric multidimensional scaling (Agarwal et al., 2007).

With the squared distances `near` and `far` from the target, and in units in which the margin is 1, it minimises

    sum(w hinge(near + 1 - far)) + penalty * |X|^2.

The published method finds the Gram matrix by a semidefinite program, and penalises its trace, which is |X|^2. This one
moves the coordinates, as van der Maaten and Weinberger (2012) do. The hinge is max(0, v), but within 0.25 of its corner
it is rounded to a parabola, since L-BFGS needs a continuous gradient.
"""

from numpy.typing import ArrayLike

from embedding._jit import compiled
from embedding._objective import Loss
from embedding._single_map import SingleMap
from embedding._solver import Callback
from embedding._triplet_set import TripletSet
from embedding._types import Floats, Seed
from embedding._validation import check_number

_ROUNDING = 0.25


class HingeLoss(Loss):
    def score(self, block: TripletSet, near: Floats, far: Floats) -> float:
        return _score(block.weights, near, far)

    def compute_log_odds(self, near: Floats, far: Floats) -> Floats:
        return 2 * (far - near)


@compiled
def _score(weights: Floats, near: Floats, far: Floats) -> float:
    loss = 0.0
    for row in range(len(weights)):
        violation = near[row] + 1 - far[row]
        slope = min(max((violation + _ROUNDING) / (2 * _ROUNDING), 0.0), 1.0)
        loss += weights[row] * slope * (violation + _ROUNDING * (1 - slope))
        near[row], far[row] = weights[row] * slope, -weights[row] * slope
    return loss


class GNMDS(SingleMap):
    """Generalised non-metric MDS: a compact map that keeps a margin between each triplet's squared distances.

    The method has no model of probabilities. `predict_proba` is the logistic function of twice the difference between
    the two squared distances, in margins: 0.5 for equal distances, and 0.88 at the margin. It is not calibrated.

    Parameters
    ----------
    n_components : int
        Dimensions of the map.
    margin : float
        The difference between the two squared distances at which the hinge bends. It sets only the scale of the map.
    penalty : float
        Weight of the L2 penalty on the coordinates, the published lambda. A larger one leaves fewer dimensions in use.
    n_items, feature_share, max_iter, init, warm_start, callback, random_state
        As for `TSPTE`.

    Attributes
    ----------
    embedding_ : array of shape (n_items, n_components)
    groups_, prior_, n_iter_, converged_
        As for `TSPTE`.

    References
    ----------
    Sameer Agarwal, Josh Wills, Lawrence Cayton, Gert Lanckriet, David Kriegman and Serge Belongie (2007). Generalized
    non-metric multidimensional scaling. Proceedings of the 11th International Conference on Artificial Intelligence and
    Statistics, PMLR 2, 11-18.

    Examples
    --------
    >>> GNMDS(n_components=1, random_state=0).fit([[0, 1, 2], [2, 1, 0]]).score([[0, 1, 2]])
    1.0
    """

    def __init__(
        self,
        n_components: int = 2,
        *,
        n_items: int | None = None,
        margin: float = 1.0,
        penalty: float = 0.3,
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
        return HingeLoss()

    def _choose_unit(self) -> float:
        return check_number("margin", self.margin, 1e-6, 1e6) ** 0.5
