"""The Euclidean geometry: `near` and `far` are squared distances from the target.

Most studies have so few items that their rows name each pair again and again. Such rows are looked up in a table of all
pairs, which costs the same in any number of dimensions. The rows of other studies are computed one by one.
"""

import numpy as np

from embedding._jit import compiled, inlined
from embedding._triplet_set import TripletSet
from embedding._types import Floats, Integers

# A table with more cells than this for each row of a block takes longer to fill than it saves.
MAX_CELLS_PER_ROW = 3
# From here on, the processor works on several axes of a point at once.
_MANY_AXES = 8


class Euclidean:
    def prepare(self, maps: Floats) -> Floats:
        return np.ascontiguousarray(maps)

    def measure(self, maps: Floats, block: TripletSet, near: Floats, far: Floats) -> None:
        measure = _measure_by_pairs if _repeats_pairs(maps, block) else _measure_by_rows
        for m, points in enumerate(maps):
            measure(points, block.rows, near[m], far[m])

    def add_gradient(self, maps: Floats, block: TripletSet, by_near: Floats, by_far: Floats, total: Floats) -> None:
        add_gradient = _add_gradient_by_pairs if _repeats_pairs(maps, block) else _add_gradient_by_rows
        for m, points in enumerate(maps):
            add_gradient(points, block.rows, by_near[m], by_far[m], total[m])


def _repeats_pairs(maps: Floats, block: TripletSet) -> bool:
    n_items = maps.shape[1]
    return n_items**2 <= MAX_CELLS_PER_ROW * len(block.rows)


@inlined
def _get_items(rows: Integers, row: int) -> tuple[np.uint32, np.uint32, np.uint32]:
    """Unsigned, so that numba need not check for indices that count from the end."""
    return np.uint32(rows[row, 0]), np.uint32(rows[row, 1]), np.uint32(rows[row, 2])


@compiled
def _measure_by_pairs(points: Floats, rows: Integers, near: Floats, far: Floats) -> None:
    n_items, n_axes = points.shape
    by_axis = points.T.copy()
    squares = np.zeros((n_items, n_items))
    for item in range(n_items):
        for axis in range(n_axes):
            place = by_axis[axis, item]
            for other in range(n_items):
                squares[item, other] += (place - by_axis[axis, other]) ** 2
    for row in range(len(rows)):
        target, closer, farther = _get_items(rows, row)
        near[row], far[row] = squares[target, closer], squares[target, farther]


@compiled
def _add_gradient_by_pairs(points: Floats, rows: Integers, by_near: Floats, by_far: Floats, total: Floats) -> None:
    n_items, n_axes = points.shape
    by_square = np.zeros((n_items, n_items))
    for row in range(len(rows)):
        target, closer, farther = _get_items(rows, row)
        by_square[target, closer] += by_near[row]
        by_square[target, farther] += by_far[row]
    by_axis = points.T.copy()
    as_option = np.zeros((n_axes, n_items))
    for target in range(n_items):
        for axis in range(n_axes):
            place, as_target = by_axis[axis, target], 0.0
            for option in range(n_items):
                pull = 2 * by_square[target, option] * (place - by_axis[axis, option])
                as_target += pull
                as_option[axis, option] -= pull
            total[target, axis] += as_target
    for option in range(n_items):
        for axis in range(n_axes):
            total[option, axis] += as_option[axis, option]


@compiled
def _measure_by_rows(points: Floats, rows: Integers, near: Floats, far: Floats) -> None:
    for row in range(len(rows)):
        target, closer, farther = _get_items(rows, row)
        to_closer = to_farther = 0.0
        for axis in range(points.shape[1]):
            to_closer += (points[target, axis] - points[closer, axis]) ** 2
            to_farther += (points[target, axis] - points[farther, axis]) ** 2
        near[row], far[row] = to_closer, to_farther


@compiled
def _add_gradient_by_rows(points: Floats, rows: Integers, by_near: Floats, by_far: Floats, total: Floats) -> None:
    n_axes = points.shape[1]
    if n_axes < _MANY_AXES:
        # A loop over a few axes costs more to start than to run, so it is the outer one.
        for axis in range(n_axes):
            for row in range(len(rows)):
                target, closer, farther = _get_items(rows, row)
                near_pull = 2 * by_near[row] * (points[target, axis] - points[closer, axis])
                far_pull = 2 * by_far[row] * (points[target, axis] - points[farther, axis])
                total[target, axis] += near_pull + far_pull
                total[closer, axis] -= near_pull
                total[farther, axis] -= far_pull
        return
    for row in range(len(rows)):
        target, closer, farther = _get_items(rows, row)
        near_slope, far_slope = 2 * by_near[row], 2 * by_far[row]
        # One loop for each item: the compiler uses no vectors in a loop whose stores might overlap.
        for axis in range(n_axes):
            near_pull = near_slope * (points[target, axis] - points[closer, axis])
            total[target, axis] += near_pull + far_slope * (points[target, axis] - points[farther, axis])
        for axis in range(n_axes):
            total[closer, axis] -= near_slope * (points[target, axis] - points[closer, axis])
        for axis in range(n_axes):
            total[farther, axis] -= far_slope * (points[target, axis] - points[farther, axis])
