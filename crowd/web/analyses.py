"""The pages that show results. Each has the newest runs of its methods, or one run that was opened by its number."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from crowd.analysis.dimensions import MAX_NAME_LENGTH, list_dimensions
from crowd.analysis.parameters import MAX_DISTANCE_ITEMS, find_obstacle
from crowd.analysis.results import report_on, report_on_distances, require_report
from crowd.analysis.runs import find_latest_runs
from crowd.errors import Refusal
from crowd.models import Item, Role, Run, Study
from crowd.studies.access import get_run
from crowd.tasks import send_on_commit
from crowd.web import charts, compare
from crowd.web.decorators import choose_shown_condition, launched_study_page
from crowd.web.features import describe_feature_choice
from crowd.web.run_form import RunForm
from tercet.analyses.several_maps import RatedItem
from tercet.analyses.trust import TRUST
from tercet.catalogue import DEFAULT_METHOD
from tercet.methods import METHODS
from tercet.reports.several_maps import SeveralMapsReport
from tercet.reports.trust import TrustReport


class SeveralMapsLayout(NamedTuple):
    evidence: charts.Curve | None
    # Each with its consistency.
    most_ambiguous: list[tuple[Item, float]]
    least_ambiguous: list[tuple[Item, float]]
    # Each query's items, and the map that favours each option.
    hardest: list[tuple[list[Item], list[int]]]
    preferences: list[tuple[str, list[dict[str, int]]]]


class TrustLayout(NamedTuple):
    curve: charts.Curve
    dimensions: charts.Curve


def _pair_maps(runs: list[Run]) -> tuple[list[tuple[Run, Run | None]], bool]:
    """Return each map with the one to show beside it, and whether t-SPTE and t-STE are there but cannot be paired."""
    alone: list[tuple[Run, Run | None]] = [(run, None) for run in runs]
    pair = [run for run in runs if run.method in ("tspte", "tste")]
    if len(pair) < 2:
        return alone, False
    first, second = pair
    # Only then were both fitted to the same answers, and tested on the same ones.
    names = ("data_hash", "seed", "parameters", "uses_features")
    if any(getattr(first, name) != getattr(second, name) for name in names) or any(run.result.caveats for run in pair):
        return alone, True
    return [(run, second if run == first else None) for run in runs if run != second], False


def _lay_out_several_maps(run: Run) -> SeveralMapsLayout:
    report = require_report(run, SeveralMapsReport, "several maps")
    result, items = report.result, run.study.items.in_bulk()

    def show(rated: list[RatedItem]) -> list[tuple[Item, float]]:
        return [(items[one.item], one.consistency) for one in rated]

    return SeveralMapsLayout(
        evidence=charts.lay_out_choice(result.evidence) if result.evidence else None,
        most_ambiguous=show(result.most_ambiguous),
        least_ambiguous=show(result.least_ambiguous),
        hardest=[([items[key] for key in query.items], query.maps) for query in result.hardest],
        preferences=[(one.annotator, charts.lay_out_shares(one.shares)) for one in report.list_preferences()],
    )


def _lay_out_trust(run: Run) -> TrustLayout:
    report = require_report(run, TrustReport, "learning curve")
    result = report.result
    curve = charts.lay_out_curve(
        ticks=[f"{point.n_answers:,}" for point in result.curve],
        values=[point.accuracy for point in result.curve],
        errors=[point.standard_error for point in result.curve],
        style=".1%",
        chance=result.held_out.chance,
    )
    return TrustLayout(curve, charts.lay_out_choice(report.dimension_choice.choice))


@dataclass(frozen=True)
class Section:
    title: str
    methods: tuple[str, ...]
    # What a run's part of the page needs besides its report.
    lay_out: Callable[[Run], object] = lambda run: None


def _list_family(family: str) -> tuple[str, ...]:
    return tuple(name for name, method in METHODS.items() if method.family == family)


SECTIONS = {
    "maps": Section("Maps", _list_family("maps")),
    # The mixture before MVTE, since it can tell how many maps there are.
    "several-maps": Section("Several maps", _list_family("several-maps")[::-1], _lay_out_several_maps),
    "dimensions": Section("Dimensions", _list_family("dimensions"), list_dimensions),
    "distances": Section("Distances", _list_family("distances"), report_on_distances),
    "trust": Section("Trust", (TRUST.name,), _lay_out_trust),
}


def _list_methods(study: Study, name: str) -> tuple[str, ...]:
    """Plain choices give distances only by way of a map."""
    if name == "distances" and not study.has_confidence and study.items.count() <= MAX_DISTANCE_ITEMS:
        return (DEFAULT_METHOD, *SECTIONS[name].methods)
    return SECTIONS[name].methods


@launched_study_page
def show_section(request: HttpRequest, study: Study, name: str) -> HttpResponse:
    methods = _list_methods(study, name)
    condition = choose_shown_condition(request, study)
    latest = find_latest_runs(study, methods, condition=condition)
    form = RunForm(request.POST or None, study, methods, latest)
    if form.is_valid():
        try:
            send_on_commit(*form.start_runs(condition))
            return redirect(request.get_full_path())
        except Refusal as refusal:
            form.add_error(None, str(refusal))
    obstacles = [obstacle for method in methods if (obstacle := find_obstacle(study, method))]
    is_possible = len(obstacles) < len(methods)
    context = {
        "is_possible": is_possible,
        "form": form if is_possible and study.role != Role.VIEWER else None,
        "obstacles": [] if is_possible else obstacles,
        "latest": latest,
        "condition": condition,
        "features": describe_feature_choice(study) if name == "maps" else None,
    }
    shown = find_latest_runs(study, methods, condition=condition, status=Run.Status.DONE)
    return _render(request, study, name, shown, context)


@login_required
def show_run(request: HttpRequest, run_id: int) -> HttpResponse:
    run = get_run(request, run_id)
    name = next((name for name, section in SECTIONS.items() if run.method in section.methods), None)
    if run.method == Run.FEATURES:
        return redirect(run.study)
    if run.method in compare.PAGES:
        return redirect(reverse(compare.PAGES[run.method], args=[run.study.slug], query={"run": run.pk}))
    if name is None:
        return redirect(reverse("annotators", args=[run.study.slug], query={"check": run.pk}))
    return _render(
        request, run.study, name, [run] if run.status == Run.Status.DONE else [], {"latest": [run], "opened": run}
    )


def _render(request: HttpRequest, study: Study, name: str, shown: list[Run], context: dict[str, Any]) -> HttpResponse:
    section = SECTIONS[name]
    context |= {"study": study, "section": section, "shown": shown, "longest_name": MAX_NAME_LENGTH}
    context["results"] = [(run, report_on(run), section.lay_out(run)) for run in shown]
    if name == "maps":
        context["explorers"], context["is_unpaired"] = _pair_maps(shown)
    return render(request, f"analyses/{name.replace('-', '_')}.html", context)
