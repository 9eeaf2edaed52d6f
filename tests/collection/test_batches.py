import threading
from concurrent.futures import wait
from types import NoneType

import pytest
from django.db import IntegrityError, InterfaceError, OperationalError, connection

from crowd.collection.batches import Batcher
from crowd.collection.joining import Application
from crowd.collection.requests import _batcher, serve_batch
from crowd.collection.sessions import UnknownToken, Visit
from crowd.collection.tokens import hash_token
from tests.people import Volunteer, list_places, list_sliders, make_answer


def submit_behind_another(work, jobs, key="study"):
    """Return the jobs' futures, once they have all waited for one first batch."""
    started, release = threading.Event(), threading.Event()

    def hold_the_first(key, batch):
        started.set()
        return [release.wait()] if batch == ["first"] else work(batch)

    batcher = Batcher(hold_the_first, 2)
    batcher.submit(key, "first")
    assert started.wait(60)
    futures = [batcher.submit(key, job) for job in jobs]
    release.set()
    wait(futures)
    return futures


def visit(volunteer, *answers):
    return Visit(hash_token(volunteer.token), answers)


def test_a_lane_that_is_stuck_holds_up_no_other():
    release = threading.Event()
    batcher = Batcher(lambda key, batch: [release.wait() if key == "stuck" else job for job in batch], 2)
    stuck = [batcher.submit("stuck", number) for number in range(50)]
    assert (batcher.submit("other", 7).result(60), any(future.done() for future in stuck)) == (7, False)
    release.set()
    assert all(future.result(60) for future in stuck)


def test_those_who_wait_share_a_batch_and_get_their_own_results():
    futures = submit_behind_another(lambda batch: [(job, len(batch)) for job in batch], [1, 2, 3])
    assert [future.result() for future in futures] == [(1, 3), (2, 3), (3, 3)]


def test_one_faulty_job_costs_the_others_nothing():
    good, bad, other = submit_behind_another(lambda batch: [6 / job for job in batch], [2, 0, 3])
    assert (good.result(), other.result(), type(bad.exception())) == (3, 2, ZeroDivisionError)


def test_an_answer_that_breaks_a_constraint_costs_the_others_nothing(researcher):
    study = researcher.launch()
    people = [Volunteer(study) for _ in range(3)]
    requests = [visit(person, make_answer(person.trials[0], n)) for n, person in enumerate(people)]
    Volunteer(study).answer(1)
    connection.cursor().execute("CREATE UNIQUE INDEX one_of_each ON crowd_answer (response)")
    try:
        futures = submit_behind_another(lambda batch: serve_batch(study.slug, batch), requests)
    finally:
        connection.cursor().execute("DROP INDEX one_of_each")
    assert [type(future.exception()) for future in futures] == [NoneType, IntegrityError, NoneType]
    assert sorted(list_sliders(study.answers)) == [0, 1, 2]
    assert list(study.annotators.order_by("number").values_list("n_answers", flat=True)) == [1, 0, 1, 1]


@pytest.mark.parametrize("fault", [OperationalError, InterfaceError])
def test_a_failed_commit_acknowledges_nobody_and_is_not_tried_again(fault):
    sizes = []

    def fail(batch):
        sizes.append(len(batch))
        raise fault

    assert [type(future.exception()) for future in submit_behind_another(fail, [1, 2])] == [fault] * 2
    assert sizes == [2]


def test_an_answer_sent_to_the_api_is_stored_by_the_batching_thread(researcher, monkeypatch):
    threads = []

    def note_thread(slug, requests):
        threads.append(threading.current_thread())
        return serve_batch(slug, requests)

    volunteer = Volunteer(researcher.launch())
    monkeypatch.setattr(_batcher, "_work", note_thread)
    assert volunteer.answer().json()["progress"]["answered"] == 1
    (thread,) = threads
    assert thread is not threading.current_thread()


def test_a_request_doubled_within_a_batch_counts_once(researcher):
    volunteer = Volunteer(study := researcher.launch())
    request = visit(volunteer, make_answer(volunteer.trials[0]))
    first, stranger, second = serve_batch(study.slug, [request, Visit("unknown"), request])
    assert (first.annotator.n_answers, second.annotator.n_answers, study.answers.count()) == (1, 1, 1)
    assert isinstance(stranger, UnknownToken)


@pytest.mark.parametrize("order", [1, -1])
def test_holds_that_expire_within_a_batch_are_taken_up_again(researcher, wait, order):
    study = researcher.launch(n_queries=6, answers_per_query=1)
    away, hungry = Volunteer(study), Volunteer(study)
    wait(minutes=11)
    serve_batch(study.slug, [visit(hungry), visit(away)][::order])
    assert sum(list_places(study)) == sum(len(person.send().json()["trials"]) for person in (away, hungry))


@pytest.mark.parametrize("n_queries", [7, 30])
def test_people_who_answer_together_fill_each_query_exactly_and_never_get_one_twice(researcher, n_queries):
    study = researcher.launch(n_queries=n_queries, answers_per_query=4, n_repeats=2, n_shared_queries=3)
    sessions = [admission.session for admission in serve_batch(study.slug, [Application()] * 4)]
    while active := [session for session in sessions if session.trials]:
        answers = [[make_answer(trial) for trial in session.trials[: n + 1]] for n, session in enumerate(active)]
        visits = [Visit(session.annotator.token_hash, own) for session, own in zip(active, answers, strict=True)]
        sessions = serve_batch(study.slug, visits)
    assert list_places(study) == [4] * n_queries
    assert study.answers.filter(kind="ordinary").values("annotator", "query").distinct().count() == 4 * n_queries
    assert set(study.annotators.values_list("n_answers", flat=True)) == {n_queries + 5}


def test_of_people_who_join_together_only_those_with_a_place_get_in(researcher):
    study = researcher.launch(n_queries=5, answers_per_query=2)
    twice = Application(join_key="a key that is sent twice")
    first, again, second, late = serve_batch(study.slug, [twice, twice, Application(), Application()])
    assert (first.token, first.is_new, again.is_new) == (again.token, True, False)
    assert (len(second.session.trials), late.session.outcome.ending, study.annotators.count()) == (5, "full", 3)
