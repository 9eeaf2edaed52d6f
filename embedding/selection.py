"""How many dimensions and how many maps the answers support, by held-out likelihood.

Every candidate is an `AnnotatorMixture`, which fits how sharp and how noisy the answers are. With a fixed kernel,
extra dimensions or maps would win just by imitating a sharper one.

A `callback` gets the share done. Half a comparison is of no use, so it can stop one only by raising.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from warnings import catch_warnings

import numpy as np
from numpy.typing import ArrayLike

from embedding import metrics
from embedding._mixture import AnnotatorMixture
from embedding._solver import Callback
from embedding._types import Floats, Seed
from embedding._validation import (
    check_integer,
    check_optional_annotators,
    check_optional_confidence,
    check_triplets,
    check_weights,
)

__all__ = ["Choice", "choose_dimensions", "choose_n_maps"]

_N_FOLDS = 5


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
    """

    best: int
    candidates: list[int]
    log_likelihood: Floats
    standard_error: Floats


def choose_dimensions(
    triplets: ArrayLike,
    confidence: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    *,
    candidates: Iterable[int] = (1, 2, 3, 4, 5),
    callback: Callback | None = None,
    random_state: Seed = None,
) -> Choice:
    """Choose the dimensions of a single map."""
    models = {size: AnnotatorMixture(1, size, n_init=2) for size in sorted(set(candidates))}
    return _compare(models, triplets, confidence, sample_weight, None, callback, random_state)


def choose_n_maps(
    triplets: ArrayLike,
    confidence: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    *,
    annotators: ArrayLike | None = None,
    candidates: Iterable[int] = (1, 2, 3, 4),
    n_components: int = 2,
    callback: Callback | None = None,
    random_state: Seed = None,
) -> Choice:
    """Choose the number of maps, which is the number of attributes that people compared by."""
    models = {
        size: AnnotatorMixture(size, n_components, n_init=2 if size == 1 else 10) for size in sorted(set(candidates))
    }
    return _compare(models, triplets, confidence, sample_weight, annotators, callback, random_state)


def _compare(
    models: dict[int, AnnotatorMixture],
    triplets: ArrayLike,
    confidence: ArrayLike | None,
    sample_weight: ArrayLike | None,
    annotators: ArrayLike | None,
    callback: Callback | None,
    random_state: Seed,
) -> Choice:
    check_integer("the number of candidates", len(models), 1)
    rows, n_items = check_triplets(triplets)
    weights = check_weights(sample_weight, len(rows))
    given = check_optional_confidence(confidence, len(rows))
    people = check_optional_annotators(annotators, len(rows))[1]
    groups = metrics.group_by_query(rows)
    rng = np.random.default_rng(random_state)
    folds = (rng.permutation(check_integer("the number of distinct queries", groups.max() + 1, _N_FOLDS)) % _N_FOLDS)[
        groups
    ]

    scores = np.empty((len(models), len(rows)))
    for number, (model, of_model) in enumerate(zip(models.values(), scores, strict=True)):
        model.set_params(n_items=n_items, random_state=rng)
        for fold in range(_N_FOLDS):
            if callback:
                model.set_params(callback=partial(_report, callback, number * _N_FOLDS + fold, len(models) * _N_FOLDS))
            test, train = folds == fold, folds != fold
            # Holding rows out may leave an item unseen, which is no fault of the caller's data.
            with catch_warnings(action="ignore", category=UserWarning):
                model.fit(rows[train], given[train], weights[train], annotators=people[train])
            of_model[test] = metrics.log_likelihood(model.predict_proba(rows[test], people[test]), given[test])

    means = np.average(scores, axis=1, weights=weights)
    gaps = scores - scores[means.argmax()] - (means - means.max())[:, None]
    errors = np.array([np.linalg.norm(np.bincount(groups, weights * gap)) for gap in gaps]) / weights.sum()
    return Choice(list(models)[np.argmax(means + 2 * errors >= means.max())], list(models), means, errors)


def _report(callback: Callback, n_done: int, n_fits: int, share: float) -> None:
    callback((n_done + share) / n_fits)
