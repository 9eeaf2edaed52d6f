"""What more answers would add to a map's held-out accuracy.

Late in a learning curve, the accuracy that is still missing falls as 1 / answers. So one number gives the rest of the
curve: what the last doubling gained. Held-out answers are too few to measure so small a step. Instead, maps of half the
answers are set against the map of all on thousands of random queries. Each reversal counts by how much more often
held-out answers side with a map that is that sure.
"""

from typing import Any

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, logit, softmax

import embedding
from tercet.answers import Answers
from tercet.methods import Method
from tercet.progress import Report, take_part
from tercet.statistics.accuracy import estimate_interval

N_MORE_ANSWERS = 1_000
# A gain from doubling the answers that is worth paying for.
USEFUL_GAIN = 0.005
# Noise gains nothing from more answers either, but its maps do not agree.
MAX_FLAT_REVERSALS = 0.2
MIN_TESTS = 50
N_HALVINGS = 2
N_PROBES = 20_000
STEEPEST_LINK = 30
# No map is a true model of real answers, and they gain less than one expects. See benchmarks/forecast.py for both.
REALISED_SHARE = 0.7
RANGE_FACTOR = 3


def forecast_gain(
    method: Method, data: Answers, parameters: dict[str, Any], seed: int, report: Report
) -> dict[str, Any] | None:
    """Return None until a map predicts better than chance."""
    train, test = data.hold_out(seed)
    if len(test.rows) < MIN_TESTS or train.is_decided.sum() < len(data.items):
        return None
    rng, n_items = np.random.default_rng(seed), len(data.items)
    task, nothing = data.task, np.empty((0, 3), dtype=int)
    probes = task.draw_balanced_queries(n_items, min(N_PROBES, task.count_queries(n_items)), rng, nothing)
    masks = [embedding.metrics.split_by_query(data.rows, 0.5, rng) for _ in range(N_HALVINGS)]
    halves = [half for mask in masks for half in (mask, ~mask) if data.is_decided[half].any()]

    def score(part: Answers, queries: np.ndarray, step: int) -> np.ndarray:
        """For each possible answer. With two, the scores differ by the log odds."""
        share = take_part(report, step / (len(halves) + 2), (step + 1) / (len(halves) + 2))
        support = task.measure_support(queries, method.fit_quietly(part, parameters, share).predict_proba)
        return logit(support.clip(1e-9, 1 - 1e-9)) / 2

    tested = score(train, test.rows, 0)
    accuracy = np.average(tested[0] > tested[1:].max(axis=0), weights=test.weights)
    if estimate_interval(float(accuracy), len(test))[0] <= task.chance:
        return None
    link = minimize_scalar(lambda slope: -test.weights @ log_softmax(slope * tested, 0)[0], bounds=(0, STEEPEST_LINK)).x
    shares = softmax(link * score(data, probes, 1), axis=0)
    picks = np.array([score(data.select(half), probes, step).argmax(axis=0) for step, half in enumerate(halves, 2)])
    losses = shares.max(axis=0) - np.take_along_axis(shares, picks, axis=0)
    reversals = losses > 0
    # The median, since now and then a half's fit ends folded.
    last_gain, n_answers = float(np.median(losses.mean(axis=1))), data.total_answers
    return {
        "n_answers": n_answers,
        "gain_of_1000": REALISED_SHARE * last_gain * N_MORE_ANSWERS / (n_answers + N_MORE_ANSWERS),
        "gain_of_doubling": REALISED_SHARE * last_gain / 2,
        # Without the correction, since closing a study too early costs more than closing it late.
        "is_flat": bool(last_gain < USEFUL_GAIN and reversals.mean() < MAX_FLAT_REVERSALS),
    }


def bound_gain(gain: float) -> tuple[float, float]:
    """The range that real gains were found in."""
    return gain / RANGE_FACTOR, gain * RANGE_FACTOR
