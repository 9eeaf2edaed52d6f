import pytest
from playwright.sync_api import expect

from crowd.analysis.closing import close_finished_studies
from crowd.analysis.execution import execute_run
from crowd.analysis.recovery import refresh_all_maps
from crowd.models import Run, Study
from tests.browser.accessibility import list_violations
from tests.browser.drag_and_drop import drop
from tests.files import draw, pack
from tests.people import Volunteer, judge_by_id, name_queries


@pytest.mark.journey
def test_from_a_new_study_to_its_link(dashboard, tmp_path):
    page = dashboard
    page.get_by_role("link", name="New study").click()
    page.get_by_label("Title").fill("Lutes")
    page.get_by_text("Wording and length").click()
    page.get_by_label("Number of queries").fill("50")
    page.get_by_role("button", name="Create").click()
    page.wait_for_load_state()

    (folder := tmp_path / "lutes" / "old").mkdir(parents=True)
    for number in range(130):
        (folder.parent / f"{number}.png").write_bytes(draw(number))
    (folder / "0.png").write_bytes(draw(200))
    (folder / "notes.txt").write_text("hello")
    (tmp_path / "more.zip").write_bytes(pack({"new.png": draw(201), "copy.png": draw(1)}))
    drop(page, folder.parent)
    expect(page.get_by_text("131 images added, 1 not taken.")).to_be_visible(timeout=60_000)
    expect(page.locator("#skipped")).to_contain_text("old/notes.txt: It is not a JPEG")
    page.set_input_files("#files", tmp_path / "more.zip")
    expect(page.locator("#skipped")).to_contain_text("copy.png: It is a duplicate of 1.png.")
    expect(page.get_by_role("heading", name="132 images")).to_be_visible()
    page.get_by_role("button", name="Remove 129.png").click()
    expect(page.get_by_role("heading", name="131 images")).to_be_visible()

    page.get_by_role("link", name="Next: calibration").click()
    page.wait_for_load_state()
    for name in ("1.png", "2.png", "old/0.png"):
        page.get_by_role("button", name=name, exact=True).click()
    page.get_by_role("button", name="Add query").click()
    expect(page.get_by_text("Nobody can fail")).to_be_visible()
    page.get_by_role("button", name="Add obvious queries to reach 11").click()
    page.get_by_role("link", name="Next: launch").click()
    page.get_by_role("button", name="Launch study").click()

    study = Study.objects.get()
    expect(page.get_by_label("Link for volunteers")).to_have_value(page.url.replace("/studies/", "/s/"))
    page.get_by_role("button", name="QR code").click()
    page.get_by_alt_text("QR code of the link").evaluate("image => image.decode()")
    study.refresh_from_db()
    assert (study.state, study.collection.n_queries, study.collection.n_calibration) == ("open", 50, 11)
    assert name_queries(study, kind="calibration")[0] == ("1.png", "2.png", "old/0.png")


@pytest.mark.journey
def test_the_overview_fills_itself_and_the_map_zooms(dashboard, researcher):
    page = dashboard
    study = researcher.launch(10, n_queries=100)
    page.goto(study.get_absolute_url())
    expect(page.get_by_text("The map appears here")).to_be_visible()
    Volunteer(study).finish(judge_by_id)
    refresh_all_maps()
    expect(page.get_by_text("Waiting for a worker")).to_be_visible()
    execute_run(Run.objects.get().pk, "worker")
    expect(page.get_by_text("held-out accuracy").first).to_be_visible()
    expect(page.locator(".explorer[data-shown]")).to_be_visible()
    expect(page.get_by_text("usable answers of 500")).to_contain_text("100 usable")

    def press(name):
        page.get_by_role("button", name=name, exact=True).click()
        page.wait_for_timeout(500)
        return page.locator("canvas").evaluate("canvas => canvas.toDataURL()")

    whole = press("Fit")
    assert press("Zoom in") != whole
    assert press("Fit") == whole
    page.get_by_role("link", name="Explore it in Results").click()
    expect(page.locator(".explorer[data-shown]")).to_be_visible()


def test_an_open_overview_shows_that_the_study_closed_itself(dashboard, researcher):
    study = researcher.launch(trials_per_annotator=3, answer_budget=3)
    dashboard.goto(study.get_absolute_url())
    expect(dashboard.get_by_role("button", name="Pause")).to_be_visible()
    Volunteer(study).finish()
    close_finished_studies()
    expect(dashboard.get_by_text("The study is closed, so nobody can join.")).to_be_visible()
    expect(dashboard.get_by_text("Closed", exact=True)).to_be_visible()
    dashboard.get_by_role("button", name="Reopen").click()
    dashboard.get_by_role("button", name="Remove the limit and reopen").click()
    expect(dashboard.get_by_role("button", name="Pause")).to_be_visible()


@pytest.mark.journey
def test_the_annotator_table_changes_the_rule_and_overrides(dashboard, researcher):
    study = researcher.launch(calibrated=True, trials_per_annotator=5)
    Volunteer(study).calibrate(3).finish()
    dashboard.goto(f"/studies/{study.slug}/people/")
    row = dashboard.get_by_role("row", name="A0001")
    expect(row.get_by_role("cell")).to_contain_text(["Failed calibration", "8 of 11", "5"])
    dashboard.get_by_text("Calibration rule").click()
    dashboard.get_by_label("Wrong answers allowed").fill("3")
    dashboard.get_by_role("button", name="Apply rule").click()
    expect(row).to_contain_text("Kept")
    row.get_by_role("button", name="Exclude").click()
    expect(row).to_contain_text("Excluded by you")
    row.get_by_role("link", name="A0001").click()
    dashboard.get_by_role("button", name="Follow the rule").click()
    expect(dashboard.get_by_text("Passed calibration")).to_be_visible()
    dashboard.get_by_role("link", name="Collect").click()
    dashboard.get_by_role("button", name="Pause").click()
    expect(dashboard.get_by_text("The study is paused")).to_be_visible()


def test_every_page_passes_axe_and_fits_a_phone(dashboard, researcher):
    draft, study = researcher.draft(4), researcher.launch(10, calibrated=True)
    Volunteer(study).calibrate().finish(judge_by_id)
    refresh_all_maps()
    execute_run(Run.objects.get().pk, "worker")
    dashboard.goto(f"/studies/{study.slug}/results/")
    dashboard.get_by_role("button", name="Analyse the answers so far").click()
    expect(dashboard.get_by_text("No worker is running")).to_be_visible()
    urls = [dashboard.url, "/", "/new/", "/login/", "/nowhere/"]
    urls += [f"/studies/{draft.slug}/{tail}/" for tail in ("images", "calibration", "launch", "import", "settings")]
    urls += [f"/studies/{study.slug}/{tail}" for tail in ("", "people/", "results/advanced/history/", "calibration/")]
    dashboard.set_viewport_size({"width": 360, "height": 640})
    for url in urls:
        dashboard.goto(url)
        assert list_violations(dashboard) == [], url
        assert dashboard.evaluate("document.documentElement.scrollWidth") == 360, url
