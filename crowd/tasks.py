import logging
import os
import threading
from collections.abc import Collection
from functools import partial
from typing import Any

from celery import bootsteps
from django.db import Error as DatabaseError
from django.db import connection, transaction
from django.utils import timezone

from crowd.analysis import execution, recovery, workers
from crowd.analysis.closing import close_finished_studies
from crowd.analysis.features import queue_feature_runs
from crowd.analysis.renewal import renew_closed_studies
from crowd.analysis.spare_time import share_workers
from crowd.analysis.tallies import update_tallies
from crowd.models import Run
from crowd.site.celery import app, reaches_broker
from crowd.site.processes import name_worker
from crowd.studies.erasure import finish_erasures
from crowd.studies.file_removal import finish_removals
from crowd.studies.staging import purge_abandoned

logger = logging.getLogger(__name__)

# In each round, so that its other duties are not kept waiting.
PURGE_SECONDS = 1


@app.task(name="tercet.execute_run")
def execute_run(run_id: int) -> None:
    execution.execute_run(run_id, name_worker(os.getpid()), give_up=lambda: os._exit(1))


class Reporting(bootsteps.StartStopStep):
    """A worker reports for itself, and only while it listens to its queue. Celery stops this step when it cannot."""

    requires = ["celery.worker.consumer.tasks:Tasks"]
    _stopped = threading.Event()

    def start(self, consumer: Any) -> None:
        (queue,) = consumer.task_consumer.queues
        self._stopped = threading.Event()
        threading.Thread(target=_keep_reporting, args=[queue.name, self._stopped], daemon=True).start()

    def stop(self, consumer: Any) -> None:
        self._stopped.set()


app.steps["consumer"].add(Reporting)


def _keep_reporting(queue: str, stopped: threading.Event) -> None:
    while not stopped.is_set():
        try:
            # A broker that hangs keeps the worker's connection open, so Celery does not notice.
            if reaches_broker():
                workers.report_worker(name_worker(os.getpid()), queue)
        except DatabaseError:
            connection.close()
        stopped.wait(workers.REPORT_SECONDS)
    connection.close()


def send_on_commit(*runs: Run) -> None:
    for run in runs:
        transaction.on_commit(partial(_send_run, run))


def reconcile(dead_workers: Collection[str] = ()) -> set[str]:
    """Do all that depends on time passing. Return the workers that lost their run and should be ended."""
    stuck_workers = recovery.recover_runs(dead_workers)
    recovery.expire_all_reservations()
    close_finished_studies()
    queue_feature_runs()
    recovery.refresh_all_maps()
    renew_closed_studies()
    for run in [*recovery.list_unsent_runs(), *share_workers()]:
        _send_run(run)
    update_tallies()
    purge_abandoned(PURGE_SECONDS)
    finish_erasures()
    finish_removals()
    return stuck_workers


def _send_run(run: Run) -> None:
    # Set first, so that an unreachable broker is retried at the resend interval and not on every tick.
    Run.objects.filter(pk=run.pk).update(sent_at=timezone.now())
    try:
        execute_run.apply_async([run.pk], queue=run.queue)
    except Exception as error:  # Each transport has its own errors, and the run is safe in its row.
        logger.warning("The broker did not take run %s (%s). It will be sent again.", run.pk, error)
