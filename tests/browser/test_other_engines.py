"""The annotator's main paths in Firefox and WebKit. Playwright drives only its own builds, so these use Selenium."""

import os
import subprocess
from contextlib import contextmanager, suppress

import pytest
from selenium import webdriver
from selenium.common import StaleElementReferenceException
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By

from crowd.models.packing import unpack_integers
from tests import people
from tests.browser.task_page import COUNT_TONES, WATCH_PLAYING
from tests.browser.test_task_sessions import CONDITIONS, SESSIONS
from tests.media.examples import each_medium, make_files
from tests.media.uploading import launch
from tests.requirements import report_missing, require_program
from tests.system.server import wait_until

QUIZ = {"comprehension_question": "What do you compare?", "comprehension_options": ["Images", "Words"]}
# Longer than the page ignores a press for, after a control appears.
GLANCE_SECONDS = 0.5
PLAYS_H264 = "return new Audio().canPlayType('video/mp4; codecs=avc1.64001f')"
# WebKit's driver takes a button in a disabled fieldset for enabled.
IS_USABLE = "return arguments[0].checkVisibility({visibilityProperty: true}) && !arguments[0].matches(':disabled')"

# Selenium's class for WebKit calls a part of Selenium that it has deprecated.
pytestmark = pytest.mark.filterwarnings("ignore:setting remote_server_addr")


class SeleniumTask:
    def __init__(self, driver, url):
        self.driver, self.url = driver, url

    def open(self, study, query=""):
        self.driver.get(f"{self.url}/s/{study.slug}/{query}")

    def find(self, text, tag="*"):
        """Wait for a visible, enabled element with this text."""

        def look():
            found = self.driver.find_elements(By.XPATH, f'//main//{tag}[contains(text(), "{text}")]')
            # The page may be loading anew.
            with suppress(StaleElementReferenceException):
                return next((element for element in found if self.driver.execute_script(IS_USABLE, element)), None)

        return wait_until(look)

    def act(self):
        return ActionChains(self.driver, duration=0).pause(GLANCE_SECONDS)

    def press(self, text):
        (button := self.find(text, "button")).location_once_scrolled_into_view  # noqa: B018
        self.act().click(button).perform()

    def wait_for_trial(self, number):
        self.find(f"{number} of", "span")
        return self.find("Confirm", "button")

    def answer(self, number, step):
        confirm = self.wait_for_trial(number)
        self.act().click(self.driver.find_elements(By.CSS_SELECTOR, ".steps i")[step + 5]).click(confirm).perform()


def start_firefox():
    options = webdriver.FirefoxOptions()
    options.binary_location = require_program("firefox-esr", "firefox")
    options.add_argument("--headless")
    # Without a sound card, Firefox fails every clip that has sound.
    options.set_preference("media.cubeb.force_mock_context", True)
    return webdriver.Firefox(options, webdriver.FirefoxService(require_program("geckodriver")))


