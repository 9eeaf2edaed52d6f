"""The tests between groups, on simulated people. `benchmarks.groups` has larger simulations."""

import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr

import tercet
from benchmarks.groups import ask_apart, ask_everyone_twice, find_p_values, make_groups
from tercet.statistics import permutation
from tercet.statistics.pairs import correlate_ranks
from tercet.tasks import CHOICE, MOST_CENTRAL, ODD_ONE_OUT, SLIDER


def tabulate(answers):
    frame = pd.DataFrame(answers.rows, columns=answers.task.roles)
    return frame.assign(annotator=answers.annotators, group=np.take(["controls", "patients"], answers.conditions))


def compare(answers):
    return tercet.compare(tabulate(answers), by="group")


@pytest.mark.slow
def test_more_guessing_is_found_as_noise_and_not_as_another_view():
    designs = [
        partial(make_groups, task=task, sizes=sizes, guessing=0.5)
        for task, sizes in [(CHOICE, (15, 5)), (SLIDER, (10, 10)), (ODD_ONE_OUT, (5, 15))]
    ]
    of_view, of_noise = np.transpose([find_p_values(designs[seed % 3], seed) for seed in range(60)])
    assert (of_view < 0.05).sum() <= 7
    assert 0.38 < of_view.mean() < 0.65
    assert (of_noise < 0.05).mean() > 0.8


def test_a_noisier_group_is_named():
    comparison = compare(make_groups(np.random.default_rng(0), guessing=0.5))
    controls, patients = comparison.table("group-test").accuracy
    assert "no clear sign that the groups see the items differently" in str(comparison)
    assert (
        f"differ in noise, such as guessing: a map of everyone predicts {patients:.0%} of the answers of “patients”"
        in str(comparison)
    )
    assert patients < controls - 0.08


@pytest.mark.parametrize("task", [CHOICE, ODD_ONE_OUT, MOST_CENTRAL], ids=lambda task: task.name)
def test_another_view_is_found_in_a_group_that_also_guesses(task):
    assert find_p_values(partial(make_groups, task=task, n_moved=10, guessing=0.3), 0)[0] < 0.01


def test_people_who_are_in_both_groups_are_compared_with_themselves():
    assert find_p_values(partial(ask_everyone_twice, stretch=3), 0)[0] < 0.01


def test_very_many_people_are_permuted_in_teams(monkeypatch):
    monkeypatch.setattr(permutation, "MAX_CELLS", 30)
    crowd = partial(make_groups, sizes=(200, 100), per_person=10)
    different = compare(crowd(np.random.default_rng(0), n_moved=5))
    assert different.report["groups"]["p_value"] < 0.01
    assert "random teams of people" in different.report["methods_text"]
    assert np.mean([find_p_values(partial(crowd, guessing=0.5), seed)[0] for seed in range(10)]) > 0.3


def test_groups_with_their_own_random_queries_are_tested_on_one_answer_to_each():
    answers = ask_apart(np.random.default_rng(0), per_query=10, same_queries=False)
    sets = {(group, *sorted(row)) for group, row in zip(answers.conditions, answers.rows.tolist(), strict=True)}
    report = compare(answers).report
    assert report["groups"]["n_tested_answers"] == len(sets)
    assert "since the groups were asked different queries" in report["methods_text"]


def test_groups_that_were_asked_different_kinds_of_queries_get_no_p_value():
    answers = make_groups(np.random.default_rng(0), per_person=200)
    comparison = compare(answers.select((answers.rows[:, 0] < 10) == (answers.conditions == 0)))
    assert comparison.report["groups"]["p_value"] is None
    assert "asked different kinds of queries" in str(comparison)


def test_a_task_is_still_itself_in_the_worker_of_a_simulation():
    assert pickle.loads(pickle.dumps(ODD_ONE_OUT)) is ODD_ONE_OUT


def test_ranks_correlate_as_spearman_has_it_with_ties_and_unknown_values():
    rng = np.random.default_rng(0)
    first = rng.integers(8, size=200).astype(float)
    second = first + rng.integers(5, size=200)
    assert correlate_ranks(first, second) == pytest.approx(spearmanr(first, second).statistic)
    first[:30], second[20:70] = np.nan, np.nan
    assert correlate_ranks(first, second) == pytest.approx(spearmanr(first[70:], second[70:]).statistic)
    assert correlate_ranks(first, np.ones(200)) is None
    assert correlate_ranks(first, np.full(200, np.nan)) is None


def test_groups_who_all_saw_the_same_screen_are_not_tested():
    rng, items = np.random.default_rng(0), list("abcde")
    rows = []
    for person in range(12):
        for target in items:
            options = [item for item in items if item != target]
            shown = {f"option{n}": item for n, item in enumerate(options, 1)}
            first, second = rng.permutation(options)[:2]
            picks = {"choice1": first, "choice2": second}
            rows.append({"annotator": person, "condition": person % 2, "target": target} | shown | picks)
    found = tercet.compare(tercet.read(pd.DataFrame(rows), task="select"), by="condition")
    assert "every trial showed the same items" in repr(found)
