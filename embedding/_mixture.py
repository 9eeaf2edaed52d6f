from dataclasses import replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from embedding._estimator import TripletEstimator, find_annotators
from embedding._mixture_fit import N_DEVIATIONS, Mixture, count_stages, fit_mixture, narrow_mixture
from embedding._solver import Callback, Solver, on_one_thread, orient
from embedding._supported_axes import N_TEST_STARTS, count_supported_axes, list_sizes_to_test, pad_axes
from embedding._triplet_set import TripletSet
from embedding._types import Floats, Seed
from embedding._validation import check_confidence, check_integer, check_optional_annotators

# The most steps of a fit that only tests a number of dimensions.
_TEST_STEPS = 100


class AnnotatorMixture(TripletEstimator):
    """Several maps, and each annotator's preferences among them.

    For each answer, an annotator picks a map by their own preferences, and by how clearly each map decides the query.
    Annotators also differ in how often they guess, and in how sharply they follow a map.

    Parameters
    ----------
    n_maps : int
    n_components : int
        Dimensions of each map. Beyond two, those that do not help to predict held-out answers stay at 0.
    n_init : int
        The most random starts. They end once three have reached the lowest loss, and the best is kept.
    n_items, max_iter, callback, random_state
        As for `TSPTE`.

    Attributes
    ----------
    embeddings_ : array of shape (n_maps, n_items, n_components)
        The most used map first.
    annotators_ : array of shape (n_annotators,)
        The ids, sorted.
    preferences_ : array of shape (n_annotators, n_maps)
        In the order of `annotators_`. Each row sums to 1.
    groups_, n_iter_, converged_
        As for `TSPTE`.

    Examples
    --------
    >>> from embedding import designs, simulation
    >>> maps = np.random.default_rng(0).normal(size=(2, 15, 2))
    >>> queries = designs.balanced_random(15, 1200, 0)
    >>> triplets, ids = simulation.answer_by_preference(maps, queries, [[1, 0], [1, 0], [0, 1]], random_state=0)
    >>> AnnotatorMixture(random_state=0).fit(triplets, annotators=ids).preferences_.round(1)
    array([[1., 0.],
           [1., 0.],
           [0., 1.]])
    """

    _mixture: Mixture

    def __init__(
        self,
        n_maps: int = 2,
        n_components: int = 2,
        *,
        n_items: int | None = None,
        n_init: int = 10,
        max_iter: int = 300,
        callback: Callback | None = None,
        random_state: Seed = None,
    ) -> None:
        self.n_maps = n_maps
        self.n_components = n_components
        self.n_items = n_items
        self.n_init = n_init
        self.max_iter = max_iter
        self.callback = callback
        self.random_state = random_state

    def fit(
        self,
        triplets: ArrayLike,
        confidence: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        *,
        annotators: ArrayLike | None = None,
    ) -> Self:
        """Fit triplets of shape (n, 3).

        `confidence` may be NaN in some rows, which are then plain choices. `annotators` holds one id per row, as
        numbers or text; without it, all rows count as one annotator's.
        """
        return self._fit(triplets, confidence, sample_weight, annotators, uses_all_axes=False)

    @on_one_thread
    def _fit(
        self,
        triplets: ArrayLike,
        confidence: ArrayLike | None,
        sample_weight: ArrayLike | None,
        annotators: ArrayLike | None,
        *,
        uses_all_axes: bool,
        wider: Self | None = None,
    ) -> Self:
        """The last two are for callers that compare dimensions themselves. `wider` is a fit to start from."""
        data = TripletSet.check(triplets, self.n_items, sample_weight)
        n_rows = len(data.rows)
        ids, positions = check_optional_annotators(annotators, n_rows)
        data = replace(data, annotators=positions)
        if confidence is not None:
            values = check_confidence(confidence, n_rows, allow_missing=True)
            # A column of ones says no more than the choices do.
            data = replace(data, confidence=np.nan_to_num(values)) if (values < 1).any() else data
        shape = (
            check_integer("n_maps", self.n_maps, 1),
            check_integer("n_components", self.n_components, 1, data.n_items),
        )
        n_starts, max_steps = check_integer("n_init", self.n_init, 1), check_integer("max_iter", self.max_iter, 1)
        groups = data.report_groups()
        n_tests = 0 if uses_all_axes else len(list_sizes_to_test(data, shape))
        solver = Solver(self.callback, n_tests * count_stages(N_TEST_STARTS) + count_stages(0 if wider else n_starts))

        def predict(train: TripletSet, test: TripletSet, n_axes: int, rng: np.random.Generator) -> Floats:
            return fit_mixture(train, (shape[0], n_axes), N_TEST_STARTS, _TEST_STEPS, solver, rng).predict(test)

        rng = np.random.default_rng(self.random_state)
        n_axes = count_supported_axes(predict, data, shape, rng) if n_tests else shape[1]
        if wider:
            fitted = narrow_mixture(data, wider._mixture.points, n_axes, max_steps, solver)
        else:
            fitted = fit_mixture(data, (shape[0], n_axes), n_starts, max_steps, solver, rng)
        solver.finish()

        preferences = np.exp(fitted.log_preferences)
        usage = np.bincount(positions, data.weights) @ preferences
        order = np.argsort(-usage, kind="stable")
        maps = np.array([orient(points, groups) for points in fitted.points[order]])
        self.embeddings_ = pad_axes(maps / fitted.exponent**0.5, shape[1])
        # The last row is for unknown annotators.
        logits = np.vstack([fitted.logits, np.log(usage)])[:, order]
        deviations = np.vstack([fitted.deviations, np.zeros(N_DEVIATIONS)])
        self._mixture = replace(fitted, points=maps, personal=np.hstack([logits, deviations]))
        self.annotators_, self.preferences_ = ids, preferences[:, order]
        self.groups_, self.n_iter_, self.converged_ = groups, solver.n_steps, solver.has_converged
        return self

    def predict_proba(self, triplets: ArrayLike, annotators: ArrayLike | None = None) -> Floats:
        """Return the probability that each row holds, shape (n,). Unknown annotators get the mean preferences."""
        self._check_is_fitted()
        data = TripletSet.for_prediction(triplets, self.embeddings_.shape[1])
        data = replace(data, annotators=find_annotators(annotators, len(data.rows), self.annotators_))
        return self._mixture.predict(data)
