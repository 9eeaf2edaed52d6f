"""Before any money is spent: the rehearsal, the preregistration and the study file."""

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from crowd.demo import rehearsal
from crowd.exchange import preregistration
from crowd.models import Study
from crowd.studies.registration import find_registration, list_changes_before_launch
from crowd.tasks import send_on_commit
from crowd.web.decorators import collection_page, show_refusal


@require_safe
@login_required
def offer_study_file(request: HttpRequest) -> HttpResponse:
    return render(request, "studies/from_file.html")


@require_POST
@collection_page
def rehearse(request: HttpRequest, study: Study) -> HttpResponse:
    with show_refusal(request):
        copy, runs = rehearsal.rehearse(study=study)
        send_on_commit(*runs)
        return redirect("results", copy.slug)
    return redirect("launch", study.slug) if study.is_draft else redirect(study)


@collection_page
def show_preregistration(request: HttpRequest, study: Study) -> HttpResponse:
    with show_refusal(request):
        if request.method == "POST":
            _change_mark(request, study)
            return redirect("preregistration", study.slug)
        text, registered = preregistration.write_preregistration(study), find_registration(study)
        context = {
            "study": study,
            "parts": [part.split("\n", 1) for part in text.split("\n\n")[1:]],
            "checksum": preregistration.compute_checksum(text),
            "registered": registered,
            "changes": list_changes_before_launch(study, registered) if registered and study.is_draft else [],
        }
        return render(request, "studies/preregistration.html", context)
    return redirect("launch", study.slug) if study.is_draft else redirect(study)


def _change_mark(request: HttpRequest, study: Study) -> None:
    with show_refusal(request):
        if "withdraws" in request.POST:
            preregistration.withdraw_registration(study=study)
            messages.success(request, "The plan is no longer marked as registered.")
        else:
            preregistration.register(study=study, checksum=request.POST.get("checksum", ""))
