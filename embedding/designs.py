"""Which queries to ask. A query is a row (target, option, option), with the smaller option first."""

import warnings
from math import comb

import numpy as np
from numpy.typing import ArrayLike

from embedding._query_sets import sort_options
from embedding._types import Integers, Seed
from embedding._validation import check_features, check_integer, check_optional_confidence, check_triplets
from embedding.observations import CLOSEST_OF_THREE, TRIPLET, Choices

__all__ = ["balanced_random", "max_balanced_queries", "min_answers_to_adapt", "most_informative", "spanning_tree"]


def balanced_random(n_items: int, n_queries: int, random_state: Seed = None, *, exclude: ArrayLike = ()) -> Integers:
    """Draw distinct queries in which every item is the target equally often, within one.

    The rows come in rounds that use each target once, so any first part is balanced too.

    Parameters
    ----------
    n_items : int
    n_queries : int
        At most `max_balanced_queries`.
    random_state : int or Generator, optional
    exclude : array of shape (n, 3), optional
        Queries that must not be drawn.

    Returns
    -------
    array of shape (n_queries, 3)

    Examples
    --------
    >>> queries = balanced_random(5, 10, random_state=0)
    >>> np.bincount(queries[:, 0]).tolist()
    [2, 2, 2, 2, 2]
    """
    check_integer("n_queries", n_queries, 1, max_balanced_queries(n_items, exclude=exclude))
    rng = np.random.default_rng(random_state)
    n_pairs = comb(n_items - 1, 2)
    banned = _rank_excluded(n_items, exclude)
    room = n_pairs - np.array([len(ranks) for ranks in banned])
    counts = np.full(n_items, n_queries // n_items)
    counts[rng.choice(np.flatnonzero(room > counts), n_queries % n_items, replace=False)] += 1

    ranks = []
    for count, skipped in zip(counts, banned, strict=True):
        drawn = rng.choice(n_pairs, count + len(skipped), replace=False)
        ranks.append(drawn[~np.isin(drawn, skipped)][:count])
    targets = np.repeat(np.arange(n_items), counts)
    rounds = np.arange(n_queries) - np.repeat(counts.cumsum() - counts, counts)
    return _unrank(targets, np.concatenate(ranks))[np.lexsort((rng.random(n_queries), rounds))]


def max_balanced_queries(n_items: int, *, exclude: ArrayLike = ()) -> int:
    """Return the most queries that `balanced_random` can draw.

    >>> max_balanced_queries(4)
    12
    """
    check_integer("n_items", n_items, 3)
    room = [comb(n_items - 1, 2) - len(ranks) for ranks in _rank_excluded(n_items, exclude)]
    most = min(room) + 1
    return sum(min(places, most) for places in room)


def min_answers_to_adapt(n_items: int) -> int:
    """Return how many answers should be to random queries unless there are features.

    A map of fewer is too poor to say what it lacks, and the queries that it chooses can be worse than random ones.

    >>> min_answers_to_adapt(100)
    500
    """
    return max(200, 5 * n_items)


def most_informative(
    triplets: ArrayLike,
    confidence: ArrayLike | None,
    candidates: ArrayLike,
    n: int,
    *,
    n_items: int | None = None,
    features: ArrayLike | None = None,
    odd_one_out: bool = False,
    random_state: Seed = None,
) -> Integers:
    """Choose the queries whose answers are expected to improve a map the most.

    It fits a `BayesianMap`, and takes a varied batch of the queries with the most expected regret: those whose answers
    its draws disagree about. Without features and with fewer answers than `min_answers_to_adapt`, or nearly only ties,
    the choice is random.

    Parameters
    ----------
    triplets : array of shape (n_answers, 3)
        The answers so far, one per row. There may be none.
    confidence : array of shape (n_answers,), or None for plain choices
    candidates : array of shape (n_candidates, 3)
        Queries to choose from. The order of a query's options does not matter.
    n : int
    n_items : int, optional
        By default, one more than the largest item number.
    features : array of shape (n_items, n_features), optional
        They guide the first queries, and later ones for as long as they help to predict the answers.
    odd_one_out : bool
        Whether the answers are rows with the odd item last, and the candidates are sets of three items.
    random_state : int or Generator, optional

    Returns
    -------
    array of shape (n,)
        Distinct positions in `candidates`, in the order in which to ask them.

    Examples
    --------
    >>> from embedding import simulation
    >>> asked, candidates = np.split(balanced_random(20, 2_000, random_state=0), [200])
    >>> triplets, confidence = simulation.answer_queries(np.random.default_rng(0).normal(size=(20, 2)), asked)
    >>> candidates[most_informative(triplets, confidence, candidates, 50, random_state=0)].shape
    (50, 3)
    """
    # The other designs serve the web process, which should not load numba.
    from embedding._bayesian import BayesianMap
    from embedding._informative import choose_informative

    table = None if features is None else check_features(features, n_items)
    n_items = n_items if table is None else len(table)
    offered, n_offered_items = check_triplets(candidates, n_items, "candidates")
    rows, n_seen_items = check_triplets(triplets, n_items) if np.size(triplets) else (offered[:0], 0)
    given = check_optional_confidence(confidence, len(rows))
    pattern, n_targets = (CLOSEST_OF_THREE, 0) if odd_one_out else (TRIPLET, 1)
    queries = sort_options(offered, n_targets)
    n, rng = check_integer("n", n, 0, len(queries)), np.random.default_rng(random_state)
    n_items = max(n_offered_items, n_seen_items)
    if table is not None and not np.ptp(table, axis=0).any():
        table = None
    is_early = len(rows) < min_answers_to_adapt(n_items) or (given != 0.5).sum() < n_items
    if table is None and is_early:
        return rng.choice(len(queries), n, replace=False)
    answers = Choices(rows, pattern, None if np.isnan(given).all() else given)
    # Items without answers are no fault here: they are what to ask about.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        model = BayesianMap(n_items=n_items, random_state=rng).fit_choices(answers, features=table)
    return choose_informative(model, answers, queries, n_targets, n, rng)


def spanning_tree(n_items: int) -> Integers:
    """Return the fewest queries that put all distances on one scale: one less than there are pairs.

    Each query compares two pairs of items. Every pair is at most two queries away from the pair (0, 1), so errors
    pass through few steps. The targets are spread evenly. This is the design for Algorithm 1 of Mojsilovic and
    Ukkonen (2019).

    Returns
    -------
    array of shape (n_items * (n_items - 1) / 2 - 1, 3)

    Examples
    --------
    >>> spanning_tree(3).tolist()
    [[0, 1, 2], [1, 0, 2]]
    """
    check_integer("n_items", n_items, 3)
    others = np.arange(2, n_items)
    first_level = [np.column_stack(np.broadcast_arrays(end, 1 - end, others)) for end in (0, 1)]
    low, high = others[np.array(np.triu_indices(len(others), 1))]
    target, option = np.where((low + high) % 2, [low, high], [high, low])
    return np.concatenate([*first_level, np.column_stack([target, option // 2 % 2, option])])


def _rank_excluded(n_items: int, exclude: ArrayLike) -> list[list[int]]:
    ranks: list[set[int]] = [set() for _ in range(n_items)]
    if np.size(exclude):
        for target, *options in check_triplets(exclude, n_items)[0].tolist():
            low, high = sorted(option - (option > target) for option in options)
            ranks[target].add(comb(high, 2) + low)
    return [sorted(of_target) for of_target in ranks]


def _unrank(targets: Integers, ranks: Integers) -> Integers:
    """Rank r stands for the pair low < high with r = C(high, 2) + low, among the items but the target."""
    high = ((1 + np.sqrt(1 + 8.0 * ranks)) // 2).astype(np.int64)
    low = ranks - high * (high - 1) // 2
    return np.column_stack([targets, low + (low >= targets), high + (high >= targets)])
