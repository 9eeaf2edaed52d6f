"""What a researcher who chooses nothing gets from the site."""

import json
import shlex
from datetime import timedelta

import frictionless
import numpy as np
import pandas as pd
import pytest
from django.utils import timezone
from msgspec.structs import replace
from scipy.spatial.distance import pdist, squareform

from crowd.analysis import recovery, runs
from crowd.analysis.execution import execute_run
from crowd.analysis.results import store_result
from crowd.models import Run, Study
from crowd.models.runs import MANY_ANSWERS
from tercet.analyses.base import Array
from tests.commands import run_command
from tests.exchange.test_archive import unpack
from tests.people import Volunteer, judge_by_id, route
from tests.tercet.test_auto import TRUTH, simulate

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.mostly_fits]


@pytest.fixture
def imported(researcher):
    """Plain choices by six people, in three dimensions."""
    return researcher.import_table(simulate(TRUTH, 1_500).to_csv(index=False))


def read_table(researcher, study, name):
    return pd.DataFrame(researcher.download(study, name)).set_index("item")


def test_the_results_and_their_downloads_need_no_run(researcher, site, imported, refresh):
    assert researcher.get(route(imported, "distances.csv")).status_code == 409
    run = refresh(imported)
    page = site.get(f"/studies/{imported.slug}/results/").text
    assert f"The map predicts {run.result.held_out.accuracy:.0%} of answers that it has not seen." in page
    assert "The answers support 3 dimensions" in page
    assert f"/studies/{imported.slug}/results/map/1/distances.csv" in page

    points = read_table(researcher, imported, "map.csv").drop(columns="map").astype(float)
    assert points.shape[1] >= 3
    assert points.var().is_monotonic_decreasing
    distances, low, high = (
        read_table(researcher, imported, f"distances{end}.csv").astype(float) for end in ("", "-low", "-high")
    )
    assert distances.values == pytest.approx(squareform(pdist(points) / pdist(points).mean()), abs=1e-5)
    assert ((low <= distances) & (distances <= high)).all(axis=None)

    shown = researcher.get(f"/api/v1/runs/{run.pk}/maps/?packed=true").json()
    listed = read_table(researcher, imported, "neighbours.csv").loc[shown["items"][0]["name"]]
    assert [shown["items"][row]["name"] for row in shown["nearest"]["rows"][0]] == listed.neighbour.tolist()
    assert shown["nearest"]["distances"][0] == pytest.approx(listed.distance.astype(float).tolist(), abs=0.0051)


@pytest.mark.slow
def test_the_archive_without_a_run_repeats_the_map_of_the_people_kept(
    researcher, imported, refresh, tmp_path, monkeypatch
):
    researcher.patch(route(imported, "annotators/2/"), {"override": "exclude"})
    refresh(imported)
    # A second refresh has a turn, which no table may have.
    researcher.patch(route(imported, "annotators/3/"), {"override": "exclude"})
    assert "being refreshed" in researcher.get(route(imported, "methods.txt")).getvalue().decode()
    assert refresh(imported).result.turn
    monkeypatch.chdir(folder := unpack(researcher, imported, tmp_path / "archive"))
    assert frictionless.validate("datapackage.json").flatten(["message"]) == []
    assert "a Bayesian triplet embedding" in (folder / "methods.txt").read_text()
    assert pd.read_csv("results/auto/annotators.csv").annotator.tolist() == ["A0001", "A0004", "A0005", "A0006"]

    [run] = json.loads((folder / "settings.json").read_text())["runs"]
    run_command(*shlex.split(run["command"])[1:])
    for name in ("map", "regions", "neighbours", "distances", "distances-low", "distances-high", "annotators"):
        pd.testing.assert_frame_equal(pd.read_csv(f"repeated/auto/{name}.csv"), pd.read_csv(f"results/auto/{name}.csv"))


def test_a_run_that_names_no_method_is_the_recommended_map_and_gives_the_distances(researcher, site, imported):
    named = researcher.carry_out(imported, "tste")["id"]
    started = researcher.post(route(imported, "runs/"), {}).json()
    execute_run(started["id"], "worker")
    assert (started["method"], started["parameters"], started["seed"]) == ("auto", {}, 0)
    assert "Majority answers are easier to predict than single answers" in site.get(f"/runs/{named}/").text

    page = site.get(f"/studies/{imported.slug}/results/distances/?run={started['id']}").text
    assert "The map gives a distance for all 190 pairs." in page
    assert f"/runs/{started['id']}/distances-low.csv" in page
    assert len(researcher.get(f"/api/v1/runs/{started['id']}/heatmap/").json()["branches"]) == 19
    assert b"in the recommended map" in researcher.get(f"/api/v1/runs/{started['id']}/heatmap.svg").getvalue()


def test_plain_choices_get_no_standard_map_but_the_recommended_one(researcher, imported):
    started = researcher.post(route(imported, "runs/standard/")).json()
    assert [run["method"] for run in started] == ["auto", "annotators", "trust", "mvte", "mixture"]


