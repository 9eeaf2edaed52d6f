"""What plausible maps, such as the `draws_` of a `BayesianMap`, say about a map's positions, distances and neighbours.

`points` has the shape (n_items, k), and `draws` the shape (n_draws, n_items, k).
"""

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from embedding._types import Floats, Integers

__all__ = ["align_draws", "bound_distances", "bound_pairs", "estimate_covariances", "rank_nearest"]

_NORMAL_QUANTILE = 1.96
# Distances are measured for so many pairs at a time, over all draws.
_CELLS = 2**22
_N_CANDIDATES = 100


def find_turns(draws: Floats, points: Floats) -> Floats:
    """Return the rotation or reflection that brings each centred draw closest to the points."""
    left, _, right = np.linalg.svd(draws.transpose(0, 2, 1) @ points)
    return left @ right


def align_draws(draws: Floats, points: Floats) -> Floats:
    """Return the draws turned, moved and resized to lie on the points.

    Their mean is given the points' size. The best-fitting size would shrink an unrelated map to a dot.
    """
    centre = points.mean(axis=0)
    centred = draws - draws.mean(axis=1, keepdims=True)
    turned = centred @ find_turns(centred, points - centre)
    factor = np.linalg.norm(points - centre) / (np.linalg.norm(turned.mean(axis=0)) + 1e-30)
    return (factor * turned + centre).astype(np.float32)


def estimate_covariances(points: Floats, draws: Floats) -> Floats:
    """Return each item's covariance, shape (n_items, k, k). Its normal 95% ellipse is the item's confidence region."""
    deviations = (draws - points).transpose(1, 0, 2)
    return deviations.transpose(0, 2, 1) @ deviations / len(draws)


def bound_distances(points: Floats, draws: Floats, rows: slice = slice(None)) -> tuple[Floats, Floats]:
    """Return the low and high ends of the 95% intervals, for these rows of the square table of distances."""
    items = np.arange(len(points))[rows]
    low, high = np.empty((2, len(items), len(points)))
    for part in _divide(len(items), draws):
        low[part], high[part] = _bound(cdist(points[items[part]], points), _measure(draws, items[part]))
    return low, high


def bound_pairs(points: Floats, draws: Floats, first: Integers, second: Integers) -> tuple[Floats, Floats]:
    """As `bound_distances`, for the pairs in two arrays of item numbers that broadcast."""
    own, *drawn = (np.linalg.norm(plausible[first] - plausible[second], axis=-1) for plausible in [points, *draws])
    return _bound(own, np.array(drawn))


def _bound(own: Floats, drawn: Floats) -> tuple[Floats, Floats]:
    reach = _NORMAL_QUANTILE * drawn.std(axis=0)
    return np.maximum(own - reach, 0), own + reach


def rank_nearest(points: Floats, draws: Floats, n: int = 5) -> tuple[Integers, Floats]:
    """Return each item's `n` nearest items in the points, and the share of draws in which each is the nearest."""
    n_items = len(points)
    items = np.arange(n_items)[:, None]
    # An item's nearest in a draw is nearly always among these. An item comes first among its own, unless it has a twin.
    found = KDTree(points).query(points, min(n_items, max(n, _N_CANDIDATES) + 1))[1]
    candidates = np.take_along_axis(found, (found == items).argsort(axis=1, kind="stable")[:, :-1], axis=1)
    wins = np.zeros(candidates.shape)
    for plausible in draws:
        gaps = plausible[candidates] - plausible[:, None]
        wins[items[:, 0], np.einsum("ica,ica->ic", gaps, gaps).argmin(axis=1)] += 1
    return candidates[:, :n], wins[:, :n] / len(draws)


def _divide(n_rows: int, draws: Floats) -> list[slice]:
    step = max(1, _CELLS // (len(draws) * draws.shape[1]))
    return [slice(start, start + step) for start in range(0, n_rows, step)]


def _measure(maps: Floats, items: Integers) -> Floats:
    """Return the distances from these items to all, shape (n_maps, len(items), n_items)."""
    lengths = np.square(maps).sum(axis=2)
    squares = -2 * maps[:, items] @ maps.transpose(0, 2, 1)
    squares += lengths[:, items, None]
    squares += lengths[:, None]
    squares[:, np.arange(len(items)), items] = 0
    return np.sqrt(squares.clip(min=0, out=squares), out=squares)
