"""Simulated crowds in which the truth is known, for checking intervals and verdicts."""

from collections.abc import Sequence
from typing import TypedDict

import numpy as np

from embedding import designs, simulation
from tercet.answers import Answers
from tercet.tasks import CHOICE, ODD_ONE_OUT, SLIDER, Task

NOISE = 0.15


class Style(TypedDict, total=False):
    """How a person answers, as arguments of `simulation.answer_queries`."""

    model: str
    noise: float
    boldness: float
    guessing: float


# With their own positions of the items.
Person = tuple[np.ndarray, Style]


def draw_people(truth: np.ndarray, n_people: int, spread: float, rng: np.random.Generator) -> list[Person]:
    """Each sees every item displaced by `spread`, and has their own share of lapses, up to that much."""
    return [
        (truth + spread * rng.normal(size=truth.shape), {"guessing": spread * rng.random()}) for _ in range(n_people)
    ]


def ask(
    people: Sequence[Person],
    n_queries: int,
    per_query: int,
    rng: np.random.Generator,
    *,
    is_plain: bool = False,
    design_seed: int | None = None,
) -> Answers:
    """Give each random query to different people."""
    n_items = len(people[0][0])
    queries = designs.balanced_random(n_items, n_queries, rng if design_seed is None else design_seed).repeat(
        per_query, axis=0
    )
    who = rng.random((n_queries, len(people))).argsort(axis=1)[:, :per_query].ravel()
    rows, confidence = np.empty_like(queries), np.empty(len(queries))
    for number in np.unique(who):
        positions, style = people[number]
        habits: Style = {"noise": NOISE, **style}
        rows[who == number], confidence[who == number] = simulation.answer_queries(
            positions, queries[who == number], slider=not is_plain, random_state=rng, **habits
        )
    task = CHOICE if is_plain else SLIDER
    return Answers(task, np.arange(n_items), rows, confidence * (np.nan if is_plain else 1), np.ones(len(rows)), who)


def simulate(task: Task, people: Sequence[Person], n_queries: int, per_query: int, rng: np.random.Generator) -> Answers:
    if task in (SLIDER, CHOICE):
        return ask(people, n_queries, per_query, rng, is_plain=task is CHOICE)
    return ask_three_way(task, people, n_queries, per_query, rng)


def ask_three_way(
    task: Task, people: Sequence[Person], n_queries: int, per_query: int, rng: np.random.Generator
) -> Answers:
    """As `ask`, for the odd one out or the most central item. Each perceived distance has its own noise."""
    n_items = len(people[0][0])
    queries = designs.balanced_random(n_items, n_queries, rng).repeat(per_query, axis=0)
    who = rng.random((n_queries, len(people))).argsort(axis=1)[:, :per_query].ravel()
    rows = pick_of_three(task, people, who, queries, rng)
    names = tuple(f"p{number:04}" for number in range(len(people)))
    plain = np.full(len(rows), np.nan)
    return Answers(task, np.arange(n_items), rows, plain, np.ones(len(rows)), who, annotator_names=names)


def pick_of_three(
    task: Task, people: Sequence[Person], who: np.ndarray, queries: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    points = np.array([positions for positions, _ in people])[who[:, None], queries]
    # For each item, the distance between the other two.
    opposite = np.linalg.norm(np.roll(points, 1, axis=1) - np.roll(points, 2, axis=1), axis=2)
    opposite *= rng.lognormal(0, NOISE, opposite.shape)
    picked = opposite.argmin(axis=1) if task is ODD_ONE_OUT else opposite.argmax(axis=1)
    is_guess = rng.random(len(who)) < np.array([style.get("guessing", 0) for _, style in people])[who]
    picked[is_guess] = rng.integers(3, size=is_guess.sum())
    return np.take_along_axis(queries, (picked[:, None] + np.arange(3) - task.chosen) % 3, axis=1)


def write_table(data: Answers) -> str:
    assert data.annotators is not None
    lines = (
        f"{target},{closer},{farther},{'' if np.isnan(sure) else round(sure, 6)},p{person:04}"
        for (target, closer, farther), sure, person in zip(data.rows, data.confidence, data.annotators, strict=True)
    )
    return "\n".join(["target,closer,farther,confidence,annotator", *lines])