@contextmanager
def start_webkit():
    """Safari's engine in its Linux port, which has no headless mode."""
    program, command = require_program("WebKitWebDriver"), [require_program("Xvfb"), "-displayfd", "1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as screen:
        try:
            environment = os.environ | {"DISPLAY": f":{screen.stdout.readline().strip()}"}
            # This port's compositor can deadlock on a video frame (WebKit bug 302068). Safari has another.
            environment["WEBKIT_DISABLE_COMPOSITING_MODE"] = "1"
            with webdriver.WebKitGTK(service=webdriver.WebKitGTKService(program, env=environment)) as driver:
                # As for Firefox. Without it, Selenium waits for a frozen page for ever.
                driver.command_executor.client_config.timeout = 120
                yield driver
        finally:
            screen.terminate()


@pytest.fixture(scope="module", params=[start_firefox, start_webkit], ids=["firefox", "webkit"])
def driver(request):
    with request.param() as driver:
        driver.set_window_size(500, 800)
        yield driver


@pytest.fixture
def task(driver, live_server):
    yield SeleniumTask(driver, live_server.url)
    # The tests share one browser.
    driver.execute_script("localStorage.clear()")
    driver.get("about:blank")


def list_sliders(study):
    return people.list_sliders(study.answers)


def test_a_panel_session_with_a_reload_ends_with_its_code(researcher, task):
    study = researcher.launch(panel="prolific", exits={"completed": "C0DE"}, trials_per_annotator=3, **QUIZ)
    task.open(study, f"?PROLIFIC_PID={'a' * 24}")
    task.press("I agree")
    task.find("What do you compare?")
    task.act().click(task.driver.find_element(By.CSS_SELECTOR, "input[value=Images]")).perform()
    task.press("Continue")
    task.answer(1, -5)
    task.wait_for_trial(2)
    task.driver.refresh()
    task.answer(2, 3)
    task.wait_for_trial(3)
    task.act().send_keys(Keys.LEFT, Keys.LEFT, Keys.ENTER).perform()
    task.find("C0DE")
    assert list_sliders(study) == [-5, 3, -2]


def test_a_double_click_answers_once_and_withdrawing_deletes_it(researcher, task):
    study = researcher.launch()
    task.open(study)
    task.press("I agree")
    confirm = task.wait_for_trial(1)
    task.act().send_keys(Keys.END).double_click(confirm).perform()
    task.wait_for_trial(2)
    assert task.driver.execute_script("return document.documentElement.scrollHeight <= innerHeight")
    task.press("Stop")
    task.act().click(task.driver.find_element(By.ID, "stop-now")).perform()
    task.find("Thank you")
    assert list_sliders(study) == [5]
    task.press("Withdraw my answers")
    task.press("Delete")
    task.find("Your answers are deleted", "h1")
    assert list_sliders(study) == []


def test_the_lab_runs_blocks_in_full_screen_and_tells_the_next_person_that_it_is_too_early(researcher, task):
    fields = {"conditions": CONDITIONS, "assignment": "within", "full_screen": True, "trials_per_annotator": 1}
    study = researcher.launch(sessions=SESSIONS, **fields)

    def join(query):
        task.open(study, query)
        task.find("Participant id").click()
        task.act().send_keys("p1").perform()
        task.press("I agree")

    join("?lab=1")
    for block, step in ((1, 2), (2, -3)):
        task.find(f"Part {block} of 2")
        task.press("Continue")
        task.answer(block, step)
    task.press("Start the next participant")
    task.find("I agree", "button")
    assert task.driver.execute_script("return localStorage.length") == 0
    join("?lab=1&session=after")
    task.find("not open for you yet", "h1")
    assert list_sliders(study) == [2, -3]


@each_medium
def test_a_trial_of_each_medium_is_answered_by_keyboard(researcher, task, medium):
    task.open(study := launch(researcher, make_files(medium), trials_per_annotator=1))
    if study.medium_spec.plays and not task.driver.execute_script(PLAYS_H264):
        report_missing("libavcodec")
    task.press("I agree")
    if study.collection.presentation.uses_sound:
        task.driver.execute_script(WATCH_PLAYING)
        task.press("Play")
        task.find("1", "button")
        task.press(str(task.driver.execute_script(f"return {COUNT_TONES}")))
        for n_played, key in enumerate("asd", 1):
            wait_until(lambda: task.driver.find_elements(By.CSS_SELECTOR, ".play:enabled"))
            task.act().send_keys(key).perform()
            wait_until(lambda n=n_played: len(task.driver.find_elements(By.CSS_SELECTOR, ".has-ended")) == n)
    task.wait_for_trial(1)
    task.act().send_keys(Keys.RIGHT, Keys.ENTER).perform()
    task.find("Thank you")
    plays = study.answers.get().plays
    assert (list_sliders(study), bool(plays and unpack_integers(plays)[2])) == ([1], study.medium_spec.plays)


def test_an_arrangement_is_dragged_and_a_ranking_is_clicked(researcher, task):
    task.open(study := researcher.launch(3, task="arrangement"))
    task.press("I agree")
    task.find("Drag 3 more")
    circle = task.driver.find_element(By.CLASS_NAME, "circle")
    for tile, offset in zip(task.driver.find_elements(By.CLASS_NAME, "tile"), (-110, 0, 110), strict=True):
        task.act().click_and_hold(tile).move_to_element_with_offset(circle, offset, 0).release().perform()
    task.press("Confirm")
    task.find("Thank you")
    left, middle, right = (x for x, _ in people.read_response(study.answers.get()).points)
    assert left < -0.3 < middle < 0.3 < right
    task.open(study := researcher.launch(task="rank", n_options=4, trials_per_annotator=1))
    task.press("I agree")
    task.find("Choose 2 more")
    wait_until(lambda: task.driver.find_elements(By.CSS_SELECTOR, ".tile img"))
    tiles = task.driver.find_elements(By.CLASS_NAME, "tile")
    task.act().click(tiles[3]).click(tiles[1]).send_keys(Keys.ENTER).perform()
    task.find("Thank you")
    assert people.read_response(study.answers.get()).positions == (3, 1)
