"""What more answers would add to a map's held-out accuracy.

Held-out answers are too few to measure so small a step, so it is read from the posterior. If one of its draws were the
truth, the map would predict some random queries the wrong way round, and lose accuracy by that. The mean loss over the
draws is the accuracy that is still missing. Late in a learning curve, it falls as 1 / answers.
"""

from typing import TYPE_CHECKING

import msgspec
import numpy as np

from tercet.answers import Answers
from tercet.statistics.accuracy import Accuracy, is_ample
from tercet.tasks import PickTask

if TYPE_CHECKING:
    from embedding import BayesianMap

N_MORE_ANSWERS = 1_000
# An accuracy that is worth paying for.
USEFUL_GAIN = 0.005
# Noise gains nothing from more answers either, but its draws reverse more of the map's predictions than this.
MAX_REVERSALS = 0.2
# Or the model calls nearly all of its answers guesses, which leaves no accuracy to miss.
MAX_LAPSE = 0.8
MIN_QUERIES = 20
# Fewer held-out queries than this can seldom show that a map beats chance.
ENOUGH_TESTS = 50
N_PROBES = 2_000
STEEPEST_LINK = 30
# See benchmarks/forecast.py for both.
REALISED_SHARE = 0.5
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


def forecast_gain(model: "BayesianMap", data: Answers, held_out: Accuracy | None, seed: int) -> Forecast | None:
    """`model` was fitted to `data`, and `held_out` is its accuracy. Return None until the map beats chance.

    It takes the probability of every possible answer, which only picks have.
    """
    if not data.task.picks_one:
        return None
    task, n_items, n_answers, n_queries = data.task, len(data.items), data.total_answers, data.count_queries()
    beats_chance = held_out is not None and held_out.verdict == "above_chance"
    is_small = held_out is None or held_out.n_queries < ENOUGH_TESTS
    if n_queries < MIN_QUERIES or not (beats_chance or is_small):
        return None

    rng = np.random.default_rng(seed)
    probes = task.draw_balanced_queries(n_items, min(N_PROBES, task.count_queries(n_items)), rng, task.no_queries)
    regrets = measure_regrets(model, data, probes, rng)
    missing, do_draws_agree = float(regrets.mean()), (regrets > 0).mean() < MAX_REVERSALS
    # A small study has too few queries to hold out, so there the posterior says whether there is a map.
    if not (beats_chance or (model.n_dimensions_ > 0 and do_draws_agree)):
        return None
    # Where one query is worth more than a useful gain, the draws may agree on all of them by luck.
    is_measurable = beats_chance and is_ample(data, n_items) and len(probes) * USEFUL_GAIN >= 1
    return Forecast(
        n_answers=n_answers,
        has_few_queries_left=task.count_queries(n_items) - n_queries < N_MORE_ANSWERS,
        gain_of_1000=REALISED_SHARE * missing * N_MORE_ANSWERS / (n_answers + N_MORE_ANSWERS),
        gain_of_doubling=REALISED_SHARE * missing / 2,
        # Without the correction, since closing a study too early costs more than closing it late.
        is_flat=bool(is_measurable and missing < USEFUL_GAIN and do_draws_agree and model.lapse_ < MAX_LAPSE),
    )


def measure_regrets(model: "BayesianMap", data: Answers, probes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """For each draw and probe, how much likelier the draw finds its own likeliest answer than the map's."""
    shares = _share_out(_fit_link(model, data, rng) * _score(model, data.pick_task, probes), model.lapse_)
    picks = data.pick_task.measure_support(probes, model.predict_proba).argmax(axis=0)
    return shares.max(axis=0) - np.take_along_axis(shares, picks[None, None], axis=0)[0]


def bound_gain(gain: float) -> tuple[float, float]:
    """The range that real gains were found in."""
    return gain / RANGE_FACTOR, gain * RANGE_FACTOR


def _score(model: "BayesianMap", task: PickTask, rows: np.ndarray) -> np.ndarray:
    """For each possible answer, draw and row. With two answers, the scores differ by the log odds."""
    scores = []
    for order in task.alternatives:
        of_triplets = [model.sample_log_odds(rows[:, order[list(triplet)]]) for triplet in task.implied]
        scores.append(np.min(of_triplets, axis=0) / 2)
    return np.array(scores)


def _share_out(scores: np.ndarray, lapse: float) -> np.ndarray:
    from scipy.special import softmax

    return lapse / len(scores) + (1 - lapse) * softmax(scores, axis=0)


def _fit_link(model: "BayesianMap", data: Answers, rng: np.random.Generator) -> float:
    """Return the factor on the log odds that best predicts which option an answer favours.

    A slider's log odds are those of its confidence, and its side is more certain than they say. A draw, unlike the
    best map, fits the answers that it has seen about as well as the truth would, so none need be held out.
    """
    from scipy.optimize import minimize_scalar

    sample = rng.permutation(np.flatnonzero(data.is_decided))[:N_PROBES]
    scores, weights = _score(model, data.pick_task, data.rows[sample]), data.weights[sample]

    def measure_loss(slope: float) -> float:
        return -np.log(_share_out(slope * scores, model.lapse_)[0] + 1e-9).mean(axis=0) @ weights

    return minimize_scalar(measure_loss, bounds=(0, STEEPEST_LINK), options={"xatol": 0.02}).x
