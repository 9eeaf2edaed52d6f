"""Keeping up with Prolific in the background, and pausing it there when the study takes nobody here.

Pages read only the stored report, so that none waits for Prolific. Tercet never resumes recruiting by itself.
"""

from contextlib import suppress
from datetime import timedelta

import msgspec
from django.db import OperationalError
from django.db.models import Q
from django.utils import timezone

from crowd.collection.quota import is_full
from crowd.models import ProlificReport, Recruitment, Study
from crowd.prolific.client import Missing, ProlificError, RemoteStudy, Submission
from crowd.prolific.tokens import connect
from crowd.studies.erasure import has_erased_ids
from crowd.studies.history import log_change
from crowd.studies.locking import lock_study
from crowd.studies.panels import find_code

DRAFT, RECRUITING, PAUSED = "UNPUBLISHED", "ACTIVE", "PAUSED"
AWAITING, APPROVED = "AWAITING REVIEW", "APPROVED"
USUAL_INTERVAL = timedelta(seconds=30)
WATCHED_INTERVAL = timedelta(seconds=10)
# By its status on Prolific, once the study is closed here.
CLOSED_INTERVALS = {PAUSED: timedelta(minutes=5), AWAITING: timedelta(minutes=5), "COMPLETED": timedelta(days=1)}


def find_recruitment(study: Study) -> Recruitment | None:
    return Recruitment.objects.filter(study=study).exclude(remote_id="").first()


def read_report(recruitment: Recruitment) -> ProlificReport:
    return ProlificReport.objects.filter(recruitment=recruitment).first() or ProlificReport(recruitment=recruitment)


def list_submissions(report: ProlificReport) -> list[Submission]:
    return msgspec.convert(report.submissions, list[Submission])


def watch(report: ProlificReport) -> None:
    """Someone is looking, so fetch it again soon."""
    if report.fetched_at and not report.fault and report.due_at > report.fetched_at + WATCHED_INTERVAL:
        # Collect must open on a full disk, since it says that answers are being refused.
        with suppress(OperationalError):
            ProlificReport.objects.filter(pk=report.pk).update(due_at=report.fetched_at + WATCHED_INTERVAL)


def find_reason_to_pause(study: Study) -> str:
    if not study.is_open:
        return f"the study is {study.state}"
    return "the study is full" if is_full(study) else ""


def follow_recruitments() -> None:
    is_due = Q(report=None) | Q(report__due_at__lte=timezone.now())
    linked = Recruitment.objects.exclude(remote_id="").filter(study__purge_at=None).select_related("study")
    recruiting = linked.filter(report__status=RECRUITING, report__fault="")
    urgent = [recruitment for recruitment in recruiting if find_reason_to_pause(recruitment.study)]
    for recruitment in dict.fromkeys([*urgent, *linked.filter(is_due)]):
        with suppress(ProlificError):
            refresh(recruitment)


def refresh(recruitment: Recruitment) -> ProlificReport:
    """Never call this in a transaction, where annotators would wait for Prolific."""
    started, study = timezone.now(), Study.objects.get(pk=recruitment.study_id)
    try:
        with connect(recruitment) as client:
            remote = client.read_study(recruitment.remote_id)
            if remote.status == RECRUITING and (reason := find_reason_to_pause(study)):
                remote = client.move_study(remote.id, "PAUSE")
                log_change(study, "", f"Paused recruiting on Prolific, because {reason}.")
            submissions = [] if remote.status == DRAFT or has_erased_ids(study) else client.list_submissions(remote.id)
    except ProlificError as error:
        due_at = timezone.now() + timedelta(seconds=error.pause_seconds)
        fields = {"fault": str(error), "is_missing": isinstance(error, Missing), "due_at": due_at}
        ProlificReport.objects.update_or_create(recruitment=recruitment, defaults=fields)
        raise
    # Under the lock, so that ids which are erased meanwhile do not come back.
    with lock_study(study.pk) as study:
        report = read_report(recruitment)
        if report.fetched_at is None or report.fetched_at <= started:
            _fill(report, study, remote, submissions)
            report.fetched_at = started
            report.save()
    return report


def _fill(report: ProlificReport, study: Study, remote: RemoteStudy, submissions: list[Submission]) -> None:
    report.status, report.fault, report.is_missing = (remote.status or "")[:30], "", False
    report.n_places, report.reward = round(remote.total_available_places or 0), round(remote.reward or 0)
    report.codes = [entry.code for entry in remote.completion_codes or []]
    interval = CLOSED_INTERVALS.get(report.status) if study.state == Study.State.CLOSED else None
    report.due_at = timezone.now() + (interval or USUAL_INTERVAL)
    known, declined = set(study.annotators.values_list("external_id", flat=True)), find_code(study, "no_consent")
    for submission in submissions:
        has_declined = bool(declined) and submission.study_code == declined
        claims_pay = submission.status in (AWAITING, APPROVED) and not has_declined
        # Of others who never consented, only the number is kept.
        if submission.participant_id not in known and not claims_pay:
            submission.id = submission.participant_id = ""
    report.submissions = [] if has_erased_ids(study) else msgspec.to_builtins(submissions)
