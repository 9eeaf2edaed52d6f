from urllib.parse import urlsplit

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from crowd.analysis import runs
from crowd.analysis.dimensions import name_dimensions
from crowd.models import Study
from crowd.studies.access import get_run
from crowd.tasks import send_on_commit
from crowd.web.decorators import find_sending_page, go_back, launched_study_page, show_refusal
from tercet.methods import sparse

PAGE_SIZE = 50


@launched_study_page
def show_runs(request: HttpRequest, study: Study) -> HttpResponse:
    page = Paginator(runs.list_runs(study).filter(is_automatic=False), PAGE_SIZE).get_page(request.GET.get("page"))
    return render(request, "runs/list.html", {"study": study, "page": page})


@require_POST
@launched_study_page
def start_standard(request: HttpRequest, study: Study) -> HttpResponse:
    with show_refusal(request):
        send_on_commit(*runs.create_runs(study=study))
    shown = QueryDict(urlsplit(find_sending_page(request)).query).get("condition")
    return redirect(reverse("maps", args=[study.slug], query={"condition": shown} if shown else None))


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
        send_on_commit(runs.repeat_run(run=run))
    return redirect("runs", run.study.slug) if request.POST.get("from") == "run" else go_back(request, run.study)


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
