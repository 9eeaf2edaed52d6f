"""One map from many draws, and which of its axes the answers support."""

import numpy as np

from embedding._types import Floats
from embedding.uncertainty import find_turns

# An axis counts if this share of it is signal, and if it is wide enough to change any distance.
MIN_RELIABILITY = 0.3
MIN_VARIANCE_SHARE = 0.005


def average_maps(draws: Floats) -> tuple[Floats, Floats]:
    """Return the mean by generalised Procrustes analysis, on its principal axes, and the draws' deviations from it."""
    centred = draws - draws.mean(axis=1, keepdims=True)
    mean, some = centred[-1], centred[:: 1 + len(draws) // 30]
    for part in (some, some, centred):
        turned = part @ find_turns(part, mean)
        mean = turned.mean(axis=0)
    axes = find_principal_axes(mean)
    return mean @ axes, (turned - mean) @ axes


def follow_map(mean: Floats, deviations: Floats, points: Floats) -> Floats:
    """Return the draws in the axes and at the size of another map of the same posterior, which may have fewer axes."""
    left, _, right = np.linalg.svd(mean.T @ points, full_matrices=False)
    turn = left @ right
    return (mean + deviations) @ (turn * np.linalg.norm(points) / np.linalg.norm(mean @ turn))


def find_principal_axes(centred: Floats) -> Floats:
    return np.linalg.eigh(centred.T @ centred)[1][:, ::-1]


def measure_reliability(mean: Floats, deviations: Floats, unrelated: Floats) -> Floats:
    """Return, for each axis, the share of a draw's variance that all draws have in common, beyond chance.

    Turning makes any maps agree in part, and all the more if they share features. So do the `unrelated` maps, which are
    drawn from the prior at the same scales.
    """
    by_chance = np.minimum(_measure_common_share(*average_maps(unrelated)), 0.999)
    return ((_measure_common_share(mean, deviations) - by_chance) / (1 - by_chance)).clip(0, 1)


def _measure_common_share(mean: Floats, deviations: Floats) -> Floats:
    signal = np.square(mean, dtype=float).sum(axis=0)
    return signal / (signal + np.square(deviations, dtype=float).sum(axis=1).mean(axis=0) + 1e-30)


def count_dimensions(mean: Floats, reliability: Floats) -> int:
    variances = np.square(mean).sum(axis=0)
    is_supported = (reliability > MIN_RELIABILITY) & (variances > MIN_VARIANCE_SHARE * variances.sum())
    return int(is_supported.cumprod().sum())
