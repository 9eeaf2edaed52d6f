"""Keys and the focus do what someone who looks at the screen expects."""

import numpy as np
import pytest
from playwright.sync_api import expect

from crowd.models.packing import unpack_integers
from tests.browser.task_page import LONG_TEXTS, photograph
from tests.browser.test_task_buttons import list_chosen, list_options, wait_for_trial
from tests.browser.test_task_media import count_tones, start
from tests.clips import list_videos
from tests.media.examples import make_files
from tests.media.uploading import launch

LAPTOP = {"width": 1366, "height": 600}
PHONE = {"width": 360, "height": 640, "has_touch": True, "is_mobile": True}
# Longer than the page ignores a press for.
GLANCE_MS = 600


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def test_scrolling_keys_scroll_and_leave_the_slider_alone(researcher, open_task):
    page = (task := open_task(launch(researcher, LONG_TEXTS, trials_per_annotator=1), **LAPTOP).start()).page
    task.wait_for_trial(1)
    for down, up in [("ArrowDown", "ArrowUp"), ("PageDown", "PageUp"), ("End", "Home")]:
        for key, is_at_top in [(down, False), (up, True)]:
            page.keyboard.press(key)
            assert (key, task.slider.input_value(), page.evaluate("scrollY == 0")) == (key, "0", is_at_top)
    press(page, "ArrowRight")
    expect(task.slider).to_be_in_viewport()
    press(page, "ArrowRight", "Enter")
    expect(task.thanks).to_be_visible()
    assert task.list_stored() == [2]


@pytest.mark.parametrize(("name", "key"), [("slider", "Enter"), ("choice", "ArrowRight"), ("odd_one_out", "3")])
def test_a_key_for_a_control_out_of_sight_only_brings_it_into_sight(researcher, open_task, name, key):
    study = launch(researcher, LONG_TEXTS, task=name, trials_per_annotator=1)
    page = (task := open_task(study, width=700, height=400).start()).page
    expect(page.locator(".text")).to_have_count(3)
    page.wait_for_timeout(GLANCE_MS)
    press(page, key)
    expect(task.slider if name == "slider" else list_options(task)[-1]).to_be_in_viewport()
    page.wait_for_timeout(GLANCE_MS)
    assert list_chosen(study) == []
    press(page, key)
    expect(task.thanks).to_be_visible()


def test_a_swipe_that_starts_on_the_slider_scrolls_and_keeps_its_position(researcher, open_task):
    page = (task := open_task(launch(researcher, LONG_TEXTS), **PHONE).start()).page
    task.wait_for_trial(1)
    task.confirm.scroll_into_view_if_needed()
    page.touchscreen.tap(*task.locate_step(2))
    (x, y), top, session = task.locate_step(-4), page.evaluate("scrollY"), page.context.new_cdp_session(page)
    for kind, down in [("touchStart", 0), ("touchMove", 30), ("touchMove", 60), ("touchEnd", 60)]:
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y + down}]})
    expect(task.slider).to_have_value("2")
    page.wait_for_function("(top) => scrollY < top", arg=top)


@pytest.mark.parametrize("way", ["click", "Enter"])
def test_enter_after_the_last_sound_plays_it_again(researcher, open_task, way):
    study = launch(researcher, make_files("audio"), trials_per_annotator=1)
    page = (task := start(open_task, study)).page
    count_tones(page)
    for button in page.locator(".play").all():
        expect(button).to_be_enabled()
        button.click() if way == "click" else press(page, "Tab", "Enter")
        expect(button).to_contain_text("Played")
    page.wait_for_timeout(GLANCE_MS)
    with page.expect_console_message(lambda line: line.text == "pressed"):
        page.evaluate("latest.addEventListener('playing', () => console.log('pressed'))")
        press(page, "Enter")
    press(page, "ArrowLeft", "ArrowLeft", "Enter")
    expect(task.thanks).to_be_visible()
    assert [(unpack_integers(plays)[2], slider) for plays, slider in task.list_stored("plays")] == [(2, -2)]


