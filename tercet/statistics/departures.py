"""How people's answers depart from a map of everyone, and how far any two people's departures agree.

An answer singles out one of several pairs of items, as the closest or the farthest. So it departs from the map by a
residual on each of those pairs. Where it puts pairs in order, a residual is the gap between two ranks.
A cell is one person's answers in one group.
Its residuals are summed in three ways: by pair of items, by where they pull each item, and by how they stretch the map.

Answers on the same items are not set against each other. A design that gives every group each query equally often
keeps such answers apart more than a permutation does, which would make p too small.
"""

from dataclasses import dataclass
from itertools import product
from math import comb
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import orthogonal_procrustes
from scipy.special import softmax

from tercet.answers import Answers, cross
from tercet.judgements import Judgements
from tercet.methods import METHODS
from tercet.progress import Progress, divide_progress
from tercet.statistics.costs import estimate_fit_cost
from tercet.statistics.pairing import separate_scales
from tercet.statistics.pairs import list_places
from tercet.tasks import PickTask

N_FOLDS = 8
# From here on, half the answers give nearly as good a map, and two folds are enough.
AMPLE_ANSWERS_PER_ITEM = 400
# Stronger than t-STE's own, which lets a map follow noise in the axes that the answers do not need.
PENALTY = 1
SECONDS_PER_ANSWER, SECONDS_PER_PAIR = 1.5e-6, 1.5e-6


@dataclass(frozen=True)
class HeldOutMaps:
    # Of shape (n_folds, n_items, n_axes), all turned the same way.
    maps: np.ndarray
    # For each tested answer, the map that saw no answer on its items.
    folds: np.ndarray

    def select(self, mask: np.ndarray) -> "HeldOutMaps":
        return HeldOutMaps(self.maps, self.folds[mask])


@dataclass(frozen=True)
class Departures:
    # The inner products between the cells' sums, of shape (3 ways, n_cells, n_cells).
    products: np.ndarray
    # Each sum's squared length, of shape (3 ways, n_cells).
    squares: np.ndarray
    # The inner products of how often each cell was asked about each pair, of shape (n_cells, n_cells).
    query_products: np.ndarray
    # Each cell's number of answers.
    sizes: np.ndarray
    # How closely each cell's group follows the map: 0 for guessers, and about 1 for people whom the map describes.
    care: np.ndarray
    # How many of each cell's answers the maps predict.
    hits: np.ndarray


class _Comparison(NamedTuple):
    """How close people found each pair and how close the maps do, both measured from what guessing gives."""

    observed: np.ndarray
    expected: np.ndarray
    # For each column of those, and for each answer.
    is_offered: np.ndarray
    hits: np.ndarray


def estimate_costs(answers: Answers, n_tested: int, n_axes: int) -> tuple[float, float]:
    """Of `fit_held_out_maps`, and of `measure_departures`."""
    n_items = len(answers.items)
    n_folds = _count_folds(n_tested, n_items)
    n_fitted = (len(answers) - n_tested / n_folds) * answers.task.effort
    n_pairs = min(comb(answers.task.n_items, 2) * n_tested, n_folds * n_items**2 / 2)
    fitting = n_folds * estimate_fit_cost(n_fitted, n_items, n_axes)
    return fitting, SECONDS_PER_ANSWER * n_tested + SECONDS_PER_PAIR * n_pairs


def _count_folds(n_tested: int, n_items: int) -> int:
    return 2 if n_tested >= AMPLE_ANSWERS_PER_ITEM * n_items else N_FOLDS


def fit_held_out_maps(
    answers: Answers, is_tested: np.ndarray, n_axes: int, seed: int, progress: Progress
) -> HeldOutMaps:
    """A map that had seen an answer would seem to predict it, even if it was a guess."""
    rng = np.random.default_rng(seed)
    answers = separate_scales(answers)
    sets = answers.number_sets()
    n_folds = _count_folds(int(is_tested.sum()), len(answers.items))
    folds = rng.permutation(sets.max() + 1)[sets] % n_folds
    method = METHODS["auto" if answers.task.n_values else "tste"]
    parameters = method.quicken({"n_components": n_axes, "random_state": rng})
    if not answers.task.n_values:
        parameters["penalty"] = PENALTY
    maps = [
        method.fit_quietly(answers.select(~is_tested | (folds != fold)), parameters, step).embedding_
        for fold, step in enumerate(divide_progress(progress, [1] * n_folds))
    ]
    if answers.task.n_values:
        # One person's ratings are in different folds.
        maps = [points / np.sqrt(points.var(axis=0).sum()) for points in maps]
    turned = [points @ orthogonal_procrustes(points, maps[0])[0] for points in maps]
    return HeldOutMaps(np.array(turned), folds)


