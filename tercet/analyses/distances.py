"""Fits that give the distance between each pair of items."""

from collections.abc import Callable
from math import comb

import numpy as np
from msgspec.structs import asdict, replace

from tercet.analyses.auto import AutoMap
from tercet.analyses.base import Array
from tercet.analyses.fits import Estimate, Fit, FitAnalysis
from tercet.analyses.single_maps import SingleMap
from tercet.methods.distances import DistanceMethod
from tercet.progress import Progress


class Distances(Fit, frozen=True, kw_only=True, tag="distances/1"):
    # A square matrix with mean 1, and NaN for a pair that no chain of queries links.
    distances: Array
    # Of the items in a dendrogram.
    order: Array
    # Of all items, with or without answers.
    n_pairs: int
    n_known_pairs: int
    n_unknown_pairs: int


def take_from_map(result: SingleMap, measure: Callable[[], np.ndarray]) -> Distances:
    """Its distances as a result of their own, to be shown like any others. `measure` is called only if they are."""
    from tercet.figures.dendrogram import order_leaves

    distances = Array(measure)
    n_pairs = comb(max(len(result.points), result.n_items + result.n_unseen_items), 2)
    sizes = np.bincount(result.groups.values).tolist() if isinstance(result, AutoMap) else [len(result.points)]
    n_known = sum(comb(size, 2) for size in sizes)
    facts = {name: getattr(result, name) for name in Fit.__struct_fields__}
    facts["parameters"] = replace(result.parameters, dimensions=result.n_axes)
    return Distances(
        **facts,
        distances=distances,
        order=Array(lambda: order_leaves(distances.values)),
        n_pairs=n_pairs,
        n_known_pairs=n_known,
        n_unknown_pairs=n_pairs - n_known,
    )


class DistanceAnalysis(FitAnalysis[Distances]):
    method: DistanceMethod

    def _conclude(self, fit: Fit, estimate: Estimate, progress: Progress) -> Distances:
        from tercet.figures.dendrogram import order_leaves

        distances = self.method.measure_distances(estimate.model)
        n_pairs = comb(fit.n_items + fit.n_unseen_items, 2)
        n_known = comb(fit.n_items, 2) - int(np.isnan(distances).sum()) // 2
        return Distances(
            **asdict(fit),
            distances=Array(distances),
            order=Array(order_leaves(distances)),
            n_pairs=n_pairs,
            n_known_pairs=n_known,
            n_unknown_pairs=n_pairs - n_known,
        )
