"""Collect: is it going well, and when can I stop?"""

from typing import NamedTuple
from urllib.parse import urlsplit

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from crowd.analysis.closing import count_paid_answers
from crowd.analysis.people import count_people
from crowd.analysis.tallies import ConditionCounts, Counts, read_counts
from crowd.collection.write_failures import find_write_failure
from crowd.formats.qr_codes import draw_qr_code
from crowd.models import Condition, Study
from crowd.studies.links import list_lab_links, make_panel_link, make_study_link
from crowd.studies.planning import estimate_spending, spell_amount
from crowd.web.decorators import choose_shown_condition, collection_page
from crowd.web.live_map import LiveMap, describe_live_map
from crowd.web.prolific.recruiting import describe_recruitment, offers_draft
from crowd.web.response_chart import lay_out_bars
from crowd.web.sessions import list_progress
from tercet.reports.forecast import NO_FORECAST_YET

STAGES = ("arrived", "consented", "calibrated", "finished", "kept")
LOCAL_HOSTS = ("localhost", "127.0.0.1", "::1", "0.0.0.0")


class ShownCondition(NamedTuple):
    condition: Condition
    link: str
    counts: ConditionCounts
    live: LiveMap

    @property
    def is_flat(self) -> bool:
        forecast = self.live.report.result.forecast if self.live.report else None
        return bool(forecast and forecast.is_flat)


def _show_collection(request: HttpRequest, study: Study) -> HttpResponse:
    if study.is_draft:
        return redirect("items", study.slug)
    counts, tally = read_counts(study)
    conditions = [
        ShownCondition(one, make_panel_link(request, study, one.base_name), counted, describe_live_map(one))
        for one, counted in zip(study.conditions.all(), counts.conditions, strict=True)
    ]
    chosen, people, n_paid = choose_shown_condition(request, study), count_people(study), count_paid_answers(study)
    sessions = list_progress(request, study)
    n_visits = sum(people.values()) - people["turned_away"] + sum(session.n_begun for session in sessions[1:])
    spent = estimate_spending(study, n_visits, n_paid)
    is_flat = all(one.is_flat for one in conditions)
    context = {
        "study": study,
        "headline": _state_headline(study, counts, is_flat),
        "may_stop": study.is_open and (is_flat or counts.is_complete),
        "link": make_panel_link(request, study),
        "lab_links": list_lab_links(request, study),
        "sessions": sessions,
        "is_local": urlsplit(make_study_link(request, study)).hostname in LOCAL_HOSTS,
        "progress": counts,
        "tally": tally,
        "people": people,
        "n_paid": n_paid,
        "spent": "" if spent is None else spell_amount(spent, study.collection.currency),
        "flow": [(name, counts.flow[name]) for name in STAGES],
        "bars": lay_out_bars(counts.responses),
        "conditions": conditions,
        "shown": next(one for one in conditions if one.condition == chosen),
        "no_forecast": NO_FORECAST_YET,
        "shown_recruitment": describe_recruitment(study),
        "offers_draft": offers_draft(request, study),
        "write_failure": find_write_failure(study),
    }
    return render(request, "collect/collect.html", context)


def _show_results(request: HttpRequest, study: Study) -> HttpResponse:
    return redirect("results", study.slug)


show_collection = collection_page(_show_collection, instead=_show_results)


@collection_page
def show_qr_code(request: HttpRequest, study: Study) -> HttpResponse:
    return HttpResponse(draw_qr_code(make_panel_link(request, study)), content_type="image/svg+xml")


def _state_headline(study: Study, counts: Counts, is_flat: bool) -> str:
    if not study.is_open:
        return f"This study is {study.state}"
    if counts.is_complete:
        return "Every planned answer is in"
    if is_flat:
        return "You can stop now"
    return "Collecting answers" if counts.flow["consented"] else "Waiting for the first annotator"
