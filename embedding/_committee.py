"""A committee of maps that are all plausible given the answers so far.

Each member minimises the usual objective, but with random weights on the answers and with the prior's centre drawn from
the prior itself. That approximates drawing from the posterior: an item with few answers moves a lot between members,
and with features it moves along with the items that look like it.
"""

from dataclasses import dataclass, replace

import numpy as np

from embedding._euclidean import Euclidean
from embedding._features import FeatureSpace, build_prior
from embedding._objective import build_objective
from embedding._prior_choice import score_log_odds
from embedding._single_map import Fitted
from embedding._solver import ROUGH_TOLERANCE, Solver, project, scale_by_weight
from embedding._triplet_set import TripletSet
from embedding._tste import TSPTE, TSTE
from embedding._types import Floats
from embedding.metrics import split_by_query

SIZE = 16
_STEPS_PER_MEMBER = 30
_DEGREES_OF_FREEDOM = 3
_DIMENSIONS = (2, 3, 4, 6)
# With features, while there are too few answers to test.
_FIRST_DIMENSIONS = 4
_MIN_TESTS = 40
# A large study's map is firm long before it has more answers per item than this.
_ROWS_PER_ITEM = 400


@dataclass(frozen=True)
class _Prior:
    penalty: float
    feature_share: float = 0


_PLAIN, _WITH_FEATURES = _Prior(0.5), _Prior(2, 0.95)


def fit_ensemble(data: TripletSet, space: FeatureSpace | None, rng: np.random.Generator) -> Floats:
    """Return the members' maps, shape (SIZE, n_items, n_axes). With features, `data` may have no rows."""
    if not len(data.rows):
        return np.array(
            [_draw_prior(_WITH_FEATURES, space, (data.n_items, _FIRST_DIMENSIONS), rng) for _ in range(SIZE)]
        )
    data = data.sample(_ROWS_PER_ITEM, rng)
    prior, start = _choose_model(data, space, rng)
    central = _fit(data, prior, space, start.shape[1], start, rng)
    penalise = build_prior(space, prior.feature_share, prior.penalty)
    scale = scale_by_weight(data.weigh_items())

    def fit_member() -> Floats:
        centre = _draw_prior(prior, space, start.shape, rng)
        weighted = replace(data, weights=rng.exponential(size=len(data.rows)))
        objective = build_objective(weighted, central.loss, Euclidean(), lambda points: penalise(points - centre))
        return Solver(None, 1).descend(objective, central.points, scale, _STEPS_PER_MEMBER)[0]

    return np.array([fit_member() for _ in range(SIZE)])


def place_items(data: TripletSet, space: FeatureSpace | None, rng: np.random.Generator) -> Floats:
    """Return one t-SPTE map with one degree of freedom, in the number of dimensions that the answers support."""
    prior, rough = _choose_model(data.sample(_ROWS_PER_ITEM, rng), space, rng)
    model = TSPTE(rough.shape[1], degrees_of_freedom=1, feature_share=prior.feature_share)
    points = model._fit_map(data, space, None, None, rng)[0].points
    if prior.feature_share:
        return points
    # A fit leaves unseen items at the centre, where they would look settled. They could be anywhere.
    return np.where(data.weigh_items()[:, None] > 0, points, rng.normal(0, points.std(), points.shape))


def _choose_model(data: TripletSet, space: FeatureSpace | None, rng: np.random.Generator) -> tuple[_Prior, Floats]:
    """Return the prior, and a rough map in the number of dimensions, that best predict held-out answers."""
    priors = [_WITH_FEATURES, _PLAIN] if space else [_PLAIN]
    is_held_out = split_by_query(data.rows, 0.2, rng)
    if is_held_out.sum() < _MIN_TESTS or len(data.rows) < 2 * data.n_items:
        return priors[0], _fit(data, priors[0], space, _FIRST_DIMENSIONS if space else 2, None, rng).points
    train, test = (data.select(np.flatnonzero(rows)) for rows in (~is_held_out, is_held_out))
    models = []
    for prior in priors:
        fitted = _fit(train, prior, space, _DIMENSIONS[-1], None, rng)
        models += [(prior, replace(fitted, points=project(fitted.points, n_axes))) for n_axes in _DIMENSIONS]
    scores = np.array([score_log_odds(fitted.compute_log_odds(test), test) for _, fitted in models])
    gaps = scores[scores.sum(axis=1).argmax()] - scores
    # Of those within a standard error of the best, the one with the fewest dimensions.
    close = np.flatnonzero(gaps.mean(axis=1) <= gaps.std(axis=1) / len(test.rows) ** 0.5)
    prior, best = models[min(close, key=lambda number: (number % len(_DIMENSIONS), gaps[number].sum()))]
    return prior, best.points


def _fit(
    data: TripletSet,
    prior: _Prior,
    space: FeatureSpace | None,
    n_axes: int,
    start: Floats | None,
    rng: np.random.Generator,
) -> Fitted:
    estimator = TSPTE if len(data.confidence) else TSTE
    model = estimator(
        n_axes, degrees_of_freedom=_DEGREES_OF_FREEDOM, penalty=prior.penalty, feature_share=prior.feature_share
    )
    return model._fit_map(data, space, start, None, rng, ROUGH_TOLERANCE)[0]


def _draw_prior(prior: _Prior, space: FeatureSpace | None, shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
    points = (1 - prior.feature_share) ** 0.5 * rng.normal(size=shape)
    if space:
        points += prior.feature_share**0.5 * space.scores @ rng.normal(size=(space.scores.shape[1], shape[1]))
    return points / (2 * prior.penalty) ** 0.5
