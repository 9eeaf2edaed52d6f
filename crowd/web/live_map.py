"""A condition's map that refreshes by itself, for `parts/live_map.html`, and lasting addresses for its files."""

from typing import Any, NamedTuple

from django.db.models import Exists, OuterRef
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import resolve, reverse
from django.views.decorators.http import require_safe

from crowd.analysis.features import find_feature_run
from crowd.analysis.results import report_on
from crowd.analysis.runs import find_current_map, list_refreshes
from crowd.models import Annotator, Condition, Run, Study
from crowd.models.answers import Kind
from crowd.web.decorators import launched_study_page
from tercet.reports import Report


class LiveMap(NamedTuple):
    condition: Condition
    # The newest refresh, and the newest that gave a map.
    refresh: Run | None
    run: Run | None
    report: Report[Any] | None
    # Whether its map is withheld, since everyone in it has been excluded or has withdrawn.
    has_lost_answers: bool = False

    @property
    def files(self) -> str:
        return _locate_map_files(self.condition)

    @property
    def feature_error(self) -> str:
        """Why the features that the study should use could not be computed."""
        study = self.condition.study
        run = find_feature_run(study) if study.uses_features and not study.refreshes_with_features else None
        return run.error if run else ""

    @property
    def can_refit(self) -> bool:
        """A fit that was cut short can be tried again, unless it would be refused for too few answers."""
        if not self.refresh or self.refresh.status not in (Run.Status.FAILED, Run.Status.CANCELLED):
            return False
        return self.condition.study.count_answers() >= self.condition.study.items.count()


def describe_live_map(condition: Condition) -> LiveMap:
    refresh, run = list_refreshes(condition).first(), find_current_map(condition)
    if run and run.revision != condition.study.revision and not _has_usable_answers(condition):
        return LiveMap(condition, refresh, None, None, has_lost_answers=True)
    return LiveMap(condition, refresh, run, report_on(run) if run else None)


def _has_usable_answers(condition: Condition) -> bool:
    kept = condition.study.annotators.filter(status=Annotator.Status.KEPT)
    return kept.filter(Exists(condition.answers.filter(annotator=OuterRef("pk"), kind=Kind.ORDINARY))).exists()


def locate_files(run: Run) -> str:
    """The address under which its figures and tables are. That of a refreshing map outlasts the run."""
    if run.is_automatic and run.condition:
        return _locate_map_files(run.condition)
    return _locate_in_api(run)


def _locate_map_files(condition: Condition) -> str:
    return reverse("map-file", args=[condition.study.slug, condition.number, "maps/"]).removesuffix("maps/")


def _locate_in_api(run: Run) -> str:
    return reverse("api:maps", args=[run.pk]).removesuffix("maps/")


@require_safe
@launched_study_page
def serve_map_file(request: HttpRequest, study: Study, number: int, name: str) -> HttpResponse:
    """Answers as the API does for the current run. A redirect would leave time for a refresh to delete that."""
    run = find_current_map(get_object_or_404(study.conditions, number=number))
    if run is None:
        raise Http404
    view, _, arguments = resolve(_locate_in_api(run) + name)
    response: HttpResponse = view(request, **arguments)
    return response
