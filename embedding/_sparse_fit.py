"""Fitting sparse embeddings by projected Adam, several at a time."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from embedding._solver import Callback
from embedding._sparse_kernel import WIDTH_STEP, add_gradient, measure_losses, take_adam_step
from embedding._threads import map_on_cores
from embedding._types import Floats, Integers

_MIN_BATCH = 2_048
_MIN_EPOCHS = 5
_N_ROUNDS = 20
_RATE = 0.1
_START = 0.1
# The penalty grows to its full weight over this share of the steps. From the start, it would end dimensions at random.
_WARM_UP = 0.05
# A dimension on which no item reaches this is unneeded, as in Hebart et al. (2020).
_LEAST_PEAK = 0.1


@dataclass(frozen=True)
class Effort:
    """The noise of a small batch ends the weakest dimensions, which hardly matters for comparing penalties."""

    n_steps: int
    batch_rows_per_item: int


ROUGH, FINE = Effort(1_500, 8), Effort(2_000, 24)


@dataclass(frozen=True)
class ShuffledRows:
    """Any stretch of them is a fair batch."""

    n_items: int
    rows: Integers
    weights: Floats
    is_three_way: bool

    def select(self, rows: np.ndarray) -> "ShuffledRows":
        return ShuffledRows(self.n_items, self.rows[rows], self.weights[rows], self.is_three_way)

    def measure_loss(self, points: Floats) -> float:
        return float(self.weights @ measure_losses(points, self.rows, self.is_three_way))


class _Descent:
    def __init__(
        self, data: ShuffledRows, n_axes: int, penalty: float, effort: Effort, rng: np.random.Generator
    ) -> None:
        self._data, self._penalty, self._rng = data, penalty, rng
        self._n_batches = max(1, len(data.rows) // max(_MIN_BATCH, effort.batch_rows_per_item * data.n_items))
        self._steps_per_round = math.ceil(max(effort.n_steps, _MIN_EPOCHS * self._n_batches) / _N_ROUNDS)
        self._n_steps = 0
        self._waiting: list[int] = []
        self._state = _allocate(data.n_items, n_axes)
        self._state[0, :, :n_axes] = rng.uniform(0, 2 * _START, (data.n_items, n_axes))

    def advance(self) -> None:
        data, state = self._data, self._state
        for _ in range(self._steps_per_round):
            self._waiting = self._waiting or self._rng.permutation(self._n_batches).tolist()
            number = self._waiting.pop()
            batch = slice(*(len(data.rows) * end // self._n_batches for end in (number, number + 1)))
            add_gradient(state[0], data.rows[batch], data.weights[batch], data.is_three_way, state[1])
            self._n_steps += 1
            done = self._n_steps / (_N_ROUNDS * self._steps_per_round)
            penalty = self._penalty / self._n_batches * min(1, done / _WARM_UP)
            take_adam_step(state, self._n_steps, _RATE * (1 + math.cos(math.pi * done)) / 2, penalty)
        # An axis of zeros has no gradient, and stays so.
        used = np.flatnonzero(state[0].any(axis=0))
        if state.shape[2] - max(len(used), 1) >= WIDTH_STEP:
            self._state = _allocate(data.n_items, len(used))
            self._state[:, :, : len(used)] = state[:, :, used]

    def finish(self) -> Floats:
        """Return the dimensions that are needed, the heaviest first."""
        points = self._state[0][:, self._state[0].max(axis=0) >= _LEAST_PEAK]
        return np.ascontiguousarray(points[:, np.argsort(-points.sum(axis=0), kind="stable")])


def fit_sparse(
    data: ShuffledRows,
    n_axes: int,
    penalties: Sequence[float],
    effort: Effort,
    progress: Callback,
    rng: np.random.Generator,
) -> list[Floats]:
    """Return a map for each penalty, each from its own random start."""
    seeds = rng.integers(2**63, size=len(penalties))
    descents = [
        _Descent(data, n_axes, penalty, effort, np.random.default_rng(seed))
        for penalty, seed in zip(penalties, seeds, strict=True)
    ]
    for number in range(1, _N_ROUNDS + 1):
        map_on_cores(_Descent.advance, descents)
        if progress(number / _N_ROUNDS):
            break
    return [descent.finish() for descent in descents]


def _allocate(n_items: int, n_axes: int) -> Floats:
    """Return Adam's state. Each point starts on a line of the processor's cache, which saves a third of the time."""
    size = 4 * n_items * max(1, math.ceil(n_axes / WIDTH_STEP)) * WIDTH_STEP
    buffer = np.zeros(size + 16, np.float32)
    return buffer[-buffer.ctypes.data % 64 // 4 :][:size].reshape(4, n_items, -1)
