"""Choice and odd one out, from the launch to the stored answer."""

from collections import Counter

import pytest

from crowd.models import Study
from tests.choosers import Chooser, choose, each_task, err, judge, list_options, list_shown
from tests.people import route

pytestmark = pytest.mark.django_db


@each_task
def test_an_answer_keeps_the_items_as_shown_and_the_one_that_was_picked(researcher, task):
    study = researcher.launch(task=task, trials_per_annotator=12)
    seen, names = Chooser(study).finish().seen, dict(study.items.values_list("id", "name"))
    columns = ["target", "left", "right", "choice"] if task == "choice" else ["item1", "item2", "item3", "odd"]
    rows = researcher.download(study, "answers.csv")
    assert list(rows[0])[:6] == ["trial", "annotator", *columns]
    assert [[row[column] for column in columns] for row in rows] == [
        [names[pk] for pk in (*list_shown(trial), judge(trial))] for trial in seen
    ]
    assert [row["response_ms"] for row in rows] == ["1200"] * 12


@each_task
def test_only_an_option_can_be_picked_and_the_first_pick_stands(researcher, task):
    person = Chooser(study := researcher.launch(task=task))
    trial = person.trials[0]
    right = judge(trial)
    strangers = set(study.items.values_list("id", flat=True)) - set(list_options(trial).values())
    wrong = [{"choice": value} for value in (*strangers, str(right), True, None, [right], right + 0.5)] + [
        {"slider": 3}
    ]
    reply = person.send(*({"trial": trial["id"], **fields} for fields in wrong)).json()
    assert (len(reply["rejected"]), study.answers.count()) == (len(wrong), 0)
    assert [person.send(choose(trial, pick)).json()["already_answered"] for pick in (judge, judge, err)] == [
        *([], []),
        [trial["id"]],
    ]
    assert study.answers.count() == 1


def test_odd_one_out_asks_each_set_once_and_in_any_order(researcher):
    study = researcher.launch(12, task="odd_one_out", n_queries=999, trials_per_annotator=999)
    shown = [list_shown(trial) for trial in Chooser(study).finish().seen]
    assert len(shown) == len(set(map(frozenset, shown))) == study.collection.n_queries == 220
    orders = Counter(tuple(sorted(items).index(pk) for pk in items) for items in shown)
    assert (len(orders), min(orders.values()) > 20) == (6, True)


@each_task
@pytest.mark.parametrize(("n_wrong", "status"), [(0, "kept"), (2, "kept"), (3, "excluded")])
def test_obvious_calibration_screens(researcher, task, n_wrong, status):
    person = Chooser(study := researcher.launch(task=task, calibrated=True, max_calibration_errors=2))
    for number in range(11):
        assert len(set(list_shown(person.trials[0]))) == 2
        person.answer(err if number < n_wrong else judge)
    assert researcher.list_statuses(study) == [status]


def test_in_calibration_the_farther_item_is_the_odd_one(researcher):
    study = researcher.draft(6, task="odd_one_out", max_calibration_errors=0)
    a, b, c = study.items.values_list("id", flat=True)[:3]
    twice = [{"target": a, "closer": b, "farther": c}, {"target": b, "closer": c, "farther": a}]
    assert "same as query 1" in researcher.put(route(study, "calibration/"), twice).text
    researcher.put(route(study, "calibration/"), twice[:1])
    researcher.post(route(study, "launch/"))
    for picked in (a, b, c):
        Chooser(study).answer(lambda _, picked=picked: picked)
    assert researcher.list_statuses(study) == ["excluded", "excluded", "kept"]


@each_task
def test_attention_checks_and_repeats(researcher, task):
    settings = {"trials_per_annotator": 15, "n_attention_checks": 2, "max_attention_errors": 0, "n_repeats": 3}
    study = researcher.launch(task=task, **settings)
    seen = Chooser(study).finish().seen
    assert Counter(study.answers.values_list("kind", flat=True)) == {"ordinary": 15, "attention": 2, "repeat": 3}
    assert len({(trial.get("target", {}).get("id"), frozenset(list_shown(trial))) for trial in seen}) == 15
    careless = Chooser(study).finish(lambda trial: err(trial) if "instruction" in trial else judge(trial))
    assert (careless.state["ending"], researcher.list_statuses(study)) == ("failed_attention", ["kept", "excluded"])


@pytest.mark.parametrize(
    ("task", "picks", "expected"),
    [
        ("choice", "221", [("0", "2", "1")]),
        ("odd_one_out", "00012", [("1", "2", "0"), ("2", "1", "0")]),
        ("odd_one_out", "00112", []),
    ],
)
def test_repeated_answers_are_combined_by_majority_or_plurality(researcher, task, picks, expected):
    study = researcher.draft(6, task=task, answers_per_query=len(picks))
    researcher.put(route(study, "calibration/"), [])
    researcher.send_table(study, "queries/", "0.png,1.png,2.png\n")
    researcher.post(route(study, "launch/"))
    for name in picks:
        Chooser(study).answer(lambda _, name=name: study.items.get(name=f"{name}.png").pk)
    rows = researcher.download(study, "triplets.csv")
    assert [(row["target"][0], row["closer"][0], row["farther"][0]) for row in rows] == expected


def test_an_own_list_for_odd_one_out_counts_a_set_once(researcher):
    study = researcher.draft(6, task="odd_one_out")
    table = "item1;item2;item3\n0.png;1.png;2.png\n2.png;0.png;1.png\n3.png;1.png;2.png\n"
    assert researcher.send_table(study, "queries/", table).json() == {"n_queries": 2, "n_repeats": 1}


@each_task
def test_a_pilot_has_the_task_and_proposes_calibration(researcher, task):
    study = researcher.draft(8, task=task)
    researcher.put(route(study, "calibration/"), [])
    pilot = Study.objects.get(slug=researcher.post(route(study, "pilot/")).json()["slug"])
    researcher.post(route(pilot, "launch/"))
    for _ in range(3):
        Chooser(pilot).finish()
    assert researcher.post(route(study, "calibration/from-pilot/")).status_code == 200
    researcher.post(route(study, "launch/"))
    Chooser(study).finish()
    assert list(study.annotators.values_list("calibration_right", "calibration_wrong")) == [(11, 0)]


@pytest.mark.parametrize(("task", "chance"), [("slider", 1 / 2), ("choice", 1 / 2), ("odd_one_out", 1 / 3)])
def test_the_rules_odds_follow_the_task(researcher, task, chance):
    guesser = researcher.get(route(researcher.draft(6, task=task, max_calibration_errors=1), "plan/")).json()["rule"][
        -1
    ]
    assert (guesser["right"], guesser["kept"]) == pytest.approx((chance, chance**11 + 11 * chance**10 * (1 - chance)))


def test_default_texts_follow_the_task_until_the_launch_fixes_it(researcher):
    study = researcher.draft(6)
    assert "odd one out" in researcher.patch(route(study), {"task": "odd_one_out"}).json()["question"]
    researcher.patch(route(study), {"question": "Which guitar?"})
    assert researcher.patch(route(study), {"task": "choice"}).json()["question"] == "Which guitar?"
    researcher.post(route(study, "launch/"))
    assert researcher.patch(route(study), {"task": "slider"}).status_code == 409


@pytest.mark.parametrize(
    "fields",
    [{"task": "most_central"}, {"task": "odd_one_out", "design": "tree"}],
)
def test_what_a_task_cannot_do_is_refused(researcher, fields):
    assert researcher.post("/api/v1/studies/", {"title": "Guitars", **fields}).status_code == 400
