"""What more answers would add to a map's held-out accuracy.

Late in a learning curve, the accuracy that is still missing falls as 1 / answers. So one number gives the rest of the
curve: what the last doubling gained. Held-out answers are too few to measure so small a step. Instead, maps of half the
answers are set against the map of all on thousands of random queries. Each reversal counts by how much more often
held-out answers side with a map that is that sure.
"""

import msgspec
import numpy as np

import embedding
from tercet.answers import Answers
from tercet.methods import Method
from tercet.methods.base import EstimatorParameters
from tercet.progress import Progress, divide_progress
from tercet.statistics.accuracy import estimate_interval

N_MORE_ANSWERS = 1_000
# A gain from doubling the answers that is worth paying for.
USEFUL_GAIN = 0.005
# Noise gains nothing from more answers either, but its maps do not agree.
MAX_FLAT_REVERSALS = 0.2
# With fewer held-out answers than this, every query takes its turn at being held out.
ENOUGH_TESTS = 50
MIN_TESTS = 20
N_FOLDS = 5
N_HALVINGS = 2
N_PROBES = 20_000
STEEPEST_LINK = 30
# No map is a true model of real answers, and they gain less than one expects. See benchmarks/forecast.py for both.
REALISED_SHARE = 0.7
RANGE_FACTOR = 3


class Forecast(msgspec.Struct, frozen=True, kw_only=True):
    # How many it was made from.
    n_answers: int
    has_few_queries_left: bool
    gain_of_1000: float
    gain_of_doubling: float
    is_flat: bool
    # For a map that is refreshed: the number of answers since which every forecast was flat.
    flat_since: int | None = None


def forecast_gain(
    method: Method, data: Answers, parameters: EstimatorParameters, seed: int, progress: Progress
) -> Forecast | None:
    """Return None until a map predicts better than chance."""
    from scipy.optimize import minimize_scalar
    from scipy.special import log_softmax, logit, softmax

    splits = _split(data, seed)
    n_tests = sum(len(test) for _, test in splits)
    if n_tests < MIN_TESTS or any(train.is_decided.sum() < len(data.items) for train, _ in splits):
        return None
    rng, n_items = np.random.default_rng(seed), len(data.items)
    task = data.task
    probes = task.draw_balanced_queries(n_items, min(N_PROBES, task.count_queries(n_items)), rng, task.no_queries)
    masks = [embedding.metrics.split_by_query(data.rows, 0.5, rng) for _ in range(N_HALVINGS)]
    halves = [half for mask in masks for half in (mask, ~mask) if data.is_decided[half].any()]
    steps = iter(divide_progress(progress, [1] * (len(splits) + 1 + len(halves))))

    def score(part: Answers, queries: np.ndarray) -> np.ndarray:
        """For each possible answer. With two, the scores differ by the log odds."""
        support = task.measure_support(queries, method.fit_quietly(part, parameters, next(steps)).predict_proba)
        return logit(support.clip(1e-9, 1 - 1e-9)) / 2

    tested = np.hstack([score(train, test.rows) for train, test in splits])
    weights = np.concatenate([test.weights for _, test in splits])
    accuracy = np.average(tested[0] > tested[1:].max(axis=0), weights=weights)
    # In cross-validation two answers help to predict each other. Near chance, that can double the variance.
    n_independent = n_tests if len(splits) == 1 else n_tests / 2
    if estimate_interval(float(accuracy), n_independent)[0] <= task.chance:
        return None
    link = minimize_scalar(lambda slope: -weights @ log_softmax(slope * tested, 0)[0], bounds=(0, STEEPEST_LINK)).x
    shares = softmax(link * score(data, probes), axis=0)
    picks = np.array([score(data.select(half), probes).argmax(axis=0) for half in halves])
    losses = shares.max(axis=0) - np.take_along_axis(shares, picks, axis=0)
    reversals = losses > 0
    # The median, since now and then a half's fit ends folded.
    last_gain, n_answers = float(np.median(losses.mean(axis=1))), data.total_answers
    # Where one query is worth more than a useful gain, the halves may agree on all of them by luck.
    is_measurable = len(probes) * USEFUL_GAIN >= 1
    return Forecast(
        n_answers=n_answers,
        has_few_queries_left=task.count_queries(n_items) - data.count_queries() < N_MORE_ANSWERS,
        gain_of_1000=REALISED_SHARE * last_gain * N_MORE_ANSWERS / (n_answers + N_MORE_ANSWERS),
        gain_of_doubling=REALISED_SHARE * last_gain / 2,
        # Without the correction, since closing a study too early costs more than closing it late.
        is_flat=bool(is_measurable and last_gain < USEFUL_GAIN and reversals.mean() < MAX_FLAT_REVERSALS),
    )


def _split(data: Answers, seed: int) -> list[tuple[Answers, Answers]]:
    """Pairs of answers to fit and answers to test on, which share no set of items."""
    train, test = data.hold_out(seed)
    if len(test) >= ENOUGH_TESTS:
        return [(train, test)]
    sets = embedding.metrics.group_by_query(data.rows)
    folds = np.random.default_rng(seed).permutation(sets.max() + 1)[sets] % N_FOLDS
    splits = [(data.select(folds != fold), data.select((folds == fold) & data.is_fair_test)) for fold in range(N_FOLDS)]
    return [(train, test) for train, test in splits if len(test)]


def bound_gain(gain: float) -> tuple[float, float]:
    """The range that real gains were found in."""
    return gain / RANGE_FACTOR, gain * RANGE_FACTOR
