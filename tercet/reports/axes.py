"""A map's dimensions one by one: how much each holds, and the items at its ends."""

from typing import Any, NamedTuple

import numpy as np

from tercet.reports.auto import AutoReport
from tercet.reports.single_maps import SingleMapReport
from tercet.wording import spell_share

N_AT_EACH_END = 5


class Axis(NamedTuple):
    number: int
    # Of the map's variance.
    share: float
    # Whether the map has it although the answers do not support it firmly.
    is_weak: bool
    # The positions of items, both in rising order.
    lowest: list[int]
    highest: list[int]

    @property
    def spelt_share(self) -> str:
        return "all" if self.share == 1 else spell_share(self.share)


def describe_axes(report: SingleMapReport[Any]) -> list[Axis]:
    """Only judged items count, since a place that features predicted says nothing about people."""
    points = report.result.points
    judged = np.arange(len(points)) if report.predicted is None else np.flatnonzero(~report.predicted)
    variances = points[judged].var(axis=0)
    shares = variances / (variances.sum() or 1)
    n_supported = report.n_supported if isinstance(report, AutoReport) else len(shares)
    n_shown = min(N_AT_EACH_END, len(judged) // 2)
    axes = []
    for index, share in enumerate(shares.tolist()):
        order = judged[points[judged, index].argsort(kind="stable")].tolist()
        axes.append(Axis(index + 1, share, index >= n_supported, order[:n_shown], order[-n_shown:]))
    return axes
