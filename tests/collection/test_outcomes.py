"""Who gets which ending, exit and payment status."""

import pytest
from rest_framework.test import APIClient

from crowd.models import Study
from crowd.studies.texts import COMMON, list_defaults
from tests.people import Volunteer, route

QUIZ = {"comprehension_question": "Which?", "comprehension_options": ["Right", "Wrong"]}
WAITS = "no ending yet"


def fail_quiz(person):
    for attempt in (1, 2):
        person.post("/api/v1/comprehension/", {"attempt": attempt, "choice": "Wrong"})


# The study's settings, and what the person does while it is open.
SESSIONS = {
    "silent": ({}, lambda person: None),
    "midway": ({}, lambda person: person.answer()),
    "finished": ({}, lambda person: person.finish()),
    "stopped": ({}, lambda person: (person.answer(), person.post("/api/v1/stop/"))),
    "withdrew midway": ({}, lambda person: (person.answer(), person.withdraw())),
    "withdrew after": ({}, lambda person: person.finish().withdraw()),
    "screened out": ({"calibrated": True, "screens_out": True}, lambda person: person.calibrate(11)),
    "inattentive": ({"n_attention_checks": 1, "max_attention_errors": 0}, lambda person: person.finish(0)),
    "confused": (QUIZ, fail_quiz),
}
UNFINISHED = (None, None, None, "undecided")
# The ending, code, advice and payment status: in an open, a paused and a closed study, or in all three.
EXPECTED = {
    "silent": [UNFINISHED, (WAITS, None, None, "undecided"), (WAITS, None, None, "undecided")],
    "midway": [UNFINISHED, (WAITS, None, None, "undecided"), ("full", "DONE", None, "approved")],
    "finished": [("completed", "DONE", None, "approved")] * 3,
    "stopped": [("stopped", None, "advice_return", "undecided")] * 3,
    "withdrew midway": [("withdrawn", None, "advice_return", "undecided")] * 3,
    "withdrew after": [("withdrawn", "DONE", None, "approved")] * 3,
    "screened out": [("screened_out", "DONE", None, "approved")] * 3,
    "inattentive": [("failed_attention", None, "advice_return", "undecided")] * 3,
    "confused": [("failed_comprehension", None, "advice_return", "undecided")] * 3,
}


def launch(researcher, **fields):
    return researcher.launch(
        **{"panel": "prolific", "exits": {"completed": "DONE"}, "trials_per_annotator": 6} | fields
    )


def join(study, **body):
    return APIClient().post(route(study, "annotators/"), {"consent": True, **body})


def read_lines(researcher, study, name):
    return researcher.get(route(study, name)).getvalue().decode().split()


@pytest.mark.parametrize("browser", ["same", "other"])
@pytest.mark.parametrize("session", SESSIONS)
def test_every_session_in_every_state(researcher, session, browser):
    fields, act = SESSIONS[session]
    study = launch(researcher, **fields)
    act(person := Volunteer(study, external_id="p1"))
    for move, expected in zip(("reopen/", "pause/", "close/"), EXPECTED[session], strict=True):
        researcher.post(route(study, move))
        reply = (person.send() if browser == "same" else join(study, external_id="p1")).json()
        (row,) = researcher.download(study, "payments.csv")
        code = (reply.get("exit") or {}).get("code")
        assert (reply.get("ending", WAITS), code, reply.get("advice"), row["payment"]) == expected, move
        assert read_lines(researcher, study, "approvals.txt") == ["p1"] * (row["payment"] == "approved")
        assert not reply.get("message") or f"{reply['message']}_heading" in COMMON


def test_someone_who_never_answered_gets_no_bonus_and_can_go_on_after_a_reopening(researcher):
    person = Volunteer(study := launch(researcher), external_id="p1")
    researcher.post(route(study, "close/"))
    assert person.send().status_code == 409
    assert read_lines(researcher, study, "bonuses.txt?per_person=1&per_answer=1") == []
    researcher.post(route(study, "reopen/"))
    assert person.finish().state["exit"]["code"] == "DONE"


def test_a_paid_newcomer_gets_a_code_at_once_for_good_and_a_true_reason(researcher):
    study = launch(researcher, n_queries=2, answers_per_query=1)
    holder = Volunteer(study, external_id="holder")
    late = Volunteer(study, external_id="late", can_wait=True)
    assert (late.state["exit"]["code"], late.state["message"]) == ("DONE", "no_place")
    holder.finish()
    assert late.send().json()["message"] == "full"
    researcher.patch(route(study), {"answers_per_query": 2})
    assert (late.send().json()["message"], late.state["done"], late.trials) == ("no_place", True, [])
    researcher.post(route(study, "close/"))
    assert late.send().json()["message"] == "closed"
    assert read_lines(researcher, study, "approvals.txt") == ["holder", "late"]


def test_a_volunteer_who_can_wait_is_stored_only_once_a_place_opens(researcher):
    study = researcher.launch(n_queries=2, answers_per_query=1)
    holder = Volunteer(study)
    assert join(study, can_wait=True).json()["shortage"] == "busy"
    holder.finish()
    assert (join(study, can_wait=True).json()["shortage"], study.annotators.count()) == ("full", 1)
    researcher.patch(route(study), {"answers_per_query": 2})
    assert len(Volunteer(study, can_wait=True).trials) == 2


