"""How well a map's positions predict the items' labels. Each item is predicted without its own label."""

from collections import Counter
from collections.abc import Iterator, Sequence

import msgspec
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


class Direction(msgspec.Struct, frozen=True, kw_only=True):
    """Where a numeric label grows on the map."""

    label: str
    r2: float
    # Of length 1.
    direction: list[float]
    n_items: int


class Separation(msgspec.Struct, frozen=True, kw_only=True):
    label: str
    category: str
    auc: float
    n_items: int


class LabelFits(msgspec.Struct, frozen=True):
    # The best first.
    directions: list[Direction]
    categories: list[Separation]
    # The labels that gave neither.
    unused: list[str]


def read_numbers(values: Sequence[str]) -> np.ndarray:
    numbers = read_label_numbers(values)
    return np.array([numbers.get(value, np.nan) for value in values])


def relate_labels(points: np.ndarray, labels: Labels) -> LabelFits:
    directions, categories, unused = [], [], []
    for label, values in labels.items():
        numbers = read_numbers(values)
        direction = fit_direction(label, points, numbers)
        separations = list(_separate(label, points, values)) if _may_be_classes(numbers) else []
        categories += separations
        if direction:
            directions.append(direction)
        elif not separations:
            unused.append(label)
    return LabelFits(sorted(directions, key=lambda direction: -direction.r2), categories, unused)


def _may_be_classes(numbers: np.ndarray) -> bool:
    distinct = np.unique(numbers[~np.isnan(numbers)])
    are_codes = 2 < len(distinct) <= MAX_CODES and not (distinct % 1).any()
    return are_codes or not len(distinct)


def fit_direction(label: str, points: np.ndarray, numbers: np.ndarray) -> Direction | None:
    """Least squares, with the R² of leave-one-out cross-validation."""
    points, values = points[~np.isnan(numbers)], numbers[~np.isnan(numbers)]
    if len(values) < points.shape[1] + MIN_SPARE_ITEMS or not np.ptp(values):
        return None
    points, values = points - points.mean(axis=0), values - values.mean()
    inverse = np.linalg.pinv(points, rcond=MIN_SPREAD)
    slopes, leverages = inverse @ values, np.einsum("ij,ji->i", points, inverse) + 1 / len(values)
    errors = (values - points @ slopes) / np.maximum(1 - leverages, 1e-9)
    return Direction(
        label=label,
        r2=float(1 - errors @ errors / (values @ values)),
        direction=(slopes / (np.linalg.norm(slopes) or 1)).tolist(),
        n_items=len(values),
    )


def _separate(label: str, points: np.ndarray, values: Sequence[str]) -> Iterator[Separation]:
    """The area under the ROC curve for telling a category from the rest by an item's nearest neighbours."""
    from scipy.stats import rankdata

    is_known = np.array([value not in MISSING for value in values])
    known = np.array(values, dtype=object)[is_known]
    sizes = dict(Counter(known).most_common(MAX_CATEGORIES))
    names = [name for name, size in sizes.items() if MIN_MEMBERS <= size <= len(known) - MIN_MEMBERS]
    if not names:
        return
    n_neighbours = min(N_NEIGHBOURS, len(known) // 2)
    neighbours = _find_neighbours(points[is_known], n_neighbours)
    for name in sorted(names, key=order_naturally):
        is_member, size = known == name, sizes[name]
        # Nearer neighbours count more, so that a small category can be told from the one beside it.
        ranks = rankdata((is_member[neighbours] @ (1 / np.arange(1, n_neighbours + 1))).round(9))
        area = (ranks[is_member].mean() - (size + 1) / 2) / (len(known) - size)
        yield Separation(label=label, category=name, auc=float(area), n_items=size)


def _find_neighbours(points: np.ndarray, n_neighbours: int) -> np.ndarray:
    from scipy.spatial import KDTree

    found = KDTree(points).query(points, n_neighbours + 1)[1]
    # Among items that coincide, an item need not be its own nearest.
    is_itself = found == np.arange(len(points))[:, None]
    return np.take_along_axis(found, is_itself.argsort(axis=1, kind="stable")[:, :n_neighbours], axis=1)
