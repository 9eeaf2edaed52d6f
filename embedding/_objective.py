"""What a fit minimises, in three parts that combine freely.

    objective(points) = loss(geometry(points, triplets)) + prior(points)

A geometry says how unlike its target each of a triplet's two options is: `near` for the closer and `far` for the
farther one. A loss scores those two numbers, and knows nothing of coordinates. A prior knows nothing of triplets.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from embedding._solver import Objective
from embedding._threads import map_on_cores
from embedding._triplet_set import TripletSet
from embedding._types import Floats

# Large enough to hide the cost of calls from Python and of a table of pairs, and small enough for the cache.
BLOCK_ROWS = 2**16
# A large sum is divided among the cores, in parts that are worth starting a thread for.
MIN_PART_ROWS = 2**17
MAX_PARTS = 8

# Returns the loss of a block of rows, and overwrites `near` and `far` with its derivatives by them.
Score = Callable[[TripletSet, Floats, Floats], float]
# Returns the penalty on a map, and its gradient.
Prior = Callable[[Floats], tuple[float, Floats]]


class Geometry(Protocol):
    """`maps` has shape (n_maps, n_items, n_axes), and `near` and `far` have shape (n_maps, n_rows)."""

    def prepare(self, maps: Floats) -> Floats:
        """Return the maps as the other two methods read them, in the same shape."""

    def measure(self, maps: Floats, block: TripletSet, near: Floats, far: Floats) -> None:
        """Write `near` and `far`."""

    def add_gradient(self, maps: Floats, block: TripletSet, by_near: Floats, by_far: Floats, total: Floats) -> None:
        """Apply the chain rule to the loss's derivatives, and add the result to `total`."""


class Loss:
    """A loss for one map. `near` and `far` have shape (n_rows,)."""

    def score(self, block: TripletSet, near: Floats, far: Floats) -> float:
        """Return the weighted sum over the block, and overwrite `near` and `far` with its derivatives by them."""
        raise NotImplementedError

    def compute_log_odds(self, near: Floats, far: Floats) -> Floats:
        """Return the log odds that each row holds."""
        raise NotImplementedError

    def transform(self, total: float) -> tuple[float, float]:
        """Return the loss and its derivative, given the sum over all rows."""
        return total, 1.0


@dataclass(frozen=True)
class Ridge:
    """The prior `strength * |X|^2`, which pulls every item to the centre."""

    strength: float

    def __call__(self, points: Floats) -> tuple[float, Floats]:
        return self.strength * float(np.vdot(points, points)), 2 * self.strength * points


class TripletSum:
    """Sums a score over all rows, block by block, so that a step needs no memory in proportion to them."""

    def __init__(self, data: TripletSet, geometry: Geometry, n_maps: int = 1) -> None:
        self._geometry = geometry
        buffers = np.empty((2, n_maps * min(BLOCK_ROWS, len(data.rows))))
        self._blocks = []
        for block in data.split(BLOCK_ROWS):
            near, far = (buffer[: n_maps * len(block.rows)].reshape(n_maps, -1) for buffer in buffers)
            self._blocks.append((block, near, far))

    def of_maps(self, maps: Floats, score: Score) -> tuple[float, Floats]:
        """Return the sum and its gradient. `score` gets a row of `near` and of `far` for each map."""
        prepared = self._geometry.prepare(maps)
        total, gradient = 0.0, np.zeros(prepared.shape)
        for block, near, far in self._blocks:
            self._geometry.measure(prepared, block, near, far)
            total += score(block, near, far)
            self._geometry.add_gradient(prepared, block, near, far, gradient)
        return total, gradient

    def of_map(self, points: Floats, score: Score) -> tuple[float, Floats]:
        total, gradient = self.of_maps(points[None], lambda block, near, far: score(block, near[0], far[0]))
        return total, gradient[0]


def measure_blocks(data: TripletSet, geometry: Geometry, maps: Floats) -> Iterator[tuple[TripletSet, Floats, Floats]]:
    """Yield each block of rows with its `near` and `far` in these maps."""
    prepared = geometry.prepare(maps)
    for block in data.split(BLOCK_ROWS):
        near, far = np.empty((2, len(maps), len(block.rows)))
        geometry.measure(prepared, block, near, far)
        yield block, near, far


def build_objective(data: TripletSet, loss: Loss, geometry: Geometry, prior: Prior) -> Objective:
    """Return the function that gives a map's value and gradient."""
    n_parts = min(MAX_PARTS, 2 ** int(math.log2(max(1, len(data.rows) / max(MIN_PART_ROWS, 10 * data.n_items)))))
    parts = [TripletSum(part, geometry) for part in data.split(math.ceil(len(data.rows) / n_parts))]

    def objective(points: Floats) -> tuple[float, Floats]:
        totals, gradients = zip(*map_on_cores(lambda part: part.of_map(points, loss.score), parts), strict=True)
        value, slope = loss.transform(sum(totals))
        penalty, penalty_gradient = prior(points)
        return value + penalty, slope * sum(gradients) + penalty_gradient

    return objective
