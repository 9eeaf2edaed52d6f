"""The researcher's side of sessions and blocks. All answers are simulated."""

import io
import json
import zipfile
from collections import Counter

import pytest
from django.urls import reverse

from crowd.exchange.methods_text import write_methods
from crowd.prolific.places import count_people_needed
from crowd.upkeep.notices import _find_news
from tests.collection.test_sessions import CONDITIONS, SMALL, TRIADS
from tests.files import parse_csv
from tests.people import Volunteer, judge_by_id, route

SESSIONS = [{"name": "before"}, {"name": "a & b"}]
LATER = {"session": "a & b"}


@pytest.fixture
def site(client, researcher):
    client.force_login(researcher.user)
    return client


@pytest.fixture
def study(researcher):
    """Three finished the first session, and Ann the second too."""
    study = researcher.launch(sessions=SESSIONS, conditions=CONDITIONS, assignment="within", **SMALL)
    for name in ("ann", "bob", "cat"):
        Volunteer(study, external_id=name).finish(judge_by_id)
    Volunteer(study, external_id="ann", **LATER).finish(judge_by_id)
    return study


def test_a_draft_is_set_up_on_its_pages(researcher, site):
    study = researcher.draft(5, conditions=CONDITIONS)
    rows = {"form-TOTAL_FORMS": 3, "form-INITIAL_FORMS": 0, "form-0-name": "one", "form-1-name": "two"}
    address = reverse("sessions", args=[study.slug])
    site.post(address, rows | {"form-1-min_gap_hours": "24", "shown": site.get(address).context["shown"]})
    site.post(reverse("assignment", args=[study.slug]), {"assignment": "within", "break_seconds": 30})
    researcher.send_table(study, "queries/", TRIADS)
    assert (
        "less than or equal to 50"
        in site.post(reverse("passes", args=[study.slug]), {"n_passes": 51}, follow=True).text
    )
    page = site.post(reverse("passes", args=[study.slug]), {"n_passes": 2}, follow=True).text
    assert "the whole list 2 times in every condition" in page
    stored = researcher.get(route(study)).json()
    assert stored["sessions"] == [{"name": "one", "min_gap_hours": 0}, {"name": "two", "min_gap_hours": 24}]
    assert (stored["assignment"], stored["break_seconds"]) == ("within", 30)


def test_collect_shows_who_is_due_and_a_viewer_sees_no_ids(researcher, site, study):
    researcher.patch(route(study, "annotators/3/"), {"override": "exclude"})
    address = reverse("due", args=[study.slug])
    assert "1 person" in site.get(study.get_absolute_url()).text
    (row,) = parse_csv(site.get(address, {"download": ""}).getvalue())
    assert (row["participant_id"], row["is_due"].lower()) == ("bob", "true")
    assert row["link"] == f"http://testserver/s/{study.slug}/?session=a+%26+b&external_id=bob"
    site.force_login(researcher.share(study, "viewer").user)
    for query in ({}, {"download": ""}):
        page = site.get(address, query).text
        assert "A0002" in page
        assert "bob" not in page


def test_each_session_is_paid_by_itself(researcher, site, study):
    assert researcher.get(route(study, "approvals.txt")).status_code == 400
    assert researcher.patch(route(study, "annotators/1/"), {"payment": "unpaid"}).status_code == 400

    def list_approved(session):
        return researcher.get(route(study, "approvals.txt"), {"session": session}).getvalue().decode().split()

    assert (list_approved("before"), list_approved("a & b")) == (["ann", "bob", "cat"], ["ann"])
    site.post(reverse("payments", args=[study.slug], query=LATER), {"number": 1, "payment": "unpaid"})
    assert (list_approved("before"), list_approved("a & b")) == (["ann", "bob", "cat"], [])
    assert Counter(row["session"] for row in researcher.download(study, "payments.csv")) == {"before": 3, "a & b": 1}


def test_decisions_reach_the_session_on_show(researcher, site, study):
    site.post(reverse("override", args=[study.slug, 1], query=LATER), {"override": "exclude"})
    assert researcher.list_statuses(study) == ["kept", "excluded", "kept", "kept"]
    assert "A0002" not in site.get(reverse("annotators", args=[study.slug]), LATER).text
    assert "A0001 (a &amp; b)" in site.get(reverse("annotator", args=[study.slug, 1]), LATER).text
    researcher.post(route(study, "annotators/1/withdraw/"))
    assert {row["annotator"] for row in researcher.download(study, "answers.csv")} == {"A0002", "A0003"}


def test_the_archive_and_the_methods_describe_the_design(researcher, study):
    archive = zipfile.ZipFile(io.BytesIO(researcher.get(route(study, "archive.zip")).getvalue()))
    people = parse_csv(archive.read("annotators.csv"))
    assert [(row["annotator"], row["session"]) for row in people][-1] == ("A0001", "a & b")
    assert people[0]["order"] == people[-1]["order"] != people[1]["order"]
    assert json.loads(archive.read("settings.json"))["assignment"] == "within"
    text = write_methods(study)
    assert "Each person did both conditions" in text
    assert "3 people consented to the session “before”, and 3 finished it." in text
    assert "Of 4 sessions begun, 4 were kept" in text


def test_a_panel_needs_one_person_for_all_blocks_and_sessions(study):
    assert count_people_needed(study) == 1


def test_an_exclusion_by_name_holds_for_a_later_session(researcher, study):
    researcher.patch(route(study, "annotators/2/"), {"override": "exclude"})
    Volunteer(study, external_id="bob", **LATER).finish()
    assert study.annotators.get(number=2, session=2).status == "excluded"


def test_the_owner_is_not_told_to_close_between_sessions(study):
    Volunteer(study, external_id="dan").finish()
    assert _find_news(study)[1] == "has a full first session"
    for name in ("bob", "cat", "dan"):
        Volunteer(study, external_id=name, **LATER).finish()
    assert _find_news(study)[1] == "is full"


def test_closing_asks_first_while_people_are_due(site, study):
    address = reverse("move-study", args=[study.slug])
    assert "2 people are still due" in site.post(address, {"state": "closed"}).text
    assert "This study is closed" in site.post(address, {"state": "closed", "confirmed": ""}, follow=True).text
