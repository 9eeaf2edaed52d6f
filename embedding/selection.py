"""How many dimensions and how many maps the answers support, by held-out likelihood.

Every candidate is an `AnnotatorMixture`, which fits how sharp and how noisy the answers are. With a fixed kernel,
extra dimensions or maps would win just by imitating a sharper one.

A `callback` gets the share done. Half a comparison is of no use, so it can stop one only by raising.
"""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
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

__all__ = ["Choice", "MapChoice", "choose_dimensions", "choose_n_maps"]

_N_FOLDS = 5
_COIN = np.log(0.5)
_ALWAYS_TRIED = 5
_MAX_DIMENSIONS = 20
# The search ends after this many dimensions in a row that did not raise the likelihood.
_PATIENCE = 2
# With fewer queries, a small map often stays folded, and a larger one wins by that alone.
_QUERIES_PER_COORDINATE = 4
# With less of any map's use than this, one annotator cannot be the only reason for it.
_LARGE_SHARE = 0.4
# A further map can also mimic another shape of noise or of distance, which many answers make significant. So it must
# account for this share of all that is predicted about its own users.
_LEAST_GAIN = 1 / 8


@dataclass(frozen=True)
class Choice:
    """The evidence for each candidate, from five folds split by query.

    Attributes
    ----------
    best : int
        The smallest candidate within two standard errors of the highest likelihood.
    candidates : list of int
    log_likelihood : array
        The mean over held-out answers. A coin scores -0.693.
    standard_error : array
        Of each candidate's gap to the highest.
    is_conclusive : bool
        False if `best` means nothing, because it does not predict better than a coin by two standard errors, or
        because there are fewer than four distinct queries per coordinate of a map with that many dimensions.
    """

    best: int
    candidates: list[int]
    log_likelihood: Floats
    standard_error: Floats
    is_conclusive: bool = True


@dataclass(frozen=True)
class MapChoice(Choice):
    """The evidence for each number of maps. Here `best` must also beat simpler explanations of the same answers.

    Attributes
    ----------
    better_dimensions : int or None
        The dimensions in which `best` maps predict clearly better than in those that they were given.
    n_odd_annotators : int
        How many annotators were left out, one by one, because a further map was supported only with their answers.
        The likelihoods are still those of everyone's answers.
    """

    better_dimensions: int | None = None
    n_odd_annotators: int = 0


