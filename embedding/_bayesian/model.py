"""The posterior of a map, as a function of one vector of variables whose prior is standard normal.

- Each axis is normal, and narrower than the one before by a factor whose logarithm is log-normal. Most factors are near
  1, and one large one switches off all further axes. That is how the answers choose the dimensions.
- With features, a share of each axis's variance is a linear function of them: a Gaussian process with their kernel.
- The annotators' habits vary about the crowd's, by as much as the answers show.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np

from embedding._bayesian.pairs import Kernel, Pairs, add_by_pair, find_leads
from embedding._bayesian.responses import Block, Habits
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
        placed = _Placement(variables, self.scores)
        share = float(placed.shares @ np.square(placed.points).mean(axis=0)) if self.scores.size else 0.0
        return State(placed.points, _read_kernel(variables.kernel), _Crowd(variables.habits).habits, share)

    def compute_force(self, vector: Floats) -> Floats:
        """Return the gradient of the log posterior density."""
        variables, force = self.split(vector), np.zeros_like(vector)
        placed, kernel, crowd = (
            _Placement(variables, self.scores),
            _read_kernel(variables.kernel),
            _Crowd(variables.habits),
        )
        dissimilarities = kernel.apply(self.pairs.measure(placed.points))
        by_value = np.zeros(len(self.pairs), np.float32)
        by_habit = np.zeros((3, self.n_annotators), np.float32)
        by_habits = Habits(*by_habit)
        for block in self.blocks:
            leads = find_leads(dissimilarities.values, block.compared)
            add_by_pair(block.differentiate(leads, crowd.habits, by_habits), block.compared, by_value)

        by_square, by_kernel = dissimilarities.pull_back(by_value)
        forces = self.split(force)
        placed.pull_back(self.pairs.pull_back(placed.points, by_square), forces)
        crowd.pull_back(by_habit, forces.habits)
        forces.kernel[:] = (
            by_kernel.sharpness * kernel.sharpness * LOG_SHARPNESS.deviation,
            by_kernel.power * POWER.deviation,
            by_kernel.offset * (kernel.offset - LEAST_OFFSET) * LOG_OFFSET.deviation,
        )
        return force - vector

    def differentiate_leads(self, state: State) -> list[Floats]:
        """Return, for each block, the log-likelihood's derivatives by its leads."""
        values = state.kernel.apply(self.pairs.measure(state.points)).values
        unused = Habits(*np.zeros((3, self.n_annotators), np.float32))
        return [block.differentiate(find_leads(values, block.compared), state.habits, unused) for block in self.blocks]


def _read_kernel(standard: Floats) -> Kernel:
    sharpness, power, offset = standard.tolist()
    return Kernel(
        math.exp(min(LOG_SHARPNESS(sharpness), _LARGEST_LOG)),
        # The formula divides by it.
        math.copysign(max(abs(POWER(power)), 0.002), POWER(power)),
        LEAST_OFFSET + math.exp(min(LOG_OFFSET(offset), _LARGEST_LOG)),
    )


def _read_drops(standard: Floats) -> Floats:
    return np.exp(LOG_DROP(standard[0]) + DROP_SPREAD * standard[1:])


def compute_scales(drops: Floats) -> Floats:
    scales = np.ones(len(drops), np.float32)
    # Far smaller numbers would be subnormal when squared, which processors compute slowly.
    scales[1:] = np.exp(-np.minimum(_read_drops(drops).cumsum(), _LARGEST_LOG))
    return scales


def standardise_drops(widths: Floats) -> Floats:
    """Return the likeliest variables whose scales are about in proportion to these."""
    offsets = np.log(np.maximum(-np.diff(np.log(widths)), _LEAST_DROP)) - LOG_DROP.mean
    shared = offsets.sum() / (len(offsets) + (DROP_SPREAD / LOG_DROP.deviation) ** 2)
    return np.append(shared / LOG_DROP.deviation, (offsets - shared) / DROP_SPREAD)


class _Placement:
    """The map that the variables stand for, with a root mean square radius of 1."""

    def __init__(self, variables: Variables, scores: Floats) -> None:
        self._variables, self._scores = variables, scores
        axes = variables.own
        if scores.size:
            self.shares = 1 / (1 + np.exp(-LOGIT_SHARE(variables.shares[0]) - SHARE_SPREAD * variables.shares[1:]))
            self._own_part = np.sqrt(1 - self.shares) * variables.own
            self._predicted_part = np.sqrt(self.shares) * (scores @ variables.slopes)
            axes = self._own_part + self._predicted_part
        scales = compute_scales(variables.drops)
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


class _Crowd:
    """The annotators' habits that the variables stand for."""

    def __init__(self, standard: Floats) -> None:
        means = HABIT_MEANS[:, :1] + HABIT_MEANS[:, 1:] * standard[:, :1]
        spreads = np.exp(HABIT_SPREADS[:, :1] + HABIT_SPREADS[:, 1:] * standard[:, 1:2])
        # One person is the whole crowd.
        self._spreads = spreads * (standard.shape[1] > 3)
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
