import random

import numpy as np
import pytest

from crowd.analysis import execution
from crowd.analysis.execution import execute_run
from crowd.models import Run
from tests.files import parse_csv
from tests.people import Volunteer, judge_by_id, route

# The heartbeat has its own connection, which sees only committed rows.
pytestmark = pytest.mark.django_db(transaction=True)


def download_map(researcher, run):
    return parse_csv(researcher.get(f"/api/v1/runs/{run['id']}/map.csv").getvalue())


@pytest.mark.parametrize("method", ["tspte", "tste"])
def test_a_run_finds_the_line_that_the_answers_came_from(researcher, answered, method):
    run = researcher.carry_out(answered, method=method, dimensions=1)
    rows = download_map(researcher, run)
    assert list(rows[0]) == ["item", "map", "x1"]
    assert [row["item"] for row in rows] == [f"{number}.png" for number in range(12)]
    assert abs(np.corrcoef([float(row["x1"]) for row in rows], range(12))[0, 1]) > 0.97
    assert run["summary"]["held_out"]["accuracy"] > 0.9


def test_the_seed_repeats_a_map_until_the_answers_change(researcher, answered):
    first, second = (researcher.carry_out(answered, seed=7) for _ in range(2))
    assert download_map(researcher, first) == download_map(researcher, second)
    assert (first["data_hash"], first["out_of_date"]) == (second["data_hash"], False)
    Volunteer(answered).answer(5)
    assert researcher.get(f"/api/v1/runs/{first['id']}/").json()["out_of_date"]
    assert researcher.carry_out(answered, answers="single")["summary"]["n_triplets"] == 201


def test_random_answers_come_out_at_chance_and_the_page_says_so(researcher, site):
    study = researcher.launch(20, n_queries=1000, trials_per_annotator=1000)
    chance = random.Random(0)
    Volunteer(study).finish(lambda trial: chance.randint(-5, 5))
    run = researcher.carry_out(study, seed=0)
    assert run["summary"]["held_out"]["accuracy"] == pytest.approx(0.5, abs=0.1)
    assert "no better than chance" in site.get(f"/runs/{run['id']}/").text


@pytest.mark.parametrize(("n_answers", "slider"), [(0, 3), (2, 3), (20, 0)])
def test_too_few_answers_give_a_sentence(researcher, site, n_answers, slider):
    study = researcher.launch()
    volunteer = Volunteer(study)
    for _ in range(n_answers):
        volunteer.answer(slider)
    run = researcher.carry_out(study)
    assert run["status"] == "failed"
    assert "There are too few answers for a map." in site.get(f"/runs/{run['id']}/").text
    assert researcher.get(f"/api/v1/runs/{run['id']}/map.csv").status_code == 409


def test_a_small_study_gets_a_map_but_no_score(researcher):
    study = researcher.launch(4)
    Volunteer(study).finish(lambda trial: judge_by_id(trial) or 1)
    run = researcher.carry_out(study)
    assert (run["status"], run["summary"]["held_out"], len(download_map(researcher, run))) == ("done", None, 4)


@pytest.mark.parametrize("dimensions", [0, 7])
def test_impossible_dimensions_are_a_form_error(researcher, site, dimensions):
    study = researcher.launch(6)
    fields = {"method": "tspte", "answers": "medians", "dimensions": dimensions}
    assert researcher.post(route(study, "runs/"), fields).status_code == 400
    assert "must be from 1 to 6" in site.post(f"/studies/{study.slug}/results/advanced/", fields).text
    assert not Run.objects.exists()


def test_a_cancelled_run_is_never_started(researcher, answered):
    run_id = researcher.post(route(answered, "runs/"), {"method": "tspte"}).json()["id"]
    assert researcher.post(f"/api/v1/runs/{run_id}/cancel/").json()["status"] == "cancelled"
    execute_run(run_id, "worker")
    assert Run.objects.values_list("status", "attempt").get() == ("cancelled", 0)
    assert researcher.post(f"/api/v1/runs/{run_id}/cancel/").status_code == 409


def test_a_crash_gives_a_readable_failure(researcher, answered, monkeypatch):
    monkeypatch.setattr(execution, "take_snapshot", lambda run: np.empty(2**60, dtype="u1"))
    run = researcher.carry_out(answered)
    assert (run["status"], run["error"][:26]) == ("failed", "The fit ran out of memory.")


def test_the_standard_set_shares_a_seed_and_a_repeat_keeps_it(researcher, answered):
    started = researcher.post(route(answered, "runs/standard/")).json()
    assert {run["method"] for run in started} == {
        "tspte",
        "tste",
        "auto",
        "distances",
        "annotators",
        "trust",
        "mvte",
        "mixture",
    }
    again = researcher.post(f"/api/v1/runs/{started[0]['id']}/repeat/").json()
    assert len({run["seed"] for run in [*started, again]}) == 1
    assert again["parameters"] == started[0]["parameters"]


def test_two_maps_side_by_side_are_aligned(researcher, answered):
    first, second = researcher.carry_out(answered, seed=1), researcher.carry_out(answered, "tste", seed=2)
    maps = np.array(researcher.get(f"/api/v1/runs/{first['id']}/maps/?beside={second['id']}").json()["maps"])
    assert np.linalg.norm(maps[0] - maps[1]) < 0.4 * np.linalg.norm(maps[0])


@pytest.mark.parametrize(
    "fields",
    [
        {"method": "mixture", "maps": 7},
        {"method": "mvte", "maps": "many"},
        {"method": "distances", "dimensions": 2},
        {"method": "tste", "iterations": 10**9},
        {"method": "tste", "seed": -1},
    ],
)
def test_a_parameter_out_of_bounds_starts_nothing(researcher, fields):
    assert researcher.post(route(researcher.launch(), "runs/"), fields).status_code == 400
    assert not Run.objects.exists()
