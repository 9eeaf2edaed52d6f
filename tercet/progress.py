"""Reporting how much of a long computation is done. A callback ends the computation by raising."""

from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise

Report = Callable[[float], None]


def take_part(report: Report, start: float, end: float) -> Report:
    return lambda share: report(start + share * (end - start))


def divide_progress(report: Report, costs: Sequence[float]) -> list[Report]:
    """A callback for each of several steps that take about these times."""
    ends = [total / sum(costs) for total in accumulate(costs, initial=0)]
    return [take_part(report, start, end) for start, end in pairwise(ends)]
