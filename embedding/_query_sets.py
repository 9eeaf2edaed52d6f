"""Drawing queries that have no target, and queries that need no balance."""

from collections.abc import Callable
from itertools import combinations
from math import comb

import numpy as np

from embedding._types import Integers

MIN_DRAWN = 30_000


def draw_balanced_sets(n_items: int, n_sets: int, rng: np.random.Generator, exclude: Integers) -> Integers:
    """Draw distinct sorted rows, none of them in `exclude`, in which the items appear about equally often.

    Each round deals out all items in threes, so any first part is balanced too.
    """
    if 2 * (n_sets + len(exclude)) > comb(n_items, 3):
        # Dealing would mostly repeat itself.
        every = rng.permutation(np.array(list(combinations(range(n_items), 3))))
        return keep_new(every, exclude, n_items)[:n_sets]

    def deal(n_rows: int) -> Integers:
        rounds = rng.permuted(np.tile(np.arange(n_items), (3 * (n_rows // n_items + 1), 1)), axis=1)
        rows = np.sort(rounds.reshape(-1, 3), axis=1)
        # A row that spans two rounds may hold an item twice.
        return rows[(np.diff(rows) > 0).all(axis=1)]

    return _draw_until_enough(deal, n_items, n_sets, exclude)


def draw_uniformly(
    n_items: int, n_queries: int, rng: np.random.Generator, exclude: Integers, order: Callable[[Integers], Integers]
) -> Integers:
    """Draw distinct queries, none of them in `exclude`. `order` gives each query its one spelling."""

    def draw(n_rows: int) -> Integers:
        rows = rng.integers(n_items, size=(max(n_rows, len(exclude)), 3))
        return order(rows[(rows != np.roll(rows, 1, axis=1)).all(axis=1)])

    return _draw_until_enough(draw, n_items, n_queries, exclude)


def keep_new(rows: Integers, known: Integers, n_items: int) -> Integers:
    """The rows that are neither in `known` nor further up, in their order."""
    both = np.concatenate([known, rows]).astype(np.int64)
    first = np.unique((both[:, 0] * n_items + both[:, 1]) * n_items + both[:, 2], return_index=True)[1]
    return both[np.sort(first[first >= len(known)])]


def _draw_until_enough(draw: Callable[[int], Integers], n_items: int, n_rows: int, exclude: Integers) -> Integers:
    rows: Integers = np.empty((0, 3), dtype=np.int64)
    while len(rows) < n_rows:
        rows = keep_new(np.concatenate([rows, draw(max(n_rows, MIN_DRAWN))]), exclude, n_items)
    return rows[:n_rows]
