"""How well a map's positions predict the items' labels. Each item is predicted without its own label."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from tercet.files.cells import MISSING
from tercet.files.labels import Labels, read_label_numbers
from tercet.files.names import order_naturally

# Labelled items beyond the map's dimensions, without which a regression fits anything.
MIN_SPARE_ITEMS = 4
MIN_MEMBERS = 3
N_NEIGHBOURS = 7
# So few different whole numbers may be the codes of classes, and are read both ways.
MAX_CODES = 8
MAX_CATEGORIES = 64
# An axis with less than this share of the widest one's spread is flat. Its slope would be huge, and turn the direction.
MIN_SPREAD = 0.01


def read_numbers(values: Sequence[str]) -> np.ndarray:
    numbers = read_label_numbers(values)
    return np.array([numbers.get(value, np.nan) for value in values])


def relate_labels(points: np.ndarray, labels: Labels) -> dict[str, Any]:
    directions, categories, unused = [], [], []
    for label, values in labels.items():
        numbers = read_numbers(values)
        distinct = np.unique(numbers[~np.isnan(numbers)])
        direction = fit_direction(points, numbers)
        are_classes = not len(distinct) or (2 < len(distinct) <= MAX_CODES and not (distinct % 1).any())
        separated = list(_separate(points, values)) if are_classes else []
        directions += [{"label": label} | direction] if direction else []
        categories += [{"label": label} | one for one in separated]
        unused += [label] * (not direction and not separated)
    return {"directions": sorted(directions, key=lambda one: -one["r2"]), "categories": categories, "unused": unused}


def fit_direction(points: np.ndarray, numbers: np.ndarray) -> dict[str, Any] | None:
    """Least squares, with the R² of leave-one-out cross-validation."""
    points, values = points[~np.isnan(numbers)], numbers[~np.isnan(numbers)]
    if len(values) < points.shape[1] + MIN_SPARE_ITEMS or not np.ptp(values):
        return None
    points, values = points - points.mean(axis=0), values - values.mean()
    inverse = np.linalg.pinv(points, rcond=MIN_SPREAD)
    slopes, leverages = inverse @ values, np.einsum("ij,ji->i", points, inverse) + 1 / len(values)
    errors = (values - points @ slopes) / np.maximum(1 - leverages, 1e-9)
    return {
        "r2": float(1 - errors @ errors / (values @ values)),
        "direction": (slopes / (np.linalg.norm(slopes) or 1)).tolist(),
        "n_items": len(values),
    }


def _separate(points: np.ndarray, values: Sequence[str]) -> Iterator[dict[str, Any]]:
    """The area under the ROC curve for telling a category from the rest by an item's nearest neighbours."""
    from scipy.stats import rankdata
    from sklearn.neighbors import NearestNeighbors

    is_known = np.array([value not in MISSING for value in values])
    known = np.array(values, dtype=object)[is_known]
    sizes = dict(Counter(known).most_common(MAX_CATEGORIES))
    names = [name for name, size in sizes.items() if MIN_MEMBERS <= size <= len(known) - MIN_MEMBERS]
    if not names:
        return
    n_neighbours = min(N_NEIGHBOURS, len(known) // 2)
    neighbours = NearestNeighbors(n_neighbors=n_neighbours).fit(points[is_known]).kneighbors(return_distance=False)
    for name in sorted(names, key=order_naturally):
        is_member, size = known == name, sizes[name]
        # Nearer neighbours count more, so that a small category can be told from the one beside it.
        ranks = rankdata((is_member[neighbours] @ (1 / np.arange(1, n_neighbours + 1))).round(9))
        area = (ranks[is_member].mean() - (size + 1) / 2) / (len(known) - size)
        yield {"category": name, "auc": float(area), "n_items": size}
