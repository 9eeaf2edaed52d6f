"""Any number of numbers in one binary column, so that no table depends on the task.

A million rows of them become an array at once. They are big-endian, so the bytes sort as the item ids do.
"""

import struct
from collections.abc import Sequence
from functools import cache

import numpy as np

# As Django describes a binary column's value.
Packed = bytes | memoryview
INTEGER, FLOAT = np.dtype(">i4"), np.dtype(">f8")


def pack_integers(numbers: Sequence[int]) -> bytes:
    return _compile("i", len(numbers)).pack(*numbers)


def unpack_integers(packed: Packed) -> tuple[int, ...]:
    return _compile("i", len(packed) // INTEGER.itemsize).unpack(packed)


def pack_floats(numbers: Sequence[float]) -> bytes:
    return _compile("d", len(numbers)).pack(*numbers)


def unpack_floats(packed: Packed) -> tuple[float, ...]:
    return _compile("d", len(packed) // FLOAT.itemsize).unpack(packed)


def pack_rows(rows: np.ndarray, kind: np.dtype) -> np.ndarray:
    """An array with an entry for each row, which `tolist` turns into bytes."""
    packed = rows.astype(kind, order="C")
    if not np.array_equal(packed, rows, equal_nan=True):
        raise OverflowError(f"these numbers do not fit {kind.name}")
    if kind == FLOAT:
        # NaN has many spellings, and equal rows must have equal bytes.
        packed[np.isnan(packed)] = np.nan
    return packed.view(f"V{rows.shape[1] * kind.itemsize}")[:, 0]


def unpack_rows(column: Sequence[Packed], kind: np.dtype, width: int) -> np.ndarray:
    rows = np.frombuffer(b"".join(column), kind).reshape(len(column), width)
    return rows.astype(np.int64 if kind == INTEGER else np.float64)


@cache
def _compile(code: str, count: int) -> struct.Struct:
    return struct.Struct(f">{count}{code}")
