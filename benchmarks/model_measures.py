"""Whether the default way to compare a model's features suits narrow tables and wide embeddings alike."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

import tercet
from benchmarks.crowds import ask, draw_people
from benchmarks.inputs import find_data_folder
from benchmarks.markdown import print_header, print_row
from benchmarks.recorded_answers import save_features
from benchmarks.seeds import repeat
from tercet.answers import Answers
from tercet.item_models import AUTO, ItemModel
from tercet.statistics.models import score_models

N_ITEMS = 40
N_SEEDS = 40
MEASURES = (AUTO, "cosine", "euclidean", "standardised")
# From a generator to the items' true positions, and the table that a researcher has of them.
Case = Callable[[np.random.Generator], tuple[np.ndarray, np.ndarray]]


def rate(
    rng: np.random.Generator, weights: list[float], units: float | list[float] = 1
) -> tuple[np.ndarray, np.ndarray]:
    """Ratings from 1 to 7. People weigh them by `weights`, and the table has them in `units`."""
    ratings = rng.uniform(1, 7, (N_ITEMS, len(weights)))
    return ratings * weights, ratings * units


def place(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    points = rng.normal(size=(N_ITEMS, 5)) * 0.6 ** np.arange(5)
    return points, points


def embed(rng: np.random.Generator, n_columns: int) -> tuple[np.ndarray, np.ndarray]:
    """Like a network's activations: never negative, noisy, and of a length that has nothing to do with the item."""
    points = rng.normal(size=(N_ITEMS, 5))
    mixed = points @ rng.normal(size=(5, n_columns)) + rng.normal(size=(N_ITEMS, n_columns))
    return points, np.maximum(mixed + 1, 0) * rng.lognormal(0, 0.3, (N_ITEMS, 1))


CASES: dict[str, Case] = {
    "2 ratings": partial(rate, weights=[1, 1]),
    "10 ratings": partial(rate, weights=[1] * 10),
    "3 measures in different units": partial(rate, weights=[1, 1, 1], units=[1, 20, 1000]),
    "5 coordinates of falling spread": place,
    "40 measures, one in a far larger unit": partial(rate, weights=[1] * 40, units=[1000.0] + [1.0] * 39),
    "An embedding of 300 columns": partial(embed, n_columns=300),
    # In these, the table's looks mislead.
    "2 measures in one unit, one four times as spread": partial(rate, weights=[4, 1], units=[4, 1]),
    "40 ratings": partial(rate, weights=[1] * 40),
    "An embedding of 16 columns": partial(embed, n_columns=16),
}


def score_case(case: Case, n_answers: int, seed: int) -> list[float]:
    rng = np.random.default_rng([8, seed])
    truth, table = case(rng)
    answers = ask(draw_people(truth, 10, 0, rng), n_answers, 1, rng, is_plain=True)
    models = {measure: ItemModel(answers.items, table, measure) for measure in MEASURES}
    return [score.accuracy for score in score_models(answers, models).models.values()]


def check_flattery(ratio: float, seed: int) -> list[float]:
    """Where the choice is close: the score against that of the same measure on many fresh answers."""
    rng = np.random.default_rng([9, seed])
    truth, table = rate(rng, [ratio or 1, 1], [ratio or 1, 1])
    table = table if ratio else rng.permutation(table) * [3, 1]
    answers, fresh = (ask(draw_people(truth, 10, 0, rng), n, 1, rng, is_plain=True) for n in (600, 10_000))
    score = score_models(answers, {"": ItemModel(answers.items, table, AUTO)}).models[""]
    expected = score_models(fresh, {"": ItemModel(answers.items, table, score.similarity)}).models[""].accuracy
    low, high = score.interval
    return [score.is_measure_from_answers, score.accuracy - expected, low <= expected <= high]


def print_real_row(title: str, answers: Answers, path: Path) -> None:
    report = tercet.compare(answers, dict.fromkeys(MEASURES, path), similarity={one: one for one in MEASURES}).report
    chosen = report["models"][AUTO]
    print_row(title, chosen["n_columns"], chosen["similarity"], *(one["accuracy"] for one in report["models"].values()))


def main() -> None:
    folder = find_data_folder(__doc__)
    for n_answers in (2_000, 300):
        print_header(f"Accuracy on {n_answers:,} simulated answers, over {N_SEEDS} studies", "The model", *MEASURES)
        for title, case in CASES.items():
            print_row(title, *repeat(partial(score_case, case, n_answers), N_SEEDS).mean(axis=0).tolist())
    print_header("Does auto flatter?", "Spread of one measure", "Overruled", "Score less fresh score", "Coverage")
    for ratio in (0, 2.2, 3):
        found = repeat(partial(check_flattery, ratio), 10 * N_SEEDS).mean(axis=0)
        print_row(ratio or "A model of noise", f"{found[0]:.0%}", f"{found[1]:+.4f}", f"{found[2]:.1%}")
    print_header("Accuracy on real answers", "The model", "Columns", "auto takes", *MEASURES)
    real = [
        ("social, ratings", "social/answers.csv", folder / "social/ratings.csv"),
        ("THINGS, VICE", "things/test.csv", folder / "things/vice-embedding.csv"),
        ("social, captions", "social/answers.csv", save_features(folder, "social")),
        ("materials, DINOv2", "materials-test.csv", save_features(folder, "materials")),
        ("cars, DINOv2", "cars/triplets.csv", save_features(folder, "cars")),
        ("alien-eggs, DINOv2", "alien-eggs/triplets.csv", save_features(folder, "alien-eggs")),
    ]
    for title, answers, path in real:
        print_real_row(title, tercet.read(folder / answers), path)


if __name__ == "__main__":
    main()
