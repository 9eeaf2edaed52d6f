"""The noise ceiling: how well the majority on a query predicts each answer to it."""

from typing import NamedTuple

import numpy as np

from tercet.answers import Answers, cross

MIN_QUERIES = 10


class Ceiling(NamedTuple):
    # The answers to queries that several people answered.
    is_covered: np.ndarray
    # Without the person who is predicted, the majority is too weak. With them, it is too strong.
    low: float
    high: float


def estimate_ceiling(decided: Answers) -> Ceiling | None:
    """People in different conditions answered different questions, and so do not predict each other."""
    queries, rows = decided.number_queries(decided.conditions), np.arange(len(decided))
    picks, n_possible = decided.task.number_responses(decided.rows), len(decided.task.alternatives)

    def tally(numbers: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """For each answer, the votes for each possible response among the answers with its number."""
        counts = np.bincount(n_possible * numbers + picks, weights, n_possible * (numbers.max() + 1))
        return counts.reshape(-1, n_possible)[numbers]

    votes = tally(queries, decided.weights)
    if decided.annotators is not None:
        own = tally(cross(queries, decided.annotators), decided.weights)
    else:
        # A weight counts people, unless the row's confidence may be the share of them who agreed.
        own = tally(rows, decided.weights if decided.has_confidence else decided.weights.clip(max=1))
    is_covered = (votes - own).sum(axis=1) > 1e-9
    if len(np.unique(queries[is_covered])) < MIN_QUERIES:
        return None

    def score(counts: np.ndarray) -> float:
        is_leading = np.isclose(counts, counts.max(axis=1, keepdims=True), rtol=1e-9, atol=0)
        return float(np.average(is_leading[rows, picks] / is_leading.sum(axis=1), weights=decided.weights * is_covered))

    return Ceiling(is_covered, score(votes - own), score(votes))
