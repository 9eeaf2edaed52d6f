from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from crowd.analysis import flags
from crowd.analysis.diagnostics import FLAGS
from crowd.analysis.runs import create_run, find_latest_runs
from crowd.analysis.tallies import read_counts
from crowd.collection.review import change_settings, override_annotator
from crowd.collection.screening import judge_annotator
from crowd.models import Annotator, Diagnosis, Run, Study
from crowd.tasks import send_on_commit
from crowd.web.decorators import go_back, launched_study_page, show_refusal

PAGE_SIZE = 100
STAGES = ("arrived", "consented", "calibrated", "finished", "kept")
SLIDER_SHARES = ("left_share", "end_share", "centre_share", "untouched_share")


class RuleForm(forms.ModelForm):
    class Meta:
        model = Study
        fields = ["max_calibration_errors"]
        labels = {"max_calibration_errors": "Wrong answers allowed"}


@launched_study_page
def show_annotators(request: HttpRequest, study: Study) -> HttpResponse:
    form = RuleForm(request.POST or None, initial={"max_calibration_errors": study.max_calibration_errors})
    if form.is_valid():
        change_settings(study=study, by=str(request.user), **form.cleaned_data)
        messages.success(request, "The new rule now applies to everyone. No answer was deleted.")
        return redirect("annotators", study.slug)
    context, only_flagged, counts = _gather_check(study), "flagged" in request.GET, read_counts(study)[0]
    people = flags.list_annotators(study, context["check"], only_flagged=only_flagged)
    page = Paginator(people, PAGE_SIZE).get_page(request.GET.get("page"))
    context |= {"form": form, "page": page, "only_flagged": only_flagged, "counts": counts}
    context |= {
        "rows": [_describe(study, person) for person in page],
        "flow": [(name, counts.flow[name]) for name in STAGES],
    }
    return render(request, "studies/annotators.html", context)


@launched_study_page
def check(request: HttpRequest, study: Study) -> HttpResponse:
    if request.method != "POST":
        return render(request, "runs/strip.html", _gather_check(study))
    with show_refusal(request):
        if request.POST.get("action") == "exclude":
            n_excluded = flags.exclude_flagged(study=study, by=str(request.user))
            messages.success(request, f"Excluded {n_excluded:,}. Anyone whom you chose to keep stays.")
        else:
            send_on_commit(create_run(study=study, method=Run.Method.ANNOTATORS))
    return go_back(request, study)


@require_POST
@launched_study_page
def override(request: HttpRequest, study: Study, number: int) -> HttpResponse:
    annotator = get_object_or_404(study.annotators, number=number)
    choice = request.POST.get("override")
    if choice is not None and choice in ("", *Annotator.Override.values):
        override_annotator(annotator=annotator, override=choice, by=str(request.user))
    return go_back(request, study, f"#{annotator.pseudonym}")


def _gather_check(study: Study) -> dict[str, Any]:
    done = flags.find_latest_check(study)
    return {
        "study": study,
        "check": done,
        "shown": [done] if done else [],
        "latest": find_latest_runs(study, ["annotators"]),
    }


def _describe(study: Study, annotator: Annotator) -> dict[str, Any]:
    found = next(iter(vars(annotator)["checked"]), None) or Diagnosis()
    shares = [getattr(found, name) for name in (*SLIDER_SHARES * (not study.is_imported), "repeat_agreement")]
    time = (
        [] if study.is_imported else ["\N{EN DASH}" if found.median_ms is None else f"{found.median_ms / 1000:.1f} s"]
    )
    return {
        "annotator": annotator,
        "reason": judge_annotator(study, annotator)[1],
        "agreement": found.agreement,
        "reliability": found.reliability,
        "boldness": found.boldness,
        "measures": [*time, *("\N{EN DASH}" if share is None else f"{share:.0%}" for share in shares)],
        "flags": [FLAGS[flag] for flag in found.flags.split()],
    }
