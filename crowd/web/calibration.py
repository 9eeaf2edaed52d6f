from statistics import median
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from crowd.analysis.tallies import read_counts
from crowd.errors import Refusal
from crowd.models import Study
from crowd.studies import calibration, copies, planning
from crowd.studies.items import MIN_ITEMS, list_items
from crowd.web.decorators import show_refusal, study_page
from tercet.statistics.accuracy import estimate_interval


class KnownAnswerForm(forms.Form):
    target = forms.IntegerField()
    closer = forms.IntegerField()
    farther = forms.IntegerField()


@study_page
def show_calibration(request: HttpRequest, study: Study) -> HttpResponse:
    if study.is_imported:
        return redirect(study)
    queries = list(calibration.list_calibration(study).select_related("target", "first", "second"))
    results = [[0, 0]] * len(queries) if study.is_draft else read_counts(study)[0].calibration
    items = {item.pk: item for item in list_items(study)}
    proposed = copies.propose_calibration(study) if study.is_draft else []
    context = {
        "study": study,
        "items": list(items.values()),
        "queries": list(zip(queries, _rate(results), strict=True)),
        "default_count": calibration.DEFAULT_COUNT,
        "n_proposed": len(proposed),
        "proposed": [[items.get(key) for key in row] for row in proposed[: calibration.DEFAULT_COUNT]],
        "has_obvious": any(query.target_id == query.first_id for query in queries),
        "rule": planning.rate_rule(study),
        "n_calibration": planning.count_calibration(study),
        "picks": list(
            zip(KnownAnswerForm.base_fields, study.procedure.known_captions, study.procedure.known_prompts, strict=True)
        ),
        "min_items": MIN_ITEMS,
    }
    return render(request, "studies/calibration.html", context)


@require_POST
@study_page
def change_calibration(request: HttpRequest, study: Study) -> HttpResponse:
    with show_refusal(request):
        match request.POST.get("change"):
            case "obvious":
                calibration.make_obvious_calibration(study=study)
            case "pilot":
                copies.add_proposed_calibration(study=study)
                messages.success(request, "Added the pilot's queries to calibration.")
            case "replace":
                calibration.replace_obvious_calibration(study=study, better=copies.propose_calibration(study))
                messages.success(request, "Calibration now uses the pilot's queries in place of obvious ones.")
            case "none":
                calibration.set_calibration(study=study, known=[])
            case "add":
                calibration.add_calibration_query(study=study, row=_read_row(request))
                messages.success(request, "Added the query to calibration.")
            case "remove":
                calibration.remove_calibration_query(study=study, row=_read_row(request))
    return redirect("calibration", study.slug)


def _read_row(request: HttpRequest) -> calibration.KnownAnswer:
    form = KnownAnswerForm(request.POST)
    if not form.is_valid():
        raise Refusal("Choose three items.")
    return calibration.KnownAnswer(**form.cleaned_data)


def _rate(results: list[list[int]]) -> list[dict[str, Any]]:
    """Guessers lower every query alike, so a query is doubtful only if it scores clearly below the median."""
    usual = median([right / n for n, right in results if n] or [0])
    return [
        {"n": n, "right": right, "is_doubtful": n >= 5 and estimate_interval(right / n, n)[1] < usual - 0.1}
        for n, right in results
    ]
