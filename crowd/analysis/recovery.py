"""Puts right whatever the queue lost. It runs outside the queue, since that may be the broken part."""

from collections.abc import Collection
from datetime import timedelta

from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from crowd.analysis.runs import annotate_features, is_refresh_due, list_refreshes, refresh_map
from crowd.analysis.workers import SILENCE_LIMIT, list_workers
from crowd.collection.review import expire_reservations_now
from crowd.models import Annotator, Condition, Run

MAX_ATTEMPTS = 3
RESEND_AFTER = timedelta(seconds=10)
DEADLINE = timedelta(hours=1)


def recover_runs(dead_workers: Collection[str] = ()) -> set[str]:
    """Take runs away from workers that are dead, silent or too slow. Return those workers' names."""
    now = timezone.now()
    running = Run.objects.filter(status=Run.Status.RUNNING)
    lost = Q(worker__in=dead_workers) | Q(heartbeat_at__lt=now - SILENCE_LIMIT)
    workers = set()
    for run in running.filter(lost | Q(started_at__lt=now - DEADLINE)):
        if _take_away(run):
            workers.add(run.worker)
    return workers


def list_unsent_runs() -> list[Run]:
    """A message counts as lost only if a worker would have taken it by now, so that none pile up in the broker."""
    queued = Run.objects.filter(status=Run.Status.QUEUED).order_by("id")
    due = list(queued.filter(Q(sent_at=None, is_self_started=False) | Q(sent_at__lt=timezone.now() - RESEND_AFTER)))
    if not due:
        return []
    busy = dict(Run.objects.filter(status=Run.Status.RUNNING).values_list("worker", "sent_at"))
    # Queues keep their order. A busy worker has come as far as its own run, and an idle one to the end.
    reached = [(worker.queue, busy.get(worker.name) or timezone.now()) for worker in list_workers()]
    return [
        run for run in due if not run.sent_at or any(queue == run.queue and at > run.sent_at for queue, at in reached)
    ]


def expire_all_reservations() -> None:
    """Requests do this too. Here it keeps the annotator table true when nobody is answering."""
    overdue = Annotator.objects.filter(reserved_until__lt=timezone.now())
    for study_id in set(overdue.values_list("study", flat=True)):
        expire_reservations_now(study_id=study_id)


def refresh_all_maps() -> None:
    current = Run.objects.filter(
        Q(uses_features=False) | Q(feature_checksum=OuterRef("table_checksum")),
        condition=OuterRef("pk"),
        is_automatic=True,
        revision=OuterRef("study__revision"),
        uses_features=OuterRef("with_features"),
    )
    started = Condition.objects.filter(study__revision__gt=0, study__purge_at=None)
    behind = annotate_features(started, "study__").filter(~Exists(current))
    for condition in behind.select_related("study"):
        if is_refresh_due(condition.study, list_refreshes(condition).first()):
            refresh_map(study_id=condition.study_id)


def _take_away(run: Run) -> int:
    now, attempt = timezone.now(), run.select_attempt()
    if run.started_at and run.started_at < now - DEADLINE:
        advice = "Repeat it to go on from there." if run.method == Run.FEATURES else "Try fewer dimensions."
        error = f"The fit took more than an hour and was stopped. {advice}"
    elif run.attempt >= MAX_ATTEMPTS:
        error = f"The worker stopped during this run {MAX_ATTEMPTS} times. The server may be short of memory."
    else:
        return attempt.update(status=Run.Status.QUEUED, sent_at=None, progress=0)
    return attempt.update(status=Run.Status.FAILED, finished_at=now, error=error)
