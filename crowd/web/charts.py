"""Positions for the small SVG charts in pages."""

from collections.abc import Sequence
from math import ceil, floor, log10
from typing import NamedTuple

from tercet.statistics.outlook import Band
from tercet.statistics.sizes import SizeChoice

MAX_LABELLED_POINTS = 7
LEFT, RIGHT, TOP, BOTTOM = 70, 400, 22, 160
BAND_LEFT, BAND_RIGHT, BAND_TOP, BAND_BOTTOM = 44, 404, 28, 228
MOST_TICKS = 5


class Point(NamedTuple):
    x: int
    y: int
    top: int
    bottom: int
    tick: str
    value: str
    is_best: bool
    is_labelled: bool


class Curve(NamedTuple):
    points: list[Point]
    # The height of its line.
    chance: int | None

    @property
    def spelt_points(self) -> str:
        """For a screen reader."""
        return ", ".join(f"{point.value} at {point.tick}" for point in self.points)


def lay_out_curve(
    ticks: Sequence[str],
    values: Sequence[float],
    errors: Sequence[float],
    style: str,
    chance: float | None = None,
    best: int = -1,
) -> Curve:
    """Points at equal steps, each with two standard errors. `style` formats a value."""
    ends = [value + side * 2 * error for value, error in zip(values, errors, strict=True) for side in (-1, 1)]
    low, high = min([*ends, *filter(None, [chance])]), max([*ends, *filter(None, [chance])])

    def place(value: float) -> int:
        return round(BOTTOM - (BOTTOM - TOP) * (value - low) / max(high - low, 1e-9))

    points = [
        Point(
            x=round(LEFT + (RIGHT - LEFT) * (index + 0.5) / len(values)),
            y=place(value),
            top=place(value + 2 * error),
            bottom=place(value - 2 * error),
            tick=tick,
            value=format(value, style),
            is_best=index == best,
            is_labelled=index == best or len(values) <= MAX_LABELLED_POINTS,
        )
        for index, (tick, value, error) in enumerate(zip(ticks, values, errors, strict=True))
    ]
    return Curve(points, place(chance) if chance else None)


def lay_out_choice(choice: SizeChoice) -> Curve:
    ticks = [str(size) for size in choice.candidates]
    best = choice.candidates.index(choice.best) if choice.is_conclusive else -1
    if not choice.reliabilities:
        return lay_out_curve(ticks, choice.log_likelihood, choice.standard_error, ".3f", best=best)
    # The rest are noise too.
    shown = choice.reliabilities[: max(MAX_LABELLED_POINTS, choice.best + 2)]
    return lay_out_curve(ticks[: len(shown)], shown, [0] * len(shown), ".0%", best=best)


def lay_out_shares(shares: Sequence[float]) -> list[dict[str, int]]:
    edges = [round(100 * sum(shares[:index])) for index in range(len(shares) + 1)]
    return [{"x": edges[index], "width": edges[index + 1] - edges[index]} for index in range(len(shares))]


class BandChart(NamedTuple):
    # As the `points` of SVG shapes.
    outline: str
    middle: str
    # Positions with their labels.
    amounts: list[tuple[int, str]]
    shares: list[tuple[int, str]]
    chance: int
    mark: Point


def lay_out_band(points: Sequence[tuple[float, Band]], marked: tuple[float, Band], chance: float) -> BandChart:
    """Accuracy against an amount. The band starts at chance, where nothing is spent."""
    points, most = [(0, Band(chance, chance, chance)), *points], points[-1][0]
    lowest, highest = floor(10 * chance), max(floor(10 * chance) + 1, ceil(10 * max(band.high for _, band in points)))

    def across(amount: float) -> int:
        return round(BAND_LEFT + (BAND_RIGHT - BAND_LEFT) * amount / most)

    def up(share: float) -> float:
        return BAND_BOTTOM - (BAND_BOTTOM - BAND_TOP) * (10 * share - lowest) / (highest - lowest)

    lows, middles, highs = ([f"{across(amount)},{up(band[end]):.1f}" for amount, band in points] for end in range(3))
    unit = 10 ** max(0, floor(log10(most / MOST_TICKS)))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor * MOST_TICKS >= most)
    amount, band = marked
    bottom, middle, top = (round(up(end)) for end in band)
    return BandChart(
        outline=" ".join(lows + highs[::-1]),
        middle=" ".join(middles),
        amounts=[(across(tick), f"{tick:,}") for tick in range(0, int(most) + 1, step)],
        shares=[(round(up(tenths / 10)), f"{tenths / 10:.0%}") for tenths in range(lowest, highest + 1)],
        chance=round(up(chance)),
        mark=Point(across(amount), middle, top, bottom, tick="", value="", is_best=True, is_labelled=True),
    )
