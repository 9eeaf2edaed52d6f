"""Texts, sounds and videos on the task page."""

import json
from collections import Counter

import pytest
from playwright.sync_api import expect

from crowd.models.packing import unpack_integers
from tests.browser.accessibility import list_violations
from tests.browser.canvases import WATCH_WRITING
from tests.browser.task_page import COUNT_TONES, WATCH_PLAYING
from tests.clips import list_videos, make_tone, record
from tests.media.examples import make_files
from tests.media.uploading import launch
from tests.people import Volunteer, judge_by_id, read_response


def start(open_task, study, **options):
    task = open_task(study, **options)
    task.page.add_init_script(WATCH_PLAYING)
    return task.start()


def count_tones(page, error=0):
    page.get_by_role("button", name="Play").click()
    expect(page.get_by_role("button", name="1")).to_be_enabled()
    page.get_by_role("button", name=str(page.evaluate(COUNT_TONES) + error)).click()


def play(page, position, way="key"):
    expect(button := page.locator(".play").nth(position)).to_be_enabled()
    button.tap() if way == "tap" else page.keyboard.press("asd"[position])
    expect(button).to_contain_text("Played")
    expect(button).not_to_contain_class("is-playing")


@pytest.mark.parametrize(("medium", "way", "width"), [("audio", "tap", 360), ("video", "key", 1440)])
def test_clips_with_sound_must_each_be_played_and_the_plays_are_stored(researcher, open_task, medium, way, width):
    study = launch(researcher, make_files(medium), task="choice", uses_sound=True, trials_per_annotator=1)
    page = (task := start(open_task, study, width=width, height=640, has_touch=way == "tap")).page
    count_tones(page, error=1)
    expect(page.get_by_role("alert")).to_contain_text("not right")
    assert list_violations(page) == []
    count_tones(page)
    for position in (0, 1):
        play(page, position, way)
    page.keyboard.press("ArrowLeft")
    expect(page.locator(".choose").first).to_be_disabled()
    page.reload()
    for position in (2, 1, 0):
        play(page, position, way)
    expect(page.locator("#stage")).not_to_contain_class("waits")
    assert (list_violations(page), page.evaluate("document.documentElement.scrollHeight")) == ([], 640)
    page.locator(".choose").last.tap() if way == "tap" else page.keyboard.press("ArrowRight")
    expect(task.thanks).to_be_visible()
    assert [(read_response(one).chosen, *unpack_integers(one.plays)) for one in study.answers] == [(2, 2, 2, 1)]


def test_starting_a_sound_stops_the_other_which_then_counts_as_unheard(researcher, open_task):
    study = launch(researcher, {f"{n}.wav": record(make_tone(200 * n, 2)) for n in (1, 2, 3)})
    page = (task := start(open_task, study)).page
    count_tones(page)
    for position in range(3):
        page.locator(".play").nth(position).click()
        assert page.evaluate("[...played].filter((clip) => !clip.paused).length") == 1
    expect(page.locator(".state")).to_have_text(["Play", "Play", "Played"])
    expect(task.confirm).to_be_disabled()


def test_silent_videos_loop_and_the_next_trial_needs_no_network(researcher, open_task):
    study = launch(researcher, list_videos(4, seconds=1.5), trials_per_annotator=2, has_practice=False)
    page = (task := start(open_task, study, width=360)).page
    expect(page.locator("video")).to_have_count(3)
    assert page.evaluate("[...played].every((clip) => clip.muted && clip.playsInline)")
    task.wait_for_trial(1)
    page.route("**/images/**", lambda route: route.abort())
    task.answer(1, -2)
    task.answer(2, 4)
    expect(task.thanks).to_be_visible()
    assert task.list_stored() == [-2, 4]
    assert all(one.response_ms > 1_400 and min(unpack_integers(one.plays)) >= 1 for one in study.answers)


@pytest.mark.parametrize("fault", [{"status": 503}, {"body": "not a video"}])
def test_a_clip_that_fails_gives_a_retry_and_no_answer(researcher, open_task, fault):
    study = launch(researcher, list_videos(3), task="odd_one_out", trials_per_annotator=1)
    page = (task := open_task(study)).page
    page.route(address := f"**{study.items.first().url}*", lambda route: route.fulfill(**fault))
    task.start()
    expect(retry := page.get_by_role("button", name="Try again")).to_be_visible()
    page.keyboard.press("1")
    page.unroute(address)
    retry.click()
    expect(page.locator("#stage")).not_to_contain_class("waits")
    page.keyboard.press("3")
    expect(task.thanks).to_be_visible()
    assert [read_response(one).chosen for one in study.answers] == [2]


