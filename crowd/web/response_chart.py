"""How a control was used, as bars for the templates in `studies/responses`."""

from collections.abc import Sequence
from typing import NamedTuple

BAR_HEIGHT = 80
BAR_STEP = 28


class Bar(NamedTuple):
    label: str
    n_answers: int
    total: int
    percent: int
    x: int
    height: int


def lay_out_bars(responses: Sequence[tuple[str, int]]) -> list[Bar]:
    """Empty without any answer."""
    counts = [n for _, n in responses]
    if not (total := sum(counts)):
        return []
    return [
        Bar(label, n, total, round(100 * n / total), x=index * BAR_STEP, height=round(BAR_HEIGHT * n / max(counts)))
        for index, (label, n) in enumerate(responses)
    ]
