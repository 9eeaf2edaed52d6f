"""Item features as a Gaussian-process prior on a map.

Each column of the features is standardised, and K is their linear kernel, scaled to a mean diagonal of 1. The prior is

    strength * trace(X' (share * K + (1 - share) * I)^-1 X),

so `share` is the part of the coordinates' variance that the features are expected to explain. At 0 it is `Ridge`.
K is kept as its leading principal components, so a step's cost grows in proportion to the items.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from embedding._objective import Prior, Ridge
from embedding._placement import LARGEST_SCORE, ROWS_PER_PART, Placement
from embedding._types import Floats

MAX_COMPONENTS = 256
_RIDGE_PENALTIES = np.geomspace(0.01, 100, 17)
# The search for the components of a large table carries this many more, and refines them this often.
_EXTRA_COMPONENTS = 10
_N_REFINEMENTS = 8


class FeatureSpace:
    """The principal components of some items' features. `scores @ scores.T` is their kernel."""

    def __init__(self, features: Floats) -> None:
        self._centre, spread = features.mean(axis=0, dtype=float), features.std(axis=0).astype(float)
        varies = features.max(axis=0) > features.min(axis=0)
        if not varies.any():
            raise ValueError("all items in the triplets have the same features")
        self._factors = np.divide(varies.sum() ** -0.5, spread, out=np.zeros_like(spread), where=varies)
        self._unit = varies.sum() ** -0.5
        self._limit = LARGEST_SCORE * self._unit
        standard = self._standardise(features)
        # Limiting the extreme values has moved the mean.
        self._offset = standard.mean(axis=0, dtype=float).astype(np.float32)
        standard -= self._offset
        self._axes = _find_principal_axes(standard)
        self.scores = (standard @ self._axes).astype(float)
        # The exact components of the scores, since those of a large table are only approximate.
        self.directions, lengths, _ = np.linalg.svd(self.scores, full_matrices=False)
        self.variances = lengths**2

    def regress(self, points: Floats) -> Placement:
        """Ridge regression from features to places, with the penalty that best predicts an item left out."""
        centre, best = points.mean(axis=0), self._choose_penalty(points)
        along_directions = self.directions.T @ (points - centre)
        item_weights = self.directions @ (along_directions / (self.variances + best)[:, None])
        slopes = self._axes @ (self.scores.T @ item_weights)
        return Placement(self._centre, self._factors / self._unit, self._unit * slopes, centre - self._offset @ slopes)

    def predict_left_out(self, points: Floats) -> Floats:
        """Return where `regress` would place each item if it had only the others."""
        return points - self._list_errors(points, self._choose_penalty(points))

    def _choose_penalty(self, points: Floats) -> float:
        return min(_RIDGE_PENALTIES, key=lambda penalty: np.square(self._list_errors(points, penalty)).sum())

    def _list_errors(self, points: Floats, penalty: float) -> Floats:
        centred, kept = points - points.mean(axis=0), self.variances / (self.variances + penalty)
        residuals = centred - self.directions @ (kept[:, None] * (self.directions.T @ centred))
        leverages = 1 / len(points) + self.directions**2 @ kept
        return residuals / (1 - leverages[:, None])

    def _standardise(self, features: Floats) -> Floats:
        # In parts and in single precision, since a table of activations may fill much of the memory.
        standard = np.empty(features.shape, np.float32)
        for start in range(0, len(features), ROWS_PER_PART):
            part = slice(start, start + ROWS_PER_PART)
            standard[part] = ((features[part] - self._centre) * self._factors).clip(-self._limit, self._limit)
        return standard


def _find_principal_axes(centred: Floats) -> Floats:
    """Return the leading ones as columns. Those of a large table are approximate, found by subspace iteration."""
    n_axes = MAX_COMPONENTS + _EXTRA_COMPONENTS
    if min(centred.shape) > n_axes:
        axes = np.random.default_rng(0).standard_normal((centred.shape[1], n_axes), np.float32)
        for _ in range(_N_REFINEMENTS):
            basis = linalg.qr(centred @ axes, mode="economic")[0]
            axes = centred.T @ basis
        # The table within that basis has the same leading axes, and few rows.
        centred = axes.T
    return linalg.svd(centred.T, full_matrices=False)[0][:, :MAX_COMPONENTS]


@dataclass(frozen=True)
class FeaturePrior:
    space: FeatureSpace
    share: float
    strength: float

    def __call__(self, points: Floats) -> tuple[float, Floats]:
        # By Woodbury's identity, the precision is the identity less what the components explain.
        explained = self.share * self.space.variances / (self.share * self.space.variances + 1 - self.share)
        unexplained = points - self.space.directions @ (explained[:, None] * (self.space.directions.T @ points))
        pull = self.strength / (1 - self.share) * unexplained
        return float(np.vdot(points, pull)), 2 * pull


def build_prior(space: FeatureSpace | None, share: float | None, strength: float) -> Prior:
    return FeaturePrior(space, share, strength) if space and share else Ridge(strength)
