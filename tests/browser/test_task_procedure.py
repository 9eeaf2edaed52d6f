import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from crowd.models import Annotator, Answer, Study, Trial
from crowd.studies.texts import list_defaults
from tests.browser.accessibility import list_violations
from tests.browser.task_page import ANSWERS_ROUTE, TaskPage
from tests.people import route

QUIZ = {"comprehension_question": "What do you compare?", "comprehension_options": ["Images", "Words"]}


@pytest.fixture
def panel():
    """A stand-in for a panel's site, on loopback, that notes who came back."""
    visits = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            visits.append(self.path)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"Credit granted")

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}", visits
        server.shutdown()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def leave(page):
    page.get_by_role("link", name="return to the panel").click()
    expect(page.get_by_text("Credit granted")).to_be_visible()


def practise(task):
    for number, step, button in [(1, 4, "Try again"), (1, -5, "Continue"), (2, 2, "Continue"), (3, 0, "Continue")]:
        trial = task.wait_for_trial(number)
        task.answer(number, step)
        press(task.page, button)
        # A second try has the same number, and starts only once the dialog has closed.
        expect(task.page.locator("#stage")).not_to_have_attribute("data-trial", str(trial))


@pytest.mark.journey
def test_a_whole_panel_session_on_a_phone(researcher, open_task, panel):
    exits = {"completed": f"{panel[0]}/credit?token=t&survey_code=XXXX"}
    texts = {"information": "# About\n- one", "debrief": "It was about **colour**.", "contact": "lab@example.org"}
    study = researcher.launch(
        panel="sona", exits=exits, has_practice=True, trials_per_annotator=2, n_attention_checks=1, **QUIZ, **texts
    )
    task = open_task(study, width=360, height=640)
    page = task.page
    task.open("?id=4711")
    assert list_violations(page) == []
    press(page, "I agree, start")
    practise(task)
    page.get_by_label("Words").check()
    page.keyboard.press("Enter")
    expect(page.get_by_text("one more try")).to_be_visible()
    assert list_violations(page) == []
    page.get_by_label("Images", exact=True).check()
    press(page, "Continue")

    task.answer(1, 3)
    step = {1: -5, 2: 5}[Trial.objects.get(pk=task.wait_for_trial(2)).correct]
    expect(page.locator("#question")).to_contain_text(f"all the way to the {'left' if step < 0 else 'right'}")
    assert page.evaluate("document.documentElement.scrollHeight") == 640
    task.answer(2, step)
    task.answer(3, -2)
    expect(page.locator("#debrief strong")).to_have_text("colour")
    assert list_violations(page) == []
    leave(page)
    assert panel[1][0] == "/credit?token=t&survey_code=4711"
    assert (task.list_stored(), researcher.list_statuses(study)) == ([3, step, -2], ["kept"])


def test_declining_stores_nothing_and_takes_its_own_exit(researcher, open_page, panel):
    study = researcher.launch(panel="other", exits={"completed": "C0DE", "no_consent": panel[0] + "/no/{id}"})
    page = open_page()
    page.goto(f"/s/{study.slug}/?external_id=p1")
    press(page, "I do not agree")
    assert (page.evaluate("localStorage.length"), page.context.cookies()) == (0, [])
    leave(page)
    assert (panel[1][0], Annotator.objects.count()) == ("/no/p1", 0)


def test_an_unfilled_id_is_explained_before_consent(researcher, open_page):
    study = researcher.launch(panel="prolific", exits={"completed": "C0DE"})
    page = open_page()
    page.goto(f"/s/{study.slug}/?PROLIFIC_PID={{{{%PROLIFIC_PID%}}}}")
    expect(page.get_by_role("alert")).to_contain_text("missing or not valid")
    expect(page.get_by_role("button", name="I agree")).to_be_disabled()


def test_the_code_waits_for_the_outbox_and_comes_again_in_a_clean_browser(researcher, open_task):
    study = researcher.launch(panel="connect", exits={"completed": "C0DE"}, trials_per_annotator=2)
    task = open_task(study).start("?participantId=p1")
    task.answer(1, 2)
    task.wait_for_trial(2)
    task.page.route(ANSWERS_ROUTE, lambda route: route.abort())
    task.answer(2, 3)
    expect(task.page.locator("#waiting-reason")).to_contain_text("not saved yet")
    assert "C0DE" not in task.page.content()
    task.page.unroute(ANSWERS_ROUTE)
    expect(task.page.get_by_text("C0DE")).to_be_visible()
    assert task.list_stored() == [2, 3]

    again = open_task(study).start("?participantId=p1")
    expect(again.page.get_by_text("C0DE")).to_be_visible()
    expect(again.page.locator("[data-screen=end] [data-receipt]")).to_be_hidden()


