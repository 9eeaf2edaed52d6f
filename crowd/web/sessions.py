"""Setting up a study's sessions, and seeing who is due for them."""

from typing import Any, NamedTuple

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.core.paginator import Paginator
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import path
from django.utils import timezone
from django.views.decorators.http import require_POST

from crowd.collection.returning import list_awaited
from crowd.errors import Refusal
from crowd.exchange.attachments import attach
from crowd.exchange.invitations import export_invitations
from crowd.models import Annotator, Role, Study
from crowd.models.collections import MAX_SESSIONS
from crowd.studies import sessions
from crowd.studies.life_cycle import update_study
from crowd.studies.links import make_link, make_panel_link, make_session_path
from crowd.studies.locking import lock_study
from crowd.studies.panels import find_exit
from crowd.web.conditions import set_assignment
from crowd.web.decorators import collection_page, show_refusal
from crowd.web.merging_form import digest_rows, require_unchanged
from crowd.web.session_choice import read_session
from crowd.web.settings import save_small_form
from crowd.web.settings_forms import PassesForm

PAGE_SIZE = 10


class SessionForm(forms.Form):
    name = forms.CharField(max_length=sessions.MAX_NAME_LENGTH, help_text="Such as before or after. It is in the link.")
    min_gap_hours = forms.FloatField(
        label="Least gap after the session before (hours)",
        required=False,
        min_value=0,
        max_value=sessions.MAX_GAP_HOURS,
        help_text="A day has 24, and a week 168. Leave empty for none.",
    )

    def has_changed(self) -> bool:
        """A row with nothing typed in it is left out."""
        return any(field.data for field in self)


SessionForms = forms.formset_factory(
    SessionForm, extra=0, max_num=MAX_SESSIONS, absolute_max=MAX_SESSIONS, validate_max=True
)


class SessionProgress(NamedTuple):
    name: str
    link: str
    code: str
    n_begun: int
    n_finished: int
    # Of those who finished the one before, and not this one.
    n_due: int
    n_waiting: int


@collection_page
def edit_sessions(request: HttpRequest, study: Study) -> HttpResponse:
    stored = [one | {"min_gap_hours": one["min_gap_hours"] or None} for one in study.collection.sessions]
    # It takes two to return, so a draft is offered that many.
    initial = stored + [{}] * (2 - len(stored)) if study.is_draft else stored
    formset = SessionForms(
        request.POST or None, initial=None if request.POST else initial, form_kwargs={"empty_permitted": True}
    )
    if formset.is_valid():
        with show_refusal(request):
            _save(request, study, [form.cleaned_data for form in formset if form.has_changed()])
            messages.success(request, "Sessions saved.")
            return redirect("sessions", study.slug)
    if formset.forms:
        formset[0].fields["min_gap_hours"].help_text = "The first session has none."
    for form in formset:
        form.fields["name"].widget.attrs["readonly"] = not study.is_draft
        for field in form.fields.values():
            field.disabled = study.role == Role.VIEWER
    context = {"study": study, "formset": formset, "blank_form": SessionForms().empty_form, "most": MAX_SESSIONS}
    return render(request, "settings/sessions.html", context | {"shown": digest_rows(study.collection.sessions)})


def _save(request: HttpRequest, study: Study, rows: list[dict[str, Any]]) -> None:
    try:
        planned = sessions.clean_sessions(rows)
    except ValidationError as error:
        raise Refusal(error.messages[0]) from error
    with lock_study(study.pk) as current:
        if planned != current.collection.sessions:
            require_unchanged(request.POST.get("shown"), current.collection.sessions, "the sessions")
        update_study(study=study, by=str(request.user), sessions=planned)


@require_POST
@collection_page
def set_passes(request: HttpRequest, study: Study) -> HttpResponse:
    return save_small_form(request, study, PassesForm, "launch")


def list_progress(request: HttpRequest, study: Study) -> list[SessionProgress]:
    """Empty unless there are several sessions."""
    collection, now, rows = study.collection, timezone.now(), []
    for number in range(1, collection.n_sessions + 1) if collection.has_sessions else ():
        people = study.annotators.filter(session=number).aggregate(
            n_begun=Count("id", filter=~Q(ending=Annotator.Ending.FULL, n_answers=0, n_withdrawn_answers=0)),
            n_finished=Count("id", filter=Q(ending=Annotator.Ending.COMPLETED)),
        )
        are_due = [one.opens_at <= now for one in list_awaited(study, number)]
        rows.append(
            SessionProgress(
                name=collection.name_session(number),
                link=make_panel_link(request, study, session=number),
                code=(find_exit(collection, "completed", session=number) or {}).get("code") or "",
                n_due=sum(are_due),
                n_waiting=are_due.count(False),
                **people,
            )
        )
    return rows


@collection_page
def show_due(request: HttpRequest, study: Study) -> HttpResponseBase:
    """A viewer sees no ids, and so no personal links."""
    if study.is_draft or not study.has_sessions:
        return redirect(study)
    number = max(2, read_session(request, study))
    awaited = list_awaited(study, number)
    if "download" in request.GET and study.role != Role.VIEWER:
        return attach("due.csv", export_invitations(study, number, make_link(request, "/").removesuffix("/")))
    page = Paginator(awaited, PAGE_SIZE).get_page(request.GET.get("page"))
    rows = [(one, make_link(request, make_session_path(study, number, one.annotator.external_id))) for one in page]
    context = {"study": study, "page": page, "rows": rows, "now": timezone.now()}
    context |= {"sessions": list_progress(request, study), "session": study.collection.name_session(number)}
    return render(request, "collect/due.html", context)


urlpatterns = [
    path("studies/<slug:slug>/sessions/", edit_sessions, name="sessions"),
    path("studies/<slug:slug>/assignment/", set_assignment, name="assignment"),
    path("studies/<slug:slug>/passes/", set_passes, name="passes"),
    path("studies/<slug:slug>/due/", show_due, name="due"),
]
