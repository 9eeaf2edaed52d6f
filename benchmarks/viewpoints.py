"""Simulated people who misperceive each distance, which is not the noise that any of Tercet's models assumes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from embedding import designs
from tercet.answers import Answers
from tercet.tasks import ODD_ONE_OUT, SLIDER, PickTask, Task


@dataclass(frozen=True)
class Viewpoint:
    positions: np.ndarray
    n_answers: int
    # The standard deviation of the logarithm of a perceived distance.
    noise: float = 0.15
    guessing: float = 0
    # Minkowski's: 2 for Euclidean distances, and 1 for city blocks.
    power: float = 2
    # How many of the queries are asked a second time, on top of `n_answers`.
    n_repeats: int = 0


def ask_each(task: Task, people: Sequence[Viewpoint], rng: np.random.Generator) -> Answers:
    """Give each person their own random queries: of the slider, a plain choice or the odd one out."""
    assert isinstance(task, PickTask)
    rows, confidence = map(np.concatenate, zip(*(_answer(task, person, rng) for person in people), strict=True))
    who = np.arange(len(people)).repeat([person.n_answers + person.n_repeats for person in people])
    names = tuple(f"p{number:04}" for number in range(len(people)))
    items = np.arange(len(people[0].positions))
    return Answers(task, items, rows, confidence, np.ones(len(rows)), who, annotator_names=names)


def _answer(task: PickTask, person: Viewpoint, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    queries = designs.balanced_random(len(person.positions), person.n_answers, rng)
    queries = np.concatenate([queries, queries[: person.n_repeats]])
    points = person.positions[queries]
    # For each item, the distance between the other two.
    opposite = np.linalg.norm(np.roll(points, 1, axis=1) - np.roll(points, 2, axis=1), person.power, axis=2)
    opposite *= rng.lognormal(0, person.noise, opposite.shape)
    is_guess = rng.random(len(queries)) < person.guessing
    opposite[is_guess] = rng.random((is_guess.sum(), 3))
    confidence = np.full(len(queries), np.nan)
    if task is ODD_ONE_OUT:
        return task.order_by_role(queries, opposite.argmin(axis=1)), confidence
    # Opposite the closer option lies the distance from the target to the farther one.
    squares = opposite[:, 1:] ** 2
    if task is SLIDER:
        confidence = (squares.max(axis=1) / squares.sum(axis=1)).round(1)
    return task.order_by_role(queries, 1 + squares.argmax(axis=1)), confidence
