"""The compiled loops of the sparse embedding.

A row (a, b, c) says that a and b are the most similar pair: of the pairs ab and ac for a triplet, and of all three for
an odd-one-out answer. Its loss is -w log softmax, over those pairs' dot products. The geometry and the loss are one
loop here, in single precision, because at 90 dimensions fetching a point costs more than computing with it.
"""

import math
from typing import Any

import numpy as np

from embedding._jit import compiled, inlined
from embedding._types import Floats, Integers

# A map is padded to a multiple of this many axes, so that the loops over them are all vector instructions.
WIDTH_STEP = 32
_CHUNK = 64
_MOMENTUM, _MEMORY = 0.9, 0.99


@inlined
def _compare_pairs(points: Floats, rows: Integers, row: int) -> tuple[Any, Any]:
    """Return by how much the pairs ac and bc are more similar than ab."""
    a, b, c = np.uint32(rows[row, 0]), np.uint32(rows[row, 1]), np.uint32(rows[row, 2])
    ab = ac = bc = np.float32(0)
    for axis in range(points.shape[1]):
        ab += points[a, axis] * points[b, axis]
        ac += points[a, axis] * points[c, axis]
        bc += points[b, axis] * points[c, axis]
    return ac - ab, bc - ab


@compiled
def measure_gaps(points: Floats, rows: Integers) -> Floats:
    """Return `_compare_pairs` for each row, shape (2, n)."""
    gaps = np.empty((2, len(rows)))
    for row in range(len(rows)):
        gaps[0, row], gaps[1, row] = _compare_pairs(points, rows, row)
    return gaps


def measure_losses(points: Floats, rows: Integers, is_three_way: bool) -> Floats:
    gaps = measure_gaps(points, rows)
    return np.logaddexp(0, np.logaddexp(*gaps) if is_three_way else gaps[0])


@compiled
def add_gradient(points: Floats, rows: Integers, weights: Floats, is_three_way: bool, total: Floats) -> None:
    """Add the gradient of the weighted sum of `measure_losses`."""
    largest, n_axes = np.float32(60), points.shape[1]
    by_ac, by_bc = np.empty(_CHUNK, points.dtype), np.empty(_CHUNK, points.dtype)
    # In three passes, so that the processor need not wait for one row before it starts the next.
    for start in range(0, len(rows), _CHUNK):
        chunk, weight = rows[start : start + _CHUNK], weights[start : start + _CHUNK]
        for row in range(len(chunk)):
            by_ac[row], by_bc[row] = _compare_pairs(points, chunk, row)
        for row in range(len(chunk)):
            odds_ac = math.exp(min(max(by_ac[row], -largest), largest))
            odds_bc = math.exp(min(max(by_bc[row], -largest), largest)) if is_three_way else np.float32(0)
            share = weight[row] / (np.float32(1) + odds_ac + odds_bc)
            by_ac[row], by_bc[row] = share * odds_ac, share * odds_bc
        for row in range(len(chunk)):
            a, b, c = np.uint32(chunk[row, 0]), np.uint32(chunk[row, 1]), np.uint32(chunk[row, 2])
            ac, bc = by_ac[row], by_bc[row]
            ab = -ac - bc
            # One loop for each item: the compiler uses no vectors in a loop whose stores might overlap.
            for axis in range(n_axes):
                total[a, axis] += ab * points[b, axis] + ac * points[c, axis]
            for axis in range(n_axes):
                total[b, axis] += ab * points[a, axis] + bc * points[c, axis]
            for axis in range(n_axes):
                total[c, axis] += ac * points[a, axis] + bc * points[b, axis]


@compiled
def take_adam_step(state: Floats, step: int, rate: float, penalty: float) -> None:
    """`state` stacks the points, their gradient, and Adam's two averages. It ends with points >= 0, and no gradient."""
    points, gradient, mean, square = state[0].ravel(), state[1].ravel(), state[2].ravel(), state[3].ravel()
    size = np.float32(rate * math.sqrt(1 - _MEMORY**step) / (1 - _MOMENTUM**step))
    pull, zero = np.float32(penalty), np.float32(0)
    for place in range(len(points)):
        slope = gradient[place] + pull
        mean[place] += np.float32(1 - _MOMENTUM) * (slope - mean[place])
        square[place] += np.float32(1 - _MEMORY) * (slope * slope - square[place])
        points[place] = max(zero, points[place] - size * mean[place] / (math.sqrt(square[place]) + np.float32(1e-12)))
        gradient[place] = zero
