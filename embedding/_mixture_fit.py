"""A mixture of maps: the model behind `AnnotatorMixture`, and the start of `MVTE`.

In map m a triplet has log odds z_m = sharpness[a] * exponent * log((exponent + far) / (exponent + near)), and
probability q_m = 1 / (1 + exp(-z_m)). That is Student's kernel on a map that is sqrt(exponent) times as large, so the
exponent sets only the tail, and the fit need not trade it against the size of the maps.

Annotator a guesses with probability lapse[a], and otherwise answers by map m with a probability proportional to

    preference[a, m] * cosh(z_m / 2) ** salience.

Salience 0 is a plain mixture. Real annotators have a positive salience: if their preferred attribute does not decide a
query, they use another. Given the map, a plain choice has likelihood q_m, and a confidence is normal around q_m with
standard deviation noise[a]. A guess has likelihood 1/2 as a plain choice, and density 1 as a confidence.

The exponent, the crowd's lapse and noise, and the salience, together called the link, are fitted with the maps. So are
each annotator's lapse, sharpness and noise; otherwise a second map would describe whoever is noisier than the rest.
The fit minimises

    -sum(w log likelihood) + 0.1 * |X|^2 - 0.5 * sum(log preference) + normal priors on the link and the annotators.

The likelihood has many poor optima, in which a map follows one attribute for some items and another for the rest.
So the fit tries starts in extra dimensions on a sample of the rows, until three of them share the lowest loss, and
finishes the best on all rows. Where answers are many, and so starts are slow, the first three usually agree.
"""

from functools import cached_property
from itertools import cycle, islice

import numpy as np
from scipy.special import expit, logit, softmax

from embedding._euclidean import Euclidean
from embedding._geometry import compare_options
from embedding._kernel import score_mixture
from embedding._lifted_start import Stage, draw_points, find_start
from embedding._objective import Geometry, Prior, Ridge, TripletSum, measure_blocks
from embedding._parameters import Parameters
from embedding._solver import FROZEN, ROUGH_TOLERANCE, Objective, Solver, project, scale_by_weight
from embedding._triplet_set import TripletSet
from embedding._types import Floats, Integers

_PRIOR = Ridge(0.1)
# Pseudo-counts per annotator and map, so that a few answers give no extreme preference.
_PREFERENCE_PRIOR = 0.5
# The centre and the spread of the priors on log(exponent), logit(lapse), log(noise - least noise), salience.
_LINK_CENTRE = np.array([0, logit(0.05), np.log(0.2), 0])
_LINK_SPREAD = np.array([0.5, 1, 1, 0.5])
_LEAST_NOISE = 0.03
# The spread of the priors on how far an annotator's lapse, sharpness and noise lie from the crowd's.
_DEVIATION_SPREAD = np.array([1.5, 0.5, 0.5])
N_DEVIATIONS = len(_DEVIATION_SPREAD)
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
    """`points` has the maps, and `shared` the link.

    `personal` has the logits of each annotator's preferences, and then how far their lapse, sharpness and noise lie
    from the crowd's, on the scales of the link.
    """

    @property
    def logits(self) -> Floats:
        return self.personal[:, :-N_DEVIATIONS]

    @cached_property
    def deviations(self) -> Floats:
        """Centred, since a crowd that grew sharper together could shrink its maps and so escape their prior."""
        return self.personal[:, -N_DEVIATIONS:] - self.personal[:, -N_DEVIATIONS:].mean(axis=0)

    @cached_property
    def log_preferences(self) -> Floats:
        shifted = self.logits - self.logits.max(axis=1, keepdims=True)
        return shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))

    @property
    def exponent(self) -> float:
        return float(np.exp(self.shared[0]))

    @property
    def lapses(self) -> Floats:
        return expit(self.shared[1] + self.deviations[:, 0])

    @property
    def sharpness(self) -> Floats:
        return 2 * expit(self.deviations[:, 1])

    @property
    def noises(self) -> Floats:
        return _LEAST_NOISE + np.exp(self.shared[2] + self.deviations[:, 2])

    @property
    def salience(self) -> float:
        return float(self.shared[3])

    def list_personal(self) -> Floats:
        """As `score_mixture` reads them."""
        return np.column_stack([np.exp(self.log_preferences), self.lapses, self.sharpness, self.noises])

    def predict(self, data: TripletSet) -> Floats:
        """Return the probability that each row holds for its annotator."""
        blocks = measure_blocks(data, Euclidean(), self.points)
        return np.concatenate([self._predict_block(near, far, block.annotators) for block, near, far in blocks])

    def _predict_block(self, near: Floats, far: Floats, annotators: Integers) -> Floats:
        z = compare_options(near / self.exponent, far / self.exponent, self.exponent).T
        z = z * self.sharpness[annotators, None]
        shares = softmax(self.logits[annotators] + self.salience * np.logaddexp(z / 2, -z / 2), axis=1)
        return 0.5 + (1 - self.lapses[annotators]) * (shares * (expit(z) - 0.5)).sum(axis=1)

    def unflatten(self, flat: Floats) -> "Mixture":
        model = super().unflatten(flat)
        # A line search may try values at which the link's exponentials would overflow.
        return Mixture(model.points, model.personal.clip(-20, 20), model.shared.clip(-20, 20))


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
    personal = np.zeros((data.annotators.max() + 1, n_maps + N_DEVIATIONS))

    def descend(start: Mixture, stage: Stage) -> tuple[Mixture, float]:
        # A link that adapts too early lets folded maps explain their errors away.
        learns = [not stage.extra_axes] * 3 + [False]
        return _descend(sample, start, learns, solver, stage.max_steps, ROUGH_TOLERANCE)

    results: list[tuple[Mixture, float]] = []
    for exponent in islice(cycle(_START_EXPONENTS), n_starts):
        points = draw_points((n_maps, data.n_items, n_axes), _STAGES, rng)
        link = np.array([np.log(exponent), *_LINK_CENTRE[1:]])
        results.append(find_start(Mixture(points, personal, link), _STAGES, descend))
        best, lowest = min(results, key=lambda result: result[1])
        # The loss is infinite once the callback has stopped the fit.
        same_loss = _SAME_LOSS * n_maps * max(_compute_loss_of_guessing(sample) - lowest, 0)
        if sum(loss <= lowest + same_loss for _, loss in results) >= _N_AGREEING:
            break
    best.shared[0] = min(best.shared[0], np.log(_LARGEST_START_EXPONENT))
    return _descend(data, best, [True] * 3 + [learns_salience], solver, max_steps, _FINAL_TOLERANCE)[0]


