"""Reporting how much of a long computation is done. A callback ends the computation by raising."""

from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise

Progress = Callable[[float], None]


def take_part(progress: Progress, start: float, end: float) -> Progress:
    return lambda share: progress(start + share * (end - start))


def divide_progress(progress: Progress, costs: Sequence[float]) -> list[Progress]:
    """A callback for each of several steps that take about these times."""
    ends = [total / sum(costs) for total in accumulate(costs, initial=0)]
    return [take_part(progress, start, end) for start, end in pairwise(ends)]


class OptionalStep:
    """The progress of a first step that is either slow and reports, as a network does, or is quick and silent."""

    def __init__(self, progress: Progress, share_if_slow: float = 0.8) -> None:
        self._progress, self._share_if_slow, self._reached = progress, share_if_slow, 0.0

    def __call__(self, share: float) -> None:
        self._reached = share * self._share_if_slow
        self._progress(self._reached)

    def report_rest(self, share: float) -> None:
        """The progress of all that follows it."""
        self._progress(self._reached + share * (1 - self._reached))
