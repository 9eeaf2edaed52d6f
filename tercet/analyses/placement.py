"""What a fit with features keeps, so that it can place new items later."""

from typing import Self

import msgspec
import numpy as np

from embedding._placement import Placement
from tercet.analyses.base import Array
from tercet.item_features import Features


class StoredPlacement(msgspec.Struct, frozen=True, kw_only=True):
    # As in `Placement`.
    centre: Array
    factors: Array
    slopes: Array
    intercept: Array
    # The features' headings. Those of a network have none.
    columns: Array
    # One for each judged item, by which its features are recognised in another table.
    signatures: Array
    # How far the most unusual of them lies from their centre.
    radius: float

    @classmethod
    def of_fit(cls, placement: Placement, judged: Features) -> Self:
        return cls(
            centre=Array(placement.centre),
            factors=Array(placement.factors),
            slopes=Array(placement.slopes),
            intercept=Array(placement.intercept),
            columns=Array(np.array(judged.columns, dtype=str)),
            signatures=Array(compute_signatures(placement, judged.values)),
            radius=float(measure_radii(placement, judged.values).max()),
        )

    def load(self) -> Placement:
        return Placement(self.centre.values, self.factors.values, self.slopes.values, self.intercept.values)


def compute_signatures(placement: Placement, values: np.ndarray) -> np.ndarray:
    """Each row's standardised features along one arbitrary direction. Two unrelated rows differ by about 1."""
    direction = np.cos(np.arange(values.shape[1]) ** 2) * (placement.factors > 0)
    along = Placement(placement.centre, placement.factors, direction[:, None] / np.linalg.norm(direction), np.zeros(1))
    return along.predict(values)[:, 0]


def measure_radii(placement: Placement, values: np.ndarray) -> np.ndarray:
    """The root mean square of each row's standardised features, which is about 1 for a typical judged item."""
    lengths = np.array([np.linalg.norm(placement.standardise(row)) for row in values])
    return lengths / np.sqrt(np.count_nonzero(placement.factors))
