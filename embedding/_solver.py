"""L-BFGS in stages, with one account of steps, progress and stopping."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize
from threadpoolctl import ThreadpoolController

from embedding._types import Floats, Integers

Objective = Callable[[Floats], tuple[float, Floats]]
Callback = Callable[[float], bool | None]

ROUGH_TOLERANCE = 1e-5
FINE_TOLERANCE = 2e-7
# A factor on a variable's scale that holds it still.
FROZEN = 1e-9

# BLAS threads cost more than they save on vectors this short, and make sums depend on the machine.
on_one_thread = ThreadpoolController().wrap(limits=1, user_api="blas")


class Steps:
    """Shares a callback among several fits in turn. Once it has asked to stop, it is not called again."""

    def __init__(self, callback: Callback | None) -> None:
        self.is_stopped = False
        self._callback, self._done = callback, 0.0

    def take(self, until: float) -> Callback:
        """Return the callback for the next fit, which ends at this share of the whole."""
        start, self._done = self._done, until

        def advance(share: float) -> bool:
            if self._callback and not self.is_stopped:
                self.is_stopped = bool(self._callback(start + share * (until - start)))
            return self.is_stopped

        return advance


class Solver:
    """Runs a fit's stages. Once the callback has asked to stop, each later stage returns its start."""

    def __init__(self, callback: Callback | None, n_stages: int) -> None:
        self.n_steps = 0
        self.is_stopped = False
        self.has_converged = False
        self._callback = callback
        self._n_stages = n_stages
        self._n_stages_done = 0

    def descend(
        self, objective: Objective, start: Floats, scale: Floats, max_steps: int, tolerance: float = ROUGH_TOLERANCE
    ) -> tuple[Floats, float]:
        """Return the minimum and its value. `scale` is how far each variable can move for a unit of loss."""
        if self.is_stopped:
            return start, np.inf
        first_step = self.n_steps

        def evaluate(scaled: Floats) -> tuple[float, Floats]:
            value, gradient = objective(scaled.reshape(start.shape) * scale)
            return value, (gradient * scale).ravel()

        def count_step(_: Floats) -> None:
            self.n_steps += 1
            steps = self.n_steps - first_step
            # Most stages end long before their limit, so this share rises fast and then flattens.
            self._report((self._n_stages_done + steps / (steps + 20)) / self._n_stages)
            if self.is_stopped:
                raise StopIteration

        options = {"maxiter": max_steps, "ftol": tolerance, "gtol": 1e-7, "maxcor": 6}
        found = minimize(
            evaluate, (start / scale).ravel(), jac=True, method="L-BFGS-B", callback=count_step, options=options
        )
        self._n_stages_done += 1
        self.has_converged = not self.is_stopped and found.nit < max_steps
        return found.x.reshape(start.shape) * scale, float(found.fun)

    def finish(self) -> None:
        if not self.is_stopped:
            self._report(1.0)

    def _report(self, progress: float) -> None:
        self.is_stopped = bool(self._callback and self._callback(min(progress, 1.0)))


def scale_by_weight(totals: Floats) -> Floats:
    """The more triplets hold an item, the stiffer it is. Evening that out saves steps."""
    return (1 + 0.1 * totals[:, None]) ** -0.5


def project(points: Floats, n_axes: int) -> Floats:
    """Centre a map and keep its widest axes, each pointing to its farthest item."""
    centred = points - points.mean(axis=0)
    axes = np.linalg.eigh(centred.T @ centred)[1][:, ::-1][:, :n_axes]
    projected = centred @ axes
    return projected * np.where(projected.max(axis=0) < -projected.min(axis=0), -1, 1)


def orient(points: Floats, groups: Integers) -> Floats:
    """Turn a finished map to its widest axes, with unseen items at the centre."""
    oriented = np.zeros_like(points)
    oriented[groups >= 0] = project(points[groups >= 0], points.shape[1])
    # A line's ends are often equally far out, so two fits would run opposite ways. Items are often numbered by a
    # physical value, which the line should rise with.
    if points.shape[1] == 1 and np.arange(len(points)) @ oriented[:, 0] < 0:
        oriented[groups >= 0] *= -1
    return oriented
