"""Self-started runs get only the time that the long queue's workers have to spare. The short queue never sees them."""

from datetime import timedelta

from django.db import transaction
from django.db.models import BooleanField, Exists, ExpressionWrapper, OuterRef, Q
from django.utils import timezone

from crowd.analysis.workers import list_workers
from crowd.models import Run
from crowd.models.runs import ACTIVE
from tercet.analyses import ANALYSES
from tercet.catalogue import DEFAULT_METHOD

# How long a self-started run may keep another waiting. A map that refreshes all day would otherwise let none finish.
PATIENCE = timedelta(seconds=5)
PATIENCE_OF_REFRESHES = timedelta(seconds=30)
SLOW_METHODS = [name for name, analysis in ANALYSES.items() if analysis.is_slow]


def share_workers() -> list[Run]:
    """Return the self-started runs to send now. If other work has waited for too long, one of them gives way."""
    self_started = Run.objects.filter(is_self_started=True, status__in=ACTIVE)
    if not self_started.exists():
        return []
    busy = Run.objects.filter(status=Run.Status.RUNNING).values("worker")
    n_idle = list_workers().filter(queue="long").exclude(name__in=busy).count()
    queued = Run.objects.filter(status=Run.Status.QUEUED).select_related("study")
    waiting = [run for run in queued.exclude(is_self_started=True, sent_at=None) if run.is_long]
    if not n_idle and any(map(_has_waited_too_long, waiting)):
        latest = self_started.filter(status=Run.Status.RUNNING).order_by("started_at").last()
        if latest:
            _queue_again(latest)

    refreshing = Run.objects.filter(is_automatic=True, status__in=ACTIVE, condition=OuterRef("condition"))
    held = queued.filter(is_self_started=True, sent_at=None).exclude(Exists(refreshing), method=DEFAULT_METHOD)
    # Each study's quick results come before any study's slow ones.
    is_slow = ExpressionWrapper(Q(method__in=SLOW_METHODS), BooleanField())
    return list(held.order_by(is_slow, "id")[: max(0, n_idle - len(waiting))])


def _has_waited_too_long(run: Run) -> bool:
    is_refresh = run.is_automatic and run.method != Run.FEATURES
    patience = PATIENCE_OF_REFRESHES if is_refresh else PATIENCE
    return not run.is_self_started and timezone.now() - run.created_at > patience


@transaction.atomic
def _queue_again(run: Run) -> None:
    """As a new row, since giving way is no failed attempt."""
    n_deleted, _ = run.select_attempt().delete()
    if n_deleted:
        Run.objects.create(**{name: getattr(run, name) for name in Run.REQUEST})
