from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from embedding._bayesian.consensus import Consensus
from embedding._bayesian.model import Model, State
from embedding._bayesian.pairs import Pairs, encode_pairs
from embedding._bayesian.people import allow_for_people, is_sample
from embedding._bayesian.responses import Responses, SliderBlock, arrange_blocks
from embedding._bayesian.sampling import sample_posterior
from embedding._bayesian.summary import average_maps, count_dimensions, follow_map, measure_reliability
from embedding._estimator import TripletEstimator
from embedding._features import FeatureSpace
from embedding._geometry import measure_options
from embedding._placement import Placement
from embedding._solver import Callback, on_one_thread, project
from embedding._triplet_set import TripletSet
from embedding._types import Floats, Mask, Seed
from embedding._validation import (
    check_features,
    check_integer,
    check_optional_annotators,
    check_optional_confidence,
    check_triplets,
)
from embedding.metrics import group_by_query
from embedding.observations import TRIPLET, Choices

MAX_AXES = 32


class BayesianMap(TripletEstimator):
    """The mean of the maps that are plausible given the answers, in as many dimensions as they support.

    It learns the scale of each axis, the shape of the kernel, each annotator's reliability, and how much features
    explain. The maps are drawn from the posterior by Langevin dynamics, so the same fit gives their uncertainty.

    Parameters
    ----------
    n_components : int, optional
        Dimensions of the map. By default the answers decide, up to 16.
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
        Centred, with the widest axis first. Without `n_components`, k is `n_dimensions_`, but at least 2.
    n_dimensions_ : int
        How many axes the answers support. It is 0 if they are too few or too noisy for any.
    axis_reliability_ : array
        For each axis that was sampled, the share of its variance that is signal. Above a half, it counts.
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
        responses = self._check_choices(choices, table)
        is_seen, n_items = self.groups_ >= 0, len(self.groups_)
        n_axes = min(MAX_AXES, n_items - 1)
        n_kept = n_axes if self.n_components is None else check_integer("n_components", self.n_components, 1, n_items)
        n_draws, rng = check_integer("n_draws", self.n_draws, 2), np.random.default_rng(self.random_state)

        # With features, unseen items are sampled too, since the draws say which of them to ask about.
        is_sampled = is_seen if table is None else np.ones(n_items, bool)
        scores = np.empty((is_sampled.sum(), 0)) if table is None else FeatureSpace(table).scores
        rows = (is_sampled.cumsum(dtype=np.int32) - 1)[responses.rows]
        pairs, blocks = arrange_blocks(responses._replace(rows=rows), len(scores))
        model = Model(pairs, blocks, max(1, len(self.annotators_)), max(n_axes, n_kept), scores.astype(np.float32))
        sets = group_by_query(rows) if len(rows) else np.zeros(1, int)
        model, vectors = sample_posterior(model, sets, self.n_components, n_draws, self.callback, rng)
        states = [model.interpret(vector) for vector in vectors]

        mean, deviations = average_maps(np.array([state.points for state in states]))
        draws = mean + deviations
        self.samples_annotators_ = is_sample(responses)
        if self.samples_annotators_:
            deviations = allow_for_people(model, states[-1]._replace(points=draws[-1]), responses, deviations, rng)
        is_map = model.mark_map()
        redrawn = [np.where(is_map, rng.standard_normal(model.size, np.float32), vector) for vector in vectors[::4]]
        unrelated = np.array([model.interpret(vector).points for vector in redrawn])
        self.axis_reliability_ = measure_reliability(mean, deviations, unrelated)
        self.n_dimensions_ = count_dimensions(mean, self.axis_reliability_) if len(rows) else 0

        self._posterior = _add_unseen(draws, is_sampled, rng)
        self._kernels = [state.kernel for state in states]
        self._kernel = model.interpret(np.mean(vectors, axis=0)).kernel
        self._mean = mean
        consensus = Consensus(model, draws, self._kernel, rng)
        if self.n_components or not self.n_dimensions_:
            points = consensus.fit(mean[:, : self.n_components or 2])[0]
        else:
            points = consensus.fit_fewest(mean, max(2, self.n_dimensions_))
        self.embedding_ = np.zeros((n_items, points.shape[1]))
        self.embedding_[is_sampled] = points = project(points, points.shape[1])
        self.draws_ = _add_unseen(follow_map(mean, deviations, points), is_sampled, rng)
        self.feature_share_ = float(np.mean([state.feature_share for state in states]))
        self._describe_annotators(model, states)
        self.placement_: Placement | None = None
        if table is not None and is_seen.any():
            space = FeatureSpace(table[is_seen])
            self.placement_ = space.regress(self.embedding_[is_seen])
            errors = self.draws_[:, is_seen] - space.predict_left_out(self.embedding_[is_seen])
            self._placement_errors = rng.choice(errors.reshape(-1, points.shape[1]), len(errors)).astype(np.float32)
            if not is_seen.all():
                self.embedding_[~is_seen] = self.transform(table[~is_seen])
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
        for number, (points, kernel) in enumerate(zip(self._posterior, self._kernels, strict=True)):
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
        return Responses(
            choices.rows[kept].astype(np.int32), choices.pattern, confidence[kept], weights[kept], annotators[kept]
        )

    def _describe_annotators(self, model: Model, states: list[State]) -> None:
        lapse, boldness, noise = np.mean([state.habits for state in states], axis=0, dtype=float)
        totals = np.full(model.n_annotators, 1e-9)
        for block in model.blocks:
            totals[block.people] += block.counts
        self.lapse_ = float(np.average(lapse, weights=totals))
        reliability = 1 - lapse
        if any(isinstance(block, SliderBlock) for block in model.blocks):
            # On a slider, a guesser may also pass for someone timid and noisy.
            signal = boldness * 0.6
            reliability *= signal / np.hypot(signal, noise * np.pi / 3**0.5)
        self.reliability_ = reliability[: len(self.annotators_)]


def _add_unseen(draws: Floats, is_sampled: Mask, rng: np.random.Generator) -> Floats:
    """An item that is in no answer could be anywhere."""
    shape = (len(draws), len(is_sampled), draws.shape[2])
    complete = np.empty(shape, np.float32)
    complete[:, is_sampled] = draws
    complete[:, ~is_sampled] = rng.normal(0, draws.std(axis=(0, 1)), complete[:, ~is_sampled].shape)
    return complete
