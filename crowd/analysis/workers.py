"""Which workers can take runs, on any machine."""

from collections.abc import Collection
from datetime import timedelta

from django.db.models import Q, QuerySet
from django.utils import timezone

from crowd.models import Run, Worker

QUEUES = ("short", "long")
REPORT_SECONDS = 5
SILENCE_LIMIT = timedelta(seconds=30)


def report_worker(name: str, queue: str) -> None:
    # Single statements, so that a worker that stalls here holds no lock.
    if not Worker.objects.filter(name=name).update(queue=queue, seen_at=timezone.now()):
        Worker.objects.create(name=name, queue=queue, seen_at=timezone.now())


def forget_workers(dead: Collection[str]) -> None:
    if dead:
        Worker.objects.filter(Q(name__in=dead) | Q(seen_at__lt=timezone.now() - SILENCE_LIMIT)).delete()


def list_workers() -> QuerySet[Worker]:
    return Worker.objects.filter(seen_at__gt=timezone.now() - SILENCE_LIMIT).order_by("name")


def list_unserved_queues(machine: str = "") -> list[str]:
    served = {worker.queue for worker in list_workers().filter(name__startswith=machine and f"{machine}:")}
    return [queue for queue in QUEUES if queue not in served]


def lacks_worker(run: Run) -> bool:
    """Whether it waits in a queue from which nobody takes runs."""
    return run.status == Run.Status.QUEUED and run.queue in list_unserved_queues()
