"""One map, and how each annotator turns it into answers: the model behind `AnnotatorReliability`.

The map favours a triplet's closer option by f = 2 q - 1, with q as in t-SPTE but a fitted exponent. Annotator a forms
the latent judgement

    y = (signal[a] * f + logistic noise) / precision[a]

and moves the slider, which runs from -1 to 1 here, to the step nearest y. So an answer says only that y lies between
two bounds. At the slider's end there is no upper bound, and a plain choice says no more than that y > 0.

The precision is sqrt(signal^2 / 4 + pi^2 / 3) / spread, where the spread is the typical size of the annotator's
answers. A guesser has a typical spread but no signal, so the priors treat signal and spread as independent. Both are
centred on fitted values for the whole crowd. The log spread has a normal prior. The squared signal has a gamma prior,
which allows very low values but not very high ones; otherwise a sparse map would bend to fit one annotator exactly.

For N items in D dimensions and weights w that sum to W, the fit minimises

    -W / (W + 2 N D) * sum(w log(P(y is between its bounds) + 0.0003)) + 0.2 * exponent * |X|^2 - log priors.
"""

import numpy as np

from embedding._euclidean import Euclidean
from embedding._kernel import score_reliability
from embedding._lifted_start import ROWS_PER_ITEM, Stage, draw_points, find_start
from embedding._objective import Geometry, Prior, Ridge, TripletSum
from embedding._parameters import Parameters
from embedding._solver import FINE_TOLERANCE, FROZEN, ROUGH_TOLERANCE, Objective, Solver, scale_by_weight
from embedding._triplet_set import TripletSet
from embedding._types import Floats

NOISE_VARIANCE = np.pi**2 / 3
STAGES = [Stage(extra_axes=6, max_steps=30), Stage(extra_axes=2, max_steps=30), Stage(extra_axes=1, max_steps=20)]
_PRIOR = Ridge(0.2)
_HALF_STEP = 0.1
# The chance of a slip onto any one step, which keeps a single wild answer from bending the map.
_LAPSE = 3e-4
# The mean of f^2 over random queries in a usual map.
_USUAL_SQUARED_F = 0.25
# The centre and the spread of the priors on the logarithms of the crowd's signal and spread, and of the exponent.
_CROWD_CENTRE = np.log([5, 0.55, 1])
_CROWD_SPREAD = np.array([0.3, 1, 0.2])
# The shape of the gamma prior on a squared signal, and the deviation of the normal prior on a log spread.
_SIGNAL_SHAPE = 3
_SPREAD_DEVIATION = 0.4


class Reliability(Parameters):
    """`shared` has the logarithms of the crowd's signal and spread, and of the exponent.

    `personal` says how far each annotator's log signal and log spread lie from the crowd's.
    """

    @property
    def exponent(self) -> float:
        return float(np.exp(self.shared[2]))

    @property
    def signals(self) -> Floats:
        return np.exp(self.shared[0] + self.personal[:, 0])

    @property
    def precisions(self) -> Floats:
        variances = _USUAL_SQUARED_F * self.signals**2 + NOISE_VARIANCE
        return np.sqrt(variances) / np.exp(self.shared[1] + self.personal[:, 1])

    def unflatten(self, flat: Floats) -> "Reliability":
        model = super().unflatten(flat)
        # A line search may try values at which the exponentials would overflow.
        return Reliability(model.points, model.personal.clip(-9, 9), model.shared.clip(-9, 9))


def fit_reliability(
    data: TripletSet, n_axes: int, max_steps: int, solver: Solver, rng: np.random.Generator
) -> Reliability:
    """`data.confidence` is NaN for a plain choice, or empty."""
    sample = data.sample(ROWS_PER_ITEM, rng)

    def descend(start: Reliability, stage: Stage) -> tuple[Reliability, float]:
        # With extra dimensions a map would explain all noise away.
        return _descend(sample, start, solver, stage.max_steps, ROUGH_TOLERANCE, learns_crowd=False)

    points = draw_points((data.n_items, n_axes), STAGES, rng)
    start, _ = find_start(Reliability(points, np.zeros((data.annotators.max() + 1, 2)), _CROWD_CENTRE), STAGES, descend)
    return _descend(data, start, solver, max_steps, FINE_TOLERANCE, learns_crowd=True)[0]


