import pytest
from django.db import connection

from crowd.management.database import _copy_sqlite
from crowd.models import ProlificAccount, ProlificReport, Study
from crowd.studies.panels import OUTCOMES
from crowd.studies.upgrade_copies import list_copies
from tests.people import Volunteer, judge_by_id, route
from tests.prolific.conftest import Lab
from tests.web.test_status import refuse_writes


def list_actions(prolific):
    return {entry["code"]: entry["actions"][0] for entry in prolific.study["completion_codes"]}


def test_one_press_before_the_launch_makes_the_codes_and_the_draft_has_everything(connected, researcher, prolific):
    lab = connected
    lab.study = researcher.draft(6, n_queries=12, answers_per_query=2, trials_per_annotator=6, min_screen_width=700)
    assert "Recruit on Prolific" in lab.get("launch/")
    assert "Recruit on Prolific" not in lab.post("prolific/codes/")
    assert "Create the draft on Prolific" in lab.post("launch/")
    form = lab.site.get(f"/studies/{lab.study.slug}/prolific/").context["form"]
    assert (form.initial["n_places"], form.initial["minutes"], str(form.initial["reward"])) == (4, 2, "0.30")
    assert "Publish on Prolific" in lab.create_draft()

    draft, exits = prolific.study, lab.study.collection.exits
    assert draft["external_study_url"].startswith(f"https://127.0.0.1:1/s/{lab.study.slug}/?PROLIFIC_PID={{{{%")
    sizes = [draft[name] for name in ("status", "total_available_places", "estimated_completion_time", "reward")]
    assert sizes == ["UNPUBLISHED", 4, 2, 30]
    assert draft["description"] == "<p>Compare &lt;guitars&gt;.</p>"
    assert draft["device_compatibility"] == ["desktop", "tablet"]
    actions = {outcome: list_actions(prolific)[code]["action"] for outcome, code in exits.items()}
    returned = dict.fromkeys(["no_consent", "failed_comprehension"], "REQUEST_RETURN")
    assert actions == dict.fromkeys(OUTCOMES.keys() - {"screened_out"}, "MANUALLY_REVIEW") | returned
    assert (lab.study.collection.currency, lab.study.collection.hourly_pay) == ("GBP", 9)


def test_pay_in_another_currency_is_not_taken_over(connected):
    lab = connected.launch(hourly_pay=600, currency="USD")

    def propose():
        return str(lab.site.get(f"/studies/{lab.study.slug}/prolific/").context["form"].initial["reward"])

    pounds, dollars = (project["id"] for project in ProlificAccount.objects.get().projects)
    assert propose() == "0.15"
    lab.site.post("/account/prolific/", {"project": dollars})
    assert propose() == "10.00"
    assert "project has changed" in lab.create_draft(project=pounds)
    assert not lab.prolific.studies


def test_prolific_pays_those_who_are_screened_out_and_tercet_does_not(connected):
    lab = connected.launch(calibrated=True, screens_out=True).publish(minutes=10, reward="1.50")
    participant, person = lab.arrive()
    lab.prolific.submit(participant, person.calibrate(n_wrong=10).state["exit"]["code"])
    assert "nothing was sent" in lab.review(per_person=1)[0]
    assert (lab.prolific.rewards, lab.prolific.bonuses) == ({participant: 30}, {})


@pytest.mark.parametrize("fault", ["lose", "crash", "drop", "refuse", "throttle"])
def test_a_second_try_leaves_one_draft(connected, fault):
    lab = connected.launch()
    lab.prolific.fail("create_study", fault)
    assert "Create the draft" in lab.create_draft()
    lab.create_draft(n_places=5)
    lab.create_draft(n_places=6)
    assert lab.prolific.study["total_available_places"] == 5


def test_a_refusal_names_its_cause_and_a_deleted_draft_can_be_made_again(connected):
    lab = connected.launch()
    assert "Prolific declined: reward: It is below the minimum." in lab.create_draft(reward="0.05")
    lab.create_draft()
    lab.prolific.studies.clear()
    lab.pass_time()
    assert "Publish on Prolific" in lab.create_draft()
    assert len(lab.prolific.studies) == 1


def test_no_draft_leads_to_a_site_that_nobody_can_reach(connected, settings):
    settings.PUBLIC_URL = ""
    assert "no public HTTPS address" in connected.launch().create_draft()
    assert not connected.prolific.studies


@pytest.mark.parametrize("event", ["pause", "close", "fill"])
def test_recruiting_is_paused_at_once(connected, event):
    lab = connected.launch().publish(n_places=9)
    lab.take_part()
    lab.pass_time()
    assert lab.prolific.study["status"] == "ACTIVE"
    if event == "fill":
        for _ in range(3):
            lab.take_part()
    else:
        lab.researcher.post(route(lab.study, f"{event}/"))
    lab.pass_time(seconds=1)
    assert lab.prolific.study["status"] == "PAUSED"
    assert "Paused recruiting on Prolific, because the study is" in lab.get("changes/")
    assert "Nobody more can take part" in lab.post("prolific/", resume="")


def test_reopening_resumes_only_on_a_click(lab):
    for state in ("paused", "open"):
        lab.post("state/", state=state)
        lab.pass_time()
    assert (lab.prolific.study["status"], "Resume recruiting" in lab.get("prolific/")) == ("PAUSED", True)
    assert ["Prolific is recruiting" in lab.post("prolific/", resume="") for _ in range(2)] == [True, True]


