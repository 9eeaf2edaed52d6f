import random

import numpy as np
import pytest
from msgspec.structs import replace

from crowd.analysis.closing import close_finished_studies
from crowd.analysis.results import store_result
from embedding import TSPTE, designs, simulation
from tercet.answers import Answers
from tercet.methods import METHODS
from tercet.statistics.forecast import USEFUL_GAIN, forecast_gain
from tercet.tasks import SLIDER
from tests.people import Volunteer, judge_by_id, route

pytestmark = pytest.mark.django_db(transaction=True)


def read_state(researcher, study):
    close_finished_studies()
    return researcher.get(route(study)).json()["state"]


def test_the_forecast_is_within_a_factor_of_two_of_what_more_simulated_answers_add():
    forecasts, gains = [], []
    for seed in range(12):
        truth, queries = np.random.default_rng(seed).normal(size=(40, 2)), designs.balanced_random(40, 20_000, seed)
        rows, sure = simulation.answer_queries(truth, queries, noise=0.15, slider=True, random_state=seed)
        data = Answers(SLIDER, np.arange(40), rows[:800], sure[:800], np.ones(800))
        forecasts.append(forecast_gain(METHODS["tspte"], data, {"random_state": 0}, 0, lambda _: None).gain_of_1000)
        before, after = (
            TSPTE(random_state=0).fit(rows[:n], sure[:n]).score(rows[2_000:], sure[2_000:]) for n in (800, 1_800)
        )
        gains.append(after - before)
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


def forecast_noise(seed):
    rows = np.random.default_rng(seed).permuted(designs.balanced_random(14, 800, seed), axis=1)
    data = Answers(SLIDER, np.arange(14), rows, np.full(800, 0.9), np.ones(800))
    return forecast_gain(METHODS["tspte"], data, {"random_state": 0}, 0, lambda _: None)


def test_noise_gets_a_forecast_only_when_it_beats_chance_by_luck():
    assert sum(forecast_noise(seed) is not None for seed in range(20)) <= 2


def test_lucky_noise_gains_nothing_and_still_is_not_flat(monkeypatch):
    monkeypatch.setattr("tercet.statistics.forecast.estimate_interval", lambda *_: [0.51, 0.7])
    forecasts = [forecast_noise(seed) for seed in range(8)]
    assert np.median([2 * forecast.gain_of_doubling for forecast in forecasts]) < USEFUL_GAIN
    assert not any(forecast.is_flat for forecast in forecasts)


@pytest.mark.parametrize("n_items", [5, 8])
def test_a_small_study_gets_a_forecast(researcher, site, refresh, n_items):
    study = researcher.launch(n_items, trials_per_annotator=200)
    Volunteer(study).finish(judge_by_id)
    assert refresh(study).result.forecast.gain_of_doubling < 0.03
    page = site.get(study.get_absolute_url()).text
    assert ("Another 1,000 answers would likely add" in page, "show that the map beats chance" in page) == (True, False)


def test_noise_in_a_small_study_seldom_gets_a_forecast_and_is_never_flat():
    forecasts = []
    for seed in range(20):
        rows = np.random.default_rng(seed).permuted(designs.balanced_random(9, 150, seed), axis=1)
        data = Answers(SLIDER, np.arange(9), rows, np.full(150, 0.9), np.ones(150))
        forecasts.append(forecast_gain(METHODS["tspte"], data, {"random_state": 0}, 0, lambda _: None))
    assert len(lucky := list(filter(None, forecasts))) <= 2
    assert not any(forecast.is_flat for forecast in lucky)


def test_a_good_map_without_a_forecast_is_not_said_to_be_at_chance(researcher, site, answered, refresh):
    run = refresh(answered)
    store_result(run, replace(run.result, forecast=None))
    assert "The map beats chance, but" in site.get(answered.get_absolute_url()).text
