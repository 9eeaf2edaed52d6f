from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from django.http import HttpRequest, HttpResponse

from crowd.analysis.closing import count_paid_answers
from crowd.analysis.results import report_on
from crowd.analysis.runs import find_current_map, list_refreshes
from crowd.analysis.tallies import ConditionCounts, read_counts
from crowd.collection.write_failures import find_write_failure
from crowd.formats.qr_codes import draw_qr_code
from crowd.models import Condition, Run, Study
from crowd.studies.links import make_panel_link, make_study_link
from crowd.web.charts import lay_out_bars
from crowd.web.decorators import collection_page, launched_study_page, render_study
from crowd.web.features import describe_feature_choice
from tercet.reports import Report
from tercet.reports.forecast import NO_FORECAST_YET


class ShownCondition(NamedTuple):
    number: int
    name: str
    question: str
    link: Callable[[], str]
    counts: ConditionCounts
    # The newest refresh, and the newest that gave a map.
    run: Run | None
    map_run: Run | None
    report: Report[Any] | None


@launched_study_page
def show_overview(request: HttpRequest, study: Study) -> HttpResponse:
    return _show(request, study, "studies/overview.html")


@launched_study_page
def show_live_parts(request: HttpRequest, study: Study) -> HttpResponse:
    return _show(request, study, "studies/overview_live.html")


@collection_page
def show_qr_code(request: HttpRequest, study: Study) -> HttpResponse:
    return HttpResponse(draw_qr_code(make_panel_link(request, study)), content_type="image/svg+xml")


def _show(request: HttpRequest, study: Study, template: str) -> HttpResponse:
    counts, tally = read_counts(study)
    conditions = [
        _describe_condition(request, condition, counted)
        for condition, counted in zip(study.conditions.all(), counts.conditions, strict=True)
    ]
    forecasts = [condition.report and condition.report.result.forecast for condition in conditions]
    context = {
        # A template calls these two only if it shows them.
        "link": partial(make_panel_link, request, study),
        "n_paid": partial(count_paid_answers, study),
        "is_local": urlsplit(make_study_link(request, study)).hostname in ("localhost", "127.0.0.1", "::1", "0.0.0.0"),
        "progress": counts,
        "tally": tally,
        "bars": lay_out_bars([n_answers for _, n_answers in counts.responses]),
        "conditions": conditions,
        "features": describe_feature_choice(study),
        "has_map": any(condition.map_run for condition in conditions),
        "no_forecast": NO_FORECAST_YET,
        "is_flat": all(forecast and forecast.is_flat for forecast in forecasts),
        "write_failure": find_write_failure(study),
    }
    return render_study(request, study, template, context)


def _describe_condition(request: HttpRequest, condition: Condition, counts: ConditionCounts) -> ShownCondition:
    map_run = find_current_map(condition) if counts["n_usable"] else None
    return ShownCondition(
        number=condition.number,
        name=condition.name,
        question=condition.shown_question,
        link=partial(make_panel_link, request, condition.study, condition.name),
        counts=counts,
        run=list_refreshes(condition).first(),
        map_run=map_run,
        report=report_on(map_run) if map_run else None,
    )
