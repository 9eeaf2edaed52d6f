import time
from datetime import timedelta

import numpy as np
import pytest
from msgspec.structs import replace

from crowd import tasks
from crowd.analysis import execution, recovery
from crowd.analysis.execution import _claim, execute_run
from crowd.analysis.layouts import view_maps
from crowd.analysis.results import store_result
from crowd.analysis.runs import cancel_run, create_run
from crowd.analysis.workers import report_worker
from crowd.models import Run
from crowd.site.celery import app
from tercet.analyses.base import Array
from tercet.analyses.fits import FitAnalysis
from tests.people import Volunteer, judge_by_id

# The heartbeat has its own connection, which sees only committed rows.
pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def run(answered):
    return create_run(study=answered, method="tspte")


def read_state():
    return Run.objects.values_list("status", "attempt").get()


def test_a_doubled_message_runs_once(run):
    execute_run(run.pk, "first")
    execute_run(run.pk, "second")
    assert read_state() == ("done", 1)


def test_a_silent_worker_loses_its_run_until_the_third_time(run, wait):
    for attempt, status in enumerate(["queued", "queued", "failed"], start=1):
        _claim(run.pk, "worker")
        assert recovery.recover_runs() == set()
        wait(seconds=31)
        assert recovery.recover_runs() == {"worker"}
        assert read_state() == (status, attempt)
    assert "3 times" in Run.objects.get().error


def test_a_run_past_its_deadline_fails_and_its_worker_is_named(run, wait):
    _claim(run.pk, "worker")
    wait(minutes=61)
    assert recovery.recover_runs() == {"worker"}
    assert "more than an hour" in Run.objects.get().error


def test_a_worker_that_was_given_up_on_cannot_write_its_result(run, monkeypatch):
    take_snapshot = execution.take_snapshot

    def be_replaced(run):
        recovery.recover_runs(["old"])
        _claim(run.pk, "new")
        return take_snapshot(run)

    monkeypatch.setattr(execution, "take_snapshot", be_replaced)
    execute_run(run.pk, "old")
    assert read_state() == ("running", 2)


def test_progress_shows_and_cancelling_stops_a_running_fit(run, monkeypatch):
    steps = []

    def fit_slowly(analysis, answers, parameters, seed, progress):
        for step in range(600):
            steps.append(step)
            progress(0.25)
            if Run.objects.filter(status="running", progress=0.25).exists():
                cancel_run(run=run)
            time.sleep(0.05)

    monkeypatch.setattr(FitAnalysis, "run", fit_slowly)
    execute_run(run.pk, "worker")
    assert read_state() == ("cancelled", 1)
    assert len(steps) < 600


def take_messages():
    """Empty the broker's queue of short runs, and return their ids."""
    with app.connection_for_read() as broker:
        messages = iter(lambda: broker.default_channel.basic_get("short", no_ack=True), None)
        return [message.decode()[0][0] for message in messages]


@pytest.fixture
def count_sent(run, wait):
    def count(seconds_later=0, **queues):
        wait(seconds=seconds_later)
        for name, queue in queues.items():
            report_worker(name, queue)
        tasks.reconcile()
        return take_messages().count(run.pk)

    # Earlier tests leave theirs behind.
    take_messages()
    return count


def test_a_lost_message_is_sent_again(count_sent):
    assert [count_sent(seconds, idle="short") for seconds in (0, 0, 11, 0)] == [1, 0, 1, 0]


def test_messages_do_not_pile_up_while_the_workers_of_their_queue_are_down(count_sent):
    assert [count_sent(60, other="long") for _ in range(5)] == [1, 0, 0, 0, 0]


def test_a_busy_worker_shows_that_a_message_was_lost_only_by_passing_it(run, count_sent):
    other = create_run(study=run.study, method="tste")
    assert count_sent() == 1
    _claim(other.pk, "busy")
    for shift, n_sent in ((-1, 0), (1, 1)):
        Run.objects.filter(pk=other.pk).update(sent_at=Run.objects.get(pk=run.pk).sent_at + timedelta(seconds=shift))
        assert count_sent(11, busy="short") == n_sent


def test_the_map_follows_the_answers_without_spinning_and_only_the_latest_stays(answered, wait):
    def refresh():
        recovery.refresh_all_maps()
        recovery.refresh_all_maps()
        for run in Run.objects.filter(status="queued"):
            execute_run(run.pk, "worker")
        return Run.objects.get()

    first = refresh()
    wait(minutes=5)
    assert refresh() == first
    mirrored = -first.result.maps.values
    store_result(first, replace(first.result, maps=Array(mirrored)))
    Volunteer(answered).answer(judge_by_id)
    second = refresh()
    assert (second.status, second.method, second.result.n_answers) == ("done", "auto", 201)
    assert np.corrcoef(view_maps(second).maps[0, :, 0], mirrored[0, :, 0])[0, 1] > 0.99
