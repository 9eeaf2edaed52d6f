"""Studies that rank, select, rate or arrange, from their settings to their files."""

import io
import re
import zipfile
from collections import Counter

import pytest
from django.urls import reverse
from frictionless import validate

import tercet
from crowd.analysis.execution import execute_run
from crowd.analysis.parameters import list_standard
from crowd.analysis.runs import refresh_map
from crowd.analysis.triplets import hash_triplets, load_triplets
from crowd.models import Study
from tests.media.examples import make_files
from tests.media.uploading import upload
from tests.orderers import SIZES, Orderer, each_task, respond
from tests.people import name_queries, route

LENGTH = {"n_queries": 30, "answers_per_query": 3, "trials_per_annotator": 30}


def collect(researcher, task, **settings):
    study = researcher.launch(12, calibrated=True, task=task, **SIZES[task], **LENGTH, **settings)
    return study, [Orderer(study).finish() for _ in range(3)]


@each_task
def test_every_kind_of_trial_is_stored_as_it_was_sent_and_reads_back(researcher, task, tmp_path):
    study, people = collect(researcher, task, n_attention_checks=2, n_repeats=2, n_shared_queries=3)
    assert researcher.list_statuses(study) == ["kept"] * 3
    rows, names = researcher.download(study, "answers.csv"), dict(study.items.values_list("id", "name"))
    kinds = Counter({row["trial"]: row["kind"] for row in rows}.values())
    assert kinds == {
        "ordinary": 90,
        "calibration": 33 if task == "rating" else 21,
        "shared": 9,
        "attention": 6,
        "repeat": 6,
    }
    for trial in (trial for person in people for trial in person.seen):
        lines, sent = [row for row in rows if int(row["trial"]) == trial["id"]], respond(trial)
        shown = [names[item["id"]] for item in trial.get("items") or [trial["target"], *trial["options"]]]
        if task == "arrangement":
            assert [(row["item"], [float(row["x"]), float(row["y"])]) for row in lines] == list(
                zip(shown, sent["positions"], strict=True)
            )
        else:
            response = [str(sent["rating"])] if task == "rating" else [names[pk] for pk in sent["choices"]]
            assert [lines[0][column] for column in study.task_spec.answer_columns] == shown + response
    collected = hash_triplets(load_triplets(study, single=True))
    for name in ("answers.csv", "single_answers.csv", *(["triplets.csv"] if study.task_spec.implied else [])):
        source = study
        # An import's own download must read back too.
        for _ in range(2):
            file = io.BytesIO(researcher.get(route(source, name)).getvalue())
            file.name, draft = name, researcher.draft()
            reply = researcher.post(route(draft, "import/"), {"file": file, "task": task}, format="multipart")
            assert reply.status_code == 201, reply.json()
            source = Study.objects.get(pk=draft.pk)
            assert (source.task, hash_triplets(load_triplets(source, single=True))) == (task, collected)


@each_task
def test_checks_exclude_someone_who_does_the_opposite(researcher, task):
    study = researcher.launch(12, calibrated=True, task=task, **SIZES[task], **LENGTH, n_attention_checks=2)
    Orderer(study).finish(is_careful=False)
    person = study.annotators.get()
    assert (person.status, person.calibration_right, person.attention_wrong) == ("excluded", 0, 2)


@pytest.mark.parametrize(
    ("task", "field", "values"),
    [
        ("rank", "choices", [None, 3, [], [0, 0], [[1], [2]], [True, False], "ab"]),
        ("rating", "rating", [None, 0, 6, 2.5, True, "3"]),
        (
            "arrangement",
            "positions",
            [None, [[0, 0]] * 4, [[0.8, 0.8]] * 5, [[0, "0"]] * 5, [[0, 0, 0]] * 5, [[10**400, 0]] * 5],
        ),
    ],
)
def test_a_faulty_response_is_rejected_and_the_trial_stays(researcher, task, field, values):
    person = Orderer(researcher.launch(12, task=task, **SIZES[task]))
    trial = person.trials[0]
    if task == "rank":
        values = [*values, [trial["options"][0]["id"]] * 2, [trial["target"]["id"], trial["options"][0]["id"]]]
    for value in values:
        reply = person.send({"trial": trial["id"], field: value})
        assert reply.status_code == 400 or field in reply.json()["rejected"][0]["reason"]
    assert person.send({"trial": trial["id"]} | respond(trial)).json()["progress"]["answered"] == 1


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"task": "rank", "n_options": 9}, "from 3 to 8"),
        ({"task": "rank", "n_options": 3, "n_choices": 4}, "cannot choose 4 of 3"),
        ({"task": "select", "n_options": 4, "n_choices": 4}, "says nothing"),
        ({"task": "rating", "n_steps": 4}, "from 5 to 11"),
        ({"task": "slider", "n_steps": 7}, "has no setting"),
        ({"task": "rank", "design": "adaptive"}, "cannot choose its queries"),
        ({"task": "rating", "closes_when_flat": True}, "no forecast"),
    ],
)
def test_impossible_settings_are_refused(researcher, given, cause):
    reply = researcher.post("/api/v1/studies/", {"title": "Trees", **given})
    assert (reply.status_code, cause in str(reply.json())) == (400, True)


