"""Carrying out a run in a worker. Every write depends on the attempt that this worker claimed."""

import logging
import threading
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Self

import numpy as np
from django.db import Error as DatabaseError
from django.db import connection, transaction
from django.db.models import F, QuerySet
from django.http import Http404
from django.utils import timezone

from crowd.analysis.comparisons import add_groups, add_models
from crowd.analysis.every_answer import load_every_answer
from crowd.analysis.features import load_features
from crowd.analysis.individuals import add_people
from crowd.analysis.new_items import complete_new_items, list_new_items
from crowd.analysis.refresh import copy_fit, find_same_fit, prepare_features, refresh_study
from crowd.analysis.renewal import delete_superseded
from crowd.analysis.results import store_result
from crowd.analysis.sources import expects_all_items
from crowd.analysis.triplets import hash_triplets, load_triplets
from crowd.analysis.withdrawal import forget_withdrawn
from crowd.errors import Refusal
from crowd.models import Run
from crowd.models.answers import Kind
from crowd.models.runs import VERSION
from crowd.studies.locking import lock_study
from tercet.analyses.base import AnalysisResult
from tercet.analyses.groups import GROUPS
from tercet.analyses.models import MODELS
from tercet.analyses.separate_fits import INDIVIDUALS
from tercet.answers import Answers
from tercet.progress import OptionalStep

logger = logging.getLogger(__name__)

HEARTBEAT_SECONDS = 0.5
STUCK_AFTER_SECONDS = 20
# For the analyses that need more of the study than its answers.
PREPARATIONS = {MODELS.name: add_models, GROUPS.name: add_groups, INDIVIDUALS.name: add_people}


class AttemptEnded(Exception):
    """The run was cancelled or given to another worker."""


class Heartbeat:
    """Shows from a thread that the worker lives, and learns there whether it should go on."""

    def __init__(self, attempt: QuerySet[Run], give_up: Callable[[], object]) -> None:
        self._attempt = attempt
        self._give_up = give_up
        self._is_lost = False
        self._progress = 0.0
        self._ended = threading.Event()
        self._thread = threading.Thread(target=self._beat, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        self._thread.join()

    def report(self, progress: float) -> None:
        if self._is_lost:
            raise AttemptEnded
        self._progress = progress

    def _beat(self) -> None:
        while not (self._is_lost or self._ended.wait(HEARTBEAT_SECONDS)):
            try:
                self._is_lost = not self._attempt.update(heartbeat_at=timezone.now(), progress=self._progress)
            except DatabaseError:
                connection.close()
        connection.close()
        if not self._ended.wait(STUCK_AFTER_SECONDS):
            self._give_up()


def execute_run(run_id: int, worker: str, give_up: Callable[[], object] = lambda: None) -> None:
    """`give_up` is called if the fit goes on long after it lost the run, which another machine may have decided."""
    run = _claim(run_id, worker)
    if run is None:
        return
    attempt = run.select_attempt()
    result, replaces_map = None, True
    try:
        with Heartbeat(attempt, give_up) as heartbeat:
            result, hashes = _compute(run, heartbeat)
        fields = {"status": Run.Status.DONE, "progress": 1, **hashes}
    except AttemptEnded:
        return
    except Refusal as refusal:
        fields = {"status": Run.Status.FAILED, "error": str(refusal)}
    except DatabaseError:
        # The reconciler sends the run again once its heartbeat is stale.
        raise
    except Exception as error:
        logger.exception("Run %s failed", run.pk)
        cause = "ran out of memory" if isinstance(error, MemoryError) else "met an unexpected error"
        fields = {"status": Run.Status.FAILED, "error": f"The fit {cause}. The server's log has the details."}
        # After a refusal the answers no longer give a map, but after a crash the last one is still the best there is.
        replaces_map = False
    with suppress(Http404), lock_study(run.study_id):
        if not attempt.update(finished_at=timezone.now(), **fields):
            return
        if result:
            store_result(run, result)
            # Someone may have withdrawn since the snapshot.
            stored = Run.objects.get(pk=run.pk)
            forget_withdrawn(stored)
            if run.is_self_started:
                delete_superseded(stored)
        if run.is_automatic and replaces_map:
            run.study.runs.filter(is_automatic=True, condition=run.condition_id, pk__lt=run.pk).delete()


def _claim(run_id: int, worker: str) -> Run | None:
    now = timezone.now()
    with transaction.atomic():
        if not Run.objects.filter(pk=run_id, status=Run.Status.QUEUED).update(
            status=Run.Status.RUNNING, attempt=F("attempt") + 1, worker=worker, started_at=now, heartbeat_at=now
        ):
            return None
        run = Run.objects.select_related("study", "condition").get(pk=run_id)
        # Read before the snapshot: an answer in between makes the run look out of date, never the reverse.
        run.revision = run.study.revision
        run.version = VERSION
        run.feature_checksum = run.study.feature_checksum if run.uses_features else ""
        run.save(update_fields=["revision", "version", "feature_checksum"])
    return run


def take_snapshot(run: Run) -> Answers:
    if run.analysis and run.analysis.reads_everyone:
        return load_every_answer(run.study)
    return load_triplets(run.study, run.condition, single=run.reads_single_answers)


def _compute(run: Run, heartbeat: Heartbeat) -> tuple[AnalysisResult | None, dict[str, str]]:
    analysis = run.analysis
    if analysis is None:
        if run.study.uses_features:
            prepare_features(run, heartbeat.report)
        complete_new_items(run.study, heartbeat.report)
        return None, {}
    preparing = OptionalStep(heartbeat.report)
    analysing, parameters = preparing.report_rest, run.typed_parameters
    kept_hash = run.hash_kept()
    if run.is_self_started and (twin := find_same_fit(run, kept_hash)):
        return copy_fit(twin), {"kept_hash": kept_hash, "data_hash": twin.data_hash}
    snapshot = take_snapshot(run)
    # If the answers changed meanwhile, it is not known which of them the snapshot has.
    hashes = {"kept_hash": kept_hash if kept_hash == run.hash_kept() else "", "data_hash": hash_triplets(snapshot)}
    if run.uses_features:
        # Testing how well new items are placed takes several more fits, for which a refresh has no time.
        places_others = not run.is_automatic and list_new_items(run.study).exists()
        features = replace(load_features(run.study, preparing), places_others=places_others)
        snapshot = replace(snapshot, features=features)
    if analysis.reads_shared_queries and run.study.has_shared_queries:
        shared = load_triplets(run.study, run.condition, single=True, kind=Kind.SHARED)
        snapshot = replace(snapshot, set_aside=replace(shared, kinds=np.full(len(shared), Kind.SHARED.value)))
    if run.method in PREPARATIONS:
        snapshot = PREPARATIONS[run.method](run, snapshot, preparing)
    analysis.check_study(snapshot, parameters, expects_all_items=expects_all_items(run))
    # A result has what its fit warns of.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        if run.is_automatic:
            return refresh_study(run, snapshot, analysing), hashes
        return analysis.run(snapshot, parameters, run.seed, analysing), hashes
