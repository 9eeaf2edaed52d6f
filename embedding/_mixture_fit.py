"""A mixture of maps: the model behind `AnnotatorMixture`, and the start of `MVTE`.

In map m a triplet has log odds z_m = exponent * log((exponent + far) / (exponent + near)), and probability
q_m = 1 / (1 + exp(-z_m)). That is Student's kernel on a map that is sqrt(exponent) times as large, so the exponent sets
only the tail, and the fit need not trade it against the size of the maps.

Annotator a guesses with probability `lapse`, and otherwise answers by map m with a probability proportional to

    preference[a, m] * cosh(z_m / 2) ** salience.

Salience 0 is a plain mixture. Real annotators have a positive salience: if their preferred attribute does not decide a
query, they use another. Given the map, a plain choice has likelihood q_m, and a confidence is normal around q_m with
standard deviation `noise`. A guess has likelihood 1/2 as a plain choice, and density 1 as a confidence.

The exponent, lapse, noise and salience, together called the link, are fitted with the maps. The fit minimises

    -sum(w log likelihood) + 0.1 * |X|^2 - 0.5 * sum(log preference) + normal priors on the link.

The likelihood has many poor optima, in which a map follows one attribute for some items and another for the rest.
So the fit tries starts in extra dimensions on a sample of the rows, until three of them share the lowest loss, and
finishes the best on all rows. Where answers are many, and so starts are slow, the first three usually agree.
"""

from itertools import cycle, islice

import numpy as np
from scipy.special import expit, logit, softmax

from embedding._euclidean import Euclidean
from embedding._geometry import compare_options
from embedding._kernel import score_mixture
from embedding._lifted_start import Stage, draw_points, find_start
from embedding._objective import Geometry, Prior, Ridge, TripletSum
from embedding._parameters import Parameters
from embedding._solver import FROZEN, ROUGH_TOLERANCE, Objective, Solver, scale_by_weight
from embedding._triplet_set import TripletSet
from embedding._types import Floats

_PRIOR = Ridge(0.1)
# Pseudo-counts per annotator and map, so that a few answers give no extreme preference.
_PREFERENCE_PRIOR = 0.5
# The centre and the spread of the priors on log(exponent), logit(lapse), log(noise - least noise), salience.
_LINK_CENTRE = np.array([0, logit(0.05), np.log(0.2), 0])
_LINK_SPREAD = np.array([0.5, 1, 1, 0.5])
_LEAST_NOISE = 0.03
_ROWS_PER_ITEM_AND_MAP = 150
_STAGES = [Stage(2, 60), Stage(1, 60), Stage(0, 60)]
# Sharp starts part the maps best where answers are dense, and soft ones where they are sparse.
_START_EXPONENTS = (4, 1, 2, 4)
# In many dimensions a start can overfit with an exponent in the hundreds. The loss is nearly flat there, so the final
# fit would not find its way back.
_LARGEST_START_EXPONENT = 8
# Two starts can share a poor optimum, such as the one in which all maps are alike.
_N_AGREEING = 3
# Two losses are the same within this share of what the best start gains over guessing, since weak answers leave good
# and poor optima close together. It is per map, since each further map adds optima that fit nearly as well.
_SAME_LOSS = 2e-3
_FINAL_TOLERANCE = 1e-6


class Mixture(Parameters):
    """`points` has the maps, `personal` the logits of each annotator's preferences, and `shared` the link."""

    @property
    def log_preferences(self) -> Floats:
        shifted = self.personal - self.personal.max(axis=1, keepdims=True)
        return shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))

    @property
    def exponent(self) -> float:
        return float(np.exp(self.shared[0]))

    @property
    def lapse(self) -> float:
        return float(expit(self.shared[1]))

    @property
    def noise(self) -> float:
        return _LEAST_NOISE + float(np.exp(self.shared[2]))

    @property
    def salience(self) -> float:
        return float(self.shared[3])

    def predict(self, near: Floats, far: Floats, logits: Floats) -> Floats:
        """Return the probability of each row, given its distances in each map and its annotator's logits."""
        z = compare_options(near / self.exponent, far / self.exponent, self.exponent).T
        shares = softmax(logits + self.salience * np.logaddexp(z / 2, -z / 2), axis=1)
        return 0.5 + (1 - self.lapse) * (shares * (expit(z) - 0.5)).sum(axis=1)

    def unflatten(self, flat: Floats) -> "Mixture":
        model = super().unflatten(flat)
        # A line search may try values at which the link's exponentials would overflow.
        return Mixture(model.points, model.personal, model.shared.clip(-20, 20))


def count_stages(n_starts: int) -> int:
    return n_starts * len(_STAGES) + 1


