from dataclasses import replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from embedding._estimator import TripletEstimator, find_annotators
from embedding._euclidean import Euclidean
from embedding._geometry import compare_options
from embedding._objective import measure_blocks
from embedding._reliability_fit import NOISE_VARIANCE, STAGES, fit_reliability
from embedding._solver import Callback, Solver, on_one_thread, orient
from embedding._triplet_set import TripletSet
from embedding._types import Floats, Seed
from embedding._validation import check_integer, check_optional_annotators, check_optional_confidence


class AnnotatorReliability(TripletEstimator):
    """One map from single answers, and how reliable and how bold each annotator is.

    Reliable annotators get more weight, each annotator has their own scale for the slider, and an answer at the end of
    the slider means "at least this sure".

    Parameters
    ----------
    n_components, n_items, max_iter, callback, random_state
        As for `TSPTE`.

    Attributes
    ----------
    embedding_ : array of shape (n_items, n_components)
    annotators_ : array of shape (n_annotators,)
        The ids, sorted.
    reliability_ : array of shape (n_annotators,)
        The correlation between the map and each annotator's latent judgement, from 0 for a guesser to 1. It stays near
        the typical value for someone with few answers, and is 0 for someone who only gave ties.
    boldness_ : array of shape (n_annotators,)
        How far each annotator moves the slider, where 1 is typical. NaN for someone who made only plain choices.
    groups_, n_iter_, converged_
        As for `TSPTE`.

    Examples
    --------
    >>> from embedding import designs, simulation
    >>> truth = np.random.default_rng(0).normal(size=(15, 2))
    >>> queries = np.split(designs.balanced_random(15, 900, 0), 3)
    >>> answers = [
    ...     simulation.answer_queries(truth, own, noise=0.1, guessing=share, slider=True, random_state=0)
    ...     for own, share in zip(queries, [0, 0, 1])
    ... ]
    >>> triplets, confidence = map(np.concatenate, zip(*answers))
    >>> model = AnnotatorReliability(random_state=0).fit(triplets, confidence, annotators=np.repeat([0, 1, 2], 300))
    >>> (model.reliability_ > 0.5).tolist()
    [True, True, False]
    """

    def __init__(
        self,
        n_components: int = 2,
        *,
        n_items: int | None = None,
        max_iter: int = 500,
        callback: Callback | None = None,
        random_state: Seed = None,
    ) -> None:
        self.n_components = n_components
        self.n_items = n_items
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
        """Fit triplets of shape (n, 3). `confidence` and `annotators` are as for `AnnotatorMixture`."""
        data = TripletSet.check(triplets, self.n_items, sample_weight)
        n_rows = len(data.rows)
        ids, positions = check_optional_annotators(annotators, n_rows)
        values = check_optional_confidence(confidence, n_rows)
        # A column of ones says no more than the choices do.
        values = values if (values < 1).any() else np.full(n_rows, np.nan)
        data = replace(data, confidence=values, annotators=positions)
        n_axes = check_integer("n_components", self.n_components, 1, data.n_items)
        max_steps = check_integer("max_iter", self.max_iter, 1)
        groups = data.report_groups()
        solver = Solver(self.callback, len(STAGES) + 1)
        fitted = fit_reliability(data, n_axes, max_steps, solver, np.random.default_rng(self.random_state))
        solver.finish()

        self.embedding_, self.annotators_ = orient(fitted.points, groups), ids
        # The last signal is for unknown annotators.
        self._exponent, self._signals = fitted.exponent, np.append(fitted.signals, np.exp(fitted.shared[0]))
        explained = np.average(self._compute_f(data) ** 2, weights=data.weights) * fitted.signals**2
        # To the model, someone who never leaves the centre is merely timid.
        took_a_side = np.bincount(positions, data.weights * (values != 0.5)) > 0
        self.reliability_ = np.sqrt(explained / (explained + NOISE_VARIANCE)) * took_a_side
        used_slider = np.bincount(positions, data.weights * ~np.isnan(values)) > 0
        self.boldness_ = np.where(used_slider, np.exp(fitted.personal[:, 1]), np.nan)
        self.groups_, self.n_iter_, self.converged_ = groups, solver.n_steps, solver.has_converged
        return self

    def predict_proba(self, triplets: ArrayLike, annotators: ArrayLike | None = None) -> Floats:
        """Return the probability that each row's annotator agrees with it, shape (n,). Unknown ids count as typical."""
        self._check_is_fitted()
        data = TripletSet.for_prediction(triplets, len(self.embedding_))
        people = find_annotators(annotators, len(data.rows), self.annotators_)
        return expit(self._signals[people] * self._compute_f(data))

    def _compute_f(self, data: TripletSet) -> Floats:
        """Return how far the map favours each row's closer option, from -1 to 1."""
        blocks = measure_blocks(data, Euclidean(), self.embedding_[None])
        return np.concatenate(
            [np.tanh(compare_options(near[0], far[0], self._exponent) / 2) for _, near, far in blocks]
        )
