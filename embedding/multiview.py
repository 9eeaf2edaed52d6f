"""Analyses of several maps, following Amid and Ukkonen (2015); `MVTE` has the full reference.

`maps` has shape (n_maps, n_items, n_components), as `embeddings_` does.
"""

from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike

from embedding._geometry import compute_ratios, measure_options, rank_neighbours, share_by_ratio
from embedding._types import Floats
from embedding._validation import check_annotators, check_maps, check_number, check_triplets

__all__ = ["annotator_preferences", "indicators", "item_consistency", "query_difficulty", "satisfiability_ratios"]


def satisfiability_ratios(maps: ArrayLike, triplets: ArrayLike) -> Floats:
    """Return far / near for each triplet in each map, shape (n, n_maps). Above 1, the map satisfies the triplet.

    At least one of M random maps satisfies a triplet with probability 1 - 2**-M, so the share of triplets that some
    map satisfies is not a measure of accuracy.

    >>> satisfiability_ratios([[[0], [1], [3]], [[0], [4], [2]]], [[0, 1, 2]])
    array([[3. , 0.5]])
    """
    views = check_maps(maps)
    rows, _ = check_triplets(triplets, views.shape[1])
    ratios = np.empty((len(views), len(rows)))
    for points, ratio in zip(views, ratios, strict=True):
        ratio[:] = compute_ratios(*measure_options(points, rows))
    return ratios.T


def indicators(maps: ArrayLike, triplets: ArrayLike) -> Floats:
    """Return each triplet's share in each map, shape (n, n_maps); a row sums to 1.

    The maps that satisfy a triplet share it in proportion to their ratios. If none does, all get an equal share.
    """
    return share_by_ratio(satisfiability_ratios(maps, triplets).T).T


def query_difficulty(maps: ArrayLike, queries: ArrayLike, strong_ratio: float = 1.5) -> np.ndarray:
    """Label each query, shape (n,). The order of its options does not matter.

    A map is decisive if one option is more than `strong_ratio` times as far from the target as the other. A query is
    "hard" if two decisive maps disagree, otherwise "ambiguous" if most maps are not decisive, and otherwise "easy".

    Amid and Ukkonen (2015, Section 3) give no threshold, and call a query easy only if all maps are decisive and agree.
    Here half of the maps are enough, and the others may slightly favour the opposite option.

    >>> query_difficulty([[[0], [1], [3]], [[0], [4], [2]]], [[0, 1, 2]]).tolist()
    ['hard']
    """
    margins = np.log(satisfiability_ratios(maps, queries))
    is_sure = np.abs(margins) > np.log(check_number("strong_ratio", strong_ratio, 1, 1e6))
    is_hard = (is_sure & (margins > 0)).any(axis=1) & (is_sure & (margins < 0)).any(axis=1)
    return np.select([is_hard, is_sure.mean(axis=1) < 0.5], ["hard", "ambiguous"], "easy")


def item_consistency(maps: ArrayLike) -> Floats:
    """Return each item's mean average precision (MAP) between maps, shape (n_items,). Ambiguous items score low.

    It is the overlap of the item's k nearest neighbours in two maps, averaged over every k and every pair of maps:
    1 for equal neighbourhoods, and about 0.5 for unrelated ones.
    """
    views = check_maps(maps)
    if len(views) < 2 or views.shape[1] < 3:
        raise ValueError("item_consistency needs at least 2 maps of at least 3 items")
    n_others = views.shape[1] - 1
    # A neighbour joins the overlap at the later of its two ranks, and adds 1 / k at every k from there on.
    credit = np.append(0, np.cumsum(1 / np.arange(n_others, 0, -1))[::-1]) / n_others
    scores = [
        np.mean([credit[np.maximum(*pair)].sum(axis=1) for pair in combinations(ranks, 2)], axis=0)
        for ranks in zip(*map(rank_neighbours, views), strict=True)
    ]
    return np.concatenate(scores)


def annotator_preferences(
    maps: ArrayLike, triplets: ArrayLike, annotators: ArrayLike, strong_ratio: float = 1.5
) -> Floats:
    """Count the answers to hard queries that each map satisfies, and scale each annotator's counts to sum to 1.

    The shape is (n_annotators, n_maps), in the order of the sorted ids. A row is NaN for someone without a hard query.

    "Hard" is as in `query_difficulty`. For this estimate, Amid and Ukkonen (2015, Section 4) also require the two
    opposing ratios to be similar in size, so they use fewer queries.
    """
    is_hard = query_difficulty(maps, triplets, strong_ratio) == "hard"
    ids, positions = check_annotators(annotators, len(is_hard))
    counts = np.zeros((len(ids), len(check_maps(maps))))
    np.add.at(counts, positions[is_hard], satisfiability_ratios(maps, triplets)[is_hard] > 1)
    totals = counts.sum(axis=1, keepdims=True)
    return np.divide(counts, totals, out=np.full_like(counts, np.nan), where=totals > 0)