def fit_mixture(
    data: TripletSet,
    shape: tuple[int, int],
    n_starts: int,
    max_steps: int,
    solver: Solver,
    rng: np.random.Generator,
    *,
    learns_salience: bool = True,
) -> Mixture:
    """`shape` is the number of maps and of axes in each."""
    n_maps, n_axes = shape
    sample = data.sample(_ROWS_PER_ITEM_AND_MAP * n_maps, rng)
    logits = np.zeros((data.annotators.max() + 1, n_maps))

    def descend(start: Mixture, stage: Stage) -> tuple[Mixture, float]:
        # A link that adapts too early lets folded maps explain their errors away.
        learns = [not stage.extra_axes] * 3 + [False]
        return _descend(sample, start, learns, solver, stage.max_steps, ROUGH_TOLERANCE)

    results: list[tuple[Mixture, float]] = []
    for exponent in islice(cycle(_START_EXPONENTS), n_starts):
        points = draw_points((n_maps, data.n_items, n_axes), _STAGES, rng)
        link = np.array([np.log(exponent), *_LINK_CENTRE[1:]])
        results.append(find_start(Mixture(points, logits, link), _STAGES, descend))
        best, lowest = min(results, key=lambda result: result[1])
        # The loss is infinite once the callback has stopped the fit.
        same_loss = _SAME_LOSS * n_maps * max(_compute_loss_of_guessing(sample) - lowest, 0)
        if sum(loss <= lowest + same_loss for _, loss in results) >= _N_AGREEING:
            break
    best.shared[0] = min(best.shared[0], np.log(_LARGEST_START_EXPONENT))
    return _descend(data, best, [True] * 3 + [learns_salience], solver, max_steps, _FINAL_TOLERANCE)[0]


def _descend(
    data: TripletSet, start: Mixture, learns: list[bool], solver: Solver, max_steps: int, tolerance: float
) -> tuple[Mixture, float]:
    n_maps = len(start.points)
    answers = data.weigh_annotators(len(start.personal))
    scale = Parameters(
        np.broadcast_to(scale_by_weight(data.weigh_items() / n_maps), start.points.shape),
        np.broadcast_to(scale_by_weight(answers / n_maps), start.personal.shape),
        scale_by_weight(answers.sum(keepdims=True))[0] * np.where(learns, 1, FROZEN),
    )
    objective = build_mixture_objective(data, start, Euclidean(), _PRIOR, has_salience=learns[3] and n_maps > 1)
    flat, loss = solver.descend(objective, start.flatten(), scale.flatten(), max_steps, tolerance)
    return start.unflatten(flat), loss


def _compute_offset(data: TripletSet) -> float:
    """A density can pass 1. This constant keeps the loss positive, as the solver's relative tolerance needs."""
    return 3 * data.weights.sum() if len(data.confidence) else 0


def _compute_loss_of_guessing(data: TripletSet) -> float:
    is_plain = ~(data.confidence > 0) if len(data.confidence) else slice(None)
    return _compute_offset(data) + np.log(2) * data.weights[is_plain].sum()


def build_mixture_objective(
    data: TripletSet, shape: Mixture, geometry: Geometry, prior: Prior, *, has_salience: bool
) -> Objective:
    """Return the negative log-posterior and its gradient, as a function of the flattened mixture."""
    triplet_sum = TripletSum(data, geometry, len(shape.points))
    offset = _compute_offset(data)

    def objective(flat: Floats) -> tuple[float, Floats]:
        mixture = shape.unflatten(flat)
        log_shares = mixture.log_preferences
        shares = np.exp(log_shares)
        lapse, noise = mixture.lapse, mixture.noise
        link = mixture.exponent, lapse, noise, mixture.salience
        by_logits, by_link = np.zeros_like(log_shares), np.zeros(4)

        def score(block: TripletSet, near: Floats, far: Floats) -> float:
            columns = block.confidence, block.weights, block.annotators
            return score_mixture(*columns, shares, link, has_salience, near, far, by_logits, by_link)

        loss, by_maps = triplet_sum.of_maps(mixture.points, score)
        by_logits[:, 0] = -by_logits.sum(axis=1)
        penalty, by_penalty = prior(mixture.points)
        link_scores = (mixture.shared - _LINK_CENTRE) / _LINK_SPREAD
        loss += offset + penalty + link_scores @ link_scores / 2 - _PREFERENCE_PRIOR * log_shares.sum()

        by_link = by_link * [1, lapse * (1 - lapse), 1 - _LEAST_NOISE / noise, 1]
        gradient = Parameters(
            by_maps + by_penalty,
            by_logits + _PREFERENCE_PRIOR * (len(mixture.points) * shares - 1),
            by_link + link_scores / _LINK_SPREAD,
        )
        return loss, gradient.flatten()

    return objective
