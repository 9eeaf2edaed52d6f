"""Fits that give one map, in which near items are alike."""

import msgspec
import numpy as np
from msgspec.structs import asdict, replace

import embedding
from tercet.analyses.base import AnnotatorArray, Array
from tercet.analyses.fits import Estimate, Fit, FitAnalysis, FitParameters, MapsFit, count_groups, sample_maps
from tercet.analyses.placement import StoredPlacement
from tercet.answers import Answers
from tercet.errors import Refusal
from tercet.methods import Method
from tercet.progress import Progress, divide_progress
from tercet.statistics.feature_fits import FeatureUse, assess_features, place_unjudged, select_unjudged
from tercet.statistics.forecast import Forecast

# With fewer, the regions show the prior and not the answers.
MIN_QUERIES_FOR_REGIONS = 50
MAX_ANSWERS_FOR_INTERVALS = 100_000


class Firmness(msgspec.Struct, frozen=True, kw_only=True):
    # The typical item's standard error, as a share of the map's radius.
    relative_error: float
    samples_annotators: bool
    # How many plausible maps the regions come from. None if an earlier version of Tercet refitted the map instead.
    n_draws: int | None = None


class SingleMap(MapsFit, frozen=True, kw_only=True, tag="map/1"):
    regions: Firmness | None = None
    # For each item, scaled so that the 95% ellipse of a normal distribution is its confidence region.
    covariances: Array | None = None
    features: FeatureUse | None = None
    # With features, for each item whether they alone placed it.
    predicted: Array | None = None
    # With features, unless an earlier version of Tercet fitted it.
    placement: StoredPlacement | None = None
    # What more answers would add. A map that is refreshed while they arrive has one, and so has Trust.
    forecast: Forecast | None = None
    # Of a refreshed map: `points @ turn` is its picture, which lies like the last. Tables are not turned.
    turn: Array | None = None

    @property
    def points(self) -> np.ndarray:
        return self.maps.values[0]


class ReliabilityMap(SingleMap, frozen=True, kw_only=True, tag="reliability-map/1"):
    reliability: AnnotatorArray | None = None
    boldness: AnnotatorArray | None = None


class Shrinkage(msgspec.Struct, frozen=True, kw_only=True):
    # The penalty on leaving the crowd's weights, or None if all stayed equal.
    shrinkage: float | None


class PersonalMap(SingleMap, frozen=True, kw_only=True, tag="personal-map/1"):
    personal: Shrinkage
    # On each axis.
    weights: AnnotatorArray | None = None


class MapAnalysis(FitAnalysis[SingleMap]):
    def run(self, answers: Answers, parameters: FitParameters, seed: int, progress: Progress) -> SingleMap:
        if parameters.regions is None:
            parameters = replace(parameters, regions=parameters.dimensions == 1 and self._can_have_intervals(answers))
        if parameters.regions and answers.weigh_queries() < MIN_QUERIES_FOR_REGIONS:
            needed = f"{MIN_QUERIES_FOR_REGIONS} different queries"
            raise Refusal(f"--regions needs answers to {needed}, not {answers.count_queries()}.")
        return super().run(answers, parameters, seed, progress)

    def _can_have_intervals(self, answers: Answers) -> bool:
        """Without taking much longer than the researcher expects."""
        if len(answers) > MAX_ANSWERS_FOR_INTERVALS:
            return False
        return self.method.select_usable(answers).weigh_queries() >= MIN_QUERIES_FOR_REGIONS

    def _cost_conclusion(self, answers: Answers, parameters: FitParameters) -> float:
        if parameters.regions:
            return 10
        return 0.3 if answers.features else 0

    def _conclude(self, fit: Fit, estimate: Estimate, progress: Progress) -> SingleMap:
        testing, sampling = divide_progress(progress, [1, 30 if fit.parameters.regions else 0])
        result = make_map(fit, estimate)
        if estimate.given.features:
            result = add_features(result, self.method, estimate, testing)
        if not fit.parameters.regions:
            return result
        posterior = sample_maps(estimate.usable, fit.n_axes, fit.seed, sampling)
        draws = embedding.uncertainty.align_draws(collect_draws(posterior, estimate), result.points)
        return add_regions(result, draws, posterior.samples_annotators_)


class ReliabilityAnalysis(MapAnalysis):
    def _conclude(self, fit: Fit, estimate: Estimate, progress: Progress) -> ReliabilityMap:
        model = estimate.model
        result = ReliabilityMap(**asdict(super()._conclude(fit, estimate, progress)))
        if not fit.has_annotators:
            return result
        return replace(
            result,
            annotators=AnnotatorArray(model.annotators_),
            reliability=AnnotatorArray(model.reliability_),
            boldness=AnnotatorArray(model.boldness_),
        )


class PersonalAnalysis(MapAnalysis):
    def _conclude(self, fit: Fit, estimate: Estimate, progress: Progress) -> PersonalMap:
        model = estimate.model
        result = PersonalMap(**asdict(make_map(fit, estimate)), personal=Shrinkage(shrinkage=model.shrinkage_))
        if not fit.has_annotators:
            return result
        return replace(result, annotators=AnnotatorArray(model.annotators_), weights=AnnotatorArray(model.weights_))


def make_map(fit: Fit, estimate: Estimate) -> SingleMap:
    result = SingleMap(**asdict(fit), maps=Array(estimate.model.embedding_[None]), n_groups=count_groups(estimate))
    if estimate.usable.features and (placement := getattr(estimate.model, "placement_", None)):
        return replace(result, placement=StoredPlacement.of_fit(placement, estimate.usable.features))
    return result


def add_features(result: SingleMap, method: Method, estimate: Estimate, progress: Progress) -> SingleMap:
    """Place the items that nobody has judged, and test what the features gave."""
    assert estimate.given.features
    items, points = place_unjudged(estimate.model, estimate.usable.items, estimate.given.features)
    n_predicted = len(items) - result.n_items
    features = assess_features(
        method, estimate.model, n_predicted, estimate.ordered, estimate.parameters, result.seed, progress
    )
    predicted = Array(np.arange(len(items)) >= result.n_items)
    return replace(result, items=Array(items), maps=Array(points[None]), predicted=predicted, features=features)


def collect_draws(posterior: "embedding.BayesianMap", estimate: Estimate) -> np.ndarray:
    """Plausible maps of the judged items, and then of those that their features place."""
    features = estimate.given.features
    unjudged = select_unjudged(features, estimate.usable.items) if features else None
    if not unjudged or not len(unjudged.items):
        return posterior.draws_
    return np.concatenate([posterior.draws_, posterior.transform_draws(unjudged.values)], axis=1)


def add_regions(result: SingleMap, draws: np.ndarray, samples_annotators: bool) -> SingleMap:
    """`draws` are plausible maps that are aligned to the result's."""
    covariances = embedding.uncertainty.estimate_covariances(result.points, draws)
    # In the axes of the picture. Over all axes, better answers would look less firm, since they reveal more of them.
    squared_errors = covariances[: result.n_items, :2, :2].trace(axis1=1, axis2=2)
    squared_radius = result.points[: result.n_items, :2].var(axis=0).sum() or 1
    firmness = Firmness(
        relative_error=float(np.sqrt(np.median(squared_errors) / squared_radius)),
        samples_annotators=bool(samples_annotators),
        n_draws=len(draws),
    )
    return replace(result, regions=firmness, covariances=Array(covariances))
