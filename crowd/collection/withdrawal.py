"""Deleting annotators' answers."""

from django.utils import timezone

from crowd.collection.quota import mark_answers_changed, update_status
from crowd.collection.sessions import end_session
from crowd.models import Annotator, Study
from crowd.models.annotators import COUNTS


def remove_answers(study: Study, annotator: Annotator) -> None:
    """Needs the study's lock. What stays is the record of consent and what payment needs."""
    end_session(annotator, Annotator.Ending.STOPPED)
    annotator.withdrawn_at = timezone.now()
    update_status(study, annotator, None)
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
