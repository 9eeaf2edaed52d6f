"""Whether a map predicts, how near that is to the noise ceiling, and whether more answers would help."""

from dataclasses import replace
from typing import Literal

import msgspec
import numpy as np

from tercet.answers import Answers
from tercet.methods import Method
from tercet.methods.base import EstimatorParameters
from tercet.progress import Progress, divide_progress
from tercet.statistics.accuracy import (
    AMPLE_QUERIES_PER_ITEM,
    Accuracy,
    describe_accuracy,
    estimate_clustered_interval,
    estimate_variance,
    is_ample,
)
from tercet.statistics.ceiling import CeilingScore, score_against_ceiling
from tercet.statistics.forecast import USEFUL_GAIN
from tercet.tasks import Task

N_FOLDS = 5
TRAINING_SHARE = 1 - 1 / N_FOLDS
# Of all queries, for the points of the learning curve below the last.
CURVE_SHARES = (TRAINING_SHARE / 8, TRAINING_SHARE / 4, TRAINING_SHARE / 2)
# With this many answers and sets of items to test on, one fold measures the accuracy closely enough.
AMPLE_TESTS, AMPLE_TESTED_SETS = 25_000, 5_000


class Agreement(msgspec.Struct, frozen=True, kw_only=True):
    # How often two different people gave the same answer, averaged over the queries that several answered.
    agreement: float
    n_queries: int


class OnSharedQueries(msgspec.Struct, frozen=True, kw_only=True):
    # The map's, on the queries that several people answered.
    accuracy: float
    # Clearly more often than by chance.
    annotators_agree: bool


class CurvePoint(msgspec.Struct, frozen=True, kw_only=True):
    n_answers: int
    accuracy: float
    standard_error: float


class Gain(msgspec.Struct, frozen=True, kw_only=True):
    # In accuracy, from the last doubling of the answers.
    gain: float
    standard_error: float
    verdict: Literal["rising", "flat", "unclear"]


class CrossValidation(msgspec.Struct, frozen=True, kw_only=True):
    held_out: Accuracy
    ceiling: CeilingScore | None
    people: Agreement | None
    on_shared_queries: OnSharedQueries | None
    curve: list[CurvePoint]
    gain: Gain
    n_tested_folds: int


def judge_answers(score: Accuracy, on_shared_queries: OnSharedQueries | None) -> str:
    """The accuracy's verdict, or "no_map" where annotators agree on answers that the map cannot predict."""
    if score.verdict == "chance" and on_shared_queries and on_shared_queries.annotators_agree:
        return "no_map"
    return score.verdict


def count_queries_needed(task: Task, n_items: int) -> int:
    n_needed = round(AMPLE_QUERIES_PER_ITEM * n_items / TRAINING_SHARE / task.worth)
    return min(n_needed, task.count_queries(n_items)) if task.splits_by_items else n_needed


