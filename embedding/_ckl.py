"""Crowd kernel learning (Tamuz et al., 2011).

With the squared distances `near` and `far` from the target, a triplet holds with probability

    q = (mu + far) / (2 mu + near + far),

and the fit minimises -sum(w log q) + penalty * |X|^2 / mu. In units in which mu is 1, that q is Student's kernel with
one degree of freedom. So CKL is t-STE with a tail that stays heavy in any number of dimensions.
"""

from numpy.typing import ArrayLike

from embedding._losses import ChoiceLoss
from embedding._objective import Loss
from embedding._single_map import SingleMap
from embedding._solver import Callback
from embedding._triplet_set import TripletSet
from embedding._types import Seed
from embedding._validation import check_number


class CKL(SingleMap):
    """Crowd kernel learning: the map under which choices are most likely, if people go by the ratio of two distances.

    Parameters
    ----------
    n_components : int
        Dimensions of the map.
    mu : float
        The squared distance below which items are hard to tell apart. It sets only the scale of the map.
    penalty : float
        Weight of the L2 penalty on the coordinates, which replaces the published constraint that all items lie on the
        unit sphere. The smaller it is, the larger the map beside `mu`.
    n_items, feature_share, max_iter, init, warm_start, callback, random_state
        As for `TSPTE`.

    Attributes
    ----------
    embedding_ : array of shape (n_items, n_components)
    groups_, prior_, n_iter_, converged_
        As for `TSPTE`.

    References
    ----------
    Omer Tamuz, Ce Liu, Serge Belongie, Ohad Shamir and Adam Tauman Kalai (2011). Adaptively learning the crowd kernel.
    Proceedings of the 28th International Conference on Machine Learning, 673-680.

    Examples
    --------
    >>> CKL(n_components=1, random_state=0).fit([[0, 1, 2], [2, 1, 0]]).score([[0, 1, 2]])
    1.0
    """

    def __init__(
        self,
        n_components: int = 2,
        *,
        n_items: int | None = None,
        mu: float = 0.05,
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
        self.mu = mu
        self.penalty = penalty
        self.feature_share = feature_share
        self.max_iter = max_iter
        self.init = init
        self.warm_start = warm_start
        self.callback = callback
        self.random_state = random_state

    def _build_loss(self, data: TripletSet, *, is_start: bool) -> Loss:
        return ChoiceLoss(exponent=1.0)

    def _choose_unit(self) -> float:
        return check_number("mu", self.mu, 1e-12, 1e12) ** 0.5
