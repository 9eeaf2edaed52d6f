"""The learning curves of the public data sets, which the planner's range of accuracy comes from.

It writes tercet/statistics/learning_curves.json. `outlook` checks the range.
"""

import warnings
from dataclasses import replace
from functools import cache
from pathlib import Path

import msgspec
import numpy as np

import tercet
from benchmarks.inputs import find_data_folder
from benchmarks.recorded_answers import read_answers
from tercet.answers import Answers
from tercet.methods import METHODS
from tercet.statistics.outlook import CURVES_FILE, LearningCurve, measure_agreement
from tercet.tasks import CHOICE, MOST_CENTRAL

N_SEEDS = 4
SIZES = (2.5, 5, 10, 20, 40, 80, 160, 320)
MOST_TESTS = 3_000
# Each set's file, and who collected it.
SETS = {
    "cars": ("cars/triplets.csv", "Kleindessner and von Luxburg, 2017"),
    "materials": ("materials-train.csv", "Lagunas et al., 2019"),
    "shapecolor": ("shapecolor.csv", "Demiralp, Bernstein and Heer, 2014"),
    "alien-eggs": ("alien-eggs/triplets.csv", "Jamieson et al., 2015"),
    "music": ("music.csv", "Ellis et al., 2002"),
    "food73": ("food73.csv", "Wilber, Kwak and Belongie, 2014"),
    "social": ("social/answers.csv", "Garcia and Isik, 2025"),
    "reptiles": ("reptiles-and-tools/people.csv", "Suresh et al., 2023"),
    "animals": ("animals-ranked.csv", "Suniyya Waraich"),
    "shapecolor-ratings": ("shapecolor-ratings.csv", "Demiralp, Bernstein and Heer, 2014"),
    "shapecolor-arrangements": ("shapecolor-arrangements.csv", "Demiralp, Bernstein and Heer, 2014"),
}


@cache
def read_set(folder: Path, name: str) -> Answers:
    """Single answers to the task as it was asked, without those to adaptive queries."""
    if name == "materials":
        return replace(read_answers(folder, name), task=CHOICE)
    answers = tercet.read(folder / SETS[name][0], task="rank" if name == "animals" else None)
    if name == "cars":
        # Two rows in turn are one answer, and the central item is the closer one in both.
        assert answers.lines is not None
        answers = answers.select(np.argsort(answers.lines)[::2])
        rows = MOST_CENTRAL.order_by_role(answers.rows, np.ones(len(answers), dtype=int))
        answers = replace(answers, task=MOST_CENTRAL, rows=rows, shown=None)
    if answers.is_random is not None:
        answers = replace(answers.select(answers.is_random), is_random=None)
    return answers


def split_set(answers: Answers, seed: int, per_query: int = 1) -> tuple[Answers, Answers]:
    """Return `per_query` answers to each query that has so many, query after query, and held-out answers.

    A rating or an arrangement is worth as much if it repeats a query, so all of those are kept.
    """
    rng = np.random.default_rng(seed)
    pool, test = answers.select(rng.permutation(len(answers))).hold_out(seed)
    if not answers.task.n_values:
        pool = pool.select(take_repeats(pool, per_query, rng))
    return pool, test.select(np.arange(len(test))[:MOST_TESTS])


def take_repeats(answers: Answers, per_query: int, rng: np.random.Generator) -> np.ndarray:
    queries = answers.number_queries()
    queries = rng.permutation(queries.max() + 1)[queries]
    order, counts = np.lexsort([rng.random(len(queries)), queries]), np.bincount(queries)
    starts = (counts.cumsum() - counts)[counts >= per_query]
    return order[(starts[:, None] + np.arange(per_query)).ravel()]


def fit_and_mark(pool: Answers, n_answers: int, test: Answers, seed: int) -> np.ndarray:
    method = METHODS["auto"]
    model = method.fit_quietly(pool.select(np.arange(n_answers)), {"random_state": seed}, lambda _: None)
    return method.mark_hits(model, test)


def measure_curve(name: str, answers: Answers) -> LearningCurve:
    task, n_items = answers.task, len(answers.items)
    splits = [split_set(answers, seed) for seed in range(N_SEEDS * (1 if n_items > 50 else 3))]
    most = min(len(pool) for pool, _ in splits)
    counts = sorted({min(most, max(1, round(size * n_items / task.worth))) for size in SIZES})
    # Too short a last step would only add noise.
    counts = [n for n in counts if n == counts[-1] or 1.3 * n < counts[-1]]
    accuracies = [
        np.mean([fit_and_mark(pool, n, test, seed).mean() for seed, (pool, test) in enumerate(splits)]) for n in counts
    ]
    agreement = measure_agreement(answers)
    return LearningCurve(
        name=name,
        collected_by=SETS[name][1],
        task=task.name,
        n_items=n_items,
        chance=round(task.chance, 4),
        agreement=round(agreement.measured.middle, 3) if agreement else None,
        sizes=[round(n * task.worth / n_items, 1) for n in counts],
        accuracies=[round(float(accuracy), 3) for accuracy in accuracies],
    )


def save_curves(curves: list[LearningCurve]) -> None:
    CURVES_FILE.write_bytes(b"[\n" + b",\n".join(map(msgspec.json.encode, curves)) + b"\n]\n")


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    data_folder = find_data_folder(__doc__)
    save_curves([measure_curve(name, read_set(data_folder, name)) for name in SETS])
