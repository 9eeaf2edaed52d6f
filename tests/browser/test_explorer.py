"""The explorer in report.html, on maps whose uncertainty is known."""

import json

import numpy as np
import pytest
from playwright.sync_api import expect

from tercet.figures.ellipses import measure_ellipses
from tercet.figures.marks import Marks
from tercet.reports.offline import Section, write_report
from tercet.reports.packing import Nearest
from tests.browser.accessibility import list_violations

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
    page.evaluate("new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)))")
    return json.loads(page.locator("canvas").get_attribute("data-ellipses"))


def test_a_chosen_item_shows_its_own_uncertainty_in_the_chosen_axes(open_page, tmp_path):
    section = make_section(12, np.sqrt([4, 3, 2, 1]))
    (tmp_path / "report.html").write_bytes(write_report("Study", [section], "Methods."))
    (page := open_page(width=360)).add_init_script(WATCH_ELLIPSES)
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.get_by_text("These two of the map's 4 dimensions hold 70% of its variance.")).to_be_visible()
    assert read_ellipses(page) == []

    page.get_by_label("Across").select_option("x4")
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


def test_the_uncertainty_of_two_thousand_items_adds_little_to_the_report():
    section = make_section(2_000, np.ones(8))
    bare = Section("Map", section.marks, maps=section.maps)
    assert len(write_report("Study", [section], "")) - len(write_report("Study", [bare], "")) < 700_000
