from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from embedding._types import Floats


@dataclass(frozen=True)
class Parameters:
    """Everything that a fit moves. Gradients and step sizes have the same form."""

    # One map, or a stack of maps.
    points: Floats
    # One row per annotator.
    personal: Floats = field(default_factory=lambda: np.empty((0, 0)))
    # The numbers that all annotators have in common.
    shared: Floats = field(default_factory=lambda: np.empty(0))

    def flatten(self) -> Floats:
        return np.concatenate([self.points.ravel(), self.personal.ravel(), self.shared])

    def unflatten(self, flat: Floats) -> Self:
        """Return the parameters of this shape that flatten to `flat`."""
        first, second = self.points.size, self.points.size + self.personal.size
        points, personal = flat[:first].reshape(self.points.shape), flat[first:second].reshape(self.personal.shape)
        return replace(self, points=points, personal=personal, shared=flat[second:])
