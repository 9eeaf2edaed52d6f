"""How many dimensions and how many maps the answers support.

The dimensions are those that `BayesianMap` learns. Numbers of maps are compared by held-out likelihood. Every
candidate is an `AnnotatorMixture`, which fits how sharp and how noisy the answers are. With a fixed kernel, extra maps
would win just by imitating a sharper one.

A `callback` gets the share done. Half a comparison is of no use, so it can stop one only by raising.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from embedding import BayesianMap
from embedding._cross_validation import (
    MAX_DIMENSIONS,
    N_FOLDS,
    PATIENCE,
    CrossValidator,
    FitCounter,
    Folds,
    HeldOutScores,
)
from embedding._query_sets import encode_rows, sort_options
from embedding._solver import Callback
from embedding._types import Floats, Seed
from embedding._validation import check_integer, check_triplets

__all__ = ["DimensionChoice", "MapChoice", "choose_dimensions", "choose_n_maps"]

_COIN = np.log(0.5)
# With fewer, the answers cannot show a second dimension however clear it is.
_QUERIES_PER_ITEM = 4
# With less of any map's use than this, one annotator cannot be the only reason for it.
_LARGE_SHARE = 0.4
# A further map can also mimic another shape of noise or of distance, which many answers make significant. So it must
# account for this share of all that is predicted about its own users.
_LEAST_GAIN = 1 / 8


@dataclass(frozen=True)
class DimensionChoice:
    """The evidence for a number of dimensions.

    Attributes
    ----------
    best : int
        How many the answers support. More answers can reveal more.
    is_conclusive : bool
        False if `best` means nothing, because they support none or there are fewer than four distinct queries per item.
    reliabilities : array
        For each axis that was sampled, how much of it is signal, from 0 to 1.
    """

    best: int
    is_conclusive: bool
    reliabilities: Floats

    @classmethod
    def of_map(cls, model: BayesianMap, n_queries: int) -> Self:
        """From a fit without `n_components`, to answers on this many distinct queries."""
        has_enough = n_queries >= _QUERIES_PER_ITEM * (model.groups_ >= 0).sum()
        return cls(max(1, model.n_dimensions_), bool(model.n_dimensions_ and has_enough), model.axis_reliability_)


@dataclass(frozen=True)
class MapChoice:
    """The evidence for each number of maps, from five folds split by query.

    Attributes
    ----------
    best : int
        The smallest candidate within two standard errors of the highest likelihood, or a smaller one if that does
        not beat simpler explanations of the same answers.
    candidates : list of int
    log_likelihood : array
        The mean over held-out answers. A coin scores -0.693.
    standard_error : array
        Of each candidate's gap to the highest.
    is_conclusive : bool
        False if `best` means nothing, because it does not predict better than a coin by two standard errors.
    better_dimensions : int or None
        The dimensions in which `best` maps predict clearly better than in those that they were given.
    n_odd_annotators : int
        How many annotators were left out, one by one, because a further map was supported only with their answers.
        The likelihoods are still those of everyone's answers.
    """

    best: int
    candidates: list[int]
    log_likelihood: Floats
    standard_error: Floats
    is_conclusive: bool
    better_dimensions: int | None = None
    n_odd_annotators: int = 0


def choose_dimensions(
    triplets: ArrayLike,
    confidence: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    *,
    callback: Callback | None = None,
    random_state: Seed = None,
) -> DimensionChoice:
    """Choose the dimensions of a single map."""
    model = BayesianMap(callback=callback, random_state=random_state).fit(triplets, confidence, sample_weight)
    queries = sort_options(check_triplets(triplets)[0], 1)
    return DimensionChoice.of_map(model, len(np.unique(encode_rows(queries))))


def choose_n_maps(
    triplets: ArrayLike,
    confidence: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    *,
    annotators: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    candidates: Iterable[int] = (1, 2, 3, 4),
    n_components: int = 2,
    callback: Callback | None = None,
    random_state: Seed = None,
) -> MapChoice:
    """Choose the number of maps, which is the number of ways in which people compared.

    A further map must predict clearly better than fewer maps with more dimensions, and must still do so without the
    annotator who uses it most. Every candidate allows for annotators who differ in how noisy they are.
    The search ends at a candidate that is clearly worse than a smaller one.
    Rows that share a number in `groups` are held out together. By default, those are the rows on the same three items.
    """
    folds = Folds.split(triplets, confidence, sample_weight, annotators, groups, random_state)
    sizes = _check_candidates(candidates)
    counter = FitCounter(callback, len(sizes) + 1)
    choice, main_user = _count_maps(folds, sizes, n_components, counter)
    while main_user is not None:
        folds = folds.select(folds.people != main_user)
        without, main_user = _count_maps(folds, [size for size in sizes if size <= choice.best], n_components, counter)
        if without.best == choice.best:
            break
        choice = replace(
            choice,
            best=without.best,
            better_dimensions=without.better_dimensions,
            n_odd_annotators=choice.n_odd_annotators + 1,
        )
    if callback:
        callback(1.0)
    return choice


def _count_maps(folds: Folds, sizes: list[int], n_components: int, counter: FitCounter) -> tuple[MapChoice, int | None]:
    """Return the choice, and the annotator on whom it might rest, if there is one."""
    validator, scores = CrossValidator(folds, counter), {}
    if sizes[0] == 1:
        # `widen` will want at least these.
        wider = range(n_components + 1, min(n_components + PATIENCE, MAX_DIMENSIONS, folds.n_items - 1) + 1)
        validator.test_one_map([n_components, *wider])
    for size in sizes:
        scores[size] = validator.test(size, n_components).scores
        choice = _weigh_evidence(folds, scores)
        # Still more maps would only overfit more, and they are the slowest to fit.
        if folds.is_clearly_positive(scores[choice.best] - scores[size]):
            break

    best, winner = sizes[0], validator.test(sizes[0], n_components)
    for size in sizes[1 : sizes.index(choice.best) + 1]:
        simpler, larger = validator.widen(best, n_components), validator.test(size, n_components)
        # If each way of comparing has many dimensions, only maps that have them too can show that.
        if size == best + 1 and not _beats_by_much(folds, larger, simpler):
            larger = validator.widen(size, n_components)
        if _beats_by_much(folds, larger, simpler):
            best, winner = size, larger

    better_dimensions = None
    # Several maps are slow to widen, so only where that explains why still more had the higher likelihood.
    if best == 1 or best < choice.best:
        wide = validator.widen(best, n_components)
        if folds.is_clearly_positive(wide.scores - scores[best]):
            better_dimensions = wide.n_dimensions
    found = replace(choice, best=best, better_dimensions=better_dimensions)
    return found, _find_main_user(folds, winner) if best > sizes[0] and choice.is_conclusive else None


def _weigh_evidence(folds: Folds, scores_by_size: dict[int, Floats]) -> MapChoice:
    sizes, scores = list(scores_by_size), np.array(list(scores_by_size.values()))
    means = np.average(scores, axis=1, weights=folds.weights)
    errors = np.array([folds.estimate_error(of_model - scores[means.argmax()]) for of_model in scores])
    best = np.argmax(means + 2 * errors >= means.max())
    return MapChoice(sizes[best], sizes, means, errors, folds.is_clearly_positive(scores[best] - _COIN))


def _beats_by_much(folds: Folds, larger: HeldOutScores, simpler: HeldOutScores) -> bool:
    gains, weights = larger.scores - simpler.scores, folds.weights * larger.use.T
    is_large = weights @ gains > _LEAST_GAIN * weights @ (larger.scores - _COIN)
    return bool(is_large.any()) and folds.is_clearly_positive(gains)


def _find_main_user(folds: Folds, test: HeldOutScores) -> int | None:
    person = int(test.largest_shares.argmax())
    can_do_without = len(np.unique(folds.numbers[(folds.people != person) & (folds.weights > 0)])) == N_FOLDS
    return person if can_do_without and test.largest_shares[person] >= _LARGE_SHARE else None


def _check_candidates(candidates: Iterable[int]) -> list[int]:
    sizes = sorted(set(candidates))
    check_integer("the number of candidates", len(sizes), 1)
    return sizes
