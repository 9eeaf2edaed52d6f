"""The pairs of items that the answers compare, and how dissimilar a map makes them.

Maps have a root mean square radius of 1. A pair at the squared distance u has the dissimilarity

    s = sharpness * (offset + 2) / 2 * (((offset + u) / (offset + 2)) ** power - 1) / power,

whose slope by log(u) is `sharpness` at the mean of u, which is 2. The similarity exp(-s) is Student's kernel of t-STE
and t-SPTE as the power nears 0, exponential in the distance at 1/2, and Gaussian at 1. A fixed kernel would bend the
map wherever people's noise has another shape, however many answers there are.
"""

from typing import NamedTuple

import numpy as np

from embedding._jit import compiled
from embedding._types import Floats, Integers


class Kernel(NamedTuple):
    sharpness: float
    power: float
    offset: float

    def apply(self, squares: Floats) -> "Dissimilarities":
        shifted = squares + self.offset
        logs = np.log(shifted * (1 / (self.offset + 2)))
        growth = np.expm1(self.power * logs)
        factor = self.sharpness * (self.offset + 2) / 2
        return Dissimilarities(self, growth * (factor / self.power), factor * (growth + 1) / shifted, logs * shifted)


class Dissimilarities(NamedTuple):
    kernel: Kernel
    values: Floats
    # By the squared distance.
    slopes: Floats
    # The derivative by the power is (slopes * stretches - values) / power.
    stretches: Floats

    def pull_back(self, by_value: Floats) -> tuple[Floats, Kernel]:
        """Turn derivatives by the values into those by the squared distances and by the kernel's parameters."""
        sharpness, power, offset = self.kernel
        by_square, by_scale = by_value * self.slopes, float(by_value @ self.values)
        by_power = (float(by_square @ self.stretches) - by_scale) / power
        # A term that is the same for all pairs is left out, since a choice depends only on differences.
        by_offset = float(by_square.sum()) + by_scale * (1 - power) / (offset + 2)
        return by_square, Kernel(by_scale / sharpness, by_power, by_offset)


class Pairs:
    """Each pair is measured once, however many answers name it."""

    def __init__(self, n_items: int, codes: Integers) -> None:
        """`codes` are from `encode_pairs`."""
        self.codes, self._n_items = codes, n_items
        self._first, self._second = (items.astype(np.uint32) for items in np.divmod(codes, n_items))

    def __len__(self) -> int:
        return len(self._first)

    def measure(self, points: Floats) -> Floats:
        """Return the squared distances."""
        return _measure(points, self._first, self._second)

    def pull_back(self, points: Floats, by_square: Floats) -> Floats:
        """Turn derivatives by the squared distances into those by the points."""
        return _pull_back(points, self._first, self._second, by_square)

    def add_by_item(self, values: Floats) -> np.ndarray:
        return np.bincount(self._first, values, self._n_items) + np.bincount(self._second, values, self._n_items)


def encode_pairs(first: Integers, second: Integers, n_items: int) -> Integers:
    return np.minimum(first, second).astype(np.int64) * n_items + np.maximum(first, second)


@compiled
def _measure(points: Floats, first: Integers, second: Integers) -> Floats:
    squares = np.empty(len(first), np.float32)
    for pair in range(len(first)):
        one, other, total = first[pair], second[pair], np.float32(0)
        for axis in range(points.shape[1]):
            gap = points[one, axis] - points[other, axis]
            total += gap * gap
        squares[pair] = total
    return squares


@compiled
def _pull_back(points: Floats, first: Integers, second: Integers, by_square: Floats) -> Floats:
    # Two sums, since the compiler uses no vectors in a loop whose stores might overlap.
    as_first, as_second = np.zeros_like(points), np.zeros_like(points)
    for pair in range(len(first)):
        one, other, slope = first[pair], second[pair], np.float32(2) * by_square[pair]
        for axis in range(points.shape[1]):
            pull = slope * (points[one, axis] - points[other, axis])
            as_first[one, axis] += pull
            as_second[other, axis] += pull
    return as_first - as_second


@compiled
def find_leads(values: Floats, compared: Integers) -> Floats:
    """`compared` has a column of pairs for each choice. Return by how much the others' values exceed the first's."""
    leads = np.empty((len(compared) - 1, compared.shape[1]), np.float32)
    for other in range(len(leads)):
        for choice in range(compared.shape[1]):
            leads[other, choice] = values[compared[other + 1, choice]] - values[compared[0, choice]]
    return leads


@compiled
def add_by_pair(by_lead: Floats, compared: Integers, by_value: Floats) -> None:
    """Add the derivatives by the pairs' values that follow from those by the results of `find_leads`."""
    for other in range(len(by_lead)):
        for choice in range(compared.shape[1]):
            by_value[compared[other + 1, choice]] += by_lead[other, choice]
            by_value[compared[0, choice]] -= by_lead[other, choice]
