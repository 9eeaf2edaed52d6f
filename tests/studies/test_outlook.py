"""What the planner says that a draft's answers would buy. All answers here are simulated."""

import random

import numpy as np
import pytest
from rest_framework.test import APIRequestFactory, force_authenticate

from benchmarks.crowds import ask, draw_people
from crowd.analysis.execution import execute_run
from crowd.analysis.outlook import look_ahead
from crowd.analysis.runs import refresh_map
from crowd.api.outlook import outlook as outlook_view
from crowd.models import Study
from tercet.tasks import PROCEDURES
from tests.people import Volunteer, judge_by_id, route
from tests.studies.test_pilots import make_pilot

TWO = [{"name": "colour"}, {"name": "shape"}]


def show(site, study, **stated):
    reply = site.get(f"/studies/{study.slug}/launch/outlook/", stated, follow=True)
    assert reply.status_code == 200
    return reply.text


def look(study):
    return look_ahead(Study.objects.get(pk=study.pk))


def run_pilot(researcher, study, judge):
    pilot = make_pilot(researcher, study)
    researcher.put(route(pilot, "calibration/"), [])
    researcher.post(route(pilot, "launch/"))
    for _ in range(5):
        Volunteer(pilot).finish(judge)
    return pilot


def test_a_first_study_gets_accuracy_and_no_power(researcher, site):
    study = researcher.draft(20)
    assert "What accuracy would this plan buy?" in site.get(f"/studies/{study.slug}/launch/").text
    page, outlook = show(site, study), look(study)
    assert "The range comes from 11 public data sets" in page
    assert "Would it find a change?" not in page
    assert ">Annotators</text>" in page
    assert 0.65 < outlook.find_accuracy().low < 0.75 < 0.82 < outlook.find_accuracy().high < 0.9
    assert outlook.find_accuracy(0.25).middle < outlook.find_accuracy().middle < outlook.find_accuracy(2).middle
    researcher.patch(route(study), {"hourly_pay": 12, "currency": "EUR"})
    assert ">Cost before fees (EUR)</text>" in show(site, study)


@pytest.mark.parametrize("task", PROCEDURES)
def test_every_task_has_an_outlook_and_says_if_data_are_few(researcher, site, task):
    page = show(site, researcher.draft(16, task=task, conditions=TWO))
    assert "the test would find this change in" in page
    assert ("a rough guide" in page or "No public data set used a slider" in page) == (task != "choice")


def test_a_pilots_agreement_moves_the_range(researcher, site):
    study = researcher.draft(12)
    public = look(study).find_accuracy()
    pilot = run_pilot(researcher, study, judge_by_id)
    assert look(study).find_accuracy().low > public.middle
    assert "how well people agreed in your pilot" in show(site, study)

    pilot.pilot_of = None
    pilot.save()
    run_pilot(researcher, study, lambda trial: random.choice([-3, 3]))
    assert look(study).find_accuracy().high < public.low

    researcher.patch(route(study), {"question": "Which is heavier?"})
    assert look(study).find_accuracy() == public
    assert "Your pilot does not narrow it" in show(site, study)


@pytest.mark.django_db(transaction=True)
def test_an_imported_pilot_speaks_through_its_map(researcher, site):
    study, rng = researcher.draft(20, task="choice"), np.random.default_rng(0)
    answers = ask(draw_people(rng.normal(size=(20, 2)), 10, 0.3, rng), 1_500, 1, rng, is_plain=True)
    table = "\n".join(["target,closer,farther", *(",".join(f"{item}.png" for item in row) for row in answers.rows)])
    public, pilot = look(study).find_accuracy(), make_pilot(researcher, study)
    assert researcher.send_table(pilot, "import/", table).status_code == 201
    refresh_map(study_id=pilot.pk, at_once=True)
    execute_run((run := pilot.runs.get(is_automatic=True)).pk, "worker")
    run.refresh_from_db()
    low, _, high = look(study).find_accuracy()
    assert low < run.result.held_out.accuracy < high < low + (public.high - public.low) / 2
    assert "the accuracy of your pilot" in show(site, study)


def test_power_is_for_the_stated_change_and_bad_ones_are_refused(researcher, site):
    study = researcher.draft(20, conditions=TWO)
    assert "with 40 kept annotators in each, the test would find this change in about 99%" in show(
        site, study, shift=70, n_moved=10
    )
    assert "about 99%" not in show(site, study, shift=10, n_moved=1)
    for stated in ({"n_moved": 11}, {"n_moved": ""}, {"shift": "far"}, {"shift": 0}):
        page = show(site, study, **stated)
        assert ("field-error" in page, "would find this change" in page) == (True, False)
    researcher.patch(route(study), {"n_queries": 100, "answers_per_query": 2})
    assert "Two conditions cannot be tested with 2 kept annotators in each" in show(site, study)


def test_sessions_and_blocks_are_compared_in_the_same_people(researcher):
    sessions = [{"name": "before"}, {"name": "after"}]
    between, within = (
        look(researcher.draft(20, conditions=TWO, sessions=sessions, assignment=assignment)).comparisons
        for assignment in ("between", "within")
    )
    assert [(plan.is_paired, plan.n_people, plan.n_answers) for plan in (*between.values(), *within.values())] == [
        (is_paired, 40, 4_000) for is_paired in (False, True, True, True)
    ]


def test_adaptive_queries_do_not_count_towards_power(researcher):
    outlook = look(researcher.draft(40, conditions=TWO, design="adaptive", n_queries=2_000))
    assert outlook.comparisons["conditions"].n_answers == 200


def test_only_a_draft_with_items_has_an_outlook(researcher, site):
    assert "Upload at least 3" in show(site, researcher.draft(2))
    assert "Expect the map" not in show(site, researcher.launch())
    assert "Expect the map" in show(site, researcher.draft(4))


def test_the_api_gives_the_same_figures(researcher):
    def get(study, **stated):
        request = APIRequestFactory().get(route(study, "outlook/"), stated)
        force_authenticate(request, researcher.user)
        return outlook_view(request, slug=study.slug)

    study = researcher.draft(20, conditions=TWO, hourly_pay=12)
    reply, plan = get(study, n_moved=1, shift=20).data, researcher.get(route(study, "plan/")).json()
    assert (reply["source"], reply["accuracy"]) == ("public_data", look(study).find_accuracy()._asdict())
    assert {"n_answers": 8_000, "cost": plan["cost"], **reply["accuracy"]} in reply["curve"]
    assert 0.05 < reply["power"]["conditions"]["low"] < reply["power"]["conditions"]["high"] < 1
    assert [get(study, **bad).status_code for bad in ({"n_moved": 11}, {"shift": 4}, {"moved": 1})] == [400] * 3
    assert get(researcher.launch()).status_code == 409