def test_a_pause_that_fails_is_shown_and_tried_again_when_prolific_allows(lab):
    lab.prolific.fail("move_study", "throttle")
    assert "This study is closed" in lab.post("state/", state="closed")
    lab.pass_time(seconds=1)
    assert "Pause recruiting on Prolific yourself" in lab.get("")
    lab.pass_time(seconds=100)
    assert lab.prolific.calls["move_study"] == 1
    lab.pass_time(seconds=30)
    assert (lab.prolific.study["status"], "yourself" in lab.get("")) == ("PAUSED", False)


@pytest.mark.parametrize("fault", [None, "lose"])
def test_places_for_excluded_people_are_added_once(lab, fault):
    lab.take_part()
    # One is answering, and one has not agreed yet.
    _, answering = lab.arrive()
    answering.answer()
    lab.prolific.send()
    lab.pass_time()
    assert "Add " not in lab.get("prolific/")
    lab.post("people/1/override/", override="exclude")
    page = lab.get("prolific/")
    assert ("Add 1 place" in page, "costs GBP 0.30" in page) == (True, True)
    lab.prolific.fail("update_study", fault)
    lab.post("prolific/", seen=4, n_more=1)
    assert "Add " not in lab.post("prolific/", seen=4, n_more=1)
    assert "now has 5 places" in lab.post("prolific/", seen=4, n_more=3)
    assert lab.prolific.study["total_available_places"] == 5


def test_mismatches_are_named(connected):
    lab = connected.launch(answers_per_query=9).publish(n_places=60)
    prolific, fine = lab.prolific, lab.take_part()
    # More than two pages of people who looked and left.
    passers_by = [prolific.send()[0] for _ in range(45)]
    for participant in passers_by:
        prolific.find_submission(participant)["status"] = "RETURNED"
    expected = {}
    for status in ("TIMED-OUT", "RETURNED"):
        prolific.find_submission(participant := lab.take_part())["status"] = status
        expected[participant] = f"Finished here, but {status.lower().replace('-', ' ')} there."
    prolific.submit(stranger := prolific.send()[0], "DONE")
    expected[stranger] = "Submitted there, with nothing here."
    prolific.submit(declined := prolific.send()[0], lab.study.collection.exits["no_consent"])
    prolific.submit(hasty := lab.arrive()[0], "NOCODE")
    expected[hasty] = "Submitted there, but never finished here."
    Volunteer(lab.study, external_id="preview").finish(judge_by_id)
    expected["preview"] = "Finished here, with no submission there."
    lab.pass_time()
    # The report is older than this person.
    lab.take_part()

    page = lab.site.get(f"/studies/{lab.study.slug}/prolific/")
    assert {one.participant_id: one.finding for one in page.context["page"]} == expected
    assert dict(page.context["there"]) == {"awaiting review": 4, "returned": 46, "timed out": 1}
    stored = str(ProlificReport.objects.get().submissions)
    assert [participant in stored for participant in (fine, declined, passers_by[0])] == [True, False, False]


@pytest.mark.django_db(transaction=True)
def test_collect_opens_while_the_database_refuses_writes(lab):
    with refuse_writes():
        assert "Prolific is recruiting" in lab.get("")


def test_a_code_that_was_changed_on_one_side_is_named(lab):
    lab.researcher.patch(route(lab.study), {"exits": lab.study.collection.exits | {"stopped": "NEW"}})
    assert "does not know the completion code for “Stopped early”." in lab.get("prolific/")


def test_erased_ids_do_not_come_back_from_prolific(lab):
    participant = lab.take_part()
    lab.post("state/", state="closed")
    lab.pay()
    assert participant in str(ProlificReport.objects.get().submissions)
    assert lab.researcher.post(route(lab.study, "erase-ids/")).json() == {"n_erased": 1}
    assert ProlificReport.objects.get().submissions == []
    lab.pass_time(seconds=3_600)
    assert (ProlificReport.objects.get().submissions, "have been erased" in lab.get("prolific/")) == ([], True)


def test_the_id_of_someone_who_only_claimed_pay_can_be_erased(lab):
    lab.prolific.submit(lab.prolific.send()[0], "DONE")
    lab.post("state/", state="closed")
    lab.pass_time()
    assert "Erase the participant ids" in lab.get("payments/")
    assert lab.researcher.post(route(lab.study, "erase-ids/")).json() == {"n_erased": 1}
    assert ProlificReport.objects.get().submissions == []


def test_a_study_is_not_deleted_while_prolific_sends_people(lab):
    address = route(lab.study, f"?confirm={lab.study.slug}")
    assert "still sending people" in lab.researcher.delete(address).text
    lab.post("state/", state="closed")
    lab.take_part()
    lab.pay(per_person=1)
    assert (lab.researcher.delete(address).status_code < 300, Study.with_hidden.count()) == (True, 0)


def test_without_a_token_the_manual_way_is_as_before(site, researcher, prolific, wait):
    lab = Lab(site, researcher, prolific, wait).launch()
    assert ("Link for the panel" in lab.get(""), "Enter your token" in lab.get("prolific/")) == (True, True)
    assert "pay with the lists" in lab.get("payments/prolific/")
    assert not prolific.calls


@pytest.mark.skipif(connection.vendor != "sqlite", reason="Only a SQLite database is copied")
@pytest.mark.django_db(transaction=True)
def test_erased_ids_leave_the_report_in_a_copy_from_before_an_upgrade(lab):
    participant = lab.take_part()
    lab.post("state/", state="closed")
    lab.pay()
    _copy_sqlite()
    (copy,) = list_copies()
    assert participant.encode() in copy.read_bytes()
    lab.researcher.post(route(lab.study, "erase-ids/"))
    assert participant.encode() not in copy.read_bytes()
