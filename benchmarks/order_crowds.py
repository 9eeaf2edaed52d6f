"""Simulated people who rank, select, rate or arrange. None of them follows the likelihood that is fitted."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import pdist

from tercet.answers import Answers
from tercet.tasks import TASKS, Task

ORDER_TASKS = {name: TASKS[name] for name in ("rank", "select", "rating")}
ORDER_TASKS["arrangement"] = TASKS["arrangement"].resize({"n_items_per_trial": 12})


class Person(NamedTuple):
    # How they see the items. None guesses.
    points: np.ndarray | None
    # In mean distances.
    noise: float = 0.25


def respond(task: Task, person: Person, shown: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The responses' numbers. Every item is misplaced anew on each screen."""
    seen = rng.normal(size=(*shown.shape, 2))
    if person.points is not None:
        points = person.points / pdist(person.points).mean()
        seen = points[shown] + rng.normal(0, person.noise / 2**0.5, (*shown.shape, points.shape[1]))
    if not task.splits_by_items:
        plane = np.linalg.svd(seen - seen.mean(axis=1, keepdims=True), full_matrices=False)
        flat = (plane.U * plane.S[:, None])[..., :2]
        flat = np.pad(flat, [(0, 0), (0, 0), (0, 2 - flat.shape[2])])
        radii = np.linalg.norm(flat, axis=2).max(axis=1) * rng.uniform(1, 2, len(shown))
        return (flat / radii[:, None, None]).reshape(len(shown), -1)
    distances = np.linalg.norm(seen[:, 1:] - seen[:, :1], axis=2)
    if not task.n_values:
        return 1.0 + distances.argsort(axis=1)[:, : task.response_width]
    # Similarity falls off exponentially, and each person has their own part of the scale.
    top = task.sizes["n_steps"]
    similarity = np.exp(-distances[:, 0] / distances.mean()) if person.points is not None else rng.random(len(shown))
    ratings = np.rint(rng.uniform(0.5, 1.5) + top * rng.uniform(0.7, 1.2) * similarity).clip(1, top)
    return np.column_stack([ratings, np.ones(len(shown))])


def ask(
    task: Task, n_items: int, people: Sequence[Person], n_each: int, rng: np.random.Generator, n_repeats: int = 1
) -> Answers:
    """Each query of a balanced design goes to `n_repeats` people, or to more if the items allow too few."""
    n_queries = min(-(-len(people) * n_each // n_repeats), task.count_queries(n_items))
    queries = task.draw_balanced_queries(n_items, n_queries, rng, task.no_queries)
    shown = queries[np.arange(len(people) * n_each) % n_queries]
    shown[:, task.n_targets :] = rng.permuted(shown[:, task.n_targets :], axis=1)
    parts = zip(people, np.split(shown, len(people)), strict=True)
    responses = np.concatenate([respond(task, person, own, rng) for person, own in parts])
    rows, confidence = task.interpret(shown, responses)
    answers = Answers(
        task,
        np.array([str(item) for item in range(n_items)], dtype=object),
        rows,
        confidence,
        np.ones(len(rows)),
        annotators=np.arange(len(people)).repeat(n_each),
        annotator_names=tuple(f"p{number}" for number in range(len(people))),
        values=task.read_values(shown, responses),
    )
    return answers if task.n_values else replace(answers, shown=(shown[:, :, None] == rows[:, None]).argmax(axis=2))