def test_sizes_lengths_and_lists_follow_a_late_change_of_task(researcher):
    study = researcher.draft(10, task="rank", n_options=3)
    researcher.send_table(study, "queries/", "target,option1,option2,option3\n4.png,3.png,2.png,1.png")
    assert name_queries(study) == [("4.png", "1.png", "2.png", "3.png")]
    researcher.post(route(study, "calibration/obvious/"))
    assert researcher.patch(route(study), {"n_choices": 3}).json()["n_calibration"] == 7
    read = researcher.patch(route(study), {"task": "arrangement", "design": "balanced"}).json()
    sizes = [read[name] for name in ("n_options", "n_items_per_trial", "trials_per_annotator", "n_calibration")]
    assert (sizes, study.queries.count(), "arrange" in read["question"]) == ([None, 20, 5, None], 0, True)
    # All ten fit into one arrangement, which everyone gets.
    read = researcher.post(route(study, "launch/")).json()
    assert (read["n_items_per_trial"], read["n_queries"], read["answers_per_query"]) == (10, 1, 15)
    assert [len(trial["items"]) for trial in Orderer(study).finish().seen] == [3] * 7 + [10]
    assert researcher.patch(route(study), {"n_items_per_trial": 8}).status_code == 409


@pytest.mark.slow
def test_a_medium_that_a_trial_cannot_hold_is_named_before_the_launch(researcher, site):
    study = researcher.draft(task="select", n_options=16)
    researcher.upload(study, make_files("audio"))
    assert "holds at most 9 sounds" in site.get(reverse("items", args=[study.slug])).text
    researcher.patch(route(study), {"task": "arrangement"})
    assert "cannot hold sounds" in site.get(f"/studies/{study.slug}/launch/").text
    assert "cannot hold sounds" in researcher.post(route(study, "launch/")).json()["detail"]


@pytest.mark.slow
@each_task
def test_the_standard_analyses_the_pages_and_the_archive(researcher, site, task, tmp_path, transactional_db):
    from rsatoolbox.rdm import load_rdm

    study = researcher.launch(12, task=task, **SIZES[task], n_queries=60, answers_per_query=3, trials_per_annotator=60)
    for _ in range(3):
        Orderer(study).finish()
    refresh_map(study_id=study.pk)
    execute_run(study.runs.get().pk, "worker")
    for method in list_standard(study):
        assert researcher.carry_out(study, method)["status"] == "done", method
    for tail in ("", "people/", "people/1/", "results/", "results/trust/", "export/"):
        assert site.get(f"/studies/{study.slug}/{tail}", follow=True).status_code == 200, tail
    for name, n_matrices in [("rdms.h5", 1), ("rdms-annotators.h5", 3)]:
        (tmp_path / name).write_bytes(researcher.get(route(study, name)).getvalue())
        assert load_rdm(str(tmp_path / name)).dissimilarities.shape == (n_matrices, 66)
    (tmp_path / "archive.zip").write_bytes(researcher.get(route(study, "archive.zip")).getvalue())
    zipfile.ZipFile(tmp_path / "archive.zip").extractall(tmp_path)
    report = validate(tmp_path / "datapackage.json")
    assert report.valid, report.flatten(["message"])[:3]
    assert study.task_spec.likelihood in (tmp_path / "methods.txt").read_text()
    repeated = tercet.fit(
        tercet.read(tmp_path / "archive.zip", task=task), seed=study.runs.filter(method="auto").last().seed
    )
    assert (
        repeated.report["held_out"]
        == researcher.carry_out(study, "auto", seed=repeated.report["seed"])["summary"]["held_out"]
    )


def test_only_the_practice_of_an_arrangement_of_texts_speaks_of_rows(researcher):
    study = upload(researcher, make_files("text"), researcher.draft(task="arrangement"))[0]
    texts = {"instructions": study.instructions, "method": study.procedure.method, **study.procedure.texts}
    assert {key for key, text in texts.items() if re.search(r"\brows?\b", text)} == {
        "practice_question",
        "practice_pair",
    }
