"""Adding places on Prolific, and resuming there. Both spend, so only the payer can."""

from math import ceil

from django.db.models import F, Max, Sum

from crowd.collection.blocks import count_open_places
from crowd.errors import Refusal
from crowd.models import Annotator, Condition, ProlificReport, Query, Recruitment, Study, Trial, User
from crowd.models.annotators import N_ORDINARY_ANSWERS
from crowd.prolific.following import PAUSED, find_reason_to_pause, list_submissions, refresh
from crowd.prolific.mismatches import FREED, UNDER_WAY
from crowd.prolific.tokens import connect, require_payer
from crowd.studies.history import log_change

MAX_PLACES = 100_000


def count_people_needed(study: Study) -> int:
    """Beyond those who are answering, if nobody else is excluded or leaves."""
    conditions = list(study.base_conditions)
    if study.n_blocks > 1:
        return count_open_places(study, [condition.pk for condition in conditions])
    if study.collection.asks_whole_list:
        return sum(count_open_places(study, [condition.pk]) for condition in conditions)
    return sum(_count_for_condition(study, condition) for condition in conditions)


def count_places_taken(report: ProlificReport) -> int:
    return sum(submission.status not in FREED for submission in list_submissions(report))


def count_missing_places(study: Study, report: ProlificReport) -> int:
    n_on_their_way = sum(one.status in UNDER_WAY and not one.participant_id for one in list_submissions(report))
    n_free = max(0, report.n_places - count_places_taken(report))
    return max(0, count_people_needed(study) - n_free - n_on_their_way)


def add_places(*, recruitment: Recruitment, by: User, seen: int, n_more: int) -> None:
    """`seen` is the number that the page showed. Prolific is given the new total, so a repeat adds nothing."""
    report, total = _prepare(recruitment, by), seen + n_more
    if report.n_places == total:
        return
    if report.n_places != seen:
        raise Refusal(f"The study now has {report.n_places:,} places on Prolific, so none were added.")
    with connect(recruitment) as client:
        client.update_study(recruitment.remote_id, {"total_available_places": total})
    log_change(recruitment.study, str(by), f"Places on Prolific: {seen:,} → {total:,}")
    refresh(recruitment)


def resume_recruiting(*, recruitment: Recruitment, by: User) -> None:
    if _prepare(recruitment, by).status == PAUSED:
        with connect(recruitment) as client:
            client.move_study(recruitment.remote_id, "START")
        log_change(recruitment.study, str(by), "Resumed recruiting on Prolific.")
        refresh(recruitment)


def _prepare(recruitment: Recruitment, by: User) -> ProlificReport:
    require_payer(recruitment, by)
    if reason := find_reason_to_pause(recruitment.study):
        raise Refusal(f"Nobody more can take part, because {reason}.")
    return refresh(recruitment)


def _count_for_condition(study: Study, condition: Condition) -> int:
    quota, n_trials = study.collection.answers_per_query, study.collection.n_ordinary_trials
    unfilled = Query.objects.filter(condition=condition, kind=Query.Kind.ORDINARY, quota_used__lt=quota)
    gap = quota - F("quota_used")
    gaps = unfilled.aggregate(total=Sum(gap, default=0), widest=Max(gap, default=0))
    active = condition.annotators.exclude(reserved_until=None).exclude(status=Annotator.Status.EXCLUDED)
    n_active, n_given = active.count(), active.aggregate(n=Sum(N_ORDINARY_ANSWERS, default=0))["n"]
    n_given += Trial.objects.filter(annotator__in=active, kind=Query.Kind.ORDINARY).count()
    n_to_come = n_active * n_trials - n_given
    # Nobody answers a query twice.
    return max(0, ceil((gaps["total"] - n_to_come) / n_trials), gaps["widest"] - n_active)
