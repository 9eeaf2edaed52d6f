"""An answer, a withdrawal or a second annotator comes only from what the person chose."""

import pytest
from playwright.sync_api import expect

from crowd.models import Answer
from tests.browser.task_page import ANSWERS_ROUTE, TaskPage
from tests.browser.test_task_network import BLOCK_STORAGE
from tests.people import Volunteer, route

QUIZ = {"comprehension_question": "What do you compare?", "comprehension_options": ["Images", "Words"]}
GERMAN = {"instructions": "Anleitung anzeigen", "stop": "Teilnahme beenden", "count": "Frage {n} von {total}"}
# The page's clock stands still, so that two presses are a double press however busy the machine is.
STOP_CLOCK = "() => { const now = performance.now(); performance.now = () => now }"
START_CLOCK = "() => { delete performance.now }"


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def heading(page, name):
    return page.get_by_role("heading", name=name)


def find_centre(control):
    control.click(trial=True)
    box = control.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def open_second_tab(task):
    (page := task.page.context.new_page()).goto(f"/s/{task.study.slug}/")
    return TaskPage(page, task.study)


@pytest.mark.parametrize("way", ["tap", "Enter"])
def test_a_double_press_that_ends_the_practice_answers_nothing(researcher, open_task, way):
    task = open_task(researcher.launch(has_practice=True), width=360, height=640, has_touch=True).start()
    page = task.page
    for number, step in [(1, -5), (2, 2)]:
        task.answer(number, step)
        button(page, "Continue").click()
    page.reload()
    task.answer(3, 0)
    go_on, confirm = find_centre(button(page, "Continue")), task.confirm.bounding_box()
    page.keyboard.press("Shift")
    page.evaluate(STOP_CLOCK)
    page.touchscreen.tap(*go_on) if way == "tap" else page.keyboard.press("Enter")
    task.wait_for_trial(1)
    page.touchscreen.tap(confirm["x"] + 20, confirm["y"] + 20) if way == "tap" else page.keyboard.press("Enter")
    page.evaluate(START_CLOCK)
    with page.expect_response(ANSWERS_ROUTE):
        task.answer(1, 4)
    assert task.list_stored() == [4]


def test_a_press_that_began_before_a_trial_does_not_answer_it(researcher, open_task):
    first = open_task(researcher.launch()).start()
    first.wait_for_trial(1)
    second = open_second_tab(first)
    second.page.mouse.move(*find_centre(second.confirm))
    second.page.mouse.down()
    first.answer(1, 2)
    trial = second.wait_for_trial(2)
    second.page.evaluate("() => { const now = performance.now.bind(performance); performance.now = () => now() + 900 }")
    second.page.mouse.up()
    assert second.wait_for_trial(2) == trial


def test_a_double_enter_does_not_withdraw(researcher, open_task):
    task = open_task(researcher.launch(trials_per_annotator=1)).start()
    task.answer(1, 2)
    expect(task.thanks).to_be_visible()
    button(task.page, "Withdraw my answers").focus()
    requests = []
    task.page.on("request", lambda request: requests.append(request.url))
    for _ in range(3):
        task.page.keyboard.press("Enter")
    button(task.page, "Cancel").click()
    assert (task.list_stored(), [url for url in requests if "withdraw" in url]) == ([2], [])


def test_two_tabs_are_one_annotator_and_follow_each_other(researcher, open_task):
    first = open_task(researcher.launch())
    first.page.goto(f"/s/{first.study.slug}/")
    second = open_second_tab(first)
    button(first.page, "I agree, start").click()
    # As if the second tab had been pressed before it heard of the first.
    first.wait_for_trial(1)
    with second.page.expect_response("**/annotators/"):
        second.page.locator("#consent").dispatch_event("click")
    first.answer(1, 1)
    second.answer(2, 2)
    first.wait_for_trial(3)
    assert first.study.annotators.count() == 1


def test_an_answer_that_another_browser_gave_first_is_not_dropped_silently(researcher, open_task):
    task = open_task(researcher.launch()).start("?external_id=p1")
    task.wait_for_trial(1)
    Volunteer(task.study, external_id="p1").answer(-3)
    task.answer(1, 3)
    expect(task.page.locator("#unsaved")).to_contain_text("already answered")
    assert task.list_stored() == [-3]