@pytest.mark.parametrize("calibrated", [True, False])
def test_someone_turned_away_has_neither_failed_nor_been_kept(researcher, site, calibrated):
    study = researcher.launch(calibrated=calibrated, n_queries=2, answers_per_query=1)
    Volunteer(study).calibrate().finish()
    Volunteer(study)
    page = site.get(f"/studies/{study.slug}/people/").text
    assert ("Turned away" in page, "badge excluded" in page, "One person&#x27;s answers count." in page) == (
        True,
        False,
        True,
    )
    assert "Consent version 1" in site.get(f"/studies/{study.slug}/people/2/").text
    assert researcher.download(study, "annotators.csv")[1]["reason"] == "Found the study full"
    methods = researcher.get(route(study, "methods.txt")).getvalue().decode()
    assert "Of 2 people who consented, 1 was kept; they gave 2 answers (2 per person)" in methods


def test_a_pilot_turns_nobody_away(researcher):
    pilot = Study.objects.get(slug=researcher.post(route(researcher.draft(3), "pilot/")).json()["slug"])
    researcher.put(route(pilot, "calibration/"), [])
    researcher.post(route(pilot, "launch/"))
    assert {Volunteer(pilot).finish().state["progress"]["answered"] for _ in range(7)} == {3}


def test_the_researcher_sets_anyones_payment_status(researcher, site):
    study, page = launch(researcher), "/studies/{}/payments/"
    Volunteer(study, external_id="preview").finish().withdraw()
    Volunteer(study, external_id="left").answer()
    filtered = page.format(study.slug) + "?status=approved"
    assert "A0001" in site.post(filtered, {"number": 1, "payment": "unpaid"}, follow=True).text
    assert researcher.patch(route(study, "annotators/2/"), {"payment": "approved"}).json()["payment"] == "approved"
    assert read_lines(researcher, study, "approvals.txt") == ["left"]
    assert read_lines(researcher, study, "bonuses.txt?per_person=1&per_answer=0.1") == ["left,1.10"]
    assert "A0002" not in site.get(page.format(study.slug), {"status": "unpaid"}).text
    assert "payment of A0001" in researcher.get(route(study, "changes/")).text

    site.post(page.format(study.slug), {"number": 1, "payment": ""})
    assert read_lines(researcher, study, "approvals.txt") == ["preview", "left"]
    assert "Choose an" in site.post(page.format(study.slug), {"number": "x", "payment": "unpaid"}, follow=True).text
    viewer = researcher.share(study, "viewer")
    assert viewer.patch(route(study, "annotators/1/"), {"payment": "unpaid"}).status_code == 403
    assert researcher.patch(route(study, "annotators/1/"), {}).status_code == 400


@pytest.mark.parametrize(
    "given", ["{{%PROLIFIC_PID%}}", "${e://Field/ResponseID}", "%SURVEY_CODE%", "[%id%]", "<id>", "#id#", "ID", "XXXX"]
)
def test_an_unfilled_placeholder_is_no_id(researcher, given):
    study = researcher.launch()
    assert Volunteer(study, external_id=given).token != Volunteer(study, external_id=given).token
    assert researcher.download(study, "payments.csv") == []


@pytest.mark.parametrize("given", ["ann@example.org", "Jörg 7", "#12", "IDA", "a,b"])
def test_without_a_panel_any_other_id_resumes(researcher, given):
    study = researcher.launch()
    assert Volunteer(study, external_id=given).token == Volunteer(study, external_id=given).token


def test_an_imported_studys_ids_can_be_erased(researcher, site):
    study = researcher.import_table("participant,target,winner,loser\nMaria,a,b,c\nMaria,b,a,c\n")
    assert "Maria" in site.get(f"/studies/{study.slug}/people/").text
    assert "Erase the ids" in site.get(f"/studies/{study.slug}/people/").text
    site.post(f"/studies/{study.slug}/people/erase-ids/")
    assert "Maria" not in site.get(f"/studies/{study.slug}/people/").text


def test_launch_warns_of_missing_exits_and_untranslated_texts(researcher, site):
    def show(**fields):
        return site.get(f"/studies/{researcher.draft(3, **fields).slug}/launch/").text

    exits = {"completed": "DONE", "full": "FULL", "stopped": "STOP", "no_consent": "NO"}
    assert "No code or URL for “Screened out by calibration”, “Failed the comprehension check”." in show(
        panel="connect", exits=exits, screens_out=True, **QUIZ
    )
    assert "No code or URL" not in show(panel="prolific", exits=exits, screens_out=True)
    assert "Still in English" not in show(language="en-GB")
    texts = {key: "Wort" for key in list_defaults(Study()) if key != "stop" and not key.startswith("practice")}
    page = show(language="de", texts=texts, question="Welches?")
    assert ("1 text of" in page, "English: the consent" in page, "English: the question" in page) == (True, True, False)


def test_a_draft_says_in_its_own_language_that_it_has_not_started(researcher, client):
    study = researcher.draft(language="de", texts={"not_started": "Bitte später."})
    page = client.get(f"/s/{study.slug}/").text
    assert ('lang="de"' in page, "Bitte später." in page) == (True, True)
