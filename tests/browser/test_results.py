import pytest
from playwright.sync_api import expect

from crowd.models import Run
from tests.browser.accessibility import list_violations
from tests.people import Volunteer, judge_by_id


@pytest.fixture
def study(researcher):
    study = researcher.launch(12, n_queries=150, trials_per_annotator=150)
    for _ in range(2):
        Volunteer(study).finish(judge_by_id)
    return study


@pytest.mark.journey
def test_search_neighbours_axes_and_labels_in_linked_maps(dashboard, researcher, study, tmp_path):
    page = dashboard
    for method in ("tspte", "tste"):
        researcher.carry_out(study, method, dimensions=3, seed=0)
    (tmp_path / "labels.csv").write_text("image;half\n" + "".join(f"{n};{'ab'[n // 6]}\n" for n in range(12)))
    page.goto(f"/studies/{study.slug}/images/")
    page.get_by_label("Labels to colour maps by").set_input_files(tmp_path / "labels.csv")
    expect(page.get_by_text("12 items labelled with: half.")).to_be_visible()
    page.get_by_role("link", name="Results", exact=True).click()
    page.get_by_role("link", name="Does confidence help?").click()
    expect(page.locator(".legend li")).to_have_text(["a", "b"])
    page.get_by_label("Find").fill("0.png")
    expect(page.get_by_text("Nearest to 0.png")).to_have_count(2)
    page.locator(".neighbours button").first.click()
    expect(page.get_by_text("Nearest to 1.png")).to_have_count(2)
    page.get_by_label("Up").select_option("Dimension 3")
    page.get_by_text("Download figure").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="PDF").click()
    assert f"colour=half&x=1&y=3&item={study.items.get(name='1.png').pk}&" in download.value.url
    assert download.value.path().read_bytes().startswith(b"%PDF")


def test_a_new_result_keeps_the_search_colours_and_axes(dashboard, researcher, study):
    page = dashboard
    researcher.send_table(
        study, "labels/", "image,half,third\n" + "".join(f"{n},{n // 6},{n // 4}\n" for n in range(12))
    )
    researcher.carry_out(study, "mvte", dimensions=3, maps=1)
    page.goto(f"/studies/{study.slug}/results/ways/mvte/")
    page.get_by_label("Colour by").select_option("third")
    page.get_by_label("Up").select_option("Dimension 3")
    page.get_by_label("Find").fill("4.png")
    researcher.carry_out(study, "mvte", dimensions=3, maps=2)
    expect(page.get_by_text("Nearest to 4.png")).to_have_count(2)
    expect(page.get_by_label("Find")).to_have_value("4.png")
    expect(page.get_by_label("Find")).to_be_focused()
    expect(page.get_by_label("Up")).to_have_value("3")
    expect(page.locator(".map-legend li")).to_have_text(["0", "1", "2"])


def test_the_live_map_keeps_the_readers_choices_while_its_dimensions_change(dashboard, researcher, study):
    def refresh(dimensions):
        run_id = researcher.carry_out(study, dimensions=dimensions)["id"]
        Run.objects.filter(pk=run_id).update(is_automatic=True)
        expect(page.locator(f'[data-shown$="/{run_id}/maps/"]')).to_be_visible()

    page = dashboard
    page.goto(f"/studies/{study.slug}/results/")
    refresh(2)
    expect(page.get_by_label("Up")).to_be_hidden()
    page.get_by_label("Find").fill("4.png")
    refresh(4)
    page.get_by_label("Across").select_option("Dimension 3")
    page.get_by_label("Up").select_option("Dimension 4")
    refresh(3)
    expect(page.get_by_text("These two of the map's 3 dimensions")).to_be_visible()
    assert [page.get_by_label(name).input_value() for name in ("Across", "Up")] == ["3", "2"]
    expect(page.get_by_text("Nearest to 4.png")).to_be_visible()


def test_another_method_is_started_with_its_settings(dashboard, study):
    dashboard.goto(f"/studies/{study.slug}/results/")
    dashboard.get_by_role("link", name="Advanced").click()
    method = dashboard.locator("details", has_text="t-SPTE and t-STE")
    method.locator("summary").click()
    method.get_by_label("Dimensions").fill("3")
    method.get_by_role("button", name="Start run").click()
    expect(dashboard.get_by_role("heading", name="Does confidence help?")).to_be_visible()
    assert [(run.method, run.parameters["dimensions"]) for run in study.runs.order_by("id")] == [
        ("tspte", 3),
        ("tste", 3),
    ]


