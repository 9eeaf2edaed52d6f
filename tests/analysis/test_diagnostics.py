import random

import pytest

from crowd.analysis import tallies
from tests.people import Volunteer, judge_by_id, make_answer, route

pytestmark = pytest.mark.django_db(transaction=True)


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
