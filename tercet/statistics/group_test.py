"""Which answers can show whether groups differ, and what the tests make of them.

The tests are imported where they are used, so that reading a stored result does not load SciPy.
"""

from typing import Literal

import msgspec
import numpy as np

from embedding._query_sets import number_sets
from tercet.answers import Answers, cross
from tercet.progress import Progress, divide_progress

MIN_PEOPLE = 5
# Five people's two sessions can be swapped in only 16 different ways, and so cannot give p < 0.05.
MIN_PAIRED_PEOPLE = 6
NoTestReason = Literal[
    "no_annotators", "too_few_people", "too_few_splits", "different_queries", "same_items", "noise_ignored"
]


class Noise(msgspec.Struct, frozen=True):
    p_value: float
    # The share of each group's answers that a map of everyone predicts.
    accuracies: list[float]


class GroupTest(msgspec.Struct, frozen=True, kw_only=True):
    """It has either `p_value` and `noise`, or the reason why it has neither."""

    p_value: float | None = None
    noise: Noise | None = None
    not_tested_because: NoTestReason | None = None
    # In the smallest group, if they were too few.
    fewest_people: int | None = None
    n_permutations: int = 0
    n_tested_answers: int = 0
    n_in_several_groups: int = 0
    has_different_queries: bool = False
    are_in_teams: bool = False


def estimate_test_costs(answers: Answers, n_axes: int) -> tuple[float, float]:
    """Of the maps, and of the tests on them."""
    from tercet.statistics.departures import estimate_costs
    from tercet.statistics.permutation import estimate_permutation_cost

    if answers.annotators is None:
        return 0, 0
    fitting, measuring = estimate_costs(answers, int(answers.is_fair_test.sum()), n_axes)
    return fitting, measuring + estimate_permutation_cost(len(np.unique(answers.annotators)))


def assess_difference(answers: Answers, n_axes: int, seed: int, progress: Progress) -> tuple[GroupTest, np.ndarray]:
    """The groups are in `conditions`, numbered from 0. The array is `PermutationTest.statistics`."""
    from tercet.statistics.departures import fit_held_out_maps
    from tercet.statistics.permutation import N_PERMUTATIONS, permute_people

    assert answers.conditions is not None
    if answers.annotators is None:
        return _decline("no_annotators")
    groups, n_groups = answers.conditions, answers.conditions.max() + 1
    # Adaptive queries follow each group's own answers, and an item that one group never saw says nothing.
    is_seen = np.zeros((n_groups, len(answers.items)), dtype=bool)
    is_seen[groups[:, None], answers.rows] = True
    is_tested = answers.is_fair_test & np.isin(answers.rows, np.flatnonzero(is_seen.all(axis=0))).all(axis=1)
    test = answers.select(is_tested)
    fewest = _count_people(test, n_groups).min()
    if fewest < MIN_PEOPLE:
        return _decline("too_few_people", int(fewest))
    if not test.number_sets().any():
        return _decline("same_items")

    fitting, testing = divide_progress(progress, estimate_test_costs(answers, n_axes))
    held_out = fit_held_out_maps(answers, is_tested, n_axes, seed, fitting)
    result = permute_people(test, held_out.select(is_tested), seed, testing)
    if not result:
        return _decline("too_few_splits")
    has_different_queries = result.has_different_queries
    if has_different_queries:
        # People who share a query also share the map's error on it, which would look like their group's own view.
        is_tested = _keep_one_answer_per_query(answers, is_tested, seed)
        test, result = answers.select(is_tested), None
        if _count_people(test, n_groups).min() >= MIN_PEOPLE:
            result = permute_people(test, held_out.select(is_tested), seed, lambda _: testing(1))
    if not result or result.has_different_queries:
        return _decline("different_queries")
    facts = GroupTest(
        p_value=result.p_value,
        noise=Noise(result.noise_p_value, result.accuracies.tolist()),
        n_permutations=N_PERMUTATIONS,
        n_tested_answers=test.total_judgements,
        n_in_several_groups=result.n_in_several_groups,
        has_different_queries=has_different_queries,
        are_in_teams=result.are_in_teams,
    )
    return facts, result.statistics


def _count_people(test: Answers, n_groups: int) -> np.ndarray:
    assert test.annotators is not None
    assert test.conditions is not None
    first = np.unique(cross(test.annotators, test.conditions), return_index=True)[1]
    return np.bincount(test.conditions[first], minlength=n_groups)


def _keep_one_answer_per_query(answers: Answers, is_tested: np.ndarray, seed: int) -> np.ndarray:
    """Of each group's tested answers on the same three items, mark one at random."""
    assert answers.conditions is not None
    shuffled = np.random.default_rng(seed).permutation(np.flatnonzero(is_tested))
    sets = cross(number_sets(answers.rows), answers.conditions)
    is_kept = np.zeros(len(answers), dtype=bool)
    is_kept[shuffled[np.unique(sets[shuffled], return_index=True)[1]]] = True
    return is_kept


def _decline(reason: NoTestReason, fewest_people: int | None = None) -> tuple[GroupTest, np.ndarray]:
    return GroupTest(not_tested_because=reason, fewest_people=fewest_people), np.empty(0)
