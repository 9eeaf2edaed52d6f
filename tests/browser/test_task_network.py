import pytest
from django.db import connection
from playwright.sync_api import expect

from crowd.models import Trial
from tests.browser.task_page import ANSWERS_ROUTE
from tests.people import Volunteer, route

BLOCK_STORAGE = "Object.defineProperty(window, 'localStorage', {get() { throw new DOMException('Blocked') }})"
REFUSE_ANSWERS = {
    "sqlite": "CREATE TRIGGER refuse BEFORE INSERT ON crowd_answer BEGIN SELECT RAISE(ABORT, 'disk is full'); END",
    "postgresql": "ALTER TABLE crowd_answer ADD CONSTRAINT refuse CHECK (false)",
}
ACCEPT_ANSWERS = {"sqlite": "DROP TRIGGER refuse", "postgresql": "ALTER TABLE crowd_answer DROP CONSTRAINT refuse"}


def test_a_missing_image_blocks_the_answer_and_the_timer_until_a_retry(researcher, open_task):
    task = open_task(researcher.launch(3, trials_per_annotator=1))
    task.page.route(f"**{task.study.items.first().url}", lambda request: request.abort())
    task.start()
    expect(task.page.get_by_text("An image did not load.")).to_be_visible()
    expect(task.confirm).to_be_disabled()
    expect(task.page.locator(".tile img")).to_have_count(0)
    task.page.locator("#stage").press("Enter")
    retried_at = task.page.evaluate("performance.now()")
    task.page.get_by_role("button", name="Try again").click()
    task.answer(1, 2)
    expect(task.thanks).to_be_visible()
    ((response_ms, slider),) = task.list_stored("response_ms")
    assert slider == 2
    assert 0 < response_ms < task.page.evaluate("performance.now()") - retried_at


def test_an_image_that_hangs_offers_a_retry(researcher, open_task):
    task = open_task(researcher.launch(3))
    task.page.route(f"**{task.study.items.first().url}", lambda request: None)
    task.start()
    expect(task.page.get_by_text("slow to load")).to_be_visible()
    expect(task.confirm).to_be_disabled()
    task.page.get_by_role("button", name="Try again").click()
    task.wait_for_trial(1)


def test_the_first_trial_of_600_items_needs_only_its_three_images(researcher, open_task):
    task = open_task(researcher.launch(600, n_queries=600))
    requested = []

    def pass_only_three(request):
        requested.append(request.request.url)
        if len(requested) <= 3:
            request.continue_()

    task.page.route("**/images/*", pass_only_three)
    trial = Trial.objects.get(pk=task.start().wait_for_trial(1))
    assert {url[-32:] for url in requested[:3]} == {item.key for item in task.study.items.filter(pk__in=trial.item_ids)}
    assert len(requested) <= 6


def test_offline_answers_go_on_from_preloaded_images_and_thanks_waits(researcher, open_task, live_server):
    task = open_task(researcher.launch(20, trials_per_annotator=4))
    requested = []
    task.page.on("request", lambda request: requested.append(request.url))
    task.start().wait_for_trial(1)
    task.page.wait_for_timeout(1500)
    task.page.context.set_offline(True)
    for number in range(1, 5):
        task.answer(number, number)
    expect(task.page.locator("#waiting-reason")).to_contain_text("not saved yet: 4")
    expect(task.thanks).to_be_hidden()
    assert task.list_stored() == []
    task.page.context.set_offline(False)
    expect(task.thanks).to_be_visible()
    assert task.list_stored() == [1, 2, 3, 4]
    assert all(url.startswith(live_server.url) for url in requested)


@pytest.mark.journey
def test_the_outbox_survives_a_reload(researcher, open_task):
    task = open_task(researcher.launch(trials_per_annotator=3))
    task.page.route(ANSWERS_ROUTE, lambda request: request.abort())
    task.start()
    task.answer(1, -5)
    task.answer(2, -4)
    task.page.reload()
    task.answer(3, -3)
    task.page.unroute(ANSWERS_ROUTE)
    task.page.reload()
    expect(task.thanks).to_be_visible()
    assert (task.list_stored(), task.study.annotators.count()) == ([-5, -4, -3], 1)


def test_a_reply_lost_after_the_write_stores_the_answer_once(researcher, open_task):
    task = open_task(researcher.launch(trials_per_annotator=2))
    task.page.route(ANSWERS_ROUTE, lambda request: (request.fetch(), request.abort()))
    task.start()
    task.answer(1, 1)
    task.answer(2, 2)
    expect(task.page.locator("#waiting-reason")).to_contain_text("not saved yet: 2")
    assert task.list_stored()[0] == 1
    task.page.unroute_all(behavior="wait")
    expect(task.thanks).to_be_visible()
    assert task.list_stored() == [1, 2]


def test_a_failed_write_shows_no_success_and_the_researcher_sees_it(researcher, open_task, dashboard):
    task = open_task(researcher.launch(trials_per_annotator=1)).start()
    dashboard.goto(task.study.get_absolute_url())
    connection.cursor().execute(REFUSE_ANSWERS[connection.vendor])
    try:
        task.answer(1, 5)
        expect(task.page.locator("#waiting-reason")).to_contain_text("not saved yet: 1")
        expect(dashboard.get_by_text("The database refused a write")).to_be_visible()
        expect(task.thanks).to_be_hidden()
    finally:
        connection.cursor().execute(ACCEPT_ANSWERS[connection.vendor])
    expect(task.thanks).to_be_visible()
    assert task.list_stored() == [5]


@pytest.mark.parametrize("is_blocked", [False, True])
def test_the_link_with_an_id_resumes_without_cookies_or_storage(researcher, open_task, is_blocked):
    study = researcher.launch(trials_per_annotator=2)

    def open_afresh():
        task = open_task(study)
        if is_blocked:
            task.page.add_init_script(BLOCK_STORAGE)
        return task.start("?external_id=p7")

    first = open_afresh()
    with first.page.expect_response(ANSWERS_ROUTE):
        first.answer(1, 1)
    second = open_afresh()
    assert second.wait_for_trial(2) == first.wait_for_trial(2)
    second.answer(2, 2)
    expect(second.thanks).to_be_visible()
    expect(open_afresh().thanks).to_be_visible()
    assert (second.list_stored(), study.annotators.count()) == ([1, 2], 1)


def test_a_pause_keeps_held_answers_and_the_page_goes_on_after_it(researcher, open_task):
    task = open_task(researcher.launch()).start()
    task.wait_for_trial(1)
    researcher.post(route(task.study, "pause/"))
    for number in range(1, 6):
        task.answer(number, 1)
    expect(task.page.get_by_role("heading", name="This study is paused")).to_be_visible()
    assert task.list_stored() == [1] * 5
    researcher.post(route(task.study, "reopen/"))
    task.wait_for_trial(6)


def test_a_full_study_says_so(researcher, open_task):
    study = researcher.launch(n_queries=2, answers_per_query=1)
    Volunteer(study).finish()
    expect(open_task(study).start().page.get_by_role("heading", name="This study is full")).to_be_visible()
