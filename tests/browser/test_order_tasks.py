"""The controls for ranking, selecting, rating and arranging."""

import numpy as np
import pytest
from playwright.sync_api import expect

from crowd.models import Study, Trial
from tests.browser.accessibility import list_violations
from tests.orderers import SIZES, each_task
from tests.people import read_response

PHONE = {"width": 360, "height": 640, "has_touch": True, "is_mobile": True}
LARGEST = {
    "rank": {"n_options": 8},
    "select": {"n_options": 16},
    "rating": {"n_steps": 11},
    "arrangement": {"n_items_per_trial": 30},
}
FITS = """() => [...document.querySelectorAll('.tile, .controls button, .ratings label')].every((element) => {
  const { left, right, top, bottom, width, height } = element.getBoundingClientRect();
  return left >= 0 && top >= 0 && right <= innerWidth && bottom <= innerHeight && Math.min(width, height) >= 24;
})"""


def start(open_task, study, **options):
    page = open_task(study, **options).start().page
    return wait_for_trial(page, 1)


def wait_for_trial(page, number):
    expect(page.locator("#count")).to_contain_text(f"{number} of")
    expect(page.locator(".tile img").first).to_be_visible()
    return page


def locate(page, x, y):
    """Near the place of a point of the unit circle."""
    box = page.locator(".circle").bounding_box()
    return box["x"] + box["width"] * (1 + 0.8 * x) / 2, box["y"] + box["height"] * (1 - 0.8 * y) / 2


def drag(page, item, x, y):
    page.locator(".tile").nth(item).hover()
    page.mouse.down()
    page.mouse.move(*locate(page, x, y), steps=2)
    page.mouse.up()


def finish(page, study):
    expect(page.get_by_role("heading", name="Thank you")).to_be_visible()
    return read_response(study.answers.get()).to_numbers()


@each_task
def test_the_largest_trial_fits_a_phone_and_is_answered_by_touch(researcher, open_task, task):
    study = researcher.launch(30, task=task, trials_per_annotator=1, **LARGEST[task])
    page = start(open_task, study, **PHONE)
    assert page.evaluate(FITS)
    assert list_violations(page) == []
    expect(page.locator("#confirm")).to_be_disabled()
    if task == "rating":
        page.get_by_role("radio").nth(2).tap()
        page.get_by_role("radio").nth(10).tap()
        expected = (11, 1)
    elif task == "arrangement":
        points = [(x, y) for y in np.linspace(0.65, -0.65, 5) for x in np.linspace(-0.75, 0.75, 6)]
        for item, point in enumerate(points):
            page.locator(".tile").nth(item).tap()
            page.touchscreen.tap(*locate(page, *point))
        expected = pytest.approx(0.9 * np.ravel(points), abs=0.04)
    else:
        expected = (5, 2, 8, 1)[: study.n_choices]
        for option in (7, *expected):
            page.locator(".tile").nth(option).tap()
            if option == 7:
                page.get_by_role("button", name="Undo").tap()
    page.locator("#confirm").tap()
    assert finish(page, study) == expected


@pytest.mark.parametrize(
    ("task", "keys", "expected"),
    [
        ("rank", "ArrowRight Space Backspace ArrowRight ArrowRight Space ArrowLeft Space Enter", (3, 2)),
        ("rating", "Enter ArrowRight ArrowRight Enter", (4, 1)),
        (
            "arrangement",
            "ArrowUp ArrowUp ArrowUp Tab ArrowLeft Tab ArrowDown Backspace Shift+ArrowRight Tab Tab Enter",
            (0, 0.2, -0.1, 0, 0.025, 0),
        ),
    ],
)
def test_the_keyboard_alone_answers_and_undoes(researcher, open_task, task, keys, expected):
    study = researcher.launch(3 if task == "arrangement" else 6, task=task, trials_per_annotator=1, **SIZES[task])
    page = start(open_task, study)
    for key in keys.split():
        page.keyboard.press(key)
    assert finish(page, study) == pytest.approx(expected, abs=1e-3)


def test_an_arrangement_survives_a_reload_and_stays_inside_the_circle(researcher, open_task):
    study = researcher.launch(4, task="arrangement")
    page = start(open_task, study)
    drag(page, 0, -0.5, 0.5)
    drag(page, 1, 0.5, 0.5)
    drag(page, 1, -0.5, -0.5)
    # Outside the circle, an item that was not placed goes back.
    drag(page, 2, 1.3, 1.2)
    page.reload()
    wait_for_trial(page, 1).get_by_role("button", name="Undo").click()
    expect(page.locator("#prompt")).to_contain_text("2 more")
    drag(page, 2, 0, 0)
    drag(page, 2, -1.5, 0)
    drag(page, 3, 0, -0.5)
    page.locator("#confirm").dblclick()
    assert finish(page, study) == pytest.approx((-0.5, 0.5, 0.5, 0.5, -1, 0, 0, -0.5), abs=0.03)


def test_practice_teaches_a_ranking_and_a_check_marks_its_option(researcher, open_task):
    settings = {"has_practice": True, "n_attention_checks": 1, "trials_per_annotator": 1}
    study = researcher.launch(6, task="rank", **SIZES["rank"], **settings)
    page = open_task(study).start().page

    def choose(count, *options):
        expect(page.locator("#count")).to_have_text(count)
        expect(page.locator("#prompt")).to_have_text("Choose 2 more.")
        for option in options:
            page.locator(".tile:has(img)").nth(option).click()
        page.locator("#confirm").click()

    for lesson, options, verdict in [(1, (1, 2), "Try again"), (1, (2, 1), "Continue"), (2, (4, 1), "Continue")]:
        choose(f"Practice {lesson} of 2", *options)
        page.locator("#feedback").get_by_role("button", name=verdict).click()
    choose("1 of 2", 1, 2)
    expect(page.locator("#question")).to_contain_text("the marked one first")
    correct = Trial.objects.get(kind="attention").correct
    expect(page.locator(".is-marked")).to_have_attribute("data-place", f"option{correct}")
    choose("2 of 2", correct, correct % 4 + 1)
    expect(page.get_by_role("heading", name="Thank you")).to_be_visible()
    assert study.annotators.get().attention_right == 1


def test_the_new_study_form_shows_only_the_sizes_of_the_chosen_task(dashboard):
    dashboard.goto("/new/")
    dashboard.get_by_label("Title").fill("Trees")
    expect(dashboard.get_by_label("Options in a trial")).to_be_hidden()
    dashboard.get_by_role("radio", name="Rate").check()
    dashboard.get_by_role("radio", name="Select").check()
    expect(dashboard.get_by_label("Steps of the scale")).to_be_hidden()
    dashboard.get_by_label("Options in a trial").fill("4")
    dashboard.get_by_role("button", name="Create and add items").click()
    expect(dashboard.get_by_text("Selecting all 4 options says nothing").first).to_be_visible()
    dashboard.get_by_label("Options in a trial").fill("9")
    dashboard.get_by_role("button", name="Create and add items").click()
    dashboard.wait_for_url("**/images/")
    assert Study.objects.values_list(
        "task", "n_options", "n_choices", "n_steps", "collection__trials_per_annotator"
    ).get() == ("select", 9, 4, None, 40)
