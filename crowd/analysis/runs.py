"""Asking for runs, cancelling them, and finding the map to show."""

import random
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from django.db.models import Max, QuerySet
from django.utils import timezone

from crowd.analysis.parameters import DEFAULTS, STANDARD, complete_parameters, find_obstacle, name_map_method
from crowd.errors import WrongState
from crowd.models import Run, Study
from crowd.models.runs import ACTIVE
from crowd.studies.locking import lock_study
from tercet.methods.settings import MAX_SEED

MAX_ACTIVE_RUNS = 20
REFRESH_PAUSE = timedelta(seconds=5)
# A slow fit waits this many times its own duration, so that refreshes cannot occupy a worker.
REFRESH_PAUSE_FACTOR = 4
# Its refreshes choose the queries that are being paid for.
ADAPTIVE_REFRESH_PAUSE = timedelta(seconds=2)


def create_run(*, study: Study, method: str, seed: int | None = None, **parameters: Any) -> Run:
    with lock_study(study.pk) as study:
        if study.is_draft:
            raise WrongState("Launch the study and collect some answers first.")
        if study.runs.filter(status__in=ACTIVE).count() >= MAX_ACTIVE_RUNS:
            raise WrongState(f"{MAX_ACTIVE_RUNS} runs are already waiting. Cancel one or let it finish.")
        return study.runs.create(
            method=method,
            parameters=complete_parameters(study, method, parameters),
            seed=random.randrange(MAX_SEED) if seed is None else seed,
            revision=study.revision,
        )


def create_runs(
    *, study: Study, methods: Sequence[str] = STANDARD, seed: int | None = None, **parameters: Any
) -> list[Run]:
    """Queue all of these that the study allows, or none. By default that is the standard set."""
    possible = [method for method in methods if not find_obstacle(study, method)] or methods
    # One seed holds the same queries out of each, so that their scores compare.
    seed = random.randrange(MAX_SEED) if seed is None else seed
    with lock_study(study.pk):
        return [create_run(study=study, method=method, seed=seed, **_pick(parameters, method)) for method in possible]


def _pick(parameters: dict[str, Any], method: str) -> dict[str, Any]:
    return {name: value for name, value in parameters.items() if name in DEFAULTS[method]}


def repeat_run(*, run: Run) -> Run:
    """The same settings and seed, on the answers as they are now. The overview's fit, if cut short, starts again."""
    if run.is_automatic and run.status != Run.Status.DONE:
        cut_short = Run.objects.filter(pk=run.pk, status__in=[Run.Status.CANCELLED, Run.Status.FAILED])
        with lock_study(run.study_id) as study:
            cut_short.update(status=Run.Status.QUEUED, error="", progress=0, sent_at=None, finished_at=None)
            # A refresh may have taken its place meanwhile.
            return study.runs.filter(is_automatic=True).latest("id")
    return create_run(study=run.study, method=run.method, seed=run.seed, **run.parameters)


def cancel_run(*, run: Run) -> Run:
    if not Run.objects.filter(pk=run.pk, status__in=ACTIVE).update(
        status=Run.Status.CANCELLED, finished_at=timezone.now()
    ):
        raise WrongState("This run has already ended.")
    run.refresh_from_db()
    return run


def list_runs(study: Study) -> QuerySet[Run]:
    return study.runs.order_by("-id")


def find_latest_runs(study: Study, methods: Sequence[str] = tuple(DEFAULTS), **conditions: Any) -> list[Run]:
    """Return the newest run that a researcher asked for of each method, in the methods' order."""
    asked = study.runs.filter(is_automatic=False, method__in=methods, **conditions)
    newest = asked.values("method").annotate(newest=Max("id")).values("newest")
    return sorted(study.runs.filter(pk__in=newest), key=lambda run: methods.index(run.method))


def find_current_map(study: Study) -> Run | None:
    return list_runs(study).filter(is_automatic=True, status=Run.Status.DONE).first()


def refresh_map(*, study_id: int) -> None:
    """Queue the study's own map if it is out of date and its turn has come."""
    with lock_study(study_id) as study:
        if is_refresh_due(study, list_runs(study).filter(is_automatic=True).first()):
            study.runs.filter(is_automatic=True).exclude(status=Run.Status.DONE).delete()
            method = name_map_method(study)
            study.runs.create(
                method=method, parameters=DEFAULTS[method], seed=0, revision=study.revision, is_automatic=True
            )


def is_refresh_due(study: Study, last: Run | None) -> bool:
    if last is None:
        return study.revision > 0
    if last.finished_at is None or last.revision == study.revision:
        return False
    duration = last.finished_at - (last.started_at or last.finished_at)
    # The first fit of an installation also compiles the kernel, which says nothing of the next.
    duration -= timedelta(seconds=15)
    if study.is_adaptive:
        return timezone.now() - last.finished_at >= max(ADAPTIVE_REFRESH_PAUSE, duration)
    return timezone.now() - last.finished_at >= max(REFRESH_PAUSE, REFRESH_PAUSE_FACTOR * duration)
