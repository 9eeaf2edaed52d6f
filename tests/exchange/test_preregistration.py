import pytest

from crowd.exchange.deviations import describe_deviations
from crowd.models import Study
from crowd.studies.registration import record_plan
from tests.files import draw
from tests.people import Volunteer, judge_by_id, route


def read(researcher, study):
    return researcher.get(route(study, "preregistration.txt")).getvalue().decode()


def launch(researcher, study):
    record_plan(Study.objects.get(pk=study.pk))
    assert researcher.post(route(study, "launch/")).status_code == 200


def list_deviations(study):
    return list(describe_deviations(Study.objects.get(pk=study.pk)))


def test_the_text_states_the_plan(researcher):
    study = researcher.draft(
        8,
        conditions=[{"name": "shape"}, {"name": "colour"}],
        assignment="within",
        sessions=[{"name": "before"}, {"name": "after", "min_gap_hours": 24}],
        n_queries=40,
        trials_per_annotator=20,
        n_attention_checks=2,
        viewing_ms=500,
        answer_budget=5_000,
    )
    text = read(researcher, study)
    for passage in (
        "Everyone will do each of 2 conditions",
        "“before” and “after” (at least 24 h later)",
        "“Viewing time (ms)”: 500",
        "800 usable answers: 5 answers to each query in each session. That takes about 10 people.",
        "if it reaches 5,000 answers",
        "11 calibration queries with a known answer",
        "fails more than 1 of up to 2 attention checks",
        "whether the sessions differ",
    ):
        assert passage in text
    assert researcher.get(route(researcher.draft(2), "preregistration.txt")).status_code == 409


@pytest.mark.parametrize("fields", [{}, {"task": "arrangement"}, {"design": "adaptive"}], ids=str)
def test_a_launch_is_no_deviation(researcher, fields):
    study = researcher.draft(6, **fields)
    researcher.post(route(study, "registration/"))
    launch(researcher, study)
    assert list_deviations(study)[1:] == ["Its settings, exclusions and reported analyses are those of that plan."]


def test_deviations_from_a_registered_plan(researcher):
    study = researcher.draft(6, n_queries=10, answers_per_query=3)
    text = researcher.post(route(study, "registration/")).json()["text"]
    researcher.patch(route(study), {"n_queries": 12})
    researcher.upload(study, {"new.png": draw(7)})
    launch(researcher, study)
    for _ in range(2):
        Volunteer(study).calibrate().finish(judge_by_id)
    researcher.patch(route(study), {"max_calibration_errors": 0, "title": "Lutes"})
    assert researcher.patch(route(study, "annotators/1/"), {"override": "exclude"}).status_code == 200
    researcher.post(route(study, "close/"))
    claim, *deviations = list_deviations(study)
    assert claim.startswith("The study was preregistered on ")
    assert deviations == [
        "Before collection began, we changed the items, the calibration queries and “Number of queries” from 10 to 12.",
        "After collection had begun, we changed “Wrong calibration answers allowed” from 2 to 0.",
        "We stopped at 12 usable answers, where 30 were planned.",
        "Outside the planned rules, we excluded 1 person by our own decision.",
    ]
    assert read(researcher, study) == f"{text}\n"
    assert {send(route(study, "registration/")).status_code for send in (researcher.post, researcher.delete)} == {409}


@pytest.mark.django_db(transaction=True)
def test_an_analysis_that_was_not_planned_is_exploratory(researcher):
    study = researcher.draft(6, n_queries=30, answers_per_query=1)
    researcher.post(route(study, "registration/"))
    launch(researcher, study)
    Volunteer(study).calibrate().finish(judge_by_id)
    researcher.carry_out(study, "tste")
    researcher.report(study, "auto", "tste")
    assert list_deviations(study)[1:] == [
        "These analyses were not planned, and are exploratory: “Map without confidence (t-STE)”."
    ]


def test_no_registration_is_claimed_without_the_mark(researcher):
    study = researcher.draft(6)
    researcher.post(route(study, "registration/"))
    researcher.delete(route(study, "registration/"))
    researcher.patch(route(study), {"answers_per_query": 2})
    launch(researcher, study)
    assert list_deviations(study) == []
    researcher.patch(route(study), {"answers_per_query": 4})
    assert list_deviations(study) == ["After collection had begun, we changed “Answers per query” from 2 to 4."]
    assert researcher.get(route(study, "preregistration.txt")).status_code == 409


def test_only_the_text_that_was_seen_is_marked(researcher, site):
    study = researcher.draft(6)
    address = f"/studies/{study.slug}/preregistration/"
    seen = site.get(address).context["checksum"]
    researcher.patch(route(study), {"answers_per_query": 2})
    reply = site.post(address, {"checksum": seen}, follow=True)
    assert "has changed since you saw this text" in reply.text
    assert "Marked as registered" in site.post(address, {"checksum": reply.context["checksum"]}, follow=True).text
