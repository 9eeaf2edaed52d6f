"""People: whose answers count?"""

import re
from typing import NamedTuple

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from crowd.analysis import flags
from crowd.analysis.people import ANY_FLAG, STATUSES, Selection, count_people, select_people
from crowd.analysis.renewal import is_renewal_pending
from crowd.analysis.runs import create_run, find_latest_runs
from crowd.analysis.tallies import read_counts
from crowd.collection.erasing_ids import Unsettled, erase_external_ids, list_studies_with_ids
from crowd.collection.review import change_settings
from crowd.models import Collection, Role, Run, Study
from crowd.models.annotators import make_pseudonym
from crowd.tasks import send_on_commit
from crowd.web import people_table
from crowd.web.confirmation import Question, ask_first, is_confirmed
from crowd.web.decorators import go_back, launched_study_page, show_refusal
from crowd.web.session_choice import read_session
from tercet.analyses.annotators import ANNOTATORS
from tercet.reports.annotators import FLAG_TITLES, SERIOUS, AnnotatorsReport
from tercet.wording import count, join_words, list_some

PAGE_SIZE = 20
ANONYMOUS = "The imported table does not say who gave each answer."


class Check(NamedTuple):
    # The finished one whose measures are shown.
    run: Run | None
    report: AnnotatorsReport | None
    # Whether a link asked for it, although there is a newer one.
    is_earlier: bool


class RuleForm(forms.ModelForm):
    class Meta:
        model = Collection
        fields = ["max_calibration_errors"]
        labels = {"max_calibration_errors": "Wrong answers allowed"}


@launched_study_page
def show_annotators(request: HttpRequest, study: Study) -> HttpResponse:
    form = RuleForm(request.POST or None, instance=Collection.objects.filter(study=study).first())
    if form.is_valid():
        with show_refusal(request):
            change_settings(study=study, by=str(request.user), **form.cleaned_data)
            messages.success(request, "The new rule now applies to everyone. No answer was deleted.")
        return redirect("annotators", study.slug)
    check, selection = find_check(request, study), people_table.read_selection(request, study)
    report, people, counts = check.report, count_people(study, selection.session), read_counts(study)[0]
    ids = select_people(study, selection, report.result if report else None)
    page = Paginator(ids, PAGE_SIZE).get_page(request.GET.get("page"))
    measures = people_table.list_measures(request, selection, report)
    is_anonymous = _is_anonymous(study)
    excludable = dict(flags.list_excludable(study).filter(session=selection.session).values_list("pk", "number"))
    context = {
        "study": study,
        "form": form,
        "headline": ANONYMOUS if is_anonymous else _state_headline(people),
        "n_people": sum(people.values()),
        "counts": counts,
        "is_anonymous": is_anonymous,
        "check": check,
        "report": report,
        "latest": next(iter(find_latest_runs(study, [ANNOTATORS.name])), None),
        "is_renewing": is_renewal_pending(study),
        "selection": selection,
        "statuses": [(status, STATUSES[status], n) for status, n in people.items() if n or status == selection.status],
        "flag_choices": _list_flag_choices(report, selection),
        "conditions": [] if study.n_blocks > 1 else list(study.conditions.filter(session=selection.session)),
        "session": study.has_sessions and study.collection.name_session(selection.session),
        "kept_parameters": [
            (name, request.GET[name]) for name in ("sort", "measures", "check", "session") if name in request.GET
        ],
        "n_excludable": len(excludable),
        "page": page,
        "view": people_table.keep_view(request).urlencode(),
        "columns": people_table.list_columns(request, study, selection, report),
        "rows": people_table.list_rows(study, list(page), counts, report, measures),
        "explanations": [(report.columns[name], text) for name, text in report.explanations.items()] if report else [],
        "has_more_measures": bool(report and len(report.columns) > len(measures)),
        "just_excluded": request.session.pop(_name_undo(study), None) if "excluded" in request.GET else None,
    }
    if study.role != Role.VIEWER:
        context["with_ids"] = list_studies_with_ids(study)
        if selection.flags & SERIOUS and not check.is_earlier:
            numbers = sorted(excludable[pk] for pk in excludable.keys() & ids)
            context["excludable"] = numbers
            context["excludable_names"] = list_some(list(map(make_pseudonym, numbers))) if numbers else ""
    return render(request, "people/people.html", context)