def test_the_heatmap_gives_each_pair_its_exact_distance(dashboard, researcher, study):
    run = Run.objects.get(pk=researcher.carry_out(study, "distances")["id"])
    result = run.result
    dashboard.goto(f"/runs/{run.pk}/")
    canvas = dashboard.locator("[data-shown] canvas")
    canvas.scroll_into_view_if_needed()
    box = canvas.bounding_box()
    step = (min(box["width"], box["height"]) - 44) / 12
    for row, column in [(row, column) for row in (3, 9) for column in range(12)]:
        dashboard.mouse.move(box["x"] + 44 + (column + 0.5) * step, box["y"] + 44 + (row + 0.5) * step)
        distance = result.distances.values[result.order.values[row], result.order.values[column]]
        expect(dashboard.locator("[data-pair] p")).to_have_text(f"Distance {distance:.2f}; the mean is 1.")


def test_every_result_page_passes_axe_and_fits_its_screen(dashboard, researcher, study):
    for method in ("auto", "tspte", "tste", "mvte", "distances", "trust"):
        researcher.carry_out(study, method, seed=0)
    Run.objects.filter(method="auto").update(is_automatic=True)
    researcher.carry_out(study, "mixture", maps=2)
    with_picture = ["", "distances/", "distances/direct/", "trust/", "confidence/", "ways/", "ways/mvte/"]
    for tail in [*with_picture, "dimensions/", "labels/", "models/", "advanced/", "advanced/history/"]:
        dashboard.set_viewport_size({"width": 1366, "height": 768})
        dashboard.goto(f"/studies/{study.slug}/results/{tail}")
        expect(dashboard.locator("[data-shown]")).to_have_count(int(tail in with_picture))
        assert dashboard.evaluate("document.documentElement.scrollHeight") <= 2 * 768, tail
        dashboard.set_viewport_size({"width": 360, "height": 640})
        assert list_violations(dashboard) == [], tail
        assert dashboard.evaluate("document.documentElement.scrollWidth") == 360, tail


def test_choosing_an_adaptive_study_and_when_it_closes(dashboard, researcher):
    page, study = dashboard, researcher.draft(20)
    page.set_viewport_size({"width": 360, "height": 640})
    page.goto(f"/studies/{study.slug}/launch/")
    page.get_by_text("Item features", exact=True).press("Enter")
    page.get_by_text("What adaptive queries and features save").press("Enter")
    expect(page.get_by_role("row", name="Features about")).to_be_visible()
    with page.expect_navigation():
        page.get_by_label("Use item features").click()
    page.get_by_text("Other designs").press("Enter")
    expect(page.get_by_text("800 answers from 10 annotators")).to_be_visible()
    page.get_by_role("button", name="Use adaptive queries").click()
    expect(page.get_by_text("Item features (on)")).to_be_visible()
    expect(page.get_by_text("The queries are chosen adaptively")).to_be_visible()
    assert list_violations(page) == []
    page.get_by_role("button", name="Launch study").click()
    page.get_by_role("link", name="Set a stopping rule").click()
    page.get_by_label("Close after this many answers").fill("1200")
    assert list_violations(page) == []
    page.get_by_role("button", name="Save").click()
    page.locator(".menu-opener").click()
    page.get_by_role("link", name="Task and wording").click()
    page.get_by_label("Number of queries").fill("900")
    page.get_by_role("button", name="Save").click()
    page.get_by_role("link", name="Collect").click()
    expect(page.get_by_text("0 usable answers of 900 planned")).to_be_visible()
    expect(page.get_by_text("It closes by itself after 1,200 answers")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_the_api_page_loads_only_from_this_site(open_page, live_server):
    page, requested = open_page(), []
    page.on("request", lambda request: requested.append(request.url))
    page.goto("/api/v1/docs/")
    expect(page.get_by_text("Store answers and get trials")).to_be_visible()
    assert all(url.startswith(live_server.url) for url in requested)
