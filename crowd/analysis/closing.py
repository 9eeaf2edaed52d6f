"""Closing a study at its budget, or when its map has stopped improving."""

from django.db.models import F, Q, Sum

from crowd.analysis.runs import read_current_map
from crowd.models import Condition, Study
from crowd.studies.history import log_change
from crowd.studies.locking import lock_study
from crowd.studies.settings import save_settings
from crowd.studies.stopping import FLAT, describe_spent
from tercet.analyses.refresh import has_stayed_flat


def close_finished_studies() -> None:
    has_rule = Q(collection__closes_when_flat=True) | Q(collection__answer_budget__isnull=False)
    for study in Study.objects.filter(has_rule, state=Study.State.OPEN).select_related("collection"):
        if find_closing_reason(study):
            close_if_finished(study.pk)


def count_paid_answers(study: Study) -> int:
    return study.annotators.aggregate(n=Sum(F("n_answers") + F("n_withdrawn_answers"), default=0))["n"]


def find_closing_reason(study: Study) -> str:
    """Say why the study's settings would close it now, if they would."""
    if _is_spent(study):
        return describe_spent(study.collection)
    return FLAT if _is_flat(study) else ""


def close_if_finished(study_id: int) -> None:
    with lock_study(study_id) as study:
        if study.is_open and (reason := find_closing_reason(study)):
            save_settings(study, {"state": Study.State.CLOSED, "closed_because": reason})
            log_change(study, "", f"Closed by itself, because {reason}.")


def _is_spent(study: Study) -> bool:
    return study.collection.answer_budget is not None and count_paid_answers(study) >= study.collection.answer_budget


def _is_flat(study: Study) -> bool:
    return study.collection.closes_when_flat and all(_has_flat_map(condition) for condition in study.conditions.all())


def _has_flat_map(condition: Condition) -> bool:
    current = read_current_map(condition)
    return current is not None and has_stayed_flat(current)