def test_people_are_compared_in_the_dimensions_that_the_answers_support(site, imported, refresh):
    refresh(imported)
    site.post(f"/studies/{imported.slug}/results/ways/individuals/")
    assert imported.runs.get(method="personal").parameters["dimensions"] == 3


def test_someone_who_withdraws_loses_their_weight(researcher, imported):
    run = Run.objects.get(pk=researcher.carry_out(imported, "auto")["id"])
    people, weights = run.result.annotators.values.tolist(), run.result.reliability.values.tolist()
    gone = imported.annotators.get(pk=people[0])
    researcher.post(route(imported, f"annotators/{gone.number}/withdraw/"))
    after = Run.objects.get(pk=run.pk).result
    assert (after.annotators.values.tolist(), after.reliability.values.tolist()) == (people[1:], weights[1:])


def test_the_picture_and_its_regions_are_turned_only_until_the_study_closes(researcher, imported, refresh):
    run = refresh(imported)
    fitted, swap = run.result, np.eye(run.result.n_axes)[::-1]
    store_result(run, replace(fitted, turn=Array(swap)))
    assert researcher.get(f"/api/v1/runs/{run.pk}/maps/").json()["maps"][0] == pytest.approx(fitted.points)
    Study.objects.update(state=Study.State.OPEN)
    shown = researcher.get(f"/api/v1/runs/{run.pk}/maps/").json()
    assert shown["maps"][0] == pytest.approx(fitted.points[:, ::-1])
    assert shown["regions"] == pytest.approx(fitted.covariances.values[:, ::-1, ::-1])


def test_conditions_may_differ_in_their_dimensions(researcher):
    tables = {"solid": simulate(TRUTH, 1_500), "flat": simulate(TRUTH[:, :2], 600)}
    study = researcher.import_table(pd.concat(tables, names=["condition"]).reset_index(0).to_csv(index=False))
    runs.refresh_map(study_id=study.pk)
    for run in study.runs.all():
        execute_run(run.pk, "worker")
    points = read_table(researcher, study, "map.csv")
    assert set(points[points.condition == "flat"].x3) == {"0.0"}
    assert len(set(points[points.condition == "solid"].x3)) == 20
    assert researcher.get(route(study, "distances.csv")).status_code == 400
    flat = points[points.condition == "flat"].filter(like="x").astype(float)
    distances = read_table(researcher, study, "distances.csv?condition=flat").astype(float)
    assert distances.values == pytest.approx(squareform(pdist(flat) / pdist(flat).mean()), abs=1e-5)


def test_a_map_by_an_earlier_default_stays_until_the_answers_change(researcher, site, answered, refresh):
    Run.objects.filter(pk=researcher.carry_out(answered, "tspte")["id"]).update(is_automatic=True)
    recovery.refresh_all_maps()
    assert answered.runs.get().method == "tspte"
    assert "t-SPTE predicted this share" in site.get(f"/studies/{answered.slug}/results/").text
    assert "Bayesian" not in researcher.get(route(answered, "methods.txt")).getvalue().decode()
    Volunteer(answered).answer(judge_by_id)
    assert (refresh(answered).method, answered.runs.get().status) == ("auto", "done")


def test_a_live_map_too_large_for_tables_of_intervals_keeps_no_draws(researcher, imported, refresh, monkeypatch):
    for module in ("crowd.analysis.refresh", "tercet.reports.auto"):
        monkeypatch.setattr(f"{module}.MAX_ITEMS_FOR_INTERVALS", 19)
    assert refresh(imported).result.draws.values.size == 0
    assert len(researcher.download(imported, "neighbours.csv")) == 20 * 6
    assert researcher.get(route(imported, "archive.zip")).getvalue()


@pytest.mark.parametrize(
    ("n_answers", "n_conditions", "took", "waits"),
    [
        (1_000, 1, 1, 5),
        # The first fit of an installation.
        (1_000, 1, 40, 5),
        (50_000, 1, 10, 30),
        (1_000_000, 1, 100, 300),
        (1_000_000, 2, 50, 350),
    ],
)
def test_refreshes_take_at_most_a_quarter_of_a_worker(researcher, wait, n_answers, n_conditions, took, waits):
    study = researcher.launch(conditions=[{"name": f"c{number}"} for number in range(n_conditions)])
    Volunteer(study).answer()
    study.annotators.update(n_answers=n_answers)
    runs.refresh_map(study_id=study.pk)
    assert {run.queue for run in study.runs.all()} == {"long" if n_answers >= MANY_ANSWERS else "short"}
    now = timezone.now()
    study.runs.update(status="done", revision=0, started_at=now - timedelta(seconds=took), finished_at=now)
    study, last = Study.objects.get(pk=study.pk), study.runs.first()
    wait(seconds=waits - 2)
    assert not runs.is_refresh_due(study, last)
    wait(seconds=2)
    assert runs.is_refresh_due(study, last)
