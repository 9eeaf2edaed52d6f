"""How single people differ from the crowd."""

from collections.abc import Sequence
from enum import StrEnum
from typing import TYPE_CHECKING

import numpy as np

from tercet.files.result_tables import number_titles, tabulate
from tercet.reports.findings import Finding
from tercet.wording import count

if TYPE_CHECKING:
    from tercet.figures.plots import Plot

# The ratio between two of someone's weights from which they are said to favour an axis.
CLEAR_RATIO = 2


class Verdict(StrEnum):
    EQUAL = "equal weights"
    OVERALL = "only overall weights differ"
    AXES = "axes are weighted differently"


def judge_weights(weights: np.ndarray) -> Verdict:
    if (weights == 1).all():
        return Verdict.EQUAL
    return Verdict.AXES if _favours_an_axis(weights).any() else Verdict.OVERALL


def _favours_an_axis(weights: np.ndarray) -> np.ndarray:
    return weights.max(axis=1) >= CLEAR_RATIO * weights.min(axis=1)


def stretch_map(points: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """One person's own map."""
    return points * np.sqrt(weights)


def describe_weights(weights: np.ndarray, names: Sequence[str], picked: int | None = None) -> Finding:
    def plot(shown: Sequence[str]) -> "Plot":
        from tercet.figures.people import plot_weights

        return plot_weights(weights, shown, picked if shown else None)

    titles = number_titles("x", weights.shape[1])
    return Finding(
        name="weights",
        title="People as points",
        sentence=_summarise(weights, titles),
        hint=(
            "A weight of 1 is the crowd's, and a higher one makes an axis count more. The shared map predicts someone "
            "whose weights are all low less well: they may be noisier, or see the items in another way. People with "
            "few answers stay near 1."
        ),
        table=tabulate("annotator", names, titles, weights),
        plot=(lambda _: plot(names)) if len(names) else None,
        anonymous_plot=(lambda _: plot(())) if len(names) else None,
    )


def _summarise(weights: np.ndarray, titles: list[str]) -> str:
    if len(weights) < 2:
        return "It takes at least two annotators to compare their weights."
    return _summarise_axes(weights, titles) if len(titles) > 1 else _summarise_scale(weights)


def _summarise_scale(weights: np.ndarray) -> str:
    people = count(len(weights), "annotator")
    if judge_weights(weights) == Verdict.EQUAL:
        found = f"The answers do not show that the shared scale predicts some of the {people} better than others."
    else:
        found = f"The shared scale predicts some of the {people} better than others."
    return f"{found} With one dimension, weights cannot test whether people space or order the items differently."


def _summarise_axes(weights: np.ndarray, titles: list[str]) -> str:
    people, verdict = count(len(weights), "annotator"), judge_weights(weights)
    untested = "Weights only stretch the axes, so people may still differ in other ways."
    if verdict == Verdict.EQUAL:
        return f"The answers do not show that the {people} weight the axes differently. {untested}"
    if verdict == Verdict.OVERALL:
        return (
            f"Personal weights improve the predictions, but none of the {people} clearly weights one axis twice as "
            f"much as another. {untested}"
        )
    favoured = weights.argmax(axis=1)[_favours_an_axis(weights)]
    counts = ", ".join(f"{n:,} on {title}" for title, n in zip(titles, np.bincount(favoured), strict=False) if n)
    verb = "weights" if len(favoured) == 1 else "weight"
    return (
        f"Of {people}, {len(favoured):,} {verb} one axis at least twice as much as another "
        f"(by their highest: {counts})."
    )