def measure_departures(
    test: Answers, groups: np.ndarray, cells: np.ndarray, held_out: HeldOutMaps, progress: Progress
) -> Departures:
    """`groups` and `cells` number the rows from 0."""
    judged = None if test.task.picks_one else Judgements.of(separate_scales(test))
    # The answer behind each row of pairs.
    owners = np.arange(len(test)) if judged is None else judged.answers
    ends = np.sort(test.rows[:, _order_places(test.pick_task)] if judged is None else judged.pairs[:, None], axis=2)
    # A pair counts anew in each fold, since each fold has its own map.
    shape = len(held_out.maps), len(test.items), len(test.items)
    codes = np.ravel_multi_index((held_out.folds[owners, None], ends[..., 0], ends[..., 1]), shape)
    codes, pairs = np.unique(codes, return_inverse=True)
    folds, first, second = np.unravel_index(codes, shape)
    gaps = held_out.maps[folds, first] - held_out.maps[folds, second]
    progress(0.2)
    found = _compare_picks(test, gaps, pairs) if judged is None else _compare_orders(judged, gaps, pairs)
    weights = test.weights[owners]
    residuals, care = _compute_residuals(found, groups[owners], weights)
    by_pair = _sum_by_cell(residuals, cells[owners], pairs, len(codes))
    repeats = _Repeats(test, cells, pairs, residuals) if len(owners) == len(test) else None
    progress(0.4)
    ways = _describe_pairs(first, second, gaps)
    products, squares = [], []
    for number, features in enumerate(ways):
        progress(0.6 + 0.1 * number)
        with_repeats = _multiply_rows(by_pair @ features)
        squares.append(with_repeats.diagonal())
        products.append(with_repeats - (repeats.multiply(features) if repeats else 0))
    asked = _sum_by_cell(weights[:, None] * found.is_offered, cells[owners], pairs, len(codes)) @ ways[0]
    return Departures(
        products=np.array(products),
        squares=np.array(squares),
        query_products=_multiply_rows(asked),
        sizes=np.bincount(cells, test.weights),
        care=care[groups[np.unique(cells, return_index=True)[1]]],
        hits=np.bincount(cells, test.weights * found.hits),
    )


def _multiply_rows(sums: sparse.csr_array) -> np.ndarray:
    """All inner products. Unless the rows are mostly zeros, dense arithmetic is far quicker."""
    if 10 * sums.nnz < sums.shape[0] * sums.shape[1]:
        return (sums @ sums.T).toarray()
    dense = sums.toarray()
    return dense @ dense.T


def _find_singled_out(task: PickTask) -> tuple[tuple[int, int], bool]:
    """The pair of positions that an answer singles out, and whether as the closest. The farthest loses every choice."""
    first_choice, *others = task.pattern
    return (first_choice[-1], False) if others else (first_choice[0], True)


def _order_places(task: PickTask) -> list[tuple[int, int]]:
    """Every two positions in an answer: first those that it singles out, and then those that another answer would."""
    pair, _ = _find_singled_out(task)
    offered = [(low, high) for low, high in np.sort(task.alternatives[:, pair]).tolist()]
    return offered + [place for place in list_places(task.n_items) if place not in offered]


def _mark_offered(task: PickTask) -> np.ndarray:
    return np.arange(comb(task.n_items, 2)) < len(task.alternatives)


