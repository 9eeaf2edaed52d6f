"""The linear map from an item's features to its place. It needs only NumPy, so a stored one is quick to use."""

from dataclasses import dataclass

import numpy as np

from embedding._types import Floats

# In standard deviations. A unit of a network that is silent for all judged items may be very active for a new one.
LARGEST_SCORE = 6
ROWS_PER_PART = 256


@dataclass(frozen=True)
class Placement:
    # Each feature's mean among the judged items, and 1 over its standard deviation, or 0 if it does not vary.
    centre: Floats
    factors: Floats
    # From the standardised features to the axes, of shape (n_features, n_components).
    slopes: Floats
    intercept: Floats

    def standardise(self, features: Floats) -> Floats:
        return ((features - self.centre) * self.factors).clip(-LARGEST_SCORE, LARGEST_SCORE)

    def predict(self, features: Floats) -> Floats:
        # In parts, since a table of activations may fill much of the memory.
        parts = np.array_split(features, len(features) // ROWS_PER_PART + 1)
        return np.concatenate([self.standardise(part) @ self.slopes for part in parts]) + self.intercept
