from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from crowd.collection.review import change_settings
from crowd.models import Role, Study
from crowd.studies.links import make_panel_link
from crowd.studies.planning import count_calibration, rate_rule
from crowd.web import settings_forms
from crowd.web.decorators import show_refusal, study_page

CHANGES_PER_PAGE = 100
FORMS: dict[str, Callable[..., settings_forms.SettingsForm]] = {
    "settings": settings_forms.StudyForm,
    "consent": settings_forms.ConsentForm,
    "training": settings_forms.TrainingForm,
    "quality": settings_forms.QualityForm,
    "stopping": settings_forms.StoppingForm,
    "panel": settings_forms.PanelForm,
    "texts": settings_forms.TextsForm,
}


@study_page
def edit_settings(request: HttpRequest, study: Study, name: str) -> HttpResponse:
    if study.is_imported and name != "settings":
        return redirect("settings", study.slug)
    # The form writes what was typed into its instance, and the page's heading must not show that.
    form = FORMS[name](request.POST or None, instance=Study.objects.get(pk=study.pk))
    for field in form.fields.values():
        field.disabled |= study.role == Role.VIEWER
    if form.is_valid():
        with show_refusal(request):
            change_settings(study=study, by=str(request.user), **form.changes)
            messages.success(request, "Settings saved.")
            return redirect(name, study.slug)
    return render(request, f"settings/{name}.html", {"study": study, "form": form, **_describe(request, study, name)})


@study_page
def show_changes(request: HttpRequest, study: Study) -> HttpResponse:
    page = Paginator(study.changes.order_by("-id"), CHANGES_PER_PAGE).get_page(request.GET.get("page"))
    return render(request, "settings/changes.html", {"study": study, "page": page})


def _describe(request: HttpRequest, study: Study, name: str) -> dict[str, Any]:
    if name == "quality":
        return {"rule": rate_rule(study), "n_calibration": count_calibration(study)}
    return {"link": make_panel_link(request, study)} if name == "panel" else {}
