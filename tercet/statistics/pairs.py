"""How alike people find each pair of items, straight from their answers."""

from typing import NamedTuple

import numpy as np

from tercet.answers import Answers, cross
from tercet.judgements import Judgements
from tercet.tasks.order import OrderTask

# Of a distance, against one of typical length.
LEAST_EVIDENCE = 0.1


def list_places(width: int) -> list[tuple[int, int]]:
    """Every two positions in an answer of this many items."""
    return [(low, high) for high in range(width) for low in range(high)]


def number_pairs(answers: Answers) -> tuple[np.ndarray, np.ndarray]:
    """Return the pairs of items that are in an answer, shape (n_pairs, 2), and each answer's, by `list_places`."""
    places, n_items = list_places(answers.task.n_items), len(answers.items)
    ends = np.sort(answers.rows[:, places].astype(np.int64), axis=2)
    codes, numbers = np.unique(ends[..., 0] * n_items + ends[..., 1], return_inverse=True)
    return np.column_stack(np.divmod(codes, n_items)), numbers.reshape(-1, len(places))


def locate_pair(first: int, second: int) -> int:
    """Its position in `list_places`."""
    low, high = sorted((first, second))
    return high * (high - 1) // 2 + low


def rate_pairs(answers: Answers, numbers: np.ndarray, n_pairs: int) -> tuple[np.ndarray, np.ndarray]:
    """For each pair, the share of the answers that found it the closer pair, and the number of those that could."""
    holds = np.nan_to_num(answers.confidence, nan=1)
    outcomes = {locate_pair(target, closer): holds for target, closer, _ in answers.task.implied}
    outcomes |= {locate_pair(target, farther): 1 - holds for target, _, farther in answers.task.implied}
    wins, totals = np.zeros((2, n_pairs))
    for place, outcome in outcomes.items():
        wins += np.bincount(numbers[:, place], answers.weights * outcome, n_pairs)
        totals += np.bincount(numbers[:, place], answers.weights, n_pairs)
    # Rounded, so that the order of the rows cannot break a tie.
    return np.divide(wins, totals, out=np.full(n_pairs, np.nan), where=totals > 0).round(12), totals


def estimate_directly(answers: Answers) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Without any map: the judged pairs, how unlike each was found, and the number of answers that judged it.

    For choices, that is the share of comparisons that the pair lost. Ratings keep their units, as distances.
    """
    task = answers.task
    if task.picks_one:
        pairs, numbers = number_pairs(answers)
        shares, totals = rate_pairs(answers, numbers, len(pairs))
        return pairs, 1 - shares, totals
    judged = Judgements.of(answers)
    (pairs, numbers), weights = judged.number_pairs(), answers.weights[judged.answers]
    totals = np.bincount(numbers, weights)
    if task.scales_by_person:
        values = judged.values
    elif task.n_values:
        # A short distance is mostly the error in placing its items (Kriegeskorte and Mur, 2012).
        squares = judged.values**2
        typical = np.bincount(judged.units, squares) / np.bincount(judged.units) + 1e-300
        weights = weights * (squares / typical[judged.units]).clip(LEAST_EVIDENCE)
        values = judged.rescale_screens(weights)
    else:
        values = 0.5 + judged.rank(judged.values) * len(task.options) / (len(task.options) - 1)
    return pairs, (np.bincount(numbers, weights * values) / np.bincount(numbers, weights)).round(12), totals


class Means(NamedTuple):
    """For each entry of `Judgements`, the mean value of its pair with and without its owner's answers."""

    answers: np.ndarray
    of_all: np.ndarray
    of_others: np.ndarray
    # For each answer, whether others judged all its pairs.
    is_covered: np.ndarray


def average_judgements(answers: Answers, within: np.ndarray | None, owners: np.ndarray) -> Means:
    """Only answers that are equal in `within` are averaged. A rank says something only within its query."""
    assert isinstance(answers.task, OrderTask)
    judged = Judgements.of(answers)
    cells, values, weights = judged.number_pairs()[1], judged.put_on_one_scale(), answers.weights[judged.answers]
    if not answers.task.measures_pairs:
        within = answers.number_queries(within)
    if within is not None:
        cells = cross(within[judged.answers], cells)
    own = cross(owners[judged.answers], cells)
    sums, own_sums = (np.bincount(numbers, weights * values)[numbers] for numbers in (cells, own))
    totals, own_totals = (np.bincount(numbers, weights)[numbers] for numbers in (cells, own))
    of_others = (sums - own_sums) / (totals - own_totals).clip(1e-9)
    is_covered = np.bincount(judged.answers, totals - own_totals < 1e-9) == 0
    # Rounded, so that the order of the rows cannot break a tie.
    return Means(judged.answers, (sums / totals).round(9), of_others.round(9), is_covered)


class Ranking:
    """Values that are sorted once, however many others they are correlated with. NaN is an unknown value."""

    def __init__(self, values: np.ndarray) -> None:
        self._is_known = ~np.isnan(values)
        self._levels = np.unique(values, return_inverse=True)[1]
        self._centred_ranks = self._rank(self._is_known)

    def correlate(self, other: "Ranking") -> float | None:
        """Spearman's correlation where both are known. None if either does not vary."""
        first, second = self._centred_ranks, other._centred_ranks
        if not np.array_equal(self._is_known, other._is_known):
            in_both = self._is_known & other._is_known
            first, second = self._rank(in_both), other._rank(in_both)
        lengths = np.sqrt((first @ first) * (second @ second))
        return float(first @ second / lengths) if len(first) > 2 and lengths else None

    def _rank(self, is_included: np.ndarray) -> np.ndarray:
        """The ranks less their mean. Equal values share a rank."""
        levels = self._levels[is_included]
        counts = np.bincount(levels)
        return (counts.cumsum() - (counts + len(levels)) / 2)[levels]


def correlate_ranks(first: np.ndarray, second: np.ndarray) -> float | None:
    return Ranking(first).correlate(Ranking(second))
