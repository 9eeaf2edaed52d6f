"""Honest people are not accused, guessers are, and acting on it is safe."""

import random
import re

import msgspec
import numpy as np
import pytest

from benchmarks.crowds import ask, write_table
from benchmarks.viewpoints import Viewpoint, ask_each
from crowd.analysis.results import store_result
from crowd.models import Trial
from tercet.analyses.base import AnnotatorArray
from tercet.tasks import CHOICE
from tests.people import Volunteer, judge_by_id, route

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.mostly_fits]

SHAPE, COLOUR = np.random.default_rng(0).normal(size=(2, 16, 2))
BY_SHAPE, BY_COLOUR, GUESSER = (SHAPE, {}), (COLOUR, {}), (SHAPE, {"guessing": 1})


def check(researcher, people, n_queries, per_query):
    study = researcher.import_table(write_table(ask(people, n_queries, per_query, np.random.default_rng(0))))
    researcher.carry_out(study, "annotators", seed=0)
    return study


def list_flags(researcher, study):
    """In the order of the simulated people."""
    flags = {row["number"]: row["diagnosis"]["flags"] for row in researcher.get(route(study, "annotators/")).json()}
    return [flags[person.number] for person in study.annotators.order_by("external_id")]


@pytest.fixture
def study(researcher):
    return check(researcher, [BY_SHAPE] * 8 + [BY_COLOUR] * 3 + [GUESSER] * 2, 260, 5)


def test_a_careful_minority_judges_differently_and_only_guessers_are_excluded(researcher):
    study = check(researcher, [BY_SHAPE] * 20 + [BY_COLOUR] * 10 + [GUESSER] * 3, 600, 5)
    assert list_flags(researcher, study) == [""] * 20 + ["different"] * 10 + ["disagrees unreliable"] * 3
    assert researcher.post(route(study, "annotators/exclude-flagged/")).json() == {"n_excluded": 3}


def test_one_person_with_a_map_of_their_own_is_found_among_many_guessers(researcher):
    study = check(researcher, [BY_SHAPE] * 10 + [BY_COLOUR] + [GUESSER] * 6, 500, 4)
    assert ["different" in flags for flags in list_flags(researcher, study)] == [False] * 10 + [True] + [False] * 6


def test_with_too_few_answers_for_a_map_of_their_own_nobody_is_taken_for_a_guesser(researcher, site):
    shape, colour = np.random.default_rng(0).normal(size=(2, 60, 2))
    study = check(researcher, [(shape, {})] * 15 + [(colour, {}), (shape, {"guessing": 1})], 340, 5)
    assert list_flags(researcher, study) == [""] * 15 + ["unclear"] * 2
    assert researcher.post(route(study, "annotators/exclude-flagged/")).json() == {"n_excluded": 0}
    page = f"/studies/{study.slug}/people/"
    assert "2 annotators differ from the rest for an unknown cause." in site.get(page).text
    assert site.get(page).text.count("Differs, cause unknown</span>") == 2
    assert "Exclude all flagged" not in site.get(f"{page}?flag=any").text


def test_speed_and_reversed_answers_are_evidence_however_few_the_answers(researcher):
    rng = np.random.default_rng(0)
    points = rng.normal(size=(40, 2))
    answers = ask_each(CHOICE, [Viewpoint(points, 80)] * 12 + [Viewpoint(points, 80, guessing=1)] * 2, rng)
    answers.rows[answers.annotators == 11] = answers.rows[answers.annotators == 11][:, [0, 2, 1]]
    header, *lines = write_table(answers).splitlines()
    timed = [f"{line},{300 if line.endswith('p0013') else 2500}" for line in lines]
    study = researcher.import_table("\n".join([f"{header},response_ms", *timed]))
    researcher.carry_out(study, "annotators", seed=0)
    *careful, reverser, slow_guesser, fast_guesser = list_flags(researcher, study)
    assert (set(careful), slow_guesser) == ({""}, "unclear")
    assert ("disagrees" in reverser, "fast" in fast_guesser) == (True, True)
    assert researcher.post(route(study, "annotators/exclude-flagged/")).json() == {"n_excluded": 2}


