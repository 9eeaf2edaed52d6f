"""The fit that all estimators of one map share. Each supplies its loss, and may replace the geometry or the prior."""

from copy import copy
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from embedding._estimator import TripletEstimator
from embedding._euclidean import Euclidean
from embedding._features import FeatureSpace, build_prior
from embedding._lifted_start import ROWS_PER_ITEM, Stage, draw_points, find_start
from embedding._objective import Geometry, Loss, Prior, build_objective, measure_blocks
from embedding._parameters import Parameters
from embedding._placement import Placement
from embedding._prior_choice import PriorParameters, choose_prior
from embedding._solver import (
    FINE_TOLERANCE,
    ROUGH_TOLERANCE,
    Callback,
    Solver,
    Steps,
    on_one_thread,
    orient,
    scale_by_weight,
)
from embedding._triplet_set import TripletSet
from embedding._types import Floats, Seed
from embedding._validation import check_features, check_integer, check_map, check_number

_STAGES = [Stage(extra_axes=6, max_steps=25), Stage(extra_axes=2, max_steps=25), Stage(extra_axes=1, max_steps=15)]
_SHARE_FOR_CHOOSING = 0.9
# A sharper loss must cut the objective to this share. It wins by less on sparse noisy answers too, by overfitting them.
_SHARPER_BY = 0.6


@dataclass(frozen=True)
class Fitted:
    points: Floats
    loss: Loss
    geometry: Geometry

    def compute_log_odds(self, data: TripletSet) -> Floats:
        blocks = measure_blocks(data, self.geometry, self.points[None])
        return np.concatenate([self.loss.compute_log_odds(near[0], far[0]) for _, near, far in blocks])


