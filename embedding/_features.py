"""Item features as a Gaussian-process prior on a map.

Each column of the features is standardised, and K is their linear kernel, scaled to a mean diagonal of 1. The prior is

    strength * trace(X' (share * K + (1 - share) * I)^-1 X),

so `share` is the part of the coordinates' variance that the features are expected to explain. At 0 it is `Ridge`.
K is kept as its leading principal components, so a step's cost grows in proportion to the items.
"""

from dataclasses import dataclass

import numpy as np
from sklearn.decomposition import PCA
from sklearn.linear_model import RidgeCV
from sklearn.utils import gen_batches

from embedding._objective import Prior, Ridge
from embedding._types import Floats

MAX_COMPONENTS = 256
# In standard deviations. A unit of a network that is silent for all judged items may be very active for a new one.
_LARGEST_SCORE = 6
_ROWS_PER_PART = 256
_RIDGE_PENALTIES = np.geomspace(0.01, 100, 17)


class FeatureSpace:
    """The principal components of some items' features. `scores @ scores.T` is their kernel."""

    def __init__(self, features: Floats) -> None:
        self._centre, spread = features.mean(axis=0, dtype=float), features.std(axis=0).astype(float)
        varies = features.max(axis=0) > features.min(axis=0)
        if not varies.any():
            raise ValueError("all items in the triplets have the same features")
        self._factors = np.divide(varies.sum() ** -0.5, spread, out=np.zeros_like(spread), where=varies)
        self._limit = _LARGEST_SCORE * varies.sum() ** -0.5
        self._pca = PCA(min(MAX_COMPONENTS, *features.shape), copy=False, random_state=0)
        self._pca.fit(self._standardise(features))
        self.scores = self.project(features)
        # The exact components of the scores, since those of a large table are only approximate.
        self.directions, lengths, _ = np.linalg.svd(self.scores, full_matrices=False)
        self.variances = lengths**2

    @property
    def n_features(self) -> int:
        return len(self._centre)

    def project(self, features: Floats) -> Floats:
        return self._pca.transform(self._standardise(features)).astype(float)

    def regress(self, points: Floats) -> RidgeCV:
        """From scores to places on a map of these items, with the penalty that best predicts an item left out."""
        return RidgeCV(_RIDGE_PENALTIES).fit(self.scores, points)

    def _standardise(self, features: Floats) -> Floats:
        # In parts and in single precision, since a table of activations may fill much of the memory.
        standard = np.empty(features.shape, np.float32)
        for part in gen_batches(len(features), _ROWS_PER_PART):
            standard[part] = ((features[part] - self._centre) * self._factors).clip(-self._limit, self._limit)
        return standard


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
