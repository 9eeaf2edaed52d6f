"""From covariances to the ellipses that a figure shows."""

import numpy as np

# A normal distribution in the plane has 95% of its mass within this many deviations.
REGION_RADIUS = 2.448
# And on a line.
INTERVAL_RADIUS = 1.96


def measure_ellipses(covariances: np.ndarray) -> np.ndarray:
    """Return each ellipse in the first two axes: its longer and shorter radius, and the former's angle in degrees."""
    planar = covariances[:, :2, :2] if covariances.shape[1] > 1 else np.pad(covariances, [(0, 0), (0, 1), (0, 1)])
    variances, directions = np.linalg.eigh(planar)
    angles = np.degrees(np.arctan2(directions[:, 1, 1], directions[:, 0, 1])) % 180
    radius = REGION_RADIUS if covariances.shape[1] > 1 else INTERVAL_RADIUS
    return np.column_stack([radius * np.sqrt(variances[:, ::-1].clip(0)), angles])
