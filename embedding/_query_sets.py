"""Queries of any number of items: telling them apart, and drawing them.

A query's first `n_targets` items have their own roles. The others are options, whose order means nothing.
"""

from collections.abc import Callable
from itertools import combinations, permutations
from math import comb, perm

import numpy as np

from embedding._types import Integers, Mask

MIN_DRAWN = 30_000


def encode_rows(rows: Integers) -> Integers:
    """Return one number for each row, which sorts as the rows do.

    It is faster than `np.unique(axis=0)`, which also holds the interpreter's lock.
    """
    base = int(rows.max(initial=0)) + 1
    codes = rows[:, 0].astype(np.int64)
    for column in rows.T[1:]:
        would_overflow = (int(codes.max(initial=0)) + 1) * base >= 2**63
        if would_overflow:
            codes = np.unique(codes, return_inverse=True)[1]
        codes = codes * base + column
    return codes


def number_sets(rows: Integers) -> Integers:
    """Number the rows from 0 so that those with the same items, in any order, share a number."""
    return np.unique(encode_rows(np.sort(rows, axis=1)), return_inverse=True)[1]


def find_repeated_items(rows: Integers) -> Mask:
    """Mark the rows that hold an item twice."""
    repeats = np.zeros(len(rows), dtype=bool)
    for first, second in combinations(rows.T, 2):
        repeats |= first == second
    return repeats


def sort_options(rows: Integers, n_targets: int) -> Integers:
    """Give each query its one spelling."""
    queries = np.array(rows)
    queries[:, n_targets:].sort(axis=1)
    return queries


def count_possible(n_items: int, width: int, n_targets: int) -> int:
    return comb(n_items, width) * perm(width, n_targets)


def draw_balanced_sets(
    n_items: int, n_queries: int, rng: np.random.Generator, exclude: Integers, n_targets: int = 0
) -> Integers:
    """Draw distinct queries as wide as `exclude` and outside it, in which the items appear about equally often.

    Each round deals out all items, so any first part is balanced too.
    """
    width = exclude.shape[1]
    if 2 * (n_queries + len(exclude)) > count_possible(n_items, width, n_targets):
        # Dealing would mostly repeat itself.
        return keep_new(rng.permutation(_list_all(n_items, width, n_targets)), exclude)[:n_queries]

    def deal(n_rows: int) -> Integers:
        rounds = rng.permuted(np.tile(np.arange(n_items), (width * (n_rows // n_items + 1), 1)), axis=1)
        return rounds.reshape(-1, width)

    return _draw_until_enough(deal, n_queries, exclude, n_targets)


def draw_around_targets(n_items: int, n_queries: int, rng: np.random.Generator, exclude: Integers) -> Integers:
    """As `draw_balanced_sets`, for a target and many options.

    Each round puts the items in a ring, and gives each the options at the same steps from it. So every item is the
    target once, and an option as often as any other.
    """
    width = exclude.shape[1]
    if 2 * (n_queries + len(exclude)) > count_possible(n_items, width, 1):
        return draw_balanced_sets(n_items, n_queries, rng, exclude, 1)

    def deal_round() -> Integers:
        steps = np.append(0, 1 + rng.choice(n_items - 1, width - 1, replace=False))
        return rng.permutation(n_items)[(np.arange(n_items)[:, None] + steps) % n_items]

    def deal(n_rows: int) -> Integers:
        return np.concatenate([deal_round() for _ in range(n_rows // n_items + 1)])

    return _draw_until_enough(deal, n_queries, exclude, 1)


def draw_covering_sets(n_items: int, n_queries: int, rng: np.random.Generator, exclude: Integers) -> Integers:
    """As `draw_balanced_sets`, but each set is built from the pairs that the earlier ones have shown least often."""
    width, known = exclude.shape[1], set(map(tuple, exclude.tolist()))
    if 2 * (n_queries + len(exclude)) > comb(n_items, width):
        return draw_balanced_sets(n_items, n_queries, rng, exclude)
    # What another showing of each pair would add. It halves with each.
    gains = np.ones((n_items, n_items), np.float32)
    needs, sets, looseness = gains.sum(axis=1, dtype=float), list[tuple[int, ...]](), 1e-3
    while len(sets) < n_queries:
        scores, chosen = needs / needs.max() * (0.01 + looseness * rng.random(n_items)), []
        for _ in range(width):
            chosen.append(item := int(scores.argmax()))
            scores += gains[item]
            scores[item] = -np.inf
        if (query := tuple(sorted(chosen))) in known:
            looseness *= 2
            continue
        known.add(query)
        sets.append(query)
        gains[np.ix_(chosen, chosen)] /= 2
        needs[chosen], looseness = gains[chosen].sum(axis=1), 1e-3
        if needs.max() < 1:
            gains, needs = gains * 2, needs * 2
    return np.array(sets, dtype=np.int64).reshape(-1, width)


def draw_uniformly(
    n_items: int, n_queries: int, rng: np.random.Generator, exclude: Integers, n_targets: int
) -> Integers:
    """Draw distinct queries as wide as `exclude` and outside it. Each is as likely as any other."""

    width = exclude.shape[1]

    def draw(n_rows: int) -> Integers:
        if width > 3 and width**2 > n_items:
            # Most rows of independent items would repeat one.
            return rng.permuted(np.tile(np.arange(n_items), (n_rows, 1)), axis=1)[:, :width]
        return rng.integers(n_items, size=(max(n_rows, len(exclude)), width))

    return _draw_until_enough(draw, n_queries, exclude, n_targets)


def keep_new(rows: Integers, known: Integers) -> Integers:
    """The rows that are neither in `known` nor further up, in their order."""
    both = np.concatenate([known, rows]).astype(np.int64)
    first = np.unique(encode_rows(both), return_index=True)[1]
    return both[np.sort(first[first >= len(known)])]


def _list_all(n_items: int, width: int, n_targets: int) -> Integers:
    queries = []
    for targets in permutations(range(n_items), n_targets):
        others = [item for item in range(n_items) if item not in targets]
        queries += [(*targets, *options) for options in combinations(others, width - n_targets)]
    return np.array(queries)


def _draw_until_enough(draw: Callable[[int], Integers], n_queries: int, exclude: Integers, n_targets: int) -> Integers:
    queries: Integers = np.empty((0, exclude.shape[1]), dtype=np.int64)
    while len(queries) < n_queries:
        drawn = draw(max(n_queries, MIN_DRAWN))
        drawn = sort_options(drawn[~find_repeated_items(drawn)], n_targets)
        queries = keep_new(np.concatenate([queries, drawn]), exclude)
    return queries[:n_queries]
