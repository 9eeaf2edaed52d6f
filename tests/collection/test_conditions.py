"""A person is in one condition for good, and everyone is asked the shared queries."""

from collections import Counter

import pytest
from rest_framework.test import APIClient

from crowd.models import Study
from tests.choosers import Chooser, each_task, list_shown
from tests.people import Volunteer, list_places, route

pytestmark = pytest.mark.django_db

CONDITIONS = [
    {"name": "Shape", "question": "Similar in shape?", "instructions": "Ignore the colours."},
    {"name": "Colour", "question": "Similar in colour?"},
]
SHAPE, COLOUR = (condition["question"] for condition in CONDITIONS)


def ask(study, **body):
    return Volunteer(study, **body).joined.json()["question"]


def test_people_are_shared_out_evenly_over_twenty_conditions(researcher):
    study = researcher.launch(conditions=[{"name": f"c{n}", "question": f"{n}?"} for n in range(20)])
    for _ in range(2):
        assert len({ask(study) for _ in range(20)}) == 20


@pytest.mark.parametrize("loss", ["screened out", "excluded", "withdrawn", "gone", "stopped"])
def test_a_newcomer_replaces_whoever_was_lost(researcher, wait, loss):
    study = researcher.launch(8, calibrated=True, conditions=CONDITIONS)
    for _ in range(2):
        Volunteer(study, condition="Colour").calibrate().answer()
    for number in (3, 4, 5):
        person = Volunteer(study, condition="Shape")
        if loss in ("screened out", "excluded", "withdrawn"):
            person.calibrate(11 if loss == "screened out" else 0).answer()
        match loss:
            case "excluded":
                researcher.patch(route(study, f"annotators/{number}/"), {"override": "exclude"})
            case "withdrawn":
                person.withdraw()
            case "stopped":
                person.post("/api/v1/stop/")
    if loss == "gone":
        wait(hours=1)
    assert [ask(study) for _ in range(2)] == [SHAPE] * 2


def test_the_link_names_a_condition_but_cannot_move_anyone(researcher):
    study = researcher.launch(conditions=CONDITIONS, instructions="The study's own.")
    first = Volunteer(study, condition=" shape", external_id="P1").joined.json()
    assert (first["question"], first["instructions"]) == (SHAPE, "Ignore the colours.")
    assert ask(study, condition="Colour", external_id="P1") == SHAPE
    assert Volunteer(study).joined.json()["instructions"] == "The study's own."
    refused = APIClient().post(route(study, "annotators/"), {"consent": True, "condition": "Size"})
    assert (refused.status_code, study.annotators.count()) == (400, 2)


def test_each_condition_asks_the_same_queries_and_has_its_own_quota(researcher):
    study = researcher.launch(conditions=CONDITIONS, n_queries=12, answers_per_query=2, trials_per_annotator=12)
    assert researcher.get(route(study, "progress/")).json()["n_wanted"] == 48
    for _ in range(2):
        Volunteer(study, condition="Shape").finish(5)
    assert Volunteer(study, condition="Shape").state["ending"] == "full"
    assert [Volunteer(study).finish(1).joined.json()["question"] for _ in range(2)] == [COLOUR] * 2
    assert list_places(study) == [2] * 24
    asked = {"Shape": Counter(), "Colour": Counter()}
    for row in researcher.download(study, "answers.csv"):
        assert row["slider"] == {"Shape": "5", "Colour": "1"}[row["condition"]]
        asked[row["condition"]][row["target"], frozenset((row["left"], row["right"]))] += 1
    assert (asked["Shape"] == asked["Colour"], list(asked["Shape"].values())) == (True, [2] * 12)
    assert Counter(row["condition"] for row in researcher.download(study, "triplets.csv")) == {
        "Shape": 12,
        "Colour": 12,
    }


@pytest.mark.parametrize(
    ("names", "cause"),
    [(["a", " A "], "same name"), (["a", ""], "needs a name"), (list("abcdefghijklmnopqrstu"), "20")],
)
def test_conditions_that_cannot_be_told_apart_are_refused(researcher, names, cause):
    reply = researcher.post("/api/v1/studies/", {"title": "Guitars", "conditions": [{"name": name} for name in names]})
    assert (reply.status_code, cause in reply.text, Study.objects.count()) == (400, True, 0)


