"""The one place that checks callers' arrays. Every error names the first bad row."""

from numbers import Integral, Real

import numpy as np
from numpy.typing import ArrayLike

from embedding._query_sets import find_repeated_items
from embedding._types import Floats, Integers, Mask

_LARGEST_ITEM = np.iinfo(np.int32).max - 1


def check_triplets(triplets: ArrayLike, n_items: int | None = None, name: str = "triplets") -> tuple[Integers, int]:
    """Return the triplets as a C-ordered int32 array, and the number of items."""
    rows = np.asarray(triplets)
    if rows.ndim != 2 or rows.shape[1] != 3 or len(rows) == 0:
        raise ValueError(f"{name} must have shape (n, 3) with n at least 1, not {rows.shape}")
    return _check_items(rows, n_items, name)


def check_rows(answers: ArrayLike) -> Integers:
    """As `check_triplets`, for three or more items in a row."""
    rows = np.asarray(answers)
    if rows.ndim == 2 and rows.shape[1] > 3 and len(rows):
        return _check_items(rows, None, "answers")[0]
    return check_triplets(rows)[0]


def check_pairs(pairs: ArrayLike, n_items: int | None) -> tuple[Integers, int]:
    rows = np.asarray(pairs)
    if rows.ndim != 2 or rows.shape[1] != 2 or not len(rows):
        raise ValueError(f"pairs must have shape (n, 2), not {rows.shape}")
    return _check_items(rows, n_items, "pairs")


def _check_items(rows: np.ndarray, n_items: int | None, name: str) -> tuple[Integers, int]:
    if rows.dtype.kind not in "iuf":
        raise ValueError(f"{name} must hold item numbers, not values of type {rows.dtype}")
    if rows.dtype.kind == "f":
        _refuse((rows != np.round(rows)).any(axis=1), rows, name, "item numbers must be whole")
    if n_items is not None:
        check_integer("n_items", n_items, 3)
    largest = _LARGEST_ITEM if n_items is None else n_items - 1
    top = rows.max()
    if rows.min() < 0 or top > largest:
        outside = ((rows < 0) | (rows > largest)).any(axis=1)
        _refuse(outside, rows, name, f"item numbers must be from 0 to {largest}")
    _refuse(find_repeated_items(rows), rows, name, "the items must differ")
    return np.require(rows, np.int32, ["C", "W", "E"]), int(n_items or top + 1)


def check_confidence(confidence: ArrayLike | None, n_rows: int, allow_missing: bool = False) -> Floats:
    if confidence is None:
        raise ValueError("this method needs a confidence for each triplet; TSTE fits plain choices")
    values = _check_column("confidence", confidence, n_rows)
    is_valid = (values >= 0.5) & (values <= 1) | (allow_missing & np.isnan(values))
    _refuse(~is_valid, values, "confidence", "it must be from 0.5 to 1")
    return values


def check_optional_confidence(confidence: ArrayLike | None, n_rows: int) -> Floats:
    """Return NaN for each plain choice."""
    return np.full(n_rows, np.nan) if confidence is None else check_confidence(confidence, n_rows, allow_missing=True)


def check_probabilities(predicted: ArrayLike) -> Floats:
    values = _check_column("predicted", predicted, np.size(predicted))
    _refuse(~((values >= 0) & (values <= 1)), values, "predicted", "it must be from 0 to 1")
    return values


def check_weights(sample_weight: ArrayLike | None, n_rows: int) -> Floats:
    if sample_weight is None:
        return np.broadcast_to(1.0, n_rows)
    values = _check_column("sample_weight", sample_weight, n_rows)
    _refuse(~(np.isfinite(values) & (values >= 0)), values, "sample_weight", "it must be 0 or more")
    if not values.any():
        raise ValueError("sample_weight is 0 in every row")
    return values


def check_map(coordinates: ArrayLike, name: str = "the map") -> Floats:
    points = np.ascontiguousarray(coordinates, dtype=np.float64)
    if points.ndim != 2:
        raise ValueError(f"{name} must have shape (n_items, n_components), not {points.shape}")
    _refuse(~np.isfinite(points).all(axis=1), points, name, "coordinates must be finite")
    return points


def check_features(features: ArrayLike, n_items: int | None = None, n_features: int | None = None) -> Floats:
    table = np.asarray(features)
    if table.dtype != np.float32:
        table = table.astype(np.float64, copy=False)
    if table.ndim != 2 or not table.size or table.shape != (n_items or len(table), n_features or table.shape[1]):
        wanted = f"({n_items or 'n_items'}, {n_features or 'n_features'})"
        raise ValueError(f"features must have shape {wanted}, not {table.shape}")
    if not (is_finite := np.isfinite(table).all(axis=1)).all():
        raise ValueError(f"row {is_finite.argmin()} of features has a value that is missing or infinite")
    return table


def check_maps(maps: ArrayLike) -> Floats:
    views = np.ascontiguousarray(maps, dtype=np.float64)
    if views.ndim != 3 or not len(views):
        raise ValueError(f"maps must have shape (n_maps, n_items, n_components), not {views.shape}")
    for number, points in enumerate(views):
        check_map(points, f"map {number}")
    return views


def check_annotators(annotators: ArrayLike, n_rows: int) -> tuple[np.ndarray, Integers]:
    return check_ids("annotators", annotators, n_rows)


def check_ids(name: str, column: ArrayLike, n_rows: int) -> tuple[np.ndarray, Integers]:
    """Return the distinct ids, sorted, and each row's position among them."""
    ids = np.asarray(column)
    if ids.shape != (n_rows,):
        raise ValueError(f"{name} must have one id for each of {n_rows} triplets, not shape {ids.shape}")
    if ids.dtype.kind in "fO":
        _refuse((ids != ids) | (ids == None), ids, name, "an id is needed")  # noqa: E711
    distinct, positions = np.unique(ids, return_inverse=True)
    return distinct, positions.astype(np.int32)


def check_optional_annotators(annotators: ArrayLike | None, n_rows: int) -> tuple[np.ndarray, Integers]:
    """Without ids, all rows are one annotator's."""
    return check_annotators(np.zeros(n_rows, np.int8) if annotators is None else annotators, n_rows)


def check_integer(name: str, value: object, lowest: int, highest: int | None = None) -> int:
    if isinstance(value, Integral) and not isinstance(value, bool):
        number = int(value)
        if lowest <= number and (highest is None or number <= highest):
            return number
    span = f"of {lowest} or more" if highest is None else f"from {lowest} to {highest}"
    raise ValueError(f"{name} must be a whole number {span}, not {value!r}")


def check_number(name: str, value: object, lowest: float, highest: float) -> float:
    if isinstance(value, Real) and not isinstance(value, bool) and lowest <= float(value) <= highest:
        return float(value)
    raise ValueError(f"{name} must be a number from {lowest:g} to {highest:g}, not {value!r}")


def _check_column(name: str, column: ArrayLike, n_rows: int) -> Floats:
    values = np.require(column, np.float64, ["C", "W", "E"])
    if values.shape != (n_rows,):
        raise ValueError(f"{name} must have one value for each of {n_rows} triplets, not shape {values.shape}")
    return values


def _refuse(bad: Mask | np.bool_, values: np.ndarray, name: str, rule: str) -> None:
    if bad.any():
        row = int(bad.argmax())
        raise ValueError(f"row {row} of {name} is {np.asarray(values[row]).tolist()}: {rule}")
