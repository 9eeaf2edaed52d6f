from datetime import timedelta
from typing import cast

from django.conf import settings
from django.contrib import messages
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone

from crowd.analysis.workers import list_workers
from crowd.collection.write_failures import find_last_write_failure
from crowd.media import clips
from crowd.models import Annotator, Run, User
from crowd.studies.accounts import log_account_change
from crowd.upkeep import mail
from crowd.upkeep.backup_folder import describe_backups, list_clean_backups
from crowd.upkeep.backups import request_backup
from crowd.upkeep.checks import run_checks
from crowd.web.decorators import administrator_page
from tercet.features import networks

RECENT = timedelta(days=7)
N_FAILURES_SHOWN = 20


@administrator_page
def show_status(request: HttpRequest) -> HttpResponse:
    """It names no study, since an administrator does not see other people's."""
    if request.method == "POST":
        _act(request)
        return redirect("status")
    since = timezone.now() - RECENT
    running = {run.worker: run for run in Run.objects.filter(status=Run.Status.RUNNING)}
    queued, write_failure = Run.objects.filter(status=Run.Status.QUEUED).order_by("id"), find_last_write_failure()
    failed = Run.objects.filter(status=Run.Status.FAILED, finished_at__gt=since).order_by("-finished_at")
    context = {
        "checks": run_checks(),
        "sends_email": settings.SENDS_EMAIL,
        "backups": list(describe_backups()),
        "workers": [(worker, running.get(worker.name)) for worker in list_workers()],
        "n_queued": queued.count(),
        "oldest_queued": queued.first(),
        "n_answering": Annotator.objects.exclude(reserved_until=None).count(),
        "write_failure": write_failure if write_failure and write_failure > since else None,
        "failed_runs": failed[:N_FAILURES_SHOWN],
        "missing_extras": _list_missing_extras(),
    }
    return render(request, "status.html", context)


@administrator_page
def send_backup(request: HttpRequest, name: str) -> FileResponse:
    for path in list_clean_backups():
        if path.name == name:
            # It holds everyone's studies.
            log_account_change(str(request.user), f"Downloaded the backup {name}.")
            return FileResponse(path.open("rb"), as_attachment=True)
    raise Http404


def _act(request: HttpRequest) -> None:
    address = cast(User, request.user).email
    if request.POST.get("action") == "backup":
        request_backup()
        messages.success(request, "The backup starts within seconds. Load this page again to see it.")
    elif not (settings.SENDS_EMAIL and address):
        messages.error(request, "Enter your email address under “Your account” first.")
    elif mail.send("Tercet: a test message", "Mail from this site reaches you.\n", address):
        messages.success(request, f"A test message is on its way to {address}.")


def _list_missing_extras() -> dict[str, str]:
    """Each with what it would add."""
    missing = {}
    if not networks.is_installed():
        missing["features"] = "Built-in features of images and texts, for maps from fewer answers"
    if not clips.is_installed():
        missing["media"] = "Sounds and videos as items"
    return missing
