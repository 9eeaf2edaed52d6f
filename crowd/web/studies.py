from typing import cast

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.db.models import Count, Prefetch
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from crowd.models import Item, Role, Study, User
from crowd.studies import copies, deletion, life_cycle
from crowd.studies.access import list_studies
from crowd.studies.settings import make_blank_draft
from crowd.web.decorators import show_refusal, study_page
from crowd.web.search import read_search
from crowd.web.settings_forms import StudyForm

STUDIES_PER_PAGE = 24


@login_required
def show_studies(request: HttpRequest) -> HttpResponse:
    covers = Prefetch("items", Item.objects.order_by("key")[:4], to_attr="covers")
    studies = list_studies(request.user).order_by("-id").select_related("owner").prefetch_related(covers)
    studies = studies.annotate(n_items=Count("items"))
    if wanted := read_search(request):
        studies = studies.filter(title__icontains=wanted)
    page = Paginator(studies, STUDIES_PER_PAGE).get_page(request.GET.get("page"))
    return render(request, "studies/list.html", {"page": page})


@login_required
def create_study(request: HttpRequest) -> HttpResponse:
    form = StudyForm(make_blank_draft(), request.POST or None)
    if form.is_valid():
        with show_refusal(request):
            study = life_cycle.create_study(owner=cast(User, request.user), **form.changes)
            return redirect("import" if "imports" in request.POST else "items", study.slug)
    return render(request, "studies/new.html", {"form": form})


def _offer_copy_and_deletion(request: HttpRequest, study: Study) -> HttpResponse:
    return render(request, "settings/manage.html", {"study": study})


manage_study = study_page(_offer_copy_and_deletion, needs=Role.EDITOR)


@require_POST
@study_page
def copy_study(request: HttpRequest, study: Study) -> HttpResponse:
    with show_refusal(request):
        copy = copies.copy_study(study=study, owner=cast(User, request.user))
        messages.success(request, "This is the copy. It has no answers and no completion codes.")
        return redirect("settings", copy.slug)
    return redirect("manage", study.slug)


@require_POST
@study_page
def make_pilot(request: HttpRequest, study: Study) -> HttpResponse:
    with show_refusal(request):
        return redirect("launch", copies.make_pilot(study=study, by=cast(User, request.user)).slug)
    return redirect(study)


def _delete_study(request: HttpRequest, study: Study) -> HttpResponse:
    with show_refusal(request):
        confirmation, pilots = request.POST.get("confirm", ""), request.POST.getlist("pilot")
        kept = deletion.delete_study(study=study, confirmation=confirmation, with_pilots=pilots)
        messages.success(request, f"Deleted “{study.title}”.")
        for pilot in kept:
            messages.info(request, f"Its pilot is kept as “{pilot.title}”, and takes no answers.")
        return redirect("studies")
    return redirect("manage", study.slug)


delete_study = require_POST(study_page(_delete_study, needs=Role.OWNER))
