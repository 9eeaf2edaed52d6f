"""Held-out likelihoods of mixtures of several sizes, on the same folds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self
from warnings import catch_warnings

import numpy as np
from numpy.typing import ArrayLike

from embedding import metrics
from embedding._mixture import AnnotatorMixture
from embedding._solver import Callback
from embedding._types import Floats, Integers, Mask, Seed
from embedding._validation import (
    check_ids,
    check_integer,
    check_optional_annotators,
    check_optional_confidence,
    check_triplets,
    check_weights,
)

N_FOLDS = 5
MAX_DIMENSIONS = 20
# A search ends after this many dimensions in a row that did not raise the likelihood.
PATIENCE = 2


class FitCounter:
    """Shares a callback among about this many models. It slows down for any further ones, and never reaches 1."""

    def __init__(self, callback: Callback | None, n_models: int) -> None:
        self._callback, self._n_fits, self._n_started = callback, n_models * N_FOLDS, 0

    def start_fit(self) -> Callback:
        self._n_started += 1
        return partial(self._advance, self._n_started - 1)

    def _advance(self, n_done: int, share: float) -> None:
        if self._callback:
            self._callback(float(np.tanh(1.5 * (n_done + share) / self._n_fits)))


@dataclass(frozen=True)
class HeldOutScores:
    # Each row's held-out log-likelihood.
    scores: Floats
    # For each annotator, the largest part that they have in the use of any one map.
    largest_shares: Floats
    # For each row, how much its annotator uses each map.
    use: Floats
    n_dimensions: int


@dataclass(frozen=True)
class Folds:
    """Answers, divided into folds by their sets of three items."""

    n_items: int
    rng: np.random.Generator
    rows: Integers
    confidence: Floats
    weights: Floats
    people: Integers
    sets: Integers
    numbers: Integers

    @classmethod
    def split(
        cls,
        triplets: ArrayLike,
        confidence: ArrayLike | None,
        sample_weight: ArrayLike | None,
        annotators: ArrayLike | None,
        groups: ArrayLike | None,
        random_state: Seed,
    ) -> Self:
        rows, n_items = check_triplets(triplets)
        weights = check_weights(sample_weight, len(rows))
        given = check_optional_confidence(confidence, len(rows))
        people = check_optional_annotators(annotators, len(rows))[1]
        sets = metrics.group_by_query(rows) if groups is None else check_ids("groups", groups, len(rows))[1]
        rng = np.random.default_rng(random_state)
        n_sets = check_integer("the number of distinct queries", sets.max() + 1, N_FOLDS)
        return cls(n_items, rng, rows, given, weights, people, sets, (rng.permutation(n_sets) % N_FOLDS)[sets])

    def select(self, mask: Mask) -> Self:
        columns = ("rows", "confidence", "weights", "people", "sets", "numbers")
        return replace(self, **{name: getattr(self, name)[mask] for name in columns})

    def estimate_error(self, values: Floats) -> float:
        """The standard error of the rows' mean."""
        residuals = self.weights * (values - np.average(values, weights=self.weights))
        return float(np.linalg.norm(np.bincount(self.sets, residuals)) / self.weights.sum())

    def is_clearly_positive(self, values: Floats) -> bool:
        return bool(np.average(values, weights=self.weights) > 2 * self.estimate_error(values))


class CrossValidator:
    """Cross-validates each size of model once."""

    def __init__(self, folds: Folds, counter: FitCounter) -> None:
        self._folds, self._counter = folds, counter
        self._tests: dict[tuple[int, int], HeldOutScores] = {}

    def test(self, n_maps: int, n_dimensions: int) -> HeldOutScores:
        if (n_maps, n_dimensions) not in self._tests:
            models = [self._fit(n_maps, n_dimensions, fold) for fold in range(N_FOLDS)]
            self._tests[n_maps, n_dimensions] = self._score(models)
        return self._tests[n_maps, n_dimensions]

    def test_one_map(self, sizes: Sequence[int]) -> None:
        """Test one map in all these dimensions, for less than it takes one by one.

        Most of a fit is the search for an unfolded map. Only the widest searches here, and each other starts from
        the one before it in the same fold. Across folds, the start would have seen the held-out answers.
        """
        models: Sequence[AnnotatorMixture | None] = [None] * N_FOLDS
        for n_dimensions in sorted(sizes, reverse=True):
            narrower = [self._fit(1, n_dimensions, fold, wider) for fold, wider in enumerate(models)]
            self._tests[1, n_dimensions], models = self._score(narrower), narrower

    def widen(self, n_maps: int, fewest: int) -> HeldOutScores:
        """Add dimensions while they raise the likelihood, and return the best test."""
        best = self.test(n_maps, fewest)
        # One map is quick to fit, and it is the explanation that must not be missed.
        patience = PATIENCE if n_maps == 1 else 1
        for n_dimensions in range(fewest + 1, min(MAX_DIMENSIONS, self._folds.n_items - 1) + 1):
            wider = self.test(n_maps, n_dimensions)
            if self._folds.weights @ (wider.scores - best.scores) > 0:
                best = wider
            elif n_dimensions - best.n_dimensions == patience:
                break
        return best

    def _fit(
        self, n_maps: int, n_dimensions: int, fold: int, wider: AnnotatorMixture | None = None
    ) -> AnnotatorMixture:
        train = self._folds.select(self._folds.numbers != fold)
        model = AnnotatorMixture(
            n_maps,
            n_dimensions,
            n_items=train.n_items,
            n_init=2 if n_maps == 1 else 10,
            callback=self._counter.start_fit(),
            random_state=train.rng,
        )
        # Holding rows out may leave an item unseen, which is no fault of the caller's data.
        with catch_warnings(action="ignore", category=UserWarning):
            return model._fit(
                train.rows, train.confidence, train.weights, train.people, uses_all_axes=True, wider=wider
            )

    def _score(self, models: list[AnnotatorMixture]) -> HeldOutScores:
        folds = self._folds
        totals = np.bincount(folds.people, folds.weights)
        scores, use_by_row = np.empty(len(folds.rows)), np.empty((len(folds.rows), models[0].n_maps))
        largest_shares = np.zeros(len(totals))
        for fold, model in enumerate(models):
            is_tested = folds.numbers == fold
            predicted = model.predict_proba(folds.rows[is_tested], folds.people[is_tested])
            scores[is_tested] = metrics.log_likelihood(predicted, folds.confidence[is_tested])
            # Squared, or the slight preferences of a large crowd would add up to hide a map's few real users.
            use = np.zeros((len(totals), model.n_maps))
            use[model.annotators_] = model.preferences_**2
            use_by_row[is_tested] = use[folds.people[is_tested]]
            largest_shares += (totals[:, None] * use / (totals @ use)).max(axis=1) / N_FOLDS
        return HeldOutScores(scores, largest_shares, use_by_row, models[0].n_components)
