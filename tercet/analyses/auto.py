"""The recommended map. Its dimensions, regions, neighbours and weights all come from one sample of plausible maps."""

from functools import partial
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import asdict, replace

from tercet.analyses.base import AnnotatorArray, Array
from tercet.analyses.fits import Estimate, Fit, FitAnalysis, FitParameters
from tercet.analyses.side_by_side import has_second_core, run_side_by_side
from tercet.analyses.single_maps import Firmness, SingleMap, add_features, add_regions, collect_draws, make_map
from tercet.answers import Answers
from tercet.methods.base import EstimatorParameters
from tercet.methods.settings import AUTO
from tercet.progress import Progress
from tercet.statistics.distances import find_nearest, measure_mean_distance
from tercet.statistics.held_out import HeldOut, score_held_out
from tercet.statistics.sizes import read_dimensions

# With fewer, a step of the sampler is so short that two threads mostly wait for each other.
MIN_ANSWERS_FOR_TWO_CORES = 50_000
# A map of guesses has a larger standard error, as a share of its radius.
MAX_CREDIBLE_ERROR = 0.4


class Dimensions(msgspec.Struct, frozen=True, kw_only=True):
    # 0 if the answers cannot tell. The map has at least two axes, and may keep weak ones too.
    n_supported: int
    # How many the plausible maps had.
    n_sampled: int
    # For each axis of the map, over the judged items.
    variance_shares: list[float]


class Neighbours(msgspec.Struct, frozen=True, kw_only=True):
    """As `statistics.distances.Nearest`, with distances in units of the mean distance."""

    rows: Array
    probabilities: Array
    low: Array
    high: Array


class AutoMap(SingleMap, frozen=True, kw_only=True, tag="auto-map/1"):
    regions: Firmness
    covariances: Array
    # Plausible maps that are aligned to the map, of shape (n_draws, n_items, n_axes).
    draws: Array
    dimensions: Dimensions
    # For each item, a number that it shares with those to which its distance is known.
    groups: Array
    mean_distance: float
    neighbours: Neighbours
    # How far each person follows the map, from 0 to 1.
    reliability: AnnotatorArray | None = None

    @property
    def n_axes(self) -> int:
        return len(self.dimensions.variance_shares)


class AutoAnalysis(FitAnalysis[AutoMap]):
    def run(self, answers: Answers, parameters: FitParameters, seed: int, progress: Progress) -> AutoMap:
        if parameters.dimensions == AUTO:
            parameters = replace(parameters, dimensions=None)
        return super().run(answers, parameters, seed, progress)

    def _fit_and_test(
        self, usable: Answers, answers: Answers, parameters: EstimatorParameters, seed: int, progress: Progress
    ) -> tuple[Any, EstimatorParameters, HeldOut]:
        if len(usable) < MIN_ANSWERS_FOR_TWO_CORES or not has_second_core():
            return super()._fit_and_test(usable, answers, parameters, seed, progress)
        model, held_out = run_side_by_side(
            partial(self.method.fit, usable, parameters),
            partial(score_held_out, self.method, answers, parameters, seed),
            progress,
        )
        return model, parameters, held_out

    def _cost_conclusion(self, answers: Answers, parameters: FitParameters) -> float:
        return 2 if answers.features else 0

    def _conclude(self, fit: Fit, estimate: Estimate, progress: Progress) -> AutoMap:
        result = make_map(fit, estimate)
        if estimate.given.features:
            result = add_features(result, self.method, estimate, progress)
        return add_uncertainty(result, estimate)


def add_uncertainty(result: SingleMap, estimate: Estimate) -> AutoMap:
    """`estimate` holds the `BayesianMap` that gave the map."""
    model, points, draws = estimate.model, result.points, collect_draws(estimate.model, estimate)
    # Features link all items, also those that no answers do.
    groups = np.zeros(len(points), dtype=int) if result.features else model.groups_
    mean_distance, nearest = measure_mean_distance(points, groups), find_nearest(points, draws, groups)

    variances = model.embedding_.var(axis=0)
    total = variances.sum() or 1
    result = add_regions(result, draws, model.samples_annotators_)
    choice = read_dimensions(model, estimate.usable)
    choice = replace(choice, is_conclusive=choice.is_conclusive and _is_credible(result))
    if result.parameters.dimensions is None:
        result = replace(result, evidence=choice)
    found = AutoMap(
        **asdict(result),
        draws=Array(draws),
        dimensions=Dimensions(
            n_supported=choice.best if choice.is_conclusive else 0,
            n_sampled=len(choice.reliabilities),
            variance_shares=(variances / total).tolist(),
        ),
        groups=Array(groups),
        mean_distance=mean_distance,
        neighbours=Neighbours(
            rows=Array(nearest.rows),
            probabilities=Array(nearest.probabilities),
            low=Array(nearest.low / mean_distance),
            high=Array(nearest.high / mean_distance),
        ),
    )
    if not result.has_annotators:
        return found
    return replace(found, annotators=AnnotatorArray(model.annotators_), reliability=AnnotatorArray(model.reliability_))


def _is_credible(result: SingleMap) -> bool:
    """A map's dimensions count only if it predicts answers. Few items leave too few queries for that test."""
    if result.held_out:
        return result.held_out.verdict == "above_chance"
    return bool(result.regions and result.regions.relative_error < MAX_CREDIBLE_ERROR)
