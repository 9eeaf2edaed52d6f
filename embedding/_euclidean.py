"""The Euclidean geometry: `near` and `far` are squared distances from the target.

The two innermost steps are LLVM code, because numba handles a point one axis at a time where one vector instruction can
handle four. `benchmarks/kernel.py` has them in plain numba, and docs/benchmarks.md says how much slower that is.
"""

from functools import partial, reduce
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from embedding._jit import compiled, point_at, repeat
from embedding._triplet_set import TripletSet
from embedding._types import Floats, Integers


class Euclidean:
    def pad(self, maps: Floats) -> Floats:
        """Add axes of zeros, up to 2 or a multiple of 4, so that points fill whole vectors."""
        n_maps, n_items, n_axes = maps.shape
        padded = np.zeros((n_maps, n_items, 2 if n_axes <= 2 else (n_axes + 3) // 4 * 4))
        padded[..., :n_axes] = maps
        return padded

    def measure(self, maps: Floats, block: TripletSet, near: Floats, far: Floats) -> None:
        _measure(maps, block.rows, near, far)

    def add_gradient(self, maps: Floats, block: TripletSet, by_near: Floats, by_far: Floats, total: Floats) -> None:
        _add_gradient(maps, block.rows, by_near, by_far, total)


@compiled
def _measure(maps: Floats, rows: Integers, near: Floats, far: Floats) -> None:
    width = maps.shape[2]
    for m in range(len(maps)):
        points = maps[m]
        if width == 2:
            for row in range(len(rows)):
                starts = 2 * rows[row, 0], 2 * rows[row, 1], 2 * rows[row, 2]
                near[m, row], far[m, row] = _measure_row(points, starts, 2)
            continue
        for row in range(len(rows)):
            starts = width * rows[row, 0], width * rows[row, 1], width * rows[row, 2]
            near[m, row], far[m, row] = _measure_row(points, starts, 4)
        for axis in range(4, width, 4):
            for row in range(len(rows)):
                starts = width * rows[row, 0] + axis, width * rows[row, 1] + axis, width * rows[row, 2] + axis
                squares = _measure_row(points, starts, 4)
                near[m, row] += squares[0]
                far[m, row] += squares[1]


@compiled
def _add_gradient(maps: Floats, rows: Integers, by_near: Floats, by_far: Floats, total: Floats) -> None:
    width = maps.shape[2]
    for m in range(len(maps)):
        points, gradient = maps[m], total[m]
        if width == 2:
            for row in range(len(rows)):
                starts = 2 * rows[row, 0], 2 * rows[row, 1], 2 * rows[row, 2]
                _add_row_gradient(points, starts, (2 * by_near[m, row], 2 * by_far[m, row]), gradient, 2)
            continue
        for axis in range(0, width, 4):
            for row in range(len(rows)):
                starts = width * rows[row, 0] + axis, width * rows[row, 1] + axis, width * rows[row, 2] + axis
                _add_row_gradient(points, starts, (2 * by_near[m, row], 2 * by_far[m, row]), gradient, 4)


@intrinsic(prefer_literal=True)
def _measure_row(_: Any, points: Any, starts: Any, n_axes: Any) -> Any:
    """Return both options' squared distances along `n_axes` axes. `starts` are the items' offsets in `points.flat`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        sums = []
        for gap in _subtract_options(builder, _point_at(context, builder, points, values[0], values[1], n_axes)):
            squares = builder.fmul(gap, gap)
            terms = [builder.extract_element(squares, ir.IntType(32)(axis)) for axis in range(gap.type.count)]
            sums.append(reduce(partial(builder.fadd, flags=["reassoc"]), terms))
        return context.make_tuple(builder, signature.return_type, sums)

    return types.UniTuple(types.float64, 2)(points, starts, n_axes), emit


@intrinsic(prefer_literal=True)
def _add_row_gradient(_: Any, points: Any, starts: Any, slopes: Any, gradient: Any, n_axes: Any) -> Any:
    """Add slope * (target - option) to the target's gradient and take it from the option's, for both options."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        gaps = _subtract_options(builder, _point_at(context, builder, points, values[0], values[1], n_axes))
        pairs = zip(gaps, cgutils.unpack_tuple(builder, values[2]), strict=True)
        terms = [builder.fmul(repeat(builder, slope, gap.type), gap) for gap, slope in pairs]
        changes = [(builder.fadd, builder.fadd(*terms)), (builder.fsub, terms[0]), (builder.fsub, terms[1])]
        totals = _point_at(context, builder, gradient, values[3], values[1], n_axes)
        for total, (apply, term) in zip(totals, changes, strict=True):
            builder.store(apply(builder.load(total, align=8), term), total, align=8)
        return context.get_dummy_value()

    return types.none(points, starts, slopes, gradient, n_axes), emit


def _point_at(context: Any, builder: Any, array_type: Any, array: Any, starts: Any, n_axes: Any) -> list[Any]:
    return point_at(context, builder, array_type, array, starts, ir.VectorType(ir.DoubleType(), n_axes.literal_value))


def _subtract_options(builder: Any, pointers: list[Any]) -> list[Any]:
    target, *options = [builder.load(pointer, align=8) for pointer in pointers]
    return [builder.fsub(target, option) for option in options]
