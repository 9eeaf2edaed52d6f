"""The tables in NumPy's and MATLAB's files, and in a DataFrame."""

import io
import math
import warnings
from collections.abc import Iterator
from itertools import permutations
from typing import TYPE_CHECKING, Any

import numpy as np

from tercet.errors import Refusal
from tercet.files.cells import Record, spell_value
from tercet.files.pair_tables import unfold_arrays

if TYPE_CHECKING:
    import pandas as pd

NUMPY_START, MATLAB_STARTS = b"\x93NUMPY", (b"MATLAB 5.0 MAT-file", b"MATLAB 7.3 MAT-file")
MAX_CELLS = 100_000_000
CHUNK_ROWS = 20_000
FRAME_NAME = "The DataFrame"


def is_array_file(content: bytes) -> bool:
    return content.startswith((NUMPY_START, *MATLAB_STARTS))


def load_arrays(name: str, contents: dict[str, bytes]) -> dict[str, np.ndarray]:
    """Each array by its variable's name. `contents` are the members of an npz, or one file under an empty key."""
    arrays: dict[str, np.ndarray] = {}
    try:
        with warnings.catch_warnings(action="ignore"):
            for key, content in contents.items():
                if content.startswith(MATLAB_STARTS):
                    arrays |= _load_matlab(name, content)
                else:
                    arrays[key] = _load_numpy(name, content)
    except Refusal:
        raise
    except Exception as error:  # Both libraries pass on whatever their parsers raise.
        raise Refusal(f"{name} is a damaged NumPy or MATLAB file.") from error
    return unfold_arrays(name, _attach_responses(arrays))


def read_frame(frame: "pd.DataFrame") -> Iterator[Record]:
    if any(level is not None and level not in frame.columns for level in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    yield 0, [spell_value(heading) for heading in frame.columns]
    for start in range(0, len(frame), CHUNK_ROWS):
        columns = [_spell_column(column) for _, column in frame.iloc[start : start + CHUNK_ROWS].items()]
        yield from enumerate(map(list, zip(*columns, strict=True)), start + 1)


def _spell_column(column: "pd.Series[Any]") -> list[str]:
    # Lists cannot be hashed.
    codes, values = (column.map(spell_value, na_action="ignore") if column.dtype == object else column).factorize()
    return np.array([*map(spell_value, values.tolist()), ""], dtype=object)[codes].tolist()


def _attach_responses(arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Beside triplets, a vector of their length with few values may hold the responses. They become one table."""
    joined = dict(arrays)
    for (key, rows), (name, vector) in permutations(arrays.items(), 2):
        is_pair = rows.ndim == 2 and rows.shape[1] == 3 and vector.size == len(rows) == max(vector.shape, default=0)
        if not is_pair or vector.dtype.kind not in "biufSU" or (rows.dtype.kind == "f" and (rows % 1).any()):
            continue
        vector = vector.ravel()
        if name == "y" and (vector.dtype == bool or set(vector.tolist()) <= {-1, 1}):
            # In cblearn, y says whether the second item is closer to the first than the third is.
            rows = np.where((vector > 0)[:, None], rows, rows[:, [0, 2, 1]])
            joined[key] = _join_columns(dict(zip(("target", "closer", "farther"), rows.T, strict=True)))
            break
        if name == "y" or len(np.unique(vector)) in (2, 3):
            joined[key] = _join_columns({f"{key} {place + 1}": rows[:, place] for place in range(3)} | {name: vector})
    return joined


def _join_columns(columns: dict[str, np.ndarray]) -> np.ndarray:
    return np.rec.fromarrays(list(columns.values()), dtype=[(name, column.dtype) for name, column in columns.items()])


def _load_numpy(name: str, content: bytes) -> np.ndarray:
    if b"'|O'" in content[: content.find(b"\n", 10)]:
        raise Refusal(f"{name} holds Python objects, which are unsafe to load. Save an array of numbers or strings.")
    return np.load(io.BytesIO(content), allow_pickle=False)


def _load_matlab(name: str, content: bytes) -> dict[str, np.ndarray]:
    from scipy.io import loadmat, whosmat

    if content.startswith(MATLAB_STARTS[1]):
        raise Refusal(f"{name} is in MATLAB's format 7.3. Save it with the option -v7, or as CSV.")
    if sum(math.prod(shape) for _, shape, _ in whosmat(io.BytesIO(content))) > MAX_CELLS:
        raise Refusal(f"{name} holds more than {MAX_CELLS:,} values.")
    variables = loadmat(io.BytesIO(content), simplify_cells=True)
    structs = {key: value for key, value in variables.items() if isinstance(value, dict)}
    variables |= {f"{key}.{field}": value for key, fields in structs.items() for field, value in fields.items()}
    return {key: value for key, value in variables.items() if isinstance(value, np.ndarray) and key[0] != "_"}


def read_array(array: np.ndarray) -> Iterator[Record]:
    if array.dtype.names and array.ndim == 1:
        yield 0, list(array.dtype.names)
    elif array.shape == (3,):
        array = array[None]
    elif array.ndim != 2 or not array.size:
        return
    elif array.shape[0] == 3 and array.shape[1] > 4:
        array = array.T
    for start in range(0, len(array), CHUNK_ROWS):
        rows = array[start : start + CHUNK_ROWS].tolist()
        yield from enumerate(([spell_value(value) for value in row] for row in rows), start + 1)
