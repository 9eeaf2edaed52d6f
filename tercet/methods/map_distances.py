from typing import Any

import numpy as np

from tercet.answers import Answers
from tercet.figures.dendrogram import order_leaves
from tercet.methods import tste
from tercet.methods.base import Arrays, Fit, FitDescription
from tercet.methods.distances import DistanceMethod
from tercet.methods.single_map import describe_kernel, summarise_kernel
from tercet.wording import count


class MapDistanceMethod(DistanceMethod):
    figure_title = "Distances in the t-STE map"

    def count_unknowns(self, n_items: int) -> float:
        return n_items

    def extract_arrays(self, model: Any, answers: Answers) -> Arrays:
        from scipy.spatial.distance import pdist, squareform

        is_linked = model.groups_[:, None] == model.groups_
        distances = np.where(is_linked, squareform(pdist(model.embedding_)), np.nan)
        distances /= np.nanmean(squareform(distances, checks=False)) or 1
        return {"distances": distances, "order": order_leaves(distances)}

    def summarise(self, fit: Fit) -> dict[str, Any]:
        return super().summarise(fit) | summarise_kernel(fit)

    def describe(self, fit: FitDescription) -> str:
        return (
            f"We took the distances between items from a map in {count(fit.parameters['n_components'], 'dimension')}, "
            f"fitted to {fit.answers} with {tste.METHOD.cited_name}{describe_kernel(fit)}, seed {fit.seed}, and "
            "clustered them by average linkage"
        )


METHOD = MapDistanceMethod(
    name="map_distances",
    title="Map distances",
    estimator="TSTE",
    settings=tste.METHOD.settings,
    drops_ties=True,
)
