import re
from typing import NamedTuple

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from crowd.analysis import flags
from crowd.analysis.runs import create_run, find_latest_runs
from crowd.analysis.tallies import count_judgements, read_counts
from crowd.collection.review import change_settings, override_annotators
from crowd.collection.screening import judge_annotator
from crowd.models import Annotator, Collection, Role, Run, Study
from crowd.tasks import send_on_commit
from crowd.web.decorators import go_back, launched_study_page, render_study, show_refusal
from tercet.analyses.annotators import ANNOTATORS
from tercet.reports.annotators import FLAG_TITLES, AnnotatorsReport, spell_measure
from tercet.statistics.diagnostics import HARMLESS, Diagnosis
from tercet.wording import count

PAGE_SIZE = 100
STAGES = ("arrived", "consented", "calibrated", "finished", "kept")


class Row(NamedTuple):
    annotator: Annotator
    reason: str
    n_answers: int
    measures: list[str]
    # The titles of the flags that are a reason to exclude someone, and of those that only describe them.
    flags: list[str]
    descriptions: list[str]


class Checks(NamedTuple):
    # The finished one whose measures are shown, those whose state is shown, and the one that the link names.
    check: Run | None
    latest: list[Run]
    opened: Run | None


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
    checks, only_flagged, counts = _gather_checks(request, study), "flagged" in request.GET, read_counts(study)[0]
    report = flags.report_on_check(checks.check) if checks.check else None
    people = flags.list_annotators(study)
    if only_flagged:
        people = people.filter(pk__in=report.flagged if report else [])
    page = Paginator(people, PAGE_SIZE).get_page(request.GET.get("page"))
    judgements = count_judgements(study, counts, page)
    may_exclude = only_flagged and not checks.opened and study.role != Role.VIEWER
    context = {
        "form": form,
        "page": page,
        "only_flagged": only_flagged,
        "counts": counts,
        "report": report,
        "shows_conditions": study.assigns_conditions,
        "rows": [_describe(study, person, judgements[person.pk], report) for person in page],
        "flow": [(name, counts.flow[name]) for name in STAGES],
        "excludable": flags.list_excludable(study) if may_exclude else None,
        "just_excluded": request.session.pop(_name_undo(study), None) if "excluded" in request.GET else None,
    }
    return render_study(request, study, "studies/annotators.html", context | checks._asdict())


@launched_study_page
def check(request: HttpRequest, study: Study) -> HttpResponse:
    if request.method != "POST":
        return render(request, "runs/strip.html", {"study": study, **_gather_checks(request, study)._asdict()})
    action, by, listed = request.POST.get("action"), str(request.user), request.POST.get("numbers")
    numbers = None if listed is None else set(map(int, re.findall(r"[0-9]{1,9}", listed)))
    if action == "exclude":
        # A second press excludes nobody, and must leave the first one undoable.
        if excluded := flags.exclude_flagged(study=study, among=numbers, by=by):
            request.session[_name_undo(study)] = [person.number for person in excluded]
        return redirect(reverse("annotators", args=[study.slug], query={"excluded": 1}))
    if action == "undo":
        restored = flags.undo_exclusion(study=study, among=numbers or (), by=by)
        messages.success(request, f"Undid the exclusion of {count(len(restored), 'annotator')}.")
        return redirect("annotators", study.slug)
    with show_refusal(request):
        send_on_commit(create_run(study=study, method=ANNOTATORS.name))
    return go_back(request, study)


@require_POST
@launched_study_page
def override(request: HttpRequest, study: Study, number: int) -> HttpResponse:
    annotator = get_object_or_404(study.annotators, number=number)
    choice = request.POST.get("override")
    if choice is not None and choice in ("", *Annotator.Override.values):
        override_annotators(study=study, annotators=[annotator], override=choice, by=str(request.user))
    return go_back(request, study, f"#{annotator.pseudonym}")


def _name_undo(study: Study) -> str:
    return f"excluded-from-{study.pk}"


def _gather_checks(request: HttpRequest, study: Study) -> Checks:
    """The newest finished check, unless the link names another."""
    newest, opened, asked = flags.find_latest_check(study), None, request.GET.get("check", "")
    if re.fullmatch(r"[0-9]{1,18}", asked):
        opened = get_object_or_404(study.runs, pk=asked, method=ANNOTATORS.name)
    if opened is None or opened == newest:
        return Checks(newest, find_latest_runs(study, [ANNOTATORS.name]), None)
    return Checks(opened if opened.status == Run.Status.DONE else None, [opened], opened)


def _describe(study: Study, annotator: Annotator, n_answers: int, report: AnnotatorsReport | None) -> Row:
    found = report.diagnoses.get(annotator.pk, Diagnosis()) if report else Diagnosis()
    return Row(
        annotator,
        judge_annotator(study, annotator)[1],
        n_answers,
        measures=[spell_measure(name, getattr(found, name)) for name in report.columns] if report else [],
        flags=[FLAG_TITLES[flag] for flag in found.flags.split() if flag not in HARMLESS],
        descriptions=[FLAG_TITLES[flag] for flag in found.flags.split() if flag in HARMLESS],
    )
