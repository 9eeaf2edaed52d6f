from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from embedding._bayesian.measured import ROOT, Guessers, arrange_measured
from embedding._bayesian.model import Model, State
from embedding._bayesian.pairs import Pairs, encode_pairs
from embedding._bayesian.people import find_clusters, is_sample, measure_redundancy
from embedding._bayesian.posterior import MAX_AXES, Posterior
from embedding._bayesian.repeats import Repeats
from embedding._bayesian.responses import Responses, arrange_blocks
from embedding._bayesian.sampling import sample_posterior
from embedding._bayesian.specifics import choose_correlation, estimate_specifics
from embedding._bayesian.summary import count_dimensions, flatten_draws, follow_map
from embedding._estimator import TripletEstimator
from embedding._features import FeatureSpace
from embedding._geometry import measure_options
from embedding._placement import Placement
from embedding._solver import Callback, on_one_thread, orient
from embedding._triplet_set import TripletSet
from embedding._types import Floats, Mask, Seed
from embedding._validation import (
    check_features,
    check_integer,
    check_optional_annotators,
    check_optional_confidence,
    check_pairs,
    check_triplets,
    check_weights,
)
from embedding.observations import TRIPLET, Choices, Dissimilarities, number_units

# Features that people ignore still lend the map faint axes, which lengthen short distances. Set by simulation.
_WIDENING_WITH_FEATURES = 1.1
# Of the fits that only cross-validate.
_QUICK_DRAWS = 15


