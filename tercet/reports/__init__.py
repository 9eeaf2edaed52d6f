"""Every sentence about a result, written once from its typed facts. Each type of result has a report, listed here."""

from typing import Any

from tercet.analyses.base import AnalysisResult
from tercet.reports.base import Context, Report

__all__ = ["Context", "Report", "make_report"]

_REPORTS: dict[type[AnalysisResult], type[Report[Any]]] = {}


def make_report(result: AnalysisResult, context: Context) -> Report[Any]:
    return _REPORTS[type(result)](result, context)
