"""The lifted start of every map.

A random start in few dimensions often ends in a folded map. A fit therefore starts in extra dimensions, in which items
can pass each other, and gives them up in stages.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from embedding._parameters import Parameters
from embedding._solver import project
from embedding._types import Floats

# A sample of this many rows per item is enough to find a map's rough shape.
ROWS_PER_ITEM = 100
_SPREAD = 0.3

Model = TypeVar("Model", bound=Parameters)


@dataclass(frozen=True)
class Stage:
    extra_axes: int
    max_steps: int


def draw_points(shape: tuple[int, ...], stages: Sequence[Stage], rng: np.random.Generator) -> Floats:
    """Return random coordinates of this shape, but with the first stage's extra axes."""
    return rng.normal(0, _SPREAD, (*shape[:-1], shape[-1] + stages[0].extra_axes))


def find_start(
    model: Model, stages: Sequence[Stage], descend: Callable[[Model, Stage], tuple[Model, float]]
) -> tuple[Model, float]:
    """Take a model from `draw_points` through the stages. Return it without its extra axes, and its last loss.

    `descend` improves a model, and returns it with its loss.
    """
    n_axes = model.points.shape[-1] - stages[0].extra_axes
    for stage in stages:
        model, loss = descend(_keep_axes(model, n_axes + stage.extra_axes), stage)
    return _keep_axes(model, n_axes), loss


def _keep_axes(model: Model, n_axes: int) -> Model:
    maps = model.points.reshape(-1, *model.points.shape[-2:])
    projected = np.array([project(points, n_axes) for points in maps])
    return replace(model, points=projected.reshape(*model.points.shape[:-1], n_axes))
