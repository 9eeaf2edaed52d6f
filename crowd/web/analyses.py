"""The pages that show results. Each has the newest runs of its methods, or one run that was opened by its number."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from crowd.analysis.dimensions import MAX_NAME_LENGTH, list_dimensions
from crowd.analysis.parameters import find_obstacle
from crowd.analysis.runs import find_latest_runs
from crowd.errors import Refusal
from crowd.models import Role, Run, Study
from crowd.studies.access import get_run
from crowd.tasks import send_on_commit
from crowd.web import charts, compare
from crowd.web.decorators import choose_shown_condition, launched_study_page
from crowd.web.features import describe_feature_choice
from crowd.web.run_form import RunForm
from tercet.methods import METHODS
from tercet.statistics.cross_validation import count_queries_needed, judge_answers
from tercet.summary import summarise_dimensions


def _describe_maps(runs: list[Run]) -> dict[str, Any]:
    pair = [run for run in runs if run.method in ("tspte", "tste")]
    # Only then were both fitted to the same answers, and tested on the same ones.
    is_paired = len(pair) == 2 and all(
        getattr(pair[0], name) == getattr(pair[1], name)
        for name in ("data_hash", "seed", "parameters", "uses_features")
    )
    is_paired = is_paired and all("verdict" in run.summary["held_out"] for run in pair if run.summary["held_out"])
    return {
        "explorers": [pair] * is_paired + [[run, None] for run in runs if not is_paired or run not in pair],
        "is_unpaired": len(pair) == 2 and not is_paired,
    }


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


def _describe_dimensions(runs: list[Run]) -> dict[str, Any]:
    if not runs:
        return {}
    finding = summarise_dimensions(runs[0].summary["sparse"], runs[0].parameters["dimensions"])
    return {"run": runs[0], "dimensions": list_dimensions(runs[0]), "finding": finding, "longest": MAX_NAME_LENGTH}


def _describe_trust(runs: list[Run]) -> dict[str, Any]:
    if not runs:
        return {}
    summary, task = runs[0].summary, runs[0].study.task_spec
    sizes, means, errors = (
        [point[key] for point in summary["curve"]] for key in ("n_answers", "accuracy", "standard_error")
    )
    return {
        "verdict": judge_answers(summary),
        "n_queries_needed": count_queries_needed(task, summary["n_items"]),
        "curve": charts.lay_out_curve([f"{size:,}" for size in sizes], means, errors, ".1%", chance=task.chance),
        "forecast": charts.describe_forecast(summary.get("outlook")),
        "gain_points": 100 * summary["gain"]["gain"],
        "dimensions": charts.lay_out_choice(summary["dimensions"]),
    }


@dataclass(frozen=True)
class Section:
    title: str
    methods: tuple[str, ...]
    describe: Callable[[list[Run]], dict[str, Any]] = lambda runs: {}


def _list_family(family: str) -> tuple[str, ...]:
    return tuple(name for name, method in METHODS.items() if method.family == family)


SECTIONS = {
    "maps": Section("Maps", _list_family("maps"), _describe_maps),
    # The mixture before MVTE, since it can tell how many maps there are.
    "several-maps": Section("Several maps", _list_family("several-maps")[::-1], _describe_several),
    "dimensions": Section("Dimensions", _list_family("dimensions"), _describe_dimensions),
    "distances": Section("Distances", _list_family("distances")),
    "trust": Section("Trust", (Run.TRUST,), _describe_trust),
}


@launched_study_page
def show_section(request: HttpRequest, study: Study, name: str) -> HttpResponse:
    section = SECTIONS[name]
    condition = choose_shown_condition(request, study)
    latest = find_latest_runs(study, section.methods, condition=condition)
    form = RunForm(request.POST or None, study, section.methods, latest)
    if form.is_valid():
        try:
            send_on_commit(*form.start_runs(condition))
            return redirect(request.get_full_path())
        except Refusal as refusal:
            form.add_error(None, str(refusal))
    obstacles = [obstacle for method in section.methods if (obstacle := find_obstacle(study, method))]
    is_possible = len(obstacles) < len(section.methods)
    context = {
        "is_possible": is_possible,
        "form": form if is_possible and study.role != Role.VIEWER else None,
        "obstacles": obstacles,
        "latest": latest,
        "condition": condition,
        "features": describe_feature_choice(study) if name == "maps" else None,
    }
    shown = find_latest_runs(study, section.methods, condition=condition, status=Run.Status.DONE)
    return _render(request, study, name, shown, context)


@login_required
def show_run(request: HttpRequest, run_id: int) -> HttpResponse:
    run = get_run(request, run_id)
    name = next((name for name, section in SECTIONS.items() if run.method in section.methods), None)
    if run.method == Run.FEATURES:
        return redirect(run.study)
    if run.method in compare.PAGES:
        return redirect(reverse(compare.PAGES[run.method], args=[run.study.slug], query={"run": run.pk}))
    if name is None:
        return redirect(reverse("annotators", args=[run.study.slug], query={"check": run.pk}))
    return _render(
        request, run.study, name, [run] if run.status == Run.Status.DONE else [], {"latest": [run], "opened": run}
    )


def _render(request: HttpRequest, study: Study, name: str, shown: list[Run], context: dict[str, Any]) -> HttpResponse:
    context |= {"study": study, "section": SECTIONS[name], "shown": shown, **SECTIONS[name].describe(shown)}
    return render(request, f"analyses/{name.replace('-', '_')}.html", context)
