from crowd.models import Study
from tests.files import draw


def test_someone_who_is_logged_in_can_try_out_creating_a_study(dashboard):
    dashboard.goto("/api/v1/docs/")
    dashboard.get_by_text("Create a draft", exact=True).click()
    dashboard.get_by_role("button", name="Try it out").click()
    for _ in range(2):
        with dashboard.expect_response("**/api/v1/studies/") as reply:
            dashboard.get_by_role("button", name="Execute").click()
        assert reply.value.status == 201
    assert Study.objects.count() == 2


def test_an_image_that_is_uploaded_from_the_page_keeps_its_name(dashboard, researcher):
    study = researcher.draft()
    dashboard.goto("/api/v1/docs/")
    upload = dashboard.locator("#operations-studies-studies_items_create")
    upload.locator(".opblock-summary-control").click()
    upload.get_by_role("button", name="Try it out").click()
    upload.get_by_placeholder("slug").fill(study.slug)
    upload.locator("input[type=file]").set_input_files({"name": "a.png", "mimeType": "image/png", "buffer": draw(1)})
    with dashboard.expect_response("**/items/") as reply:
        upload.get_by_role("button", name="Execute").click()
    assert [item["name"] for item in reply.value.json()["items"]] == ["a.png"], reply.value.json()
