"""Erasing the participant ids of a study and its pilots, once nobody needs them for payment."""

from collections.abc import Iterator
from contextlib import ExitStack

from django.db.models import QuerySet
from django.utils import timezone

from crowd.collection.outcomes import find_payment
from crowd.errors import WrongState
from crowd.models import Annotator, Payout, ProlificReport, Study
from crowd.studies.access import list_pilot_ids
from crowd.studies.erasure import erase_from_disk
from crowd.studies.history import log_change
from crowd.studies.life_cycle import move_study
from crowd.studies.locking import lock_study
from tercet.wording import count


class Unsettled(WrongState):
    def __init__(self, study: Study, reasons: list[str]) -> None:
        self.reasons = " ".join([*reasons, "Without their id, someone who is owed pay is on no list."])
        super().__init__(f"{self.reasons} To erase the ids anyway, confirm with this study's slug, {study.slug}.")


def list_studies_with_ids(study: Study) -> list[tuple[Study, int]]:
    """Of the study and its pilots, those that have ids, each with their number."""
    counted = [(one, _count_ids(one)) for one in [study, *_select_pilots(study)]]
    return [(one, n_ids) for one, n_ids in counted if n_ids]


def erase_external_ids(*, study: Study, by: str = "", is_confirmed: bool = False) -> int:
    """Without the ids, people could take part and be paid twice. So pilots are closed, and none of them can reopen."""
    with ExitStack() as locks:
        study = locks.enter_context(lock_study(study.pk))
        if study.state != Study.State.CLOSED:
            raise WrongState("Close the study first. Without the ids, annotators could take part a second time.")
        for pilot in _select_pilots(study):
            locks.enter_context(lock_study(pilot.pk))
        with_ids = list_studies_with_ids(study)
        reasons = [reason for one, _ in with_ids for reason in _list_unsettled(one, is_pilot=one != study)]
        if reasons and not is_confirmed:
            raise Unsettled(study, reasons)
        for one, n_ids in with_ids:
            if one.state != Study.State.CLOSED:
                move_study(study=one, state=Study.State.CLOSED, by=by)
            _select_with_id(one).update(external_id="")
            ProlificReport.objects.filter(recruitment__study=one).update(submissions=[])
            # Without the ids, they can be neither sent nor looked for.
            _select_open_payouts(one).delete()
            Study.objects.filter(pk=one.pk).update(ids_erased_at=timezone.now())
            log_change(one, by, f"Erased {count(n_ids, 'participant id')}.")
        if with_ids:
            erase_from_disk(since=min(one.created_at for one, _ in with_ids))
    return sum(n_ids for _, n_ids in with_ids)


def _list_unsettled(study: Study, is_pilot: bool) -> Iterator[str]:
    n_answering, n_undecided, now = 0, 0, timezone.now()
    for annotator in _select_with_id(study).exclude(ending=Annotator.Ending.IMPORTED):
        if annotator.reserved_until and annotator.reserved_until > now:
            n_answering += 1
        elif find_payment(annotator) == Annotator.Payment.UNDECIDED:
            n_undecided += 1
    noun = "pilot annotator" if is_pilot else "annotator"
    if n_answering:
        yield f"{count(n_answering, noun)} may still be answering."
    if n_undecided:
        yield f"You have not decided whether to pay {count(n_undecided, noun)}."
    if n_payouts := _select_open_payouts(study).count():
        yield f"Prolific has not confirmed {count(n_payouts, 'payment')} yet."
    if study.state != Study.State.CLOSED:
        yield f"A pilot is still {study.state}, and will be closed for good."


def _count_ids(study: Study) -> int:
    """Prolific may report people who claim pay and are no annotators."""
    reports = ProlificReport.objects.filter(recruitment__study=study).values_list("submissions", flat=True)
    reported = {submission["participant_id"] for submissions in reports for submission in submissions} - {""}
    with_id = _select_with_id(study)
    return len(reported.union(with_id.values_list("external_id", flat=True))) if reported else with_id.count()


def _select_with_id(study: Study) -> QuerySet[Annotator]:
    return study.annotators.exclude(external_id="")


def _select_open_payouts(study: Study) -> QuerySet[Payout]:
    return Payout.objects.filter(recruitment__study=study, state__in=[Payout.State.WAITING, Payout.State.SENT])


def _select_pilots(study: Study) -> QuerySet[Study]:
    return Study.objects.filter(pk__in=list_pilot_ids(Study.objects.filter(pk=study.pk))).order_by("id")
