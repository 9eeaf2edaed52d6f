from decimal import Decimal
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.browser.panel_stand_ins import Connect, Prolific, Sona
from tests.browser.task_page import ANSWERS_ROUTE
from tests.people import Volunteer, route

RETURN, CONTACT = "return your submission", "contact the researcher about your payment"


@pytest.mark.parametrize(
    ("panel", "unfinished", "screened_out"),
    [(Prolific, RETURN, None), (Sona, CONTACT, None), (Connect, RETURN, CONTACT)],
)
def test_entry_exits_and_bulk_lists(researcher, open_task, panel, unfinished, screened_out):
    panel = panel()
    study = researcher.launch(
        panel=panel.name, exits=panel.exits, calibrated=True, screens_out=True, trials_per_annotator=1
    )
    link = urlsplit(researcher.get(route(study)).json()["panel_link"])._replace(scheme="", netloc="").geturl()

    def arrive(participant, *buttons):
        panel.send((task := open_task(study, width=360, height=640)).page, link, participant)
        for name in buttons:
            task.page.get_by_role("button", name=name, exact=True).click()
        return task

    def leave(task, advice=None):
        way_back = task.page.get_by_role("link", name="return to the panel")
        if advice:
            expect(task.page.get_by_text(advice)).to_be_visible()
            expect(way_back).to_be_hidden()
        else:
            way_back.click()
            expect(task.page.get_by_text("Back on the panel")).to_be_visible()
        task.page.close()

    Volunteer(study, external_id="finished").calibrate()
    (task := arrive("finished", "I agree, start")).answer(12, 3)
    leave(task)
    Volunteer(study, external_id="screened").calibrate(11)
    leave(arrive("screened", "I agree, start"), screened_out)
    leave(arrive("declined", "I do not agree"), unfinished)
    task = arrive("withdrew", "I agree, start")
    with task.page.expect_response(ANSWERS_ROUTE):
        task.answer(1, 3)
    for name in ("Stop", "Withdraw my answers", "Delete my answers"):
        task.page.get_by_role("button", name=name, exact=True).click()
    leave(task, unfinished)

    Volunteer(study, external_id="midway").answer()
    Volunteer(study, external_id="silent")
    researcher.post(route(study, "close/"))
    # Connect has no code for latecomers, so its closed page does not ask for consent at once.
    has_late_code = panel.name != "connect"
    way_in = ["I agree, start"] if has_late_code else ["I took part before", "I agree, start"]
    leave(arrive("midway", *way_in))
    leave(arrive("silent", *way_in), unfinished)
    if has_late_code:
        leave(arrive("late", *way_in))
    else:
        leave(arrive("late"), unfinished)

    completed = {participant for participant, state in panel.submissions.items() if state == "completed"}
    assert completed == {"finished", "midway"} | ({"screened", "late"} if has_late_code else set())
    panel.approve(researcher.get(route(study, "approvals.txt")).getvalue().decode())
    unapproved = {participant for participant, state in panel.submissions.items() if state != "approved"}
    assert unapproved == {"declined", "withdrew", "silent"} | (set() if has_late_code else {"late"})
    bonuses = researcher.get(route(study, "bonuses.txt?per_person=1&per_answer=0.01")).getvalue().decode()
    amounts = {"finished": "1.12", "screened": "1.11", "withdrew": "0.01", "midway": "1.01"}
    assert panel.read_bonuses(bonuses) == {who: Decimal(amount) for who, amount in amounts.items()}
