"""A number for each pair of items, as a square or as a vector, turned into a row for each pair."""

import re
from collections.abc import Sequence
from math import isqrt

import numpy as np

DISTANCES = re.compile("distan|dissim|(?<![a-z])(dists?|rdms?|rdmutv)(?![a-z])", re.IGNORECASE)
SIMILARITIES = re.compile("(?<!dis)simil|(?<![a-z])(sims?|rsms?)(?![a-z])", re.IGNORECASE)
# The heading of the numbers, where nothing says what a high one means.
UNDIRECTED = "value"
HEADINGS = {"distances": "dissimilarity", "similarities": "similarity", "": UNDIRECTED}
# With fewer items, a few rows of triplets could pass for a square.
LEAST_ITEMS = 5
# Meadows names a person's distances so, and their items likewise.
MEADOWS_DISTANCES, MEADOWS_ITEMS = "rdmutv", "stimuli"


def read_direction(clue: str) -> str:
    says_distances, says_similarities = bool(DISTANCES.search(clue)), bool(SIMILARITIES.search(clue))
    if says_distances == says_similarities:
        return ""
    return "distances" if says_distances else "similarities"


def find_empty_half(values: np.ndarray) -> tuple[np.ndarray, ...]:
    """NumPy's and MATLAB's triangles have zeros in their other half."""
    upper = np.triu_indices(len(values), 1)
    halves = [half for half in (upper, upper[::-1]) if not values[half].any()]
    return halves[0] if len(halves) == 1 else ()


def is_symmetric(values: np.ndarray) -> bool:
    """Wherever both cells of a pair are given."""
    return bool((np.isclose(values, values.T) | np.isnan(values + values.T)).all())


def name_numbers(label: str, file: str, square: np.ndarray | None = None) -> str:
    """The heading for the numbers. "Similarity" in a file's name may be only the study's topic."""
    direction = read_direction(label)
    if not direction and square is not None:
        others = square[~np.eye(len(square), dtype=bool)]
        top, bottom = np.fmax.reduce(others), np.fmin.reduce(others)
        direction = "similarities" if top > bottom and (square.diagonal() >= top).all() else ""
    return HEADINGS[direction or ("distances" if read_direction(file) == "distances" else "")]


def list_cells(square: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows and columns that hold a pair's own number. A symmetric table says each only once."""
    is_given = ~np.isnan(square) & ~np.eye(len(square), dtype=bool)
    if half := find_empty_half(square):
        is_given[half] = False
    elif is_symmetric(square):
        is_given &= ~np.triu(is_given).T
    rows, columns = np.nonzero(is_given)
    return rows, columns


def unfold_arrays(file: str, arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """In a file without any other table, unfold squares and vectors of pairs, with any names beside them."""
    texts = {key: [str(name).strip() for name in array] for key, array in arrays.items() if _holds_names(array)}
    numbers = {key: array.astype(float) for key, array in arrays.items() if array.dtype.kind in "iuf"}
    if of_people := [key for key in numbers if key.startswith(MEADOWS_DISTANCES)]:
        parts = [part for key in of_people for part in _unfold_meadows(key, numbers[key], texts)]
        if parts:
            return {"": _join(np.concatenate(parts, axis=1), HEADINGS["distances"])}
    if any(array.dtype.names or (array.ndim == 2 and min(array.shape) in (3, 4)) for array in arrays.values()):
        return arrays
    unfolded = dict(arrays)
    for key, array in numbers.items():
        is_square = array.ndim == 2 and len(array) == array.shape[1]
        n_items = len(array) if is_square else _count_items(array.size) if array.size in array.shape else 0
        if n_items < LEAST_ITEMS or (is_square and not (is_symmetric(array) or find_empty_half(array))):
            continue
        names = next((some for some in texts.values() if len(some) == n_items), list(map(str, range(n_items))))
        ends = list_cells(array) if is_square else np.triu_indices(n_items, 1)
        columns = _list_pairs(names, ends, array[ends] if is_square else array.ravel())
        unfolded[key] = _join(columns, name_numbers(key, file, array if is_square else None))
    return unfolded


def _holds_names(array: np.ndarray) -> bool:
    return array.ndim == 1 and array.dtype.kind in "UO" and all(isinstance(name, str) for name in array)


def _count_items(n_pairs: int) -> int:
    """0 if no number of items has so many pairs."""
    root = isqrt(8 * n_pairs + 1)
    return (root + 1) // 2 if root**2 == 8 * n_pairs + 1 else 0


def _unfold_meadows(key: str, vectors: np.ndarray, texts: dict[str, list[str]]) -> list[np.ndarray]:
    names, vectors = texts.get(key.replace(MEADOWS_DISTANCES, MEADOWS_ITEMS, 1), []), np.atleast_2d(vectors)
    if not names or vectors.ndim != 2 or _count_items(vectors.shape[1]) != len(names):
        return []
    person = key.removeprefix(MEADOWS_DISTANCES).strip("_")
    people = [person] if len(vectors) == 1 else [f"{person} {number + 1}".strip() for number in range(len(vectors))]
    ends = np.triu_indices(len(names), 1)
    return [_list_pairs(names, ends, vector, one) for one, vector in zip(people, vectors, strict=True)]


def _list_pairs(names: Sequence[str], ends: tuple[np.ndarray, ...], values: np.ndarray, person: str = "") -> np.ndarray:
    spelt = np.array(names, dtype=object)
    return np.array([spelt[ends[0]], spelt[ends[1]], values, np.full(len(values), person, object)], dtype=object)


def _join(columns: np.ndarray, heading: str) -> np.ndarray:
    headings = ["item1", "item2", heading, "annotator"][: 4 if any(columns[3]) else 3]
    return np.rec.fromarrays(list(columns[: len(headings)]), dtype=[(name, object) for name in headings])
