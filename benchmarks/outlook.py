"""The planner's accuracy and power, against real answers that they were not set on.

Each data set's accuracy is predicted from the other sets' curves. The formula for power has seen only simulated people.
"""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np

from benchmarks.inputs import find_data_folder
from benchmarks.learning_curves import fit_and_mark, read_set, split_set, take_repeats
from benchmarks.markdown import print_header, print_row
from benchmarks.power_crowds import draw_swaps, is_found, measure_change, plant_change
from tercet.answers import HELD_OUT_SHARE, Answers
from tercet.methods import METHODS
from tercet.statistics import outlook
from tercet.statistics.held_out import score_held_out
from tercet.statistics.outlook import Evidence, LearningCurve, load_curves
from tercet.statistics.power import Change, Comparison, estimate_power

PILOT_ANSWERS, N_AGREEMENT_PILOTS, N_MAP_PILOTS, MAP_PILOT_SIZE = 300, 200, 10, 15
# Only these sets have enough queries with five answers. The others' pilots have more queries, with two each.
FIVE_ANSWERS = ("materials", "shapecolor", "social")
N_STUDIES = 25
# The set, the people in a group, their answers in it, and whether the groups are the same people.
# The way to state a change, and `MARGIN`, were chosen on other sizes and changes in all but the first three sets.
COMPARISONS = [
    ("materials", 20, 200, False),
    ("food73", 20, 100, False),
    ("shapecolor-arrangements", 10, 1, False),
    ("alien-eggs", 60, 12, False),
    ("shapecolor", 8, 200, False),
    ("reptiles", 8, 150, False),
    ("cars", 70, 30, False),
    ("shapecolor-ratings", 8, 100, False),
    ("shapecolor", 20, 50, True),
    ("reptiles", 15, 100, True),
    ("social", 40, 100, True),
]
# For the sets that do not say who answered, and whose answers are dealt to made-up people.
N_MADE_UP = 50
SHIFTS = (0.15, 0.2, 0.25, 0.3, 0.35, 0.4)


def list_others(curve: LearningCurve) -> list[LearningCurve]:
    """Other tasks on the same items are left out too."""
    return [other for other in load_curves() if other.collected_by != curve.collected_by]


def score_band(curve: LearningCurve, answers: Answers, pilots: list[Evidence | None]) -> list[float]:
    """The share of the curve's points that the ranges hold, their mean width, and how often a pilot was used."""
    others, found = list_others(curve), []
    for pilot, (size, accuracy) in product(pilots, zip(curve.sizes, curve.accuracies, strict=True)):
        # A plan is larger than its pilot.
        if pilot is None or size > (pilot.size or 0):
            used = outlook.choose_evidence(answers.task, size, [pilot] if pilot else [], others)
            low, _, high = outlook.expect_accuracy(answers.task, size, used, others)
            found.append([low <= accuracy <= high, high - low, used is not None])
    return np.mean(found, axis=0).tolist()


def draw_agreement_pilots(name: str, answers: Answers) -> Iterator[Evidence | None]:
    rng, per_query = np.random.default_rng(0), 5 if name in FIVE_ANSWERS else 2
    for _ in range(N_AGREEMENT_PILOTS):
        yield outlook.measure_agreement(answers.select(take_repeats(answers, per_query, rng)[:PILOT_ANSWERS]))


def draw_map_pilots(answers: Answers) -> Iterator[Evidence | None]:
    n_items = len(answers.items)
    n_answers = round(MAP_PILOT_SIZE * n_items / answers.task.worth)
    for seed in range(100, 100 + N_MAP_PILOTS):
        pilot = split_set(answers, seed)[0].select(np.arange(n_answers))
        score = score_held_out(METHODS["auto"], pilot, {"random_state": seed}, seed, lambda _: None).score
        yield outlook.read_accuracy(answers.task, score, n_items, n_answers) if score else None


def print_coverage(folder: Path) -> None:
    columns = ("Data", "Source", "Held", "Width", "Pilot used")
    print_header(f"How often the range holds the accuracy, where it aims at {outlook.COVERAGE}", *columns)
    for curve in load_curves():
        answers = read_set(folder, curve.name)
        print_row(curve.name, "other sets", *score_band(curve, answers, [None]))
        if curve.agreement:
            pilots = list(draw_agreement_pilots(curve.name, answers))
            print_row(curve.name, "pilot's agreement", *score_band(curve, answers, pilots))
        if curve.sizes[-1] > 2 * MAP_PILOT_SIZE:
            print_row(curve.name, "pilot's map", *score_band(curve, answers, list(draw_map_pilots(answers))))


def print_repeats(folder: Path) -> None:
    """Each set's own curve has one answer per query."""
    print_header("Five answers per query", "Data", "Queries per item", "Predicted", "Found", "If repeats added nothing")
    for curve, per_item in product([one for one in load_curves() if one.name in FIVE_ANSWERS[:2]], (5, 10, 40)):
        answers, n_queries = read_set(folder, curve.name), per_item * curve.n_items
        splits = [split_set(answers, seed, per_query=5) for seed in range(6)]
        found = np.mean([fit_and_mark(pool, 5 * n_queries, test, 0).mean() for pool, test in splits])
        size = outlook.measure_size(answers.task, curve.n_items, n_queries, 5 * n_queries) / (1 - HELD_OUT_SHARE)
        predicted, once = (curve.chance + (1 - curve.chance) * curve.find_skill(one) for one in (size, per_item))
        print_row(curve.name, per_item, predicted, found, once)


def choose_change(plan: Comparison) -> Change:
    """The one whose low end is nearest to a half, so that a range which promises too much can fail."""
    changes = [Change(n_moved, shift) for n_moved in range(2, plan.n_items // 4 + 1, 2) for shift in SHIFTS]
    return min(changes, key=lambda change: abs(estimate_power(plan, change).low - 0.5))


def print_power(folder: Path) -> None:
    columns = ("Data", "Paired", "People", "Answers each", "Moved", "Shift", "Low", "High", "Found")
    print_header(f"Power on real answers with swapped items, {N_STUDIES} studies each", *columns)
    for name, n_people, n_each, is_paired in COMPARISONS:
        real, rng = read_set(folder, name), np.random.default_rng(2)
        if real.annotators is None:
            real = replace(real, annotators=rng.integers(N_MADE_UP, size=len(real)))
        points = METHODS["auto"].fit_quietly(real, {"random_state": 0}, lambda _: None).embedding_
        plan = Comparison(
            task=real.task,
            n_items=len(real.items),
            n_people=n_people,
            n_answers=n_people * n_each,
            answers_per_query=1,
            is_paired=is_paired,
        )
        group = plant_change(real, plan, np.arange(plan.n_items), rng)
        n_queries = len(np.unique(group.select(np.arange(plan.n_answers)).number_queries()))
        plan = replace(plan, answers_per_query=plan.n_answers / n_queries)
        wanted = choose_change(plan)
        swaps = [draw_swaps(points, wanted, rng) for _ in range(N_STUDIES)]
        found = np.mean([is_found(plant_change(real, plan, one, rng), seed) for seed, one in enumerate(swaps)])
        # The map may have no pairs with just that shift.
        change = wanted._replace(shift=float(np.mean([measure_change((points, points[one])).shift for one in swaps])))
        print_row(name, is_paired, n_people, n_each, *change, *estimate_power(plan, change), found)


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    data_folder = find_data_folder(__doc__)
    print_coverage(data_folder)
    print_repeats(data_folder)
    print_power(data_folder)
