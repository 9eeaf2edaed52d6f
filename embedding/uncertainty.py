"""What plausible maps, such as the `draws_` of a `BayesianMap`, say about a map's positions, distances and neighbours.

`points` has the shape (n_items, k), and `draws` the shape (n_draws, n_items, k).
"""

import numpy as np

from embedding._types import Floats, Integers

__all__ = ["align_draws", "bound_distances", "estimate_covariances", "rank_nearest"]

_NORMAL_QUANTILE = 1.96
# Distances are measured for so many pairs at a time, over all draws.
_CELLS = 2**22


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
        drawn, own = _measure(draws, items[part]), _measure(points[None], items[part])[0]
        centre, reach = drawn.mean(axis=0), _NORMAL_QUANTILE * drawn.std(axis=0)
        # Noise lengthens distances, so the draws' lie above those of their mean.
        low[part], high[part] = np.clip(centre - reach, 0, own), np.maximum(centre + reach, own)
    return low, high


def rank_nearest(points: Floats, draws: Floats, n: int = 5) -> tuple[Integers, Floats]:
    """Return each item's `n` nearest items in the points, and the share of draws in which each is the nearest."""
    n_items = len(points)
    n = min(n, n_items - 1)
    neighbours, shares = np.empty((n_items, n), int), np.empty((n_items, n))
    for part in _divide(n_items, draws):
        items = np.arange(n_items)[part]
        own, drawn = _measure(points[None], items)[0], _measure(draws, items)
        own[np.arange(len(items)), items] = drawn[:, np.arange(len(items)), items] = np.inf
        neighbours[part] = own.argsort(axis=1, kind="stable")[:, :n]
        shares[part] = (drawn.argmin(axis=2)[:, :, None] == neighbours[part]).mean(axis=0)
    return neighbours, shares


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
