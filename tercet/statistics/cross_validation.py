"""Whether a map predicts, how near that is to the noise ceiling, and whether more answers would help."""

from dataclasses import replace
from typing import Literal

import msgspec
import numpy as np

import embedding
from tercet.answers import Answers
from tercet.methods import Method
from tercet.methods.base import EstimatorParameters
from tercet.progress import Progress, take_part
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
CURVE_SHARES = (0.125, 0.25, 0.5, 1.0)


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


def judge_answers(score: Accuracy, on_shared_queries: OnSharedQueries | None) -> str:
    """The accuracy's verdict, or "no_map" where annotators agree on answers that the map cannot predict."""
    if score.verdict == "chance" and on_shared_queries and on_shared_queries.annotators_agree:
        return "no_map"
    return score.verdict


def count_queries_needed(task: Task, n_items: int) -> int:
    return min(round(AMPLE_QUERIES_PER_ITEM * n_items / TRAINING_SHARE), task.count_queries(n_items))


def cross_validate(
    method: Method, data: Answers, parameters: EstimatorParameters, seed: int, progress: Progress
) -> CrossValidation:
    """Every answer is predicted once for each size of training set, by a map that saw no answer on its items."""
    groups = embedding.metrics.group_by_query(data.rows)
    ranks = np.random.default_rng(seed).permutation(groups.max() + 1)[groups]
    folds, quantiles = ranks % N_FOLDS, (ranks + 1) / (groups.max() + 1)
    weights = data.weights * data.is_fair_test

    def average(values: np.ndarray) -> tuple[float, float]:
        return float(np.average(values, weights=weights)), estimate_variance(values, weights, groups) ** 0.5

    curve, hits = [], np.full((len(CURVE_SHARES), len(groups)), data.task.chance)
    for step, share in enumerate(CURVE_SHARES):
        for fold in range(N_FOLDS):
            train, test = data.select((folds != fold) & (quantiles <= share)), folds == fold
            if train.is_decided.any():
                done = (step * N_FOLDS + fold) / (len(CURVE_SHARES) * N_FOLDS)
                model = method.fit_quietly(train, parameters, take_part(progress, done, done))
                hits[step, test] = method.mark_hits(model, data.select(test))
        accuracy, error = average(hits[step])
        n_answers = round(data.select(quantiles <= share).total_judgements * TRAINING_SHARE)
        curve.append(CurvePoint(n_answers=n_answers, accuracy=accuracy, standard_error=error))

    tested, tested_hits = data.select(data.is_fair_test), hits[-1, data.is_fair_test]
    had_ample = is_ample(data, len(data.items) / TRAINING_SHARE)
    agreement, on_shared = compare_with_agreement(tested, tested_hits)
    return CrossValidation(
        held_out=describe_accuracy(tested, tested_hits, had_ample=had_ample, in_folds=True),
        ceiling=score_against_ceiling(tested, tested_hits),
        people=agreement,
        on_shared_queries=on_shared,
        curve=curve,
        gain=_judge_gain(*average(hits[-1] - hits[-2]), had_ample),
    )


def compare_with_agreement(decided: Answers, hits: np.ndarray) -> tuple[Agreement | None, OnSharedQueries | None]:
    """Return how often two different people answered a query alike, and the map's accuracy on those queries."""
    if decided.annotators is None:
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
