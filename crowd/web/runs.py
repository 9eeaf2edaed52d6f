from urllib.parse import urlsplit

from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from crowd.analysis import runs
from crowd.models import Study
from crowd.studies.access import get_run
from crowd.tasks import send_on_commit
from crowd.web.decorators import find_sending_page, go_back, launched_study_page, show_refusal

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
