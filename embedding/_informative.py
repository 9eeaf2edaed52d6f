"""The rules behind `designs.most_informative`, which were selected by replaying recorded real answers.

Answers with a confidence use expected error reduction. Plain choices say too little for that rule, and use query by
committee. So do the first queries of a study with features.
"""

import numpy as np

from embedding._committee import fit_ensemble, place_items
from embedding._error_reduction import reduce_error
from embedding._euclidean import Euclidean
from embedding._features import FeatureSpace
from embedding._geometry import compare_options
from embedding._objective import measure_blocks
from embedding._solver import on_one_thread
from embedding._triplet_set import TripletSet
from embedding._types import Floats, Integers

# A candidate's chance falls by the factor e over this share of the ranking, which keeps a batch varied.
_SOFTNESS = 0.15
# Where no map fits everyone, close calls alone bias it. So this share of the chance is spread evenly.
_EVEN_SHARE = 0.2


@on_one_thread
def choose_informative(
    rows: Integers,
    confidence: Floats,
    candidates: Integers,
    n: int,
    n_items: int,
    features: Floats | None,
    odd_one_out: bool,
    rng: np.random.Generator,
) -> Integers:
    """`confidence` is NaN for a plain choice."""
    is_decided = confidence != 0.5
    space = None if features is None else FeatureSpace(features)
    # A column of ones says no more than the choices do.
    if np.isnan(confidence).any() or (confidence[is_decided] == 1).all():
        triplets = rows[is_decided][:, [0, 1, 2, 1, 0, 2]].reshape(-1, 3) if odd_one_out else rows[is_decided]
        data = TripletSet(n_items, np.ascontiguousarray(triplets), np.ones(len(triplets)))
    else:
        data = TripletSet(n_items, rows, np.ones(len(rows)), confidence)
        if is_decided.sum() >= n_items:
            return reduce_error(place_items(data, space, rng), rows, confidence, candidates, n)
    disagreement = measure_disagreement(fit_ensemble(data, space, rng), candidates, odd_one_out)
    chances = np.exp(-np.argsort(np.argsort(-disagreement)) / (_SOFTNESS * len(disagreement)))
    chances = (1 - _EVEN_SHARE) * chances / chances.sum() + _EVEN_SHARE / len(chances)
    chances /= (1 + _count_earlier_askings(rows, candidates, odd_one_out, rng)) ** 2
    return rng.choice(len(chances), n, replace=False, p=chances / chances.sum())


def measure_disagreement(maps: Floats, candidates: Integers, odd_one_out: bool) -> Floats:
    """Return how evenly the maps split between each candidate's two likeliest answers. It is 0 at most."""
    if odd_one_out:
        # With the item that is in both of the two closest pairs as the target, those answers are a triplet's.
        opposite = sum(
            ((points[candidates[:, [1, 0, 0]]] - points[candidates[:, [2, 2, 1]]]) ** 2).sum(axis=2) for points in maps
        )
        orders = (np.argmax(opposite, axis=1)[:, None] + np.arange(3)) % 3
        candidates = np.take_along_axis(candidates, orders, axis=1)
    scores = []
    for _, near, far in measure_blocks(TripletSet.for_prediction(candidates, maps.shape[1]), Euclidean(), maps):
        log_odds = compare_options(near, far, 1)
        scores.append(-np.abs(log_odds.mean(axis=0)) / (log_odds.std(axis=0) + 1e-12))
    return np.concatenate(scores)


def _count_earlier_askings(
    rows: Integers, candidates: Integers, odd_one_out: bool, rng: np.random.Generator
) -> Integers:
    """Count each candidate's query among the answers, and among its copies that come before it in a random order."""
    both = np.concatenate([rows, candidates])
    turns = np.concatenate([np.zeros(len(rows)), 1 + rng.random(len(candidates))])
    queries = np.sort(both) if odd_one_out else np.column_stack([both[:, 0], np.sort(both[:, 1:])])
    order = np.lexsort((turns, *queries.T))
    is_first = np.diff(queries[order], axis=0, prepend=-1).any(axis=1)
    counts = np.empty(len(both), int)
    counts[order] = np.arange(len(both)) - np.flatnonzero(is_first)[is_first.cumsum() - 1]
    return counts[len(rows) :]