@require_POST
@launched_study_page
def check(request: HttpRequest, study: Study) -> HttpResponse:
    action, by, listed = request.POST.get("action"), str(request.user), request.POST.get("numbers")
    numbers = None if listed is None else set(map(int, re.findall(r"[0-9]{1,9}", listed)))
    session = read_session(request, study)
    same_session = {"session": study.collection.name_session(session)} if session > 1 else {}
    if action == "exclude":
        # A second press excludes nobody, and must leave the first one undoable.
        if excluded := flags.exclude_flagged(study=study, among=numbers, session=session, by=by):
            request.session[_name_undo(study)] = [person.number for person in excluded]
        return redirect(reverse("annotators", args=[study.slug], query={"excluded": 1, **same_session}))
    if action == "undo":
        restored = flags.undo_exclusion(study=study, among=numbers or (), session=session, by=by)
        messages.success(request, f"Undid the exclusion of {count(len(restored), 'annotator')}.")
        return redirect(reverse("annotators", args=[study.slug], query=same_session))
    with show_refusal(request):
        send_on_commit(create_run(study=study, method=ANNOTATORS.name))
    return go_back(request, study)


@require_POST
@launched_study_page
def erase_ids(request: HttpRequest, study: Study) -> HttpResponse:
    page = "payments" if request.POST.get("from") == "payments" else "annotators"
    with show_refusal(request):
        try:
            n_erased = erase_external_ids(study=study, by=str(request.user), is_confirmed=is_confirmed(request))
        except Unsettled as unsettled:
            question = Question("Erase the ids now?", unsettled.reasons, "Erase the ids anyway", page, "Keep the ids")
            return ask_first(request, study, question)
        messages.success(request, f"Erased {count(n_erased, 'participant id')}.")
    return redirect(page, study.slug)


def find_check(request: HttpRequest, study: Study) -> Check:
    """The newest finished one, unless the link names another that still exists."""
    run = newest = flags.find_latest_check(study)
    if re.fullmatch(r"[0-9]{1,18}", asked := request.GET.get("check", "")):
        run = study.runs.filter(pk=asked, method=ANNOTATORS.name, status=Run.Status.DONE).first() or newest
    return Check(run, flags.report_on_check(run) if run else None, is_earlier=run != newest)


def _state_headline(people: dict[str, int]) -> str:
    n_joined = sum(people.values()) - people["turned_away"]
    if not n_joined:
        return "Nobody has answered yet."
    if people["kept"] == n_joined:
        return f"The answers of all {n_joined:,} people count." if n_joined > 1 else "One person's answers count."
    others = [
        count(people[status], f"is {status}", f"are {status}") for status in ("excluded", "pending") if people[status]
    ]
    return f"The answers of {people['kept']:,} of {count(n_joined, 'person', 'people')} count: {join_words(others)}."


def _is_anonymous(study: Study) -> bool:
    """An imported table that names nobody is stored as the answers of one annotator without an id."""
    if not study.is_imported or study.ids_erased_at:
        return False
    return list(study.annotators.values_list("external_id", flat=True)[:2]) == [""]


def _list_flag_choices(report: AnnotatorsReport | None, selection: Selection) -> list[tuple[str, str, int]]:
    """Each with its title and its number of people."""
    if report is None:
        return []
    counts = {ANY_FLAG: len(report.flagged)} | report.flag_counts
    if selection.flag:
        counts.setdefault(selection.flag, 0)
    return [(flag, FLAG_TITLES.get(flag, "Flagged"), n) for flag, n in counts.items()]


def _name_undo(study: Study) -> str:
    return f"excluded-from-{study.pk}"
