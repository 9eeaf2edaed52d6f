import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.browser.accessibility import list_violations
from tests.browser.task_page import photograph
from tests.files import encode
from tests.media.uploading import launch

# Measures, in frames and apart from the page's own count, how long each state of the stage lasted.
WATCH_FRAMES = """
window.spans = [];
const look = (now) => {
  const image = document.querySelector(".tile img");
  const state = !image ? "empty" : getComputedStyle(image).visibility;
  if (spans.at(-1)?.[0] !== state) spans.push([state, now]);
};
const frame = (now) => { setTimeout(look, 0, now); requestAnimationFrame(frame); };
requestAnimationFrame(frame);
"""


def test_items_leave_after_the_viewing_time_for_good_and_a_pause_comes_first(researcher, open_task):
    study = researcher.launch(viewing_ms=700, pause_ms=900, trials_per_annotator=2)
    page = (task := open_task(study)).page
    page.add_init_script(WATCH_FRAMES)
    task.start().wait_for_trial(1)
    expect(page.locator("#stage")).to_contain_class("is-over")
    page.reload()
    task.answer(1, 3)
    task.wait_for_trial(2)
    expect(page.locator("#stage")).to_contain_class("is-over")
    task.answer(2, -1)
    expect(task.thanks).to_be_visible()
    states, times = zip(*page.evaluate("spans")[:5], strict=True)
    assert states == ("empty", "hidden", "empty", "visible", "hidden")
    first, second = study.answers.order_by("trial")
    # A busy machine drops frames, and then shows the items for longer.
    assert (min(first.shown_ms, second.shown_ms) >= 690, times[3] - times[2] > 600) == (True, True)
    assert second.shown_ms == pytest.approx(times[4] - times[3], abs=250)


def test_an_early_answer_stores_the_shorter_time(researcher, open_task):
    task = open_task(study := researcher.launch(viewing_ms=100_000, trials_per_annotator=1)).start()
    task.wait_for_trial(1)
    task.page.wait_for_timeout(600)
    task.answer(1, 2)
    expect(task.thanks).to_be_visible()
    assert 300 < (answer := study.answers.get()).shown_ms < answer.response_ms + 300


@pytest.mark.parametrize("colour", ["#000000", "#767676"])
def test_the_background_fills_the_window_and_items_keep_their_largest_size(researcher, open_task, colour):
    task = open_task(researcher.launch(background=colour, max_item_size=120)).start()
    task.wait_for_trial(1)
    assert {bytes(pixel).hex() for pixel in photograph(task.page)[[0, 400, -1], [0, -1, 0]]} == {colour[1:]}
    boxes = [image.bounding_box() for image in task.page.locator(".tile img").all()]
    assert ([box["width"] for box in boxes], boxes[1]["y"] == boxes[2]["y"] > boxes[0]["y"]) == ([120] * 3, True)
    assert list_violations(task.page) == []


@pytest.mark.parametrize("density", [1, 2])
def test_a_lossless_image_reaches_the_screen_pixel_for_pixel(researcher, open_task, density):
    noises = np.random.default_rng(0).integers(0, 200, (3, 90, 120, 3), "u1")
    study = launch(
        researcher, {f"{n}.png": encode(Image.fromarray(one)) for n, one in enumerate(noises)}, lossless=True
    )
    (task := open_task(study, device_scale_factor=density).start()).wait_for_trial(1)
    box, screen = task.page.locator(".tile img").first.bounding_box(), photograph(task.page)
    x, y = (round(box[axis] * density) for axis in "xy")
    near = [screen[y + down :, x + across :][:90, :120] for down in range(-2, 3) for across in range(-2, 3)]
    assert any(np.array_equal(part, noise) for part in near for noise in noises)


def test_a_narrow_window_is_told_before_consent_and_cannot_answer_later(researcher, open_task):
    page = (task := open_task(study := researcher.launch(min_screen_width=700, trials_per_annotator=1), width=400)).page
    page.goto(f"/s/{study.slug}/")
    expect(page.get_by_role("paragraph").filter(has_text="700 pixels wide. Yours has 400.")).to_be_visible()
    expect(agree := page.get_by_role("button", name="I agree")).to_be_disabled()
    page.set_viewport_size({"width": 700, "height": 600})
    agree.click()
    task.wait_for_trial(1)
    page.set_viewport_size({"width": 699, "height": 600})
    expect(page.get_by_role("heading", name="at least 700")).to_be_visible()
    page.keyboard.press("Enter")
    page.set_viewport_size({"width": 900, "height": 600})
    task.answer(1, 4)
    expect(task.thanks).to_be_visible()
    assert task.list_stored() == [4]
