"""Results for choice and odd one out, and for each condition."""

import io
import json
import random
import shlex
import zipfile
from functools import partial

import frictionless
import numpy as np
import pytest
from scipy.stats import spearmanr

from crowd.analysis.execution import execute_run
from crowd.analysis.runs import refresh_map
from tests.choosers import Chooser, each_task, guess, judge, list_options
from tests.commands import run_command
from tests.exchange.test_archive import read_numbers
from tests.files import parse_csv
from tests.people import Volunteer, judge_by_id, route

pytestmark = [pytest.mark.slow, pytest.mark.django_db(transaction=True)]

N_ITEMS = 13
# Where each condition's people see an item. No two gaps are equal.
LINES = {"Size": lambda pk: (pk % N_ITEMS) ** 1.1, "Hue, =2": lambda pk: (5 * pk % N_ITEMS) ** 1.1}


@pytest.fixture
def study(researcher, task):
    settings = {"n_queries": 200, "answers_per_query": 2, "trials_per_annotator": 200, "n_shared_queries": 10}
    conditions = [{"name": name, "question": f"Alike in {name}?"} for name in LINES]
    study = researcher.launch(N_ITEMS, task=task, conditions=conditions, n_repeats=2, **settings)
    for name, locate in [*LINES.items()] * 2:
        Chooser(study, condition=name).finish(partial(judge, locate=locate))
    return study


@each_task
def test_each_condition_has_its_own_map_and_trust(researcher, site, study):
    assert "Say which condition" in researcher.post(route(study, "runs/"), {"method": "tste"}).text
    ids = dict(study.items.values_list("name", "id"))
    for name, locate in LINES.items():
        run = researcher.carry_out(study, "tste", condition=name, dimensions=1, seed=0)
        rows = parse_csv(researcher.get(f"/api/v1/runs/{run['id']}/map.csv").getvalue())
        truth, found = zip(*((locate(ids[row["item"]]), float(row["x1"])) for row in rows), strict=True)
        assert (run["condition"], abs(spearmanr(truth, found).statistic) > 0.98) == (name, True)
    trust = researcher.carry_out(study, "trust", condition=name, seed=0)
    shared = trust["summary"]["shared_queries"]
    assert (shared["n_answers"], shared["agreement"], shared["accuracy"] >= 0.9) == (20, 1, True)
    page = site.get(f"/runs/{trust['id']}/", follow=True).text
    assert ("20 single answers to 10 shared" in page, f"Chance, {study.task_spec.chance:.0%}" in page) == (True, True)


@each_task
def test_the_archive_repeats_each_conditions_results(researcher, study, task, tmp_path, monkeypatch):
    for name in LINES:
        researcher.carry_out(study, "tste", condition=name)
    zipfile.ZipFile(io.BytesIO(researcher.get(route(study, "archive.zip")).getvalue())).extractall(tmp_path / "archive")
    monkeypatch.chdir(folder := tmp_path / "archive")
    assert frictionless.validate("datapackage.json").flatten(["message"]) == []
    commands = [shlex.split(run["command"]) for run in json.loads((folder / "settings.json").read_text())["runs"]]
    assert len(commands) == 2
    for command in commands:
        run_command(*command[1:])
        repeated = f"{command[command.index('--out') + 1]}/map.csv"
        stored = repeated.replace("repeated", "results", 1)
        assert read_numbers(folder / repeated) == pytest.approx(read_numbers(folder / stored))
    methods = (folder / "methods.txt").read_text()
    words = {"choice": ["forced choice", "majority"], "odd_one_out": ["odd one out", "plurality"]}[task]
    assert [word for word in [*words, "Alike in Size?", "Alike in Hue, =2?", "shared"] if word not in methods] == []
    assert "slider" not in methods


@each_task
@pytest.mark.parametrize("name", ["answers.csv", "single_answers.csv", "archive.zip"])
def test_our_answers_import_again_with_their_positions_times_and_conditions(researcher, study, task, name):
    copy = researcher.import_table(researcher.get(route(study, name)).getvalue(), name=name)

    def list_triplets(one):
        return sorted([*list(row.values())[:3], row["condition"]] for row in researcher.download(one, "triplets.csv"))

    def list_answers(one):
        columns = [*one.task_spec.shown_columns, "response_ms", "condition"]
        rows = [row for row in researcher.download(one, "answers.csv") if row["kind"] in ("ordinary", "imported")]
        return sorted([row[column] for column in columns] for row in rows)

    assert copy.task == task
    if name == "answers.csv":
        assert list_answers(copy) == list_answers(study)
    if task == "choice":
        assert list_triplets(copy) == list_triplets(study)
    else:
        # The pair that belongs together has no order.
        assert sorted(row[2:] for row in list_triplets(copy)) == sorted(row[2:] for row in list_triplets(study))


@each_task
def test_a_method_that_needs_confidence_says_so(researcher, site, task):
    study = researcher.launch(task=task)
    assert "how sure" in researcher.post(route(study, "runs/"), {"method": "distances"}).text
    for page in ("", "distances/", "advanced/"):
        text = site.get(f"/studies/{study.slug}/results/{page}").text
        assert not any(words in text for words in ("Does confidence help?", "Without a map", "Distance estimation"))


@each_task
def test_flags_find_guessers_and_one_sided_people_but_no_careful_ones(researcher, task):
    study = researcher.launch(
        N_ITEMS, task=task, n_queries=250, answers_per_query=9, trials_per_annotator=100, n_repeats=25
    )

    def lapse(trial):
        return guess(trial) if random.random() < 0.15 else judge(trial, LINES["Size"])

    for pick in [*[lapse] * 8, guess, lambda trial: list_options(trial)["right"]]:
        Chooser(study).finish(pick)
    researcher.carry_out(study, "annotators", seed=0)
    *careful, guesser, lazy = (
        set(row["diagnosis"]["flags"].split()) for row in researcher.get(route(study, "annotators/")).json()
    )
    assert (careful, "disagrees" in guesser, "one-sided" in guesser, "one-sided" in lazy) == (
        [set()] * 8,
        True,
        False,
        True,
    )


@pytest.mark.parametrize(("task", "chance"), [("choice", 1 / 2), ("odd_one_out", 1 / 3)])
def test_guessing_scores_the_tasks_chance_level(researcher, task, chance):
    settings = {"n_queries": 280, "answers_per_query": 1, "trials_per_annotator": 20, "n_shared_queries": 40}
    study = researcher.launch(20, task=task, **settings)
    for _ in range(14):
        Chooser(study).finish(guess)
    summary = researcher.carry_out(study, "trust", seed=0)["summary"]
    shared = summary["shared_queries"]
    assert np.array([summary["held_out"]["accuracy"], shared["accuracy"], shared["agreement"]]) == pytest.approx(
        chance, abs=0.07
    )


def test_each_condition_of_an_adaptive_study_chooses_its_own_queries(researcher, wait):
    conditions = [{"name": name} for name in LINES]
    study = researcher.launch(
        N_ITEMS, design="adaptive", conditions=conditions, n_queries=400, trials_per_annotator=200
    )
    Volunteer(study, condition="Size").finish(judge_by_id)
    wait(minutes=1)
    refresh_map(study_id=study.pk)
    for run in study.runs.all():
        execute_run(run.pk, "worker")
    chosen = [one.queries.filter(sampler="adaptive").exists() for one in study.conditions.all()]
    assert (chosen, [one.queries.count() for one in study.conditions.all()]) == ([True, False], [400, 400])
