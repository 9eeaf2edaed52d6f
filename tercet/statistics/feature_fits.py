"""What a fit with features adds: places for items that nobody has judged, and tests of what the features gave."""

from dataclasses import replace
from typing import Any

import msgspec
import numpy as np

from tercet.answers import Answers
from tercet.item_features import Features
from tercet.methods import Method
from tercet.methods.base import EstimatorParameters
from tercet.progress import Progress, take_part
from tercet.statistics.accuracy import Accuracy, estimate_clustered_interval
from tercet.statistics.held_out import score_held_out

# With fewer, a map would lose too many of its answers. With more, hardly a query would have three held-out items.
N_FOLDS = 8
# The folds' maps share their items, so the answers vary together more than they show.
INFLATION = 2
MIN_ITEMS = 10
MIN_TESTS = 50


class PlacementScore(msgspec.Struct, frozen=True, kw_only=True):
    """The accuracy on queries with an item that was held out, and placed by its features."""

    accuracy: float
    interval: list[float]
    n_queries: int
    chance: float
    # On the queries of such items only, if there are enough.
    all_three_new: "PlacementScore | None" = None


class FeatureUse(msgspec.Struct, frozen=True, kw_only=True):
    # The file or folder, and the network if Tercet ran one.
    source: str
    model: str
    n_features: int
    notes: list[str]
    # The parameters that the fit chose, among them `feature_share`.
    prior: EstimatorParameters
    held_out_without: Accuracy | None
    # Of items that only their features placed.
    n_predicted: int
    new_items: PlacementScore | None


def select_unjudged(features: Features, judged: np.ndarray) -> Features:
    known = set(judged.tolist())
    return features.select(np.array([item not in known for item in features.items.tolist()]))


def place_unjudged(model: Any, judged: np.ndarray, features: Features) -> tuple[np.ndarray, np.ndarray]:
    """Return the judged items followed by the others, and the points of all."""
    others = select_unjudged(features, judged)
    if not len(others.items):
        return judged, model.embedding_
    return np.concatenate([judged, others.items]), np.concatenate([model.embedding_, model.transform(others.values)])


def assess_features(
    method: Method,
    model: Any,
    n_predicted: int,
    answers: Answers,
    parameters: EstimatorParameters,
    seed: int,
    progress: Progress,
) -> FeatureUse:
    """`answers` are those that the held-out accuracy was measured with."""
    assert answers.features
    without = score_held_out(method, replace(answers, features=None), parameters, seed, take_part(progress, 0, 0.2))
    prior, new_items = method.describe_prior(model), None
    if n_predicted or answers.features.places_others:
        chosen = {name: value for name, value in prior.items() if name in parameters}
        quick = method.quicken(parameters | chosen)
        new_items = score_new_items(method, answers, quick, seed, take_part(progress, 0.2, 1))
    return FeatureUse(
        source=answers.features.source,
        model=answers.features.model,
        n_features=answers.features.values.shape[1],
        notes=list(answers.features.notes),
        prior=prior,
        held_out_without=without.score,
        n_predicted=n_predicted,
        new_items=new_items,
    )


def score_new_items(
    method: Method, answers: Answers, parameters: EstimatorParameters, seed: int, progress: Progress
) -> PlacementScore | None:
    """Each answer is predicted once, by a map that saw no answer on one of its items. Too few give None."""
    n_items, rng = len(answers.items), np.random.default_rng(seed)
    # A large screen would have a held-out item in every fold, and mostly compare the others.
    if n_items < MIN_ITEMS or not (answers.task.picks_one or answers.task.scales_by_person):
        return None
    folds, sets = rng.permutation(n_items) % N_FOLDS, answers.number_sets()
    # The item that each answer is a test of.
    tested = np.sort(answers.rows)[np.arange(len(sets)), rng.integers(answers.task.n_items, size=sets.max() + 1)[sets]]
    hits = np.full(len(answers), np.nan)
    for fold in range(N_FOLDS):
        train = answers.select((folds[answers.rows] != fold).all(axis=1) & method.find_usable(answers))
        if train.is_decided.sum() >= n_items:
            model = method.fit_quietly(train, parameters, take_part(progress, fold / N_FOLDS, (fold + 1) / N_FOLDS))
            hits[folds[tested] == fold] = method.mark_hits(model, answers.select(folds[tested] == fold))
    is_test = answers.is_fair_test & ~np.isnan(hits)
    if len(np.unique(sets[is_test])) < MIN_TESTS:
        return None

    def describe(rows: np.ndarray, all_three_new: PlacementScore | None = None) -> PlacementScore:
        test = answers.select(rows)
        return PlacementScore(
            accuracy=float(np.average(hits[rows], weights=test.weights)),
            interval=estimate_clustered_interval(test, hits[rows], INFLATION, items=tested[rows]),
            n_queries=test.count_queries(),
            chance=answers.task.chance,
            all_three_new=all_three_new,
        )

    are_all_new = is_test & (np.ptp(folds[answers.rows], axis=1) == 0)
    return describe(is_test, describe(are_all_new) if len(np.unique(sets[are_all_new])) >= MIN_TESTS else None)
