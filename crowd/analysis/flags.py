"""Reading and acting on an annotator check."""

from collections.abc import Collection

from django.db.models import Prefetch, QuerySet

from crowd.analysis.diagnostics import HARMLESS
from crowd.analysis.runs import find_latest_runs
from crowd.collection.review import override_annotators
from crowd.models import Annotator, Diagnosis, Run, Study
from crowd.studies.locking import lock_study

# The flags of someone who does nothing but disagree with the crowd.
DISSENT_ALONE = ("disagrees", "unreliable", "disagrees unreliable")


def find_latest_check(study: Study) -> Run | None:
    return next(iter(find_latest_runs(study, [Run.ANNOTATORS], status=Run.Status.DONE)), None)


def list_annotators(study: Study, check: Run | None, *, only_flagged: bool = False) -> QuerySet[Annotator]:
    """Each annotator gets `checked`, a list of their diagnosis or of none."""
    diagnoses = check.diagnoses.all() if check else Diagnosis.objects.none()
    flagged = diagnoses.exclude(flags__in=HARMLESS).values("annotator")
    people = study.annotators.filter(pk__in=flagged) if only_flagged else study.annotators.all()
    people = people.order_by("number").select_related("condition")
    return people.prefetch_related(Prefetch("diagnoses", diagnoses, to_attr="checked"))


def list_unproven(check: Run | None) -> QuerySet[Diagnosis]:
    """A check without `n_unclear` is from a version that took any unexplained disagreement for guessing."""
    if check is None or "n_unclear" in check.summary:
        return Diagnosis.objects.none()
    return check.diagnoses.filter(flags__in=DISSENT_ALONE)


def list_excludable(study: Study) -> QuerySet[Annotator]:
    """Those whom the latest check flagged, unless the researcher has kept them by name."""
    check = find_latest_check(study)
    flagged = list_annotators(study, check, only_flagged=True).prefetch_related(None)
    proven = flagged.exclude(pk__in=list_unproven(check).values("annotator"))
    return proven.filter(override="", status=Annotator.Status.KEPT)


def exclude_flagged(*, study: Study, among: Collection[int] | None = None, by: str = "") -> list[Annotator]:
    """`among` has the numbers that a page listed, so that a newer check cannot add anyone unseen."""
    with lock_study(study.pk):
        people = [person for person in list_excludable(study) if among is None or person.number in among]
        override_annotators(study=study, annotators=people, override=Annotator.Override.EXCLUDE, by=by)
    return people


def undo_exclusion(*, study: Study, among: Collection[int], by: str = "") -> list[Annotator]:
    with lock_study(study.pk):
        excluded = study.annotators.filter(override=Annotator.Override.EXCLUDE).order_by("number")
        people = [person for person in excluded if person.number in among]
        override_annotators(study=study, annotators=people, override="", by=by)
    return people
