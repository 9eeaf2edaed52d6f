import re
from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from crowd.analysis import flags
from crowd.analysis.diagnostics import FLAGS, HARMLESS
from crowd.analysis.runs import create_run, find_latest_runs
from crowd.analysis.tallies import count_judgements, read_counts
from crowd.collection.review import change_settings, override_annotators
from crowd.collection.screening import judge_annotator
from crowd.models import Annotator, Collection, Diagnosis, Role, Run, Study
from crowd.tasks import send_on_commit
from crowd.web.decorators import go_back, launched_study_page, render_study, show_refusal
from tercet.wording import count

PAGE_SIZE = 100
STAGES = ("arrived", "consented", "calibrated", "finished", "kept")
# A column is shown if anyone has a value in it.
MEASURES = {
    "median_ms": "Time",
    "left_share": "Left",
    "end_share": "Ends",
    "centre_share": "Centre",
    "untouched_share": "Untouched",
    "repeat_agreement": "Repeats",
}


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
    people = flags.list_annotators(study, checks["check"], only_flagged=only_flagged)
    page = Paginator(people, PAGE_SIZE).get_page(request.GET.get("page"))
    judgements, measures = count_judgements(study, counts, page), _list_measures(checks["check"])
    may_exclude = only_flagged and not checks["opened"] and study.role != Role.VIEWER
    context = {
        "form": form,
        "page": page,
        "only_flagged": only_flagged,
        "counts": counts,
        "measures": measures,
        "shows_conditions": study.assigns_conditions,
        "rows": [_describe(study, person, measures) | {"n_answers": judgements[person.pk]} for person in page],
        "flow": [(name, counts.flow[name]) for name in STAGES],
        "excludable": flags.list_excludable(study) if may_exclude else None,
        "n_unproven": flags.list_unproven(checks["check"]).count(),
        "just_excluded": request.session.pop(_name_undo(study), None) if "excluded" in request.GET else None,
    }
    return render_study(request, study, "studies/annotators.html", context | checks)


@launched_study_page
def check(request: HttpRequest, study: Study) -> HttpResponse:
    if request.method != "POST":
        return render(request, "runs/strip.html", {"study": study, **_gather_checks(request, study)})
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
        send_on_commit(create_run(study=study, method=Run.ANNOTATORS))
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


def _gather_checks(request: HttpRequest, study: Study) -> dict[str, Any]:
    """The newest finished check, unless the link names another."""
    newest, opened = flags.find_latest_check(study), None
    if re.fullmatch(r"[0-9]{1,18}", asked := request.GET.get("check", "")):
        opened = get_object_or_404(study.runs, pk=asked, method=Run.ANNOTATORS)
    if opened is None or opened == newest:
        return {"check": newest, "latest": find_latest_runs(study, [Run.ANNOTATORS]), "opened": None}
    return {"check": opened if opened.status == Run.Status.DONE else None, "latest": [opened], "opened": opened}


def _list_measures(check: Run | None) -> dict[str, str]:
    known = check.diagnoses.aggregate(**{f"n_{name}": Count(name) for name in MEASURES}) if check else {}
    return {name: title for name, title in MEASURES.items() if known.get(f"n_{name}")}


def _spell_measure(name: str, value: float | None) -> str:
    if value is None:
        return "\N{EN DASH}"
    return f"{value / 1000:.1f} s" if name == "median_ms" else f"{value:.0%}"


def _describe(study: Study, annotator: Annotator, measures: dict[str, str]) -> dict[str, Any]:
    found = next(iter(vars(annotator)["checked"]), None) or Diagnosis()
    return {
        "annotator": annotator,
        "reason": judge_annotator(study, annotator)[1],
        "agreement": found.agreement,
        "reliability": found.reliability,
        "boldness": found.boldness,
        "measures": [_spell_measure(name, getattr(found, name)) for name in measures],
        "flags": [FLAGS[flag] for flag in found.flags.split() if flag not in HARMLESS],
        "descriptions": [FLAGS[flag] for flag in found.flags.split() if flag in HARMLESS],
    }
