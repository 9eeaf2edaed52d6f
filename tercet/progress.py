"""Reporting how much of a long computation is done. A callback ends the computation by raising."""

from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise

Progress = Callable[[float], None]
Report = Progress


def take_part(progress: Progress, start: float, end: float) -> Progress:
    return lambda share: progress(start + share * (end - start))


def divide_progress(progress: Progress, costs: Sequence[float]) -> list[Progress]:
    """A callback for each of several steps that take about these times."""
    ends = [total / sum(costs) for total in accumulate(costs, initial=0)]
    return [take_part(progress, start, end) for start, end in pairwise(ends)]
