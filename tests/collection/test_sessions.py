"""The same people again: sessions, blocks and whole lists. All answers are simulated."""

import random
from collections import Counter
from datetime import timedelta
from itertools import combinations, count, pairwise

import pytest
import time_machine
from django.db.models import F
from django.utils import timezone
from rest_framework.test import APIClient

from crowd.models import Trial
from tercet.designs.counterbalancing import list_orders
from tests.people import Volunteer, judge_by_id, list_places, make_answer, route

SESSIONS = [{"name": "before"}, {"name": "after"}]
CONDITIONS = [{"name": "shape", "question": "By shape?"}, {"name": "colour", "question": "By colour?"}]
SMALL = {"n_queries": 12, "answers_per_query": 2, "trials_per_annotator": 6}
TRIADS = "".join(f"{b}.png,{a}.png,{c}.png\n" for a, b, c in combinations(range(5), 3))


def join(study, **body):
    return APIClient().post(route(study, "annotators/"), {"consent": True, **body})


def spell_query(row):
    return row["target"], *sorted([row["left"], row["right"]])


def test_a_person_returns_under_one_pseudonym_to_the_same_queries(researcher):
    study = researcher.launch(sessions=SESSIONS, **SMALL)
    for name in "abcd":
        Volunteer(study, external_id=name).finish()
    assert Volunteer(study, external_id="late").state["ending"] == "full"
    for name in "dbca":
        assert Volunteer(study, external_id=name, session="After").finish().state["ending"] == "completed"
    asked = {}
    for row in researcher.download(study, "answers.csv"):
        assert "condition" not in row
        asked.setdefault(row["annotator"], {}).setdefault(row["session"], []).append(spell_query(row))
    assert list(asked) == ["A0001", "A0002", "A0003", "A0004"]
    assert all(sorted(own["before"]) == sorted(own["after"]) and len(own["after"]) == 6 for own in asked.values())
    assert list_places(study) == [2] * 24
    assert Volunteer(study, external_id="a", session="after").joined.status_code == 200


def test_someone_who_is_not_due_is_told_why_and_gets_no_code(researcher):
    sessions = [{"name": "one"}, {"name": "two", "min_gap_hours": 24}, {"name": "three"}]
    study = researcher.launch(sessions=sessions, panel="prolific", exits={"completed": "ONE"}, **SMALL)

    def refuse(name, session):
        reply = join(study, external_id=name, session=session)
        assert (reply.status_code, set(reply.json())) == (409, {"detail", "not_due", "session", "opens_at"})
        return reply.json()["not_due"], reply.json()["session"]

    assert refuse("a", "two") == ("out_of_order", "one")
    person = Volunteer(study, external_id="a")
    assert refuse("a", "two") == ("out_of_order", "one")
    assert person.finish().state["exit"]["code"] == "ONE"
    assert refuse("a", "two") == ("too_early", "two")
    assert refuse("a", "three") == ("out_of_order", "two")
    Volunteer(study, external_id="b").post("/api/v1/stop/")
    assert refuse("b", "two") == ("not_eligible", "one")
    assert join(study, external_id="a", session="four").status_code == 400
    assert study.annotators.count() == 2
    with time_machine.travel(timezone.now() + timedelta(hours=24, seconds=1)):
        codes = [
            Volunteer(study, external_id="a", session=name).finish().state["exit"]["code"] for name in ("two", "three")
        ]
    exits = researcher.patch(route(study), {"exits": {"completed": "NEW"}}).json()["exits"]
    assert codes == [exits["completed_2"], exits["completed_3"]]
    assert len({"ONE", *codes}) == 3


def test_a_volunteer_gets_a_personal_link(researcher):
    study = researcher.launch(sessions=SESSIONS, **SMALL)
    following = Volunteer(study, join_key="k" * 16).finish().state["next_session"]
    own_id = study.annotators.get().external_id
    assert following["url"] == f"/s/{study.slug}/?session=after&external_id={own_id}"
    assert join(study, session="after").json()["not_due"] == "out_of_order"
    again = Volunteer(study, external_id=own_id, session="after", join_key="k" * 16)
    assert (again.joined.status_code, again.finish().state["next_session"]) == (201, None)


