from typing import Any
from urllib.parse import urlsplit

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from crowd.analysis.closing import count_paid_answers
from crowd.analysis.runs import find_current_map, list_runs
from crowd.analysis.tallies import read_counts
from crowd.collection.write_failures import find_write_failure
from crowd.formats.qr_codes import draw_qr_code
from crowd.models import Study
from crowd.studies.links import make_panel_link
from crowd.web.charts import describe_forecast, lay_out_bars
from crowd.web.decorators import launched_study_page


@launched_study_page
def show_overview(request: HttpRequest, study: Study) -> HttpResponse:
    return render(request, "studies/overview.html", _gather_live(request, study))


@launched_study_page
def show_live_parts(request: HttpRequest, study: Study) -> HttpResponse:
    return render(request, "studies/overview_live.html", _gather_live(request, study))


@launched_study_page
def show_qr_code(request: HttpRequest, study: Study) -> HttpResponse:
    return HttpResponse(draw_qr_code(make_panel_link(request, study)), content_type="image/svg+xml")


def _gather_live(request: HttpRequest, study: Study) -> dict[str, Any]:
    counts, tally = read_counts(study)
    map_run = find_current_map(study) if counts.n_usable else None
    link = make_panel_link(request, study)
    return {
        "study": study,
        "link": link,
        "is_local": urlsplit(link).hostname in ("localhost", "127.0.0.1", "::1", "0.0.0.0"),
        "progress": counts,
        "tally": tally,
        "bars": lay_out_bars(counts.slider_counts),
        "map_run": map_run,
        "forecast": describe_forecast(map_run.summary.get("outlook") if map_run else None),
        "n_paid": count_paid_answers(study) if study.answer_budget else None,
        "run": list_runs(study).filter(is_automatic=True).first(),
        "write_failure": find_write_failure(study),
    }
