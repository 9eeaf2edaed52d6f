"""Moves thumbnails apart, each as little as the others allow."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

# A thumbnail's side as a share of its cell's, which leaves room for its frame.
FILLED = 0.86
# In squared cells: covering an item's dot is as bad as moving two cells further.
COVERING_COST = 4


def spread_on_grid(
    points: np.ndarray, size: np.ndarray, largest: float, cells_per_item: float, avoids_dots: bool
) -> tuple[np.ndarray, float]:
    """Give each point a cell of its own in a frame of this size. Return the cells' centres and the thumbnails' side."""
    step = min(largest / FILLED, float(np.sqrt(size.prod() / (cells_per_item * len(points)))))
    while np.floor(size / step).prod() < len(points):
        step *= 0.95
    lines = [(np.arange(n) - (n - 1) / 2) * step + length / 2 for n, length in zip(size // step, size, strict=True)]
    centres = np.stack(np.meshgrid(*lines), axis=-1).reshape(-1, 2)
    costs = cdist(points, centres, "sqeuclidean") / step**2
    if avoids_dots:
        costs += COVERING_COST * (cdist(points, centres, "chebyshev") < step / 2).sum(axis=0)
    return centres[linear_sum_assignment(costs)[1]], FILLED * step
