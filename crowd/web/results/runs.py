"""The advanced pages: other methods with their settings, the history of runs, and any one run."""

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from crowd.analysis import runs
from crowd.analysis.dimensions import name_dimensions
from crowd.errors import Refusal
from crowd.models import Role, Run, Study
from crowd.studies.access import get_run
from crowd.tasks import send_on_commit
from crowd.web.decorators import choose_shown_condition, go_back, launched_study_page, show_refusal
from crowd.web.features import describe_feature_choice
from crowd.web.results.layouts import lay_out
from crowd.web.results.run_form import list_run_forms
from tercet.analyses.annotators import ANNOTATORS
from tercet.methods import sparse

PAGE_SIZE = 15


@launched_study_page
def show_methods(request: HttpRequest, study: Study) -> HttpResponse:
    if study.role == Role.VIEWER:
        return redirect("runs", study.slug)
    condition = choose_shown_condition(request, study)
    forms = list_run_forms(condition, request.POST)
    for form in forms:
        if not form.is_valid():
            continue
        try:
            started = form.start_runs()
        except Refusal as refusal:
            form.add_error(None, str(refusal))
            continue
        send_on_commit(*started)
        if len(started) == 1:
            return redirect("run", started[0].pk)
        return redirect(reverse("confidence", args=[study.slug], query={"condition": condition.number}))
    context = {"study": study, "condition": condition, "forms": forms, "features": describe_feature_choice(study)}
    return render(request, "results/methods.html", context)


@launched_study_page
def show_runs(request: HttpRequest, study: Study) -> HttpResponse:
    asked = runs.list_runs(study).filter(is_automatic=False).select_related("condition")
    page = Paginator(asked, PAGE_SIZE).get_page(request.GET.get("page"))
    return render(request, "results/history.html", {"study": study, "page": page})


@login_required
def show_run(request: HttpRequest, run_id: int) -> HttpResponse:
    run = get_run(request, run_id)
    study = run.study
    if run.method == Run.FEATURES:
        return redirect("advanced", study.slug)
    if run.method == ANNOTATORS.name:
        return redirect(reverse("annotators", args=[study.slug], query={"check": run.pk}))
    context = {"study": study, "condition": run.condition, "run": run}
    return render(request, "results/run.html", context | lay_out(run if run.has_result else None, request.GET))


@launched_study_page
def show_run_state(request: HttpRequest, study: Study, run_id: int) -> HttpResponse:
    """For an open page. A run that started by itself is deleted when its successor is done."""
    return render(
        request, "results/parts/run_facts.html", {"study": study, "run": study.runs.filter(pk=run_id).first()}
    )


@require_POST
@login_required
def cancel(request: HttpRequest, run_id: int) -> HttpResponse:
    run = get_run(request, run_id)
    with show_refusal(request):
        runs.cancel_run(run=run)
    return go_back(request, run.study)


@require_POST
@login_required
def repeat(request: HttpRequest, run_id: int) -> HttpResponse:
    run = get_run(request, run_id)
    with show_refusal(request):
        send_on_commit(again := runs.repeat_run(run=run))
        if request.POST.get("from") == "run":
            return redirect("run", again.pk)
    return go_back(request, run.study)


@require_POST
@login_required
def save_names(request: HttpRequest, run_id: int) -> HttpResponse:
    """Only those that were edited on this page, which may be older than another tab's changes."""
    run, sent = get_run(request, run_id), request.POST.dict()
    numbers = [
        number
        for number in range(1, sparse.METHOD.max_dimensions + 1)
        if sent.get(f"name-{number}") != sent.get(f"shown-{number}")
    ]
    with show_refusal(request):
        name_dimensions(run=run, names={number: sent.get(f"name-{number}", "") for number in numbers})
        messages.success(request, "The names are saved.")
    return go_back(request, run.study)
