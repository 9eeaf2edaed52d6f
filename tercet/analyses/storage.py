"""A result as it is stored: small facts for JSON, and one .npz file with the arrays that the facts name."""

import io
from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

import msgspec
import numpy as np

from tercet.analyses.base import AnalysisResult, Array, R


class Encoded(NamedTuple):
    facts: object
    arrays: bytes


def encode_result(result: AnalysisResult) -> Encoded:
    arrays: dict[str, np.ndarray] = {}

    def encode(value: Array | np.generic) -> object:
        if isinstance(value, np.generic):
            return value.item()
        name = f"array{len(arrays)}"
        # Names are Python objects, which only a pickle could hold as they are.
        arrays[name] = value.values.astype(str) if value.values.dtype == object else value.values
        return name

    facts = msgspec.to_builtins(result, enc_hook=encode)
    content = io.BytesIO()
    np.savez(content, allow_pickle=False, **arrays)
    return Encoded(facts, content.getvalue())


def decode_result(result_type: type[R], facts: object, read_arrays: Callable[[], bytes]) -> R:
    """`read_arrays` is called at most once, when the first array is used."""
    read_once = cache(read_arrays)

    def load(name: str) -> np.ndarray:
        with np.load(io.BytesIO(read_once())) as arrays:
            return arrays[name]

    return msgspec.convert(facts, result_type, dec_hook=lambda array_type, name: array_type(partial(load, name)))
