from functools import partial

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from crowd.analysis.closing import close_if_finished, count_paid_answers, find_closing_reason
from crowd.collection.review import change_settings
from crowd.errors import Refusal
from crowd.models import Role, Study
from crowd.models.studies import TASK_SIZES
from crowd.studies.calibration import leave_out_conflicts, list_known_answers
from crowd.studies.links import make_panel_link
from crowd.studies.locking import lock_study
from crowd.studies.planning import count_calibration, rate_rule
from crowd.studies.presentation import find_presentation_fault, find_task_fault
from crowd.studies.query_lists import select_shared_list
from crowd.studies.settings import list_outdated_texts, vary_settings
from crowd.studies.task_settings import changes_queries, imply_task_settings
from crowd.web import settings_forms
from crowd.web.calibration import remind_of_calibration
from crowd.web.change_log import word_entry
from crowd.web.confirmation import Question, ask_first, is_confirmed
from crowd.web.decorators import collection_page, render_study, show_refusal, study_page
from crowd.web.query_pictures import picture_first_queries
from tercet.wording import count, join_words

CHANGES_PER_PAGE = 20
FORMS: dict[str, type[settings_forms.SettingsForm]] = {
    "presentation": settings_forms.PresentationForm,
    "consent": settings_forms.ConsentForm,
    "training": settings_forms.TrainingForm,
    "quality": settings_forms.QualityForm,
    "stopping": settings_forms.StoppingForm,
    "panel": settings_forms.PanelForm,
    "texts": settings_forms.TextsForm,
}


def _edit_general(request: HttpRequest, study: Study) -> HttpResponse:
    return _edit(request, study, "settings", settings_forms.StudyForm)


def _edit_title(request: HttpRequest, study: Study) -> HttpResponse:
    return _edit(request, study, "settings", settings_forms.TitleForm)


edit_study = collection_page(_edit_general, instead=_edit_title)


@collection_page
def edit_collection(request: HttpRequest, study: Study, name: str) -> HttpResponse:
    return _edit(request, study, name, FORMS[name])


def _edit(request: HttpRequest, study: Study, name: str, make_form: type[settings_forms.SettingsForm]) -> HttpResponse:
    if request.method == "POST":
        with lock_study(study.pk) as current, show_refusal(request):
            if (form := make_form(current, request.POST)).is_valid():
                return _save(request, study, name, form)
    else:
        form = make_form(study)
    for field in form.fields.values():
        field.disabled |= study.role == Role.VIEWER
    context = {
        "form": form,
        # Each template calls those that it shows.
        "n_paid": partial(count_paid_answers, study),
        "fault": partial(find_presentation_fault, study),
        "task_fault": partial(find_task_fault, study),
        "shared": lambda: picture_first_queries(study, select_shared_list(study)),
        "rule": partial(rate_rule, study),
        "n_calibration": partial(count_calibration, study),
        "link": partial(make_panel_link, request, study),
    }
    return render_study(request, study, f"settings/{name}.html", context)


def save_small_form(
    request: HttpRequest, study: Study, make_form: type[settings_forms.SettingsForm], page: str
) -> HttpResponse:
    """For a form of a field or two on another page, which then shows any fault as a message."""
    with show_refusal(request), lock_study(study.pk) as current:
        if not (form := make_form(current, request.POST)).is_valid():
            raise Refusal(str(next(iter(form.errors.values()))[0]))
        change_settings(study=study, by=str(request.user), **form.changes)
        messages.success(request, "Settings saved.")
    return redirect(page, study.slug)


@study_page
def show_changes(request: HttpRequest, study: Study) -> HttpResponse:
    page = Paginator(study.changes.order_by("-id"), CHANGES_PER_PAGE).get_page(request.GET.get("page"))
    entries = [(change, word_entry(study, change.description)) for change in page]
    return render(request, "settings/changes.html", {"study": study, "page": page, "entries": entries})


def _save(request: HttpRequest, study: Study, name: str, form: settings_forms.SettingsForm) -> HttpResponse:
    changes, question = form.changes, None
    if name == "stopping":
        question = _question_closing(vary_settings(study, changes))
    elif changes.keys() & {"task", *TASK_SIZES}:
        question = _question_task(study, vary_settings(study, imply_task_settings(study, changes)))
    if question and not is_confirmed(request):
        return ask_first(request, study, question)
    change_settings(study=study, by=str(request.user), **changes)
    close_if_finished(study.pk)
    messages.success(request, "Settings saved.")
    if changes.keys() & {"task", "question"}:
        remind_of_calibration(request, study)
    return redirect(name, study.slug)


def _question_task(study: Study, changed: Study) -> Question | None:
    known, losses = list_known_answers(study), []
    if changes_queries(study, changed):
        if n_stored := study.queries.count():
            stored = count(n_stored, "stored query", "stored queries")
            losses.append(
                f"A trial then has another number of items, so this removes your {stored}, calibration included."
            )
    elif n_lost := len(known) - len(leave_out_conflicts(changed, known)):
        queries = count(n_lost, "calibration query", "calibration queries")
        losses.append(f"It removes {queries} that would repeat or contradict another in the new task.")
    if outdated := list_outdated_texts(study, changed.task):
        quoted = join_words([f"“{text}”" for text in outdated.values()])
        losses.append(f"The new task's own texts replace what you wrote for the old one: {quoted}")
    return Question("Change the task?", " ".join(losses), "Save and change the task", "settings") if losses else None


def _question_closing(study: Study) -> Question | None:
    """`study` has the new settings."""
    if not study.is_open or not (reason := find_closing_reason(study)):
        return None
    text = f"With these settings the study closes at once, because {reason}."
    text += f" It has {count(count_paid_answers(study), 'answer')} so far."
    return Question("Close the study now?", text, "Save and close the study", "stopping")
