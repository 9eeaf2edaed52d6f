"""Storing a run's result whole, and handing it to its report. Neither depends on the kind of result."""

from functools import cache, partial
from typing import Any, TypeVar

import numpy as np

from crowd.analysis.left_out import find_left_out
from crowd.analysis.parameters import MAX_DISTANCE_ITEMS
from crowd.errors import WrongState
from crowd.models import Item, Run, RunArrays
from crowd.models.annotators import make_pseudonym
from tercet.analyses.base import AnalysisResult
from tercet.analyses.distances import take_from_map
from tercet.analyses.storage import encode_result
from tercet.reports import Context, Report, make_report
from tercet.reports.auto import AutoReport
from tercet.reports.distances import DistanceReport
from tercet.reports.fits import FitReport
from tercet.reports.single_maps import SingleMapReport

T = TypeVar("T", bound=Report[Any])


def store_result(run: Run, result: AnalysisResult) -> None:
    """In place of any that it had."""
    run.summary, content = encode_result(result)
    run.save(update_fields=["summary"])
    run.arrays, _ = RunArrays.objects.update_or_create(run=run, defaults={"content": content})


def report_on(run: Run, marked_annotator: int | None = None) -> Report[Any]:
    """It reads from the database only what is asked of it. `marked_annotator` is someone's number."""
    study = run.study
    item_names = cache(lambda: dict(study.items.values_list("id", "name")))
    numbers = cache(lambda: dict(study.annotators.values_list("id", "number")))
    context = Context(
        name_items=lambda ids: [item_names()[key] for key in ids.tolist()],
        name_annotators=lambda ids: [make_pseudonym(numbers()[key]) for key in ids.tolist()],
        noun=study.noun,
        # A weighted row with a confidence may be a share of votes, which is easier to predict than each vote.
        single_answer="weighted answer" if study.has_weights and study.has_confidence else "single answer",
        find_left_out=partial(find_left_out, run),
        dimension_names=run.dimension_names,
        marked_annotator="" if marked_annotator is None else make_pseudonym(marked_annotator),
    )
    return make_report(run.result, context)


def require_report(run: Run, report_type: type[T], wanted: str) -> T:
    """For a request that only some results can answer. `wanted` names what it asks for."""
    report = report_on(run)
    if not isinstance(report, report_type):
        raise WrongState(f"This run of {run.title} has no {wanted}.")
    return report


def report_on_fit(run: Run) -> FitReport[Any]:
    report = report_on(run)
    if not isinstance(report, FitReport):
        raise WrongState(f"This run of {run.title} has no maps or distances.")
    return report


def report_on_distances(run: Run) -> DistanceReport:
    """Those that it estimated, or those in its map. Only the recommended map knows which pairs no queries link."""
    report = report_on(run)
    if isinstance(report, SingleMapReport) and len(report.result.points) <= MAX_DISTANCE_ITEMS:
        if not isinstance(report, AutoReport) and report.result.n_groups > 1:
            raise WrongState("This map has no heatmap, since some of its items were never compared with the others.")
        return DistanceReport(take_from_map(report.result, report.measure_distances), report.context)
    return require_report(run, DistanceReport, "heatmap of distances")


def find_items(run: Run, ids: np.ndarray) -> list[Item]:
    items = run.study.items.in_bulk()
    return [items[key] for key in ids.tolist()]
