"""The figures of a study's reported results."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from crowd.analysis.findings import interpret_run, list_run_parts
from crowd.analysis.parameters import MAX_DISTANCE_ITEMS
from crowd.analysis.reporting import LABELS, Kind, list_shareable
from crowd.analysis.results import report_on
from crowd.exchange import run_figures
from crowd.models import Run
from tercet.reports.auto import AutoReport
from tercet.reports.fits import FitReport
from tercet.reports.trust import TrustReport

if TYPE_CHECKING:
    from tercet.figures.plots import Plot

MAIN, HEATMAP, CURVE = "figure", "distances", "learning-curve"
# The findings that draw a map.
WITH_MAPS = ("directions", "group-maps")


@dataclass(frozen=True)
class Figure:
    kind: Kind
    run: Run
    # One of the three above, or that of a finding.
    name: str
    title: str
    # Whether its items can be coloured by a label, and whether their thumbnails can be laid out.
    has_colours: bool = False
    has_layout: bool = False

    @property
    def key(self) -> str:
        """It stays the same when the result is renewed."""
        return f"{self.kind.name}/{self.run.condition.number if self.run.condition else 0}/{self.name}"

    @property
    def is_out_of_date(self) -> bool:
        return self.run in self.kind.stale_runs

    def plot(self, *, colour: str, layout: str) -> "Plot":
        if self.name == MAIN:
            return run_figures.plot_run(self.run, colour=colour if self.has_colours else "", layout=layout)
        if self.name == HEATMAP:
            return run_figures.plot_heatmap(self.run)
        if self.name == CURVE:
            return run_figures.plot_learning_curve(self.run)
        return run_figures.plot_finding(self.run, self.name, layout=layout)


def list_figures(kinds: list[Kind]) -> list[Figure]:
    return [figure for kind, run in list_shareable(kinds) for figure in _list_of_result(kind, run)]


def _list_of_result(kind: Kind, run: Run) -> Iterator[Figure]:
    if kind.name != LABELS:
        report = report_on(run)
        if isinstance(report, TrustReport):
            yield Figure(kind, run, CURVE, "Learning curve")
        if isinstance(report, FitReport):
            title = "Map with 95% regions" if isinstance(report, TrustReport) else kind.title
            yield Figure(kind, run, MAIN, title, has_colours=report.is_spatial, has_layout=report.is_spatial)
        if isinstance(report, AutoReport) and report.n_placed <= MAX_DISTANCE_ITEMS:
            yield Figure(kind, run, HEATMAP, "Distances in the map")
    for part in [interpret_run(run)] if kind.name == LABELS else list_run_parts(run):
        for finding in part.findings:
            if finding.plot:
                yield Figure(kind, run, finding.name, finding.title, has_layout=finding.name in WITH_MAPS)
