"""What a fit with features adds: places for items that nobody has judged, and tests of what the features gave."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

import embedding
from tercet.answers import Answers
from tercet.item_features import Features
from tercet.methods import Method
from tercet.methods.base import Fit
from tercet.progress import Report, take_part
from tercet.statistics.accuracy import estimate_clustered_interval
from tercet.statistics.held_out import score_held_out

# With fewer, a map would lose too many of its answers. With more, hardly a query would have three held-out items.
N_FOLDS = 8
# The folds' maps share their items, so the answers vary together more than they show.
INFLATION = 2
MIN_ITEMS = 10
MIN_TESTS = 50


def place_unjudged(fit: Fit, features: Features) -> Fit:
    judged = set(fit.items.tolist())
    others = features.select(np.array([item not in judged for item in features.items.tolist()]))
    points, items = fit.arrays["maps"][0], np.concatenate([fit.items, others.items])
    if len(others.items):
        points = np.concatenate([points, fit.model.transform(others.values)])
    predicted = np.arange(len(items)) >= len(judged)
    return replace(fit, items=items, arrays=fit.arrays | {"maps": points[None], "predicted": predicted})


def assess_features(
    method: Method, fit: Fit, answers: Answers, parameters: dict[str, Any], seed: int, report: Report
) -> dict[str, Any]:
    """The entry `features` of the report. `answers` are those that the held-out accuracy was measured with."""
    assert answers.features
    features, n_predicted, prior = answers.features, int(fit.arrays["predicted"].sum()), fit.model.prior_
    return {
        "source": features.source,
        "model": features.model,
        "n_features": features.values.shape[1],
        "notes": list(features.notes),
        "prior": prior,
        "held_out_without": score_held_out(
            method, replace(answers, features=None), parameters, seed, take_part(report, 0, 0.2)
        ),
        "n_predicted": n_predicted,
        "new_items": score_new_items(method, answers, parameters | prior, seed, take_part(report, 0.2, 1))
        if n_predicted
        else None,
    }


def score_new_items(
    method: Method, answers: Answers, parameters: Mapping[str, Any], seed: int, report: Report
) -> dict[str, Any] | None:
    """Each answer is predicted once, by a map that saw no answer on one of its items. Too few give None."""
    n_items, rng = len(answers.items), np.random.default_rng(seed)
    if n_items < MIN_ITEMS:
        return None
    folds, sets = rng.permutation(n_items) % N_FOLDS, embedding.metrics.group_by_query(answers.rows)
    # The item that each answer is a test of.
    tested = np.sort(answers.rows)[np.arange(len(sets)), rng.integers(answers.task.n_items, size=sets.max() + 1)[sets]]
    hits = np.full(len(answers), np.nan)
    for fold in range(N_FOLDS):
        train = answers.select((folds[answers.rows] != fold).all(axis=1) & method.find_usable(answers))
        if train.is_decided.sum() >= n_items:
            model = method.fit_quietly(train, parameters, take_part(report, fold / N_FOLDS, (fold + 1) / N_FOLDS))
            hits[folds[tested] == fold] = method.mark_hits(model, answers.select(folds[tested] == fold))
    is_test = answers.is_fair_test & ~np.isnan(hits)
    if len(np.unique(sets[is_test])) < MIN_TESTS:
        return None

    def describe(rows: np.ndarray) -> dict[str, Any]:
        test = answers.select(rows)
        return {
            "accuracy": float(np.average(hits[rows], weights=test.weights)),
            "interval": estimate_clustered_interval(test, hits[rows], INFLATION, items=tested[rows]),
            "n_queries": test.count_queries(),
        }

    are_all_new = is_test & (np.ptp(folds[answers.rows], axis=1) == 0)
    return describe(is_test) | {
        "chance": answers.task.chance,
        "all_three_new": describe(are_all_new) if len(np.unique(sets[are_all_new])) >= MIN_TESTS else None,
    }
