"""What the variables of the posterior stand for. Each is standard normal before the answers are seen.

- Each axis is normal, and narrower than the one before by a factor whose logarithm is log-normal. Most factors are near
  1, and one large one switches off all further axes. That is how the answers choose the dimensions.
- With features, a share of each axis's variance is a linear function of them: a Gaussian process with their kernel.
- The annotators' habits vary about the crowd's, by as much as the answers show.

Each `pull_back` turns derivatives by what the variables stand for into derivatives by the variables.
"""

import math
from typing import NamedTuple, TypeVar

import numpy as np
from scipy.special import expit

from embedding._bayesian.pairs import Kernel
from embedding._bayesian.responses import Habits
from embedding._types import Floats

Number = TypeVar("Number", float, Floats)


class Normal(NamedTuple):
    mean: float
    deviation: float

    def __call__(self, standard: Number) -> Number:
        return self.mean + self.deviation * standard


LOG_DROP = Normal(-2.1, 1.2)
DROP_SPREAD = 1.2
LOG_SHARPNESS = Normal(math.log(2), 1.0)
POWER = Normal(0.3, 0.35)
LOG_OFFSET = Normal(math.log(0.2), 1.2)
LOGIT_SHARE = Normal(1.0, 2.0)
SHARE_SPREAD = 1.0
# For the logit of the lapse, and the logarithms of boldness and noise: the crowd's mean, and its log deviation.
HABIT_MEANS = np.array([[-3.0, 1.5], [0.0, 0.4], [-1.8, 1.0]], np.float32)
HABIT_SPREADS = np.array([[0.3, 0.7], [-1.5, 0.7], [-1.5, 0.7]], np.float32)
# These keep exact answers from making the posterior too steep to sample. The noise is that of rounding to a step.
LEAST_OFFSET = 0.02
LEAST_NOISE = 0.03
_LARGEST_LOG = 9
_LEAST_DROP = 0.03


class Variables(NamedTuple):
    """Views of the parts of the vector."""

    # Of shapes (n_items, n_axes) and (n_feature_components, n_axes).
    own: Floats
    slopes: Floats
    # From one axis to the next: for all, and then for each.
    drops: Floats
    # The features' share: for all axes, and then for each.
    shares: Floats
    kernel: Floats
    # A row for each habit: the crowd's mean, its spread, and then each annotator's.
    habits: Floats


class Layout:
    """The map, with a root mean square radius of 1."""

    def __init__(self, variables: Variables, scores: Floats) -> None:
        self._variables, self._scores = variables, scores
        axes = variables.own
        if scores.size:
            self.shares = expit(LOGIT_SHARE(variables.shares[0]) + SHARE_SPREAD * variables.shares[1:])
            self._own_part = np.sqrt(1 - self.shares) * variables.own
            self._predicted_part = np.sqrt(self.shares) * (scores @ variables.slopes)
            axes = self._own_part + self._predicted_part
        scales = _compute_scales(variables.drops)
        unscaled = axes * scales
        radius = math.sqrt(float(np.vdot(unscaled, unscaled)) / len(axes))
        self.points, self._scales = unscaled / radius, scales / radius

    def pull_back(self, by_point: Floats, forces: Variables) -> None:
        points = self.points
        by_point -= float(np.vdot(by_point, points)) / len(points) * points
        by_log_scale = np.einsum("ia,ia->a", by_point, points)
        by_log_drop = -by_log_scale[:0:-1].cumsum()[::-1] * _read_drops(self._variables.drops)
        forces.drops[0] = by_log_drop.sum() * LOG_DROP.deviation
        forces.drops[1:] = by_log_drop * DROP_SPREAD
        by_axis = by_point * self._scales
        if not self._scores.size:
            forces.own[:] = by_axis
            return
        shares = self.shares
        forces.own[:] = by_axis * np.sqrt(1 - shares)
        forces.slopes[:] = self._scores.T @ by_axis * np.sqrt(shares)
        by_logit = np.einsum("ia,ia->a", by_axis, (1 - shares) * self._predicted_part - shares * self._own_part) / 2
        forces.shares[0] = by_logit.sum() * LOGIT_SHARE.deviation
        forces.shares[1:] = by_logit * SHARE_SPREAD


