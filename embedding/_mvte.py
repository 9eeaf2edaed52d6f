"""Multiview triplet embedding (Amid and Ukkonen, 2015).

It alternates between sharing each triplet among the maps by `multiview.indicators`, z, and minimising

    -sum over maps and triplets of (w z log q) + penalty * |X|^2.

For t-MVTE, q is as in t-STE and the penalty is (degrees of freedom + 1) / 20. For MVTE, q uses the Gaussian kernel
exp(-squared distance) and the penalty is 0.1. The published objective has no penalty, and ignores a triplet that no
map satisfies; here all maps share such a triplet equally.

A map learns nothing from a triplet that only other maps satisfy, so the alternation cannot repair a poor start.
It therefore starts from a fitted mixture of maps.
"""

from dataclasses import replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from embedding._estimator import TripletEstimator, choose_exponent
from embedding._euclidean import Euclidean
from embedding._geometry import compare_options, compute_ratios, share_by_ratio
from embedding._kernel import GAUSSIAN
from embedding._losses import ChoiceLoss
from embedding._mixture_fit import count_stages, fit_mixture
from embedding._objective import Ridge, build_objective, measure_blocks
from embedding._solver import Callback, Objective, Solver, on_one_thread, orient, scale_by_weight
from embedding._supported_axes import N_TEST_STARTS, count_supported_axes, list_sizes_to_test, pad_axes
from embedding._triplet_set import TripletSet
from embedding._types import Floats, Seed
from embedding._validation import check_integer

_PENALTY = 0.1
_MIXTURE_STEPS = 100
_ROUND_STEPS = 10
_TOLERANCE = 1e-3


