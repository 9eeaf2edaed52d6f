"""Any order of events, against a model that knows only the rules and what was sent over the API."""

from collections import Counter
from dataclasses import dataclass, field

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from crowd.collection.review import expire_reservations_now
from tests.people import Volunteer, list_item_ids, list_sliders, make_answer, route

QUOTA = 2
someone = st.integers(0, 5)


@dataclass
class Person:
    client: Volunteer
    # The query of every ordinary trial that they were given, and the first answer to each trial.
    queries: dict = field(default_factory=dict)
    answers: dict = field(default_factory=dict)
    calibration: list = field(default_factory=list)
    silent_minutes: int = 0
    override: str = ""
    has_left: bool = False
    has_withdrawn: bool = False

    @property
    def is_holding(self):
        return not self.has_left and self.silent_minutes < 10

    def judge(self, max_errors):
        if self.has_withdrawn or self.override == "exclude":
            return "excluded"
        if self.override == "keep":
            return "kept"
        if self.calibration.count(False) > max_errors:
            return "excluded"
        return "kept" if len(self.calibration) == 2 else "pending" if self.is_holding else "excluded"


def read_query(trial):
    return trial["target"]["id"], *sorted([trial["left"]["id"], trial["right"]["id"]])


def launch_study(researcher):
    study = researcher.draft(5, n_queries=7, answers_per_query=QUOTA, trials_per_annotator=6, max_calibration_errors=0)
    a, b, c, *_ = study.items.order_by("id").values_list("id", flat=True)
    known = [{"target": a, "closer": a, "farther": b}, {"target": b, "closer": b, "farther": c}]
    researcher.put(route(study, "calibration/"), known)
    researcher.post(route(study, "launch/"))
    return study


@pytest.mark.slow
@pytest.mark.database
def test_the_quota_rules_hold_through_any_order_of_events(researcher, wait):
    class Collecting(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.study, self.people, self.max_errors = launch_study(researcher), [], 0
            self.ordinary = self.study.queries.filter(kind="ordinary")
            self.design = set(list_item_ids(self.ordinary))

        def pick(self, number):
            return self.people[number % len(self.people)]

        def count_places(self):
            return Counter(
                query
                for person in self.people
                for trial, query in person.queries.items()
                if person.judge(self.max_errors) != "excluded" and (trial in person.answers or person.is_holding)
            )

        def read_reply(self, person):
            person.silent_minutes = 0
            for trial in person.client.trials:
                query = read_query(trial)
                if query in self.design and trial["id"] not in person.queries:
                    places, unseen = self.count_places(), self.design - set(person.queries.values())
                    assert query in unseen
                    assert places[query] == min(places[other] for other in unseen) < QUOTA
                    person.queries[trial["id"]] = query
            if person.client.state["done"] and not person.has_left:
                unseen = self.design - set(person.queries.values())
                assert len(person.queries) == 6 or all(self.count_places()[query] >= QUOTA for query in unseen)
                person.has_left = True
            held = {trial["id"] for trial in person.client.trials}
            assert held == set() if person.has_left else held >= person.queries.keys() - person.answers.keys()

        @initialize()
        def join_first(self):
            self.join()

        @rule()
        def join(self):
            self.people.append(Person(Volunteer(self.study)))
            self.read_reply(self.people[-1])

        @rule(number=someone, count=st.integers(0, 5), is_right=st.sampled_from([True, True, True, False]))
        def answer(self, number, count, is_right):
            person, answers = self.pick(number), []
            for trial in [] if person.has_left else person.client.trials[:count]:
                slider = (5 if is_right else -5) * (1 if trial["right"] == trial["target"] else -1)
                answers += [make_answer(trial, slider), make_answer(trial, -slider)]
                person.answers[trial["id"]] = slider
                person.calibration += [] if read_query(trial) in self.design else [is_right]
            assert person.client.send(*answers).json()["rejected"] == []
            self.read_reply(person)

        @rule()
        def expire(self):
            wait(minutes=6)
            expire_reservations_now(study_id=self.study.pk)
            for person in self.people:
                person.silent_minutes += 6

        @rule(max_errors=st.integers(0, 2))
        def change_the_rule(self, max_errors):
            researcher.patch(route(self.study), {"max_calibration_errors": max_errors})
            self.max_errors = max_errors

        @rule(number=someone, override=st.sampled_from(["keep", "exclude", ""]))
        def override(self, number, override):
            researcher.patch(route(self.study, f"annotators/{number % len(self.people) + 1}/"), {"override": override})
            self.pick(number).override = override

        @rule(number=someone, withdraws=st.booleans())
        def leave(self, number, withdraws):
            (person := self.pick(number)).has_left = True
            if withdraws:
                person.client.withdraw()
                person.has_withdrawn, person.answers, person.queries = True, {}, {}
            else:
                person.client.post("/api/v1/stop/")

        @invariant()
        def the_site_agrees_with_the_model(self):
            places = self.ordinary.filter(quota_used__gt=0)
            assert {query.item_ids: query.quota_used for query in places} == self.count_places()
            statuses = self.study.annotators.order_by("number").values_list("status", flat=True)
            assert list(statuses) == [person.judge(self.max_errors) for person in self.people]
            sent = [answer for person in self.people for answer in person.answers.items()]
            assert list_sliders(self.study.answers, "trial") == sorted(sent)

    run_state_machine_as_test(Collecting, settings=settings(max_examples=40, stateful_step_count=40))
