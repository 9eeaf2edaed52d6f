"""Leaving a screen and coming back, also in another browser."""

import pytest
from playwright.sync_api import expect

from crowd.models import Profile, Trial
from tests.people import Volunteer, route
from tests.system.server import wait_until

QUESTIONS = [
    {"name": "age", "text": "Years", "kind": "number", "when": "before"},
    {"name": "hand", "text": "Hand", "kind": "choice", "options": ["Left", "Right"], "when": "before"},
    {"name": "note", "text": "Note", "kind": "text", "when": "before"},
]
LINK = "?external_id=p1"
# Counts the frames in which an item can be seen.
COUNT_FRAMES = """
window.nFrames = 0;
const look = () => { nFrames += document.querySelector(".tile img")?.checkVisibility({visibilityProperty: true}) ?? 0 };
const frame = () => { setTimeout(look); requestAnimationFrame(frame); };
requestAnimationFrame(frame);
"""


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


@pytest.mark.parametrize("link", ["Instructions", "Stop"])
def test_a_dialog_hides_the_items_and_stops_their_clock(researcher, open_task, link):
    study = researcher.launch(viewing_ms=600, pause_ms=1_000, trials_per_annotator=1)
    page = (task := open_task(study).start()).page
    page.get_by_role("button", name=link, exact=True).dispatch_event("click")
    expect(page.get_by_role("dialog")).to_be_visible()
    task.wait_for_trial(1)
    page.wait_for_timeout(900)
    expect(page.locator(".tile img").first).to_be_hidden()
    page.evaluate(COUNT_FRAMES)
    page.keyboard.press("Escape")
    expect(page.locator("#stage")).to_contain_class("is-over")
    assert page.evaluate("nFrames") > 0
    task.answer(1, 2)
    expect(task.thanks).to_be_visible()
    assert study.answers.get().shown_ms >= 590


def test_a_second_browser_does_not_show_a_timed_trial_again(researcher, open_task):
    study = researcher.launch(viewing_ms=300, trials_per_annotator=2)
    first, second = open_task(study).start(LINK), open_task(study)
    expect(first.page.locator("#stage")).to_contain_class("is-over")
    first.page.wait_for_load_state("networkidle")
    second.page.add_init_script(COUNT_FRAMES)
    second.start(LINK)
    expect(second.page.locator("#stage")).to_contain_class("is-over")
    assert second.page.evaluate("nFrames") == 0
    expect(second.page.get_by_text("already shown in another window")).to_be_visible()
    second.answer(1, 2)
    second.wait_for_trial(2)
    expect(second.page.locator("#stage")).to_contain_class("is-over")
    assert second.page.evaluate("nFrames") > 0
    second.answer(2, 3)
    expect(second.thanks).to_be_visible()
    assert study.answers.order_by("trial").first().shown_ms == 300


def test_a_second_browser_gets_the_time_that_the_first_left_and_then_the_first_gets_none(researcher, open_task):
    study = researcher.launch(viewing_ms=100_000)
    trial = Trial.objects.filter(pk=(first := open_task(study).start(LINK)).wait_for_trial(1))
    wait_until(lambda: trial.get().shown_ms == 100_000)
    first.page.wait_for_load_state("networkidle")
    first.page.goto("about:blank")
    wait_until(lambda: trial.get().shown_ms < 100_000)
    second = open_task(study).start(LINK)
    wait_until(lambda: trial.get().shown_ms == 100_000)
    expect(second.page.locator(".tile img").first).to_be_visible()
    first.open(LINK)
    expect(first.page.locator("#stage")).to_contain_class("is-over")


def test_enter_moves_on_in_a_questionnaire_and_a_reload_keeps_what_was_typed(researcher, open_task):
    page = (task := open_task(researcher.launch(questionnaire=QUESTIONS)).start()).page
    page.get_by_label("Years").fill("31")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Left", exact=True)).to_be_focused()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    page.keyboard.type("Half a\nthought")
    page.reload()
    expect(page.get_by_label("Note")).to_have_value("Half a\nthought")
    with page.expect_response("**/questionnaire/"):
        press(page, "Send")
    task.wait_for_trial(1)
    assert Profile.objects.get().values == {"age": "31", "hand": "Right", "note": "Half a\nthought"}
    page.wait_for_function("() => !JSON.stringify(localStorage).includes('thought')")


def test_a_wrong_number_is_still_refused_after_a_reload_and_stopping_forgets_it(researcher, open_task):
    page = open_task(researcher.launch(questionnaire=QUESTIONS)).start().page
    page.get_by_label("Years").fill("thirty")
    page.reload()
    expect(page.locator("input:invalid:visible")).to_have_value("thirty")
    press(page, "Stop")
    press(page, "Stop now")
    expect(page.get_by_text("You stopped early")).to_be_visible()
    assert "thirty" not in page.evaluate("JSON.stringify(localStorage)")


def test_a_second_browser_says_where_the_receipt_is(researcher, open_task):
    first = open_task(study := researcher.launch(trials_per_annotator=1)).start(LINK)
    first.wait_for_trial(1)
    (second := open_task(study).start(LINK)).answer(1, 2)
    explanation = "browser where you started"
    expect(second.page.locator("[data-screen=end]").get_by_text(explanation)).to_be_visible()
    first.page.reload()
    expect(first.page.locator("[data-screen=end] code")).to_be_visible()
    expect(first.page.locator("[data-screen=end]").get_by_text(explanation)).to_be_hidden()


@pytest.mark.parametrize("n_screens_passed", [0, 1])
def test_one_can_stop_at_the_briefing_and_at_the_comprehension_check(researcher, open_task, n_screens_passed):
    conditions = [{"name": name, "question": name, "instructions": name} for name in ("Hue", "Size")]
    study = researcher.launch(conditions=conditions, comprehension_question="What?", comprehension_options=["A", "B"])
    page = open_task(study).start().page
    if n_screens_passed:
        press(page, "Continue")
        expect(page.get_by_text("What?")).to_be_visible()
    press(page, "Stop")
    press(page, "Stop now")
    expect(page.get_by_text("You stopped early")).to_be_visible()
    assert study.annotators.get().ending == "stopped"


def test_the_page_of_a_paused_study_enrols_nobody_without_consent(researcher, open_task):
    Volunteer(study := researcher.launch(), external_id="p1").answer()
    researcher.post(route(study, "pause/"))
    posts, page = [], (task := open_task(study)).page
    page.on("request", lambda request: "annotators" in request.url and posts.append(request.url))
    task.open(LINK)
    press(page, "I took part before")
    researcher.post(route(study, "reopen/"))
    assert posts == []
    press(page, "I agree, start")
    expect(task.confirm).to_be_enabled()
    assert study.annotators.count() == 1
