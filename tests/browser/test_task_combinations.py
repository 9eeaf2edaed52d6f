"""What was meant is what is stored, for every pair of task, medium, viewing time, background and input method."""

from functools import cache
from itertools import combinations, product
from typing import NamedTuple

import pytest
from playwright.sync_api import expect

from crowd.models.packing import unpack_integers
from tests.browser.task_page import COUNT_TONES, LONG_TEXTS, WATCH_PLAYING, photograph
from tests.clips import film, make_tone, paint_quarters, record
from tests.files import draw
from tests.media.uploading import launch
from tests.people import read_response


class Case(NamedTuple):
    task: str
    medium: str
    is_timed: bool
    has_background: bool
    way: str


CASES = [
    Case("slider", "images", True, True, "mouse"),
    Case("choice", "images", True, True, "touch"),
    Case("odd_one_out", "images", False, False, "keys"),
    Case("slider", "words", False, True, "touch"),
    Case("choice", "words", True, True, "keys"),
    Case("odd_one_out", "words", False, False, "mouse"),
    Case("slider", "passages", False, False, "keys"),
    Case("choice", "passages", True, False, "mouse"),
    Case("odd_one_out", "passages", True, True, "touch"),
    Case("slider", "sounds", False, False, "mouse"),
    Case("choice", "sounds", False, True, "touch"),
    Case("odd_one_out", "sounds", False, False, "keys"),
    Case("slider", "loops", False, True, "touch"),
    Case("choice", "loops", False, False, "keys"),
    Case("odd_one_out", "loops", False, False, "mouse"),
    Case("slider", "films", False, True, "keys"),
    Case("choice", "films", False, False, "mouse"),
    Case("odd_one_out", "films", False, False, "touch"),
]
CLIPS = ("sounds", "loops", "films")
# A clip is played from memory and has no address, so its length tells which it is.
SECONDS = (0.4, 0.8, 1.2)
VIEWING_MS = 200
SCREENS = {
    "mouse": {"width": 1366, "height": 768},
    "keys": {"width": 1366, "height": 600},
    "touch": {"width": 360, "height": 640, "has_touch": True, "is_mobile": True},
}
PLAY_FAST = "document.addEventListener('play', ({target}) => target.playbackRate = 4, true)"
IDENTIFY = "(item) => item.duration ?? item.getAttribute('src') ?? item.textContent"
IS_AT_END = "scrollY + innerHeight >= document.documentElement.scrollHeight - 1"


@cache
def make_files(medium):
    if medium == "images":
        return {f"{n}.png": draw(n) for n in range(3)}
    if medium == "words":
        return {"words.txt": b"cat\ndog\nfish"}
    if medium == "passages":
        return LONG_TEXTS
    if medium == "sounds":
        return {f"{seconds}.wav": record(make_tone(seconds=seconds)) for seconds in SECONDS}
    if medium == "loops":
        return {f"{seconds}.mp4": film(paint_quarters(), seconds=seconds) for seconds in SECONDS}
    return {
        f"{seconds}.mp4": film(paint_quarters(), seconds=seconds, sound=make_tone(seconds=seconds, rate=48_000))
        for seconds in SECONDS
    }


