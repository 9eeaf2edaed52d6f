"""Finds room on paper for names and thumbnails. A box is a row of x, y, width and height, by its centre, in points."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

# A thumbnail's side as a share of its cell's, which leaves room for its frame.
FILLED = 0.86
# In squared cells: covering an item's dot is as bad as moving two cells further.
COVERING_COST = 4
# How far a name may stand from its dot.
GAPS = np.array([2.5, 5, 8, 12, 17, 23, 30, 38, 47, 57, 68, 80, 95, 110, 130, 150])
# Beside, above and below come first, since those are read most easily.
ANGLES = np.radians(sorted(range(0, 360, 15), key=lambda angle: (angle % 90 > 0, angle % 45 > 0, angle % 180 > 0)))
DIRECTIONS = np.column_stack([np.cos(ANGLES), np.sin(ANGLES)])
# A line through a name is as bad as a line that is so much longer.
CROSSING_COST = 25
# And a name so near another's dot that it may be taken for that one's.
CONFUSING_COST, CONFUSING_GAP = 8, 3
N_COMPARED = 48
ALONG_A_LINE = np.linspace(0.1, 1, 12)[:, None]
NO_BOXES = np.empty((0, 4))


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


def make_boxes(centres: np.ndarray, size: float | np.ndarray) -> np.ndarray:
    return np.hstack([centres, np.broadcast_to(size, centres.shape)])


def order_evenly(points: np.ndarray, limit: int) -> list[int]:
    """Each next point is the farthest from those before it, so that any first few cover the whole map."""
    order = [int(np.linalg.norm(points - points.mean(axis=0), axis=1).argmin())]
    gaps = np.full(len(points), np.inf)
    while len(order) < min(limit, len(points)):
        gaps = np.minimum(gaps, np.linalg.norm(points - points[order[-1]], axis=1))
        gaps[order[-1]] = -1
        order.append(int(gaps.argmax()))
    return order


def select_apart(boxes: np.ndarray, frame: np.ndarray, obstacles: np.ndarray) -> list[int]:
    """The boxes that have room where they are. Earlier ones come first."""
    chosen = []
    for number, box in enumerate(boxes[:, None]):
        if _are_free(box, frame, obstacles)[0]:
            chosen.append(number)
            obstacles = np.vstack([obstacles, box])
    return chosen


def place_beside(
    anchors: np.ndarray, sizes: np.ndarray, frame: np.ndarray, obstacles: np.ndarray, reach: float = np.inf
) -> np.ndarray:
    """A box of each size near its anchor, or NaN if there is no room within `reach`. Earlier ones choose first."""
    gaps = GAPS[: np.searchsorted(GAPS, reach, "right")].repeat(len(DIRECTIONS))
    directions = np.resize(DIRECTIONS, (len(gaps), 2))
    boxes, lines = np.full((len(anchors), 4), np.nan), NO_BOXES
    surroundings = make_boxes(anchors, 2 * CONFUSING_GAP + 2)
    for number, (anchor, size) in enumerate(zip(anchors, sizes, strict=True)):
        centres = anchor + gaps[:, None] * directions + (1.5 * directions).clip(-1, 1) * size / 2
        candidates = make_boxes(centres, size)
        free = np.flatnonzero(_are_free(candidates, frame, np.vstack([obstacles, boxes[:number]])))[:N_COMPARED]
        if not len(free):
            continue
        # Lines are taken as rows of points, which are boxes without a size.
        steps = anchor + (find_edges(candidates[free], anchor) - anchor)[:, None] * ALONG_A_LINE
        own_lines = make_boxes(steps.reshape(-1, 2), 0).reshape(len(free), -1, 4)
        crossed = _overlap(own_lines.reshape(-1, 4), boxes[:number]).reshape(len(free), len(ALONG_A_LINE), number)
        n_crossings = crossed.any(axis=1).sum(axis=1) + _overlap(candidates[free], lines).any(axis=1)
        is_confusing = _overlap(candidates[free], np.delete(surroundings, number, axis=0)).any(axis=1)
        best = (gaps[free] + CROSSING_COST * n_crossings + CONFUSING_COST * is_confusing).argmin()
        boxes[number] = candidates[free[best]]
        if gaps[free[best]] > GAPS[0]:
            lines = np.vstack([lines, own_lines[best]])
    return boxes


def find_edges(boxes: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Where each box is nearest to its point."""
    return np.clip(points, boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, :2] + boxes[:, 2:] / 2)


def _are_free(boxes: np.ndarray, frame: np.ndarray, obstacles: np.ndarray) -> np.ndarray:
    is_inside = (2 * abs(boxes[:, :2] - frame / 2) <= frame - boxes[:, 2:]).all(axis=1)
    return is_inside & ~_overlap(boxes, obstacles).any(axis=1)


def _overlap(boxes: np.ndarray, others: np.ndarray) -> np.ndarray:
    """For each pair. A box at NaN overlaps nothing."""
    x, y, width, height = boxes.T[:, :, None]
    return (2 * abs(x - others[:, 0]) < width + others[:, 2]) & (2 * abs(y - others[:, 1]) < height + others[:, 3])
