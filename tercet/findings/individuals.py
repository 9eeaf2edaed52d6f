"""How single people differ from the crowd."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from tercet.files.result_tables import number_titles, tabulate
from tercet.findings.base import Finding
from tercet.wording import count

if TYPE_CHECKING:
    from tercet.figures.plots import Plot

# The ratio between two of someone's weights from which they are said to favour an axis.
CLEAR_RATIO = 2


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
            "A weight of 1 is the crowd's, and a higher one makes an axis count more. Someone whose weights are all "
            "low answered less consistently. People with few answers stay near 1."
        ),
        table=tabulate("annotator", names, titles, weights),
        plot=(lambda _: plot(names)) if len(names) else None,
        anonymous_plot=(lambda _: plot(())) if len(names) else None,
    )


def _summarise(weights: np.ndarray, titles: list[str]) -> str:
    people = count(len(weights), "annotator")
    if not (weights != 1).any():
        return f"Weights did not clearly improve the predictions, so the answers show no difference among the {people}."
    favoured = weights.argmax(axis=1)[weights.max(axis=1) >= CLEAR_RATIO * weights.min(axis=1)]
    if not len(favoured):
        return f"The {people} differ in how consistent they are, but none weights one axis twice as much as another."
    counts = ", ".join(f"{n:,} on {title}" for title, n in zip(titles, np.bincount(favoured), strict=False) if n)
    return (
        f"Of {people}, {len(favoured):,} weight{'s' * (len(favoured) == 1)} one axis at least twice as much as another "
        f"(by their highest: {counts})."
    )
