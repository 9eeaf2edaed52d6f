"""Reading and acting on an annotator check."""

from collections.abc import Collection

from django.db.models import QuerySet

from crowd.analysis.results import require_report
from crowd.analysis.runs import find_latest_runs
from crowd.collection.review import override_annotators
from crowd.models import Annotator, Run, Study
from crowd.studies.locking import lock_study
from tercet.analyses.annotators import ANNOTATORS
from tercet.reports.annotators import AnnotatorsReport
from tercet.statistics.diagnostics import Diagnosis


def find_latest_check(study: Study) -> Run | None:
    return next(iter(find_latest_runs(study, [ANNOTATORS.name], status=Run.Status.DONE)), None)


def report_on_check(check: Run) -> AnnotatorsReport:
    return require_report(check, AnnotatorsReport, "annotators")


def read_diagnoses(check: Run | None) -> dict[int, Diagnosis]:
    """By annotator's id."""
    return report_on_check(check).diagnoses if check else {}


def list_annotators(study: Study) -> QuerySet[Annotator]:
    return study.annotators.order_by("number", "session").select_related("condition")


def list_excludable(study: Study) -> QuerySet[Annotator]:
    """Those whom the latest check flagged, unless the researcher has kept them by name."""
    check = find_latest_check(study)
    ids = report_on_check(check).result.list_excludable() if check else []
    return list_annotators(study).filter(pk__in=ids, override="", status=Annotator.Status.KEPT)


def exclude_flagged(
    *, study: Study, among: Collection[int] | None = None, session: int | None = None, by: str = ""
) -> list[Annotator]:
    """`among` has the numbers that a page listed, so that a newer check cannot add anyone unseen."""
    with lock_study(study.pk):
        flagged = list_excludable(study).filter(session=session) if session else list_excludable(study)
        people = [person for person in flagged if among is None or person.number in among]
        override_annotators(study=study, annotators=people, override=Annotator.Override.EXCLUDE, by=by)
    return people


def undo_exclusion(*, study: Study, among: Collection[int], session: int = 1, by: str = "") -> list[Annotator]:
    with lock_study(study.pk):
        excluded = study.annotators.filter(override=Annotator.Override.EXCLUDE, session=session).order_by("number")
        people = [person for person in excluded if person.number in among]
        override_annotators(study=study, annotators=people, override="", by=by)
    return people
