"""The Euclidean geometry: `near` and `far` are squared distances from the target."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from embedding._jit import compiled, inlined
from embedding._triplet_set import TripletSet
from embedding._types import Floats, Integers


class Euclidean:
    """Item numbers go to the loops as unsigned, which spares numba a test for negative indices at every look-up."""

    def pad(self, maps: Floats) -> Floats:
        """Add axes of zeros, up to 2 or a multiple of 4, so that the loops over axes have a fixed length."""
        n_maps, n_items, n_axes = maps.shape
        padded = np.zeros((n_maps, n_items, 2 if n_axes <= 2 else (n_axes + 3) // 4 * 4))
        padded[..., :n_axes] = maps
        return padded

    def measure(self, maps: Floats, block: TripletSet, near: Floats, far: Floats) -> None:
        _measure(maps, block.rows.view(np.uint32), near, far)

    def add_gradient(self, maps: Floats, block: TripletSet, by_near: Floats, by_far: Floats, total: Floats) -> None:
        _add_gradient(maps, block.rows.view(np.uint32), by_near, by_far, total)


@inlined
def _sum_squares(points: Floats, target: int, option: int, first_axis: int, n_axes: int) -> float:
    total = 0.0
    for axis in range(n_axes):
        gap = points[target, np.uint32(first_axis + axis)] - points[option, np.uint32(first_axis + axis)]
        total += gap * gap
    return total


@compiled
def _measure(maps: Floats, rows: Integers, near: Floats, far: Floats) -> None:
    width = maps.shape[2]
    for m in range(len(maps)):
        points = maps[m]
        if width == 2:
            for row in range(len(rows)):
                near[m, row] = _sum_squares(points, rows[row, 0], rows[row, 1], 0, 2)
                far[m, row] = _sum_squares(points, rows[row, 0], rows[row, 2], 0, 2)
            continue
        for row in range(len(rows)):
            near[m, row] = _sum_squares(points, rows[row, 0], rows[row, 1], 0, 4)
            far[m, row] = _sum_squares(points, rows[row, 0], rows[row, 2], 0, 4)
        for axis in range(4, width, 4):
            for row in range(len(rows)):
                near[m, row] += _sum_squares(points, rows[row, 0], rows[row, 1], axis, 4)
                far[m, row] += _sum_squares(points, rows[row, 0], rows[row, 2], axis, 4)


@intrinsic(prefer_literal=True)
def _add_row_gradient(_: Any, total: Any, points: Any, starts: Any, slopes: Any, n_axes: Any) -> Any:
    """Add slope * (target - option) to the target's gradient and take it from the option's, for both options.

    `starts` are the three items' offsets in the flattened arrays. This is LLVM code because numba would update one
    axis at a time, where one vector instruction updates all `n_axes`.
    """

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        vector = ir.VectorType(ir.DoubleType(), n_axes.literal_value)

        def point_into(array_type: Any, array: Any) -> list[Any]:
            data = context.make_array(array_type)(context, builder, array).data
            offsets = cgutils.unpack_tuple(builder, values[2])
            return [builder.bitcast(builder.gep(data, [offset]), vector.as_pointer()) for offset in offsets]

        target, *options = [builder.load(pointer, align=8) for pointer in point_into(points, values[1])]
        terms = []
        for option, slope in zip(options, cgutils.unpack_tuple(builder, values[3]), strict=True):
            repeated = ir.Constant(vector, ir.Undefined)
            for axis in range(vector.count):
                repeated = builder.insert_element(repeated, slope, ir.IntType(32)(axis))
            terms.append(builder.fmul(repeated, builder.fsub(target, option)))
        changes = [(builder.fadd, builder.fadd(*terms)), (builder.fsub, terms[0]), (builder.fsub, terms[1])]
        for pointer, (apply, term) in zip(point_into(total, values[0]), changes, strict=True):
            builder.store(apply(builder.load(pointer, align=8), term), pointer, align=8)
        return context.get_dummy_value()

    return types.none(total, points, starts, slopes, n_axes), emit


@compiled
def _add_gradient(maps: Floats, rows: Integers, by_near: Floats, by_far: Floats, total: Floats) -> None:
    width = maps.shape[2]
    for m in range(len(maps)):
        points, gradient = maps[m], total[m]
        if width == 2:
            for row in range(len(rows)):
                starts = 2 * rows[row, 0], 2 * rows[row, 1], 2 * rows[row, 2]
                _add_row_gradient(gradient, points, starts, (2 * by_near[m, row], 2 * by_far[m, row]), 2)
            continue
        for axis in range(0, width, 4):
            for row in range(len(rows)):
                starts = width * rows[row, 0] + axis, width * rows[row, 1] + axis, width * rows[row, 2] + axis
                _add_row_gradient(gradient, points, starts, (2 * by_near[m, row], 2 * by_far[m, row]), 4)
