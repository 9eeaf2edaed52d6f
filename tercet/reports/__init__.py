"""Every sentence about a result, written once from its typed facts. Each type of result has a report, listed here."""

from typing import Any

from tercet.analyses.annotators import AnnotatorsResult
from tercet.analyses.auto import AutoMap
from tercet.analyses.base import AnalysisResult
from tercet.analyses.distances import Distances
from tercet.analyses.fits import Fit
from tercet.analyses.groups import GroupsResult
from tercet.analyses.models import ModelsResult
from tercet.analyses.separate_fits import Individuals
from tercet.analyses.several_maps import SeveralMaps
from tercet.analyses.single_maps import PersonalMap, ReliabilityMap, SingleMap
from tercet.analyses.sparse import SparseFit
from tercet.analyses.trust import Trust
from tercet.answers import Answers
from tercet.reports.annotators import AnnotatorsReport
from tercet.reports.auto import AutoReport
from tercet.reports.base import Context, Report
from tercet.reports.distances import DistanceReport
from tercet.reports.fits import FitReport
from tercet.reports.groups import GroupsReport
from tercet.reports.models import ModelsReport
from tercet.reports.separate_fits import SeparateReport
from tercet.reports.several_maps import SeveralMapsReport
from tercet.reports.single_maps import PersonalReport, ReliabilityReport, SingleMapReport
from tercet.reports.sparse import SparseReport
from tercet.reports.trust import TrustReport

__all__ = ["Context", "Report", "make_report", "report_on_fit"]

_REPORTS: dict[type[AnalysisResult], type[Report[Any]]] = {
    AutoMap: AutoReport,
    SingleMap: SingleMapReport,
    ReliabilityMap: ReliabilityReport,
    PersonalMap: PersonalReport,
    SeveralMaps: SeveralMapsReport,
    SparseFit: SparseReport,
    Distances: DistanceReport,
    Trust: TrustReport,
    AnnotatorsResult: AnnotatorsReport,
    ModelsResult: ModelsReport,
    GroupsResult: GroupsReport,
    Individuals: SeparateReport,
}


def make_report(result: AnalysisResult, context: Context) -> Report[Any]:
    return _REPORTS[type(result)](result, context)


def report_on_fit(fit: Fit, answers: Answers) -> FitReport[Any]:
    """For a fit of answers that were read from files."""
    report = make_report(fit, Context.of_answers(answers, n_left_out=answers.total_judgements - fit.n_judgements))
    assert isinstance(report, FitReport)
    return report
