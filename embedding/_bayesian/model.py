"""The posterior of a map, as a function of one vector of variables."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from embedding._bayesian.pairs import Kernel, Pairs
from embedding._bayesian.prior import Crowd, Layout, Variables, express_map, pull_back_kernel, read_kernel
from embedding._bayesian.responses import Block, Habits
from embedding._types import Floats, Mask


class State(NamedTuple):
    """What a vector stands for."""

    points: Floats
    kernel: Kernel
    habits: Habits
    feature_share: float


@dataclass
class Model:
    pairs: Pairs
    blocks: list[Block]
    n_annotators: int
    n_axes: int
    # The items' principal components. Without features, it has no columns.
    scores: Floats
    # Whether all annotators have the same habits.
    is_uniform: bool = False
    # If it is not to be learnt.
    kernel: Kernel | None = None

    def __post_init__(self) -> None:
        n_items, n_components = self.scores.shape
        n_axes = self.n_axes
        shapes = [(n_items, n_axes), (n_components, n_axes), (n_axes,), (1 + n_axes,), (3,)]
        self._parts, self.size = [], 0
        for shape in [*shapes, (3, 2 + self.n_annotators)]:
            self._parts.append((slice(self.size, self.size + math.prod(shape)), shape))
            self.size += math.prod(shape)

    def split(self, vector: Floats) -> Variables:
        return Variables(*(vector[part].reshape(shape) for part, shape in self._parts))

    def interpret(self, vector: Floats) -> State:
        variables = self.split(vector)
        layout = Layout(variables, self.scores)
        share = float(layout.shares @ np.square(layout.points).mean(axis=0)) if self.scores.size else 0.0
        return State(
            layout.points,
            self.kernel or read_kernel(variables.kernel),
            Crowd(variables.habits, self.is_uniform).habits,
            share,
        )

    def express(self, points: Floats, others: Variables) -> Floats:
        """Return a vector that stands for this map, with the kernel and the habits of `others`."""
        vector = np.zeros(self.size, np.float32)
        variables = self.split(vector)
        variables.kernel[:], variables.habits[:] = others.kernel, others.habits
        express_map(points, self.scores, variables)
        return vector

    def mark_map(self) -> Mask:
        """Mark the variables that place the items, as opposed to those that set the scales, kernel and habits."""
        marks = np.zeros(self.size, np.float32)
        self.split(marks).own[:] = self.split(marks).slopes[:] = 1
        return marks > 0

    def guess_masses(self) -> Floats:
        """Return a rough curvature for each variable, from the number of answers that bear on it."""
        total = sum(float(block.weights.sum()) for block in self.blocks)
        masses = np.full(self.size, 1 + total, np.float32)
        parts = self.split(masses)
        parts.own[:] = 1 + 3 * total / len(parts.own)
        parts.slopes[:] = 1 + 3 * total * np.square(self.scores).mean(axis=0)[:, None]
        parts.habits[:, 2:] = 1 + total / self.n_annotators
        return masses

    def add_by_pair(self, values: list[Floats]) -> np.ndarray:
        """Given a value for each choice in each block, return each pair's total over the choices that it is in."""
        totals = np.zeros(len(self.pairs))
        for block, own in zip(self.blocks, values, strict=True):
            np.add.at(totals, block.compared.ravel(), np.tile(own.astype(float), len(block.compared)))
        return totals

    def compute_force(self, vector: Floats) -> Floats:
        """Return the gradient of the log posterior density."""
        variables, force = self.split(vector), np.zeros_like(vector)
        layout, crowd = Layout(variables, self.scores), Crowd(variables.habits, self.is_uniform)
        kernel = self.kernel or read_kernel(variables.kernel)
        dissimilarities = kernel.apply(self.pairs.measure(layout.points))
        by_value = np.zeros(len(self.pairs), np.float32)
        by_habit = np.zeros((3, self.n_annotators), np.float32)
        by_habits = Habits(*by_habit)
        for block in self.blocks:
            leads = block.find_leads(dissimilarities.values)
            block.add_by_pair(block.differentiate(leads, crowd.habits, by_habits), by_value)

        by_square, by_kernel = dissimilarities.pull_back(by_value)
        forces = self.split(force)
        layout.pull_back(self.pairs.pull_back(layout.points, by_square), forces)
        crowd.pull_back(by_habit, forces.habits)
        if not self.kernel:
            pull_back_kernel(kernel, by_kernel, forces.kernel)
        return force - vector

    def differentiate_leads(self, state: State) -> list[Floats]:
        """Return, for each block, the log-likelihood's derivatives by its leads."""
        values = state.kernel.apply(self.pairs.measure(state.points)).values
        unused = Habits(*np.zeros((3, self.n_annotators), np.float32))
        return [block.differentiate(block.find_leads(values), state.habits, unused) for block in self.blocks]