def cross_validate(
    method: Method, data: Answers, parameters: EstimatorParameters, seed: int, progress: Progress
) -> CrossValidation:
    """Each tested answer is predicted once for each size of training set, by a map that saw no answer on its items."""
    groups = data.number_sets()
    n_tests, n_sets = data.is_fair_test.sum(), len(np.unique(groups[data.is_fair_test]))
    needs_one_fold = n_tests >= N_FOLDS * AMPLE_TESTS and n_sets >= N_FOLDS * AMPLE_TESTED_SETS
    plans = _plan_splits(groups, needs_one_fold, seed)
    is_scored = data.is_fair_test & np.any([is_tested for _, is_tested in plans[-1]], axis=0)
    steps = iter(divide_progress(progress, [train.mean() for splits in plans for train, _ in splits]))
    weights = data.weights * is_scored

    def average(values: np.ndarray) -> tuple[float, float]:
        return float(np.average(values, weights=weights)), estimate_variance(values, weights, groups) ** 0.5

    curve, hits = [], np.full((len(plans), len(groups)), data.task.chance)
    for splits, hits_of_size in zip(plans, hits, strict=True):
        sizes = []
        for is_trained, is_tested in splits:
            train, step = data.select(is_trained), next(steps)
            sizes.append(train.total_judgements)
            if train.is_decided.any():
                model = method.fit_quietly(train, method.quicken(parameters), step)
                hits_of_size[is_tested] = method.mark_hits(model, data.select(is_tested))
        accuracy, error = average(hits_of_size)
        curve.append(CurvePoint(n_answers=round(np.mean(sizes)), accuracy=accuracy, standard_error=error))

    tested, tested_hits = data.select(is_scored), hits[-1, is_scored]
    had_ample = is_ample(data, len(data.items) / TRAINING_SHARE)
    agreement, on_shared = compare_with_agreement(tested, tested_hits)
    return CrossValidation(
        held_out=describe_accuracy(tested, tested_hits, had_ample=had_ample, in_folds=not needs_one_fold),
        ceiling=score_against_ceiling(tested, tested_hits),
        people=agreement,
        on_shared_queries=on_shared,
        curve=curve,
        gain=_judge_gain(*average(hits[-1] - hits[-2]), had_ample),
        n_tested_folds=len(plans[-1]),
    )


def _plan_splits(groups: np.ndarray, needs_one_fold: bool, seed: int) -> list[list[tuple[np.ndarray, np.ndarray]]]:
    """For each point of the curve, pairs of masks for the rows to fit and the rows to test on.

    Below half of the queries, two fits can predict them all: each is fitted to a part of one half, and tested on the
    other. The last point has five folds.
    """
    ranks = np.random.default_rng(seed).permutation(groups.max() + 1)[groups]
    quantiles = (ranks + 0.5) / (groups.max() + 1)
    if needs_one_fold:
        return [[(quantiles < share, quantiles >= TRAINING_SHARE)] for share in (*CURVE_SHARES, TRAINING_SHARE)]
    is_first, folds = quantiles < 0.5, ranks % N_FOLDS
    plans = [[(quantiles < share, ~is_first), (quantiles > 1 - share, is_first)] for share in CURVE_SHARES]
    return [*plans, [(folds != fold, folds == fold) for fold in range(N_FOLDS)]]


def compare_with_agreement(decided: Answers, hits: np.ndarray) -> tuple[Agreement | None, OnSharedQueries | None]:
    """Return how often two different people answered a query alike, and the map's accuracy on those queries."""
    if decided.annotators is None or not decided.task.picks_one:
        return None, None
    query = decided.number_queries()
    pairs, agreeing = decided.count_pairs(query)
    own = decided.number_queries(decided.annotators)
    query_of_own = query[np.unique(own, return_index=True)[1]]
    own_pairs, own_agreeing = (np.bincount(query_of_own, counts) for counts in decided.count_pairs(own))
    is_shared = pairs > own_pairs
    if not is_shared.any():
        return None, None
    # Each query counts once. Pairs grow with the square, so a few easy queries that everyone got would decide.
    shares = (agreeing - own_agreeing)[is_shared] / (pairs - own_pairs)[is_shared]
    accuracies = (np.bincount(query, hits) / np.bincount(query))[is_shared]
    queries = decided.select(np.unique(query, return_index=True)[1][is_shared])
    interval = estimate_clustered_interval(replace(queries, weights=np.ones(len(shares)), annotators=None), shares)
    return (
        Agreement(agreement=float(shares.mean()), n_queries=len(shares)),
        OnSharedQueries(accuracy=float(accuracies.mean()), annotators_agree=interval[0] > decided.task.chance),
    )


def _judge_gain(gain: float, error: float, had_ample: bool) -> Gain:
    if gain > max(USEFUL_GAIN, 2 * error):
        return Gain(gain=gain, standard_error=error, verdict="rising")
    # A learning curve is flat before it starts to rise, too.
    is_flat = gain + 2 * error < 4 * USEFUL_GAIN and had_ample
    return Gain(gain=gain, standard_error=error, verdict="flat" if is_flat else "unclear")
