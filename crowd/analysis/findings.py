"""The findings of a finished run. Those about labels are made when asked for, since labels may change at any time."""

from collections.abc import Sequence

from crowd.analysis.results import find_items, report_on, require_report
from crowd.errors import WrongState
from crowd.models import Run, Study
from crowd.studies.items import arrange_labels
from tercet.catalogue import DEFAULT_METHOD
from tercet.reports.base import Part
from tercet.reports.findings import Finding
from tercet.reports.labels import LabelledMap
from tercet.reports.single_maps import SingleMapReport


def list_run_parts(run: Run, annotator: int | None = None) -> list[Part]:
    """Those that the run itself found. `annotator` is the number of someone to mark."""
    return report_on(run, annotator).list_parts() if run.has_result else []


def interpret_run(run: Run) -> Part:
    report = require_report(run, SingleMapReport, "map")
    labels = arrange_labels(find_items(run, report.result.items.values))
    predicted = [] if report.predicted is None else report.predicted.tolist()
    points = report.result.points
    return LabelledMap(report.map_name, report.names, points, labels, report.covariances, predicted).make_part()


def list_all_parts(run: Run, annotator: int | None = None) -> list[Part]:
    if run.status != Run.Status.DONE:
        raise WrongState(f"This run has no result: its status is {run.status}.")
    parts = list_run_parts(run, annotator)
    return [*parts, interpret_run(run)] if run.has_one_map else parts


def find_finding(run: Run, name: str, annotator: int | None = None) -> tuple[Finding, Part]:
    found = {finding.name: (finding, part) for part in list_all_parts(run, annotator) for finding in part.findings}
    if name not in found:
        raise WrongState(f"This run has no finding “{name}”. It has: {', '.join(found) or 'none'}.")
    return found[name]


def choose_map(runs: Sequence[Run]) -> Run | None:
    """The one whose axes are interpreted unless the researcher picks another."""
    mapped = [run for run in runs if run.has_one_map]
    return max(mapped, key=lambda run: (run.method == DEFAULT_METHOD, run.pk), default=None)


def has_labels(study: Study) -> bool:
    return study.items.exclude(labels={}).exists()
