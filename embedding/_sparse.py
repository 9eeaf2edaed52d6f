"""The sparse positive similarity embedding (Hebart et al., 2020).

Two items are as similar as the dot product of their coordinates X, and people pick the most similar pair through a
softmax. The fit minimises

    -sum(w log softmax) + penalty * sum(X),    with X >= 0.
"""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from embedding import observations
from embedding._estimator import TripletEstimator
from embedding._solver import Callback, Steps, on_one_thread
from embedding._sparse_fit import FINE, ROUGH, ShuffledRows, fit_sparse
from embedding._sparse_kernel import measure_gaps
from embedding._triplet_set import TripletSet
from embedding._types import Floats, Seed
from embedding._validation import check_integer, check_number
from embedding.metrics import split_by_query

_VALIDATION_SHARE = 0.15
# The first penalties to try, over the square root of an item's answers. The noise in a gradient grows with that.
_FACTORS = (0.03, 0.06, 0.12, 0.24)
# The noise of a rough fit is a penalty in itself. Held-out likelihood shows that a fine one needs this much more.
_FOR_FINE_FIT = 1.15
_MIN_ROWS_FOR_VALIDATION = 20


class SPoSE(TripletEstimator):
    """A sparse, non-negative embedding, whose dimensions can often be named. Items are compared by dot product.

    Parameters
    ----------
    n_components : int
        The dimensions to start from. Those that the answers do not need are dropped.
    penalty : float, optional
        Weight of the L1 penalty. By default, it is chosen by the likelihood of held-out queries.
    n_init : int
        How many random starts to fit. The best one is kept, and the others show how well its dimensions reproduce.
    n_items, callback, random_state
        As for `TSPTE`.

    Attributes
    ----------
    embedding_ : array of shape (n_items, n_dimensions)
        The dimension with the largest sum is first. If none is needed, there is one of zeros.
    reproducibility_ : array of shape (n_dimensions,)
        Each dimension's highest correlation with a dimension from another start, as the mean over those starts.
    penalty_ : float
    groups_
        As for `TSPTE`.

    References
    ----------
    Martin Hebart, Charles Zheng, Francisco Pereira and Chris Baker (2020). Revealing the multidimensional mental
    representations of natural objects underlying human similarity judgements. Nature Human Behaviour 4, 1173-1185.

    Examples
    --------
    >>> odd_last = [[0, 1, 2], [0, 1, 3], [2, 3, 0], [2, 3, 1]] * 10
    >>> model = SPoSE(4, penalty=1, random_state=0).fit(odd_last, odd_one_out=True)
    >>> sorted((model.embedding_.T > 0.1).tolist())
    [[False, False, True, True], [True, True, False, False]]
    """

    def __init__(
        self,
        n_components: int = 30,
        *,
        n_items: int | None = None,
        penalty: float | None = None,
        n_init: int = 4,
        callback: Callback | None = None,
        random_state: Seed = None,
    ) -> None:
        self.n_components = n_components
        self.n_items = n_items
        self.penalty = penalty
        self.n_init = n_init
        self.callback = callback
        self.random_state = random_state

    def fit_choices(self, choices: observations.Choices, **extra: Any) -> Self:
        """Fit answers to any task. A choice among all three pairs of three items is fitted as one, not as triplets."""
        if choices.pattern == observations.CLOSEST_OF_THREE:
            return self.fit(choices.rows, choices.confidence, choices.weights, odd_one_out=True, **extra)
        return super().fit_choices(choices, **extra)

    @on_one_thread
    def fit(
        self,
        triplets: ArrayLike,
        confidence: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        *,
        odd_one_out: bool = False,
    ) -> Self:
        """Fit triplets of shape (n, 3). With `odd_one_out`, each row is one such answer, with the odd item last.

        `confidence` serves only to leave out ties, the rows at 0.5.
        """
        checked = TripletSet.check(triplets, self.n_items, sample_weight).drop_ties(confidence)
        n_axes, n_starts = check_integer("n_components", self.n_components, 1), check_integer("n_init", self.n_init, 1)
        groups, rng, steps = checked.report_groups(), np.random.default_rng(self.random_state), Steps(self.callback)
        data = ShuffledRows(checked.n_items, checked.rows, checked.weights.astype(np.float32), odd_one_out)
        data = data.select(rng.permutation(np.flatnonzero(data.weights)))
        if self.penalty is None:
            penalty = _choose_penalty(data, n_axes, Steps(steps.take(2 / (2 + n_starts))), rng)
        else:
            penalty = check_number("penalty", self.penalty, 0, 1e6)
        maps = fit_sparse(data, n_axes, [penalty] * n_starts, FINE, steps.take(1), rng)
        maps = [points * (groups >= 0)[:, None] for points in maps]
        best, *others = sorted(maps, key=lambda points: data.measure_loss(points) + penalty * points.sum())
        self.embedding_ = best.astype(float) if best.size else np.zeros((data.n_items, 1))
        matches = [match_dimensions(self.embedding_[groups >= 0], other[groups >= 0]) for other in others]
        self.reproducibility_ = np.mean(matches or [np.full(self.embedding_.shape[1], np.nan)], axis=0)
        self.penalty_, self.groups_ = penalty, groups
        return self

    def predict_proba(self, triplets: ArrayLike) -> Floats:
        """Return the probability that each row's target is found more like its closer option, shape (n,)."""
        self._check_is_fitted()
        rows = TripletSet.for_prediction(triplets, len(self.embedding_)).rows
        return expit(-measure_gaps(self.embedding_.astype(np.float32), rows)[0])


def match_dimensions(points: Floats, other: Floats) -> Floats:
    """Return each dimension's highest correlation with one of the other map's."""
    first, second = (
        centred / (np.linalg.norm(centred, axis=0) + 1e-30) for centred in (x - x.mean(axis=0) for x in (points, other))
    )
    return (first.T @ second).max(axis=1, initial=0).clip(max=1)


def _choose_penalty(data: ShuffledRows, n_axes: int, steps: Steps, rng: np.random.Generator) -> float:
    def convert(factor: float, part: ShuffledRows) -> float:
        return factor * (3 * float(part.weights.sum()) / len(np.unique(part.rows))) ** 0.5

    is_held_out = split_by_query(data.rows, _VALIDATION_SHARE, rng)
    if min(is_held_out.sum(), (~is_held_out).sum()) < _MIN_ROWS_FOR_VALIDATION:
        return convert(_FACTORS[2], data)
    train, test = data.select(~is_held_out), data.select(is_held_out)
    losses: dict[float, float] = {}

    def try_factors(factors: list[float], until: float) -> float:
        maps = fit_sparse(train, n_axes, [convert(factor, train) for factor in factors], ROUGH, steps.take(until), rng)
        losses.update(zip(factors, map(test.measure_loss, maps), strict=True))
        return min(losses, key=losses.__getitem__)

    best = try_factors(list(_FACTORS), 2 / 3)
    # Below the first factor, as for answers without noise, the second round reaches further.
    return _FOR_FINE_FIT * convert(try_factors([best / (3 if best == _FACTORS[0] else 2**0.5), best * 2**0.5], 1), data)