def test_a_withdrawal_removes_one_session(researcher):
    study = researcher.launch(sessions=SESSIONS, **SMALL)
    first = Volunteer(study, external_id="a").finish()
    second = Volunteer(study, external_id="a", session="after")
    assert first.withdraw().status_code == 204
    second.finish()
    assert Counter(row["session"] for row in researcher.download(study, "answers.csv")) == {"after": 6}


def test_only_the_gaps_can_change_after_launch(researcher):
    study = researcher.launch(sessions=SESSIONS)
    assert researcher.patch(route(study), {"sessions": SESSIONS[:1]}).status_code == 409
    later = [SESSIONS[0], {"name": "after", "min_gap_hours": 1.5}]
    assert researcher.patch(route(study), {"sessions": later}).status_code == 200
    assert study.changes.latest("id").description == "Least hours before the session “after”: 0 → 1.5"


@pytest.mark.parametrize(
    "sessions",
    [
        "two",
        [{"name": "a"}, {"name": "A"}],
        [{"name": " "}],
        [{"name": "a", "gap": 1}],
        [{"name": "a", "min_gap_hours": 1}],
        [{"name": "a"}, {"name": "b", "min_gap_hours": "1"}],
        [{"name": "a"}, {"name": "b", "min_gap_hours": 10**400}],
        [{"name": f"{n}"} for n in range(13)],
    ],
)
def test_bad_sessions_are_refused(researcher, sessions):
    reply = researcher.post("/api/v1/studies/", {"title": "t", "sessions": sessions})
    assert (reply.status_code, list(reply.json())) == (400, ["sessions"])


