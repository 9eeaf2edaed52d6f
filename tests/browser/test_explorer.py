"""The explorer in report.html, on maps whose uncertainty is known."""

import json
from itertools import combinations

import numpy as np
import pytest
from playwright.sync_api import expect
from scipy.spatial.distance import cdist

from tercet.figures.ellipses import measure_ellipses
from tercet.figures.marks import Marks
from tercet.reports.offline import Section, write_report
from tercet.reports.packing import Nearest
from tests.browser.accessibility import list_violations
from tests.files import draw
from tests.system.server import wait_until

WATCH_ELLIPSES = """{
  const context = CanvasRenderingContext2D.prototype;
  const { clearRect, ellipse } = context;
  let drawn = [];
  context.clearRect = function (...box) {
    this.canvas.dataset.ellipses = JSON.stringify((drawn = []));
    clearRect.apply(this, box);
  };
  context.ellipse = function (...shape) {
    drawn.push(shape.slice(2, 5));
    this.canvas.dataset.ellipses = JSON.stringify(drawn);
    ellipse.apply(this, shape);
  };
}"""
# A thumbnail's box is its backing.
WATCH_THUMBNAILS = """{
  const context = CanvasRenderingContext2D.prototype;
  const { clearRect, fillRect } = context;
  context.clearRect = function (...box) {
    window.thumbnails = [];
    clearRect.apply(this, box);
  };
  context.fillRect = function (...box) {
    if (this.fillStyle === "#e4e4e4") window.thumbnails.push(box);
    fillRect.apply(this, box);
  };
}"""
NEXT_FRAME = "new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)))"


def make_section(n_items, spreads):
    rng = np.random.default_rng(0)
    points = rng.normal(size=(n_items, len(spreads)))
    points *= spreads / points.std(axis=0)
    factors = rng.normal(size=(n_items, len(spreads), len(spreads))) / 5
    rows = (np.arange(n_items)[:, None] + np.arange(1, 7)) % n_items
    distances = np.tile(np.linspace(0.2, 0.7, 6), (n_items, 1))
    probabilities = np.tile([0.62, 0.3, 0.08, 0, 0, 0], (n_items, 1))
    return Section(
        "Map",
        Marks([f"n{number}" for number in range(n_items)]),
        maps=points[None],
        covariances=factors @ factors.transpose(0, 2, 1),
        nearest=Nearest(rows, distances, distances - 0.05, distances + 0.1, probabilities),
    )


def read_ellipses(page):
    page.evaluate(NEXT_FRAME)
    return json.loads(page.locator("canvas").get_attribute("data-ellipses"))


def test_a_chosen_item_shows_its_own_uncertainty_in_the_chosen_axes(open_page, tmp_path):
    section = make_section(12, np.sqrt([4, 3, 2, 1]))
    (tmp_path / "report.html").write_bytes(write_report("Study", [section], "Methods."))
    (page := open_page(width=360)).add_init_script(WATCH_ELLIPSES)
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.get_by_text("These two of the map's 4 dimensions hold 70% of its variance.")).to_be_visible()
    assert read_ellipses(page) == []

    page.get_by_label("Across").select_option("Dimension 4")
    page.get_by_label("Find").fill("n5")
    expect(page.get_by_text("hold 40% of its variance")).to_be_visible()
    entries = page.locator(".neighbours li")
    expect(entries.first).to_have_text("n6" + "0.20 (0.15\u20130.30)" + "nearest: 62%")
    expect(entries.last).to_have_text("n11" + "0.70 (0.65\u20130.80)" + "nearest: <1%")
    [[major, minor, angle]] = read_ellipses(page)
    [[true_major, true_minor, degrees]] = measure_ellipses(section.covariances[5:6, [3, 1]][:, :, [3, 1]])
    assert minor / major == pytest.approx(true_minor / true_major, abs=0.01)
    # A canvas counts downwards.
    assert np.degrees(-angle) % 180 == pytest.approx(degrees, abs=0.5)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert list_violations(page) == []


