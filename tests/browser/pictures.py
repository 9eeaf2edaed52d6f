"""Takes the manual's pictures again, from the demo and the simulated hues. Run it with `make pictures`."""

import io
from pathlib import Path

from PIL import Image
from playwright.sync_api import expect

import tercet
from crowd.demo.drawings import draw_all
from tests.system.server import finish_run, start_run, wait_until

DOCS = Path(__file__).parents[2] / "docs"
PASSWORD = "a long password"
SHARPNESS = 1.5
MAX_WIDTH = 1600
MARGIN = 6


def save(name, png):
    """With a palette, which makes a screenshot a third of the size."""
    image = Image.open(io.BytesIO(png)).convert("RGB")
    image.thumbnail((MAX_WIDTH, image.height), Image.Resampling.LANCZOS)
    reduced = image.quantize(method=Image.Quantize.MAXCOVERAGE, kmeans=3, dither=Image.Dither.NONE)
    reduced.save(DOCS / "images" / f"{name}.png", optimize=True)


def save_part(name, page, selector):
    page.wait_for_load_state("networkidle")
    page.evaluate("scrollTo(0, 0)")
    box = page.locator(selector).bounding_box()
    corner = {axis: box[axis] - MARGIN for axis in ("x", "y")}
    size = {side: box[side] + 2 * MARGIN for side in ("width", "height")}
    save(name, page.screenshot(full_page=True, clip=corner | size))


def test_the_demo(make_server, browser):
    server = make_server("demo", on_postgres=False, is_new=True)
    server.environment["DJANGO_SUPERUSER_PASSWORD"] = PASSWORD
    researcher = server.start("--demo").add_researcher()
    page = browser.new_page(base_url=server.url, device_scale_factor=SHARPNESS)
    page.goto("/")
    page.get_by_label("Username").fill("researcher")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Log in").click()
    expect(page.get_by_role("heading", name="Studies")).to_be_visible()

    take_collect(page)
    take_trial(page)
    researcher.post("studies/demo/close/").raise_for_status()
    wait_until(lambda: not researcher.get("studies/demo/reported/").json()["renewing"], seconds=600)
    take_results(page)
    take_models(researcher)


def take_collect(page):
    page.set_viewport_size({"width": 1100, "height": 760})
    page.goto("/studies/demo/")
    expect(page.get_by_text("Up to date")).to_be_visible()
    save_part("collect", page, ".collect")


def take_trial(page):
    page.set_viewport_size({"width": 760, "height": 620})
    page.goto("/s/demo/")
    page.get_by_role("button", name="I agree").click()
    # Calibration shows one item twice, so it is answered until three different ones come.
    confirm, items = page.get_by_role("button", name="Confirm"), page.locator("#stage img")
    for number in range(1, 20):
        expect(page.locator("#count")).to_contain_text(f"{number} of")
        expect(confirm).to_be_enabled()
        target, left, right = (item.get_attribute("src") for item in items.all())
        for _ in range(3):
            page.get_by_role("slider").press("ArrowLeft" if left == target else "ArrowRight")
        if target not in (left, right):
            break
        confirm.click()
    save("trial", page.screenshot())


def take_results(page):
    page.set_viewport_size({"width": 860, "height": 800})
    page.goto("/studies/demo/results/")
    expect(page.locator(".map canvas")).to_be_visible()
    save_part("map", page, ".map-stage")

    page.set_viewport_size({"width": 1240, "height": 760})
    page.reload()
    page.get_by_label("Find").fill("magenta-flower.png")
    expect(page.locator(".neighbours li")).to_have_count(6)
    save_part("neighbours", page, ".map-stage")

    page.set_viewport_size({"width": 960, "height": 760})
    save_part("questions", page, ".questions")


def take_models(researcher):
    models = {"shape and colour": (0, 1), "colour": (0,), "shape": (1,)}
    for name, axes in models.items():
        rows = [["name", *(f"x{axis}" for axis in axes)]]
        rows += [[drawing.name, *(f"{drawing.position[axis]:.1f}" for axis in axes)] for drawing in draw_all()]
        table = "\n".join(map(",".join, rows)).encode()
        researcher.post("studies/demo/models/", files={"file": (f"{name}.csv", table)}).raise_for_status()
    run = finish_run(researcher, start_run(researcher, method="models"))
    save("models", researcher.get(f"runs/{run['id']}/findings/models.png").raise_for_status().content)


def test_the_notebook():
    figure = tercet.fit(tercet.read(DOCS / "examples" / "simulated-hues.csv", task="odd_one_out"), regions=True).plot()
    figure.axes[0].set_title("Twelve hues, from simulated answers", loc="left")
    figure.savefig(png := io.BytesIO(), dpi=110)
    save("hues", png.getvalue())
