"""Who is kept. The status follows from the rule and the answers, so either can change later."""

from crowd.models import Annotator, Collection, Study

Status = Annotator.Status
Ending = Annotator.Ending

COMPREHENSION_TRIES = 2


def judge_annotator(study: Study, annotator: Annotator) -> tuple[Annotator.Status, str]:
    """Return the status and the reason for it."""
    if annotator.withdrawn_at:
        return Status.EXCLUDED, "Withdrew"
    if annotator.override == Annotator.Override.KEEP:
        return Status.KEPT, "Kept by you"
    if annotator.override == Annotator.Override.EXCLUDE:
        return Status.EXCLUDED, "Excluded by you"
    if annotator.ending == Ending.IMPORTED:
        return Status.KEPT, "Imported"
    if annotator.was_turned_away:
        return Status.EXCLUDED, Ending.FULL.label
    if failure := _find_failure(study.collection, annotator):
        return Status.EXCLUDED, "Failed calibration" if failure == Ending.SCREENED_OUT else failure.label
    if owes_comprehension(study.collection, annotator):
        stage = "the comprehension check"
    elif annotator.n_calibration_answers < (study.collection.n_calibration or 0):
        stage = "calibration"
    else:
        return Status.KEPT, "Passed calibration" if study.collection.n_calibration else "No calibration"
    if annotator.reserved_until:
        return Status.PENDING, f"Still in {stage}"
    return Status.EXCLUDED, f"Did not finish {stage}"


def find_forced_ending(collection: Collection, annotator: Annotator) -> str:
    """Return the ending of someone who may not go on, or nothing."""
    failure = _find_failure(collection, annotator)
    if not failure or annotator.override == Annotator.Override.KEEP:
        return ""
    # Screening waits for the last calibration query, so that its timing does not reveal a correct answer.
    is_calibrated = annotator.n_calibration_answers >= (collection.n_calibration or 0)
    return failure if failure != Ending.SCREENED_OUT or (collection.screens_out and is_calibrated) else ""


def owes_comprehension(collection: Collection, annotator: Annotator) -> bool:
    return bool(collection.comprehension_question) and not annotator.has_understood


def _find_failure(collection: Collection, annotator: Annotator) -> Annotator.Ending | None:
    if annotator.comprehension_errors >= COMPREHENSION_TRIES:
        return Ending.FAILED_COMPREHENSION
    if annotator.attention_wrong > collection.max_attention_errors:
        return Ending.FAILED_ATTENTION
    return Ending.SCREENED_OUT if annotator.calibration_wrong > collection.max_calibration_errors else None
