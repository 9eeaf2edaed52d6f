from statistics import median
from typing import NamedTuple

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from crowd.analysis.tallies import read_counts
from crowd.errors import Refusal
from crowd.models import Study
from crowd.studies import calibration, pilots, planning
from crowd.studies.items import list_items
from crowd.web.confirmation import Question, ask_first, is_confirmed
from crowd.web.decorators import collection_page, show_refusal
from crowd.web.query_pictures import picture_known_answers
from tercet.statistics.accuracy import estimate_interval
from tercet.wording import count, spell_number


class Score(NamedTuple):
    """How many answered a calibration query, and how many of them rightly."""

    n: int
    right: int
    is_doubtful: bool


@collection_page
def show_calibration(request: HttpRequest, study: Study) -> HttpResponse:
    known, procedure = calibration.list_known_answers(study), study.procedure
    results = [[0, 0]] * len(known) if study.is_draft else read_counts(study)[0].calibration
    proposed = pilots.propose_calibration(study) if study.is_draft else []
    context = {
        "no_proposal": pilots.explain_no_proposal(study) if study.is_draft and study.has_launched_pilot else "",
        "study": study,
        "items": list_items(study),
        "queries": list(zip(picture_known_answers(study, known), _rate(results), strict=False)),
        "default_count": calibration.count_usual(study),
        "n_proposed": len(proposed),
        "proposed": picture_known_answers(study, proposed[: calibration.count_usual(study)]),
        "has_obvious": any(map(calibration.is_obvious, known)),
        "rule": planning.rate_rule(study),
        "n_calibration": planning.count_calibration(study),
        "picks": list(zip(procedure.known_fields, procedure.known_captions, procedure.known_prompts, strict=True)),
        "min_items": study.task_spec.least_items,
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
                calibration.add_calibration_query(study=study, row=_read_row(request, study))
                messages.success(request, "Added the query to calibration.")
            case "remove":
                calibration.remove_calibration_query(study=study, row=_read_row(request, study))
    return redirect("calibration", study.slug)


def remind_of_calibration(request: HttpRequest, study: Study) -> None:
    """Only the researcher can tell whether their own known answers still hold. Obvious ones always do."""
    if study.is_draft and not all(map(calibration.is_obvious, calibration.list_known_answers(study))):
        messages.warning(request, "Under Calibration, check that the answers that you chose are still right.")


def _read_row(request: HttpRequest, study: Study) -> calibration.KnownAnswer:
    form = forms.Form(request.POST)
    form.fields = {name: forms.IntegerField() for name in study.procedure.known_fields}
    if not form.is_valid():
        raise Refusal(f"Choose {spell_number(len(form.fields))} items.")
    return tuple(form.cleaned_data.values())


def _rate(results: list[list[int]]) -> list[Score]:
    """Guessers lower every query alike, so a query is doubtful only if it scores clearly below the median."""
    usual = median([right / n for n, right in results if n] or [0])
    return [
        Score(n, right, is_doubtful=n >= 5 and estimate_interval(right / n, n)[1] < usual - 0.1) for n, right in results
    ]
