"""What the answers to an `OrderTask` say about single pairs, and how well other numbers predict their order."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from embedding._query_sets import encode_rows
from embedding.observations import Dissimilarities, number_units
from tercet.answers import Answers
from tercet.tasks.order import OrderTask

N_RESCALINGS = 20


@dataclass(frozen=True)
class Judgements:
    """Each array has an entry for every pair that an answer judges."""

    source: Answers
    # The position of its answer.
    answers: np.ndarray
    pairs: np.ndarray
    # Higher for a pair that was found less alike.
    values: np.ndarray
    # Values can be compared only within a unit: one screen, or one person's ratings.
    units: np.ndarray

    @classmethod
    def of(cls, source: Answers) -> Self:
        task = source.task
        assert isinstance(task, OrderTask)
        answers, pairs, values = task.judge_pairs(source.rows, source.values)
        units = number_units(source.number_people()) if task.scales_by_person else answers
        return cls(source, answers, pairs, values, units)

    def to_dissimilarities(self) -> Dissimilarities:
        source = self.source
        screens = None if source.task.scales_by_person else self.answers
        annotators = None if source.annotators is None else source.annotators[self.answers]
        return Dissimilarities(self.pairs, self.values, screens, source.weights[self.answers], annotators)

    def number_pairs(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the distinct pairs, and each entry's position among them."""
        ends = np.sort(self.pairs, axis=1)
        _, first, numbers = np.unique(encode_rows(ends), return_index=True, return_inverse=True)
        return ends[first], numbers

    def measure_distances(self, points: np.ndarray) -> np.ndarray:
        pairs, numbers = self.number_pairs()
        return np.linalg.norm(points[pairs[:, 0]] - points[pairs[:, 1]], axis=1)[numbers]

    def score(self, predicted: np.ndarray) -> np.ndarray:
        """For each answer, the share of its comparisons that these dissimilarities get right.

        A comparison of ratings rests on two answers. Each gets its jackknife pseudo-value, so that the scores have the
        right mean and standard error. A unit without any comparison is at chance.
        """
        from embedding._concordance import count_concordant

        if not len(self.units):
            return np.empty(0)
        right, made = count_concordant(self.units, self.values, predicted)
        totals = np.bincount(self.units, made)[self.units]
        shares = np.where(totals > 0, np.bincount(self.units, right)[self.units] / totals.clip(1), 0.5)
        if self.source.task.scales_by_person:
            return shares + 2 * (right - shares * made) * np.bincount(self.units)[self.units] / totals.clip(1)
        return shares[np.flatnonzero(np.diff(self.answers, prepend=-1))]

    def rank(self, values: np.ndarray) -> np.ndarray:
        """Each value's rank within its unit, from about -0.5 to 0.5. Equal values share a rank."""
        levels = np.unique(values, return_inverse=True)[1]
        _, numbers, counts = np.unique(
            encode_rows(np.column_stack([self.units, levels])), return_inverse=True, return_counts=True
        )
        sizes = np.bincount(self.units)
        return ((counts.cumsum() - counts / 2)[numbers] - (sizes.cumsum() - sizes)[self.units]) / sizes[
            self.units
        ] - 0.5

    def put_on_one_scale(self) -> np.ndarray:
        """The values, such that those of different units can be averaged."""
        task, values, units = self.source.task, self.values, self.units
        if task.scales_by_person:
            centred = values - (np.bincount(units, values) / np.bincount(units))[units]
            return centred / np.sqrt(np.bincount(units, centred**2) / np.bincount(units) + 1e-300)[units]
        if not task.n_values:
            return self.rank(values)
        return self.rescale_screens(np.ones(len(values)))

    def rescale_screens(self, weights: np.ndarray) -> np.ndarray:
        """Resize each screen's distances to match the weighted means of all, as Kriegeskorte and Mur (2012) do."""
        numbers, units = self.number_pairs()[1], self.units
        squares, totals = np.bincount(units, self.values**2) + 1e-300, np.bincount(numbers, weights) + 1e-300
        scaled = self.values * np.sqrt(np.bincount(units) / squares)[units]
        for _ in range(N_RESCALINGS):
            means = np.bincount(numbers, weights * scaled) / totals
            means /= np.sqrt(np.mean(means**2)) or 1
            scaled = self.values * np.sqrt(np.bincount(units, means[numbers] ** 2) / squares)[units]
        return scaled
