"""The chance that the test between groups finds a stated change, before any answer is collected.

The change is that some items move, and its size is how much their distances to the other items change. How far they
move would not do, since a step changes distances much less in many dimensions than in two.

A formula stands in for the test: power is Phi(signal - 1.645), and the signal is a product of powers of the study's
sizes. `benchmarks/power.py` fits it to the real test's verdicts on two kinds of simulated crowd, which give the range.
"""

from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from statistics import NormalDist
from typing import NamedTuple

import msgspec

from tercet.statistics.group_test import MIN_PAIRED_PEOPLE, MIN_PEOPLE
from tercet.tasks import Task

LEVEL = 0.05
USUAL_POWER = 0.8
MOST_PEOPLE = 1_000
# Real crowds differ in more ways than the simulated ones, so the signal may be this many times weaker or stronger.
MARGIN = 1.5
# In percent. The simulated changes were about as large.
LEAST_SHIFT, MOST_SHIFT = 5, 70
# The most that were simulated.
MOST_ITEMS_TRIED = 150
# Written by benchmarks/power.py.
FORMULA_FILE = Path(__file__).with_name("power_formula.json")


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """Two groups of the same size, or the same people twice. The numbers are those of one group."""

    task: Task
    n_items: int
    n_people: int
    n_answers: int
    answers_per_query: float
    is_paired: bool

    @property
    def least_people(self) -> int:
        return MIN_PAIRED_PEOPLE if self.is_paired else MIN_PEOPLE


class Change(NamedTuple):
    n_moved: int
    # The change in their distances to the others, as a share of the distance between two items.
    # Both are root mean squares.
    shift: float


class Formula(msgspec.Struct, frozen=True, kw_only=True):
    # Factors of the signal.
    tasks: dict[str, float]
    noisy: float
    paired: float
    # Exponents.
    n_moved: float
    shift: float
    triplets: float
    n_items: float
    repeats: float
    # A person's own view limits what their further answers add. Pairing takes part of it out.
    own_view: float
    own_view_noisy: float
    own_view_paired: float
    # With few people, the test is unsure how much they differ.
    lost_people: float

    def find_power(self, plan: Comparison, change: Change, *, is_noisy: bool, margin: float = 1) -> float:
        each = plan.task.worth * plan.n_answers / plan.n_people / plan.n_items
        own_view = self.own_view * self.own_view_noisy**is_noisy * self.own_view_paired**plan.is_paired
        signal = (
            # The test reads only the side of a slider.
            self.tasks.get(plan.task.name, self.tasks["choice"])
            * self.noisy**is_noisy
            * self.paired**plan.is_paired
            * change.n_moved**self.n_moved
            * change.shift**self.shift
            * (plan.n_people * each / (1 + own_view * each)) ** self.triplets
            * plan.n_items**self.n_items
            * plan.answers_per_query**self.repeats
            * plan.n_people
            / (plan.n_people + self.lost_people)
        )
        return NormalDist().cdf(margin * signal + NormalDist().inv_cdf(LEVEL))


class Power(NamedTuple):
    # With noisy annotators, and with clear ones.
    low: float
    high: float


@cache
def load_formula() -> Formula:
    return msgspec.json.decode(FORMULA_FILE.read_bytes(), type=Formula)


def estimate_power(plan: Comparison, change: Change) -> Power:
    """Too few people get no test, and so have none."""
    if plan.n_people < plan.least_people or not plan.n_answers:
        return Power(0, 0)
    find = partial(load_formula().find_power, plan, change)
    return Power(find(is_noisy=True, margin=1 / MARGIN), find(is_noisy=False, margin=MARGIN))


def count_people_needed(plan: Comparison, change: Change) -> tuple[int | None, int | None]:
    """For the usual power if they are clear, and if they are noisy. Each answers as many queries as planned."""
    fewest: list[int | None] = [None, None]
    for n_people in range(MOST_PEOPLE, plan.least_people - 1, -1):
        n_answers = round(n_people * plan.n_answers / plan.n_people)
        repeats = max(plan.answers_per_query, n_answers / plan.task.count_queries(plan.n_items))
        power = estimate_power(replace(plan, n_people=n_people, n_answers=n_answers, answers_per_query=repeats), change)
        fewest = [n_people if end >= USUAL_POWER else n for end, n in zip(power[::-1], fewest, strict=True)]
    return fewest[0], fewest[1]
