"""How the loops that visit every triplet at every step are compiled."""

from typing import Any

from llvmlite import ir
from numba import njit
from numba.core import cgutils

# These flags let sums be reordered, so that the processor can work on several triplets at once. NaN stays NaN.
_FAST_MATH = {"nsz", "arcp", "contract", "reassoc"}

compiled = njit(cache=True, nogil=True, fastmath=_FAST_MATH, error_model="numpy")
# Call these only from their own file: numba's cache does not notice a change to a function in another.
inlined = njit(forceinline=True, fastmath=_FAST_MATH, error_model="numpy")


def point_at(context: Any, builder: Any, array_type: Any, array: Any, starts: Any, vector: Any) -> list[Any]:
    """For an intrinsic: return a pointer to a vector at each of the starts, which are offsets in `array.flat`."""
    data = context.make_array(array_type)(context, builder, array).data
    places = (builder.gep(data, [start]) for start in cgutils.unpack_tuple(builder, starts))
    return [builder.bitcast(place, vector.as_pointer()) for place in places]


def repeat(builder: Any, number: Any, vector: Any) -> Any:
    """For an intrinsic: return a vector with this number in every lane."""
    repeated = ir.Constant(vector, ir.Undefined)
    for lane in range(vector.count):
        repeated = builder.insert_element(repeated, number, ir.IntType(32)(lane))
    return repeated