class SingleMap(TripletEstimator):
    n_components: int
    n_items: int | None
    penalty: float | None
    feature_share: float | None
    max_iter: int
    init: ArrayLike | None
    warm_start: bool
    callback: Callback | None
    random_state: Seed
    embedding_: Floats
    placement_: Placement | None

    _geometry: Geometry = Euclidean()

    def _build_loss(self, data: TripletSet, *, is_start: bool) -> Loss:
        """Return the loss for all rows, or for the sample of the lifted start."""
        raise NotImplementedError

    def _build_sharper_loss(self) -> Loss | None:
        """Return a loss that forgives errors less. The fit ends with it if the answers have hardly any."""
        return None

    def _get_penalty(self) -> float:
        return check_number("penalty", self.penalty, 0, 1e6)

    def _adapt_to_features(self) -> PriorParameters:
        """Return the parameters from which the search for a feature prior starts."""
        return {"penalty": self._get_penalty()}

    def _choose_unit(self) -> float:
        """Return the length in `embedding_` that is 1 to the loss and the prior."""
        return 1.0

    def fit(
        self,
        triplets: ArrayLike,
        confidence: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        *,
        features: ArrayLike | None = None,
    ) -> Self:
        """Fit triplets of shape (n, 3). `confidence` serves only to leave out ties, the rows at 0.5.

        `features` has a row of numbers for each item. Items that are in no triplet are placed by them.
        """
        return self._fit(self._check_triplets(triplets, sample_weight, features).drop_ties(confidence), features)

    def transform(self, features: ArrayLike) -> Floats:
        """Return the places that their features predict for new items, shape (n, n_components)."""
        self._check_is_fitted()
        if self.placement_ is None:
            raise ValueError("only a map that was fitted with features can place new items")
        return self.placement_.predict(check_features(features, n_features=len(self.placement_.centre)))

    def predict_proba(self, triplets: ArrayLike) -> Floats:
        """Return the probability that each row holds, shape (n,). It is above 0.5 if the map agrees with the row."""
        self._check_is_fitted()
        data = TripletSet.for_prediction(triplets, len(self.embedding_))
        return expit(Fitted(self.embedding_ / self._unit, self._loss, self._geometry).compute_log_odds(data))

    def _check_triplets(self, triplets: ArrayLike, weights: ArrayLike | None, features: ArrayLike | None) -> TripletSet:
        n_items = self.n_items if features is None else len(check_features(features, self.n_items))
        return TripletSet.check(triplets, n_items, weights)

    @on_one_thread
    def _fit(self, data: TripletSet, features: ArrayLike | None) -> Self:
        n_axes = check_integer("n_components", self.n_components, 1, data.n_items)
        unit, rng = self._choose_unit(), np.random.default_rng(self.random_state)
        start = self._find_warm_start(data.n_items, n_axes, unit, rng)
        groups = data.report_groups(places_unseen=features is not None)
        is_seen, steps = groups >= 0, Steps(self.callback)
        space, chosen = None, PriorParameters()
        if features is not None:
            table = check_features(features)
            space = FeatureSpace(table if is_seen.all() else table[is_seen])
            data = data.keep_items(is_seen)
            if start is not None:
                start = start[is_seen]
            chosen = self._choose_prior(data, space, steps, rng)
        fitted, solver = copy(self).set_params(**chosen)._fit_map(data, space, start, steps.take(1), rng)

        points = np.zeros((len(groups), n_axes))
        points[is_seen] = fitted.points if space else fitted.points[is_seen]
        # A warm start keeps its orientation, so that a map that is refitted does not turn.
        self.embedding_ = unit * (orient(points, groups) if start is None else points)
        self._loss, self._unit, self.prior_ = fitted.loss, unit, chosen
        self.placement_ = space.regress(self.embedding_[is_seen]) if space else None
        if space and not is_seen.all():
            self.embedding_[~is_seen] = self.transform(table[~is_seen])
        self.groups_, self.n_iter_, self.converged_ = groups, solver.n_steps, solver.has_converged
        return self

    def _choose_prior(
        self, data: TripletSet, space: FeatureSpace, steps: Steps, rng: np.random.Generator
    ) -> PriorParameters:
        if self.feature_share is not None:
            return {"feature_share": check_number("feature_share", self.feature_share, 0, 0.999)}

        def predict(
            parameters: PriorParameters, train: TripletSet, test: TripletSet, start: Floats | None, progress: Callback
        ) -> tuple[Floats, Floats]:
            candidate = copy(self).set_params(**parameters)
            fitted, _ = candidate._fit_map(train, space, start, progress, rng, ROUGH_TOLERANCE)
            return fitted.points, fitted.compute_log_odds(test)

        return choose_prior(predict, data, self._adapt_to_features(), Steps(steps.take(_SHARE_FOR_CHOOSING)), rng)

    def _fit_map(
        self,
        data: TripletSet,
        space: FeatureSpace | None,
        start: Floats | None,
        callback: Callback | None,
        rng: np.random.Generator,
        tolerance: float = FINE_TOLERANCE,
    ) -> tuple[Fitted, Solver]:
        max_steps = check_integer("max_iter", self.max_iter, 1)
        loss, penalty = self._build_loss(data, is_start=False), self._get_penalty()
        prior = build_prior(space, self.feature_share, penalty)
        sharper = self._build_sharper_loss()
        solver = Solver(callback, (len(_STAGES) if start is None else 0) + (2 if sharper else 1))
        if start is None:
            start = self._find_lifted_start(data, prior, solver, rng)
        objective, scale = build_objective(data, loss, self._geometry, prior), scale_by_weight(data.weigh_items())
        points, value = solver.descend(objective, start, scale, max_steps, tolerance)
        if sharper:
            had_converged = solver.has_converged
            objective = build_objective(data, sharper, self._geometry, prior)
            sharper_points, sharper_value = solver.descend(objective, points, scale, max_steps, tolerance)
            if sharper_value < _SHARPER_BY * value:
                points, loss = sharper_points, sharper
            else:
                solver.has_converged = had_converged
        solver.finish()
        return Fitted(points, loss, self._geometry), solver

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
