import random

import numpy as np
import pytest
from msgspec.structs import replace

from benchmarks import small_forecasts
from benchmarks.forecast import forecast
from benchmarks.recorded_answers import fit_auto, score_auto
from crowd.analysis.closing import close_finished_studies
from crowd.analysis.results import store_result
from embedding import designs, simulation
from tercet.answers import Answers
from tercet.statistics.accuracy import Accuracy
from tercet.statistics.forecast import USEFUL_GAIN, forecast_gain
from tercet.tasks import SLIDER
from tests.people import Volunteer, judge_by_id, route

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.mostly_fits]


def read_state(researcher, study):
    close_finished_studies()
    return researcher.get(route(study)).json()["state"]


def simulate(n_items, n_queries, seed, **noise):
    truth = np.random.default_rng(seed).normal(size=(n_items, 2))
    queries = designs.balanced_random(n_items, n_queries, seed)
    rows, sure = simulation.answer_queries(truth, queries, slider=True, random_state=seed, **noise)
    return Answers(SLIDER, np.arange(n_items), rows, sure, np.ones(n_queries))


@pytest.mark.slow
def test_the_forecast_is_within_a_factor_of_two_of_what_more_simulated_answers_add():
    forecasts, gains = [], []
    for seed in range(8):
        answers = simulate(40, 20_000, seed, noise=0.15)
        before, after = (fit_auto(answers.select(np.arange(n)), seed) for n in (800, 1_800))
        test = answers.select(answers.is_decided & (np.arange(20_000) >= 2_000))
        forecasts.append(forecast(before).gain_of_1000)
        gains.append(score_auto(after, test) - score_auto(before, test))
    assert 0.5 < np.mean(forecasts) / np.mean(gains) < 2


def test_a_budget_counts_every_paid_answer_and_loses_none(researcher, site):
    study = researcher.launch(calibrated=True, trials_per_annotator=4, answer_budget=31)
    Volunteer(study).calibrate(11).finish()
    Volunteer(study).calibrate().finish().withdraw()
    assert read_state(researcher, study) == "open"
    (last := Volunteer(study)).answer()
    assert read_state(researcher, study) == "closed"
    assert last.answer().json()["rejected"] == []
    assert "closed by itself, because it reached its budget of 31 answers" in site.get(study.get_absolute_url()).text
    assert "budget of 31" in researcher.get(route(study, "changes/")).json()[-1]["description"]
    assert researcher.post(route(study, "reopen/")).json()["closed_because"] == ""
    assert read_state(researcher, study) == "open"


def test_a_budget_that_is_already_spent_closes_the_study_as_it_is_saved(researcher, site):
    by_page, by_api = researcher.launch(), researcher.launch()
    for study in (by_page, by_api):
        Volunteer(study).finish()
    page = site.post(f"/studies/{by_page.slug}/stopping/", {"answer_budget": 5, "confirmed": ""}, follow=True)
    assert '<span class="badge closed">Closed</span>' in page.text
    assert researcher.patch(route(by_api), {"answer_budget": 5}).json()["state"] == "closed"


def is_flat(run):
    return bool(run.result.forecast and run.result.forecast.is_flat)


def test_a_study_closes_once_its_map_has_stayed_flat(researcher, refresh):
    study = researcher.launch(14, n_queries=1_000, answers_per_query=1, trials_per_annotator=150, closes_when_flat=True)
    verdicts = []
    while read_state(researcher, study) == "open":
        Volunteer(study).finish(judge_by_id)
        verdicts.append(is_flat(refresh(study)))
    assert verdicts[-3:] == [False, True, True]
    assert researcher.get(route(study)).json()["closed_because"] == "its map had stopped improving"


def test_noise_is_never_taken_for_a_finished_map(researcher, refresh):
    study = researcher.launch(14, n_queries=1_000, answers_per_query=1, trials_per_annotator=400, closes_when_flat=True)
    chance = random.Random(0)
    for _ in range(2):
        Volunteer(study).finish(lambda _: chance.choice([-4, 4]))
        assert not is_flat(refresh(study))
        assert read_state(researcher, study) == "open"


@pytest.mark.slow
@pytest.mark.parametrize(("n_items", "n_queries"), [(14, 800), (9, 150)])
def test_noise_gets_a_forecast_only_by_luck_and_is_never_flat(n_items, n_queries):
    forecasts = [forecast(fit_auto(simulate(n_items, n_queries, seed, guessing=1), seed)) for seed in range(10)]
    lucky = list(filter(None, forecasts))
    assert len(lucky) <= 1
    assert not any(forecast.is_flat for forecast in lucky)


def forecast_as_if_above_chance(answers):
    score = Accuracy(
        accuracy=0.6, chance=0.5, n_queries=160, interval=[0.51, 0.7], samples_annotators=False, verdict="above_chance"
    )
    return forecast_gain(fit_auto(answers, 0).model, answers, score, 0)


@pytest.mark.slow
def test_lucky_noise_gains_little_and_still_is_not_flat():
    forecasts = []
    for seed in range(3):
        first, *others = (simulate(14, 1_000, 10 * seed + turn, guessing=1) for turn in range(10))
        forecasts.append(forecast_as_if_above_chance(first.extend(others)))
    assert np.median([forecast.gain_of_doubling for forecast in forecasts]) < USEFUL_GAIN
    assert not any(forecast.is_flat for forecast in forecasts)


def test_a_map_of_few_queries_is_not_flat_however_often_they_were_answered():
    answers = simulate(14, 100, 0)
    assert not forecast_as_if_above_chance(answers.select(np.arange(100).repeat(20))).is_flat


@pytest.mark.slow
@pytest.mark.parametrize("crowd", ["Faint further axes", "Two views"])
def test_no_map_is_flat_while_answers_that_break_the_model_still_improve_it(crowd):
    _, is_flat, gain = np.array([small_forecasts.measure(crowd, 14, 450, 1, seed) for seed in range(4)]).T
    assert gain.mean() > USEFUL_GAIN
    assert not is_flat.any()


@pytest.mark.parametrize("n_items", [5, 8])
def test_a_small_study_gets_a_forecast(researcher, site, refresh, n_items):
    study = researcher.launch(n_items, trials_per_annotator=200)
    Volunteer(study).finish(judge_by_id)
    assert refresh(study).result.forecast.gain_of_doubling < 0.03
    page = site.get(study.get_absolute_url()).text
    assert ("Another 1,000 answers would likely add" in page, "show that the map beats chance" in page) == (True, False)


def test_a_good_map_without_a_forecast_is_not_said_to_be_at_chance(researcher, site, answered, refresh):
    run = refresh(answered)
    store_result(run, replace(run.result, forecast=None))
    assert "The map beats chance, but" in site.get(answered.get_absolute_url()).text
