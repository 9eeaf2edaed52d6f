"""Withdrawing an annotator, from what runs have stored too."""

from crowd.analysis.results import store_result
from crowd.collection.withdrawal import remove_answers
from crowd.models import Annotator, Run, Tally
from crowd.studies.erasure import erase_from_disk
from crowd.studies.history import log_change
from crowd.studies.locking import lock_study


def withdraw_annotator(*, annotator: Annotator, by: str = "") -> None:
    with lock_study(annotator.study_id) as study:
        annotator.refresh_from_db()
        if annotator.withdrawn_at:
            return
        remove_answers(study, annotator)
        Tally.objects.filter(study=study).update(due_at=annotator.withdrawn_at)
        for run in study.runs.filter(status=Run.Status.DONE):
            forget_withdrawn(run)
        log_change(study, by, f"{annotator.full_name} withdrew, and their answers were removed.")
        erase_from_disk(since=annotator.consented_at)


def uses_withdrawn_answers(run: Run) -> bool:
    """Whether a finished run may have been fitted with answers that were since withdrawn."""
    withdrawn = run.study.annotators.filter(n_withdrawn_answers__gt=0, withdrawn_at__gte=run.created_at)
    return run.has_other_answers and withdrawn.filter(consented_at__lte=run.finished_at).exists()


def forget_withdrawn(run: Run) -> None:
    """A run keeps no answers. What it keeps of single people is their measures, preferences and weights."""
    withdrawn = run.study.annotators.exclude(withdrawn_at=None)
    gone = list(withdrawn.values_list("id", flat=True))
    if not gone or not run.has_result:
        return
    if run.study.has_sessions:
        # A result across sessions has one row for a person, which rests on any session that it could still read.
        numbers = withdrawn.filter(withdrawn_at__gte=run.started_at or run.created_at).values("number")
        gone += run.study.annotators.filter(number__in=numbers).values_list("id", flat=True)
    result = run.result
    remaining = result.without_annotators(gone)
    if remaining is not result:
        store_result(run, remaining)
