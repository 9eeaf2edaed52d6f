"""What a simulated annotator sends with each control. They see items as points that are about 3 units apart."""

from collections.abc import Callable
from functools import cache

import numpy as np

from crowd.collection.state import ReservedTrial
from crowd.errors import Refusal
from tercet.tasks import Task
from tercet.tasks.pick import PickTask
from tercet.tasks.slider import END

SLIDER_NOISE = 1.0
# Of where an item is seen, from one trial to the next.
POSITION_NOISE = 0.35
# A pair this far apart gets the lowest rating.
UNLIKE = 5
# Of the arena.
RADIUS = 0.9

# From the items' points in the order in which they are shown.
Respond = Callable[[Task, ReservedTrial, np.ndarray, np.random.Generator], object]


def respond(task: Task, trial: ReservedTrial, points: np.ndarray, rng: np.random.Generator) -> object:
    """A careful annotator passes every check, whatever their points say."""
    assert task.procedure
    if not (control := CONTROLS.get(task.procedure.control.name)):
        raise Refusal("Simulated annotators cannot answer this task.")
    return control(task, trial, points, rng)


def guess(task: Task, trial: ReservedTrial, rng: np.random.Generator) -> object:
    return respond(task, trial._replace(correct=None), rng.normal(0, 1.5, (len(trial.items), 2)), rng)


def _slide(task: Task, trial: ReservedTrial, points: np.ndarray, rng: np.random.Generator) -> int:
    if trial.correct is not None:
        return END if trial.correct == task.options[1] else -END
    left, right = 1 + ((points[1:] - points[0]) ** 2).sum(axis=1)
    return int(np.clip(round(rng.normal(2 * END * left / (left + right) - END, SLIDER_NOISE)), -END, END))


def _press(task: Task, trial: ReservedTrial, points: np.ndarray, rng: np.random.Generator) -> int:
    if trial.correct is not None:
        return trial.items[trial.correct]
    distances, (targets, closer, farther) = _measure(points, rng), _list_claims(task)
    margins = (distances[targets, farther] - distances[targets, closer]).min(axis=1)
    return trial.items[task.options[margins.argmax()]]


@cache
def _list_claims(task: Task) -> np.ndarray:
    """The triplets that picking each option implies, by role, option and triplet."""
    assert isinstance(task, PickTask)
    shown = np.tile(np.arange(task.n_items), (len(task.options), 1))
    return np.moveaxis(task.order_by_role(shown, np.array(task.options))[:, np.array(task.implied)], -1, 0)


def _choose(task: Task, trial: ReservedTrial, points: np.ndarray, rng: np.random.Generator) -> list[int]:
    distances = _measure(points, rng)[0]
    order = sorted(task.options, key=lambda option: (option != trial.correct, distances[option]))
    return [trial.items[option] for option in order[: task.response_width]]


def _rate(task: Task, trial: ReservedTrial, points: np.ndarray, rng: np.random.Generator) -> int:
    top = task.sizes["n_steps"]
    if trial.correct is not None:
        return top if trial.correct else 1
    return max(1, round(top - (top - 1) * _measure(points, rng)[0, 1] / UNLIKE))


def _arrange(task: Task, trial: ReservedTrial, points: np.ndarray, rng: np.random.Generator) -> object:
    if trial.correct is not None and trial.kind == "attention":
        return [[0.5 if trial.correct else -0.5, place / 5] for place in range(len(points))]
    if trial.correct is not None:
        return [[0.5 if place == trial.correct else -0.5, place / 5] for place in range(len(points))]
    seen = rng.normal(points, POSITION_NOISE)
    seen -= seen.mean(axis=0)
    return (RADIUS * seen / np.linalg.norm(seen, axis=1).max()).round(4).tolist()


def _measure(points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    seen = rng.normal(points, POSITION_NOISE)
    return np.linalg.norm(seen[:, None] - seen[None], axis=2)


CONTROLS: dict[str, Respond] = {"slider": _slide, "buttons": _press, "grid": _choose, "scale": _rate, "arena": _arrange}
