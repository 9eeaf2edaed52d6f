"""How good a map is, and the splits and alignment needed to judge it."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import xlog1py, xlogy

from embedding._geometry import measure_options, rank_neighbours
from embedding._query_sets import number_sets
from embedding._types import Floats, Integers, Mask, Seed
from embedding._validation import (
    check_confidence,
    check_integer,
    check_map,
    check_number,
    check_probabilities,
    check_rows,
    check_triplets,
    check_weights,
)

__all__ = [
    "align",
    "confidence_error",
    "distance_error",
    "group_by_query",
    "log_likelihood",
    "neighbour_overlap",
    "split_by_query",
    "triplet_accuracy",
]


def triplet_accuracy(coordinates: ArrayLike, triplets: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
    """Return the share of triplets that the map orders as given (TM). Equal distances count half.

    >>> triplet_accuracy([[0], [1], [5]], [[0, 1, 2], [2, 0, 1]])
    0.5
    """
    points = check_map(coordinates)
    rows, _ = check_triplets(triplets, len(points))
    near, far = measure_options(points, rows)
    return float(np.average((np.sign(far - near) + 1) / 2, weights=check_weights(sample_weight, len(rows))))


def confidence_error(predicted: ArrayLike, confidence: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
    """Return the mean squared error (MSE) between `predict_proba` and the confidence given.

    >>> confidence_error([0.5, 0.75], [1, 0.75])
    0.125
    """
    holds = check_probabilities(predicted)
    gaps = holds - check_confidence(confidence, len(holds))
    return float(np.average(gaps**2, weights=check_weights(sample_weight, len(holds))))


def log_likelihood(predicted: ArrayLike, confidence: ArrayLike | None = None) -> Floats:
    """Return each row's log-likelihood under `predict_proba`, shape (n,). A coin flip scores -0.693.

    A confidence p counts as p of an answer for the row and 1 - p against it. NaN stands for a plain choice.

    >>> log_likelihood([0.5, 0.9]).round(3)
    array([-0.693, -0.105])
    """
    holds = check_probabilities(predicted).clip(1e-12, 1 - 1e-12)
    given = 1.0 if confidence is None else np.nan_to_num(check_confidence(confidence, len(holds), True), nan=1)
    return xlogy(given, holds) + xlog1py(1 - given, -holds)


def neighbour_overlap(coordinates: ArrayLike, reference: ArrayLike, k: int) -> float:
    """Return the mean share of an item's k nearest neighbours that two maps have in common (JNN-k).

    The maps may differ in their dimensions.
    """
    points, truth = check_map(coordinates), check_map(reference, "the reference")
    if len(points) != len(truth):
        raise ValueError(f"cannot compare a map of {len(points)} items with one of {len(truth)}")
    check_integer("k", k, 1, len(points) - 1)
    chunks = zip(rank_neighbours(points), rank_neighbours(truth), strict=True)
    n_shared = sum(int((np.maximum(*ranks) <= k).sum()) for ranks in chunks) - len(points)
    return n_shared / (k * len(points))


def distance_error(distances: ArrayLike, reference: ArrayLike) -> float:
    """Return the mean squared error (D-MSE) between two distance matrices, each divided by its mean.

    As in Mojsilovic and Ukkonen (2019), the means include the diagonal. Pairs that are NaN in either matrix are
    left out.
    """
    first, second = np.asarray(distances, dtype=float), np.asarray(reference, dtype=float)
    if first.ndim != 2 or len({*first.shape, *second.shape}) != 1 or second.ndim != 2:
        raise ValueError(f"distances must be square and of one shape, not {first.shape} and {second.shape}")
    is_known = ~np.isnan(first + second)
    first, second = first[is_known], second[is_known]
    return float(np.mean((first / first.mean() - second / second.mean()) ** 2))


def group_by_query(triplets: ArrayLike) -> Integers:
    """Number the rows from 0 so that those on the same three items share a number, as `GroupKFold` needs.

    The rows may also be those of `Choices`, with more items.

    >>> group_by_query([[0, 1, 2], [0, 1, 3], [2, 0, 1]]).tolist()
    [0, 1, 0]
    """
    return number_sets(check_rows(triplets))


def split_by_query(triplets: ArrayLike, test_share: float = 0.2, random_state: Seed = None) -> Mask:
    """Return a mask of the rows to hold out.

    Rows on the same three items stay together, since a repeat of a training query is not a fair test.
    """
    check_number("test_share", test_share, 0, 1)
    groups = group_by_query(triplets)
    n_groups = groups.max() + 1
    return (np.random.default_rng(random_state).permutation(n_groups) < round(test_share * n_groups))[groups]


def align(coordinates: ArrayLike, reference: ArrayLike, *, scale: bool = False) -> Floats:
    """Rotate, mirror and shift a map to lie as close as it can to another (Procrustes); with `scale`, resize it too."""
    points, goal = check_map(coordinates), check_map(reference, "the reference")
    if points.shape != goal.shape:
        raise ValueError(f"cannot align a map of shape {points.shape} with one of shape {goal.shape}")
    centred = points - points.mean(axis=0)
    left, strengths, right = np.linalg.svd(centred.T @ (goal - goal.mean(axis=0)))
    factor = strengths.sum() / np.vdot(centred, centred) if scale and centred.any() else 1
    return factor * centred @ left @ right + goal.mean(axis=0)
