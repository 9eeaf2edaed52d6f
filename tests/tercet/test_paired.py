"""The same simulated people in several sessions or conditions. `benchmarks.paired` has larger simulations."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import tercet
from benchmarks.paired import OTHER_TASKS, find_paired_p_values, make_sessions, vary
from tercet.errors import Refusal

NAMES = ("before", "after", "later")


def tabulate(seed=0, **design):
    answers = make_sessions(np.random.default_rng(seed), **design)
    return replace(answers, sessions=answers.conditions, session_names=NAMES, conditions=None).to_frame()


@pytest.fixture(scope="module")
def two_by_two():
    """Only the view of colour changes."""
    return pd.concat([tabulate(1, n_moved=4).assign(condition="colour"), tabulate(2).assign(condition="shape")])


def test_practice_memory_and_dropouts_are_not_called_a_change():
    design = vary(guessing=0.3, noise=2, memory=0.2, n_dropouts=6)
    of_view, of_noise = np.transpose([find_paired_p_values(design, seed) for seed in range(40)])
    assert (of_view < 0.05).sum() <= 5
    assert 0.35 < of_view.mean() < 0.65
    assert (of_noise < 0.05).mean() > 0.7


def test_higher_ratings_in_one_session_are_not_another_view():
    assert np.mean([find_paired_p_values(vary(drift=2, **OTHER_TASKS["rating"]), seed)[0] for seed in range(3)]) > 0.1


@pytest.mark.parametrize("task", OTHER_TASKS)
def test_a_change_is_found_in_every_task(task):
    assert find_paired_p_values(vary(n_moved=5, **OTHER_TASKS[task]), 0)[0] < 0.01


def test_those_who_stayed_are_compared_and_the_moved_items_are_named():
    comparison = tercet.compare(tabulate(n_moved=2, n_dropouts=5, per_person=150), by="session")
    assert comparison.table("group-test")[["group", "n_people"]].values.tolist() == [["before", 12], ["after", 12]]
    assert "The same 12 people see the items differently from one session to another" in str(comparison)
    assert {"0", "1"} <= set(comparison.table("group-maps").index.unique()[:5])
    methods = comparison.report["methods_text"]
    assert "We left out 5 people who did not answer in both sessions" in methods
    assert "with a paired test" in methods


def test_practice_is_reported_as_noise():
    text = str(tercet.compare(tabulate(guessing=0.5), by="session"))
    assert "no clear sign that the same 12 people" in text
    assert "They were less noisy in “after”, which is not a change of view" in text


@pytest.mark.parametrize(("n_people", "n_sessions", "needed"), [(1, 2, 6), (5, 2, 6), (4, 3, 5)])
def test_too_few_people_get_maps_and_the_reason(n_people, n_sessions, needed):
    comparison = tercet.compare(tabulate(n_people=n_people, n_sessions=n_sessions, n_dropouts=9), by="session")
    assert f"a paired test needs {needed} who answered in " in str(comparison)
    assert f"sessions, and {n_people} did" in str(comparison)
    assert comparison.table("group-maps")["group"].nunique() == n_sessions


def test_answers_that_are_repeated_exactly_show_no_change():
    comparison = tercet.compare(tabulate(memory=1), by="session")
    assert comparison.report["groups"]["p_value"] == 1
    assert "No item moves." in str(comparison)
    assert comparison.plot("group-test").axes


def test_one_person_in_both_groups_does_not_make_a_paired_study():
    table = tabulate()
    table = table[(table.annotator == 0) | ((table.annotator < 6) == (table.session == "before"))]
    facts = tercet.compare(table, by="session").report["groups"]
    assert (facts["pairing"], [group["n_people"] for group in facts["groups"]]) == (None, [6, 7])


def test_sessions_are_compared_within_each_condition(two_by_two, tmp_path):
    comparison = tercet.compare(two_by_two, by="session")
    facts = comparison.report["groups"]
    colour, shape = facts["strata"]
    alone = tercet.compare(two_by_two.query("condition == 'colour'"), by="session").report["groups"]
    assert facts["p_value"] == colour["facts"]["p_value"] == 2 * colour["uncorrected_p_value"] == 2 * alone["p_value"]
    assert facts["p_value"] < 0.05 < shape["facts"]["p_value"]
    comparison.save(tmp_path)
    assert pd.read_csv(tmp_path / "group-test.csv")[["condition", "group"]].values.tolist() == [
        [condition, session] for condition in ("colour", "shape") for session in NAMES[:2]
    ]
    assert not tercet.compare(two_by_two, by="session", pool=True).report["groups"]["strata"]


def test_conditions_are_compared_within_each_session_that_has_both(two_by_two):
    comparison = tercet.compare(two_by_two.query("condition == 'colour' or session == 'before'"), by="condition")
    assert [stratum["name"] for stratum in comparison.report["groups"]["strata"]] == ["before"]
    assert "Note: “after” is left out." in str(comparison)


def test_six_people_are_told_that_two_tests_need_more(two_by_two):
    text = str(tercet.compare(two_by_two.query("annotator < 6"), by="session"))
    assert "In “colour” and “shape”: With so few people and several tests" in text


def test_a_condition_in_each_session_is_paired_across_sessions():
    table = tabulate()
    table["condition"] = np.where((table.annotator % 2 == 0) == (table.session == "before"), "drug", "placebo")
    assert tercet.compare(table, by="condition").report["groups"]["pairing"] == {"n_people": 12, "n_left_out": 0}
    with pytest.raises(Refusal, match="Nothing can be compared by session within"):
        tercet.compare(table.assign(condition=table.session), by="session")