def test_a_copy_has_the_conditions_and_a_launch_fixes_them(researcher):
    study = researcher.launch(conditions=CONDITIONS, task="choice", n_shared_queries=3)
    original, copy = researcher.get(route(study)).json(), researcher.post(route(study, "copy/")).json()
    assert all(copy[name] == original[name] for name in ("conditions", "task", "n_shared_queries"))
    assert researcher.patch(route(study), {"conditions": CONDITIONS[:1]}).status_code == 409
    assert researcher.patch(route(study), {"conditions": original["conditions"]}).status_code == 200


def test_the_plan_counts_people_for_each_condition(researcher):
    one, two = (researcher.draft(8, conditions=CONDITIONS[:n], hourly_pay=12) for n in (1, 2))
    single, double = (researcher.get(route(study, "plan/")).json() for study in (one, two))
    assert (double["n_people"], double["cost"]) == pytest.approx((2 * single["n_people"], 2 * single["cost"]))


def test_with_one_condition_no_page_or_download_mentions_it(researcher, site):
    Volunteer(study := researcher.launch()).finish()
    for page in ("", "people/", "results/", "results/advanced/", "export/", "launch/"):
        assert "ondition" not in site.get(f"/studies/{study.slug}/{page}", follow=True).text.split("<main")[1], page
    for name in ("answers.csv", "triplets.csv", "annotators.csv"):
        assert "condition" not in researcher.download(study, name)[0]


@each_task
def test_shared_queries_come_on_top_spread_out_and_stay_out_of_quotas_and_fits(researcher, task):
    settings = {"n_queries": 40, "answers_per_query": 1, "trials_per_annotator": 20, "n_shared_queries": 4}
    study = researcher.launch(10, task=task, conditions=CONDITIONS, **settings)
    assert [Chooser(study).finish().state["progress"] for _ in range(4)] == [{"answered": 24, "total": 24}] * 4
    sessions = {}
    for row in researcher.download(study, "answers.csv"):
        items = frozenset(row[column] for column in study.task_spec.shown_columns)
        sessions.setdefault(row["annotator"], []).append((row["kind"], items))
    for session in sessions.values():
        assert [place for place, (kind, _) in enumerate(session) if kind == "shared"] == [4, 9, 14, 19]
    shared = Counter(items for session in sessions.values() for kind, items in session if kind == "shared")
    assert (list(shared.values()), list_places(study)) == ([4] * 4, [1] * 80)
    assert len(researcher.download(study, "single_answers.csv")) == 80 * len(study.task_spec.implied)


def test_a_list_of_shared_queries_is_asked_and_copied(researcher):
    study = researcher.draft(6, task="odd_one_out", trials_per_annotator=99)
    researcher.put(route(study, "calibration/"), [])
    researcher.send_table(study, "shared-queries/", "0.png,1.png,2.png\n5.png,4.png,3.png\n")
    copy = Study.objects.get(slug=researcher.post(route(study, "copy/")).json()["slug"])
    researcher.post(route(copy, "launch/"))
    seen = Chooser(copy).finish().seen
    assert len(seen) == len({frozenset(list_shown(trial)) for trial in seen}) == 20
    shared = [row for row in researcher.download(copy, "answers.csv") if row["kind"] == "shared"]
    assert sorted("".join(sorted(row[f"item{n}"][0] for n in "123")) for row in shared) == ["012", "345"]


def test_a_launch_is_refused_if_someone_would_get_a_query_twice(researcher):
    listed, drawn = researcher.draft(6), researcher.draft(6, n_shared_queries=60)
    for tail, table in (("queries/", "0.png,1.png,2.png\n"), ("shared-queries/", "0.png,2.png,1.png\n")):
        researcher.send_table(listed, tail, table)
    assert "Shared query 1 is also in your list" in researcher.post(route(listed, "launch/")).text
    assert "too few different queries" in researcher.post(route(drawn, "launch/")).text
