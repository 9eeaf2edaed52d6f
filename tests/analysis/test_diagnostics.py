import random

import numpy as np
import pytest

import tercet
from benchmarks.viewpoints import Viewpoint, ask_each
from crowd.analysis import tallies
from tercet.statistics.diagnostics import MEASURES
from tercet.tasks import CHOICE, ODD_ONE_OUT
from tests.people import Volunteer, judge_by_id, make_answer, route

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.mostly_fits]


def answer_all(study, slider, **fields):
    volunteer = Volunteer(study)
    while volunteer.trials:
        volunteer.send(*(make_answer(trial, slider(trial)) | fields for trial in volunteer.trials))


def test_each_bad_habit_gets_its_flag_and_flags_can_be_acted_on(researcher):
    study, chance = researcher.launch(12, n_queries=300, trials_per_annotator=60), random.Random(0)
    for _ in range(5):
        answer_all(study, judge_by_id)
    answer_all(study, lambda trial: -5)
    answer_all(study, lambda trial: chance.choice([-3, 3]))
    answer_all(study, judge_by_id, response_ms=200)
    answer_all(study, lambda trial: 0, touched=False)
    researcher.carry_out(study, "annotators")
    people = researcher.download(study, "annotators.csv")
    assert [row["flags"] for row in people] == [
        *[""] * 5,
        "disagrees unreliable one-sided",
        "disagrees unreliable",
        "fast",
        "unreliable untouched",
    ]
    assert (people[5]["left_share"], people[5]["end_share"], people[7]["median_ms"]) == ("1.0", "1.0", "200.0")

    researcher.patch(route(study, "annotators/8/"), {"override": "keep"})
    assert researcher.post(route(study, "annotators/exclude-flagged/")).json() == {"n_excluded": 3}
    assert researcher.list_statuses(study)[4:] == ["kept", "excluded", "excluded", "kept", "excluded"]


def assert_download_gives_the_sites_check(researcher, study, folder):
    """Return the flags."""
    researcher.carry_out(study, "annotators", seed=3)
    (folder / "answers.csv").write_bytes(researcher.get(route(study, "answers.csv")).getvalue())
    table = tercet.check_annotators(folder / "answers.csv", seed=3).table()
    on_site = {row["annotator"]: row["diagnosis"] for row in researcher.get(route(study, "annotators/")).json()}
    assert table["flags"].to_dict() == {name: diagnosis["flags"] for name, diagnosis in on_site.items()}
    measures = np.array([[diagnosis[name] for name in MEASURES] for diagnosis in on_site.values()], dtype=float)
    np.testing.assert_allclose(table[list(MEASURES)].astype(float), measures, atol=1e-3)
    return set(" ".join(table["flags"]).split())


def test_the_download_of_a_collected_study_gives_the_same_check(researcher, tmp_path):
    design = {"n_queries": 150, "trials_per_annotator": 40, "n_repeats": 20, "n_shared_queries": 10}
    study, chance = researcher.launch(10, conditions=[{"name": "b"}, {"name": "a"}], **design), random.Random(0)
    for _ in range(6):
        answer_all(study, judge_by_id)
    answer_all(study, lambda trial: -5)
    answer_all(study, lambda trial: chance.choice([-3, 3]), response_ms=200)
    answer_all(study, judge_by_id, touched=False)
    researcher.patch(route(study, "annotators/7/"), {"override": "exclude"})
    flags = assert_download_gives_the_sites_check(researcher, study, tmp_path)
    assert flags >= {"disagrees", "one-sided", "fast", "untouched", "inconsistent"}


@pytest.mark.parametrize("task", [CHOICE, ODD_ONE_OUT], ids=lambda task: task.name)
def test_the_download_of_an_import_without_positions_gives_the_same_check(researcher, tmp_path, task):
    rng = np.random.default_rng(0)
    points = rng.normal(size=(25, 2))
    answers = ask_each(task, [Viewpoint(points, 60)] * 8 + [Viewpoint(points, 60, guessing=1)], rng)
    study = researcher.import_table(answers.to_frame().to_csv(index=False))
    assert "one-sided" not in assert_download_gives_the_sites_check(researcher, study, tmp_path)


def test_the_check_gives_each_persons_boldness_once_there_are_enough_answers(researcher):
    study = researcher.launch(12, n_queries=300, trials_per_annotator=100)
    answer_all(study, judge_by_id)
    researcher.carry_out(study, "annotators")
    assert researcher.download(study, "annotators.csv")[0]["reliability"] == ""
    answer_all(study, judge_by_id)
    answer_all(study, lambda trial: round(judge_by_id(trial) / 2))
    researcher.carry_out(study, "annotators")
    usual, _, timid = (person["diagnosis"] for person in researcher.get(route(study, "annotators/")).json())
    assert timid["boldness"] / usual["boldness"] == pytest.approx(0.5, abs=0.1)
    assert min(usual["reliability"], timid["reliability"]) > 0.9


def test_the_flow_and_each_calibration_querys_pass_rate(researcher):
    study = researcher.launch(calibrated=True, trials_per_annotator=2)
    for _ in range(6):
        researcher.post(f"/api/v1/arrivals/{study.slug}/")
    Volunteer(study)
    Volunteer(study).calibrate()
    Volunteer(study).calibrate(11).finish()
    Volunteer(study).calibrate().finish()
    counts = researcher.get(route(study, "progress/")).json()
    assert counts["flow"] == {"arrived": 6, "consented": 4, "calibrated": 3, "finished": 2, "kept": 1}
    assert counts["calibration"] == [[3, 2]] * 11


def test_a_large_studys_counts_follow_in_the_background(researcher, monkeypatch, wait):
    monkeypatch.setattr(tallies, "LARGE_FROM_ANSWERS", 10)
    study = researcher.launch(trials_per_annotator=10)
    Volunteer(study).finish()
    tallies.update_tallies()
    Volunteer(study).finish()
    assert researcher.get(route(study, "progress/")).json()["n_usable"] == 10
    wait(minutes=1)
    tallies.update_tallies()
    assert researcher.get(route(study, "progress/")).json()["n_usable"] == 20
