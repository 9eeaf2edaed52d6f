"""The page on which a draft gets its questionnaire."""

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from crowd.errors import Refusal
from crowd.models import Profile, Role, Study
from crowd.studies import questionnaire
from crowd.studies.life_cycle import update_study
from crowd.studies.locking import lock_study
from crowd.web.decorators import collection_page, go_back, show_refusal
from crowd.web.merging_form import digest_rows, require_unchanged


class QuestionForm(forms.Form):
    text = forms.CharField(
        label="Question", max_length=questionnaire.MAX_QUESTION_LENGTH, widget=forms.TextInput({"dir": "auto"})
    )
    name = forms.CharField(
        label="Short name", max_length=questionnaire.MAX_NAME_LENGTH, help_text="For tables and figures, such as age."
    )
    kind = forms.ChoiceField(label="Kind of answer", choices=list(questionnaire.KINDS.items()), initial="choice")
    options = forms.CharField(
        required=False,
        help_text="For a single choice: one per line.",
        widget=forms.Textarea({"rows": 3, "dir": "auto"}),
    )
    when = forms.ChoiceField(label="Asked", choices=Profile.Part.choices[:2], initial=Profile.Part.AFTER)
    required = forms.BooleanField(
        required=False, label="Required", help_text="It cannot be skipped, though an annotator can always stop."
    )

    def has_changed(self) -> bool:
        """A row with nothing typed in it is left out."""
        return any(self[name].data for name in ("text", "name", "options"))

    def clean_options(self) -> list[str]:
        return self.cleaned_data["options"].splitlines()

    def clean(self) -> None:
        if not self.errors:
            questionnaire.clean_question(self.cleaned_data)


MOST = questionnaire.MAX_QUESTIONS
QuestionForms = forms.formset_factory(QuestionForm, extra=0, max_num=MOST, absolute_max=MOST, validate_max=True)


@collection_page
def edit_questionnaire(request: HttpRequest, study: Study) -> HttpResponse:
    stored = [question | {"options": "\n".join(question["options"])} for question in study.collection.questionnaire]
    formset = QuestionForms(
        request.POST or None, initial=None if request.POST else stored or [{}], form_kwargs={"empty_permitted": True}
    )
    if formset.is_valid():
        with show_refusal(request):
            _save(request, study, [form for form in formset if form.has_changed()])
            messages.success(request, "Questionnaire saved.")
            return redirect("questionnaire", study.slug)
    for form in formset:
        for field in form.fields.values():
            field.disabled = study.role == Role.VIEWER
    context = {"study": study, "formset": formset, "blank_form": QuestionForms().empty_form, "most": MOST}
    return render(
        request, "settings/questionnaire.html", context | {"shown": digest_rows(study.collection.questionnaire)}
    )


@require_POST
@collection_page
def choose_free_text(request: HttpRequest, study: Study) -> HttpResponse:
    with show_refusal(request):
        update_study(study=study, by=str(request.user), publishes_free_text="publishes_free_text" in request.POST)
        messages.success(request, "Saved.")
    return go_back(request, study)


def _save(request: HttpRequest, study: Study, rows: list[QuestionForm]) -> None:
    try:
        questions = questionnaire.clean_questionnaire([row.cleaned_data for row in rows])
    except ValidationError as error:
        raise Refusal(error.messages[0]) from error
    with lock_study(study.pk) as current:
        if current.is_draft and questions != current.collection.questionnaire:
            require_unchanged(request.POST.get("shown"), current.collection.questionnaire, "the questions")
        update_study(study=study, by=str(request.user), questionnaire=questions)