def test_a_browser_that_blocks_playing_gets_a_button(researcher, open_task):
    page = (task := open_task(launch(researcher, list_videos(3)))).page
    page.add_init_script("""
    const play = HTMLMediaElement.prototype.play;
    HTMLMediaElement.prototype.play = function () {
      if (window.event?.type === "click") this.isAllowed = true;
      return this.isAllowed ? play.call(this) : Promise.reject(new DOMException("", "NotAllowedError"));
    };""")
    task.start()
    expect(page.get_by_role("alert")).to_contain_text("did not start")
    expect(task.confirm).to_be_disabled()
    page.get_by_role("button", name="Play").click()
    task.wait_for_trial(1)


@pytest.mark.parametrize("task_name", ["slider", "odd_one_out"])
def test_texts_stay_text_in_their_own_direction_and_fit_a_phone(researcher, open_task, task_name):
    texts = ["<img src=x onerror=alert(1)>", "مرحبا بالعالم! " * 40 + "؟", "Donaudampfschiff" * 6]
    study = launch(researcher, {"a.txt": "\n".join(texts).encode()}, task=task_name)
    page = open_task(study, width=360, height=640).start().page
    expect(shown := page.locator(".text")).to_have_count(3)
    facts = shown.evaluate_all("""(all) => all.map((text) => {
      const { direction, fontSize } = getComputedStyle(text);
      const fits = text.offsetHeight <= text.parentElement.offsetHeight && text.scrollWidth <= text.clientWidth;
      return [text.textContent, [direction, parseFloat(fontSize) >= 15, fits]];
    })""")
    assert dict(facts) == {text: [way, True, True] for text, way in zip(texts, ["ltr", "rtl", "ltr"], strict=True)}
    assert (page.evaluate("document.documentElement.scrollWidth"), list_violations(page)) == (360, [])


@pytest.mark.journey
def test_pasted_words_become_items_and_a_click_shows_one(researcher, dashboard):
    dashboard.goto(f"{(study := researcher.draft()).get_absolute_url()}images/")
    expect(box := dashboard.get_by_label("paste texts")).to_be_hidden()
    dashboard.get_by_text("Words, sounds or videos").click()
    box.fill("cat\n\n<i>dog</i>\nfish")
    dashboard.get_by_role("button", name="Add the texts").dblclick()
    expect(dashboard.locator("#upload-status")).to_have_text("3 texts added.")
    dashboard.get_by_role("link", name="dog").click()
    expect(dashboard.locator("#viewer p")).to_have_text("<i>dog</i>")
    assert (study.items.count(), list_violations(dashboard)) == (3, [])


@pytest.mark.parametrize("width", [360, 1280])
def test_the_heatmap_is_labelled_with_the_words_and_a_click_on_one_shows_it(researcher, dashboard, width):
    words = [f"w{number}" for number in range(20)]
    study = launch(researcher, {"words.txt": "\n".join(words).encode()}, n_queries=100, trials_per_annotator=100)
    Volunteer(study).finish(judge_by_id)
    dashboard.set_viewport_size({"width": width, "height": 1000})
    dashboard.add_init_script(WATCH_WRITING)
    dashboard.goto(f"/runs/{researcher.carry_out(study, 'distances')['id']}/")
    expect(canvas := dashboard.locator("[data-shown] canvas[data-written]")).to_be_visible()
    written = json.loads(canvas.get_attribute("data-written"))
    assert Counter(Counter(one["text"] for one in written).values()) == {2: 10 if width == 360 else 20}
    label = max(written, key=lambda one: one["y"])
    canvas.click(position={"x": label["x"] - 5, "y": label["y"]})
    expect(dashboard.locator("#viewer p")).to_have_text(label["text"])


def test_a_click_plays_a_sound_for_the_researcher_and_a_readme_beside_it_is_skipped(researcher, dashboard):
    dashboard.goto(f"{researcher.draft().get_absolute_url()}images/")
    files = {"0 about.txt": b"Tones", "1.wav": record(make_tone())}
    dashboard.set_input_files("#files", [{"name": name, "mimeType": "", "buffer": one} for name, one in files.items()])
    expect(dashboard.locator("#upload-status")).to_have_text("1 sound added, 1 not taken.")
    dashboard.get_by_role("link", name="1.wav").click()
    expect(dashboard.locator("#viewer audio")).to_have_js_property("ended", True)