def test_a_receipt_from_another_study_names_it_before_deleting(researcher, open_task):
    receipt = Volunteer(researcher.launch(title="Cats")).finish().joined.json()["receipt"]
    task = open_task(researcher.launch(title="Dogs", trials_per_annotator=1)).start()
    task.answer(1, 2)
    button(page := task.page, "Withdraw my answers").click()
    page.get_by_label("Receipt code").fill(receipt)
    button(page, "Delete my answers").click()
    expect(page.get_by_role("alert")).to_contain_text("another study, “Cats”")
    assert Answer.objects.count() > 1
    button(page, "Delete my answers").click()
    expect(page.get_by_role("alert")).to_contain_text("deleted from “Cats”")
    button(page, "Cancel").click()
    expect(task.thanks).to_be_visible()
    assert Answer.objects.get().condition.study == task.study


def test_declining_keeps_earlier_answers_and_offers_to_withdraw_them(researcher, open_page):
    study = researcher.launch(panel="other", exits={"completed": "DONE", "no_consent": "N0PE"})
    Volunteer(study, external_id="p1").answer()
    (page := open_page()).goto(f"/s/{study.slug}/?external_id=p1")
    button(page, "I do not agree").click()
    expect(page.get_by_text("stored from this visit")).to_be_visible()
    expect(button(page, "Withdraw my answers")).to_be_visible()
    assert (Answer.objects.count() > 0, study.annotators.get().ending) == (True, "")


def test_long_texts_fit_a_phone(researcher, open_task):
    study = researcher.launch(texts=GERMAN, instructions="First.\n\n" + "More.\n\n" * 60, trials_per_annotator=100)
    task = open_task(study, width=360, height=640).start()
    expect(task.confirm).to_be_enabled()
    assert task.page.evaluate("document.documentElement.scrollWidth") == 360
    assert task.locate_step(5, offset=0.5)[0] <= 360
    assert (
        min(
            link.bounding_box()[side]
            for link in task.page.locator(".footer button").all()
            for side in ("width", "height")
        )
        >= 44
    )
    button(task.page, "Anleitung anzeigen").click()
    expect(task.page.locator("#instructions").get_by_text("First.")).to_be_in_viewport()


def test_safari_15_can_take_part_and_an_older_browser_is_told(researcher, open_task):
    task = open_task(researcher.launch(trials_per_annotator=1))
    task.page.add_init_script("delete AbortSignal.timeout")
    task.start().answer(1, 2)
    expect(task.thanks).to_be_visible()
    expect(task.page.get_by_text("Safari 15.4")).to_be_hidden()
    task.page.add_init_script("delete window.HTMLDialogElement")
    task.page.reload()
    expect(task.page.get_by_text("Safari 15.4")).to_be_visible()


def test_a_lost_reply_to_the_comprehension_check_is_recovered(researcher, open_task):
    task = open_task(researcher.launch(**QUIZ)).start()
    task.page.route("**/comprehension/", lambda request: (request.fetch(), request.abort()))
    task.page.get_by_label("Words").check()
    button(task.page, "Continue").click()
    expect(task.page.get_by_text("one more try")).to_be_visible()
    task.page.get_by_label("Images", exact=True).check()
    button(task.page, "Continue").click()
    task.wait_for_trial(1)


def test_blocked_storage_and_a_deleted_study_are_explained(researcher, open_task):
    study = researcher.launch()
    answering, arriving = open_task(study).start(), open_task(study).page
    arriving.add_init_script(BLOCK_STORAGE)
    arriving.goto(f"/s/{study.slug}/")
    expect(arriving.get_by_text("does not let this page remember you")).to_be_visible()
    answering.wait_for_trial(1)
    researcher.delete(route(study, f"?confirm={study.slug}"))
    answering.answer(1, 2)
    button(arriving, "I agree, start").click()
    for page in (answering.page, arriving):
        expect(heading(page, "no longer exists")).to_be_visible()


def test_a_volunteer_waits_for_a_held_place_and_then_goes_on(researcher, open_task):
    holder = Volunteer(study := researcher.launch(n_queries=2, answers_per_query=1))
    task = open_task(study)
    task.page.clock.install()
    task.start()
    expect(heading(task.page, "All places are taken right now")).to_be_visible()
    holder.post("/api/v1/stop/")
    task.page.clock.fast_forward(10_000)
    task.wait_for_trial(1)
    assert study.annotators.count() == 2
