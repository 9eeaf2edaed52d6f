import pytest

import tercet
from tests.people import Volunteer, follow_instructions, list_places, route

QUIZ = {"comprehension_question": "What do you compare?", "comprehension_options": ["Images", "Words", "Sounds"]}


def choose(volunteer, attempt, choice):
    volunteer.state = volunteer.post("/api/v1/comprehension/", {"attempt": attempt, "choice": choice}).json()
    return volunteer.state["comprehension_attempt"], volunteer.state["ending"]


def test_the_comprehension_check_gives_two_tries_and_a_resent_try_costs_none(researcher):
    study = researcher.launch(**QUIZ)
    learner, lost = Volunteer(study), Volunteer(study)
    assert [choose(learner, 1, "Words") for _ in range(2)] == [(2, None)] * 2
    assert researcher.list_statuses(study) == ["pending", "pending"]
    assert choose(learner, 2, "Images") == (None, None)
    choose(lost, 1, "Words")
    assert choose(lost, 2, "Sounds") == choose(lost, 2, "Images") == (None, "failed_comprehension")
    assert (researcher.list_statuses(study), sum(list_places(study))) == (["kept", "excluded"], 5)


def test_skipping_the_comprehension_check_gives_no_usable_answer(researcher):
    study = researcher.launch(trials_per_annotator=3, **QUIZ)
    Volunteer(study).finish()
    assert researcher.download(study, "triplets.csv") == []


def test_checks_and_repeats_are_spread_and_enter_neither_quota_nor_median(researcher, tmp_path):
    study = researcher.launch(8, n_queries=12, trials_per_annotator=12, n_attention_checks=2, n_repeats=3)
    assert Volunteer(study).finish(follow_instructions).state["progress"] == {"answered": 17, "total": 17}
    rows = researcher.download(study, "answers.csv")
    assert "".join(row["kind"][0] for row in rows) == "ooooarooooaroooor"
    asked = [(row["target"], *sorted([row["left"], row["right"]])) for row in rows]
    assert [asked[place] for place in (5, 11, 16)] == asked[:3]
    assert [row["n_answers"] for row in researcher.download(study, "triplets.csv")] == ["1"] * 12
    assert list_places(study) == [1] * 12
    (tmp_path / "answers.csv").write_bytes(researcher.get(route(study, "answers.csv")).getvalue())
    assert len(tercet.read(tmp_path / "answers.csv")) == 12


@pytest.mark.parametrize(("n_trials", "n_extras"), [(1, 20), (2, 3), (7, 7)])
def test_more_checks_than_trials_end_cleanly(researcher, n_trials, n_extras):
    study = researcher.launch(trials_per_annotator=n_trials, n_attention_checks=n_extras, n_repeats=n_extras)
    progress = Volunteer(study).finish(follow_instructions).state["progress"]
    assert progress == {"answered": 3 * n_trials, "total": 3 * n_trials}


def test_the_second_failed_attention_check_ends_the_session_and_reopens_its_places(researcher):
    study = researcher.launch(trials_per_annotator=20, n_attention_checks=3)
    careless = Volunteer(study)
    while careless.trials:
        careless.answer(2)
    (person,) = researcher.get(route(study, "annotators/")).json()
    assert (person["ending"], person["attention_wrong"], person["n_answers"]) == ("failed_attention", 2, 10)
    assert (person["status"], sum(list_places(study))) == ("excluded", 0)
    researcher.patch(route(study), {"max_attention_errors": 2})
    assert (researcher.list_statuses(study), sum(list_places(study))) == (["kept"], 10)


def test_screening_out_waits_for_the_end_of_calibration(researcher):
    study = researcher.launch(calibrated=True, screens_out=True)
    failed, passed = Volunteer(study).calibrate(3), Volunteer(study).calibrate(2)
    assert (failed.state["ending"], failed.state["progress"]["answered"], failed.trials) == ("screened_out", 11, [])
    assert (passed.state["done"], sum(list_places(study))) == (False, 5)


def test_planned_repeats_measure_consistency(researcher):
    study = researcher.launch(8, trials_per_annotator=40, n_repeats=20)
    Volunteer(study).finish(follow_instructions)
    seen = set()

    def change_mind(trial):
        query = (trial["target"]["id"], frozenset([trial["left"]["id"], trial["right"]["id"]]))
        sign = -1 if query in seen else 1
        seen.add(query)
        return sign * follow_instructions(trial)

    Volunteer(study).finish(change_mind)
    researcher.carry_out(study, "annotators")
    steady, fickle = researcher.download(study, "annotators.csv")
    assert (steady["repeat_agreement"], fickle["repeat_agreement"]) == ("1.0", "0.0")
    assert ("inconsistent" in steady["flags"], "inconsistent" in fickle["flags"]) == (False, True)
