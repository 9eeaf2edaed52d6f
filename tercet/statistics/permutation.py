"""Do groups of people see the items differently? A test that permutes whole people between the groups.

One map is fitted to everyone, without their groups. Each person's departures from it are summed in three ways: by pair
of items, by where they pull each item, and by how they stretch the map. For each way, the statistic is how much more
the people of one group agree in their departures than others do. The test takes the largest of the three, each in
standard deviations of its permutations.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from math import lgamma, log
from typing import Any

import numpy as np
from scipy import sparse

from tercet.answers import Answers, cross

N_PERMUTATIONS = 1_999
MIN_PEOPLE = 5
# With fewer ways to deal out the people, no result could reach p < 0.05.
MIN_SPLITS = 30
# Up to here, the products of all pairs of people are quicker than their sums.
MAX_CELLS_IN_GRAM = 3_000
VALUES_PER_PART = 4_000_000
ROWS_PER_PART = 100_000
# Of the test applied to the queries instead of the answers.
DIFFERENT_QUERIES = 0.001


@dataclass(frozen=True)
class PermutationTest:
    p_value: float
    # The observed statistic, and then that of each permutation.
    statistics: np.ndarray
    # If so, people are not exchangeable even where they see the items alike.
    has_different_queries: bool
    n_in_several_groups: int


def permute_people(test: Answers, groups: np.ndarray, model: Any, seed: int) -> PermutationTest | None:
    """`test` has no ties, `groups` numbers its rows from 0, and `model` is a t-STE fit. Too few people give None."""
    assert test.annotators is not None
    # A cell is one person's answers in one group.
    cells = cross(test.annotators, groups)
    first = np.unique(cells, return_index=True)[1]
    labels, people = groups[first], np.unique(test.annotators[first], return_inverse=True)[1]
    is_several = np.bincount(people)[people] > 1
    # Someone in several groups swaps their own cells. All others swap with each other.
    blocks = np.where(is_several, people + 1, 0)
    if _log_count_splits(labels, blocks) < log(MIN_SPLITS):
        return None
    sizes, rng = np.bincount(cells, test.weights), np.random.default_rng(seed)
    *departures, asked = (
        _prepare(matrix) for matrix in _sum_departures(test, test.task.repeat_for_triplets(cells), model)
    )
    widest = max(len(labels), *(matrix.shape[1] for matrix, _ in [*departures, asked]))
    parts = [
        [_measure_agreement(*sums, dealt, sizes) for sums in [*departures, asked]]
        for dealt in _deal(labels, blocks, max(1, VALUES_PER_PART // widest), rng)
    ]
    scores = np.concatenate(parts, axis=1)
    scores = (scores - scores.mean(axis=1, keepdims=True)) / (scores.std(axis=1, keepdims=True) + 1e-12)
    statistics, n_several = scores[:-1].max(axis=0), len(np.unique(people[is_several]))
    return PermutationTest(_rank(statistics), statistics, _rank(scores[-1]) <= DIFFERENT_QUERIES, n_several)


def _rank(statistics: np.ndarray) -> float:
    return float(np.mean(statistics >= statistics[0] - 1e-7))


def _log_count_splits(labels: np.ndarray, blocks: np.ndarray) -> float:
    """Swapping two groups' names gives the same statistic, so it counts as no new split."""
    singles, own = np.bincount(labels[blocks == 0]), np.bincount(blocks)[1:]
    ways = lgamma(singles.sum() + 1) - sum(lgamma(n + 1) for n in singles) + sum(lgamma(n + 1) for n in own)
    return ways - lgamma(labels.max() + 2)


def _deal(labels: np.ndarray, blocks: np.ndarray, n_at_once: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Yield the true labels and then permutations of them within the blocks, in columns."""
    yield labels[:, None]
    order = blocks.argsort(kind="stable")
    for start in range(0, N_PERMUTATIONS, n_at_once):
        keys = blocks + rng.random((min(n_at_once, N_PERMUTATIONS - start), len(labels)))
        dealt = np.empty(keys.shape, dtype=int)
        dealt[:, order] = labels[keys.argsort(axis=1)]
        yield dealt.T


def _prepare(sums: sparse.csr_array) -> tuple[Any, np.ndarray]:
    """Return what `_measure_agreement` multiplies by, and each cell's product with itself."""
    own = sums.multiply(sums).sum(axis=1)
    if sums.shape[0] <= MAX_CELLS_IN_GRAM:
        return (sums @ sums.T).toarray(), own
    return sums[:, np.unique(sums.indices)], own


def _measure_agreement(matrix: Any, own: np.ndarray, dealt: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Over the groups, the sum of the products of two different members' rows, per answer."""
    total = np.zeros(dealt.shape[1])
    for group in range(dealt.max() + 1):
        members = (dealt == group).astype(float)
        products = (matrix.T @ members) ** 2 if sparse.issparse(matrix) else members * (matrix @ members)
        total += (products.sum(axis=0) - own @ members) / (sizes @ members)
    return total


def _sum_departures(test: Answers, cells: np.ndarray, model: Any) -> list[sparse.csr_array]:
    """A row for each cell in four matrices: by pair, by coordinate, by two axes, and how often each pair was asked."""
    rows, _, weights, _ = test.to_triplets()
    expected, points = 2 * model.predict_proba(rows) - 1, model.embedding_
    # Each person is held to their own level of noise, so that more guessing alone is no difference in what they see.
    care = (np.bincount(cells, weights * expected) + 0.5) / (np.bincount(cells, weights * expected**2) + 0.5)
    residuals = weights * (1 - care[cells] * expected)
    ends = np.sort(rows[:, [[0, 1], [0, 2]]].astype(np.int64), axis=2)
    pairs = np.unique(ends[..., 0] * len(points) + ends[..., 1], return_inverse=True)[1].reshape(-1, 2)
    n_axes = points.shape[1]
    widths = [pairs.max() + 1, points.size, n_axes**2, pairs.max() + 1]
    sums = [sparse.csr_array((cells.max() + 1, width)) for width in widths]
    for start in range(0, len(rows), ROWS_PER_PART):
        part = slice(start, start + ROWS_PER_PART)
        near, far = (points[rows[part, 0]] - points[rows[part, option]] for option in (1, 2))
        # The derivatives of t-STE's log odds, up to a factor.
        to_near, to_far = (gaps / (1 + (gaps**2).sum(axis=1, keepdims=True)) for gaps in (near, far))
        stretch = to_far[:, :, None] * far[:, None] - to_near[:, :, None] * near[:, None]
        coordinates = (rows[part, :, None] * n_axes + np.arange(n_axes)).reshape(len(near), -1)
        entries = [
            (pairs[part], residuals[part, None] * [1, -1]),
            (coordinates, residuals[part, None] * np.hstack([to_far - to_near, to_near, -to_far])),
            (np.arange(n_axes**2), residuals[part, None] * stretch.reshape(len(near), -1)),
            (pairs[part], weights[part, None] * [1, 1]),
        ]
        for number, (columns, values) in enumerate(entries):
            places = [np.broadcast_to(index, values.shape).ravel() for index in (cells[part, None], columns)]
            sums[number] += sparse.csr_array((values.ravel(), places), shape=sums[number].shape)
    return sums
