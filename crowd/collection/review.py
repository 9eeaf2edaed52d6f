"""The researcher's say in screening and payment: the rule, and exceptions to it."""

from collections.abc import Iterable
from typing import Any

from crowd.collection.outcomes import find_usual_payment, name_outcome
from crowd.collection.quota import expire_reservations, save_status
from crowd.collection.screening import judge_annotator
from crowd.models import Annotator, Collection, Study
from crowd.studies.history import log_change
from crowd.studies.life_cycle import update_study
from crowd.studies.locking import lock_study

RULES = {"max_calibration_errors", "max_attention_errors"}
OVERRIDES = {"keep": "Kept {} whatever the rule says.", "exclude": "Excluded {}.", "": "Left {} to the rule."}


def change_settings(*, study: Study, by: str = "", **fields: Any) -> Study:
    """A changed rule applies to everyone at once."""
    with lock_study(study.pk):
        before = Collection.objects.filter(study=study).first() if "exits" in fields else None
        study = update_study(study=study, by=by, **fields)
        if before and study.collection.exits != before.exits:
            _keep_payments(before, study)
        if RULES & fields.keys():
            for annotator in study.annotators.all():
                if judge_annotator(study, annotator)[0] != annotator.status:
                    save_status(study, annotator, annotator.reserved_until)
    return study


def override_annotators(*, study: Study, annotators: Iterable[Annotator], override: str, by: str = "") -> None:
    """An empty override hands them back to the rule."""
    with lock_study(study.pk) as study:
        for annotator in annotators:
            annotator.refresh_from_db()
            if override != annotator.override:
                annotator.override = override
                annotator.save(update_fields=["override"])
                save_status(study, annotator, annotator.reserved_until)
                log_change(study, by, OVERRIDES[override].format(annotator.full_name))


def decide_payment(*, annotator: Annotator, payment: str, by: str = "") -> None:
    """An empty decision leaves the payment status to the session's ending."""
    with lock_study(annotator.study_id) as study:
        annotator.refresh_from_db()
        if payment != annotator.payment:
            annotator.payment = payment
            annotator.save(update_fields=["payment"])
            decision = f"“{annotator.get_payment_display()}”" if payment else "follow the rule"
            log_change(study, by, f"Set the payment of {annotator.full_name} to {decision}.")


def expire_reservations_now(*, study_id: int) -> None:
    with lock_study(study_id) as study:
        expire_reservations(study)


def _keep_payments(before: Collection, study: Study) -> None:
    """Whoever has left took the old code with them, so a new code must not move them off a list or onto one."""
    for annotator in study.annotators.filter(payment="").exclude(ending=""):
        outcome = name_outcome(annotator)
        payment = find_usual_payment(before, outcome)
        if payment != find_usual_payment(study.collection, outcome):
            annotator.payment = payment
            annotator.save(update_fields=["payment"])