@pytest.mark.parametrize("n", range(2, 8))
def test_orders_balance_places_and_neighbours(n):
    orders = list_orders(n)
    places = Counter(pair for order in orders for pair in enumerate(order))
    neighbours = Counter(pair for order in orders for pair in pairwise(order))
    assert (len(places), len(neighbours)) == (n * n, n * (n - 1))
    assert {*places.values(), *neighbours.values()} == {len(orders) // n}


def run_blocks(person):
    """Answer one trial at a time, and return the question of each."""
    questions = []
    while person.trials:
        assert {trial["question"] for trial in person.trials} == {person.state["block"]["question"]}
        trial = person.trials[0]
        questions.append(trial["question"])
        slider = {"left": -5, "right": 5}.get(trial.get("instruction")) or judge_by_id(trial)
        person.send(make_answer(trial, slider))
    assert person.state["ending"] == "completed"
    assert person.state["progress"] == {"answered": len(questions), "total": len(questions)}
    return questions


def test_everyone_does_every_condition_in_counterbalanced_blocks(researcher):
    checks = {"n_attention_checks": 3, "n_repeats": 4, "n_shared_queries": 2}
    study = researcher.launch(conditions=CONDITIONS, assignment="within", sessions=SESSIONS, **SMALL, **checks)
    people = [Volunteer(study, external_id=name) for name in "abcd"]
    assert join(study, can_wait=True).json()["shortage"] == "busy"
    before = [run_blocks(person) for person in people]
    assert Counter(questions[0] for questions in before) == {"By shape?": 2, "By colour?": 2}
    assert all(sum(a != b for a, b in pairwise(questions)) == 1 for questions in before)
    assert join(study, can_wait=True).json()["shortage"] == "full"
    assert [run_blocks(Volunteer(study, external_id=name, session="after")) for name in "abcd"] == before
    rows = researcher.download(study, "answers.csv")
    counts = Counter((row["annotator"], row["session"], row["condition"], row["kind"]) for row in rows)
    for kind, n in (("ordinary", 6), ("shared", 2), ("repeat", 2)):
        assert [count for key, count in counts.items() if key[3] == kind] == [n] * 16
    assert list_places(study) == [2] * 48
    assert researcher.get(route(study)).json()["conditions"] == [one | {"instructions": ""} for one in CONDITIONS]


def test_someone_who_leaves_is_replaced_in_the_same_order(researcher):
    study = researcher.launch(conditions=CONDITIONS, assignment="within", **SMALL)
    run_blocks(Volunteer(study))
    leaver = Volunteer(study)
    question = leaver.trials[0]["question"]
    leaver.answer()
    leaver.post("/api/v1/stop/")
    assert run_blocks(Volunteer(study))[0] == question


def test_blocks_survive_a_pause_between_them(researcher):
    study = researcher.launch(conditions=CONDITIONS, assignment="within", **SMALL | {"trials_per_annotator": 4})
    person = Volunteer(study)
    researcher.post(route(study, "pause/"))
    person.send(*map(make_answer, person.trials))
    assert (person.trials, person.state["done"]) == ([], False)
    researcher.post(route(study, "reopen/"))
    assert person.send().json()["block"]["number"] == 2
    assert person.finish().state["progress"]["answered"] == 8


def test_a_list_with_repeats_is_asked_in_full_of_everyone(researcher):
    study = researcher.draft(5, answers_per_query=2, trials_per_annotator=7, sessions=SESSIONS)
    reply = researcher.send_table(study, "queries/", TRIADS * 3).json()
    assert (reply["n_queries"], reply["n_passes"]) == (10, 3)
    researcher.put(route(study, "calibration/"), [])
    plan = researcher.get(route(study, "plan/")).json()["design"]
    assert (plan["n_answers"], plan["n_annotators"]) == (120, 2)
    researcher.post(route(study, "launch/"))
    people = [Volunteer(study, external_id=name) for name in "ab"]
    assert join(study, can_wait=True).json()["shortage"] == "busy"
    for person in people:
        person.finish()
    Volunteer(study, external_id="a", session="after").finish()
    asked = {}
    for row in researcher.download(study, "answers.csv"):
        asked.setdefault((row["annotator"], row["session"]), []).append(spell_query(row))
    passes = [tuple(queries[start : start + 10]) for queries in asked.values() for start in (0, 10, 20)]
    assert [len(set(one)) for one in passes] == [10] * 9
    assert len(set(passes)) == 9
    progress = researcher.get(route(study, "progress/")).json()
    assert (progress["n_wanted"], progress["n_places_filled"]) == (120, 90)
    assert len(researcher.download(study, "single_answers.csv")) == 90


@pytest.mark.parametrize("seed", range(8))
def test_quotas_stay_true_while_people_answer_leave_and_are_excluded_at_random(researcher, seed):
    rng = random.Random(seed)
    n_conditions, design = rng.randint(1, 3), rng.choice(["balanced", "adaptive"])
    settings = {name: rng.randint(0, 7) for name in ("n_attention_checks", "n_repeats", "n_shared_queries")}
    study = researcher.launch(
        design=design,
        conditions=[{"name": f"c{n}"} for n in range(n_conditions)],
        assignment=rng.choice(["within", "within", "between"]),
        sessions=SESSIONS,
        n_queries=rng.randint(3, 15),
        trials_per_annotator=rng.randint(1, 7),
        max_attention_errors=20,
        **settings,
    )
    active, names = {}, map(str, count())
    for _ in range(70):
        if not active or rng.random() < 0.1:
            name = next(names)
            active[name] = Volunteer(study, external_id=name)
        name = rng.choice(list(active))
        person, luck = active[name], rng.random()
        if luck < 0.03:
            person.state = person.post("/api/v1/stop/").json()
        elif luck < 0.06:
            number = study.annotators.filter(external_id=name)[0].number
            researcher.patch(route(study, f"annotators/{number}/"), {"override": rng.choice(["exclude", ""])})
        else:
            assert person.send(*map(make_answer, person.trials[: rng.randint(1, 5)])).status_code == 200
        if person.state["done"]:
            del active[name]
            if person.state["next_session"]:
                active[name] = Volunteer(study, external_id=name, session="after")
    counted = study.annotators.exclude(status="excluded")
    used = Counter(study.answers.filter(annotator__in=counted, kind="ordinary").values_list("query", flat=True))
    reserved = Trial.objects.filter(annotator__in=counted.exclude(reserved_until=None), kind="ordinary")
    used.update(reserved.values_list("query", flat=True))
    assert dict(study.queries.filter(quota_used__gt=0).values_list("id", "quota_used")) == used
    assert not study.answers.filter(kind="ordinary").exclude(condition=F("query__condition")).exists()
    for person in study.annotators.filter(ending="completed", block_length__isnull=False):
        by_condition = Counter(person.answers.filter(kind="ordinary").values_list("condition", flat=True))
        assert by_condition == dict.fromkeys(person.block_ids, person.block_length)
