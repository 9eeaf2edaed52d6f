"""Maps and their uncertainty as the explorer reads them, in a form that stays small with thousands of items."""

import base64
from typing import NamedTuple, TypedDict

import numpy as np

LARGEST_PACKED = np.iinfo(np.int16).max


class Nearest(NamedTuple):
    """Each item's nearest others in all dimensions. The arrays have the shape (n_items, n_neighbours)."""

    # -1 where an item is linked to too few others.
    rows: np.ndarray
    # In the units of distances.csv, with their 95% intervals.
    distances: np.ndarray
    low: np.ndarray
    high: np.ndarray
    # That each is the nearest of all.
    probabilities: np.ndarray


class PackedRegions(TypedDict):
    # Each item's largest variance.
    scales: list[float]
    # Base64, little-endian int16: the lower triangle of each item's covariance, row by row, as shares of its scale.
    triangles: str


class PackedMaps(TypedDict):
    # None for an item that a map lacks.
    maps: list[list[list[float] | None]]
    regions: PackedRegions | None
    nearest: dict[str, list[list[float]]] | None


def pack_maps(maps: np.ndarray, covariances: np.ndarray | None, nearest: Nearest | None) -> PackedMaps:
    """`covariances` and `nearest` belong to a single map. Its size is lost, since a picture has no units."""
    size = np.nanmax(np.abs(maps)) or 1
    return PackedMaps(
        maps=list_points((maps.astype(float) / size).round(4)),
        regions=None if covariances is None else _pack_regions(covariances / size**2),
        nearest=None if nearest is None else _round_nearest(nearest),
    )


def list_points(maps: np.ndarray) -> list[list[list[float] | None]]:
    return [[None if np.isnan(point[0]) else point for point in points] for points in maps.tolist()]


def _pack_regions(covariances: np.ndarray) -> PackedRegions:
    scales = covariances.diagonal(axis1=1, axis2=2).max(axis=1)
    triangles = covariances[:, *np.tril_indices(covariances.shape[1])]
    shares = triangles / np.where(scales > 0, scales, 1)[:, None]
    return PackedRegions(
        scales=[float(f"{scale:.4g}") for scale in scales],
        triangles=base64.b64encode(np.rint(LARGEST_PACKED * shares).astype("<i2").tobytes()).decode(),
    )


def _round_nearest(nearest: Nearest) -> dict[str, list[list[float]]]:
    n_known = (nearest.rows >= 0).sum(axis=1).tolist()
    rounded = {name: values.astype(float).round(2) for name, values in nearest._asdict().items()}
    return {
        name: [row[:n] for row, n in zip(values.tolist(), n_known, strict=True)]
        for name, values in (rounded | {"rows": nearest.rows}).items()
    }
