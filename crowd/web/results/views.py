"""The map, and the other views of the same result. They read the map that refreshes by itself, and need no run."""

from collections.abc import Callable
from typing import NamedTuple

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from crowd.analysis.findings import has_labels, interpret_run
from crowd.analysis.layouts import find_turn
from crowd.analysis.parameters import MAX_DISTANCE_ITEMS, find_obstacle
from crowd.analysis.results import find_items, report_on_distances, require_report
from crowd.analysis.workers import lacks_worker
from crowd.errors import WrongState
from crowd.models import Item, Run, Study
from crowd.web.decorators import choose_shown_condition, launched_study_page
from crowd.web.live_map import describe_live_map
from crowd.web.results.layouts import lay_out
from crowd.web.results.pages import Context, Page, is_polling
from crowd.web.results.questions import list_lines
from tercet.reports.axes import Axis, describe_axes
from tercet.reports.single_maps import SingleMapReport

DIRECT_DISTANCES, SPARSE = "distances", "sparse"


class ShownAxis(NamedTuple):
    axis: Axis
    lowest: list[Item]
    highest: list[Item]


@launched_study_page
def show_map(request: HttpRequest, study: Study) -> HttpResponse:
    live = describe_live_map(choose_shown_condition(request, study))
    lines, refresh = list_lines(live), live.refresh
    context = {
        "study": study,
        "condition": live.condition,
        "live": live,
        "lines": lines,
        "is_due": any(line.is_due for line in lines),
        "lacks_worker": any(line.outcome.lacks_worker for line in lines) or bool(refresh and lacks_worker(refresh)),
    }
    return render(request, "results/map.html", context)


@launched_study_page
def show_distances(request: HttpRequest, study: Study) -> HttpResponse:
    def describe(run: Run) -> Context:
        try:
            return {"distances": report_on_distances(run)}
        except WrongState:
            return {"is_too_large": study.items.count() > MAX_DISTANCE_ITEMS, "most_items": MAX_DISTANCE_ITEMS}

    return _show_view(request, study, "distances", describe, has_direct=not find_obstacle(study, DIRECT_DISTANCES))


@launched_study_page
def show_direct_distances(request: HttpRequest, study: Study) -> HttpResponse:
    if find_obstacle(study, DIRECT_DISTANCES):
        return redirect("distances", study.slug)
    return show_latest(request, study, "direct_distances", DIRECT_DISTANCES)


@launched_study_page
def show_dimensions(request: HttpRequest, study: Study) -> HttpResponse:
    def describe(run: Run) -> Context:
        report = require_report(run, SingleMapReport, "map")
        items = find_items(run, report.result.items.values)
        axes = [
            ShownAxis(axis, [items[row] for row in axis.lowest], [items[row] for row in axis.highest])
            for axis in describe_axes(report)
        ]
        return {"axes": axes, "is_turned": find_turn(study, report.result) is not None}

    return _show_view(request, study, "dimensions", describe)


@launched_study_page
def show_sparse_dimensions(request: HttpRequest, study: Study) -> HttpResponse:
    return show_latest(request, study, "sparse", SPARSE)


@launched_study_page
def show_labels(request: HttpRequest, study: Study) -> HttpResponse:
    return _show_view(request, study, "labels", lambda run: {"part": interpret_run(run)}, has_labels=has_labels(study))


def show_latest(request: HttpRequest, study: Study, template: str, method: str) -> HttpResponse:
    page = Page(request, study)
    outcome = page.outcomes.select(method)
    return page.respond(template, outcome, lambda: page.start(method), lambda: lay_out(next(iter(outcome.done), None)))


def find_named_map(request: HttpRequest, study: Study) -> Run | None:
    """The map of another method, if the link names its run."""
    if "run" not in request.GET:
        return None
    run = study.runs.filter(pk=read_id(request.GET["run"]), status=Run.Status.DONE).first()
    if not (run and run.has_one_map):
        raise Http404
    return run


def read_id(text: str) -> int:
    """No row has the id 0."""
    return int(text) if text.isdecimal() and len(text) < 19 else 0


def _show_view(
    request: HttpRequest, study: Study, name: str, describe: Callable[[Run], Context], **extra: object
) -> HttpResponse:
    named = find_named_map(request, study)
    live = describe_live_map((named and named.condition) or choose_shown_condition(request, study))
    context: Context = {"study": study, "condition": live.condition, "live": live, "named": named}
    if is_polling(request):
        return render(request, "results/parts/view_state.html", context)
    if run := named or live.run:
        context |= lay_out(run) | describe(run)
    return render(request, f"results/{name}.html", context | extra)
