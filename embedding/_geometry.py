"""What a finished map says about triplets."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import expit

from embedding._types import Floats, Integers

_CHUNK = 2**16
_TINY = 1e-100


def measure_options(points: Floats, rows: Integers) -> tuple[Floats, Floats]:
    """Return the squared distances from each target to its closer and its farther option."""
    squares = np.empty((2, len(rows)))
    for start in range(0, len(rows), _CHUNK):
        chunk = rows[start : start + _CHUNK]
        targets = points.take(chunk[:, 0], axis=0)
        for side in (0, 1):
            gaps = targets - points.take(chunk[:, side + 1], axis=0)
            squares[side, start : start + _CHUNK] = np.einsum("ij,ij->i", gaps, gaps)
    return squares[0], squares[1]


def compute_ratios(near: Floats, far: Floats) -> Floats:
    """Return the farther option's distance over the closer one's, which is 1 if both are 0."""
    return np.sqrt((far + _TINY) / (near + _TINY))


def share_by_ratio(ratios: Floats) -> Floats:
    """Share each triplet among the maps that satisfy it, or else among all. The shape is (n_maps, n_rows)."""
    shares = ratios * (ratios > 1) + _TINY
    shares /= shares.sum(axis=0)
    return shares


def compare_options(near: Floats, far: Floats, exponent: float) -> Floats:
    """Return the log odds of the closer option under Student's kernel. Exponent 0 stands for the Gaussian kernel."""
    return exponent * (np.log1p(far) - np.log1p(near)) if exponent else far - near


def compute_log_odds(points: Floats, rows: Integers, exponent: float) -> Floats:
    return compare_options(*measure_options(points, rows), exponent)


def compute_probability(points: Floats, rows: Integers, exponent: float) -> Floats:
    return expit(compute_log_odds(points, rows, exponent))


def rank_neighbours(points: Floats) -> Iterator[Integers]:
    """Yield, for a few items at a time, every item's rank by distance from each. An item itself has rank 0."""
    step = max(1, 2**20 // len(points))
    for start in range(0, len(points), step):
        distances = cdist(points[start : start + step], points)
        np.fill_diagonal(distances[:, start:], -1)
        ranks = np.empty(distances.shape, dtype=np.intp)
        np.put_along_axis(ranks, distances.argsort(axis=1, kind="stable"), np.arange(len(points)), axis=1)
        yield ranks
