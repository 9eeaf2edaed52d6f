"""What an estimator reads of the answers, whatever the task was."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from embedding._query_sets import encode_rows, number_sets
from embedding._types import Floats, Integers

__all__ = ["CLOSEST_OF_THREE", "TRIPLET", "Choices", "Dissimilarities", "Triplets", "list_implied_triplets"]

# Two positions in a row of items.
Pair = tuple[int, int]
# The choices that a row stands for. Each lists pairs, of which the first was found the closest.
Pattern = tuple[tuple[Pair, ...], ...]

TRIPLET: Pattern = (((0, 1), (0, 2)),)
CLOSEST_OF_THREE: Pattern = (((0, 1), (0, 2), (1, 2)),)
MIN_RATINGS_FOR_A_SCALE = 5


class Triplets(NamedTuple):
    """Rows of (target, closer, farther), with the columns that go with them."""

    rows: Integers
    confidence: Floats | None
    weights: Floats
    annotators: np.ndarray | None


@dataclass(frozen=True)
class Choices:
    """Answers that each say which of several pairs of items is the closest.

    Attributes
    ----------
    rows : array of shape (n, n_items_per_answer)
        The item numbers of each answer, in the order that `pattern` refers to.
    pattern : tuple
        The choices that every row stands for. A choice is a tuple of pairs of positions in the row, and its first pair
        is the closest. Each other pair must share one item with the first.
    confidence, weights, annotators : arrays of shape (n,), optional
        As in the estimators' `fit`.
    is_subset : bool
        Whether the first pairs of the choices were picked together, from the other pairs that all the choices share.

    Examples
    --------
    Of three options, item 4 is the most like item 7:

    >>> choices = Choices(np.array([[7, 4, 5, 6]]), (((0, 1), (0, 2), (0, 3)),))
    >>> choices.to_triplets().rows.tolist()
    [[7, 4, 5], [7, 4, 6]]
    """

    rows: Integers
    pattern: Pattern = TRIPLET
    confidence: Floats | None = None
    weights: Floats | None = None
    annotators: np.ndarray | None = None
    is_subset: bool = False

    def to_triplets(self) -> Triplets:
        """Return the triplets that the choices imply. Those of one answer are adjacent."""
        weights = np.ones(len(self.rows)) if self.weights is None else self.weights
        if self.pattern == TRIPLET:
            return Triplets(self.rows, self.confidence, weights, self.annotators)
        implied = list_implied_triplets(self.pattern)

        def repeat(column: np.ndarray | None) -> np.ndarray | None:
            return None if column is None else column.repeat(len(implied))

        rows = self.rows[:, implied].reshape(-1, 3)
        return Triplets(rows, repeat(self.confidence), weights.repeat(len(implied)), repeat(self.annotators))

    def group_triplets(self) -> Integers:
        """Number the implied triplets from 0 so that those of answers on the same items share a number."""
        return number_sets(self.rows).repeat(len(list_implied_triplets(self.pattern)))


@dataclass(frozen=True)
class Dissimilarities:
    """Numbers that say how unlike pairs of items are. Only `BayesianMap` fits them.

    Attributes
    ----------
    pairs : array of shape (n, 2)
    values : array of shape (n,)
        Higher for pairs that are less alike.
    screens : array of shape (n,), optional
        With it, the values are distances in arrangements, and each numbered screen has a scale of its own. Without it,
        they are ratings, and each annotator has their own use of the scale.
    weights, annotators : arrays of shape (n,), optional
        As in the estimators' `fit`.
    """

    pairs: Integers
    values: Floats
    screens: Integers | None = None
    weights: Floats | None = None
    annotators: np.ndarray | None = None


def number_units(annotators: Integers, screens: Integers | None = None) -> Integers:
    """Number the values that share a scale: those of each screen, or else each person's ratings.

    Those who gave too few ratings to show a scale of their own have one together. `annotators` count from 0.
    """
    if screens is not None:
        screens = np.unique(screens, return_inverse=True)[1]
        return np.unique(encode_rows(np.column_stack([annotators, screens])), return_inverse=True)[1]
    has_own = np.bincount(annotators)[annotators] >= MIN_RATINGS_FOR_A_SCALE
    return np.unique(np.where(has_own, annotators, -1), return_inverse=True)[1]


@cache
def list_implied_triplets(pattern: Pattern) -> tuple[tuple[int, int, int], ...]:
    """Return the positions of (target, closer, farther) for each pair that lost a choice."""
    triplets = []
    for closest, *others in pattern:
        for other in others:
            shared = set(closest) & set(other)
            if len(shared) != 1:
                raise ValueError(f"the pairs {closest} and {other} must share one item")
            target = shared.pop()
            triplets.append((target, sum(closest) - target, sum(other) - target))
    return tuple(triplets)
