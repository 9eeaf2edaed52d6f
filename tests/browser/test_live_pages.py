"""A page that stays open shows what is true now, or says that it cannot."""

from playwright.sync_api import expect

from crowd.analysis.execution import execute_run
from crowd.analysis.recovery import refresh_all_maps
from tests.people import Volunteer, judge_by_id, route


def test_the_overview_says_when_it_cannot_refresh_and_drops_a_map_without_answers(dashboard, researcher):
    page, study = dashboard, researcher.launch(10, n_queries=60)
    Volunteer(study).finish(judge_by_id)
    refresh_all_maps()
    execute_run(study.runs.get().pk, "worker")
    page.goto(study.get_absolute_url())
    expect(page.get_by_text("Up to date")).to_be_visible()

    page.context.set_offline(True)
    expect(page.get_by_text("The server cannot be reached")).to_be_visible()
    expect(page.get_by_text("Up to date")).to_be_hidden()
    expect(page.locator("canvas")).to_be_visible()

    researcher.patch(route(study, "annotators/1/"), {"override": "exclude"})
    page.context.set_offline(False)
    expect(page.get_by_text("no usable answers are left")).to_be_visible()
    expect(page.locator("canvas")).to_be_hidden()
    expect(page.get_by_text("The server cannot be reached")).to_be_hidden()

    page.context.clear_cookies()
    expect(page.get_by_text("You are logged out")).to_be_visible()


def test_the_overview_of_a_deleted_study_no_longer_says_that_it_is_open(dashboard, researcher):
    page, study = dashboard, researcher.launch()
    page.goto(study.get_absolute_url())
    expect(page.locator(".badge", has_text="Open")).to_be_visible()
    researcher.delete(route(study, f"?confirm={study.slug}"))
    expect(page.get_by_text("This study was deleted")).to_be_visible()
    expect(page.locator(".badge", has_text="Open")).to_be_hidden()
    expect(page.get_by_role("button", name="Pause")).to_be_hidden()


def test_annotators_appear_as_they_join_with_their_buttons_in_view(dashboard, researcher):
    page, study = (
        dashboard,
        researcher.launch(10, calibrated=True, n_attention_checks=1, n_repeats=1, trials_per_annotator=30),
    )
    page.set_viewport_size({"width": 1920, "height": 1080})
    page.goto(f"/studies/{study.slug}/people/?measures=all")
    expect(page.get_by_text("Nobody has joined yet")).to_be_visible()
    Volunteer(study).calibrate(3).finish(judge_by_id)
    Volunteer(study).calibrate().finish(judge_by_id)
    researcher.patch(route(study, "annotators/2/"), {"override": "keep"})
    researcher.carry_out(study, "annotators")
    expect(page.get_by_role("columnheader", name="Repeats")).to_be_visible()
    page.get_by_role("row", name="A0001").get_by_role("rowheader").scroll_into_view_if_needed()
    expect(page.get_by_role("button", name="Keep A0001")).to_be_in_viewport(ratio=1)


def test_the_focus_stays_with_its_run_when_a_newer_one_comes_above(dashboard, researcher):
    page, study = dashboard, researcher.launch(10, n_queries=60)
    Volunteer(study).finish(judge_by_id)
    first = researcher.post(route(study, "runs/"), {"method": "tspte"}).json()["id"]
    page.goto(f"/studies/{study.slug}/results/advanced/history/")
    page.get_by_role("button", name="Cancel").focus()
    researcher.post(route(study, "runs/"), {"method": "tste"})
    expect(page.get_by_role("button", name="Cancel")).to_have_count(2)
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Cancel")).to_have_count(1)
    assert study.runs.get(status="cancelled").pk == first

    page.get_by_role("button", name="Cancel").focus()
    execute_run(study.runs.get(status="queued").pk, "worker")
    expect(page.get_by_role("button", name="Cancel")).to_have_count(0)
    expect(page.locator("button:focus")).to_have_count(0)