def express_map(points: Floats, scores: Floats, variables: Variables) -> None:
    """Set the variables of a layout to the likeliest that stand for this map, whose axes fall in width."""
    widths = np.maximum(points.std(axis=0), 1e-4)
    offsets = np.log(np.maximum(-np.diff(np.log(widths)), _LEAST_DROP)) - LOG_DROP.mean
    shared = offsets.sum() / (len(offsets) + (DROP_SPREAD / LOG_DROP.deviation) ** 2)
    variables.drops[:] = np.append(shared / LOG_DROP.deviation, (offsets - shared) / DROP_SPREAD)
    scales = _compute_scales(variables.drops)
    variables.own[:] = axes = points / (widths[0] * scales)
    if not scores.size:
        return

    variances, along_scores = np.square(scores).sum(axis=0)[:, None], scores.T @ axes

    def measure_cost(standard: float) -> float:
        """Twice the negative log posterior of a share, in which the wide axes count most."""
        share = expit(LOGIT_SHARE(standard))
        gains = share * variances / (1 - share)
        explained = (along_scores**2 * share / (1 - share) / (1 + gains)).sum(axis=0)
        unexplained = np.maximum(np.square(axes).sum(axis=0) - explained, 1e-9)
        return float((len(axes) * np.log(unexplained) + np.log1p(gains).sum()) @ scales**2) + standard**2

    variables.shares[0] = best = min(np.linspace(-3, 3, 25), key=measure_cost)
    share = expit(LOGIT_SHARE(best))
    variables.slopes[:] = share**0.5 * along_scores / (share * variances + 1 - share)
    variables.own[:] = (axes - share**0.5 * scores @ variables.slopes) / (1 - share) ** 0.5


def _read_drops(standard: Floats) -> Floats:
    return np.exp(LOG_DROP(standard[0]) + DROP_SPREAD * standard[1:])


def _compute_scales(drops: Floats) -> Floats:
    scales = np.ones_like(drops)
    # Far smaller numbers would be subnormal when squared, which processors compute slowly.
    scales[1:] = np.exp(-np.minimum(_read_drops(drops).cumsum(), _LARGEST_LOG))
    return scales


class Crowd:
    """The annotators' habits."""

    def __init__(self, standard: Floats, is_uniform: bool) -> None:
        means = HABIT_MEANS[:, :1] + HABIT_MEANS[:, 1:] * standard[:, :1]
        spreads = np.exp(HABIT_SPREADS[:, :1] + HABIT_SPREADS[:, 1:] * standard[:, 1:2])
        # One person is the whole crowd.
        self._spreads = spreads * (standard.shape[1] > 3 and not is_uniform)
        self._deviations = self._spreads * standard[:, 2:]
        self._raised = np.exp(np.clip(means + self._deviations, -_LARGEST_LOG, _LARGEST_LOG))
        odds, boldness, noise = self._raised
        self.habits = Habits(odds / (1 + odds), boldness, LEAST_NOISE + noise)

    def pull_back(self, by_habit: Floats, forces: Floats) -> None:
        by_log = by_habit * self._raised
        by_log[0] *= np.square(1 - self.habits.lapse)
        forces[:, 0] = by_log.sum(axis=1) * HABIT_MEANS[:, 1]
        forces[:, 1] = (by_log * self._deviations).sum(axis=1) * HABIT_SPREADS[:, 1]
        forces[:, 2:] = by_log * self._spreads


def read_kernel(standard: Floats) -> Kernel:
    sharpness, power, offset = standard.tolist()
    return Kernel(
        math.exp(min(LOG_SHARPNESS(sharpness), _LARGEST_LOG)),
        # The formula divides by it.
        math.copysign(max(abs(POWER(power)), 0.002), POWER(power)),
        LEAST_OFFSET + math.exp(min(LOG_OFFSET(offset), _LARGEST_LOG)),
    )


def pull_back_kernel(kernel: Kernel, by_kernel: Kernel, forces: Floats) -> None:
    forces[0] = by_kernel.sharpness * kernel.sharpness * LOG_SHARPNESS.deviation
    forces[1] = by_kernel.power * POWER.deviation
    forces[2] = by_kernel.offset * (kernel.offset - LEAST_OFFSET) * LOG_OFFSET.deviation