def _descend(
    data: TripletSet, start: Reliability, solver: Solver, max_steps: int, tolerance: float, *, learns_crowd: bool
) -> tuple[Reliability, float]:
    answers = data.weigh_annotators(len(start.personal))
    scale = Parameters(
        np.broadcast_to(scale_by_weight(data.weigh_items()), start.points.shape),
        np.broadcast_to(scale_by_weight(answers), start.personal.shape) / 2,
        np.full(3, scale_by_weight(answers.sum(keepdims=True))[0, 0] / 2 * (1 if learns_crowd else FROZEN)),
    )
    objective = build_reliability_objective(data, start, Euclidean(), _PRIOR)
    flat, loss = solver.descend(objective, start.flatten(), scale.flatten(), max_steps, tolerance)
    return start.unflatten(flat), loss


def build_reliability_objective(data: TripletSet, shape: Reliability, geometry: Geometry, prior: Prior) -> Objective:
    """Return the negative log-posterior and its gradient, as a function of the flattened model."""
    triplet_sum = TripletSum(data, geometry)
    # As in t-SPTE: a map can absorb part of the noise, especially with few answers per coordinate.
    discount = 1 / (1 + 2 * shape.points.size / data.weights.sum())

    def objective(flat: Floats) -> tuple[float, Floats]:
        model = shape.unflatten(flat)
        likelihood, by_likelihood = _compute_negative_log_likelihood(model, triplet_sum)
        penalty, by_penalty = _compute_negative_log_prior(model, prior)
        return discount * likelihood + penalty, discount * by_likelihood.flatten() + by_penalty.flatten()

    return objective


def _compute_negative_log_likelihood(model: Reliability, triplet_sum: TripletSum) -> tuple[float, Parameters]:
    signals, link = model.signals, (model.exponent, _LAPSE, _HALF_STEP)
    personal = np.column_stack([signals, model.precisions])
    by_logs, by_log_exponent = np.zeros_like(personal), np.zeros(1)

    def score(block: TripletSet, near: Floats, far: Floats) -> float:
        columns = block.confidence, block.weights, block.annotators
        return score_reliability(*columns, personal, link, near, far, by_logs, by_log_exponent)

    loss, by_points = triplet_sum.of_map(model.points, score)
    explained = 1 / (1 + NOISE_VARIANCE / (_USUAL_SQUARED_F * signals**2))
    by_personal = np.column_stack([by_logs[:, 0] + explained * by_logs[:, 1], -by_logs[:, 1]])
    return loss, Parameters(by_points, by_personal, np.append(by_personal.sum(axis=0), by_log_exponent))


def _compute_negative_log_prior(model: Reliability, prior: Prior) -> tuple[float, Parameters]:
    # A smaller map with a larger exponent predicts the same, so the penalty counts both.
    penalty, by_points = prior(model.points)
    penalty, by_points = model.exponent * penalty, model.exponent * by_points
    crowd_scores = (model.shared - _CROWD_CENTRE) / _CROWD_SPREAD
    log_squared_signals, spread_scores = 2 * model.personal[:, 0], model.personal[:, 1] / _SPREAD_DEVIATION
    of_signals = _SIGNAL_SHAPE * (np.expm1(log_squared_signals) - log_squared_signals).sum()
    by_personal = np.column_stack(
        [2 * _SIGNAL_SHAPE * np.expm1(log_squared_signals), spread_scores / _SPREAD_DEVIATION]
    )
    value = penalty + of_signals + (crowd_scores @ crowd_scores + spread_scores @ spread_scores) / 2
    return value, Parameters(by_points, by_personal, crowd_scores / _CROWD_SPREAD + [0, 0, penalty])
