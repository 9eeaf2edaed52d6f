"""Lets a study's requests that arrive together share one transaction, and so one lock and one sync of the disk."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Generic, TypeVar

from django.db import InterfaceError, OperationalError, close_old_connections

Job = TypeVar("Job")
Result = TypeVar("Result")

MAX_BATCH = 200


class Batcher(Generic[Job, Result]):
    """Jobs with the same key wait in one lane, and lanes do not wait for each other while a thread is free.

    `work` must do all of a batch's jobs or none. It returns an exception in the place of a job that it refuses.
    """

    def __init__(self, work: Callable[[str, Sequence[Job]], Sequence[Result | Exception]], n_threads: int) -> None:
        self._work = work
        self._threads = ThreadPoolExecutor(n_threads)
        self._guard = threading.Lock()
        # A lane exists while a thread works on it or is about to.
        self._lanes: dict[str, list[tuple[Job, Future[Result]]]] = {}

    def submit(self, key: str, job: Job) -> Future[Result]:
        """The future is done once the batch that holds the job is committed."""
        future: Future[Result] = Future()
        # Whoever stops waiting cannot take the job back.
        future.set_running_or_notify_cancel()
        with self._guard:
            if key not in self._lanes:
                self._threads.submit(self._work_off, key)
            self._lanes.setdefault(key, []).append((job, future))
        return future

    def _work_off(self, key: str) -> None:
        with self._guard:
            batch, self._lanes[key] = self._lanes[key][:MAX_BATCH], self._lanes[key][MAX_BATCH:]
        outcomes = self._attempt(key, [job for job, _ in batch])
        for (_, waiter), outcome in zip(batch, outcomes, strict=True):
            if isinstance(outcome, Exception):
                waiter.set_exception(outcome)
            else:
                waiter.set_result(outcome)
        # Django does this only for a request's own thread.
        with suppress(Exception):
            close_old_connections()
        with self._guard:
            if self._lanes[key]:
                # Behind the other lanes, so that a busy study cannot keep a thread to itself.
                self._threads.submit(self._work_off, key)
            else:
                del self._lanes[key]

    def _attempt(self, key: str, jobs: Sequence[Job]) -> Sequence[Result | Exception]:
        try:
            return self._work(key, jobs)
        except Exception as error:
            # A database that is down, locked or full would fail each job again, and make all wait for every try.
            if len(jobs) == 1 or isinstance(error, OperationalError | InterfaceError):
                return [error] * len(jobs)
            # One request's fault must not cost the others their answers.
            return [self._attempt(key, [job])[0] for job in jobs]
