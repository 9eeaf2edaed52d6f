"""Underdamped Langevin dynamics, in the BAOAB scheme of Leimkuhler and Matthews (2013).

It is Hamiltonian Monte Carlo with a momentum that is refreshed a little at every step, and without rejections. The
positions of a normal distribution come out exact at any stable step size, so it takes far longer steps.

Each variable's mass is its curvature, estimated from how its force changes as it moves. That holds far from
equilibrium too, so the same dynamics first descend from a random start and then sample.
"""

from collections.abc import Callable

import numpy as np

from embedding._types import Floats

STEP = 0.6
# The share of the momentum that survives a step.
PERSISTENCE = 0.85
# In standard deviations. Only the first descent is this fast.
_TOP_SPEED = 5
# The masses average over about this share of the steps so far, so they settle.
_MEMORY = 0.25


class Chain:
    def __init__(
        self, compute_force: Callable[[Floats], Floats], start: Floats, masses: Floats, rng: np.random.Generator
    ) -> None:
        """The force is the gradient of the log density. `masses` are a first guess, which should not be too low."""
        self.position = start
        self._compute_force, self._rng, self._n_steps = compute_force, rng, 0
        self._force = compute_force(start)
        self._velocity = rng.standard_normal(len(start), np.float32)
        # The mean squares of one step's changes.
        self._moves, self._changes = STEP**2 / masses, STEP**2 * masses

    def advance(self, n_steps: int) -> None:
        for _ in range(n_steps):
            # No variable is lighter than its prior, which is standard normal.
            reach = STEP * np.minimum(np.sqrt(np.sqrt(self._moves / self._changes)), 1)
            kicked = np.clip(self._velocity + reach * self._force, -_TOP_SPEED, _TOP_SPEED)
            noise = self._rng.standard_normal(len(kicked), np.float32)
            self._velocity = PERSISTENCE * kicked + (1 - PERSISTENCE**2) ** 0.5 * noise
            move = reach / 2 * (kicked + self._velocity)
            self.position = self.position + move
            force = self._compute_force(self.position)

            self._n_steps += 1
            rate = 1 / (4 + _MEMORY * self._n_steps)
            self._moves += rate * (move * move - self._moves)
            self._changes += rate * (np.square(force - self._force) - self._changes)
            self._force = force
