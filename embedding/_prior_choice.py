"""Choosing the strength of the feature prior by cross-validation.

A strong prior shrinks a map, which makes it timid but not wrong. So a candidate is scored by its held-out likelihood
after its log odds have been multiplied by the best factor. That ranks candidates as accuracy does, with less noise.
"""

from collections.abc import Callable
from typing import TypedDict

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_expit

from embedding._solver import Callback, Steps
from embedding._triplet_set import TripletSet
from embedding._types import Floats
from embedding.metrics import group_by_query


class PriorParameters(TypedDict, total=False):
    """Those of an estimator's parameters that its features decide."""

    feature_share: float
    penalty: float
    degrees_of_freedom: float


# Fits the first rows with these parameters, from a start if there is one. Returns the map and the others' log odds.
Predict = Callable[[PriorParameters, TripletSet, TripletSet, Floats | None, Callback], tuple[Floats, Floats]]

_N_FOLDS = 5
# Folds are tested until they hold this many rows, so a large study tests only one.
_ENOUGH_TESTS = 5_000
# In standard errors, by how much features must beat the fit without them.
_MARGIN = 2
_WITHOUT_FEATURES = PriorParameters(feature_share=0.0)
# The share, and the factor on the penalty. The others start from the first one's map.
_CANDIDATES = [(0.95, 3), (0.95, 1), (0.95, 10), (0.95, 30), (0.5, 3), (0.5, 10), (0.995, 1), (0.995, 3)]


def choose_prior(
    predict: Predict, data: TripletSet, base: PriorParameters, steps: Steps, rng: np.random.Generator
) -> PriorParameters:
    """Return an estimator's parameters. Unless the features predict better, they are those of a fit without them."""
    data = data.select(np.flatnonzero(data.weights))
    sets = group_by_query(data.rows)
    if sets.max() < _N_FOLDS:
        return _WITHOUT_FEATURES
    folds = (rng.permutation(sets.max() + 1) % _N_FOLDS)[sets]
    n_folds = min(_N_FOLDS, 1 + int(np.searchsorted(np.bincount(folds).cumsum(), _ENOUGH_TESTS)))
    candidates: list[PriorParameters] = [
        {**base, "feature_share": share, "penalty": round(factor * base["penalty"], 9)} for share, factor in _CANDIDATES
    ]
    candidates.append(_WITHOUT_FEATURES)
    log_odds = np.zeros((len(candidates), len(sets)))
    for fold in range(n_folds):
        train, test = (data.select(np.flatnonzero(rows)) for rows in (folds != fold, folds == fold))
        first: Floats | None = None
        for number, candidate in enumerate(candidates):
            progress = steps.take((fold + (number + 1) / len(candidates)) / n_folds)
            start = first if candidate["feature_share"] else None
            points, log_odds[number, folds == fold] = predict(candidate, train, test, start, progress)
            first = points if first is None else first
            if steps.is_stopped:
                return _WITHOUT_FEATURES
    tested = np.flatnonzero(folds < n_folds)
    test = data.select(tested)
    scores = np.array([score_log_odds(of_candidate[tested], test) for of_candidate in log_odds])
    best = scores.sum(axis=1).argmax()
    # The best of several always looks a little better than it is.
    gains = np.bincount(np.unique(sets[tested], return_inverse=True)[1], scores[best] - scores[-1])
    return candidates[best] if gains.mean() > _MARGIN * gains.std() / len(gains) ** 0.5 else _WITHOUT_FEATURES


def score_log_odds(log_odds: Floats, test: TripletSet) -> Floats:
    """Return each row's weighted log-likelihood."""
    held = test.confidence if len(test.confidence) else 1
    standard = log_odds / (np.abs(log_odds).mean() + 1e-300)

    def score_rows(factor: float) -> Floats:
        return test.weights * (held * log_expit(factor * standard) + (1 - held) * log_expit(-factor * standard))

    return score_rows(minimize_scalar(lambda factor: -score_rows(factor).sum(), bounds=(0, 50)).x)
