from playwright.sync_api import expect

from tests.analysis.test_feature_tables import ANSWERS, TABLE
from tests.analysis.test_features import work


def test_a_table_of_features_is_uploaded_and_then_places_new_items(researcher, dashboard):
    study, page = researcher.import_table(ANSWERS), dashboard
    file = {"name": "sizes.csv", "mimeType": "text/csv", "buffer": TABLE.to_csv().encode()}
    page.goto(f"/studies/{study.slug}/results/advanced/")
    page.get_by_label("Table of features").set_input_files(file)
    expect(page.get_by_label("Use item features from sizes.csv")).to_be_checked()
    work()
    page.get_by_role("link", name="Results", exact=True).click()

    page.get_by_role("link", name="Place new items").click()
    page.get_by_label("Table of new items").set_input_files(file)
    expect(page.get_by_text("Added 4 new items. Skipped thing 0.")).to_be_visible()
    expect(page.locator("datalist option")).to_have_count(20, timeout=30_000)
    page.get_by_label("Find").fill("thing 19")
    expect(page.get_by_text("Nearest to thing 19, whose place is predicted")).to_be_visible()

    page.get_by_text("Remove new items").click()
    page.get_by_role("button", name="Remove all").click()
    expect(page.locator("datalist option")).to_have_count(16)
