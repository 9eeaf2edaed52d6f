import io

import numpy as np
from PIL import Image
from playwright.sync_api import expect

from tests.people import list_sliders

ANSWERS_ROUTE = "**/api/v1/answers/"
# The volume check's sound is in no element of the page, so this notes whatever plays.
WATCH_PLAYING = """
window.played = new Set();
const play = HTMLMediaElement.prototype.play;
HTMLMediaElement.prototype.play = function () { played.add(window.latest = this); return play.call(this); };
"""
COUNT_TONES = "Math.round(latest.duration / 0.7)"
LONG_TEXTS = {
    "texts.txt": "\n".join(f"{n}. " + "Many Wide Words Make Up Rows. " * 19 + "End." for n in range(4)).encode()
}


def photograph(page_or_element):
    return np.asarray(Image.open(io.BytesIO(page_or_element.screenshot())).convert("RGB"))


class TaskPage:
    def __init__(self, page, study):
        self.page = page
        self.study = study
        self.slider = page.get_by_role("slider")
        self.confirm = page.get_by_role("button", name="Confirm")
        self.thanks = page.get_by_role("heading", name="Thank you")

    def open(self, query=""):
        self.page.goto(f"/s/{self.study.slug}/{query}")
        # The first screen waits for the medium's module, which can arrive after the load event.
        expect(self.page.get_by_role("heading", level=1)).to_be_visible()

    def start(self, query=""):
        self.open(query)
        self.page.get_by_role("button", name="I agree").click()
        return self

    def wait_for_trial(self, number):
        expect(self.page.locator("#count")).to_contain_text(f"{number} of")
        expect(self.confirm).to_be_enabled()
        return int(self.page.locator("#stage").get_attribute("data-trial"))

    def locate_step(self, step, offset=0):
        """Where the step's dot is drawn; `offset` is in widths of a step."""
        dot = self.page.locator(".steps i").nth(step + 5).bounding_box()
        width = self.slider.bounding_box()["width"] / 11
        return dot["x"] + dot["width"] / 2 + offset * width, dot["y"] + dot["height"] / 2

    def answer(self, number, step):
        self.wait_for_trial(number)
        self.page.mouse.click(*self.locate_step(step))
        self.confirm.click()

    def list_stored(self, *fields):
        """The slider's positions, after `fields` if there are any."""
        return list_sliders(self.study.answers, *fields)
