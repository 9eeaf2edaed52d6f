"""How many dimensions and how many maps the answers support, by held-out likelihood.

Every candidate is an `AnnotatorMixture`, which fits how sharp and how noisy the answers are. With a fixed kernel,
extra dimensions or maps would win just by imitating a sharper one.

A `callback` gets the share done. Half a comparison is of no use, so it can stop one only by raising.
"""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from embedding._cross_validation import (
    MAX_DIMENSIONS,
    N_FOLDS,
    PATIENCE,
    CrossValidator,
    FitCounter,
    Folds,
    HeldOutScores,
)
from embedding._solver import Callback
from embedding._types import Floats, Seed
from embedding._validation import (
    check_integer,
)

__all__ = ["Choice", "MapChoice", "choose_dimensions", "choose_n_maps"]

_COIN = np.log(0.5)
_ALWAYS_TRIED = 5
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
    folds = Folds.split(triplets, confidence, sample_weight, None, groups, random_state)
    rows, most = folds.rows, min(MAX_DIMENSIONS, folds.n_items - 1)
    sizes = _check_candidates(range(1, most + 1) if candidates is None else candidates)
    validator, scores = CrossValidator(folds, FitCounter(callback, len(sizes))), {}
    validator.test_one_map(sizes[:_ALWAYS_TRIED] if candidates is None else sizes)
    for size in sizes:
        scores[size] = validator.test(1, size).scores
        choice = _weigh_evidence(folds, scores)
        has_peaked = choice.log_likelihood.argmax() < len(scores) - PATIENCE or not choice.is_conclusive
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
    found = MapChoice(**asdict(replace(choice, best=best)), better_dimensions=better_dimensions)
    return found, _find_main_user(folds, winner) if best > sizes[0] and choice.is_conclusive else None


def _weigh_evidence(folds: Folds, scores_by_size: dict[int, Floats]) -> Choice:
    sizes, scores = list(scores_by_size), np.array(list(scores_by_size.values()))
    means = np.average(scores, axis=1, weights=folds.weights)
    errors = np.array([folds.estimate_error(of_model - scores[means.argmax()]) for of_model in scores])
    best = np.argmax(means + 2 * errors >= means.max())
    return Choice(sizes[best], sizes, means, errors, folds.is_clearly_positive(scores[best] - _COIN))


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
