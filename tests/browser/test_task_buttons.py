"""Choice and odd one out, where one press answers."""

import pytest
from playwright.sync_api import expect

from tests.browser.accessibility import list_violations
from tests.choosers import Chooser, each_task
from tests.people import read_response

KEYS = {"choice": {"ArrowLeft": 1, "ArrowRight": 2}, "odd_one_out": {"1": 0, "2": 1, "3": 2}}


def list_options(task):
    return task.page.locator("#stage").get_by_role("button").all()


def wait_for_trial(task, number):
    expect(task.page.locator("#count")).to_contain_text(f"{number} of")
    expect(task.page.locator("#stage")).not_to_contain_class("waits")


def list_chosen(study):
    return [read_response(answer).chosen for answer in study.answers.order_by("trial")]


@each_task
@pytest.mark.parametrize("way", ["click", "tap", "key", "tab"])
def test_one_press_stores_the_image_that_was_pressed_also_from_right_to_left(researcher, open_task, task, way):
    study = researcher.launch(task=task, trials_per_annotator=len(KEYS[task]), language="ar", right_to_left=True)
    page = (opened := open_task(study, width=360, has_touch=way == "tap").start()).page
    pressed = []
    for number, key in enumerate(KEYS[task]):
        wait_for_trial(opened, number + 1)
        boxes = [(box["y"], box["x"]) for box in (option.bounding_box() for option in list_options(opened))]
        assert boxes == sorted(boxes)
        option = list_options(opened)[number]
        pressed.append(option.locator("img").get_attribute("src"))
        if way in ("click", "tap"):
            getattr(option, way)()
        else:
            for one in [key] if way == "key" else ["Tab"] * (number + 1) + ["Enter"]:
                page.keyboard.press(one)
    expect(opened.thanks).to_be_visible()
    answers = study.answers.order_by("trial")
    assert list_chosen(study) == list(KEYS[task].values())
    chosen = [study.items.get(pk=one.item_ids[read_response(one).chosen]) for one in answers]
    assert all(item.key in url for item, url in zip(chosen, pressed, strict=True))


@each_task
def test_a_double_click_or_a_held_key_answers_one_trial(researcher, open_task, task):
    opened = open_task(study := researcher.launch(task=task, trials_per_annotator=4)).start()
    keyboard, (first, last) = opened.page.keyboard, (list(KEYS[task])[place] for place in (0, -1))
    wait_for_trial(opened, 1)
    list_options(opened)[0].dblclick(delay=30)
    wait_for_trial(opened, 2)
    for number in (3, 3, 3):
        keyboard.down(first)
        wait_for_trial(opened, number)
    keyboard.up(first)
    list_options(opened)[0].focus()
    for number in (4, 4, 4):
        keyboard.down("Enter")
        wait_for_trial(opened, number)
    keyboard.press(last)
    expect(opened.thanks).to_be_visible()
    assert list_chosen(study) == [KEYS[task][first]] * 3 + [KEYS[task][last]]


@each_task
@pytest.mark.parametrize(("width", "height"), [(360, 520), (640, 340), (1440, 800)])
def test_a_trial_fits_and_passes_axe(researcher, open_task, task, width, height):
    opened = open_task(researcher.launch(task=task), width=width, height=height).start()
    wait_for_trial(opened, 1)
    size = opened.page.evaluate("[document.documentElement.scrollWidth, document.documentElement.scrollHeight]")
    widths = {image.bounding_box()["width"] for image in opened.page.locator(".tile img").all()}
    assert (size, len(widths), min(widths) > 100, list_violations(opened.page)) == ([width, height], 1, True, [])


@pytest.mark.parametrize(("task", "right"), [("choice", [0, 1, 0]), ("odd_one_out", [2, 0, 1])])
def test_practice_goes_on_only_after_the_right_answer_and_stores_nothing(researcher, open_task, task, right):
    opened = open_task(study := researcher.launch(task=task, has_practice=True)).start()
    for number, place in enumerate(right, start=1):
        for pressed in (place - 1, place):
            wait_for_trial(opened, number)
            expect(opened.page.locator("#question")).to_contain_text("circle")
            list_options(opened)[pressed].click()
            opened.page.get_by_role("button", name="Continue" if pressed == place else "Try again").click()
    expect(opened.page.locator("#question")).to_have_text(study.question)
    assert list_chosen(study) == []


@pytest.mark.journey
def test_a_condition_shows_its_own_wording_also_after_a_reload(researcher, open_task):
    conditions = [{"name": name, "question": f"{name}?", "instructions": f"<b>Only {name}"} for name in ("Hue", "Size")]
    Chooser(study := researcher.launch(task="choice", conditions=conditions), condition="Hue")
    page = (opened := open_task(study).start()).page
    expect(page.get_by_text("<b>Only Size").filter(visible=True)).to_be_visible()
    page.locator("#briefed").click()
    wait_for_trial(opened, 1)
    list_options(opened)[0].click()
    wait_for_trial(opened, 2)
    page.goto(f"/s/{opened.study.slug}/?condition=Hue")
    expect(page.locator("#question")).to_have_text("Size?")
    page.get_by_role("button", name="Instructions").click()
    expect(page.get_by_role("dialog")).to_contain_text("<b>Only Size")
