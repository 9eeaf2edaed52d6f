"""Simulated crowds in which the truth is known, for checking intervals and verdicts."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from embedding import designs, simulation
from tercet.answers import Answers
from tercet.tasks import CHOICE, SLIDER

NOISE = 0.15
# A person's positions of the items, and the other arguments of `simulation.answer_queries`.
Person = tuple[np.ndarray, dict[str, Any]]


def draw_people(truth: np.ndarray, n_people: int, spread: float, rng: np.random.Generator) -> list[Person]:
    """Each sees every item displaced by `spread`, and has their own share of lapses, up to that much."""
    return [
        (truth + spread * rng.normal(size=truth.shape), {"guessing": spread * rng.random()}) for _ in range(n_people)
    ]


def ask(
    people: Sequence[Person], n_queries: int, per_query: int, rng: np.random.Generator, *, is_plain: bool = False
) -> Answers:
    """Give each random query to different people."""
    n_items = len(people[0][0])
    queries = designs.balanced_random(n_items, n_queries, rng).repeat(per_query, axis=0)
    who = rng.random((n_queries, len(people))).argsort(axis=1)[:, :per_query].ravel()
    rows, confidence = np.empty_like(queries), np.empty(len(queries))
    for number in np.unique(who):
        positions, habits = people[number]
        options = {"noise": NOISE, "slider": not is_plain, "random_state": rng} | habits
        rows[who == number], confidence[who == number] = simulation.answer_queries(
            positions, queries[who == number], **options
        )
    task = CHOICE if is_plain else SLIDER
    return Answers(task, np.arange(n_items), rows, confidence * (np.nan if is_plain else 1), np.ones(len(rows)), who)


def write_table(data: Answers) -> str:
    assert data.annotators is not None
    lines = (
        f"{target},{closer},{farther},{'' if np.isnan(sure) else round(sure, 6)},p{person:04}"
        for (target, closer, farther), sure, person in zip(data.rows, data.confidence, data.annotators, strict=True)
    )
    return "\n".join(["target,closer,farther,confidence,annotator", *lines])