def test_the_page_lists_whom_it_will_exclude_and_undoes_it(researcher, site, study):
    run, page = researcher.carry_out(study), f"/studies/{study.slug}/people/"
    guessers = study.annotators.filter(external_id__gte="p0011").order_by("number")
    assert f"can be undone: {guessers[0]} and {guessers[1]}." in site.get(f"{page}?flag=any").text
    for _ in range(2):
        reply = site.post(f"{page}check/", {"action": "exclude", "numbers": f"{guessers[0].number} "})
    assert researcher.list_statuses(study).count("excluded") == 1
    assert researcher.get(f"/api/v1/runs/{run['id']}/").json()["out_of_date"]

    numbers = re.search(r'name="numbers" value="(.*?)"', site.get(reply.url).text)[1]
    site.post(f"{page}check/", {"action": "undo", "numbers": numbers})
    assert set(researcher.list_statuses(study)) == {"kept"}
    assert not any(run["out_of_date"] for run in researcher.get(route(study, "runs/")).json())


def test_undoing_an_exclusion_revives_no_result_whose_answers_have_changed(researcher, answered):
    second = Volunteer(answered)
    second.answer()
    before = researcher.carry_out(answered)
    researcher.patch(route(answered, "annotators/2/"), {"override": "exclude"})
    during = researcher.carry_out(answered)
    second.answer()
    researcher.patch(route(answered, "annotators/2/"), {"override": ""})

    def list_stale():
        return [researcher.get(f"/api/v1/runs/{run['id']}/").json()["out_of_date"] for run in (before, during)]

    assert list_stale() == [True, True]
    researcher.patch(route(answered, "annotators/2/"), {"override": "exclude"})
    assert list_stale() == [True, False]


def test_an_old_checks_link_shows_that_check(researcher, site, study):
    old = study.runs.get()
    store_result(old, msgspec.structs.replace(old.result, flags=AnnotatorArray(np.full(13, "fast"))))
    new = researcher.carry_out(study, "annotators")
    assert site.get(f"/runs/{old.pk}/", follow=True).text.count("Very fast</span>") == 13
    assert "Very fast" not in site.get(f"/runs/{new['id']}/", follow=True).text
    assert "Exclude all flagged" not in site.get(f"/studies/{study.slug}/people/?check={old.pk}&flag=any").text


def test_late_people_in_an_adaptive_study_are_judged_on_random_queries_only(researcher, refresh):
    study = researcher.launch(14, design="adaptive", n_queries=600, trials_per_annotator=150, n_repeats=30)
    chance = random.Random(0)

    def hesitate_on_close_calls(trial):
        is_close = Trial.objects.get(pk=trial["id"]).query.sampler == "adaptive" and chance.random() < 0.6
        return chance.choice([-1, 1]) if is_close else judge_by_id(trial)

    for _ in range(2):
        Volunteer(study).finish(hesitate_on_close_calls)
    refresh(study)
    Volunteer(study).finish(hesitate_on_close_calls)
    researcher.carry_out(study, "annotators", seed=0)
    late = researcher.get(route(study, "annotators/")).json()[-1]["diagnosis"]
    assert (late["flags"], late["agreement"] > 0.85, late["repeat_agreement"]) == ("", True, 1)


def test_one_close_call_asked_again_and_again_is_not_inconsistency(researcher):
    table = write_table(ask([BY_SHAPE] * 5, 60, 5, np.random.default_rng(0)))
    study = researcher.import_table(table + "\n0,1,2,0.6,p0000\n0,2,1,0.6,p0000" * 5)
    researcher.carry_out(study, "annotators", seed=0)
    assert list_flags(researcher, study) == [""] * 5