class BayesianMap(TripletEstimator):
    """The average of the maps that are plausible given the answers, in as many dimensions as they support.

    It learns the scale of each axis, the shape of the kernel, each annotator's reliability, and how much features
    explain. The maps are drawn from the posterior by Langevin dynamics, so the same fit gives their uncertainty.

    Parameters
    ----------
    n_components : int, optional
        Dimensions of the map. By default the answers decide, up to 32.
    n_items : int, optional
        By default, one more than the largest item number.
    n_draws : int
        Fewer take less time, and give a rougher map.
    callback : callable, optional
        Called with the fraction completed, from 0 to 1. If it returns True, the fit ends with the draws that it has.
    random_state : int or Generator, optional

    Attributes
    ----------
    embedding_ : array of shape (n_items, k)
        Centred, with the widest axis first. Without `n_components`, k is at least 2 and `n_dimensions_`.
        It has further, weaker axes as long as they improve its predictions.
    n_dimensions_ : int
        How many axes the answers support. It is 0 if they are too few or too noisy for any.
    axis_reliability_ : array
        For each axis that was sampled, the share of its variance that is signal. It counts if that is above 0.3 and
        above half of the first axis's.
    draws_ : array of shape (n_draws, n_items, k)
        Plausible maps, aligned to `embedding_`. They allow for other queries, and for other people if
        `samples_annotators_` is true, which takes about three. `embedding.uncertainty` reads them.
    annotators_, reliability_ : arrays of shape (n_annotators,)
        The sorted ids, and how far each annotator follows the map: 1 without fail, and 0 not at all.
    lapse_ : float
        The share of all answers that are taken for guesses.
    feature_share_ : float
        The share of the map's variance that the features explain.
    groups_ : array of shape (n_items,)
        As in `TSPTE`.

    References
    ----------
    Radford Neal (1996). Bayesian Learning for Neural Networks. Springer. The source of the prior on the axes' scales.

    Benedict Leimkuhler and Charles Matthews (2013). Rational construction of stochastic numerical methods for molecular
    sampling. Applied Mathematics Research eXpress, 2013(1), 34-56.

    Examples
    --------
    >>> from embedding import designs, simulation
    >>> truth = np.random.default_rng(0).normal(size=(20, 3))
    >>> triplets, confidence = simulation.answer_queries(truth, designs.balanced_random(20, 800, 0), slider=True)
    >>> BayesianMap(random_state=0).fit(triplets, confidence).embedding_.shape
    (20, 3)
    """

    def __init__(
        self,
        n_components: int | None = None,
        *,
        n_items: int | None = None,
        n_draws: int = 100,
        callback: Callback | None = None,
        random_state: Seed = None,
    ) -> None:
        self.n_components = n_components
        self.n_items = n_items
        self.n_draws = n_draws
        self.callback = callback
        self.random_state = random_state

    def fit(
        self,
        triplets: ArrayLike,
        confidence: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        *,
        annotators: ArrayLike | None = None,
        features: ArrayLike | None = None,
    ) -> Self:
        """Fit triplets of shape (n, 3). A confidence is from 0.5 to 1, or NaN for a plain choice.

        `features` has a row of numbers for each item. Items that are in no triplet are placed by them.
        """
        rows = check_triplets(triplets, self.n_items)[0]
        columns: list[Any] = [confidence, sample_weight, annotators]
        return self.fit_choices(Choices(rows, TRIPLET, *columns), features=features)

    @on_one_thread
    def fit_choices(self, choices: Choices, *, features: ArrayLike | None = None) -> Self:
        """Fit answers to any task. With features there may be none, and the maps are then drawn from the prior."""
        table = None if features is None else check_features(features, self.n_items)
        return self._fit(self._check_choices(choices, table), table)

    @on_one_thread
    def fit_dissimilarities(self, given: Dissimilarities, *, features: ArrayLike | None = None) -> Self:
        """Fit ratings of pairs, or the distances in arrangements."""
        table = None if features is None else check_features(features, self.n_items)
        return self._fit(self._check_dissimilarities(given, table), table)

    def _fit(self, responses: Responses, table: Floats | None) -> Self:
        rng = np.random.default_rng(self.random_state)
        # With features, unseen items are sampled too, since the draws say which of them to ask about.
        is_sampled = (self.groups_ >= 0) | (table is not None)
        posterior = self._sample(responses, is_sampled, table, rng)

        self.samples_annotators_ = is_sample(responses)
        clusters = find_clusters(responses)
        if clusters is None:
            deviations = posterior.deviations * measure_redundancy(responses) ** 0.5
        else:
            deviations = posterior.allow_for_people(clusters)
        self.axis_reliability_ = posterior.measure_reliability(deviations)
        self.n_dimensions_ = count_dimensions(posterior.mean, self.axis_reliability_)
        points = posterior.find_map(self.n_components or max(2, self.n_dimensions_), may_grow=not self.n_components)
        self.embedding_ = np.zeros((len(is_sampled), points.shape[1]))
        self.embedding_[is_sampled] = points = orient(points, np.zeros(len(points), int))
        follow = partial(flatten_draws, rng=rng) if self.n_components else follow_map
        widening = 1 if table is None else _WIDENING_WITH_FEATURES
        draws = follow(posterior.mean, widening * deviations, points)
        if posterior.specifics is not None:
            draws += points - draws.mean(axis=0)
        self.draws_ = _add_unseen(draws, is_sampled, rng)

        self.feature_share_ = float(np.mean([state.feature_share for state in posterior.states]))
        self._raw_draws = _add_unseen(posterior.mean + posterior.deviations, is_sampled, rng)
        self._kernel, self._kernels = posterior.kernel, [state.kernel for state in posterior.states]
        self.placement_: Placement | None = None
        if table is not None and len(responses.rows):
            self._learn_placement(table, rng)
        return self

    def transform(self, features: ArrayLike) -> Floats:
        """Return the places that their features predict for new items, shape (n, k)."""
        self._check_is_fitted()
        if self.placement_ is None:
            raise ValueError("only a map that was fitted with features can place new items")
        return self.placement_.predict(check_features(features, n_features=len(self.placement_.centre)))

    def transform_draws(self, features: ArrayLike) -> Floats:
        """Return `draws_` for new items: their places, off by as much as judged items are when they are left out."""
        points, n_draws = self.transform(features).astype(np.float32), len(self.draws_)
        # Each item takes the errors in an order of its own.
        orders = np.random.default_rng(0).permuted(np.tile(np.arange(n_draws), (len(points), 1)), axis=1)
        return points + self._placement_errors[orders.T]

    def predict_proba(self, triplets: ArrayLike) -> Floats:
        """Return the probability that each row holds, shape (n,). It is above 0.5 if the map agrees with the row."""
        self._check_is_fitted()
        rows = check_triplets(triplets, len(self.embedding_))[0]
        near, far = (self._kernel.apply(squares).values for squares in measure_options(self.embedding_, rows))
        return 0.5 + (1 - self.lapse_) * np.tanh((far - near) / 2) / 2

    def sample_log_odds(self, triplets: ArrayLike) -> Floats:
        """Return the log odds that each row holds in each draw from the posterior, shape (n_draws, n).

        They are those of an annotator who never guesses, and the draws are not widened for other people.
        """
        self._check_is_fitted()
        n_items = len(self.embedding_)
        rows = check_triplets(triplets, n_items)[0]
        pairs = Pairs(n_items, encode_pairs(rows[:, 0], rows[:, 1:].T, n_items).ravel())
        log_odds = np.empty((len(self._kernels), len(rows)), np.float32)
        for number, (points, kernel) in enumerate(zip(self._raw_draws, self._kernels, strict=True)):
            near, far = kernel.apply(pairs.measure(points)).values.reshape(2, -1)
            log_odds[number] = far - near
        return log_odds

    def _check_choices(self, choices: Choices, table: Floats | None) -> Responses:
        """Return the answers that have any weight, with every column, and set `groups_` and `annotators_`."""
        n_rows = len(choices.rows)
        if table is not None and not n_rows:
            self.groups_, self.annotators_ = np.full(len(table), -1), np.empty(0, int)
            return Responses(choices.rows.astype(np.int32), choices.pattern, np.empty(0), np.empty(0), np.empty(0, int))
        implied = choices.to_triplets()
        triplets = TripletSet.check(implied.rows, self.n_items if table is None else len(table), implied.weights)
        confidence = check_optional_confidence(choices.confidence, n_rows)
        ids, annotators = check_optional_annotators(choices.annotators, n_rows)
        self.groups_, self.annotators_ = triplets.report_groups(places_unseen=table is not None), ids
        weights = triplets.weights[:: len(triplets.rows) // n_rows]
        kept = np.flatnonzero(weights)
        columns = confidence[kept], weights[kept], annotators[kept]
        return Responses(choices.rows[kept].astype(np.int32), choices.pattern, *columns, choices.is_subset)

    def _check_dissimilarities(self, given: Dissimilarities, table: Floats | None) -> Responses:
        """As `_check_choices`."""
        pairs, n_items = check_pairs(given.pairs, self.n_items if table is None else len(table))
        values, weights = np.asarray(given.values, dtype=float), check_weights(given.weights, len(pairs))
        if values.shape != weights.shape or not np.isfinite(values).all():
            raise ValueError("each pair needs one finite value")
        self.annotators_, annotators = check_optional_annotators(given.annotators, len(pairs))
        units, is_arranged = number_units(annotators, given.screens), given.screens is not None
        if is_arranged and (values < 0).any():
            raise ValueError("a distance on a screen cannot be negative")
        if is_arranged:
            # Items that all lie on one spot have no scale to take out.
            weights = weights * (np.bincount(units, values * weights) > 0)[units]
        # Someone who gave one rating throughout says nothing about any pair.
        varies = np.bincount(units, values != values[np.unique(units, return_index=True)[1]][units]) > 0
        weights = weights * np.where(varies, 1, 1e-6)[units]
        if not len(kept := np.flatnonzero(weights)):
            raise ValueError("all distances are 0")
        links = TripletSet(n_items, np.ascontiguousarray(pairs[:, [0, 1, 1]]), np.array(weights))
        self.groups_ = links.report_groups(places_unseen=table is not None)
        columns = np.empty(0), weights[kept], annotators[kept]
        return Responses(pairs[kept], (), *columns, values=values[kept], units=units[kept], is_arranged=is_arranged)

    def _sample(
        self, responses: Responses, is_sampled: Mask, table: Floats | None, rng: np.random.Generator
    ) -> Posterior:
        n_axes, n_draws = min(MAX_AXES, int(is_sampled.sum()) - 1), check_integer("n_draws", self.n_draws, 2)
        if self.n_components is not None:
            n_axes = max(n_axes, check_integer("n_components", self.n_components, 1, len(is_sampled)))
        scores = np.empty((is_sampled.sum(), 0)) if table is None else FeatureSpace(table).scores
        rows = (is_sampled.cumsum(dtype=np.int32) - 1)[responses.rows]
        arrange = arrange_blocks if responses.values is None else arrange_measured
        pairs, blocks = arrange(responses._replace(rows=rows), len(scores))
        model = Model(pairs, blocks, max(1, len(self.annotators_)), n_axes, scores.astype(np.float32))
        n_least = self.n_components or 1
        if responses.values is None:
            sampled = sample_posterior(model, Repeats(model, rows).reweigh, n_least, n_draws, self.callback, rng)
            posterior = Posterior(*sampled, rng)
            reliability, self.lapse_ = posterior.rate_annotators()
            self.reliability_ = reliability[: len(self.annotators_)]
            return posterior
        model = replace(model, is_uniform=True, kernel=ROOT if responses.is_arranged else None)
        guessers = Guessers(model)
        sampled = sample_posterior(model, guessers.reweigh, n_least, n_draws, self.callback, rng)
        posterior, self.reliability_ = Posterior(*sampled, rng), guessers.weights.astype(float)
        self.lapse_ = 1 - float(guessers.weights[responses.annotators].mean())

        def sample_quickly(part: Model) -> list[State]:
            # The callback can still end the fit.
            callback = self.callback and (lambda _: self.callback and self.callback(1))
            narrowed, vectors = sample_posterior(part, lambda _: part.blocks, n_least, _QUICK_DRAWS, callback, rng)
            return list(map(narrowed.interpret, vectors))

        weighted = replace(model, blocks=sampled[0].blocks)
        if not self.n_components and (correlation := choose_correlation(weighted, responses, sample_quickly, rng)):
            posterior.specifics = estimate_specifics(weighted, posterior.states, correlation)
        return posterior

    def _learn_placement(self, table: Floats, rng: np.random.Generator) -> None:
        is_seen = self.groups_ >= 0
        space, points = FeatureSpace(table[is_seen]), self.embedding_[is_seen]
        self.placement_ = space.regress(points)
        errors = self.draws_[:, is_seen] - space.predict_left_out(points).astype(np.float32)
        self._placement_errors = rng.choice(np.concatenate(errors), len(errors))
        self.embedding_[~is_seen] = self.placement_.predict(table[~is_seen])


def _add_unseen(draws: Floats, is_sampled: Mask, rng: np.random.Generator) -> Floats:
    """An item that is in no answer could be anywhere."""
    shape = (len(draws), len(is_sampled), draws.shape[2])
    complete = np.empty(shape, np.float32)
    complete[:, is_sampled] = draws
    complete[:, ~is_sampled] = rng.normal(0, draws.std(axis=(0, 1)), complete[:, ~is_sampled].shape)
    return complete
