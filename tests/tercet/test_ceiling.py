"""The noise ceiling beside a fit's accuracy."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from msgspec import structs

import tercet
from benchmarks.ceiling import score_true_map
from benchmarks.crowds import ask, draw_people
from tercet.reports import report_on_fit
from tercet.statistics.ceiling import estimate_ceiling
from tercet.tasks import CHOICE, ODD_ONE_OUT, SLIDER

ROLES = ["target", "closer", "farther"]
TRUTH = np.random.default_rng(0).normal(size=(20, 2))


def simulate(n_queries, per_query, n_people=10, seed=0):
    rng = np.random.default_rng(seed)
    return ask(draw_people(TRUTH, n_people, 0.1, rng), n_queries, per_query, rng, is_plain=True)


def tabulate(answers):
    return pd.DataFrame(answers.rows, columns=ROLES).assign(annotator=answers.annotators)


@pytest.mark.parametrize("task", [CHOICE, SLIDER, ODD_ONE_OUT], ids=lambda task: task.name)
def test_the_ends_hold_the_true_map_and_close_in_on_it(task):
    scores = [score_true_map(task, per_query, seed=0, n_queries=1_000) for per_query in (2, 5, 20)]
    assert all(score.low < score.accuracy < score.high for score in scores)
    of_two, of_five, of_twenty = (score.high - score.low for score in scores)
    assert of_two > 0.1 > of_five > 0.03 > of_twenty


@pytest.mark.parametrize("method", ["tste", "sparse", "map_distances"])
def test_a_fit_is_set_against_the_ceiling_of_its_held_out_answers(method):
    result = tercet.fit(tabulate(simulate(300, 4)), method, dimensions=3)
    ceiling, held_out = result.report["ceiling"], result.report["held_out"]
    assert ceiling["accuracy"] == pytest.approx(held_out["accuracy"])
    assert (ceiling["n_queries"], ceiling["n_answers"]) == (held_out["n_queries"], 4 * held_out["n_queries"])
    assert 0.6 < ceiling["low"] < ceiling["high"] >= ceiling["accuracy"]
    sentence = f"the noise ceiling is {ceiling['low']:.1%} to {ceiling['high']:.1%}"
    assert sentence in str(result)
    assert sentence in result.report["methods_text"]


def test_only_repeated_queries_are_compared_and_a_wide_range_is_called_wide():
    frame = tabulate(simulate(1_000, 2))
    result = tercet.fit(frame[(frame.index % 2 == 0) | (frame.index < 1_000)], "tste")
    ceiling = result.report["ceiling"]
    assert ceiling["n_answers"] == 2 * ceiling["n_queries"] < 1.2 * result.report["held_out"]["n_queries"]
    assert "too wide to show a small shortfall" in str(result)


def test_queries_that_were_asked_once_give_none():
    result = tercet.fit(tabulate(simulate(600, 1)), "tste")
    assert result.report["ceiling"] is None
    assert "ceiling" not in str(result) + result.report["methods_text"]


def test_one_person_is_set_against_their_own_repeats():
    frame = tabulate(simulate(300, 4))
    crowd, alone = (tercet.fit(answers, "tste") for answers in (frame, frame.assign(annotator="ann")))
    assert alone.report["ceiling"] == crowd.report["ceiling"] | {"is_one_person": True}
    assert "that the annotator answered more than once" in str(alone)


def test_weights_are_votes_only_if_the_minority_is_listed_too():
    single = simulate(300, 5)
    rows, counts = np.unique(single.rows, axis=0, return_counts=True)
    votes = replace(single, rows=rows, confidence=np.full(len(rows), np.nan), weights=1.0 * counts, annotators=None)
    assert estimate_ceiling(votes)[1:] == pytest.approx(estimate_ceiling(single)[1:])
    winners = votes.select(counts >= 3)
    assert estimate_ceiling(winners) is None
    assert estimate_ceiling(replace(votes, n_answers=counts)) is None


def test_a_table_without_its_duplicate_rows_gives_none():
    frame = tabulate(simulate(600, 4)).drop(columns="annotator")
    assert tercet.fit(frame.drop_duplicates(), "tste").report["ceiling"] is None


def test_shared_queries_give_the_ceiling_where_the_others_were_asked_once():
    ordinary, shared = tabulate(simulate(300, 1)), tabulate(simulate(40, 10, seed=1))
    alone = tercet.fit(ordinary, "tste")
    result = tercet.fit(pd.concat([ordinary.assign(kind="ordinary"), shared.assign(kind="shared")]), "tste")
    ceiling = result.report["ceiling"]
    # The fit has seen the three items of some.
    assert 20 < ceiling["n_queries"] < 40
    assert (ceiling["is_shared"], ceiling["n_answers"]) == (True, 10 * ceiling["n_queries"])
    assert result.report["held_out"] == alone.report["held_out"]
    assert "shared queries, the fit predicted" in str(result)


@pytest.mark.parametrize(("low", "high", "words"), [(0.781, 0.889, "78% to 89%."), (0.907, 0.911, "91%.")])
def test_the_headline_gives_ends_that_round_alike_once(low, high, words):
    answers = simulate(300, 4)
    fit = tercet.fit(tabulate(answers), "tste")._report.result
    fit = structs.replace(fit, ceiling=structs.replace(fit.ceiling, low=low, high=high))
    assert f"the best possible map {words}" in str(report_on_fit(fit, answers).headline)
