import pytest
from playwright.sync_api import expect

from tests.browser.accessibility import list_violations

STEPS = list(range(-5, 6))


@pytest.mark.parametrize(("width", "height"), [(360, 640), (360, 520), (640, 340), (1440, 800)])
def test_a_trial_fits_without_scrolling(researcher, open_task, width, height):
    question = "Which of the two lower instruments looks more like the one on top, all things considered?"
    task = open_task(researcher.launch(question=question), width=width, height=height).start()
    task.wait_for_trial(1)
    assert task.page.evaluate("[document.documentElement.scrollWidth, document.documentElement.scrollHeight]") == [
        width,
        height,
    ]
    target, left, right = (image.bounding_box() for image in task.page.locator(".tile img").all())
    assert target["width"] == left["width"] == right["width"] > 100
    assert target["y"] + target["height"] < left["y"] == right["y"]
    assert left["x"] < target["x"] < right["x"]


@pytest.mark.parametrize("width", [360, 1440])
def test_every_screen_passes_axe(researcher, open_task, width):
    task = open_task(researcher.launch(trials_per_annotator=1), width=width)
    task.open()
    assert list_violations(task.page) == []
    task.start().wait_for_trial(1)
    assert list_violations(task.page) == []
    task.page.get_by_role("button", name="Instructions").click()
    assert list_violations(task.page) == []
    task.page.keyboard.press("Escape")
    task.answer(1, 2)
    expect(task.thanks).to_be_visible()
    assert list_violations(task.page) == []


@pytest.mark.parametrize("width", [360, 1440])
@pytest.mark.parametrize("has_touch", [False, True])
def test_one_click_or_tap_gives_exactly_that_step(researcher, open_task, width, has_touch):
    task = open_task(researcher.launch(trials_per_annotator=33), width=width, has_touch=has_touch, is_mobile=has_touch)
    press = task.page.touchscreen.tap if has_touch else task.page.mouse.click
    task.start()
    for number, step in enumerate(STEPS * 3):
        task.wait_for_trial(number + 1)
        press(*task.locate_step(step, offset=[0, -0.4, 0.4][number // 11]))
        task.confirm.tap() if has_touch else task.confirm.click()
    expect(task.thanks).to_be_visible()
    assert task.list_stored("touched") == [(True, step) for step in STEPS * 3]


def test_dragging_ends_on_the_step_under_the_pointer(researcher, open_task):
    task = open_task(researcher.launch()).start()
    task.wait_for_trial(1)
    task.page.mouse.move(*task.locate_step(0))
    task.page.mouse.down()
    task.page.mouse.move(*task.locate_step(-3), steps=5)
    task.page.mouse.up()
    expect(task.slider).to_have_value("-3")


def test_confirming_an_untouched_slider_stores_zero_and_says_so(researcher, open_task):
    task = open_task(researcher.launch(trials_per_annotator=2)).start()
    task.answer(1, 4)
    task.wait_for_trial(2)
    task.page.wait_for_timeout(600)
    task.confirm.click()
    expect(task.thanks).to_be_visible()
    assert task.list_stored("touched") == [(True, 4), (False, 0)]


@pytest.mark.journey
def test_a_whole_session_by_keyboard(researcher, open_task):
    task = open_task(researcher.launch(trials_per_annotator=3))
    task.open()
    sessions = [["Tab", "Enter"], ["ArrowLeft", "ArrowLeft", "Enter"], ["End", "Tab", "Space"], ["ArrowRight", "Enter"]]
    for number, keys in enumerate(sessions):
        if number:
            task.wait_for_trial(number)
        for key in keys:
            task.page.keyboard.press(key)
    expect(task.thanks).to_be_visible()
    assert task.list_stored() == [-2, 5, 1]


@pytest.mark.parametrize("way", ["double click", "Enter on the slider", "Enter on the button"])
def test_a_double_click_or_a_held_key_answers_once(researcher, open_task, way):
    task = open_task(researcher.launch()).start()
    task.wait_for_trial(1)
    task.page.wait_for_load_state("networkidle")
    task.page.mouse.click(*task.locate_step(3))
    if way == "double click":
        task.confirm.dblclick(delay=60)
    else:
        (task.slider if way.endswith("slider") else task.confirm).focus()
        for _ in range(12):
            task.page.keyboard.down("Enter")
            task.page.wait_for_timeout(100)
    task.page.wait_for_timeout(600)
    task.wait_for_trial(2)
    assert task.list_stored() == [3]


def test_stopping_early_keeps_the_answers(researcher, open_task):
    task = open_task(researcher.launch()).start()
    task.answer(1, -1)
    task.page.get_by_role("button", name="Stop", exact=True).click()
    task.page.get_by_role("button", name="Stop now").click()
    expect(task.thanks).to_be_visible()
    assert (task.list_stored(), task.study.annotators.get().ending) == ([-1], "stopped")
