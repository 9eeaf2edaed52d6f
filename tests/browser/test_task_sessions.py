"""Returning for a later session, and doing every condition in blocks."""

from datetime import UTC, datetime

from playwright.sync_api import expect

from crowd.studies.texts import list_defaults, list_untranslated
from tests.browser.test_task_returning import press
from tests.people import Volunteer

SESSIONS = [{"name": "before"}, {"name": "after", "min_gap_hours": 24}]
CONDITIONS = [
    {"name": name, "question": f"By {name}?", "instructions": f"Mind the {name}."} for name in ("form", "hue")
]


def test_a_volunteer_returns_by_their_personal_link_and_not_before_it_is_time(researcher, open_task):
    exits = {"completed": "ONE", "completed_2": "TWO"}
    study = researcher.launch(sessions=SESSIONS, trials_per_annotator=1, exits=exits)
    page = (task := open_task(study, timezone_id="Asia/Tokyo").start()).page
    task.answer(1, 2)
    link = page.get_by_role("link", name="session=after").get_attribute("href")
    for query, message in (("?session=after", "open the personal link"), ("?session=later", "does not have")):
        task.open(query)
        expect(page.get_by_role("alert")).to_contain_text(message)
        expect(page.get_by_role("button", name="I agree")).to_be_disabled()
    task.start("?session=after&external_id=stranger")
    expect(page.get_by_text("no finished session “before”")).to_be_visible()

    study.annotators.update(ended_at=datetime(2100, 3, 1, 10, 0, 1, tzinfo=UTC))
    page.goto(link)
    press(page, "I agree, start")
    expect(page.locator("#end-text")).to_contain_text("March 2, 2100 at 7:01")
    expect(page.locator("#exit-code")).to_be_hidden()

    study.annotators.update(ended_at=datetime(2020, 1, 1, tzinfo=UTC))
    page.reload()
    press(page, "I agree, start")
    task.answer(1, -2)
    expect(page.locator("#exit-code")).to_contain_text("TWO")
    expect(page.locator("#next-session")).to_be_hidden()
    task.open()
    expect(page.locator("#exit-code")).to_contain_text("ONE")
    assert task.list_stored("annotator__number", "annotator__session") == [(1, 1, 2), (1, 2, -2)]


def test_the_lab_asks_for_the_id_in_a_later_session(researcher, open_task):
    study = researcher.launch(sessions=[{"name": "before"}, {"name": "after"}], trials_per_annotator=1)
    Volunteer(study, external_id="p1").finish()
    page = (task := open_task(study)).page
    task.open("?session=after&lab=1")
    page.get_by_label("Participant id").fill("p7")
    press(page, "I agree, start")
    press(page, "Start the next participant")
    expect(page.get_by_text("Session 2 of 2")).to_be_visible()
    page.get_by_label("Participant id").fill("p1")
    assert page.evaluate("localStorage.length") == 0
    press(page, "I agree, start")
    task.wait_for_trial(1)
    assert study.annotators.get(session=2).external_id == "p1"


def test_each_block_has_its_own_wording_and_a_reload_does_not_restart_the_break(researcher, open_task):
    study = researcher.launch(conditions=CONDITIONS, assignment="within", break_seconds=600, trials_per_annotator=1)
    page = (task := open_task(study)).page
    page.clock.install()
    task.start("?condition=none")
    expect(page.get_by_role("heading", name="Part 1 of 2")).to_be_visible()
    first = study.annotators.get().condition
    second = study.conditions.exclude(pk=first.pk).get()
    expect(page.locator("#block-question")).to_have_text(first.question)
    press(page, "Continue")
    task.answer(1, 2)
    expect(page.get_by_role("heading", name="Part 2 of 2")).to_be_visible()
    page.clock.fast_forward("07:00")
    page.reload()
    expect(page.get_by_role("timer")).to_contain_text("in 2:5")
    expect(page.get_by_role("button", name="Continue")).to_be_disabled()
    page.clock.fast_forward("03:00")
    press(page, "Continue")
    expect(page.locator("#question")).to_have_text(second.question)
    press(page, "Instructions")
    expect(page.get_by_role("dialog")).to_contain_text(second.instructions)
    page.keyboard.press("Escape")
    task.answer(2, -2)
    expect(task.thanks).to_be_visible()
    assert task.list_stored("condition") == [(first.pk, 2), (second.pk, -2)]


def test_a_preview_shows_the_blocks_and_keeps_the_question_during_an_attention_check(researcher, dashboard):
    fields = {"conditions": CONDITIONS, "assignment": "within", "n_attention_checks": 1, "task": "choice"}
    study = researcher.draft(4, sessions=SESSIONS, **fields)
    researcher.put(f"/api/v1/studies/{study.slug}/calibration/", [])
    dashboard.goto(f"/studies/{study.slug}/preview/")
    for name in ("I agree, start", "Continue"):
        press(dashboard, name)
    for trial in "123":
        expect(dashboard.locator("#stage")).to_have_attribute("data-trial", trial)
        expect(dashboard.locator("#question")).to_have_text("By form?")
        dashboard.wait_for_timeout(500)
        dashboard.locator("button.tile").first.click()
    press(dashboard, "Continue")
    expect(dashboard.locator("#question.instruction")).to_contain_text("By hue?")


def test_a_study_lists_only_the_texts_of_its_own_options(researcher):
    plain = researcher.draft()
    full = researcher.draft(sessions=SESSIONS, conditions=CONDITIONS, assignment="within", full_screen=True)
    keys = {"too_early", "session_link", "block_heading", "full_screen_notice"}
    assert not keys & {*list_defaults(plain), *list_untranslated(plain)}
    assert keys <= {*list_defaults(full)} & {*list_untranslated(full)}
