"""A whole study in the browser, on a real server with PostgreSQL, Redis and workers."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.drag_and_drop import drop
from tests.browser.task_page import TaskPage
from tests.files import draw, parse_csv
from tests.system.services import Redis

N_ITEMS, N_TRIALS = 6, 8


@pytest.fixture
def server(make_server):
    with Redis() as redis:
        server = make_server("lab", on_postgres=True, is_new=True)
        yield server.start(TERCET_BROKER_URL=redis.url)
        server.stop()


def download(page, name):
    with page.expect_download() as started:
        page.get_by_role("link", name=name, exact=True).first.click()
    return parse_csv(started.value.path().read_bytes())


def test_from_the_first_account_and_a_dropped_folder_to_a_map(browser, server, tmp_path):
    (folder := tmp_path / "lutes" / "old").mkdir(parents=True)
    names = [f"{number}.png" for number in range(1, N_ITEMS)] + ["old/0.png"]
    for number, name in enumerate(names):
        (folder.parent / name).write_bytes(draw(number))
    (folder / ".DS_Store").write_bytes(bytes(9))

    page = browser.new_page()
    page.goto(re.search(r"http\S+/setup/\S+", server.output)[0])
    page.get_by_label("Username").fill("first")
    for field in page.locator("[type=password]").all():
        field.fill("a long password")
    page.get_by_role("button", name="Create account").click()
    page.get_by_role("link", name="New study").click()
    page.get_by_label("Title").fill("Lutes")
    page.get_by_text("Wording and length").click()
    page.get_by_label("Number of queries").fill(str(N_TRIALS))
    page.get_by_role("button", name="Create").click()
    page.wait_for_url("**/images/")
    drop(page, folder.parent)
    expect(page.get_by_role("heading", name=f"{N_ITEMS} images")).to_be_visible()
    page.get_by_role("link", name="Next: calibration").click()
    page.get_by_role("link", name="Next: launch").click()
    page.get_by_role("button", name="Launch study").click()

    task = TaskPage(browser.new_page(viewport={"width": 360, "height": 640}), None)
    task.page.goto(page.get_by_label("Link for").input_value())
    task.page.get_by_role("button", name="I agree").click()
    task.wait_for_trial(1)
    given = []
    for number in range(1, int(re.findall(r"\d+", task.page.locator("#count").inner_text())[1]) + 1):
        task.wait_for_trial(number)
        target, _, right = (image.get_attribute("src") for image in task.page.locator(".tile img").all())
        given.append(5 if right == target else -3)
        task.answer(number, given[-1])
    expect(task.thanks).to_be_visible()

    expect(page.locator(".explorer[data-shown]")).to_be_visible()
    page.get_by_role("link", name="Export", exact=True).click()
    assert [int(row["slider"]) for row in download(page, "answers.csv")] == given
    assert len(download(page, "triplets.csv")) == N_TRIALS
    page.get_by_role("link", name="Results", exact=True).click()
    page.get_by_text("About this map").click()
    assert {row["item"] for row in download(page, "map.csv")} == set(names)
    page.get_by_role("link", name="Does confidence help?").click()
    page.get_by_role("button", name="Fit both maps").click()
    expect(page.locator(".explorer[data-shown] canvas")).to_have_count(2)
    assert "Traceback" not in server.output
