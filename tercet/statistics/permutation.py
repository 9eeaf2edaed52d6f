"""Do groups of people see the items differently? A test that permutes whole people between the groups.

One map is fitted to everyone, without their groups. Each person's departures from it are summed in three ways: by pair
of items, by where they pull each item, and by how they stretch the map. For each way, the statistic is how much more
the people of one group agree in their departures than others do. The test takes the largest of the three, each in
standard deviations of its permutations.

Answers on the same three items are not set against each other. A design that gives every group each query equally often
keeps such answers apart more than a permutation does, which would make p too small.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import lgamma, log
from typing import Any

import numpy as np
from scipy import sparse

import embedding
from tercet.answers import Answers, cross

N_PERMUTATIONS = 1_999
MIN_PEOPLE = 5
# With fewer ways to deal out the people, no result could reach p < 0.05.
MIN_SPLITS = 30
# Up to here, the products of all pairs of people are quicker than their sums.
MAX_CELLS_IN_GRAM = 3_000
# Among more cells, the products within a query with more answers than this would take too much memory to remove.
MAX_SAME_QUERY = 100
VALUES_PER_PART = 4_000_000
ROWS_PER_PART = 100_000
# Of the test applied to the queries instead of the answers.
DIFFERENT_QUERIES = 0.001

Entries = tuple[np.ndarray, np.ndarray, np.ndarray]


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
    agreements = list(_list_agreements(test, test.task.repeat_for_triplets(cells), model))
    n_at_once = max(1, VALUES_PER_PART // max(one.width for one in agreements))
    parts = [[one.measure(dealt, sizes) for one in agreements] for dealt in _deal(labels, blocks, n_at_once, rng)]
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


class Agreement:
    """The products between the rows of `sums`, less those between the rows of `same_query`. A row is a cell."""

    def __init__(self, sums: sparse.csr_array, same_query: sparse.csr_array) -> None:
        self._sums, self._products = None, -(same_query @ same_query.T)
        if sums.shape[0] <= MAX_CELLS_IN_GRAM:
            self._products = (self._products + sums @ sums.T).toarray()
        else:
            self._sums = sums[:, np.unique(sums.indices)]
        self._own = same_query.multiply(same_query).sum(axis=1) - sums.multiply(sums).sum(axis=1)
        self.width = sums.shape[0] if self._sums is None else max(self._sums.shape)

    def measure(self, dealt: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """For each column of labels, the sum over the groups of the products between different members, per answer."""
        total = np.zeros(dealt.shape[1])
        for group in range(dealt.max() + 1):
            members = (dealt == group).astype(float)
            products = (members * (self._products @ members)).sum(axis=0) + self._own @ members
            products += 0 if self._sums is None else ((self._sums.T @ members) ** 2).sum(axis=0)
            total += products / (sizes @ members)
        return total


def _list_agreements(test: Answers, cells: np.ndarray, model: Any) -> Iterator[Agreement]:
    """In the departures by pair, by coordinate and by two axes, and last in which pairs were asked about."""
    rows, _, weights, _ = test.to_triplets()
    expected, points, n_cells = 2 * model.predict_proba(rows) - 1, model.embedding_, cells.max() + 1
    # Each person is held to their own level of noise, so that more guessing alone makes little difference.
    care = (np.bincount(cells, weights * expected) + 0.5) / (np.bincount(cells, weights * expected**2) + 0.5)
    residuals, axes = (weights * (1 - care[cells] * expected))[:, None], np.arange(points.shape[1])
    ends = np.sort(rows[:, [[0, 1], [0, 2]]].astype(np.int64), axis=2)
    pairs = np.unique(ends[..., 0] * len(points) + ends[..., 1], return_inverse=True)[1].reshape(-1, 2)
    sets, slots = embedding.metrics.group_by_query(rows), rows.argsort(axis=1).argsort(axis=1)
    n_answers = np.bincount(sets)[sets] / len(test.task.implied)
    is_repeated = (n_answers > 1) & (n_answers <= (np.inf if n_cells <= MAX_CELLS_IN_GRAM else MAX_SAME_QUERY))

    def differentiate(part: slice) -> tuple[np.ndarray, ...]:
        """Each option's gap to the target, and the derivative of t-STE's log odds by it, up to a factor."""
        near, far = (points[rows[part, 0]] - points[rows[part, option]] for option in (1, 2))
        return near, far, *(gaps / (1 + (gaps**2).sum(axis=1, keepdims=True)) for gaps in (near, far))

    # Each returns the values of some rows, their columns, and their columns among those of one set of three items.
    def by_pair(part: slice) -> Entries:
        return residuals[part] * [1, -1], pairs[part], slots[part, :0:-1]

    def by_coordinate(part: slice) -> Entries:
        _, _, to_near, to_far = differentiate(part)
        columns, local = ((of[part, :, None] * len(axes) + axes).reshape(len(to_far), -1) for of in (rows, slots))
        return residuals[part] * np.hstack([to_far - to_near, to_near, -to_far]), columns, local

    def by_axes(part: slice) -> Entries:
        near, far, to_near, to_far = differentiate(part)
        stretch = (to_far[:, :, None] * far[:, None] - to_near[:, :, None] * near[:, None]).reshape(len(far), -1)
        return residuals[part] * stretch, np.arange(len(axes) ** 2), np.arange(len(axes) ** 2)

    def gather(values: np.ndarray, of_rows: np.ndarray, columns: np.ndarray, width: int) -> sparse.csr_array:
        places = [np.broadcast_to(index, values.shape).ravel() for index in (of_rows[:, None], columns)]
        return sparse.csr_array((values.ravel(), places), shape=(n_cells, width))

    n_pairs, n_sets = pairs.max() + 1, sets.max() + 1
    ways: list[tuple[Callable[[slice], Entries], int, int]] = [
        (by_pair, n_pairs, 3),
        (by_coordinate, points.size, 3 * len(axes)),
        (by_axes, len(axes) ** 2, len(axes) ** 2),
    ]
    for list_entries, width, n_local in ways:
        sums, same_query = sparse.csr_array((n_cells, width)), sparse.csr_array((n_cells, n_sets * n_local))
        for start in range(0, len(rows), ROWS_PER_PART):
            part = slice(start, start + ROWS_PER_PART)
            (values, columns, local), kept = list_entries(part), is_repeated[part]
            sums += gather(values, cells[part], columns, width)
            local = sets[part, None] * n_local + local
            same_query += gather(values[kept], cells[part][kept], local[kept], n_sets * n_local)
        yield Agreement(sums, same_query)
    yield Agreement(gather(weights[:, None] * [1, 1], cells, pairs, n_pairs), sparse.csr_array((n_cells, 1)))
