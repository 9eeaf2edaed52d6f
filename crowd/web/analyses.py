"""The pages that show results. Each has the newest runs of its methods, or one run that was opened by its number."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django import forms
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from crowd.analysis.layouts import can_pair
from crowd.analysis.parameters import DEFAULTS, MAX_MAPS, find_obstacle
from crowd.analysis.runs import create_runs, find_latest_runs
from crowd.errors import Refusal
from crowd.models import Run, Study
from crowd.studies.access import get_run
from crowd.tasks import send_on_commit
from crowd.web import charts
from crowd.web.decorators import launched_study_page


class ParametersForm(forms.Form):
    dimensions = forms.IntegerField(label="Dimensions")
    answers = forms.ChoiceField(choices=[("medians", "Each query's median"), ("single", "Every single answer")])
    maps = forms.ChoiceField(
        choices=[("auto", "Let the answers decide"), *((n, str(n)) for n in range(2, MAX_MAPS + 1))]
    )
    estimator = forms.ChoiceField(choices=[("robust", "Robust: all answers"), ("tree", "Tree: the paper's algorithm")])

    def __init__(self, data: Any, initial: dict[str, Any]) -> None:
        super().__init__(data, initial=initial)
        self.fields = {name: field for name, field in self.fields.items() if name in initial}


def _describe_maps(runs: list[Run]) -> dict[str, Any]:
    pair = [run for run in runs if run.method != Run.Method.RELIABILITY]
    pairs = [pair] if len(pair) == 2 and can_pair(*pair) else []
    return {"explorers": pairs + [[run, None] for run in runs if not pairs or run not in pair]}


def _describe_several(runs: list[Run]) -> dict[str, Any]:
    return {"results": [_describe_one_of_several(run) for run in runs]}


def _describe_one_of_several(run: Run) -> dict[str, Any]:
    summary = run.summary
    ranked, hardest = (
        {key: summary.get(key, []) for key in ("most_ambiguous", "least_ambiguous")},
        summary.get("hardest", []),
    )
    ids = [
        *(entry["item"] for entries in ranked.values() for entry in entries),
        *(key for row in hardest for key in row["items"]),
    ]
    items = run.study.items.in_bulk(ids)
    return {
        "run": run,
        "evidence": summary["evidence"] and charts.lay_out_choice(summary["evidence"]),
        **{key: [(items[entry["item"]], entry["consistency"]) for entry in entries] for key, entries in ranked.items()},
        "hardest": [([items[key] for key in row["items"]], row["maps"]) for row in hardest],
        "preferences": [
            (row["annotator"], charts.lay_out_shares(row["shares"])) for row in summary.get("preferences", [])
        ],
    }


def _describe_trust(runs: list[Run]) -> dict[str, Any]:
    if not runs:
        return {}
    summary = runs[0].summary
    sizes, means, errors = (
        [point[key] for point in summary["curve"]] for key in ("n_answers", "accuracy", "standard_error")
    )
    return {
        "curve": charts.lay_out_curve([f"{size:,}" for size in sizes], means, errors, ".1%", chance=0.5),
        "outlook": charts.describe_outlook(summary.get("outlook")),
        "gain_points": 100 * summary["gain"]["gain"],
        "dimensions": charts.lay_out_choice(summary["dimensions"]),
    }


@dataclass(frozen=True)
class Section:
    title: str
    methods: tuple[str, ...]
    describe: Callable[[list[Run]], dict[str, Any]] = lambda runs: {}


SECTIONS = {
    "maps": Section("Maps", ("tspte", "tste", "reliability"), _describe_maps),
    "several-maps": Section("Several maps", ("mixture", "mvte"), _describe_several),
    "distances": Section("Distances", ("distances",)),
    "trust": Section("Trust", ("trust",), _describe_trust),
}


@launched_study_page
def show_section(request: HttpRequest, study: Study, name: str) -> HttpResponse:
    section = SECTIONS[name]
    latest = find_latest_runs(study, section.methods)
    form = ParametersForm(request.POST or None, DEFAULTS[section.methods[0]] | (latest[0].parameters if latest else {}))
    if form.is_valid():
        try:
            send_on_commit(*create_runs(study=study, methods=section.methods, **form.cleaned_data))
            return redirect(name, study.slug)
        except Refusal as refusal:
            form.add_error(None, str(refusal))
    obstacles = [obstacle for method in section.methods if (obstacle := find_obstacle(study, method))]
    context = {
        "form": form if len(obstacles) < len(section.methods) else None,
        "obstacles": obstacles,
        "latest": latest,
    }
    return _render(request, study, name, find_latest_runs(study, section.methods, status=Run.Status.DONE), context)


@login_required
def show_run(request: HttpRequest, run_id: int) -> HttpResponse:
    run = get_run(request, run_id)
    name = next((name for name, section in SECTIONS.items() if run.method in section.methods), None)
    if name is None:
        return redirect("annotators", run.study.slug)
    return _render(
        request, run.study, name, [run] if run.status == Run.Status.DONE else [], {"latest": [run], "opened": run}
    )


def _render(request: HttpRequest, study: Study, name: str, shown: list[Run], context: dict[str, Any]) -> HttpResponse:
    context |= {"study": study, "section": SECTIONS[name], "shown": shown, **SECTIONS[name].describe(shown)}
    return render(request, f"analyses/{name.replace('-', '_')}.html", context)
