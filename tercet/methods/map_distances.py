from typing import Any

import numpy as np

from tercet.methods import tste
from tercet.methods.distances import DistanceMethod


class MapDistanceMethod(DistanceMethod):
    def count_unknowns(self, n_items: int) -> float:
        return n_items

    def measure_distances(self, model: Any) -> np.ndarray:
        from scipy.spatial.distance import pdist, squareform

        is_linked = model.groups_[:, None] == model.groups_
        distances = np.where(is_linked, squareform(pdist(model.embedding_)), np.nan)
        return distances / (np.nanmean(squareform(distances, checks=False)) or 1)


METHOD = MapDistanceMethod(
    name="map_distances",
    title="Map distances",
    estimator="TSTE",
    settings=tste.METHOD.settings,
    drops_ties=True,
)
