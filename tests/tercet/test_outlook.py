"""The planner's numbers. Those that are not from the public data sets' curves are simulated."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.crowds import ask
from benchmarks.outlook import list_others
from benchmarks.power_crowds import CLEAR, is_found, measure_change, move_items, simulate_study
from tercet.statistics.outlook import (
    Band,
    Evidence,
    choose_evidence,
    expect_accuracy,
    load_curves,
    measure_agreement,
    measure_size,
)
from tercet.statistics.power import Change, Comparison, count_people_needed, estimate_power, load_formula
from tercet.tasks import CHOICE, ODD_ONE_OUT, TASKS

PLAN = Comparison(task=CHOICE, n_items=20, n_people=10, n_answers=800, answers_per_query=2, is_paired=False)


def run_pilot(guessing, seed, n_queries=60):
    """A guess is wrong half the time, so the square root of kappa is 1 - `guessing`."""
    rng = np.random.default_rng(seed)
    person = rng.normal(size=(20, 2)), {"guessing": guessing, "noise": 1e-6}
    return ask([person] * 5, n_queries, 5, rng, is_plain=True)


def test_the_range_holds_most_of_each_curve_that_it_has_not_seen():
    held = []
    for curve in load_curves():
        for size, accuracy in zip(curve.sizes, curve.accuracies, strict=True):
            band = expect_accuracy(TASKS[curve.task], size, None, list_others(curve))
            held.append(band.low <= accuracy <= band.high)
    assert 0.7 < np.mean(held) < 0.9


def test_accuracy_rises_from_chance_and_levels_off():
    middles = [expect_accuracy(ODD_ONE_OUT, size).middle for size in (1e-3, 1, 10, 100, 1e4, 1e6)]
    assert middles == sorted(middles)
    assert (middles[0], middles[-1]) == pytest.approx((1 / 3, middles[-2]), abs=1e-3)


def test_a_repeat_is_worth_less_than_a_new_query():
    assert measure_size(CHOICE, 10, 100, 100) < measure_size(CHOICE, 10, 100, 500) < measure_size(CHOICE, 10, 500, 500)


def test_a_pilots_interval_holds_the_true_agreement():
    found = [measure_agreement(run_pilot(0.3, seed)).measured for seed in range(100)]
    assert np.mean([band.middle for band in found]) == pytest.approx(0.7, abs=0.015)
    assert np.mean([band.low < 0.7 < band.high for band in found]) > 0.72


def test_agreement_needs_enough_queries_and_different_people():
    pilot = run_pilot(0.3, 0)
    assert measure_agreement(run_pilot(0.3, 0, n_queries=15)) is None
    assert measure_agreement(replace(pilot, annotators=pilot.annotators * 0)) is None
    assert measure_agreement(replace(pilot, confidence=np.full(len(pilot), 0.5))) is None


def test_a_vague_pilot_counts_only_if_it_is_surprising():
    usual, poor = Evidence(Band(0.3, 0.65, 0.9)), Evidence(Band(0, 0.25, 0.6))
    assert (choose_evidence(CHOICE, 40, [usual]), choose_evidence(CHOICE, 40, [poor])) == (None, poor)


def test_power_is_near_the_real_tests():
    rng = np.random.default_rng(0)
    moves = [move_items(20, 2, 0.3, CLEAR, rng) for _ in range(40)]
    found = np.mean([is_found(simulate_study(PLAN, maps, CLEAR, rng), seed) for seed, maps in enumerate(moves)])
    predicted = np.mean([load_formula().find_power(PLAN, measure_change(maps), is_noisy=False) for maps in moves])
    assert 0.25 < predicted < 0.75
    assert found == pytest.approx(predicted, abs=0.2)


def test_the_people_needed_are_the_fewest_that_reach_the_aim():
    change = Change(2, 0.25)
    for end, n in zip((1, 0), count_people_needed(replace(PLAN, n_items=40), change), strict=True):
        powers = [estimate_power(replace(PLAN, n_items=40, n_people=m, n_answers=80 * m), change) for m in (n - 1, n)]
        assert powers[0][end] < 0.8 <= powers[1][end]


@pytest.mark.parametrize(("n_people", "is_paired"), [(4, False), (5, True)])
def test_too_few_people_have_no_power(n_people, is_paired):
    plan, rng = replace(PLAN, n_people=n_people, is_paired=is_paired), np.random.default_rng(0)
    maps = move_items(20, 10, 1, CLEAR, rng)
    assert estimate_power(plan, measure_change(maps)) == (0, 0)
    assert not is_found(simulate_study(plan, maps, CLEAR, rng), 0)
