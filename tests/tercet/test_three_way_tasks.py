"""Odd-one-out and most-central answers, by simulation where the truth is known."""

from dataclasses import replace
from itertools import combinations
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform
from scipy.special import expit

import tercet
from benchmarks.crowds import ask_three_way
from tercet.methods import METHODS
from tercet.tasks import MOST_CENTRAL, ODD_ONE_OUT
from tests.requirements import require_data

TRUTH = np.random.default_rng(0).normal(size=(12, 2))
SUITED = [name for name, method in METHODS.items() if not method.needs_confidence]
both_tasks = pytest.mark.parametrize("task", [ODD_ONE_OUT, MOST_CENTRAL], ids=lambda task: task.name)


def simulate(task, n_queries=400, seed=0, **style):
    answers = ask_three_way(task, [(TRUTH, style)] * 12, n_queries, 2, np.random.default_rng(seed))
    return tercet.read(replace(answers, items=np.array([f"item {n}" for n in range(12)], dtype=object)).to_frame())


def predict_by(points):
    def predict(rows):
        near, far = (np.linalg.norm(points[rows[:, 0]] - points[rows[:, side]], axis=1) for side in (1, 2))
        return expit(far - near)

    return predict


def test_an_answer_implies_two_triplets():
    row = np.array([[7, 8, 9]])
    assert ODD_ONE_OUT.to_triplets(row).tolist() == [[7, 8, 9], [8, 7, 9]]
    assert MOST_CENTRAL.to_triplets(row).tolist() == [[8, 7, 9], [9, 7, 8]]


def test_a_hit_is_the_three_way_choice_and_not_one_of_its_triplets():
    predict, answers = predict_by(np.array([[0.0], [1], [5]])), np.array([[0, 1, 2], [1, 2, 0], [2, 0, 1]])
    assert ODD_ONE_OUT.mark_hits(answers, predict).tolist() == [1, 0, 0]
    assert MOST_CENTRAL.mark_hits(answers, predict).tolist() == [0, 1, 0]


@both_tasks
def test_a_map_that_cannot_decide_scores_chance(task):
    assert task.mark_hits(np.array([[0, 1, 2]]), predict_by(np.zeros((3, 1)))).tolist() == [1 / 3]


@both_tasks
def test_predicting_in_parts_changes_nothing(task, monkeypatch):
    answers, model = simulate(task), SimpleNamespace(predict_proba=predict_by(TRUTH))
    whole = METHODS["tste"].mark_hits(model, answers)
    monkeypatch.setattr("tercet.methods.base.ROWS_PER_PART", 77)
    assert np.array_equal(METHODS["tste"].mark_hits(model, answers), whole)


@both_tasks
@pytest.mark.parametrize("method", SUITED)
def test_every_suited_method_fits_and_counts_answers(task, method):
    result = tercet.fit(simulate(task), method)
    report, text = result.report, f"{result} {result.report['methods_text']}"
    assert (report["task"], report["n_triplets"], report["n_fitted"]) == (task.name, 800, 800)
    assert (report["held_out"]["chance"], report["held_out"]["accuracy"] > 0.7) == (1 / 3, True)
    assert f"800 {task.noun}s" in text
    assert "hance is 33.3%" in text
    assert not any(words in text for words in ("50%", "slider", "800 triplets"))
    if method == "map_distances":
        assert np.corrcoef(squareform(result.table("distances")), pdist(TRUTH))[0, 1] > 0.9
    elif "map" in result.coordinates:
        assert (len(result.table("difficulty")), sum(report["difficulty"].values())) == (800, 800)
    # A sparse map is compared by dot product.
    elif method != "sparse":
        assert np.corrcoef(pdist(result.coordinates), pdist(TRUTH))[0, 1] > 0.9


@pytest.mark.parametrize("method", sorted(METHODS.keys() - SUITED))
def test_a_method_that_needs_confidence_names_those_that_do_not(method):
    with pytest.raises(tercet.Refusal, match="Use --method auto, tste, "):
        tercet.fit(simulate(ODD_ONE_OUT), method)


@both_tasks
def test_a_query_is_the_set_of_three_items_and_stays_on_one_side(task):
    answers = simulate(task, 600)
    train, test = ({frozenset(row) for row in part.rows.tolist()} for part in answers.hold_out(0))
    assert not train & test
    assert answers.count_queries() == len(train | test) <= len(list(combinations(range(12), 3)))


@both_tasks
def test_the_positions_of_the_items_do_not_change_the_map(task):
    answers = simulate(task)
    others = [place for place in range(3) if place != task.chosen]
    rows = answers.rows.copy()
    rows[::2, others] = rows[::2, others[::-1]]
    assert tercet.fit(answers).coordinates.equals(tercet.fit(replace(answers, rows=rows)).coordinates)


def test_guesses_are_at_a_third_and_seldom_called_above_chance():
    scores = [tercet.fit(simulate(ODD_ONE_OUT, seed=seed, guessing=1), "tste").report["held_out"] for seed in range(20)]
    assert np.mean([score["accuracy"] for score in scores]) == pytest.approx(1 / 3, abs=0.025)
    assert sum(score["verdict"] == "chance" for score in scores) >= 17


def test_real_odd_one_out_answers_are_predicted():
    report = tercet.fit(require_data("social/answers.csv"), "tste", dimensions=5).report
    assert (report["n_triplets"], report["held_out"]["accuracy"]) == (47_126, pytest.approx(0.64, abs=0.012))


@pytest.mark.slow
def test_the_mixture_recovers_from_starts_that_overfit_real_answers():
    # Finished from such a start's own exponent, these maps predict 0.61.
    result = tercet.fit(require_data("social/answers.csv"), "mixture", dimensions=5, maps=2)
    assert result.report["held_out"]["accuracy"] > 0.625