def test_the_end_of_silent_videos_leaves_the_focus_on_a_link_and_they_rest_behind_its_dialog(researcher, open_task):
    page = (task := start(open_task, launch(researcher, list_videos(3, seconds=1.5)))).page
    expect(page.locator("video")).to_have_count(3)
    (link := page.get_by_role("button", name="Instructions")).focus()
    task.wait_for_trial(1)
    expect(link).to_be_focused()
    press(page, "Enter")
    page.wait_for_function("() => [...played].every((clip) => clip.paused)")
    press(page, "Escape")
    page.wait_for_function("() => [...played].every((clip) => !clip.paused)")


@pytest.mark.parametrize("name", ["choice", "odd_one_out"])
def test_options_keep_a_frame_on_a_background_after_the_viewing_time(researcher, open_task, name):
    task = open_task(researcher.launch(task=name, viewing_ms=100, background="#808080"), **PHONE).start()
    expect(task.page.locator("#stage")).to_contain_class("is-over")
    for option in list_options(task):
        inside = photograph(option)[:, :, 0]
        assert (inside.min(), np.median(inside)) == (0, 128)


def test_a_short_text_starts_level_with_a_long_one(researcher, open_task):
    texts = {"texts.txt": "\n".join(["One", "Two", "Many words. " * 50]).encode()}
    task = open_task(launch(researcher, texts, task="choice", n_queries=3, answers_per_query=1), **PHONE).start()
    for number in (1, 2, 3):
        wait_for_trial(task, number)
        left, right = (option.locator(".text").bounding_box()["y"] for option in list_options(task))
        assert left == right
        # A second tap in the same place would count as a double tap.
        task.page.wait_for_timeout(GLANCE_MS)
        list_options(task)[0].tap()


def test_a_tapped_button_looks_like_the_others_in_the_next_trial(researcher, open_task):
    study = launch(researcher, make_files("audio"), task="choice")
    page = (task := start(open_task, study, **PHONE)).page
    count_tones(page)
    for button in page.locator(".play").all():
        button.tap()
        expect(button).to_contain_text("Played")
    wait_for_trial(task, 1)
    page.locator(".choose").last.tap()
    expect(page.locator("#count")).to_contain_text("2 of")
    page.wait_for_timeout(GLANCE_MS)
    left, right = page.locator(".choose").evaluate_all("(all) => all.map((one) => getComputedStyle(one).background)")
    assert left == right


@pytest.mark.parametrize(("width", "height"), [(360, 640), (640, 340)])
def test_practice_feedback_leaves_all_items_in_sight_also_after_the_viewing_time(researcher, open_task, width, height):
    study = researcher.launch(task="odd_one_out", has_practice=True, viewing_ms=100)
    task = open_task(study, width=width, height=height).start()
    wait_for_trial(task, 1)
    list_options(task)[0].click()
    expect(dialog := task.page.locator("#feedback")).to_be_visible()
    photograph(task.page)
    for image in task.page.locator(".tile img").all():
        expect(image).to_be_visible()
        box = image.bounding_box()
        assert 60 < box["height"] <= dialog.bounding_box()["y"] - box["y"]


def test_the_focus_stays_with_a_button_whose_request_fails(researcher, open_task):
    study = researcher.launch(3, comprehension_question="What?", comprehension_options=["Images", "Words"])
    page = (task := open_task(study)).page
    page.route("**/annotators/", lambda route: route.abort(), times=1)
    page.route("**/images/*", lambda route: route.abort())
    task.start()
    expect(page.get_by_role("alert")).to_contain_text("could not reach")
    expect(page.locator("#consent")).to_be_focused()
    press(page, "Enter")
    page.get_by_label("Words").check()
    (go_on := page.get_by_role("button", name="Continue")).click()
    expect(page.get_by_text("one more try")).to_be_visible()
    expect(go_on).to_be_focused()
    page.get_by_label("Images", exact=True).check()
    go_on.click()
    expect(retry := page.get_by_role("button", name="Try again")).to_be_focused()
    with page.expect_request("**/*retry=1"):
        press(page, "Enter")
    expect(retry).to_be_focused()
    page.unroute("**/images/*")
    press(page, "Enter")
    expect(task.slider).to_be_focused()
