"""Keeps each query's count of taken places correct. Every function here needs the study's lock.

An ordinary trial takes a place unless its annotator is excluded, or it is unanswered and no longer held.
"""

from django.db.models import F, QuerySet
from django.utils import timezone

from crowd.collection.ledger import mark_answers_changed, update_annotator
from crowd.collection.screening import judge_annotator
from crowd.models import Annotator, Query, Study, Trial


def save_annotator(study: Study, annotator: Annotator, *, was_holding: bool) -> None:
    """Store an annotator's counts and holds, with the status and the places that follow from them."""
    old_status, was_kept = annotator.status, annotator.is_kept
    annotator.status, _ = judge_annotator(study, annotator)
    update_annotator(annotator)
    if annotator.status != old_status or not (was_holding and annotator.holds_until):
        _recount_places(annotator)
    if annotator.is_kept != was_kept and annotator.n_ordinary_answers:
        mark_answers_changed(study)


def expire_holds(study: Study, but: Annotator | None = None) -> None:
    for annotator in study.annotators.filter(holds_until__lt=timezone.now()):
        if annotator != but:
            annotator.holds_until = None
            save_annotator(study, annotator, was_holding=True)


def _recount_places(annotator: Annotator) -> None:
    trials = annotator.trials.filter(kind=Trial.Kind.ORDINARY)
    if annotator.status == Annotator.Status.EXCLUDED:
        _set_places(trials, taken=False)
    elif annotator.holds_until:
        _set_places(trials, taken=True)
    else:
        _set_places(trials.filter(answer__isnull=False), taken=True)
        _set_places(trials.filter(answer=None), taken=False)


def _set_places(trials: QuerySet[Trial], *, taken: bool) -> None:
    changing = trials.filter(takes_place=not taken)
    step = 1 if taken else -1
    if Query.objects.filter(pk__in=changing.values("query")).update(places_taken=F("places_taken") + step):
        changing.update(takes_place=taken)