class Person:
    """Acts on what is on the screen, by one input method."""

    def __init__(self, task, case):
        self.task, self.page, self.case = task, task.page, case

    def press(self, control):
        if self.case.way == "keys":
            expect(control).to_be_visible()
            expect(control).to_be_enabled()
            # The page ignores a second Enter that follows at once.
            self.page.keyboard.press("Shift")
            control.press("Enter")
        elif self.case.way == "touch":
            control.tap()
        else:
            control.click()

    def check_volume(self):
        self.press(self.page.locator("#volume-play"))
        self.page.evaluate("latest.playbackRate = 4")
        expect(self.page.get_by_role("button", name="1", exact=True)).to_be_enabled()
        count = self.page.evaluate(COUNT_TONES)
        self.press(self.page.get_by_role("button", name=str(count), exact=True))

    def take_in_items(self):
        """Return the three, from top to bottom and from left to right."""
        expect(shown := self.page.locator(".tile :is(img, .text, audio, video)")).to_have_count(3)
        for button in self.page.locator(".play").all():
            self.press(button)
            expect(button).to_contain_text("Played")
        if self.case.is_timed:
            expect(shown.first).to_be_hidden()
        boxes = [tile.bounding_box() for tile in self.page.locator(".tile").all()]
        places = sorted(range(3), key=lambda n: (boxes[n]["y"], boxes[n]["x"]))
        return [self.identify(shown.nth(place).evaluate(IDENTIFY)) for place in places]

    def identify(self, mark):
        items = self.task.study.items.all()
        if self.case.medium in CLIPS:
            return min(items, key=lambda item: abs(item.seconds - mark))
        return next(item for item in items if mark in (item.url, item.text))

    def read_to_the_end(self):
        for _ in range(5):
            self.page.keyboard.press("PageDown")
        assert self.page.evaluate(IS_AT_END)

    def slide(self, step):
        expect(self.task.confirm).to_be_enabled()
        if self.case.way == "keys":
            if self.case.medium == "passages":
                self.read_to_the_end()
            for key in ["ArrowRight" if step > 0 else "ArrowLeft"] * abs(step) + ["Enter"]:
                self.page.keyboard.press(key)
        else:
            press_at = self.page.touchscreen.tap if self.case.way == "touch" else self.page.mouse.click
            press_at(*self.task.locate_step(step))
            self.press(self.task.confirm)

    def choose(self, place):
        expect(self.page.locator("#stage")).not_to_contain_class("waits")
        option = self.page.locator("[data-picks]").nth(place - 3)
        if self.case.is_timed:
            assert photograph(option).std() > 0, "Nothing shows where to press."
        if self.case.way != "keys":
            self.press(option)
        elif self.case.task == "choice":
            self.page.keyboard.press("ArrowLeft" if place == 1 else "ArrowRight")
        else:
            self.page.keyboard.press(str(place + 1))


def test_the_cases_hold_every_pair_that_a_study_can_have():
    impossible = {(("medium", medium), ("is_timed", True)) for medium in CLIPS}
    settings = [[(name, value) for value in {getattr(case, name) for case in CASES}] for name in Case._fields]
    pairs = {pair for two in combinations(settings, 2) for pair in product(*two)}
    assert pairs - {pair for case in CASES for pair in combinations(case._asdict().items(), 2)} == impossible


@pytest.mark.parametrize("case", CASES, ids=lambda case: "-".join(map(str, case)))
def test_what_was_meant_is_stored(researcher, open_task, case):
    settings = {"task": case.task, "trials_per_annotator": 1, "uses_sound": case.medium == "films"}
    if case.is_timed:
        settings["viewing_ms"] = VIEWING_MS
    if case.has_background:
        settings["background"] = "#808080"
    study = launch(researcher, make_files(case.medium), **settings)
    person = Person(task := open_task(study, **SCREENS[case.way]), case)
    task.page.add_init_script(f"{WATCH_PLAYING};{PLAY_FAST}")
    task.open()
    person.press(task.page.locator("#consent"))
    if study.collection.presentation.uses_sound:
        person.check_volume()

    items = person.take_in_items()
    # Each task meets all its places, and the slider both sides at several distances.
    turn = CASES.index(case) // 3
    place, distance = turn % 3 if case.task == "odd_one_out" else 1 + turn % 2, 1 + turn % 5
    if case.task == "slider":
        person.slide(distance if place == 2 else -distance)
    else:
        person.choose(place)

    expect(task.thanks).to_be_visible()
    answer = study.answers.get()
    assert (list(answer.item_ids), read_response(answer).chosen) == ([item.pk for item in items], place)
    assert read_response(answer).confidence == ((5 + distance) / 10 if case.task == "slider" else None)
    assert answer.shown_ms >= VIEWING_MS - 10 if case.is_timed else answer.shown_ms is None
    if study.collection.presentation.uses_sound:
        assert unpack_integers(answer.plays) == (1, 1, 1)
