"""How many axes several maps can use without overfitting.

Several maps in many dimensions can fit any noise, and no fixed penalty suits both weak and strong answers. So a fifth
of the answers is held out, and larger maps are tried for as long as they predict it better.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.special import logit

from embedding._prior_choice import score_log_odds
from embedding._triplet_set import TripletSet
from embedding._types import Floats
from embedding.metrics import group_by_query

# Fits the first rows with this many axes, and returns the probability that each of the second holds.
Predict = Callable[[TripletSet, TripletSet, int, np.random.Generator], Floats]

# The random starts of a fit that is only tested.
N_TEST_STARTS = 3
# Maps always get this many, so that they can be drawn.
_FEWEST_AXES = 2
# With this many rows for each coordinate, an axis of noise costs too little to be worth a test.
_AMPLE_ROWS = 200
_N_FOLDS = 5
# The search ends after this many sizes in a row that were no better.
_PATIENCE = 2


def list_sizes_to_test(data: TripletSet, shape: tuple[int, int]) -> list[int]:
    """`shape` is the number of maps and the most axes in each. The list is empty if that needs no test."""
    n_maps, most = shape
    if most <= _FEWEST_AXES or len(data.rows) >= _AMPLE_ROWS * n_maps * most * data.n_items:
        return []
    sizes = [_FEWEST_AXES]
    while sizes[-1] < most:
        sizes.append(min(most, sizes[-1] + max(1, sizes[-1] // 3)))
    return sizes


def count_supported_axes(predict: Predict, data: TripletSet, shape: tuple[int, int], rng: np.random.Generator) -> int:
    if not (sizes := list_sizes_to_test(data, shape)):
        return shape[1]
    # Its own stream, so that maps which keep two axes are the very maps of a fit in two dimensions.
    rng, sets = rng.spawn(1)[0], group_by_query(data.rows)
    is_tested = (rng.permutation(sets.max() + 1) % _N_FOLDS == 1)[sets]
    train, test = (data.select(np.flatnonzero(rows & (data.weights > 0))) for rows in (~is_tested, is_tested))
    test = test.select(np.flatnonzero(np.isin(test.annotators, train.annotators)))
    if not len(test.rows):
        return sizes[0]
    # A plain choice among confidences is stored as 0.
    test = replace(test, confidence=np.where(test.confidence > 0, test.confidence, 1))
    test_sets = group_by_query(test.rows)

    def score_sets(n_axes: int) -> Floats:
        log_odds = logit(predict(train, test, n_axes, rng).clip(1e-9, 1 - 1e-9))
        return np.bincount(test_sets, score_log_odds(log_odds, test)).astype(float)

    best, best_scores = sizes[0], score_sets(sizes[0])
    for size in sizes[1:]:
        scores = score_sets(size)
        gains = scores - best_scores
        if gains.mean() > gains.std() / len(gains) ** 0.5:
            best, best_scores = size, scores
        elif sizes.index(size) - sizes.index(best) == _PATIENCE:
            break
    return best


def pad_axes(maps: Floats, n_axes: int) -> Floats:
    return np.pad(maps, [(0, 0), (0, 0), (0, n_axes - maps.shape[2])])
