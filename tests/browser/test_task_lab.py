"""One participant after another on one computer, the full screen, pictures and required questions."""

from playwright.sync_api import expect

from crowd.models import Profile
from tests.browser.task_page import ANSWERS_ROUTE
from tests.browser.test_task_returning import QUESTIONS, press
from tests.files import draw
from tests.people import route

NEXT = "Start the next participant"
IS_FULL = "() => Boolean(document.fullscreenElement)"


def test_the_next_participant_starts_only_when_all_is_saved_and_finds_nothing_of_the_last(researcher, open_task):
    study = researcher.launch(trials_per_annotator=1, panel="other", exits={"completed": "C0DE"})
    page = (task := open_task(study).start("?lab=1")).page
    expect(page.get_by_role("alert")).to_contain_text("id is missing")
    page.get_by_label("Participant id").fill("p1")
    press(page, "I agree, start")
    task.wait_for_trial(1)
    page.route(ANSWERS_ROUTE, lambda request: request.abort())
    task.answer(1, 2)
    expect(page.get_by_text("Answers not saved yet: 1").last).to_be_visible()
    expect(page.get_by_role("button", name=NEXT)).to_be_hidden()
    page.unroute(ANSWERS_ROUTE)
    n_pages = page.evaluate("history.length")
    press(page, NEXT)
    expect(page.get_by_label("Participant id")).to_have_value("")
    expect(page.get_by_role("button", name="I agree")).to_be_visible()
    assert page.evaluate("[localStorage.length, history.length]") == [0, n_pages]
    page.get_by_label("Participant id").fill("p2")
    press(page, "I agree, start")
    task.answer(1, -3)
    expect(task.thanks).to_be_visible()
    assert task.list_stored("annotator__external_id") == [("p1", 2), ("p2", -3)]


def test_someone_who_walked_away_is_not_continued_unasked_in_any_tab(researcher, open_task):
    study = researcher.launch(trials_per_annotator=3)
    page = (task := open_task(study).start("?lab=1")).page
    task.answer(1, 2)
    task.wait_for_trial(2)
    (other := page.context.new_page()).goto(page.url)
    expect(other.get_by_role("heading", name="Someone has started on this computer")).to_be_visible()
    for name in ("Stop", "Stop now", NEXT):
        press(other, name)
    for tab in (other, page):
        expect(tab.get_by_role("button", name="I agree")).to_be_visible()
    press(page, "I agree, start")
    task.wait_for_trial(1)
    assert list(study.annotators.order_by("number").values_list("ending", "n_answers")) == [("stopped", 1), ("", 0)]


def test_the_full_screen_is_offered_again_and_a_refusal_does_no_harm(researcher, open_task):
    study = researcher.launch(trials_per_annotator=2, full_screen=True)
    page = (task := open_task(study).start()).page
    task.wait_for_trial(1)
    assert page.evaluate(IS_FULL)
    page.evaluate("document.exitFullscreen()")
    press(page, "Full screen")
    task.answer(1, 2)
    assert page.evaluate(IS_FULL)
    page.add_init_script("Element.prototype.requestFullscreen = () => Promise.reject(new TypeError())")
    page.reload()
    press(page, "Continue")
    task.answer(2, 2)
    expect(task.thanks).to_be_visible()


def test_required_questions_cannot_be_skipped_but_stopping_leads_to_the_code(researcher, open_task):
    questions = [QUESTIONS[0], QUESTIONS[1] | {"required": True}, QUESTIONS[2] | {"required": True, "when": "after"}]
    study = researcher.launch(trials_per_annotator=1, questionnaire=questions, exits={"completed": "C0DE"})
    page = (task := open_task(study).start()).page
    press(page, "Send")
    expect(page.get_by_label("Left", exact=True).first).to_be_focused()
    for untrue in ("Skip these", "No answer", "leave out any"):
        expect(page.get_by_text(untrue)).to_have_count(0)
    page.get_by_role("radio", name="Left").check()
    press(page, "Send")
    task.answer(1, 2)
    page.get_by_label("Note").fill("  ")
    press(page, "Send")
    expect(page.get_by_label("Note")).to_have_js_property("validationMessage", "Please answer this question.")
    press(page, "Stop without answering")
    expect(page.get_by_text("C0DE")).to_be_visible()
    page.reload()
    expect(page.get_by_text("All your answers are saved.")).to_be_visible()
    assert (study.annotators.get().ending, Profile.objects.get().values) == ("completed", {"hand": "Left"})


def test_an_uploaded_picture_is_shown_and_the_rest_stays_text(researcher, dashboard, open_task):
    study = researcher.draft(4)
    dashboard.goto(f"/studies/{study.slug}/settings/")
    dashboard.get_by_role("textbox", name="Instructions").fill("Look at <b>this</b>:")
    dashboard.get_by_text("Pictures in the instructions").click()
    dashboard.get_by_label("Add pictures").set_input_files(
        {"name": "é #1.png", "mimeType": "image/png", "buffer": draw(1)}
    )
    press(dashboard, "Insert é #1.png")
    dashboard.keyboard.type("a lute")
    press(dashboard, "Save")
    expect(dashboard.locator("#messages").get_by_text("Settings saved.")).to_be_visible()
    assert researcher.post(route(study, "launch/")).status_code == 200
    (task := open_task(study)).open()
    expect(task.page.get_by_text("Look at <b>this</b>:").first).to_be_visible()
    expect(task.page.get_by_role("img", name="a lute")).not_to_have_js_property("naturalWidth", 0)
