"""Reporting how much of a long computation is done. A callback ends the computation by raising."""

from collections.abc import Callable

Report = Callable[[float], None]


def take_part(report: Report, start: float, end: float) -> Report:
    return lambda share: report(start + share * (end - start))