def open_heaps(page, tmp_path, n_items):
    """Three tight clusters, in which every fifth item is at the very same place."""
    points = np.random.default_rng(0).normal(size=(n_items, 2)) * (np.arange(n_items)[:, None] % 5 > 0)
    points += 8 * np.eye(3, 2)[np.arange(n_items) % 3]
    marks = Marks([f"n{number}" for number in range(n_items)], [draw(1, (48, 32))] * n_items)
    (tmp_path / "report.html").write_bytes(write_report("Study", [Section("Map", marks, maps=points[None])], ""))
    page.add_init_script(WATCH_THUMBNAILS)
    page.goto((tmp_path / "report.html").as_uri())
    wait_until(lambda: page.evaluate("window.thumbnails?.length"))


def read_thumbnails(page):
    """Their boxes, which must not overlap."""
    page.evaluate(NEXT_FRAME)
    boxes = np.array(page.evaluate("window.thumbnails"))
    for one, other in combinations(boxes, 2):
        assert (one[:2] + one[2:] <= other[:2]).any() or (other[:2] + other[2:] <= one[:2]).any()
    return boxes


@pytest.mark.parametrize(("n_items", "width"), [(100, 1366), (100, 390), (2_000, 1366)])
def test_thumbnails_never_overlap_grow_with_zoom_and_stay_while_panning(open_page, tmp_path, n_items, width):
    open_heaps(page := open_page(width=width), tmp_path, n_items)
    whole, canvas = read_thumbnails(page), page.locator("canvas")
    assert len(whole) == 100 if n_items == 100 else 10 < len(whole) < 200
    expect(page.get_by_text("zoom in to see more")).to_be_visible(visible=n_items > 100)
    # In a crowd, the chosen item and its neighbours are shown at the cost of others.
    page.get_by_label("Find").fill("n15")
    assert len(read_thumbnails(page)) >= 7
    canvas.press("Escape")
    canvas.press("+")
    zoomed = read_thumbnails(page)
    assert zoomed[0, 2] > 1.15 * whole[0, 2] > 28
    canvas.press("ArrowLeft")
    panned, frame = read_thumbnails(page), canvas.bounding_box()
    moved = zoomed + np.array([60, 0, 0, 0])
    in_view = moved[((moved[:, :2] > 0) & (moved[:, :2] < [frame["width"] - 2, frame["height"] - 2])).all(axis=1)]
    assert len(in_view) > 0
    assert cdist(in_view, panned).min(axis=1).max() < 0.01


def test_the_map_works_by_keyboard_follows_dark_mode_and_lets_the_page_scroll(open_page, tmp_path):
    open_heaps(page := open_page(width=1366), tmp_path, 30)
    canvas, status = page.locator("canvas"), page.get_by_role("status")
    canvas.press("Enter")
    expect(status).to_contain_text("Nearest to n")
    first = status.inner_text()
    canvas.press("ArrowLeft")
    expect(status).not_to_have_text(first)
    card, frame = page.locator(".map-details").bounding_box(), canvas.bounding_box()
    assert frame["y"] < card["y"] < card["y"] + card["height"] < frame["y"] + frame["height"]

    page.evaluate(NEXT_FRAME)
    light = canvas.evaluate("canvas => canvas.toDataURL()")
    page.emulate_media(color_scheme="dark")
    wait_until(lambda: canvas.evaluate("canvas => canvas.toDataURL()") != light)
    assert list_violations(page) == []
    canvas.press("Escape")
    expect(status).to_have_text("")

    page.set_viewport_size({"width": 1366, "height": 400})
    page.mouse.move(600, 350)
    scrolled = page.evaluate("scrollY")
    page.mouse.wheel(0, -100 if scrolled else 100)
    wait_until(lambda: page.evaluate("scrollY") != scrolled)


def test_the_uncertainty_of_two_thousand_items_adds_little_to_the_report():
    section = make_section(2_000, np.ones(8))
    bare = Section("Map", section.marks, maps=section.maps)
    assert len(write_report("Study", [section], "")) - len(write_report("Study", [bare], "")) < 700_000
