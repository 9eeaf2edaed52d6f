"""Choosing the queries whose answers a map predicts worse than it could, for want of answers.

Each draw from the posterior gives a query's answers probabilities. The query's expected regret is how much more often
each draw's own prediction would be right than the one that is best on average. It is low for obvious queries, and also
for those that are known to be toss-ups. Guesses lower it by the same factor for all queries.

Queries are taken one by one. Each lowers the worth of others on the same items or pairs, which keeps a batch varied.
The rule was selected by replaying recorded real answers.
"""

import heapq

import numpy as np
from scipy.special import softmax

from embedding._bayesian import BayesianMap
from embedding._jit import compiled
from embedding._query_sets import encode_rows, sort_options
from embedding._types import Floats, Integers
from embedding.observations import Choices, Pattern, list_implied_triplets

# An earlier answer on an item counts as this share of one that was chosen for what the map lacks.
_EARLIER_WEIGHT = 0.5
# An item that has hardly any needs about so many before it is worth less.
_LEAST_PRECISION = 8
# This bounds the memory that the draws take.
_QUERIES_PER_PART = 5_000


def choose_informative(
    model: BayesianMap, answers: Choices, candidates: Integers, n_targets: int, n: int, rng: np.random.Generator
) -> Integers:
    """Return the positions of `n` candidates, the best first.

    `model` was fitted to `answers`, whose pattern is a single choice. Candidates may also name further items, which
    are numbered after the model's own.
    """
    asked, pattern = answers.rows, answers.pattern
    is_known = candidates.max(axis=1) < len(model.embedding_)
    regrets = _measure_regret(model, candidates[is_known], pattern)
    # Queries on an item that the model has never seen are worth as much as the best. More would let it fill the batch.
    worths = np.full(len(candidates), regrets.max(initial=1e-6))
    worths[is_known] = regrets
    # Where all draws agree, chance decides.
    worths += 1e-9 * rng.random(len(worths))
    # People's answers to one query are more alike than a map can explain, so a repeat teaches less.
    worths /= (1 + _count_askings(asked, candidates, n_targets, rng)) ** 2

    n_earlier = np.bincount(asked.ravel(), minlength=candidates.max() + 1)
    precisions = np.maximum(_EARLIER_WEIGHT * n_earlier, _LEAST_PRECISION)
    codes = encode_rows(np.sort(candidates[:, pattern[0]], axis=2).reshape(-1, 2))
    pairs = np.unique(codes, return_inverse=True)[1].reshape(len(candidates), -1)
    return _choose_greedily(worths, np.array(candidates, np.int64, order="C"), pairs, precisions, n)


def _measure_regret(model: BayesianMap, queries: Integers, pattern: Pattern) -> Floats:
    regrets = np.empty(len(queries))
    for start in range(0, len(queries), _QUERIES_PER_PART):
        part = queries[start : start + _QUERIES_PER_PART]
        against_first = [-model.sample_log_odds(part[:, triplet]) for triplet in list_implied_triplets(pattern)]
        # For each answer, draw and query.
        shares = softmax([np.zeros_like(against_first[0]), *against_first], axis=0)
        regrets[start : start + len(part)] = shares.max(axis=0).mean(axis=0) - shares.mean(axis=1).max(axis=0)
    return regrets.clip(0)


def _count_askings(asked: Integers, candidates: Integers, n_targets: int, rng: np.random.Generator) -> Integers:
    """Count each candidate's query among those asked, and among its copies that come before it in a random order."""
    queries = encode_rows(sort_options(np.concatenate([asked, candidates]), n_targets))
    turns = np.concatenate([np.zeros(len(asked)), 1 + rng.random(len(candidates))])
    order = np.lexsort((turns, queries))
    counts = np.empty(len(queries), int)
    counts[order] = np.arange(len(queries)) - np.searchsorted(queries[order], queries[order])
    return counts[len(asked) :]


@compiled
def _choose_greedily(worths: Floats, items: Integers, pairs: Integers, precisions: Floats, n: int) -> Integers:
    """A query's worth only falls as others are taken, so only the one on top of the heap has to be valued again."""
    n_on_item, n_on_pair = np.zeros(len(precisions)), np.zeros(pairs.max() + 1)
    heap = [(-worths[row], row) for row in range(len(worths))]
    heapq.heapify(heap)
    chosen, n_chosen = np.empty(n, np.int64), 0
    while n_chosen < n:
        row = heapq.heappop(heap)[1]
        # The mean share of its items' variances that the queries taken so far would leave.
        left, n_overlaps = 0.0, 0.0
        for item in items[row]:
            left += precisions[item] / (precisions[item] + n_on_item[item]) / items.shape[1]
        for pair in pairs[row]:
            n_overlaps += n_on_pair[pair]
        worth = worths[row] * left**2 / (1 + n_overlaps)
        if heap and worth < -heap[0][0]:
            heapq.heappush(heap, (-worth, row))
            continue
        chosen[n_chosen], n_chosen = row, n_chosen + 1
        for item in items[row]:
            n_on_item[item] += 1
        for pair in pairs[row]:
            n_on_pair[pair] += 1
    return chosen
