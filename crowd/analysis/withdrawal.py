"""Withdrawing an annotator, from what runs have stored too."""

import numpy as np

from crowd.analysis.outcomes import load_arrays, pack_arrays
from crowd.collection.withdrawal import remove_answers
from crowd.models import Annotator, Run, RunArrays, Tally
from crowd.studies.erasure import erase_from_disk
from crowd.studies.history import log_change
from crowd.studies.locking import lock_study

# From an entry of a run's summary to the array with a row for each person.
OF_EACH_PERSON = {"preferences": "preferences", "personal": "weights"}


def withdraw_annotator(*, annotator: Annotator, by: str = "") -> None:
    with lock_study(annotator.study_id) as study:
        annotator.refresh_from_db()
        if annotator.withdrawn_at:
            return
        remove_answers(study, annotator)
        Tally.objects.filter(study=study).update(due_at=annotator.withdrawn_at)
        for run in study.runs.filter(status=Run.Status.DONE):
            forget_withdrawn(run)
        log_change(study, by, f"{annotator.pseudonym} withdrew, and their answers were removed.")
        erase_from_disk()


def uses_withdrawn_answers(run: Run) -> bool:
    """Whether a finished run may have been fitted with answers that were since withdrawn."""
    withdrawn = run.study.annotators.filter(n_withdrawn_answers__gt=0, withdrawn_at__gte=run.created_at)
    return run.is_out_of_date and withdrawn.filter(consented_at__lte=run.finished_at).exists()


def forget_withdrawn(run: Run) -> None:
    """A run keeps no answers. What it keeps of single people is their measures, preferences and weights."""
    gone = run.study.annotators.exclude(withdrawn_at=None)
    run.diagnoses.filter(annotator__in=gone).delete()
    own = next((array for key, array in OF_EACH_PERSON.items() if key in run.summary), None)
    if not own or not gone:
        return
    names, arrays = {person.pseudonym for person in gone}, load_arrays(run, own)
    stays = ~np.isin(arrays["annotators"], [person.pk for person in gone])
    arrays |= {name: arrays[name][stays] for name in ("annotators", own)}
    RunArrays.objects.filter(run=run).update(content=pack_arrays(arrays))
    if "preferences" in run.summary:
        run.summary["preferences"] = [row for row in run.summary["preferences"] if row["annotator"] not in names]
        run.save(update_fields=["summary"])
