"""The page on what a plan would buy."""

from playwright.sync_api import expect

from tests.browser.test_every_page import list_faults


def test_a_researcher_states_a_change_and_reads_its_power(researcher, dashboard):
    study = researcher.draft(20, conditions=[{"name": "colour"}, {"name": "shape"}], hourly_pay=12, currency="EUR")
    dashboard.goto(f"/studies/{study.slug}/launch/")
    dashboard.get_by_role("link", name="What accuracy and power would this plan buy?").click()
    expect(dashboard.get_by_role("img", name="Expected accuracy against cost")).to_be_visible()
    verdict = dashboard.locator("#power strong")
    usual = verdict.inner_text()
    dashboard.get_by_label("Change in their distances").fill("10")
    dashboard.get_by_role("button", name="Update").click()
    expect(verdict).not_to_have_text(usual)
    assert not list_faults(dashboard, "outlook", dashboard.url.removesuffix("#power"))
