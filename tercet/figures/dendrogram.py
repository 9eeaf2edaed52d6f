"""The average-linkage tree of a table of distances."""

import numpy as np

# The best order of the leaves takes time in the cube of the items.
MAX_ITEMS_IN_BEST_ORDER = 400


def order_leaves(distances: np.ndarray) -> np.ndarray:
    from scipy.cluster.hierarchy import leaves_list

    return leaves_list(_link(distances, len(distances) <= MAX_ITEMS_IN_BEST_ORDER))


def trace_branches(distances: np.ndarray, order: np.ndarray) -> np.ndarray:
    """A line of four points for each merger. A point is a distance and a place in the `order` of the leaves."""
    tips, lines = [(0.0, float(place)) for place in order.argsort()], []
    for first, second, height, _ in _link(distances, False):
        one, other = tips[int(first)], tips[int(second)]
        lines.append([one, (height, one[1]), (height, other[1]), other])
        tips.append((height, (one[1] + other[1]) / 2))
    return np.array(lines)


def _link(distances: np.ndarray, seeks_best_order: bool) -> np.ndarray:
    """An unknown pair counts as the mean distance, which is 1."""
    from scipy.cluster.hierarchy import linkage
    from scipy.spatial.distance import squareform

    known = np.nan_to_num(squareform(distances, checks=False), nan=1)
    return linkage(known, "average", optimal_ordering=seeks_best_order)
