"""Nobody is paid for nothing, paid twice, or left without a code."""

import pytest

from crowd import tasks
from tests.collection.test_outcomes import join, launch, read_lines
from tests.people import Volunteer, route

BONUSES = "bonuses.txt?per_person=1&per_answer=0.1"
PROLIFIC_EXIT = "https://app.prolific.com/submissions/complete?cc="


def list_payments(researcher, study):
    return {
        row["participant_id"]: (row["outcome"], row["payment"]) for row in researcher.download(study, "payments.csv")
    }


def read_code(person):
    return (person.state["exit"] or {}).get("code")


@pytest.mark.parametrize(("exits", "code"), [({}, "DONE"), ({"full": "LATE"}, "LATE")])
def test_those_who_arrive_after_the_budget_has_closed_the_study_get_a_code(researcher, exits, code):
    study = launch(researcher, answer_budget=1, exits={"completed": "DONE"} | exits)
    (early := Volunteer(study, external_id="early")).answer()
    tasks.reconcile()
    assert researcher.get(route(study)).json()["state"] == "closed"
    early.send()
    late, again = (Volunteer(study, external_id="late", can_wait=True) for _ in range(2))
    assert [read_code(person) for person in (early, late, again)] == [code] * 3
    assert (late.state["message"], late.trials) == ("closed", [])
    assert list_payments(researcher, study) == {"early": ("cut_short", "approved"), "late": ("full", "approved")}
    assert researcher.download(study, "payments.csv")[1]["minutes"] == "0.0"
    assert read_lines(researcher, study, "approvals.txt") == ["early", "late"]
    assert read_lines(researcher, study, BONUSES) == ["early,1.10"]


@pytest.mark.parametrize(("panel", "move"), [("", "close/"), ("connect", "close/"), ("prolific", "pause/")])
def test_nobody_is_stored_who_would_get_no_code_or_can_come_back(researcher, panel, move):
    researcher.post(route(study := launch(researcher, panel=panel), move))
    assert (join(study, external_id="late").status_code, study.annotators.count()) == (409, 0)


def test_connect_keeps_its_completion_code_from_those_who_are_turned_away(researcher):
    study = launch(researcher, panel="connect", n_queries=8, answers_per_query=1, trials_per_annotator=8)
    (early := Volunteer(study, external_id="early")).answer()
    Volunteer(study, external_id="silent")
    late = Volunteer(study, external_id="late", can_wait=True)
    assert (late.state["ending"], late.state["exit"], late.state["advice"]) == ("full", None, "advice_return")
    researcher.post(route(study, "close/"))
    early.send()
    assert read_code(early) == "DONE"
    assert read_lines(researcher, study, "approvals.txt") == ["early"]


def test_approving_someone_who_answered_nothing_gives_no_bonus(researcher):
    Volunteer(study := launch(researcher), external_id="silent")
    researcher.patch(route(study, "annotators/1/"), {"payment": "approved"})
    assert (read_lines(researcher, study, "approvals.txt"), read_lines(researcher, study, BONUSES)) == (["silent"], [])


@pytest.mark.parametrize(
    ("panel", "exits", "payment"),
    [
        ("prolific", {"screened_out": "OUT"}, "by_panel"),
        ("prolific", {"screened_out": f"{PROLIFIC_EXIT}OUT"}, "by_panel"),
        ("prolific", {"screened_out": f"{PROLIFIC_EXIT}DONE"}, "approved"),
        ("prolific", {}, "approved"),
        ("other", {"screened_out": "OUT"}, "approved"),
    ],
)
def test_those_whom_prolific_pays_itself_are_on_neither_list(researcher, site, panel, exits, payment):
    study = launch(researcher, panel=panel, exits={"completed": "DONE"} | exits, calibrated=True, screens_out=True)
    Volunteer(study, external_id="out").calibrate(11)
    assert list_payments(researcher, study) == {"out": ("screened_out", payment)}
    assert researcher.get(route(study, "annotators/")).json()[0]["payment"] == payment
    n_lines = [len(read_lines(researcher, study, name)) for name in ("approvals.txt", BONUSES)]
    assert n_lines == [payment == "approved"] * 2
    assert ("Paid by the panel" in site.get(f"/studies/{study.slug}/payments/").text) == (payment == "by_panel")


def test_another_outcome_with_the_screen_out_code_is_paid_by_prolific_too(researcher):
    exits = {"completed": "DONE", "screened_out": "OUT", "failed_attention": "OUT", "stopped": "STOP"}
    study = launch(researcher, exits=exits, n_attention_checks=1, max_attention_errors=0)
    Volunteer(study, external_id="inattentive").finish(0)
    Volunteer(study, external_id="stopped").post("/api/v1/stop/")
    assert [payment for _, payment in list_payments(researcher, study).values()] == ["by_panel", "undecided"]


def test_a_code_that_is_added_or_removed_later_changes_nobodys_pay(researcher):
    study = launch(researcher, calibrated=True, screens_out=True)
    for name, exits in [("before", {"screened_out": "OUT"}), ("during", {}), ("after", {})]:
        Volunteer(study, external_id=name).calibrate(11)
        researcher.patch(route(study), {"exits": {"completed": "DONE"} | exits})
    assert read_lines(researcher, study, "approvals.txt") == ["before", "after"]
