"""A map that is fitted again and again while answers arrive. It keeps its orientation, and says when to stop."""

import numpy as np
from msgspec.structs import replace

from tercet.analyses.base import Array
from tercet.analyses.fits import Estimate
from tercet.analyses.single_maps import SingleMap
from tercet.statistics.forecast import forecast_gain

# One flat forecast may be luck, so the curve has to stay flat while the answers grow by this factor.
FLAT_FOR_GROWTH = 1.1
# A picture keeps its plane while that holds this share of the variance that the first two axes do.
MIN_SHARE_OF_BEST_PLANE = 0.9


def align_map(new: SingleMap, previous: SingleMap) -> SingleMap:
    """Add the turn that makes its picture look like the last. Axes of like variance would swap at every refresh.

    The two may differ in their items and their dimensions.
    """
    old = previous.points if previous.turn is None else previous.points @ previous.turn.values
    _, rows, old_rows = np.intersect1d(new.items.values, previous.items.values, return_indices=True)
    points = new.points - new.points.mean(axis=0)
    n_axes, n_shared_axes = points.shape[1], min(points.shape[1], old.shape[1])
    overlap = np.zeros((n_axes, n_axes))
    overlap[:, :n_shared_axes] = points[rows].T @ (old - old.mean(axis=0))[old_rows, :n_shared_axes]

    turn = _find_turn(overlap)
    if np.square(points @ turn[:, :2]).sum() < MIN_SHARE_OF_BEST_PLANE * np.square(points[:, :2]).sum():
        turn = np.zeros((n_axes, n_axes))
        turn[:2, :2], turn[2:, 2:] = _find_turn(overlap[:2, :2]), _find_turn(overlap[2:, 2:])
    return replace(new, turn=Array(turn))


def _find_turn(overlap: np.ndarray) -> np.ndarray:
    """The Procrustes rotation or reflection, from the products of one map's axes with another's."""
    left, _, right = np.linalg.svd(overlap)
    return left @ right


def add_forecast(new: SingleMap, previous: SingleMap | None, estimate: Estimate) -> SingleMap:
    """`estimate` is the fit of `auto` that gave the new map."""
    old = previous.forecast if previous and bool(previous.features) == bool(new.features) else None
    forecast = forecast_gain(estimate.model, estimate.usable, new.held_out, new.seed)
    if forecast and forecast.is_flat:
        flat_since = min(old.flat_since, new.n_answers) if old and old.flat_since else new.n_answers
        forecast = replace(forecast, flat_since=flat_since)
    return replace(new, forecast=forecast)


def has_stayed_flat(result: SingleMap) -> bool:
    forecast = result.forecast
    return bool(forecast and forecast.flat_since and forecast.n_answers >= FLAT_FOR_GROWTH * forecast.flat_since)
