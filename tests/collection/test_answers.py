import pytest
from django.db import connection
from rest_framework.test import APIClient

from crowd.models import Annotator, Answer
from tests.people import Volunteer, make_answer, route


def test_an_answer_is_stored_as_given_and_the_first_wins(researcher):
    study = researcher.launch()
    volunteer = Volunteer(study)
    trial = volunteer.trials[0]
    volunteer.send({"trial": trial["id"], "slider": -4, "response_ms": 812.4, "touched": True}, make_answer(trial, 2))
    assert volunteer.send(make_answer(trial, 5)).json()["rejected"] == []

    (row,) = researcher.download(study, "answers.csv")
    names = dict(study.items.values_list("id", "name"))
    assert [row[place] for place in ("target", "left", "right")] == [
        names[trial[place]["id"]] for place in ("target", "left", "right")
    ]
    assert (row["slider"], row["response_ms"], row["touched"], row["kind"]) == ("-4", "812", "true", "ordinary")
    assert volunteer.state["progress"]["answered"] == 1


@pytest.mark.parametrize(
    "fault",
    [
        *({"slider": value} for value in (6, -6, 1.5, "3", True, None, [1])),
        *({"trial": value} for value in (0, 10**30, "x", None, {})),
        *({"response_ms": value} for value in (-1, 1e300, "fast")),
        {"touched": "yes"},
    ],
)
@pytest.mark.database
def test_a_bad_answer_is_rejected_while_the_rest_are_stored(researcher, fault):
    volunteer = Volunteer(researcher.launch())
    first, second = volunteer.trials[:2]
    reply = volunteer.send(make_answer(first) | fault, "nonsense", make_answer(second))
    assert (reply.status_code, len(reply.json()["rejected"])) == (200, 2)
    assert list(Answer.objects.values_list("trial", flat=True)) == [second["id"]]
    assert volunteer.trials[0] == first


@pytest.mark.parametrize("body", ["[]", '{"answers": 3}', '{"answer": []}', "{", "[" * 100_000])
def test_a_malformed_body_is_a_clear_error(researcher, body):
    reply = Volunteer(researcher.launch()).post("/api/v1/answers/", body, content_type="application/json")
    assert (reply.status_code, list(reply.json())) == (400, ["detail"])


def test_nobody_answers_anothers_trial(researcher):
    study = researcher.launch()
    theirs = Volunteer(study).trials[0]
    rejected = Volunteer(study).send(make_answer(theirs)).json()["rejected"]
    assert rejected == [{"trial": theirs["id"], "reason": "This trial was not given to you."}]
    assert not Answer.objects.exists()


@pytest.mark.parametrize("body", [{}, {"consent": False}])
def test_without_consent_nothing_is_stored(researcher, body):
    assert APIClient().post(route(researcher.launch(), "annotators/"), body).status_code == 400
    assert not Annotator.objects.exists()


def test_the_same_id_resumes_the_same_person(researcher):
    study = researcher.launch(trials_per_annotator=8)
    first = Volunteer(study, external_id="p1")
    first.answer()
    again = Volunteer(study, external_id="p1")
    assert (first.joined.status_code, again.joined.status_code, again.trials) == (201, 200, first.trials)
    assert Volunteer(study, external_id="p2").token != first.token
    again.finish()
    researcher.post(route(study, "close/"))
    assert Volunteer(study, external_id="p1").state["done"]


@pytest.mark.parametrize("move", ["pause/", "close/"])
def test_a_study_that_is_not_open_only_stores_answers_to_held_trials(researcher, move):
    study = researcher.launch()
    volunteer = Volunteer(study)
    held = volunteer.trials
    researcher.post(route(study, move))

    assert APIClient().post(route(study, "annotators/"), {"consent": True}).status_code == 409
    assert volunteer.send().status_code == 409
    for _ in range(2):
        assert volunteer.send(*map(make_answer, held)).status_code == 200
    assert (volunteer.trials, volunteer.state["done"], Answer.objects.count()) == ([], False, len(held))

    researcher.post(route(study, "reopen/"))
    assert len(volunteer.send().json()["trials"]) == len(held)


def test_a_failed_write_stores_nothing_and_the_researcher_sees_it(researcher, site):
    study = researcher.launch()
    volunteer = Volunteer(study)

    assert "refused a write" not in site.get(study.get_absolute_url()).text
    connection.cursor().execute("ALTER TABLE crowd_query RENAME COLUMN places_taken TO out_of_reach")
    assert volunteer.answer().status_code == 503
    connection.cursor().execute("ALTER TABLE crowd_query RENAME COLUMN out_of_reach TO places_taken")
    assert not Answer.objects.exists()
    assert "refused a write" in site.get(study.get_absolute_url()).text
    assert volunteer.answer().json()["progress"]["answered"] == 1
