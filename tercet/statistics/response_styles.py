"""How each annotator used the page, whatever they judged."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tercet.answers import Answers


class ResponseStyle(NamedTuple):
    """A value is None where the answers cannot give it."""

    n_answers: int
    median_ms: float | None
    # The answers that picked an item in a known place. Of those, the shares in the first place and outside the
    # person's favourite place. A rating's place is its step.
    n_placed: int
    left_share: float | None
    elsewhere_share: float | None
    # Of the sliders.
    end_share: float | None
    centre_share: float | None
    untouched_share: float | None


def measure_response_styles(answers: Answers) -> dict[int, ResponseStyle]:
    """By annotator."""
    assert answers.annotators is not None
    order = answers.annotators.argsort(kind="stable")
    annotators, starts = np.unique(answers.annotators[order], return_index=True)
    if len(annotators) > 1 and _is_in_order_of_roles(answers):
        answers = replace(answers, shown=None)
    own_answers = (answers.select(rows) for rows in np.split(order, starts[1:]))
    return dict(zip(annotators.tolist(), map(_measure_style, own_answers), strict=True))


def _is_in_order_of_roles(answers: Answers) -> bool:
    """A table that did not know the places may list the picked item in the same column throughout."""
    chosen = answers.task.chosen
    return answers.shown is not None and chosen >= 0 and bool((answers.shown[:, chosen] == chosen).all())


def _measure_style(own: Answers) -> ResponseStyle:
    task = own.task
    picks = np.zeros(task.n_items, dtype=int)
    if task.scales_by_person and own.values is not None:
        picks = np.unique(own.values[:, 0], return_counts=True)[1]
    elif own.shown is not None:
        picks = (own.shown[own.is_decided] == task.chosen).sum(axis=0)
    times = np.empty(0) if own.response_ms is None else own.response_ms[~np.isnan(own.response_ms)]
    is_graded = ~np.isnan(own.confidence) & task.picks_one
    touched = np.empty(0) if own.touched is None else own.touched[is_graded & ~np.isnan(own.touched)]
    return ResponseStyle(
        n_answers=len(own),
        median_ms=float(np.median(times)) if len(times) else None,
        n_placed=int(picks.sum()),
        left_share=divide(picks[task.options[0]], picks.sum()) if task.picks_one else None,
        elsewhere_share=divide(picks.sum() - picks.max(), picks.sum()),
        end_share=divide((own.confidence == 1).sum(), is_graded.sum()),
        centre_share=divide((own.confidence == 0.5).sum(), is_graded.sum()),
        untouched_share=divide((touched == 0).sum(), len(touched)),
    )


def divide(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None
