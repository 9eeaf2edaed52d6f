"""The geometry in which each annotator stretches the axes: squared distance = sum(exp(u) * gap ** 2).

A map has a row for each item, and then a row of log weights u for each annotator.
"""

from dataclasses import dataclass

import numpy as np

from embedding._jit import compiled
from embedding._triplet_set import TripletSet
from embedding._types import Floats, Integers

# A line search may try any step, and beyond this the weights would overflow.
_MAX_LOG_WEIGHT = 30


@dataclass(frozen=True)
class WeightedEuclidean:
    n_items: int

    def prepare(self, maps: Floats) -> Floats:
        """Replace the log weights with the weights."""
        weights = np.exp(maps[:, self.n_items :].clip(max=_MAX_LOG_WEIGHT))
        return np.concatenate([maps[:, : self.n_items], weights], axis=1)

    def measure(self, maps: Floats, block: TripletSet, near: Floats, far: Floats) -> None:
        _measure(maps[0], block.rows, self.n_items + block.annotators, near[0], far[0])

    def add_gradient(self, maps: Floats, block: TripletSet, by_near: Floats, by_far: Floats, total: Floats) -> None:
        _add_gradient(maps[0], block.rows, self.n_items + block.annotators, by_near[0], by_far[0], total[0])


@compiled
def _measure(points: Floats, rows: Integers, people: Integers, near: Floats, far: Floats) -> None:
    for row in range(len(rows)):
        target, closer, farther, person = rows[row, 0], rows[row, 1], rows[row, 2], people[row]
        to_closer = to_farther = 0.0
        for axis in range(points.shape[1]):
            to_closer += points[person, axis] * (points[target, axis] - points[closer, axis]) ** 2
            to_farther += points[person, axis] * (points[target, axis] - points[farther, axis]) ** 2
        near[row], far[row] = to_closer, to_farther


@compiled
def _add_gradient(
    points: Floats, rows: Integers, people: Integers, by_near: Floats, by_far: Floats, total: Floats
) -> None:
    for row in range(len(rows)):
        target, closer, farther, person = rows[row, 0], rows[row, 1], rows[row, 2], people[row]
        for axis in range(points.shape[1]):
            near_gap = points[target, axis] - points[closer, axis]
            far_gap = points[target, axis] - points[farther, axis]
            near_pull = points[person, axis] * by_near[row] * near_gap
            far_pull = points[person, axis] * by_far[row] * far_gap
            total[target, axis] += 2 * (near_pull + far_pull)
            total[closer, axis] -= 2 * near_pull
            total[farther, axis] -= 2 * far_pull
            total[person, axis] += near_pull * near_gap + far_pull * far_gap
