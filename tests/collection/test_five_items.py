"""A task of another size is collected, downloaded, imported and fitted, with no change but to the registries."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest

import tercet
from crowd.analysis.execution import execute_run
from crowd.analysis.runs import refresh_map
from crowd.analysis.triplets import load_triplets
from tercet.catalogue import ROLES
from tercet.tasks import PROCEDURES, TASKS
from tests.choosers import Chooser
from tests.five_items import CLOSEST_OF_FOUR as TASK
from tests.people import name_queries, route


@pytest.fixture(autouse=True)
def register(monkeypatch):
    monkeypatch.setitem(TASKS, TASK.name, TASK)
    monkeypatch.setitem(PROCEDURES, TASK.name, TASK.procedure)
    for role in {*TASK.roles, *TASK.shown_columns} - ROLES.keys():
        monkeypatch.setitem(ROLES, role, role)


def judge(trial):
    """Sees the items on a line, in the order of their ids."""
    options = [option["id"] for option in trial["options"]]
    if "instruction" in trial:
        return options[TASK.places.index(trial["instruction"]) - 1]
    return min(options, key=lambda pk: abs(pk - trial["target"]["id"] - 0.1))


def simulate(n_answers, rng):
    """Return answers as a table of the items shown and the one chosen, and the map that they follow."""
    truth = rng.normal(size=(15, 2))
    shown = TASK.draw_balanced_queries(len(truth), n_answers, rng, TASK.no_queries)
    distances = np.linalg.norm(truth[shown[:, 1:]] - truth[shown[:, :1]], axis=2)
    picks = 1 + (distances * rng.lognormal(0, 0.1, distances.shape)).argmin(axis=1)
    table = pd.DataFrame(shown, columns=TASK.shown_columns)
    return table.assign(closest=shown[np.arange(n_answers), picks], annotator=np.arange(n_answers) % 12), truth


@pytest.mark.slow
@pytest.mark.database
def test_it_gets_adaptive_queries(researcher):
    study = researcher.launch(12, task=TASK.name, design="adaptive", n_queries=300, trials_per_annotator=200)
    Chooser(study).finish(judge)
    refresh_map(study_id=study.pk)
    execute_run(study.runs.get().pk, "worker")
    Chooser(study).finish(judge)
    assert Counter(row["sampler"] for row in researcher.download(study, "answers.csv"))["adaptive"] == 90


def test_it_goes_from_collection_to_a_map(researcher):
    sizes = {"n_queries": 60, "answers_per_query": 2, "trials_per_annotator": 60}
    checks = {"n_attention_checks": 2, "n_repeats": 2, "n_shared_queries": 3}
    study = researcher.launch(12, calibrated=True, task=TASK.name, **sizes, **checks)
    people = [Chooser(study).finish(judge) for _ in range(2)]
    assert researcher.list_statuses(study) == ["kept", "kept"]

    rows, names = researcher.download(study, "answers.csv"), dict(study.items.values_list("id", "name"))
    assert Counter(row["kind"] for row in rows) == {
        "ordinary": 120,
        "calibration": 22,
        "shared": 6,
        "attention": 4,
        "repeat": 4,
    }
    seen = [trial for person in people for trial in person.seen]
    sent = {trial["id"]: [trial["target"], *trial["options"], {"id": judge(trial)}] for trial in seen}
    written = {int(row["trial"]): [row[column] for column in (*TASK.shown_columns, "closest")] for row in rows}
    assert written == {pk: [names[item["id"]] for item in items] for pk, items in sent.items()}
    assert len(researcher.download(study, "triplets.csv")) == 3 * 60

    imported = researcher.import_table(researcher.get(route(study, "answers.csv")).getvalue())
    collected, copied = (load_triplets(one, single=True) for one in (study, imported))
    assert (copied.task, copied.rows.tolist()) == (TASK, collected.rows.tolist())
    report = tercet.fit(copied, "tste", dimensions=1, regions=False).report
    assert (report["n_fitted"], report["task"]) == (120, TASK.name)
    assert report["held_out"]["interval"][0] > TASK.chance


def test_its_lists_go_when_a_draft_takes_a_task_of_another_size(researcher):
    study = researcher.draft(6, task=TASK.name)
    researcher.send_table(study, "queries/", "4.png,3.png,2.png,1.png,0.png\n1.png,2.png,3.png,4.png,5.png")
    assert name_queries(study)[0] == ("4.png", "0.png", "1.png", "2.png", "3.png")
    researcher.delete(route(study, f"items/{study.items.get(name='5.png').pk}/"))
    assert study.queries.count() == 1
    researcher.post(route(study, "calibration/obvious/"))
    assert researcher.patch(route(study), {"task": "choice"}).json()["n_calibration"] is None
    assert not study.queries.exists()


def test_an_answer_is_held_out_whole_and_scored_against_a_chance_of_one_in_four():
    table, _ = simulate(600, np.random.default_rng(0))
    answers = tercet.read(table)
    assert answers.to_frame()[[*TASK.shown_columns, "closest"]].astype(int).equals(table.drop(columns="annotator"))
    train, test = ({frozenset(row) for row in part.rows.tolist()} for part in answers.hold_out(0))
    assert not train & test
    assert tercet.fit(answers).report["held_out"]["interval"][0] > 2 * TASK.chance

    options, picks = table[list(TASK.shown_columns[1:])].to_numpy(), np.random.default_rng(1).integers(4, size=600)
    guesses = table.assign(closest=options[np.arange(600), picks])
    low, high = tercet.fit(tercet.read(guesses)).report["held_out"]["interval"]
    assert low < TASK.chance == 0.25 < high


def test_models_and_groups_are_compared_on_it():
    table, truth = simulate(1_200, np.random.default_rng(0))
    names = {"item": [str(item) for item in range(len(truth))]}
    models = {"true": pd.DataFrame(names | {"x": truth[:, 0], "y": truth[:, 1]})}
    report = tercet.compare(table.assign(half=table["annotator"] % 2), models=models, by="half").report
    distances = np.linalg.norm(truth[table.iloc[:, 1:5]] - truth[table[["target"]]], axis=2)
    is_closest = distances.argmin(axis=1) == (table.iloc[:, 1:5].to_numpy() == table[["closest"]].to_numpy()).argmax(1)
    assert report["models"]["true"]["accuracy"] == pytest.approx(is_closest.mean())
    assert report["groups"]["p_value"] > 0.05
