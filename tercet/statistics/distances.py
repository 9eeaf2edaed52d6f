"""The distances between a map's items, and how far they differ among plausible maps.

`groups` numbers the sets of items that the answers link. The distance between two groups is unknown, which is NaN.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

import embedding

# As many as the explorer and the figures show.
N_NEIGHBOURS = 6
PAIRS_PER_PART = 1_000_000


class Nearest(NamedTuple):
    """A row for each item, nearest first. Where its group has too few items, there is -1 or NaN."""

    rows: np.ndarray
    # That this one is the nearest of all.
    probabilities: np.ndarray
    # The 95% interval of the distance.
    low: np.ndarray
    high: np.ndarray


def measure_distances(points: np.ndarray, groups: np.ndarray, rows: slice = slice(None)) -> np.ndarray:
    from scipy.spatial.distance import cdist

    distances = cdist(points[rows], points)
    distances[groups[rows, None] != groups] = np.nan
    return distances


def measure_mean_distance(points: np.ndarray, groups: np.ndarray) -> float:
    total = sum(np.nansum(measure_distances(points, groups, rows)) for rows in _divide_rows(len(points)))
    sizes = np.unique(groups, return_counts=True)[1]
    return float(total / (sizes @ (sizes - 1))) or 1.0


def bound_distances(points: np.ndarray, draws: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The lower and the upper ends of all 95% intervals, of shape (2, n_items, n_items)."""
    bounds = np.array(embedding.uncertainty.bound_distances(points, draws), dtype=float)
    bounds[:, groups[:, None] != groups] = np.nan
    return bounds


def find_nearest(points: np.ndarray, draws: np.ndarray, groups: np.ndarray) -> Nearest:
    shape = (len(points), min(N_NEIGHBOURS, len(points) - 1))
    rows, probabilities = np.full(shape, -1), np.full(shape, np.nan)
    for group in np.unique(groups):
        members = np.flatnonzero(groups == group)
        n_found = min(N_NEIGHBOURS, len(members) - 1)
        found, chances = embedding.uncertainty.rank_nearest(points[members], draws[:, members], n_found)
        rows[members, :n_found], probabilities[members, :n_found] = members[found], chances
    low, high = embedding.uncertainty.bound_pairs(points, draws, np.arange(len(points))[:, None], rows)
    return Nearest(rows, probabilities, np.where(rows < 0, np.nan, low), np.where(rows < 0, np.nan, high))


def _divide_rows(n_items: int) -> Iterator[slice]:
    n_rows = max(1, PAIRS_PER_PART // n_items)
    for start in range(0, n_items, n_rows):
        yield slice(start, start + n_rows)
