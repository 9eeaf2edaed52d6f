"""Checked triplets in the form that the kernel reads, and which items they tie together."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from embedding._types import Floats, Integers, Mask
from embedding._validation import check_confidence, check_triplets, check_weights


@dataclass(frozen=True)
class TripletSet:
    n_items: int
    rows: Integers
    weights: Floats
    # Empty for plain choices.
    confidence: Floats = field(default_factory=lambda: np.empty(0))
    # Positions among the annotators; empty where a method does not use them.
    annotators: Integers = field(default_factory=lambda: np.empty(0, np.int32))

    @classmethod
    def check(cls, triplets: ArrayLike, n_items: int | None, sample_weight: ArrayLike | None) -> Self:
        rows, n_items = check_triplets(triplets, n_items)
        weights = check_weights(sample_weight, len(rows))
        # A weight counts answers. Shares that sum to 1 would let the penalty outweigh the data.
        mean = weights.sum() / np.count_nonzero(weights)
        return cls(n_items, rows, weights / mean if mean < 1 else np.require(weights, requirements=["C", "W"]))

    @classmethod
    def for_prediction(cls, triplets: ArrayLike, n_items: int) -> Self:
        rows, _ = check_triplets(triplets, n_items)
        return cls(n_items, rows, check_weights(None, len(rows)))

    def select(self, rows: slice | Integers) -> Self:
        """Return these rows. The columns that are empty stay empty."""
        confidence = self.confidence[rows] if len(self.confidence) else self.confidence
        annotators = self.annotators[rows] if len(self.annotators) else self.annotators
        return type(self)(self.n_items, self.rows[rows], self.weights[rows], confidence, annotators)

    def keep_items(self, is_kept: Mask) -> Self:
        """Return the rows that have only these items, which are numbered anew."""
        kept = self.select(np.flatnonzero(is_kept[self.rows].all(axis=1)))
        return replace(kept, n_items=int(is_kept.sum()), rows=(is_kept.cumsum(dtype=np.int32) - 1)[kept.rows])

    def split(self, n_rows: int) -> Iterator[Self]:
        return (self.select(slice(start, start + n_rows)) for start in range(0, len(self.rows), n_rows))

    def drop_ties(self, confidence: ArrayLike | None) -> Self:
        if confidence is None:
            return self
        weights = self.weights * (check_confidence(confidence, len(self.rows), allow_missing=True) != 0.5)
        if not weights.any():
            raise ValueError("every triplet is a tie, at confidence 0.5")
        return replace(self, weights=weights)

    def sample(self, rows_per_item: int, rng: np.random.Generator) -> Self:
        """Return at most this many rows per item."""
        limit = rows_per_item * self.n_items
        if len(self.rows) <= limit:
            return self
        # Drawn by weight, since a uniform draw could miss the few rows that carry any.
        total = np.cumsum(self.weights)
        chosen = np.searchsorted(total, np.sort(rng.random(limit)) * total[-1], side="right")
        return replace(self.select(chosen), weights=np.ones(limit))

    def weigh_items(self) -> Floats:
        """Return the total weight of the rows that each item is in."""
        return _weigh_items(self.rows, self.weights, self.n_items)

    def weigh_annotators(self, n_annotators: int) -> Floats:
        """Return the total weight of each annotator's rows."""
        return np.bincount(self.annotators, self.weights, n_annotators).astype(float)

    def report_groups(self, *, places_unseen: bool = False) -> Integers:
        """Number the groups that triplets connect, largest first, with -1 for unseen items.

        Warn if any item is unseen, unless the fit places those, or if there is more than one group.
        """
        seen = self.weigh_items() > 0
        roots = _find_roots(self.rows, self.weights, self.n_items)
        _, members, sizes = np.unique(roots[seen], return_inverse=True, return_counts=True)
        groups = np.full(self.n_items, -1)
        groups[seen] = np.argsort(np.argsort(-sizes, kind="stable"))[members]
        unseen = np.flatnonzero(~seen)
        if len(unseen) and not places_unseen:
            listed = ", ".join(map(str, unseen[:10])) + (", ..." if len(unseen) > 10 else "")
            warnings.warn(f"Unseen items, which are in no triplet, have no real position: {listed}", stacklevel=2)
        if len(sizes) > 1:
            warnings.warn(
                f"The triplets fall into {len(sizes)} disconnected groups; distances between groups mean nothing.",
                stacklevel=2,
            )
        return groups


@njit(cache=True, nogil=True)
def _weigh_items(rows: Integers, weights: Floats, n_items: int) -> Floats:
    totals = np.zeros(n_items)
    for row in range(len(rows)):
        for place in range(3):
            totals[rows[row, place]] += weights[row]
    return totals


@njit(cache=True, nogil=True)
def _find_roots(rows: Integers, weights: Floats, n_items: int) -> Integers:
    """Union-find, since SciPy's search would first copy millions of rows into a graph."""
    parents = np.arange(n_items)

    def find(item: int) -> int:
        while parents[item] != item:
            parents[item] = parents[parents[item]]
            item = parents[item]
        return item

    for row in range(len(rows)):
        if weights[row] > 0:
            root = find(rows[row, 0])
            for place in (1, 2):
                parents[find(rows[row, place])] = root
    for item in range(n_items):
        parents[item] = find(item)
    return parents
