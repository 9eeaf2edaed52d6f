"""Prolific's submissions beside Tercet's annotators, and where the two disagree."""

from collections import Counter, defaultdict
from typing import NamedTuple

from crowd.collection.outcomes import find_payment
from crowd.models import Annotator, ProlificReport, Study
from crowd.prolific.client import Submission
from crowd.prolific.following import APPROVED, AWAITING, list_submissions
from crowd.studies.erasure import has_erased_ids
from crowd.studies.panels import OUTCOMES, find_code

UNDER_WAY = ("RESERVED", "ACTIVE")
# Prolific gives their places to others.
FREED = ("RETURNED", "TIMED-OUT", "REJECTED", "SCREENED OUT")
Payment = Annotator.Payment


class Mismatch(NamedTuple):
    participant_id: str
    annotator: Annotator | None
    finding: str
    advice: str


def group_submissions(report: ProlificReport) -> dict[str, list[Submission]]:
    """By participant id. Prolific can let someone start again, and then the one that counts comes first."""
    grouped = defaultdict(list)
    for submission in sorted(list_submissions(report), key=lambda one: one.status in FREED):
        if submission.participant_id:
            grouped[submission.participant_id].append(submission)
    return dict(grouped)


def count_statuses(report: ProlificReport) -> Counter[str]:
    return Counter(submission.status or "UNKNOWN" for submission in list_submissions(report))


def spell_status(status: str | None) -> str:
    return (status or "unknown").lower().replace("-", " ")


def list_unknown_codes(study: Study, report: ProlificReport) -> list[str]:
    """The outcomes whose code Prolific would not recognise."""
    codes = {label: find_code(study, outcome) for outcome, label in OUTCOMES.items()}
    return [label for label, code in codes.items() if code and report.codes and code not in report.codes]


def list_mismatches(study: Study, report: ProlificReport) -> list[Mismatch]:
    if not report.fetched_at or has_erased_ids(study):
        return []
    there, mismatches = group_submissions(report), []
    for annotator in study.annotators.filter(session=1).exclude(external_id="").order_by("number"):
        submissions = there.pop(annotator.external_id, None)
        # The report says nothing of what happened after it.
        if (annotator.ended_at or annotator.consented_at) <= report.fetched_at:
            fault = _compare(annotator, submissions[0].status if submissions else None)
            if fault:
                mismatches.append(Mismatch(annotator.external_id, annotator, *fault))
    for participant_id, (submission, *_) in there.items():
        advice = "Ask them what happened. Prolific approves them by itself after some weeks."
        if submission.status == AWAITING:
            mismatches.append(Mismatch(participant_id, None, "Submitted there, with nothing here.", advice))
        elif submission.status == APPROVED:
            mismatches.append(Mismatch(participant_id, None, "Approved there, with nothing here.", ""))
    return mismatches


def _compare(annotator: Annotator, status: str | None) -> tuple[str, str] | None:
    payment, here = find_payment(annotator), annotator.session_label
    if status is None:
        if payment == Payment.UNPAID:
            return None
        return f"{here} here, with no submission there.", "If this was your preview, withdraw it and choose Do not pay."
    if payment == Payment.APPROVED and status in ("RETURNED", "TIMED-OUT", "REJECTED"):
        advice = "They are owed their pay. Approve them on Prolific, or ask its support to."
        return f"{here} here, but {spell_status(status)} there.", advice
    if status == AWAITING and payment == Payment.UNPAID:
        advice = "Ask them to return the submission, or Prolific approves it by itself after some weeks."
        return "Not to be paid here, but awaiting review there.", advice
    if status == AWAITING and payment == Payment.UNDECIDED and not annotator.ending:
        return "Submitted there, but never finished here.", "Decide under Payment."
    return None
