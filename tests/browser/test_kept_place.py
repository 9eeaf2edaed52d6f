from playwright.sync_api import expect

from crowd.models import Collection
from tests.files import parse_csv


def log_in(page):
    page.get_by_label("Username").fill("owner")
    page.get_by_label("Password").fill("a long password")
    page.get_by_role("button", name="Log in").click()


def test_an_action_keeps_the_readers_place_even_through_a_confirmation(dashboard, researcher):
    page, study = dashboard, researcher.draft(30)
    researcher.send_table(study, "queries/", "0,1,2\n26,1,2\n")
    page.set_viewport_size({"width": 360, "height": 640})
    page.goto(f"/studies/{study.slug}/images/")
    page.get_by_role("button", name="Remove 26.png").click()
    page.get_by_role("button", name="Remove the image").click()
    expect(page.get_by_role("link", name="25.png")).to_be_in_viewport()
    expect(page.locator("#messages")).to_contain_text("Removed 26.png and 1 query of your own list.")


def test_what_was_typed_outlasts_an_expired_login(dashboard, researcher):
    page, study = dashboard, researcher.draft()
    page.goto(f"/studies/{study.slug}/consent/")
    page.get_by_label("Debrief").fill("An hour's work")
    page.context.clear_cookies(name="tercet_session")
    page.get_by_role("button", name="Save").click()
    Collection.objects.update(consent="Newer wording")
    log_in(page)
    expect(page.get_by_label("Debrief")).to_have_value("An hour's work")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#messages")).to_contain_text("Settings saved.")
    assert Collection.objects.values_list("debrief", "consent").get() == ("An hour's work", "Newer wording")


def test_what_was_typed_outlasts_an_expired_form(dashboard, researcher):
    dashboard.goto(f"/studies/{researcher.draft().slug}/consent/")
    dashboard.get_by_label("Debrief").fill("An hour's work")
    dashboard.context.clear_cookies(name="tercet_csrf")
    dashboard.get_by_role("button", name="Save").click()
    dashboard.get_by_role("link", name="Open the page anew").click()
    expect(dashboard.get_by_label("Debrief")).to_have_value("An hour's work")


def test_a_download_starts_after_logging_in(open_page, researcher):
    page = open_page()
    page.goto(f"/api/v1/studies/{researcher.launch().slug}/items.csv")
    with page.expect_download() as download:
        log_in(page)
    assert len(parse_csv(download.value.path().read_bytes())) == 6
