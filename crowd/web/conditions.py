"""The page on which a draft gets its conditions."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from crowd.models import Condition, Role, Study
from crowd.models.conditions import MAX_CONDITIONS
from crowd.studies.conditions import FIELDS, Wording, describe_conditions
from crowd.studies.life_cycle import update_study
from crowd.studies.locking import lock_study
from crowd.web.calibration import remind_of_calibration
from crowd.web.decorators import collection_page, show_refusal
from crowd.web.merging_form import digest_rows, require_unchanged
from crowd.web.settings import save_small_form
from crowd.web.settings_forms import AssignmentForm


class ConditionForm(forms.ModelForm):
    class Meta:
        model = Condition
        fields = FIELDS
        widgets = {
            "question": forms.TextInput({"dir": "auto"}),
            "instructions": forms.Textarea({"rows": 3, "dir": "auto"}),
        }


ConditionForms = forms.formset_factory(
    ConditionForm, extra=0, max_num=MAX_CONDITIONS, absolute_max=MAX_CONDITIONS, validate_max=True
)


@collection_page
def edit_conditions(request: HttpRequest, study: Study) -> HttpResponse:
    stored = describe_conditions(study)
    # A comparison takes two, so a study with one condition is offered a second.
    formset = ConditionForms(request.POST or None, initial=None if request.POST else stored + [{}] * (len(stored) < 2))
    if formset.is_valid():
        with show_refusal(request):
            _save(request, study, [form.cleaned_data for form in formset])
            messages.success(request, "Conditions saved.")
            remind_of_calibration(request, study)
            return redirect("conditions", study.slug)
    blank = formset.empty_form
    for form in [*formset, blank]:
        for name, field in form.fields.items():
            field.disabled = study.role == Role.VIEWER
            field.widget.attrs["placeholder"] = getattr(study, name, "")
    context = {
        "study": study,
        "formset": formset,
        "blank_form": blank,
        "shown": digest_rows(stored),
        "most": MAX_CONDITIONS,
        "assignment": AssignmentForm(study),
    }
    return render(request, "settings/conditions.html", context)


@require_POST
@collection_page
def set_assignment(request: HttpRequest, study: Study) -> HttpResponse:
    return save_small_form(request, study, AssignmentForm, "conditions")


def _save(request: HttpRequest, study: Study, rows: Wording) -> None:
    conditions = [{name: row[name].replace("\r\n", "\n") for name in FIELDS} for row in rows if any(row.values())]
    with lock_study(study.pk):
        if study.is_draft:
            require_unchanged(request.POST.get("shown"), describe_conditions(study), "the conditions")
        update_study(study=study, by=str(request.user), conditions=conditions)
