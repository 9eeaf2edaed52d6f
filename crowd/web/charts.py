"""Positions for the small SVG charts in pages."""

from collections.abc import Sequence
from typing import Any

from tercet.statistics.forecast import bound_gain
from tercet.statistics.sizes import is_conclusive

BAR_HEIGHT = 80
BAR_STEP = 28
MAX_LABELLED_POINTS = 7
LEFT, RIGHT, TOP, BOTTOM = 70, 400, 22, 160


def lay_out_bars(counts: Sequence[int]) -> list[dict[str, int]]:
    tallest, total = max(1, *counts), max(1, sum(counts))
    return [
        {
            "step": index - len(counts) // 2,
            "count": count,
            "percent": round(100 * count / total),
            "x": index * BAR_STEP,
            "height": round(BAR_HEIGHT * count / tallest),
        }
        for index, count in enumerate(counts)
    ]


def lay_out_curve(
    ticks: Sequence[str],
    values: Sequence[float],
    errors: Sequence[float],
    style: str,
    chance: float | None = None,
    best: int = -1,
) -> dict[str, Any]:
    """Points at equal steps, each with two standard errors. `style` formats a value."""
    ends = [value + side * 2 * error for value, error in zip(values, errors, strict=True) for side in (-1, 1)]
    low, high = min([*ends, *filter(None, [chance])]), max([*ends, *filter(None, [chance])])

    def place(value: float) -> int:
        return round(BOTTOM - (BOTTOM - TOP) * (value - low) / max(high - low, 1e-9))

    points = [
        {
            "x": round(LEFT + (RIGHT - LEFT) * (index + 0.5) / len(values)),
            "y": place(value),
            "top": place(value + 2 * error),
            "bottom": place(value - 2 * error),
            "tick": tick,
            "value": format(value, style),
            "is_best": index == best,
            "is_labelled": index == best or len(values) <= MAX_LABELLED_POINTS,
        }
        for index, (tick, value, error) in enumerate(zip(ticks, values, errors, strict=True))
    ]
    return {"points": points, "chance": chance and place(chance)}


def lay_out_choice(choice: dict[str, Any]) -> dict[str, Any]:
    is_chosen, ticks = is_conclusive(choice), [str(size) for size in choice["candidates"]]
    best = choice["candidates"].index(choice["best"]) if is_chosen else -1
    curve = lay_out_curve(ticks, choice["log_likelihood"], choice["standard_error"], ".3f", best=best)
    return curve | {"is_conclusive": is_chosen}


def lay_out_shares(shares: Sequence[float]) -> list[dict[str, int]]:
    edges = [round(100 * sum(shares[:index])) for index in range(len(shares) + 1)]
    return [{"x": edges[index], "width": edges[index + 1] - edges[index]} for index in range(len(shares))]


def describe_forecast(forecast: dict[str, Any] | None) -> dict[str, Any] | None:
    """Add the gains as points of accuracy, in words."""

    def spell(gain: float) -> str:
        low, high = (100 * end for end in bound_gain(gain))
        if high < 0.1:
            return "less than 0.1 points"
        return f"up to {high:.1f} points" if low < 0.05 else f"about {100 * gain:.1f} points ({low:.1f} to {high:.1f})"

    return forecast and forecast | {
        "next": spell(forecast["gain_of_1000"]),
        "double": spell(forecast["gain_of_doubling"]),
    }
