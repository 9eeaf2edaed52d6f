"""The noise ceiling: the accuracy of always naming each query's most likely answer, which no single map can beat.

That answer is not known, and the majority of those who were asked stands in for it. Without the person who is
predicted, the majority does worse than the most likely answer would. With them, it does better.
Where answers put pairs in order, the order of their mean values takes the place of the majority.
"""

from dataclasses import replace
from typing import NamedTuple

import msgspec
import numpy as np

from tercet.answers import Answers, cross
from tercet.judgements import Judgements
from tercet.statistics.pairs import average_judgements

MIN_QUERIES = 10
# Where screens are split singly.
MIN_SCREENS = 3


class Ceiling(NamedTuple):
    # The answers to queries that several people answered.
    is_covered: np.ndarray
    low: float
    high: float


class CeilingScore(msgspec.Struct, frozen=True, kw_only=True):
    """A fit's accuracy and the noise ceiling, on the same answers."""

    low: float
    high: float
    accuracy: float
    n_answers: int
    n_queries: int
    # Whether they are the shared queries, and not the held-out ones.
    is_shared: bool
    # Whether the repeats are all one person's.
    is_one_person: bool


def estimate_ceiling(decided: Answers, others: Answers | None = None) -> Ceiling | None:
    """People in different conditions answered different questions, and so do not predict each other.

    `others` are further answers to predict from. They matter only where the same pairs are in different splits.
    """
    # Combining answers has removed their disagreement.
    if decided.n_answers is not None or not len(decided):
        return None
    if not decided.task.picks_one:
        return _estimate_from_means(decided, None if decided.task.splits_by_items else others)
    queries, rows = decided.number_queries(decided.conditions), np.arange(len(decided))
    picks, n_possible = decided.pick_task.number_responses(decided.rows), len(decided.pick_task.alternatives)

    def tally(numbers: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """For each answer, the votes for each possible response among the answers with its number."""
        counts = np.bincount(n_possible * numbers + picks, weights, n_possible * (numbers.max() + 1))
        return counts.reshape(-1, n_possible)[numbers]

    votes = tally(queries, decided.weights)
    if decided.annotators is not None:
        own = tally(cross(queries, decided.annotators), decided.weights)
    elif _are_weights_votes(decided, votes):
        own = tally(rows, decided.weights.clip(max=1))
    else:
        own = tally(rows, decided.weights)
    is_covered = (votes - own).sum(axis=1) > 1e-9
    if len(np.unique(queries[is_covered])) < MIN_QUERIES:
        return None

    def score(counts: np.ndarray) -> float:
        is_leading = np.isclose(counts, counts.max(axis=1, keepdims=True), rtol=1e-9, atol=0)
        return float(np.average(is_leading[rows, picks] / is_leading.sum(axis=1), weights=decided.weights * is_covered))

    low, high = score(votes - own), score(votes)
    # If no two people ever agree, equal rows were removed from the table, and only the disagreements are left.
    return Ceiling(is_covered, low, high) if low > 0 else None


def _estimate_from_means(decided: Answers, others: Answers | None) -> Ceiling | None:
    everyone = decided if others is None else decided.extend([others])
    owners = np.arange(len(everyone)) if everyone.annotators is None else everyone.annotators
    means = average_judgements(everyone, everyone.conditions, owners)
    is_covered = means.is_covered & (np.arange(len(everyone)) < len(decided))
    covered = everyone.select(is_covered)
    if covered.count_queries() < (MIN_QUERIES if decided.task.splits_by_items else MIN_SCREENS):
        return None
    judged, is_kept = Judgements.of(covered), is_covered[means.answers]
    low, high = (
        np.average(judged.score(mean[is_kept]), weights=covered.weights) for mean in (means.of_others, means.of_all)
    )
    return Ceiling(is_covered[: len(decided)], float(low), float(high))


def score_against_ceiling(
    decided: Answers, hits: np.ndarray, *, is_shared: bool = False, others: Answers | None = None
) -> CeilingScore | None:
    """`hits` are those of a fit that saw no answer to these queries."""
    # The map of one person is limited by how well they agree with themselves.
    is_one_person = decided.annotators is not None and len(np.unique(decided.annotators)) == 1
    if others is not None and not decided.task.splits_by_items:
        is_one_person = is_one_person and not np.ptp(decided.extend([others]).number_people())
    if is_one_person:
        decided, others = replace(decided, annotators=None), others and replace(others, annotators=None)
    ceiling = estimate_ceiling(decided, others)
    if not ceiling:
        return None
    covered = decided.select(ceiling.is_covered)
    # Rounded, so that the order of the rows cannot change them.
    return CeilingScore(
        low=round(ceiling.low, 9),
        high=round(ceiling.high, 9),
        accuracy=round(float(np.average(hits[ceiling.is_covered], weights=covered.weights)), 9),
        n_answers=covered.total_judgements,
        n_queries=covered.count_queries(),
        is_shared=is_shared,
        is_one_person=is_one_person,
    )


def _are_weights_votes(decided: Answers, votes: np.ndarray) -> bool:
    """Whether a row's weight counts the people who gave that very answer.

    A row with a confidence may stand for those who disagreed too. So may the rows of a table with only the winners.
    """
    has_dissent = bool(((votes > 0).sum(axis=1) > 1).any())
    return has_dissent and not decided.has_confidence and not (decided.weights % 1).any()
