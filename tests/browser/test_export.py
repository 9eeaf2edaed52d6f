"""Export follows the ticks and the results without a reload. The answers are simulated."""

from playwright.sync_api import expect

from tests.browser.accessibility import list_violations
from tests.people import route
from tests.web.test_export import write_answers


def test_a_tick_changes_the_text_and_the_figures_and_outlasts_a_new_result(dashboard, researcher):
    page, study = dashboard, researcher.import_table(write_answers())
    for method in ("soe", "ckl"):
        researcher.carry_out(study, method, answers="single")
    page.goto(f"/studies/{study.slug}/export/")
    text, tick = page.get_by_role("group", name="Methods text"), page.get_by_role("checkbox", name="SOE")
    expect(text).not_to_contain_text("soft ordinal")

    tick.press("Space")
    expect(text).to_contain_text("soft ordinal")
    expect(tick).to_be_focused()
    page.get_by_role("radio", name="SOE").check()
    expect(page.get_by_alt_text("A preview of the chosen figure")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("button", name="PDF").click()
    assert download.value.suggested_filename == "soe.pdf"
    assert download.value.path().read_bytes().startswith(b"%PDF")
    assert list_violations(page) == []

    researcher.patch(route(study, "annotators/1/"), {"override": "exclude"})
    expect(text).to_contain_text("[Out of date, so not described here: SOE, CKL.]")
    researcher.carry_out(study, "soe", answers="single")
    expect(text).to_contain_text("to 252 single answers")
    expect(tick).to_be_checked()
    expect(page.get_by_role("radio", name="SOE")).to_be_checked()
