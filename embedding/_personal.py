"""t-STE with weights on the axes for each annotator, as in INDSCAL (Carroll and Chang, 1970).

Annotator p sees the squared distance sum(exp(u[p, k]) * (x[i, k] - x[j, k]) ** 2) over the axes k. The fit minimises

    t-STE's objective + shrinkage * |U - S|^2 + 0.3 * |S|^2 + 10 * |M|^2

where S and M have the shape of U, and hold each annotator's and each axis's mean log weight,
so that someone with few answers stays near the crowd, whose weights are 1.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, log_expit

from embedding._estimator import TripletEstimator, find_annotators
from embedding._objective import Loss, build_objective
from embedding._single_map import Fitted
from embedding._solver import FINE_TOLERANCE, Callback, Solver, Steps, on_one_thread, scale_by_weight
from embedding._triplet_set import TripletSet
from embedding._tste import TSTE
from embedding._types import Floats, Seed
from embedding._validation import check_integer, check_number, check_optional_annotators
from embedding._weighted import WeightedEuclidean
from embedding.metrics import group_by_query, split_by_query

# From people who are all but alike to people who each have their own weights.
_SHRINKAGES = (100.0, 10.0, 3.0, 1.0, 0.3, 0.1)
# Otherwise the map would evade its own penalty by shrinking while everyone's weights grow.
_MEAN_PULL = 10
# The size of someone's map says only how consistent they are, in which any crowd differs.
_SIZE_PULL = 0.3
_VALIDATION_SHARE = 0.2
_MIN_VALIDATION_ROWS = 100
# Weights must beat the common map by this many standard errors, so that they cost nothing where people are alike.
_MIN_EVIDENCE = 2


@dataclass(frozen=True)
class WeightPrior:
    n_items: int
    penalty: float
    shrinkage: float

    def __call__(self, points: Floats) -> tuple[float, Floats]:
        items, people = points[: self.n_items], points[self.n_items :]
        sizes = people.mean(axis=1, keepdims=True)
        on_people = self.shrinkage * (people - sizes) + _SIZE_PULL * sizes + _MEAN_PULL * people.mean(axis=0)
        pulls = np.vstack([self.penalty * items, on_people])
        return float(np.vdot(pulls, points)), 2 * pulls


class PersonalWeights(TripletEstimator):
    """One shared map, and a weight on each of its axes for each annotator.

    Parameters
    ----------
    n_components, n_items, max_iter, callback, random_state
        As for `TSPTE`.
    shrinkage : float, optional
        Weight of the L2 penalty on the differences between an annotator's log weights. By default, the likelihood of a
        held-out fifth of the queries chooses it. If weights do not clearly raise that, they stay at 1, as in t-STE.
        They differ between a person's axes only if that clearly beats one weight for each person.

    Attributes
    ----------
    embedding_ : array of shape (n_items, n_components)
        Centred, with the widest axis first. It must not be rotated, since the weights are on its axes.
    annotators_ : array of shape (n_annotators,)
        The ids, sorted.
    weights_ : array of shape (n_annotators, n_components)
        Annotator p's own map is `embedding_ * np.sqrt(weights_[p])`.
    shrinkage_ : float or None
        None if the weights stayed at 1.
    groups_, n_iter_, converged_, is_gaussian_
        As for `TSTE`.

    References
    ----------
    J. Douglas Carroll and Jih-Jie Chang (1970). Analysis of individual differences in multidimensional scaling via an
    N-way generalization of "Eckart-Young" decomposition. Psychometrika 35, 283-319.

    Examples
    --------
    >>> from embedding import designs, simulation
    >>> truth = np.random.default_rng(0).normal(size=(15, 2))
    >>> queries = designs.balanced_random(15, 600, 0)
    >>> triplets = np.concatenate([simulation.answer_queries(truth * own, queries)[0] for own in ([3, 1], [1, 3])])
    >>> model = PersonalWeights(random_state=0).fit(triplets, annotators=np.repeat([0, 1], 600))
    >>> sorted(model.weights_.argmax(axis=1).tolist())
    [0, 1]
    """

    def __init__(
        self,
        n_components: int = 2,
        *,
        n_items: int | None = None,
        shrinkage: float | None = None,
        max_iter: int = 500,
        callback: Callback | None = None,
        random_state: Seed = None,
    ) -> None:
        self.n_components = n_components
        self.n_items = n_items
        self.shrinkage = shrinkage
        self.max_iter = max_iter
        self.callback = callback
        self.random_state = random_state

    @on_one_thread
    def fit(
        self,
        triplets: ArrayLike,
        confidence: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        *,
        annotators: ArrayLike | None = None,
    ) -> Self:
        """Fit triplets of shape (n, 3), with an annotator's id for each. `confidence` serves only to leave out ties."""
        data = TripletSet.check(triplets, self.n_items, sample_weight).drop_ties(confidence)
        self.annotators_, people = check_optional_annotators(annotators, len(data.rows))
        data, steps = replace(data, annotators=people), Steps(self.callback)
        check_integer("n_components", self.n_components, 1, data.n_items)
        rng = np.random.default_rng(self.random_state)
        common = self._make_common_map(data, steps.take(0.1), rng).fit(data.rows, sample_weight=data.weights)
        self._loss, self.is_gaussian_ = common._loss, common.is_gaussian_
        self.groups_, self.n_iter_, self.converged_ = common.groups_, common.n_iter_, common.converged_
        if self.shrinkage is None:
            self.shrinkage_ = self._choose_shrinkage(data, Steps(steps.take(0.7)), rng)
        else:
            self.shrinkage_ = check_number("shrinkage", self.shrinkage, 1e-3, 1e6)

        points, solver = self._add_people(common.embedding_), Solver(steps.take(1), 1)
        if self.shrinkage_ is not None:
            prior = WeightPrior(data.n_items, common._get_penalty(), self.shrinkage_)
            points = self._descend(data, self._loss, prior, points, solver)
            self.n_iter_, self.converged_ = solver.n_steps, solver.has_converged
        solver.finish()
        order = np.argsort(-points[: data.n_items].var(axis=0), kind="stable")
        self.embedding_, self.weights_ = points[: data.n_items, order], np.exp(points[data.n_items :, order])
        self.embedding_[self.groups_ >= 0] -= self.embedding_[self.groups_ >= 0].mean(axis=0)
        return self

    def predict_proba(self, triplets: ArrayLike, annotators: ArrayLike | None = None) -> Floats:
        """Return the probability that each row's annotator agrees with it, shape (n,). Unknown ids get weights of 1."""
        self._check_is_fitted()
        data = TripletSet.for_prediction(triplets, len(self.embedding_))
        people = 1 + find_annotators(annotators, len(data.rows), self.annotators_)
        points = np.vstack([self.embedding_, np.zeros(self.embedding_.shape[1]), np.log(self.weights_)])
        fitted = Fitted(points, self._loss, WeightedEuclidean(data.n_items))
        return expit(fitted.compute_log_odds(replace(data, annotators=people.astype(np.int32))))

    def _make_common_map(self, data: TripletSet, callback: Callback, rng: np.random.Generator) -> TSTE:
        return TSTE(
            self.n_components, n_items=data.n_items, max_iter=self.max_iter, callback=callback, random_state=rng
        )

    def _add_people(self, points: Floats) -> Floats:
        return np.vstack([points, np.zeros((len(self.annotators_), points.shape[1]))])

    def _descend(self, data: TripletSet, loss: Loss, prior: WeightPrior, start: Floats, solver: Solver) -> Floats:
        stiffness = np.append(data.weigh_items(), data.weigh_annotators(len(self.annotators_)) + 20 * prior.shrinkage)
        objective = build_objective(data, loss, WeightedEuclidean(data.n_items), prior)
        return solver.descend(objective, start, scale_by_weight(stiffness), self.max_iter, FINE_TOLERANCE)[0]

    def _choose_shrinkage(self, data: TripletSet, steps: Steps, rng: np.random.Generator) -> float | None:
        is_test = split_by_query(data.rows, _VALIDATION_SHARE, rng)
        train, test = (data.select(np.flatnonzero(part & (data.weights > 0))) for part in (~is_test, is_test))
        if len(self.annotators_) < 2 or min(len(train.rows), len(test.rows)) < _MIN_VALIDATION_ROWS:
            return None
        common = self._make_common_map(train, steps.take(0.15), rng)
        fitted, _ = common._fit_map(train, None, None, common.callback, rng)
        start, loss = self._add_people(fitted.points), fitted.loss

        def validate(points: Floats) -> Floats:
            log_odds = Fitted(points, loss, WeightedEuclidean(data.n_items)).compute_log_odds(test)
            return test.weights * log_expit(log_odds)

        baseline, gains, solver = validate(start), {}, Solver(steps.take(1), len(_SHRINKAGES))
        for shrinkage in _SHRINKAGES:
            prior = WeightPrior(data.n_items, common._get_penalty(), shrinkage)
            gains[shrinkage] = validate(self._descend(train, loss, prior, start, solver)) - baseline
        best = max(gains, key=lambda shrinkage: gains[shrinkage].sum())
        # A simpler explanation than weights on single axes is that some people are noisier. It needs only their sizes.
        sizes_only = _SHRINKAGES[0]
        if _is_clear(gains[best], test) and _is_clear(gains[best] - gains[sizes_only], test):
            return best
        return sizes_only if _is_clear(gains[sizes_only], test) else None


def _is_clear(gains: Floats, test: TripletSet) -> bool:
    # Rows on the same three items are not independent.
    by_query = np.bincount(group_by_query(test.rows), gains)
    return bool(by_query.sum() > _MIN_EVIDENCE * by_query.std() * len(by_query) ** 0.5)
