from playwright.sync_api import expect

from crowd.models import Study


def test_rehearsing_registering_and_repeating_a_draft(dashboard, researcher):
    study, page = researcher.draft(6, n_queries=10, answers_per_query=2), dashboard
    page.goto(f"/studies/{study.slug}/launch/")
    page.get_by_text("Rehearse, pilot or preregister first").click()
    page.get_by_role("button", name="Rehearse").dblclick()
    expect(page.get_by_text("This is a rehearsal.")).to_be_visible(timeout=30_000)
    assert page.url.endswith(f"/studies/{study.rehearsals.get().slug}/results/")

    page.get_by_role("link", name="Back to the real study").click()
    page.get_by_role("link", name="preregistration text").click()
    page.get_by_role("button", name="I have registered this text").click()
    expect(page.get_by_text("Marked as registered")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("link", name="study file").click()

    page.goto("/")
    page.get_by_role("link", name="Open a study file").click()
    page.get_by_label("Study file").set_input_files({"name": "a.zip", "mimeType": "text/plain", "buffer": b"text"})
    expect(page.get_by_role("status")).to_contain_text("This is not a study file.")
    page.get_by_label("Study file").set_input_files(download.value.path())
    page.wait_for_url("**/images/")
    twin = Study.objects.latest("id")
    assert twin.slug in page.url
    assert researcher.download(twin, "queries.csv") == researcher.download(study, "queries.csv")