def test_a_lost_reply_to_joining_costs_neither_a_place_nor_the_receipt(researcher, open_task):
    task = open_task(researcher.launch())
    task.page.route("**/annotators/", lambda route: (route.fetch(), route.abort()), times=1)
    task.start()
    expect(task.page.get_by_role("alert")).to_contain_text("could not reach")
    press(task.page, "I agree, start")
    task.answer(1, 2)
    press(task.page, "Stop")
    task.page.locator("#stop").get_by_role("button", name="Withdraw").click()
    assert list_violations(task.page) == []
    press(task.page, "Delete my answers")
    expect(task.page.get_by_role("heading", name="Your answers are deleted")).to_be_visible()
    assert (Annotator.objects.count(), Answer.objects.count()) == (1, 0)


def test_a_receipt_withdraws_later_from_another_browser_after_the_study_closed(researcher, open_task, open_page):
    study = researcher.launch(trials_per_annotator=1)
    task = open_task(study).start()
    task.answer(1, 2)
    expect(task.thanks).to_be_visible()
    receipt = task.page.locator("[data-screen=end] code").inner_text()
    researcher.post(f"/api/v1/studies/{study.slug}/close/")
    (page := open_page()).goto(f"/s/{study.slug}/")
    press(page, "Withdraw my answers")
    for typed, reply in (("AAAA", "No answers have this receipt"), (receipt, "Your answers are deleted")):
        assert Answer.objects.count() == 1
        page.get_by_label("Receipt code").fill(typed)
        page.keyboard.press("Enter")
        expect(page.get_by_text(reply).locator("visible=true").first).to_be_visible()
    expect(page.get_by_role("heading", name="Your answers are deleted")).to_be_visible()
    assert not Answer.objects.exists()


def test_every_text_can_be_replaced_and_left_stays_left(researcher, open_task):
    hebrew = dict.fromkeys(["title", "question", "instructions", "consent"], "שלום")
    texts = dict.fromkeys(list_defaults(Study()), "מילה") | {"count": "{n} / {total}"}
    study = researcher.launch(language="he", right_to_left=True, texts=texts, trials_per_annotator=1, **hebrew)
    task = open_task(study, width=360, height=640)
    page = task.page
    page.goto(f"/s/{study.slug}/")
    page.locator("#consent").click()
    expect(page.locator("#confirm:visible")).to_be_enabled()
    left, right = (page.locator(f"[data-place={side}]").bounding_box()["x"] for side in ("left", "right"))
    assert (left < right, task.locate_step(-5)[0] < task.locate_step(5)[0]) == (True, True)
    spoken = "[...document.querySelectorAll('main *')].map(e => [e.ariaLabel, e.alt, e.ariaValueText].join())"
    page.locator("noscript").evaluate("element => element.remove()")
    words = page.locator("main").text_content() + "".join(page.evaluate(spoken))
    assert not any(letter.islower() for letter in words)
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("Enter")
    expect(page.locator("#end-heading")).to_have_text("מילה")
    assert (task.list_stored(), page.locator("html").get_attribute("dir")) == ([-1], "rtl")


def test_the_preview_of_a_draft_runs_to_the_end_and_stores_nothing(researcher, dashboard):
    study = researcher.draft(5, has_practice=True, panel="connect", exits={"completed": "C0DE"}, **QUIZ)
    one, other = study.items.all()[:2]
    researcher.put(route(study, "calibration/"), [{"target": one.pk, "closer": one.pk, "farther": other.pk}])
    dashboard.goto(f"/studies/{study.slug}/launch/")
    posts = []
    dashboard.on("request", lambda request: request.method != "GET" and posts.append(request.url))
    dashboard.get_by_role("link", name="Preview").click()
    press(dashboard, "I agree, start")
    practise(task := TaskPage(dashboard, study))
    dashboard.get_by_label("Images", exact=True).check()
    press(dashboard, "Continue")
    task.wait_for_trial(1)
    expect(dashboard.locator(f".tile img[src='{one.url}']")).to_have_count(2)
    for number in range(1, 8):
        task.answer(number, 2)
    expect(dashboard.get_by_text("C0DE")).to_be_visible()
    expect(dashboard.locator("#end-text")).to_contain_text("The preview ends here")
    assert (posts, dashboard.evaluate("localStorage.length"), Annotator.objects.count()) == ([], 0, 0)


def test_the_settings_pages_pass_axe_and_fit_a_phone(researcher, dashboard):
    study = researcher.launch(calibrated=True, panel="prolific", exits={"completed": "C0DE"})
    study.annotators.create(number=1, external_id="p1")
    researcher.share(study, "viewer")
    pages = [
        "settings",
        "consent",
        "training",
        "quality",
        "stopping",
        "panel",
        "texts",
        "sharing",
        "changes",
        "payments",
    ]
    dashboard.set_viewport_size({"width": 360, "height": 640})
    other_urls = ["/account/", "/account/password/", "/help/fitting/"]
    for url in [*(f"/studies/{study.slug}/{name}/" for name in pages), *other_urls]:
        dashboard.goto(url)
        dashboard.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
        assert (list_violations(dashboard), dashboard.evaluate("document.documentElement.scrollWidth")) == ([], 360), (
            url
        )
