"""Deleting annotators' answers, and the ids that could identify them."""

from django.utils import timezone

from crowd.collection.quota import mark_answers_changed, update_standing
from crowd.collection.sessions import end_session
from crowd.errors import WrongState
from crowd.models import Annotator, Study
from crowd.studies.erasure import erase_from_disk
from crowd.studies.history import log_change
from crowd.studies.locking import lock_study

COUNTS = ["n_answers", "calibration_right", "calibration_wrong", "attention_right", "attention_wrong"]
COUNTS += ["n_repeat_answers", "n_shared_answers", "comprehension_errors"]


def remove_answers(study: Study, annotator: Annotator) -> None:
    """Needs the study's lock. What stays is the record of consent and what payment needs."""
    end_session(annotator, Annotator.Ending.STOPPED)
    annotator.withdrawn_at = timezone.now()
    update_standing(study, annotator, None)
    annotator.trials.all().delete()
    annotator.answers.all().delete()
    annotator.profiles.all().delete()
    annotator.n_withdrawn_answers, annotator.override = annotator.n_answers, ""
    annotator.has_understood = False
    for name in COUNTS:
        setattr(annotator, name, 0)
    annotator.save()
    if annotator.n_withdrawn_answers:
        mark_answers_changed(study)


def erase_external_ids(*, study: Study, by: str = "") -> int:
    with lock_study(study.pk) as study:
        if study.state != Study.State.CLOSED:
            raise WrongState("Close the study first. Without the ids, annotators could take part a second time.")
        n_erased = study.annotators.exclude(external_id="").update(external_id="")
        log_change(study, by, f"Erased {n_erased:,} participant ids.")
        erase_from_disk()
    return n_erased
