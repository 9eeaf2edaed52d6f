"""The detail behind the questions that the answers alone can settle."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from crowd.analysis.individuals import list_level_sources
from crowd.analysis.runs import read_current_map
from crowd.models import Condition, Study
from crowd.web.decorators import launched_study_page
from crowd.web.live_map import locate_files
from crowd.web.results.layouts import lay_out, lay_out_answer
from crowd.web.results.pages import Context, Page
from crowd.web.results.questions import (
    CONFIDENCE,
    OWN_RESULTS,
    SEVERAL_WAYS,
    TRUSTED,
    Question,
    are_paired,
    find_own_results,
)
from crowd.web.results.views import show_latest
from tercet.analyses.auto import AutoMap
from tercet.methods.settings import AUTO, MAX_DIMENSIONS

MVTE, PERSONAL = "mvte", "personal"


@launched_study_page
def show_trust(request: HttpRequest, study: Study) -> HttpResponse:
    return _show_question(request, study, "trust", TRUSTED)


@launched_study_page
def show_confidence(request: HttpRequest, study: Study) -> HttpResponse:
    if not CONFIDENCE.applies(study):
        return redirect("results", study.slug)
    return _show_question(request, study, "confidence", CONFIDENCE)


@launched_study_page
def show_mixture(request: HttpRequest, study: Study) -> HttpResponse:
    return _show_question(request, study, "several_ways", SEVERAL_WAYS)


@launched_study_page
def show_mvte(request: HttpRequest, study: Study) -> HttpResponse:
    return show_latest(request, study, "mvte", MVTE)


@launched_study_page
def show_individuals(request: HttpRequest, study: Study) -> HttpResponse:
    page = Page(request, study)
    outcome = page.outcomes.select(PERSONAL)
    return page.respond(
        "individuals",
        outcome,
        lambda: page.start(PERSONAL, dimensions=_count_supported_dimensions(page.condition)),
        lambda: lay_out(next(iter(outcome.done), None), request.GET),
    )


@launched_study_page
def show_own_results(request: HttpRequest, study: Study) -> HttpResponse:
    page, outcome = Page(request, study), find_own_results(study)
    return page.respond(
        "own_results",
        outcome,
        lambda: page.start(*OWN_RESULTS.methods, levels=request.POST.get("levels", AUTO)),
        lambda: lay_out_answer(OWN_RESULTS, outcome, request.GET) | {"sources": list_level_sources(study)},
    )


def _show_question(request: HttpRequest, study: Study, template: str, question: Question) -> HttpResponse:
    page = Page(request, study)
    outcome = page.outcomes.select(*question.methods)

    def describe() -> Context:
        context = lay_out_answer(question, outcome)
        if are_paired(outcome.done):
            context |= {"beside": outcome.done[1], "beside_files": locate_files(outcome.done[1])}
        return context

    return page.respond(template, outcome, lambda: page.start(*question.methods), describe)


def _count_supported_dimensions(condition: Condition) -> int:
    """By the map that refreshes by itself. It takes two for people to differ in how they weight them."""
    current = read_current_map(condition)
    n_supported = current.dimensions.n_supported if isinstance(current, AutoMap) else 0
    return min(max(2, n_supported), MAX_DIMENSIONS)