class MVTE(TripletEstimator):
    """Several maps from plain choices, one for each attribute that annotators compared by.

    The functions in `embedding.multiview` analyse the result.

    Parameters
    ----------
    n_maps : int
    n_components : int
        Dimensions of each map. Beyond two, those that do not help to predict held-out answers stay at 0.
    heavy_tailed : bool
        True gives t-MVTE, with Student's kernel; False gives MVTE, with the Gaussian.
    degrees_of_freedom : float, optional
        For t-MVTE only. By default one more than the dimensions in use; with t-STE's heavier tail, the alternation
        distorts good maps.
    n_init : int
        The most random starts of the initial mixture, as for `AnnotatorMixture`.
    max_iter : int
        The maximum number of rounds of the alternation.
    n_items, callback, random_state
        As for `TSPTE`.

    Attributes
    ----------
    embeddings_ : array of shape (n_maps, n_items, n_components)
        The most used map first.
    shares_ : array of shape (n_maps,)
        The share of the triplets assigned to each map.
    groups_, n_iter_, converged_
        As for `TSPTE`.

    References
    ----------
    Ehsan Amid and Antti Ukkonen (2015). Multiview triplet embedding: learning attributes in multiple maps. Proceedings
    of the 32nd International Conference on Machine Learning, PMLR 37.

    Examples
    --------
    >>> MVTE(n_maps=2, random_state=0).fit([[0, 1, 2], [0, 2, 1], [3, 1, 2]]).embeddings_.shape
    (2, 4, 2)
    """

    def __init__(
        self,
        n_maps: int = 2,
        n_components: int = 2,
        *,
        heavy_tailed: bool = True,
        n_items: int | None = None,
        degrees_of_freedom: float | None = None,
        n_init: int = 10,
        max_iter: int = 20,
        callback: Callback | None = None,
        random_state: Seed = None,
    ) -> None:
        self.n_maps = n_maps
        self.n_components = n_components
        self.heavy_tailed = heavy_tailed
        self.n_items = n_items
        self.degrees_of_freedom = degrees_of_freedom
        self.n_init = n_init
        self.max_iter = max_iter
        self.callback = callback
        self.random_state = random_state

    @on_one_thread
    def fit(
        self, triplets: ArrayLike, confidence: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Fit triplets of shape (n, 3). `confidence` serves only to leave out ties, the rows at 0.5."""
        data = TripletSet.check(triplets, self.n_items, sample_weight).drop_ties(confidence)
        shape = (
            check_integer("n_maps", self.n_maps, 1),
            check_integer("n_components", self.n_components, 1, data.n_items),
        )
        n_starts, max_rounds = check_integer("n_init", self.n_init, 1), check_integer("max_iter", self.max_iter, 1)
        if self.heavy_tailed not in (True, False):
            raise ValueError(f"heavy_tailed must be True or False, not {self.heavy_tailed!r}")
        groups = data.report_groups()
        n_test_stages = len(list_sizes_to_test(data, shape)) * (count_stages(N_TEST_STARTS) + max_rounds)
        solver = Solver(self.callback, n_test_stages + count_stages(n_starts) + max_rounds)

        def fit_maps(rows: TripletSet, n_axes: int, n_starts: int, rng: np.random.Generator) -> tuple[Floats, bool]:
            exponent = self._choose_exponent(n_axes)
            start = fit_mixture(rows, (shape[0], n_axes), n_starts, _MIXTURE_STEPS, solver, rng, learns_salience=False)
            return _alternate(rows, start.points / (exponent or 1) ** 0.5, exponent, max_rounds, solver)

        def predict(train: TripletSet, test: TripletSet, n_axes: int, rng: np.random.Generator) -> Floats:
            maps, _ = fit_maps(train, n_axes, N_TEST_STARTS, rng)
            return _predict(test, maps, _measure_shares(train, maps), self._choose_exponent(n_axes))

        rng = np.random.default_rng(self.random_state)
        as_one = replace(data, annotators=np.zeros(len(data.rows), np.int32))
        n_axes = count_supported_axes(predict, as_one, shape, rng)
        self._exponent = self._choose_exponent(n_axes)
        maps, self.converged_ = fit_maps(as_one, n_axes, n_starts, rng)
        solver.finish()

        shares = _measure_shares(data, maps)
        order = np.argsort(-shares, kind="stable")
        self.embeddings_ = pad_axes(np.array([orient(points, groups) for points in maps[order]]), shape[1])
        self.shares_, self.groups_, self.n_iter_ = shares[order], groups, solver.n_steps
        return self

    def predict_proba(self, triplets: ArrayLike) -> Floats:
        """Return the probability that each row holds for someone who picks a map by `shares_`, shape (n,)."""
        self._check_is_fitted()
        data = TripletSet.for_prediction(triplets, self.embeddings_.shape[1])
        return _predict(data, self.embeddings_, self.shares_, self._exponent)

    def _choose_exponent(self, n_axes: int) -> float:
        exponent = choose_exponent(self.degrees_of_freedom, usual=n_axes + 1)
        return exponent if self.heavy_tailed else GAUSSIAN


def _alternate(data: TripletSet, maps: Floats, exponent: float, max_rounds: int, solver: Solver) -> tuple[Floats, bool]:
    """Return the maps, and whether they converged."""
    scale, last_loss = scale_by_weight(data.weigh_items() / len(maps)), np.inf
    for _ in range(max_rounds):
        maps, loss = solver.descend(build_round_objective(data, maps, exponent), maps, scale, _ROUND_STEPS)
        if solver.is_stopped or abs(last_loss - loss) < _TOLERANCE * loss:
            return maps, not solver.is_stopped
        last_loss = loss
    return maps, False


def _predict(data: TripletSet, maps: Floats, shares: Floats, exponent: float) -> Floats:
    blocks = measure_blocks(data, Euclidean(), maps)
    return np.concatenate([shares @ expit(compare_options(near, far, exponent)) for _, near, far in blocks])


def _measure_shares(data: TripletSet, maps: Floats) -> Floats:
    return _share_weights(data, maps).sum(axis=1) / data.weights.sum()


def _share_weights(data: TripletSet, maps: Floats) -> Floats:
    """Return each row's weight times its `multiview.indicators`, shape (n_maps, n_rows)."""
    blocks = measure_blocks(data, Euclidean(), maps)
    return np.hstack([block.weights * share_by_ratio(compute_ratios(near, far)) for block, near, far in blocks])


def build_round_objective(data: TripletSet, maps: Floats, exponent: float) -> Objective:
    """Return the objective with the indicators of these maps held fixed."""
    shares = _share_weights(data, maps)
    loss, prior = ChoiceLoss(exponent), Ridge(_PENALTY * (exponent or 1))
    parts = [build_objective(replace(data, weights=weights), loss, Euclidean(), prior) for weights in shares]

    def objective(moved: Floats) -> tuple[float, Floats]:
        values, gradients = zip(*(part(points) for part, points in zip(parts, moved, strict=True)), strict=True)
        return sum(values), np.array(gradients)

    return objective