def narrow_mixture(data: TripletSet, wider_maps: Floats, n_axes: int, max_steps: int, solver: Solver) -> Mixture:
    """Start from maps of the same rows in more dimensions, which are as good as the stages of a lifted start.

    The link starts afresh, since it may have overfitted together with the further axes.
    """
    points = np.array([project(points, n_axes) for points in wider_maps])
    personal = np.zeros((data.annotators.max() + 1, len(points) + N_DEVIATIONS))
    return _descend(data, Mixture(points, personal, _LINK_CENTRE), [True] * 4, solver, max_steps, _FINAL_TOLERANCE)[0]


def _descend(
    data: TripletSet, start: Mixture, learns: list[bool], solver: Solver, max_steps: int, tolerance: float
) -> tuple[Mixture, float]:
    n_maps = len(start.points)
    answers = data.weigh_annotators(len(start.personal))
    scale = Parameters(
        np.broadcast_to(scale_by_weight(data.weigh_items() / n_maps), start.points.shape),
        scale_by_weight(answers / n_maps) * np.where([True] * n_maps + [learns[1]] * N_DEVIATIONS, 1, FROZEN),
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
        personal, link = mixture.list_personal(), (mixture.exponent, mixture.salience)
        shares = personal[:, :-N_DEVIATIONS]
        lapses, sharpness, noises = personal[:, -N_DEVIATIONS:].T
        by_personal, by_link = np.zeros_like(personal), np.zeros(2)

        def score(block: TripletSet, near: Floats, far: Floats) -> float:
            columns = block.confidence, block.weights, block.annotators
            return score_mixture(*columns, personal, link, has_salience, near, far, by_personal, by_link)

        loss, by_maps = triplet_sum.of_maps(mixture.points, score)
        penalty, by_penalty = prior(mixture.points)
        link_scores = (mixture.shared - _LINK_CENTRE) / _LINK_SPREAD
        deviation_scores = mixture.personal[:, -N_DEVIATIONS:] / _DEVIATION_SPREAD
        loss += offset + penalty - _PREFERENCE_PRIOR * log_shares.sum()
        loss += (link_scores @ link_scores + np.vdot(deviation_scores, deviation_scores)) / 2

        by_logits = by_personal[:, :-N_DEVIATIONS]
        by_logits[:, 0] = -by_logits.sum(axis=1)
        by_logits += _PREFERENCE_PRIOR * (len(mixture.points) * shares - 1)
        slopes = np.column_stack([lapses * (1 - lapses), 1 - sharpness / 2, 1 - _LEAST_NOISE / noises])
        by_deviations = by_personal[:, -N_DEVIATIONS:] * slopes
        by_lapse, _, by_noise = by_deviations.sum(axis=0)
        by_shared = np.array([by_link[0], by_lapse, by_noise, by_link[1]])
        by_deviations += deviation_scores / _DEVIATION_SPREAD - by_deviations.mean(axis=0)
        gradient = Parameters(
            by_maps + by_penalty, np.hstack([by_logits, by_deviations]), by_shared + link_scores / _LINK_SPREAD
        )
        return loss, gradient.flatten()

    return objective
