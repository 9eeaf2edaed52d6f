"""The held-out accuracy that a planned study can expect, from the learning curves of public data sets.

Tasks are put on one scale. Skill is the part of the way from chance to 100% that a map gets, and size is the number of
different triplets per item that the answers say as much as. The range is a prediction interval over the data sets.
A pilot rescales each curve, so that it has the pilot's agreement or passes through the accuracy of the pilot's map.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from statistics import NormalDist
from typing import NamedTuple

import msgspec
import numpy as np

from tercet.answers import HELD_OUT_SHARE, Answers, cross
from tercet.statistics.accuracy import Accuracy, estimate_clustered_variance
from tercet.tasks import Task

# Written by benchmarks/learning_curves.py.
CURVES_FILE = Path(__file__).with_name("learning_curves.json")
COVERAGE = 0.8
QUANTILE = NormalDist().inv_cdf((1 + COVERAGE) / 2)
# Between two people's answers to one query, as in the public data sets. The higher, the less a repeat adds.
REPEAT_CORRELATION = 0.5
MIN_PILOT_QUERIES = 20
# A smaller map's accuracy says more about luck than about its items.
MIN_PILOT_SIZE = 5


class LearningCurve(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    collected_by: str
    task: str
    n_items: int
    chance: float
    # As `measure_agreement` gives it, where queries were repeated.
    agreement: float | None
    sizes: list[float]
    accuracies: list[float]

    def find_skill(self, size: float) -> float:
        """Beyond the last point, what is still missing falls as 1 / size."""
        skills = (np.array(self.accuracies) - self.chance) / (1 - self.chance)
        first, last = self.sizes[0], self.sizes[-1]
        skill = float(np.interp(np.log(size), np.log(self.sizes), skills))
        if size > last:
            return skill + max(0, skill - self.find_skill(last / 2)) * (1 - last / size)
        return skill * min(1, size / first)


class Band(NamedTuple):
    low: float
    middle: float
    high: float


class Evidence(NamedTuple):
    """What a pilot measured: the skill of its map of this size, or without a size its agreement."""

    measured: Band
    size: float | None = None


@cache
def load_curves() -> tuple[LearningCurve, ...]:
    return msgspec.json.decode(CURVES_FILE.read_bytes(), type=tuple[LearningCurve, ...])


def measure_size(task: Task, n_items: int, n_queries: float, n_answers: float) -> float:
    """Of the answers that a map is fitted to when its accuracy is measured."""
    # The curves of ratings and arrangements have their repeats in them.
    repeats = 1 if task.n_values else max(1, n_answers / n_queries)
    return (1 - HELD_OUT_SHARE) * task.worth * n_answers / (1 + REPEAT_CORRELATION * (repeats - 1)) / n_items


def expect_accuracy(
    task: Task, size: float, pilot: Evidence | None = None, curves: Sequence[LearningCurve] = ()
) -> Band:
    """`curves` replaces the public ones, so that the range can be checked on a data set that it has not seen."""
    from scipy.special import stdtrit

    curves = curves or load_curves()
    if pilot is None:
        skills = [curve.find_skill(size) for curve in curves]
    elif pilot.size is None:
        skills = [curve.find_skill(size) / curve.agreement for curve in curves if curve.agreement]
    else:
        skills = [curve.find_skill(size) / curve.find_skill(pilot.size) for curve in curves]
    low, factor, high = pilot.measured if pilot else (1, 1, 1)
    n, mean = len(skills), np.mean(skills)
    spread = factor * stdtrit(n - 1, (1 + COVERAGE) / 2) * np.std(skills, ddof=1) * (1 + 1 / n) ** 0.5
    steps = [-np.hypot(spread, mean * (factor - low)), 0, np.hypot(spread, mean * (high - factor))]
    return Band(*(task.chance + (1 - task.chance) * np.clip(mean * factor + np.array(steps), 0, 1)).tolist())


def choose_evidence(
    task: Task, size: float, offered: Sequence[Evidence], curves: Sequence[LearningCurve] = ()
) -> Evidence | None:
    """That which gives the narrowest range. A pilot is ignored only if it is both vaguer and unsurprising."""
    if not offered:
        return None
    public = expect_accuracy(task, size, None, curves)
    bands = {evidence: expect_accuracy(task, size, evidence, curves) for evidence in offered}
    best = min(bands, key=lambda evidence: bands[evidence].high - bands[evidence].low)
    low, middle, high = bands[best]
    return best if high - low < public.high - public.low or not public.low <= middle <= public.high else None


def measure_agreement(answers: Answers) -> Evidence | None:
    """The square root of kappa between people on the same query, to which a map's best skill is about proportional."""
    if not answers.task.picks_one or not len(answers) or (answers.weights != 1).any():
        return None
    decided = answers.select(answers.is_fair_test)
    queries = decided.number_queries(decided.conditions)
    alike = cross(queries, decided.pick_task.number_responses(decided.rows))
    people = np.arange(len(decided)) if decided.annotators is None else decided.annotators

    def count_others(numbers: np.ndarray) -> np.ndarray:
        own = cross(numbers, people)
        return np.bincount(numbers)[numbers] - np.bincount(own)[own]

    n_others = count_others(queries)
    is_repeated = n_others > 0
    if len(np.unique(queries[is_repeated])) < MIN_PILOT_QUERIES:
        return None
    # Each query counts once, since those that were put to everyone may be easy checks.
    repeated = replace(decided, weights=1 / np.bincount(queries)[queries]).select(is_repeated)
    if decided.annotators is not None and repeated.number_sampled_annotators() is None:
        return None
    chance = answers.task.chance
    kappas = (count_others(alike)[is_repeated] / n_others[is_repeated] - chance) / (1 - chance)
    # If no two people ever agree, equal rows were removed from the table.
    if not count_others(alike).any():
        return None
    margin = QUANTILE * estimate_clustered_variance(repeated, kappas)[0] ** 0.5
    kappa = max(0, np.average(kappas, weights=repeated.weights))
    return Evidence(Band(*np.sqrt(np.clip([kappa - margin, kappa, kappa + margin], 0, 1)).tolist()))


def read_accuracy(task: Task, held_out: Accuracy, n_items: int, n_answers: int) -> Evidence | None:
    """From a map of `n_answers` single answers to random queries."""
    size = measure_size(task, n_items, held_out.n_queries / HELD_OUT_SHARE, n_answers)
    if size < MIN_PILOT_SIZE:
        return None
    # Its interval is at 95%.
    ends = held_out.accuracy + (np.array(held_out.interval) - held_out.accuracy) * QUANTILE / 1.96
    skills = (np.array([ends[0], held_out.accuracy, ends[1]]) - task.chance) / (1 - task.chance)
    return Evidence(Band(*skills.clip(0).tolist()), size)
