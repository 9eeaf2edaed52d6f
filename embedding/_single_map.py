"""The fit that all estimators of one map share. Each supplies its loss, and may replace the geometry or the prior."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.utils.validation import check_is_fitted

from embedding._estimator import TripletEstimator
from embedding._euclidean import Euclidean
from embedding._lifted_start import ROWS_PER_ITEM, Stage, draw_points, find_start
from embedding._objective import Geometry, Loss, Prior, Ridge, build_objective, measure_blocks
from embedding._parameters import Parameters
from embedding._solver import FINE_TOLERANCE, Callback, Solver, on_one_thread, orient, scale_by_weight
from embedding._triplet_set import TripletSet
from embedding._types import Floats, Seed
from embedding._validation import check_integer, check_map, check_number

_STAGES = [Stage(extra_axes=6, max_steps=25), Stage(extra_axes=2, max_steps=25), Stage(extra_axes=1, max_steps=15)]


class SingleMap(TripletEstimator):
    n_components: int
    n_items: int | None
    penalty: float | None
    max_iter: int
    init: ArrayLike | None
    warm_start: bool
    callback: Callback | None
    random_state: Seed
    embedding_: Floats

    _geometry: Geometry = Euclidean()

    def _build_loss(self, data: TripletSet, *, is_start: bool) -> Loss:
        """Return the loss for all rows, or for the sample of the lifted start."""
        raise NotImplementedError

    def _build_prior(self) -> Prior:
        return Ridge(check_number("penalty", self.penalty, 0, 1e6))

    def _choose_unit(self) -> float:
        """Return the length in `embedding_` that is 1 to the loss and the prior."""
        return 1.0

    def fit(
        self, triplets: ArrayLike, confidence: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Fit triplets of shape (n, 3). `confidence` serves only to leave out ties, the rows at 0.5."""
        return self._fit(TripletSet.check(triplets, self.n_items, sample_weight).drop_ties(confidence))

    def predict_proba(self, triplets: ArrayLike) -> Floats:
        """Return the probability that each row holds, shape (n,). It is above 0.5 if the map agrees with the row."""
        check_is_fitted(self)
        data = TripletSet.for_prediction(triplets, len(self.embedding_))
        blocks = measure_blocks(data, self._geometry, self.embedding_[None] / self._unit)
        return np.concatenate([expit(self._loss.compute_log_odds(near[0], far[0])) for _, near, far in blocks])

    @on_one_thread
    def _fit(self, data: TripletSet) -> Self:
        n_axes = check_integer("n_components", self.n_components, 1, data.n_items)
        max_steps = check_integer("max_iter", self.max_iter, 1)
        loss, prior, unit = self._build_loss(data, is_start=False), self._build_prior(), self._choose_unit()
        rng = np.random.default_rng(self.random_state)
        given = self._find_warm_start(data.n_items, n_axes, unit, rng)
        groups = data.report_groups()
        solver = Solver(self.callback, len(_STAGES) + 1 if given is None else 1)
        start = self._find_lifted_start(data, prior, solver, rng) if given is None else given
        objective, scale = build_objective(data, loss, self._geometry, prior), scale_by_weight(data.weigh_items())
        points, _ = solver.descend(objective, start, scale, max_steps, FINE_TOLERANCE)
        solver.finish()

        # A warm start keeps its orientation, so that a map that is refitted does not turn.
        self.embedding_ = unit * (orient(points, groups) if given is None else points * (groups >= 0)[:, None])
        self._loss, self._unit = loss, unit
        self.groups_, self.n_iter_, self.converged_ = groups, solver.n_steps, solver.has_converged
        return self

    def _find_warm_start(self, n_items: int, n_axes: int, unit: float, rng: np.random.Generator) -> Floats | None:
        given = self.embedding_ if self.warm_start and hasattr(self, "embedding_") else self.init
        if given is None:
            return None
        points = check_map(given, "init")
        if len(points) > n_items or points.shape[1] != n_axes:
            raise ValueError(f"the start has shape {points.shape}, but the map has shape {(n_items, n_axes)}")
        # New items start near the centre. Coinciding points would have no gradient to part them.
        start = rng.normal(0, 1e-4, (n_items, n_axes))
        start[: len(points)] += points / unit
        return start

    def _find_lifted_start(self, data: TripletSet, prior: Prior, solver: Solver, rng: np.random.Generator) -> Floats:
        sample = data.sample(ROWS_PER_ITEM, rng)
        objective = build_objective(sample, self._build_loss(sample, is_start=True), self._geometry, prior)
        scale = scale_by_weight(sample.weigh_items())

        def descend(start: Parameters, stage: Stage) -> tuple[Parameters, float]:
            points, value = solver.descend(objective, start.points, scale, stage.max_steps)
            return Parameters(points), value

        start = Parameters(draw_points((data.n_items, self.n_components), _STAGES, rng))
        return find_start(start, _STAGES, descend)[0].points
