"""The mean of many draws, and which of its axes the answers support."""

import numpy as np

from embedding._types import Floats
from embedding.uncertainty import align_draws, find_turns

# An axis counts if it is this reliable, at least half as reliable as the first, and wide enough to change a distance.
MIN_RELIABILITY = 0.3
MIN_VARIANCE_SHARE = 0.005
# The higher, the less a narrow axis is folded in. It was set by comparing the maps of two halves of real annotators.
_FOLDING_POWER = 3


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


def flatten_draws(mean: Floats, deviations: Floats, points: Floats, rng: np.random.Generator) -> Floats:
    """As `follow_map`, for a map that may have too few axes.

    Other answers could then put other axes first, so each draw is flattened to its own widest. They could also fold
    in an axis that is nearly as wide as those, in any direction.
    """
    n_axes, flat = points.shape[1], []
    for draw in mean + deviations:
        kept, rest = np.hsplit(draw @ find_principal_axes(draw), [n_axes])
        shares = (rest.var(axis=0) / (kept[:, -1].var() + 1e-30)) ** _FOLDING_POWER
        flat.append(kept + shares * rest @ rng.normal(0, n_axes**-0.5, (rest.shape[1], n_axes)))
    return align_draws(np.array(flat), points)


def find_principal_axes(centred: Floats) -> Floats:
    return np.linalg.eigh(centred.T @ centred)[1][:, ::-1]


def measure_common_share(mean: Floats, deviations: Floats, weights: Floats) -> Floats:
    """Return, for each axis, the share of a draw's variance that all draws have in common. Items count by weight."""
    signal = weights @ np.square(mean, dtype=float)
    return signal / (signal + weights @ np.square(deviations, dtype=float).mean(axis=0) + 1e-30)


def correct_for_chance(shares: Floats, by_chance: Floats) -> Floats:
    return ((shares - by_chance) / np.maximum(1 - by_chance, 1e-3)).clip(0, 1)


def count_dimensions(mean: Floats, reliability: Floats) -> int:
    variances = np.square(mean).sum(axis=0)
    is_reliable = reliability > max(MIN_RELIABILITY, reliability[0] / 2)
    is_supported = is_reliable & (variances > MIN_VARIANCE_SHARE * variances.sum())
    return int(is_supported.cumprod().sum())
