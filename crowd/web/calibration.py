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
from crowd.studies import calibration, pilots, planning
from crowd.studies.items import MIN_ITEMS, list_items
from crowd.web.confirmation import Question, ask_first, is_confirmed
from crowd.web.decorators import collection_page, show_refusal
from tercet.statistics.accuracy import estimate_interval
from tercet.wording import count


class KnownAnswerForm(forms.Form):
    target = forms.IntegerField()
    closer = forms.IntegerField()
    farther = forms.IntegerField()


@collection_page
def show_calibration(request: HttpRequest, study: Study) -> HttpResponse:
    queries = list(calibration.list_calibration(study).select_related("target", "first", "second"))
    results = [[0, 0]] * len(queries) if study.is_draft else read_counts(study)[0].calibration
    items = {item.pk: item for item in list_items(study)}
    proposed = pilots.propose_calibration(study) if study.is_draft else []
    context = {
        "no_proposal": pilots.explain_no_proposal(study) if study.is_draft and study.has_launched_pilot else "",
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
@collection_page
def change_calibration(request: HttpRequest, study: Study) -> HttpResponse:
    if (
        request.POST.get("change") == "none"
        and study.is_draft
        and study.collection.n_calibration
        and not is_confirmed(request)
    ):
        queries = count(study.collection.n_calibration, "calibration query", "calibration queries")
        text = f"This deletes your {queries} for good. Without calibration, the answers of guessers are used too."
        return ask_first(request, study, Question("Use no calibration?", text, "Remove all", "calibration"))
    with show_refusal(request):
        match request.POST.get("change"):
            case "obvious":
                calibration.make_obvious_calibration(study=study)
            case "pilot":
                pilots.add_proposed_calibration(study=study)
                messages.success(request, "Added the pilot's queries to calibration.")
            case "replace":
                calibration.replace_obvious_calibration(study=study, better=pilots.require_proposals(study))
                messages.success(request, "Calibration now uses the pilot's queries in place of obvious ones.")
            case "none":
                calibration.set_calibration(study=study, known=[])
            case "add":
                calibration.add_calibration_query(study=study, row=_read_row(request))
                messages.success(request, "Added the query to calibration.")
            case "remove":
                calibration.remove_calibration_query(study=study, row=_read_row(request))
    return redirect("calibration", study.slug)


def remind_of_calibration(request: HttpRequest, study: Study) -> None:
    """Only the researcher can tell whether their own known answers still hold. Obvious ones always do."""
    if study.is_draft and any(row.target != row.closer for row in calibration.list_known_answers(study)):
        messages.warning(request, "Under Calibration, check that the answers that you chose are still right.")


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
