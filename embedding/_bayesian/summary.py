"""One map from many draws, and which of its axes the answers support."""

import numpy as np

from embedding._types import Floats
from embedding.uncertainty import find_turns

_N_ALIGNMENTS = 3
# An axis counts if more of it is signal than noise, and if it is wide enough to change any distance.
MIN_RELIABILITY = 0.3
MIN_VARIANCE_SHARE = 0.005


def average_maps(draws: Floats) -> tuple[Floats, Floats]:
    """Return the mean of centred draws by generalised Procrustes analysis, on its principal axes, and their turns."""
    mean = draws[-1]
    for _ in range(_N_ALIGNMENTS):
        mean = (draws @ find_turns(draws, mean)).mean(axis=0)
    mean = mean @ find_principal_axes(mean)
    # Each axis points to its farthest item.
    mean *= np.where(mean.max(axis=0) < -mean.min(axis=0), -1, 1)
    return mean, find_turns(draws, mean)


def follow_map(mean: Floats, deviations: Floats, points: Floats) -> Floats:
    """Return the draws in the axes and at the size of another map of the same posterior, which may have fewer axes."""
    left, _, right = np.linalg.svd(mean.T @ points, full_matrices=False)
    turn = left @ right
    return (mean + deviations) @ (turn * np.linalg.norm(points) / np.linalg.norm(mean @ turn))


def find_principal_axes(centred: Floats) -> Floats:
    return np.linalg.eigh(centred.T @ centred)[1][:, ::-1]


def measure_reliability(mean: Floats, deviations: Floats) -> Floats:
    """Return, for each axis, the share of a draw's variance that all draws have in common."""
    signal = np.square(mean, dtype=float).sum(axis=0)
    total = signal + np.square(deviations, dtype=float).sum(axis=1).mean(axis=0) + 1e-30
    # Turning the draws makes a part of their noise agree, as a regression on the remaining axes would.
    n_remaining = total[::-1].cumsum()[::-1] / total
    by_chance = np.minimum(n_remaining / (len(mean) - np.arange(len(total))), 0.999)
    return ((signal / total - by_chance) / (1 - by_chance)).clip(0, 1)


def count_dimensions(mean: Floats, reliability: Floats) -> int:
    variances = np.square(mean).sum(axis=0)
    is_supported = (reliability > MIN_RELIABILITY) & (variances > MIN_VARIANCE_SHARE * variances.sum())
    return int(is_supported.cumprod().sum())