def _predict(task: PickTask, gaps: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """The chance that each of an answer's pairs is singled out, by t-STE's kernel at its usual degrees of freedom."""
    closeness = -gaps.shape[1] / 2 * np.log1p((gaps**2).sum(axis=1))[pairs]
    _, is_closest = _find_singled_out(task)
    utilities = closeness if is_closest else -closeness
    return softmax(np.where(_mark_offered(task), utilities, -np.inf), axis=1)


def _compare_picks(test: Answers, gaps: np.ndarray, pairs: np.ndarray) -> _Comparison:
    chances, is_offered = _predict(test.pick_task, gaps, pairs), _mark_offered(test.pick_task)
    guess = test.task.chance * is_offered
    return _Comparison((np.arange(len(guess)) == 0) - guess, chances - guess, is_offered, chances.argmax(axis=1) == 0)


def _compare_orders(judged: Judgements, gaps: np.ndarray, pairs: np.ndarray) -> _Comparison:
    distances = np.linalg.norm(gaps, axis=1)[pairs[:, 0]]
    observed, expected = (-judged.rank(values)[:, None] for values in (judged.values, distances))
    return _Comparison(observed, expected, np.ones(1), judged.score(distances))


def _compute_residuals(found: _Comparison, groups: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the residuals and each group's care. Each group is held to its own level of noise."""
    covariance = np.bincount(groups, weights * (found.expected * found.observed).sum(axis=1))
    variance = np.bincount(groups, weights * (found.expected**2).sum(axis=1))
    care = covariance / (variance + 1e-12)
    return weights[:, None] * (found.observed - care[groups, None] * found.expected), care


def _sum_by_cell(values: np.ndarray, cells: np.ndarray, columns: np.ndarray, width: int) -> sparse.csr_array:
    """`values` and `columns` have a row for each of `cells`."""
    rows = cells.repeat(values.shape[1])
    return sparse.csr_array((values.ravel(), (rows, columns.ravel())), shape=(cells.max() + 1, width))


def _describe_pairs(first: np.ndarray, second: np.ndarray, gaps: np.ndarray) -> list[sparse.csr_array]:
    """For each way, a row for each pair: the derivatives of its closeness, up to a factor."""
    n_pairs, n_axes = gaps.shape
    by_pair = _scatter(np.ones((n_pairs, 1)), cross(first, second)[:, None])
    squared_distances = (gaps**2).sum(axis=1)
    slopes = gaps / (1 + squared_distances[:, None])
    columns = np.column_stack([first, second])[:, :, None] * n_axes + np.arange(n_axes)
    by_coordinate = _scatter(np.hstack([slopes, -slopes]), columns.reshape(n_pairs, -1))
    stretches = (slopes[:, :, None] * gaps[:, None]).reshape(n_pairs, -1)
    # To stretch all axes alike is only to be more careful, so that part is taken out.
    lengths = np.log1p(squared_distances)
    lengths -= lengths.mean()
    stretches -= np.outer(lengths, lengths @ stretches / (lengths @ lengths + 1e-300))
    return [by_pair, by_coordinate, _scatter(stretches, np.arange(n_axes**2))]


def _scatter(values: np.ndarray, columns: np.ndarray) -> sparse.csr_array:
    """Put each row's values into its columns. This form of the constructor has nothing to sort."""
    starts = np.arange(0, values.size + 1, values.shape[1], dtype=np.int32 if values.size < 2**31 else np.int64)
    return sparse.csr_array((values.ravel(), np.broadcast_to(columns.astype(np.int32), values.shape).ravel(), starts))


class _Repeats:
    """The residuals on sets of items that have several answers."""

    def __init__(self, test: Answers, cells: np.ndarray, pairs: np.ndarray, residuals: np.ndarray) -> None:
        sets = test.number_sets()
        is_repeated = np.bincount(sets)[sets] > 1
        _, first, sets = np.unique(sets[is_repeated], return_index=True, return_inverse=True)
        # In the same order for every answer on a set.
        order = pairs[is_repeated].argsort(axis=1)
        self._pairs = np.sort(pairs[is_repeated][first], axis=1)
        self._residuals = [
            sparse.csr_array((values, (cells[is_repeated], sets)), shape=(cells.max() + 1, len(first)))
            for values in np.take_along_axis(residuals[is_repeated], order, axis=1).T
        ]

    def multiply(self, features: sparse.csr_array) -> np.ndarray:
        """The part of the cells' inner products that comes from answers on the same set."""
        of_pair = [features[pairs] for pairs in self._pairs.T]
        n_cells = self._residuals[0].shape[0]
        products = np.zeros((n_cells, n_cells))
        for a, b in product(range(len(of_pair)), repeat=2):
            overlaps = (of_pair[a] * of_pair[b]).sum(axis=1)
            products += ((self._residuals[a] * overlaps) @ self._residuals[b].T).toarray()
        return products