def choose_dimensions(
    triplets: ArrayLike,
    confidence: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    *,
    groups: ArrayLike | None = None,
    candidates: Iterable[int] | None = None,
    callback: Callback | None = None,
    random_state: Seed = None,
) -> Choice:
    """Choose the dimensions of a single map.

    Without `candidates`, it tries 1 to 5 and goes on until two more have not raised the likelihood, up to 20.
    Rows that share a number in `groups` are held out together. By default, those are the rows on the same three items.
    """
    folds = _Folds.split(triplets, confidence, sample_weight, None, groups, random_state)
    rows, most = folds.rows, min(_MAX_DIMENSIONS, folds.n_items - 1)
    sizes = _check_candidates(range(1, most + 1) if candidates is None else candidates)
    tester, scores = _Tester(folds, _Progress(callback, len(sizes))), {}
    for size in sizes:
        scores[size] = tester.test(1, size).scores
        choice = folds.weigh_evidence(scores)
        has_peaked = choice.log_likelihood.argmax() < len(scores) - _PATIENCE or not choice.is_conclusive
        if candidates is None and len(scores) >= _ALWAYS_TRIED and has_peaked:
            break
    if callback:
        callback(1.0)
    n_queries = len(np.unique(np.column_stack([rows[:, 0], np.sort(rows[:, 1:])]), axis=0))
    has_enough = n_queries >= _QUERIES_PER_COORDINATE * choice.best * len(np.unique(rows))
    return replace(choice, is_conclusive=choice.is_conclusive and has_enough)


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
    The search ends at a candidate that is clearly worse than a smaller one. `groups` is as in `choose_dimensions`.
    """
    folds = _Folds.split(triplets, confidence, sample_weight, annotators, groups, random_state)
    sizes = _check_candidates(candidates)
    progress = _Progress(callback, len(sizes) + 1)
    choice, main_user = _count_maps(folds, sizes, n_components, progress)
    while main_user is not None:
        folds = folds.select(folds.people != main_user)
        without, main_user = _count_maps(folds, [size for size in sizes if size <= choice.best], n_components, progress)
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


def _count_maps(
    folds: "_Folds", sizes: list[int], n_components: int, progress: "_Progress"
) -> tuple[MapChoice, int | None]:
    """Return the choice, and the annotator on whom it might rest, if there is one."""
    tester, scores = _Tester(folds, progress), {}
    for size in sizes:
        scores[size] = tester.test(size, n_components).scores
        choice = folds.weigh_evidence(scores)
        # Still more maps would only overfit more, and they are the slowest to fit.
        if folds.is_clearly_positive(scores[choice.best] - scores[size]):
            break

    best, winner = sizes[0], tester.test(sizes[0], n_components)
    for size in sizes[1 : sizes.index(choice.best) + 1]:
        rival, claim = tester.widen(best, n_components), tester.test(size, n_components)
        # If each way of comparing has many dimensions, only maps that have them too can show that.
        if size == best + 1 and not _beats_by_much(folds, claim, rival):
            claim = tester.widen(size, n_components)
        if _beats_by_much(folds, claim, rival):
            best, winner = size, claim

    better_dimensions = None
    # Several maps are slow to widen, so only where that explains why still more had the higher likelihood.
    if best == 1 or best < choice.best:
        wide = tester.widen(best, n_components)
        if folds.is_clearly_positive(wide.scores - scores[best]):
            better_dimensions = wide.n_dimensions
    found = MapChoice(**asdict(replace(choice, best=best)), better_dimensions=better_dimensions)
    return found, _find_main_user(folds, winner) if best > sizes[0] and choice.is_conclusive else None


def _beats_by_much(folds: "_Folds", claim: "_Test", rival: "_Test") -> bool:
    gains, weights = claim.scores - rival.scores, folds.weights * claim.use.T
    is_large = weights @ gains > _LEAST_GAIN * weights @ (claim.scores - _COIN)
    return bool(is_large.any()) and folds.is_clearly_positive(gains)


def _find_main_user(folds: "_Folds", test: "_Test") -> int | None:
    person = int(test.largest_shares.argmax())
    can_do_without = len(np.unique(folds.numbers[(folds.people != person) & (folds.weights > 0)])) == _N_FOLDS
    return person if can_do_without and test.largest_shares[person] >= _LARGE_SHARE else None


def _check_candidates(candidates: Iterable[int]) -> list[int]:
    sizes = sorted(set(candidates))
    check_integer("the number of candidates", len(sizes), 1)
    return sizes


class _Progress:
    """Shares a callback among about this many models. It slows down for any further ones, and never reaches 1."""

    def __init__(self, callback: Callback | None, n_models: int) -> None:
        self._callback, self._n_fits, self._n_started = callback, n_models * _N_FOLDS, 0

    def start_fit(self) -> Callback:
        self._n_started += 1
        return partial(self._report, self._n_started - 1)

    def _report(self, n_done: int, share: float) -> None:
        if self._callback:
            self._callback(float(np.tanh(1.5 * (n_done + share) / self._n_fits)))


@dataclass(frozen=True)
class _Test:
    # Each row's held-out log-likelihood.
    scores: Floats
    # For each annotator, the largest part that they have in the use of any one map.
    largest_shares: Floats
    # For each row, how much its annotator uses each map.
    use: Floats
    n_dimensions: int


@dataclass(frozen=True)
class _Folds:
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
        n_sets = check_integer("the number of distinct queries", sets.max() + 1, _N_FOLDS)
        return cls(n_items, rng, rows, given, weights, people, sets, (rng.permutation(n_sets) % _N_FOLDS)[sets])

    def select(self, mask: Mask) -> Self:
        columns = ("rows", "confidence", "weights", "people", "sets", "numbers")
        return replace(self, **{name: getattr(self, name)[mask] for name in columns})

    def estimate_error(self, values: Floats) -> float:
        """The standard error of the rows' mean."""
        residuals = self.weights * (values - np.average(values, weights=self.weights))
        return float(np.linalg.norm(np.bincount(self.sets, residuals)) / self.weights.sum())

    def is_clearly_positive(self, values: Floats) -> bool:
        return bool(np.average(values, weights=self.weights) > 2 * self.estimate_error(values))

    def weigh_evidence(self, scores_by_size: dict[int, Floats]) -> Choice:
        sizes, scores = list(scores_by_size), np.array(list(scores_by_size.values()))
        means = np.average(scores, axis=1, weights=self.weights)
        errors = np.array([self.estimate_error(of_model - scores[means.argmax()]) for of_model in scores])
        best = np.argmax(means + 2 * errors >= means.max())
        return Choice(sizes[best], sizes, means, errors, self.is_clearly_positive(scores[best] - _COIN))


class _Tester:
    """Cross-validates each size of model once."""

    def __init__(self, folds: _Folds, progress: _Progress) -> None:
        self._folds, self._progress = folds, progress
        self._tests: dict[tuple[int, int], _Test] = {}

    def test(self, n_maps: int, n_dimensions: int) -> _Test:
        if (n_maps, n_dimensions) not in self._tests:
            models = [self._fit(n_maps, n_dimensions, fold) for fold in range(_N_FOLDS)]
            self._tests[n_maps, n_dimensions] = self._score(models)
        return self._tests[n_maps, n_dimensions]

    def widen(self, n_maps: int, fewest: int) -> _Test:
        """Add dimensions while they raise the likelihood, and return the best test."""
        best = self.test(n_maps, fewest)
        # One map is quick to fit, and it is the rival that must not be missed.
        patience = _PATIENCE if n_maps == 1 else 1
        for n_dimensions in range(fewest + 1, min(_MAX_DIMENSIONS, self._folds.n_items - 1) + 1):
            wider = self.test(n_maps, n_dimensions)
            if self._folds.weights @ (wider.scores - best.scores) > 0:
                best = wider
            elif n_dimensions - best.n_dimensions == patience:
                break
        return best

    def _fit(self, n_maps: int, n_dimensions: int, fold: int) -> AnnotatorMixture:
        train = self._folds.select(self._folds.numbers != fold)
        model = AnnotatorMixture(
            n_maps,
            n_dimensions,
            n_items=train.n_items,
            n_init=2 if n_maps == 1 else 10,
            callback=self._progress.start_fit(),
            random_state=train.rng,
        )
        # Holding rows out may leave an item unseen, which is no fault of the caller's data.
        with catch_warnings(action="ignore", category=UserWarning):
            return model._fit(train.rows, train.confidence, train.weights, train.people, uses_all_axes=True)

    def _score(self, models: list[AnnotatorMixture]) -> _Test:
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
            largest_shares += (totals[:, None] * use / (totals @ use)).max(axis=1) / _N_FOLDS
        return _Test(scores, largest_shares, use_by_row, models[0].n_components)
