"""The runs that a study starts by itself: its features, and each condition's map, forecast and adaptive queries."""

from dataclasses import replace
from typing import Any

import numpy as np

import embedding
from crowd.analysis.features import complete_features, load_features
from crowd.analysis.fitting import fit_snapshot, select_usable
from crowd.analysis.outcomes import Outcome, load_arrays
from crowd.analysis.query_queue import choose_next_queries, store_next_queries
from crowd.analysis.runs import find_current_map
from crowd.analysis.triplets import load_triplets
from crowd.models import Run, Study
from tercet.answers import Answers
from tercet.methods import METHODS
from tercet.progress import Report, take_part
from tercet.statistics.forecast import forecast_gain

# The forecast takes six more fits, and a few more answers hardly change it.
FORECAST_AFTER_CHANGE = 0.05


def refresh_study(run: Run, snapshot: Answers, report: Report) -> Outcome:
    assert run.condition
    outcome, current = fit_snapshot(run, snapshot, take_part(report, 0, 0.5)), find_current_map(run.condition)
    before = current.summary if current else {}
    prior = outcome.summary["features"]["prior"] if run.uses_features else {}
    if current:
        _align_with(current, outcome.arrays)
    if run.study.has_adaptive_queries and run.study.state != Study.State.CLOSED:
        queue = choose_next_queries(run.condition, snapshot, snapshot.total_answers - before.get("n_answers", 0))
        store_next_queries(run.condition, queue, may_write=run.select_attempt().exists)
    if not run.study.is_imported:
        old = before.get("outlook") if current and current.uses_features == run.uses_features else None
        outcome.summary["outlook"] = _update_forecast(run, snapshot, prior, old, take_part(report, 0.5, 1))
    return outcome


def prepare_features(run: Run, report: Report) -> Outcome:
    """Until there is a map, only features can choose an adaptive study's queries."""
    complete_features(study := run.study, report)
    if study.has_adaptive_queries and study.state != Study.State.CLOSED:
        features = load_features(study)
        for condition in study.conditions.all():
            if not find_current_map(condition):
                answers = replace(load_triplets(study, condition), features=features)
                store_next_queries(condition, choose_next_queries(condition, answers, 0), run.select_attempt().exists)
    return Outcome({"model": study.feature_model})


def _update_forecast(
    run: Run, snapshot: Answers, prior: dict[str, Any], old: dict[str, Any] | None, report: Report
) -> dict[str, Any] | None:
    method = METHODS[run.method]
    data = select_usable(run, method, snapshot)
    if old and 0 < data.total_answers - old["n_answers"] < FORECAST_AFTER_CHANGE * old["n_answers"]:
        return old
    forecast = forecast_gain(method, data, {"random_state": run.seed, **prior}, run.seed, report)
    if forecast and forecast["is_flat"]:
        forecast["flat_since"] = min((old or {}).get("flat_since", data.total_answers), data.total_answers)
    return forecast


def _align_with(current: Run, arrays: dict[str, np.ndarray]) -> None:
    """A map has no up or left, so without this it would spin at every refresh."""
    old = load_arrays(current, "maps")
    places = dict(zip(old["items"].tolist(), old["maps"][0], strict=True))
    # A new item stands at the old map's centre, where it pulls neither way.
    goal = [places.get(item_id, old["maps"][0].mean(axis=0)) for item_id in arrays["items"].tolist()]
    arrays["maps"] = embedding.metrics.align(arrays["maps"][0], goal)[None]
