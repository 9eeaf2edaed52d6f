"""Probit regression with lapses: P(yes) = lapse / 2 + (1 - lapse) * Phi(design @ coefficients)."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr, xlogy

from embedding._types import Floats

MAX_STEPS, MAX_HALVINGS = 100, 60
TOLERANCE = 1e-10
# It keeps the information invertible where the answers leave a direction free.
RIDGE = 1e-9
# Far beyond any effect on a probability. Larger margins would overflow.
MAX_MARGIN = 1e3


class Evaluation(NamedTuple):
    value: float
    gradient: Floats
    information: Floats


@dataclass(frozen=True)
class Probit:
    design: Floats
    # For each row of the design, how often each response was given.
    n_yes: np.ndarray
    n_no: np.ndarray
    lapse: float = 0
    # Whether to add the log of Jeffreys' prior, which keeps the maximum finite (Firth, 1993).
    is_penalised: bool = False

    def evaluate(self, coefficients: Floats) -> Evaluation:
        """The log-likelihood with any penalty, its gradient, and Fisher's information."""
        margins = (self.design @ coefficients).clip(-MAX_MARGIN, MAX_MARGIN)
        log_yes, log_no = self._log_probability(margins), self._log_probability(-margins)
        up, down = self.measure_slopes(margins), self.measure_slopes(-margins)
        weights = (self.n_yes + self.n_no) * up * down
        information = (self.design.T * weights) @ self.design + RIDGE * np.eye(len(coefficients))
        value, residuals = self.n_yes @ log_yes + self.n_no @ log_no, self.n_yes * up - self.n_no * down
        if self.is_penalised:
            leverages = weights * ((self.design @ np.linalg.inv(information)) * self.design).sum(axis=1)
            value += np.linalg.slogdet(information)[1] / 2
            residuals += leverages * (down - up - 2 * margins) / 2
        return Evaluation(float(value), residuals @ self.design, information)

    def maximise(self, start: Floats, tolerance: float = TOLERANCE) -> tuple[Floats, Evaluation]:
        """By Fisher scoring, with steps that are halved until they gain."""
        best, found = start, self.evaluate(start)
        for _ in range(MAX_STEPS):
            step = np.linalg.solve(found.information, found.gradient)
            for _ in range(MAX_HALVINGS):
                if not step @ found.gradient > tolerance:
                    return best, found
                if (tried := self.evaluate(best + step)).value > found.value:
                    break
                step /= 2
            else:
                break
            best, found = best + step, tried
        return best, found

    def measure_saturated(self) -> float:
        """The log-likelihood that no model can beat."""
        totals = self.n_yes + self.n_no
        return float((xlogy(self.n_yes, self.n_yes / totals) + xlogy(self.n_no, self.n_no / totals)).sum())

    def measure_slopes(self, margins: Floats) -> Floats:
        """The derivative of log P(yes) by the margin."""
        log_density = np.log1p(-self.lapse) - (margins**2 + np.log(2 * np.pi)) / 2
        return np.exp(log_density - self._log_probability(margins))

    def measure_lapse_cost(self, coefficients: Floats) -> Floats:
        """The information about the coefficients that is lost by having to estimate the lapse rate too."""
        margins, totals = self.design @ coefficients, self.n_yes + self.n_no
        yes = np.exp(self._log_probability(margins))
        by_margin, by_lapse = yes * self.measure_slopes(margins), (0.5 - yes) / (1 - self.lapse)
        weights = totals / (yes * (1 - yes))
        shared = (weights * by_margin * by_lapse) @ self.design
        return np.outer(shared, shared) / (weights @ by_lapse**2 + RIDGE)

    def _log_probability(self, margins: Floats) -> Floats:
        if not self.lapse:
            return log_ndtr(margins)
        return np.logaddexp(np.log(self.lapse / 2), np.log1p(-self.lapse) + log_ndtr(margins))
