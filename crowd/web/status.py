import shutil
from datetime import timedelta

from django.conf import settings
from django.db import connection
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone

from crowd.analysis.workers import list_unserved_queues, list_workers
from crowd.collection.write_failures import find_last_write_failure
from crowd.media import clips
from crowd.models import Annotator, Run
from crowd.site.machine import list_warnings
from crowd.tasks import reaches_broker
from crowd.web.decorators import administrator_page
from crowd.web.health import can_store_answers
from crowd.web.reset_mail import find_mail_failure
from tercet.features import networks

RECENT = timedelta(days=7)
N_FAILURES_SHOWN = 20
LOW_DISK_BYTES = 10**9


@administrator_page
def show_status(request: HttpRequest) -> HttpResponse:
    """It names no study, since an administrator does not see other people's."""
    since, disk = timezone.now() - RECENT, shutil.disk_usage(settings.DATA_DIR)
    running = {run.worker: run for run in Run.objects.filter(status=Run.Status.RUNNING)}
    queued, write_failure = Run.objects.filter(status=Run.Status.QUEUED).order_by("id"), find_last_write_failure()
    failed = Run.objects.filter(status=Run.Status.FAILED, finished_at__gt=since).order_by("-finished_at")
    context = {
        "workers": [(worker, running.get(worker.name)) for worker in list_workers()],
        "unserved_queues": list_unserved_queues(),
        "can_store": can_store_answers(),
        "warnings": list_warnings(),
        "n_queued": queued.count(),
        "oldest_queued": queued.first(),
        "n_answering": Annotator.objects.exclude(reserved_until=None).count(),
        "reaches_broker": reaches_broker(),
        "database": connection.display_name,
        "disk": disk,
        "is_disk_low": disk.free < LOW_DISK_BYTES,
        "write_failure": write_failure if write_failure and write_failure > since else None,
        "mail_failure": find_mail_failure(since),
        "failed_runs": failed[:N_FAILURES_SHOWN],
        "missing_extras": _list_missing_extras(),
    }
    return render(request, "status.html", context)


def _list_missing_extras() -> dict[str, str]:
    """Each with what it would add."""
    missing = {}
    if not networks.is_installed():
        missing["features"] = "Built-in features of images and texts, for maps from fewer answers"
    if not clips.is_installed():
        missing["media"] = "Sounds and videos as items"
    return missing
