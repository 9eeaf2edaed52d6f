"""The site, the command and Python give the same result, and offer the same methods."""

import io
import json
import random
import shlex
import zipfile

import numpy as np
import pandas as pd
import pytest

import tercet
from benchmarks.crowds import ask, draw_people, write_table
from crowd.analysis.execution import execute_run
from crowd.models import Run
from tercet.figures.ellipses import measure_ellipses
from tercet.methods import METHODS
from tercet.methods.settings import MAPS
from tests.commands import run_command
from tests.people import Volunteer, judge_by_id, route

pytestmark = [pytest.mark.slow, pytest.mark.django_db(transaction=True)]


@pytest.fixture
def table(tmp_path):
    """With ties, repeated queries, weights and more rows than the start of a fit samples, in no order."""
    rng = np.random.default_rng(0)
    header, *lines = write_table(ask(draw_people(rng.normal(size=(8, 2)), 12, 0.3, rng), 150, 7, rng)).split("\n")
    random.Random(0).shuffle(lines)
    rows = [f"{line},{number % 3 + 1}" for number, line in enumerate(lines)]
    (path := tmp_path / "in.csv").write_text("\n".join([f"{header},weight", *rows]))
    return path


def download(researcher, run, name="map.csv"):
    return researcher.get(f"/api/v1/runs/{run['id']}/{name}").getvalue()


@pytest.mark.parametrize("name", METHODS)
def test_an_imported_file_gives_one_result_everywhere(researcher, table, tmp_path, name):
    method, study = METHODS[name], researcher.import_table(table.read_text())
    settings = {"answers": "single"} | ({"maps": 2} if MAPS in method.settings else {})
    stem = "distances" if method.family == "distances" else "map"
    run, file = researcher.carry_out(study, name, seed=7, **settings), f"{stem}.csv"
    run_command("fit", table, "--method", name, "--seed", 7, "--out", tmp_path / "out")
    result = tercet.fit(tercet.read(table), name, seed=7)

    assert (tmp_path / "out" / file).read_bytes() == download(researcher, run, file)
    written = pd.read_csv(tmp_path / "out" / file, index_col=0)
    assert np.array_equal(written, result.table(stem))
    assert result.report == json.loads((tmp_path / "out" / "report.json").read_text())
    assert result.report["held_out"] == run["summary"]["held_out"] is not None


@pytest.mark.parametrize(("file", "answers"), [("triplets.csv", "medians"), ("answers.csv", "single")])
@pytest.mark.parametrize("method", ["tspte", "tste"])
def test_a_download_and_the_seed_repeat_a_run(researcher, answered, tmp_path, method, file, answers):
    run = researcher.carry_out(answered, method, answers=answers)
    (path := tmp_path / file).write_bytes(researcher.get(route(answered, file)).getvalue())
    coordinates = tercet.fit(path, method, seed=run["seed"]).coordinates
    assert np.array_equal(coordinates, Run.objects.get(pk=run["id"]).result.points)


def test_the_regions_are_those_of_the_trust_page(researcher, table):
    run = researcher.carry_out(researcher.import_table(table.read_text()), "trust", seed=3)
    on_site = Run.objects.get(pk=run["id"]).result.covariances.values
    result = tercet.fit(table, "auto", seed=3)
    assert np.array_equal(result.table("regions"), measure_ellipses(on_site))
    assert result.report["regions"] == run["summary"]["regions"]
    assert run["summary"]["regions"]["samples_annotators"]


def test_trust_is_the_same_on_the_site_and_from_its_download(researcher, tmp_path):
    study = researcher.launch(9, n_queries=90, answers_per_query=2, trials_per_annotator=90, n_shared_queries=8)
    rng = random.Random(0)
    for _ in range(2):
        Volunteer(study).finish(lambda trial: judge_by_id(trial) * rng.choice([1] * 9 + [-1]))
    on_site = researcher.carry_out(study, "trust", seed=5)["summary"]
    (path := tmp_path / "answers.csv").write_bytes(researcher.get(route(study, "answers.csv")).getvalue())
    report = tercet.trust(path, seed=5).report
    for name in ("held_out", "people", "curve", "gain", "forecast", "dimensions", "regions", "shared_queries"):
        assert report[name] == on_site[name] is not None, name


def test_difficulty_counts_the_same_answers_on_the_site_and_in_python(researcher, table):
    on_site = researcher.carry_out(researcher.import_table(table.read_text()), "mvte", seed=1)["summary"]
    result = tercet.fit(table, "mvte", seed=1)
    assert on_site["difficulty"] == result.report["difficulty"]
    assert on_site["difficulty"] == result.table("difficulty")["difficulty"].value_counts().to_dict()
    assert (
        [query["maps"] for query in on_site["hardest"]] == [query["maps"] for query in result.report["hardest"]] != []
    )


def test_a_further_method_goes_from_the_form_to_the_archive(researcher, site, answered, tmp_path, monkeypatch):
    first, page = researcher.carry_out(answered, "tste"), f"/studies/{answered.slug}/results/advanced/"
    assert "Crowd kernel learning" in site.get(page).text
    sent = site.post(page, {"method": "ckl", "dimensions": 3, "answers": "single"})
    run = answered.runs.get(status="queued")
    assert (run.method, run.seed, run.parameters) == ("ckl", first["seed"], {"dimensions": 3, "answers": "single"})
    execute_run(run.pk, "worker")
    assert f"/api/v1/runs/{run.pk}/maps/" in site.get(sent.url).text

    zipfile.ZipFile(io.BytesIO(researcher.get(route(answered, "archive.zip")).getvalue())).extractall(tmp_path)
    text = (tmp_path / "methods.txt").read_text()
    n_decided = (pd.read_csv(tmp_path / "answers.csv")["slider"] != 0).sum()
    assert f"in 3 dimensions to {n_decided} single answers with crowd kernel learning (Tamuz et al., 2011)" in text
    assert "Adaptively learning the crowd kernel" in text
    monkeypatch.chdir(tmp_path)
    run_command(*shlex.split(json.loads((tmp_path / "settings.json").read_text())["runs"][-1]["command"])[1:])
    assert (tmp_path / "repeated/ckl/map.csv").read_bytes() == (tmp_path / "results/ckl/map.csv").read_bytes()


def test_one_form_starts_the_maps_with_and_without_confidence(site, answered):
    site.post(
        f"/studies/{answered.slug}/results/advanced/", {"method": "tspte-tste", "dimensions": 2, "answers": "medians"}
    )
    assert sorted(answered.runs.values_list("method", flat=True)) == ["tspte", "tste"]


def test_export_renews_a_further_method_that_is_reported(researcher, site, answered):
    researcher.carry_out(answered, "soe")
    Volunteer(answered).answer(judge_by_id)
    assert "Update the results" in site.get(f"/studies/{answered.slug}/export/").text
    site.post(f"/studies/{answered.slug}/results/renew/")
    assert answered.runs.filter(method="soe", status="queued").count() == 1
