"""How the loops that visit every triplet at every step are compiled."""

from numba import njit

# These flags let sums be reordered, so that the processor can work on several triplets at once. NaN stays NaN.
_FAST_MATH = {"nsz", "arcp", "contract", "reassoc"}

compiled = njit(cache=True, nogil=True, fastmath=_FAST_MATH, error_model="numpy")
# Call these only from their own file: numba's cache does not notice a change to a function in another.
inlined = njit(forceinline=True, fastmath=_FAST_MATH, error_model="numpy")
