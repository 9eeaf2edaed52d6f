"""One annotator's page, and the researcher's decisions about them."""

from typing import NamedTuple

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from crowd.analysis.people import select_people
from crowd.analysis.sources import read_plan
from crowd.analysis.tallies import count_responses, read_counts
from crowd.analysis.withdrawal import withdraw_annotator
from crowd.collection.blocks import name_blocks
from crowd.collection.review import override_annotators
from crowd.models import Annotator, Study
from crowd.models.answers import Kind
from crowd.web import people_table
from crowd.web.annotators import PAGE_SIZE, find_check
from crowd.web.confirmation import Question, ask_first, is_confirmed
from crowd.web.decorators import go_back, launched_study_page
from crowd.web.response_chart import Bar, lay_out_bars
from crowd.web.session_choice import read_session
from tercet.reports.annotators import AnnotatorsReport, spell_measure


class Measure(NamedTuple):
    title: str
    own: str
    typical: str
    # The rest of a sentence that begins with its title.
    explanation: str


@launched_study_page
def show_person(request: HttpRequest, study: Study, number: int) -> HttpResponse:
    person, check = _get_person(request, study, number), find_check(request, study)
    report = check.report
    names = list(report.columns) if report else []
    (row,) = people_table.list_rows(study, [person.pk], read_counts(study)[0], report, names)
    # Previous and Next go through the table as it was left, even if a decision has just taken this person out of it.
    ids = select_people(
        study, people_table.read_selection(request, study), report.result if report else None, also=person.pk
    )
    position = ids.index(person.pk)
    context = {
        "study": study,
        "person": person,
        "row": row,
        "order": name_blocks(person),
        "other_sessions": study.annotators.filter(number=number).exclude(pk=person.pk).order_by("session"),
        "check": check,
        "measures": _list_measures(report, row) if report and report.result.list_diagnoses([person.pk]) else [],
        "bars": _chart_responses(study, person),
        "replies": _list_replies(study, person),
        "position": position + 1,
        "n_listed": len(ids),
        "page_number": position // PAGE_SIZE + 1,
        "previous": study.annotators.get(pk=ids[position - 1]) if position else None,
        "next": study.annotators.get(pk=ids[position + 1]) if position + 1 < len(ids) else None,
    }
    return render(request, "people/person.html", context)


@require_POST
@launched_study_page
def override(request: HttpRequest, study: Study, number: int) -> HttpResponse:
    person, choice = _get_person(request, study, number), request.POST.get("override")
    if choice is not None and choice in ("", *Annotator.Override.values):
        override_annotators(study=study, annotators=[person], override=choice, by=str(request.user))
    return go_back(request, study, f"#{person.pseudonym}")


@require_POST
@launched_study_page
def withdraw(request: HttpRequest, study: Study, number: int) -> HttpResponse:
    person = _get_person(request, study, number)
    if not person.withdrawn_at and not is_confirmed(request):
        title, text = f"Delete the answers of {person.full_name}?", "This cannot be undone."
        return ask_first(request, study, Question(title, text, "Delete them for good", "annotators"))
    withdraw_annotator(annotator=person, by=str(request.user))
    messages.success(request, f"The answers of {person.full_name} have been deleted.")
    return redirect(reverse("annotator", args=[study.slug, number]) + person.session_query)


def _get_person(request: HttpRequest, study: Study, number: int) -> Annotator:
    return get_object_or_404(study.annotators, number=number, session=read_session(request, study))


def _list_measures(report: AnnotatorsReport, row: people_table.Row) -> list[Measure]:
    explanations = report.explanations
    return [
        Measure(title, own, spell_measure(name, report.find_typical(name)), explanations[name])
        for (name, title), own in zip(report.columns.items(), row.measures, strict=True)
    ]


def _chart_responses(study: Study, person: Annotator) -> list[Bar]:
    """Of the same answers as the measures beside it. Empty for an import without the items' positions."""
    if not study.has_positions:
        return []
    return lay_out_bars(count_responses(study, person.answers.filter(kind=Kind.ORDINARY)))


def _list_replies(study: Study, person: Annotator) -> list[tuple[str, str]]:
    """To the questionnaire, with the skipped questions too, or in the imported table's columns."""
    values = {name: value for profile in person.profiles.all() for name, value in profile.values.items()}
    titles = {question["name"]: question["text"] for question in read_plan(study).questionnaire}
    titles |= {name: name for name in study.imported_columns}
    return [(title, values.get(name, "")) for name, title in titles.items()]
