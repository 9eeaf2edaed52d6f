"""How many pairs of items a t-STE map with one dimension puts in the wrong order.

It sets the default against heavy tails throughout. The simulated annotators see each position with normal noise, which
is the model of neither kernel, and some guess or see a second dimension.
"""

from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

import tercet
from benchmarks.inputs import draw_queries, find_data_folder
from benchmarks.markdown import print_header, print_row
from benchmarks.seeds import repeat
from embedding import TSTE, metrics

N_SEEDS = 100
N_TEST_ANSWERS = 3_000
# The threshold between the kernels was chosen on lower seeds.
FIRST_SEED = 1_000
COLUMNS = ["Gaussian kernel chosen", "Swaps, heavy tails", "Swaps", "Accuracy, heavy tails", "Accuracy"]
TREES = ["maple", "ash", "willow", "birch", "oak", "cedar", "pine", "elm", "larch", "beech"]


class Annotator(NamedTuple):
    # As shares of the line's length.
    noise: float = 0
    second_dimension: float = 0
    guessing: float = 0


ANNOTATORS = {
    "No noise": Annotator(),
    "Noise of 5%": Annotator(noise=0.05),
    "Noise of 15%": Annotator(noise=0.15),
    "4% guesses": Annotator(guessing=0.04),
    "10% guesses": Annotator(guessing=0.1),
    "Noise of 5%, 30% guesses": Annotator(noise=0.05, guessing=0.3),
    "A second dimension of 30%": Annotator(second_dimension=0.3),
}
# Items, and answers per item.
SIZES = [(10, 12), (30, 5), (30, 20), (30, 100)]


def count_swaps(found: np.ndarray, truth: np.ndarray) -> int:
    agreement = np.sign(found[:, None] - found) * np.sign(truth[:, None] - truth)
    return int(min((agreement < 0).sum(), (agreement > 0).sum())) // 2


def compare_tails(train: np.ndarray, test: np.ndarray, truth: np.ndarray, seed: int) -> list[float]:
    heavy_tailed, default = (
        TSTE(1, n_items=len(truth), degrees_of_freedom=tails, random_state=seed).fit(train) for tails in (1, None)
    )
    swaps = [count_swaps(model.embedding_[:, 0], truth) for model in (heavy_tailed, default)]
    return [default.is_gaussian_, *swaps, heavy_tailed.score(test), default.score(test)]


def simulate(n_items: int, per_item: int, annotator: Annotator, seed: int) -> list[float]:
    rng = np.random.default_rng(FIRST_SEED + seed)
    truth = rng.random((n_items, 2)) * [1, annotator.second_dimension]
    queries = draw_queries(n_items, n_items * per_item + N_TEST_ANSWERS, rng)
    seen = truth[queries]
    seen[..., 0] += rng.normal(0, annotator.noise, queries.shape)
    first, second = np.linalg.norm(seen[:, 1:] - seen[:, :1], axis=2).T
    is_guess = rng.random(len(queries)) < annotator.guessing
    picks_second = np.where(is_guess, rng.random(len(queries)) < 0.5, second < first)
    rows = np.where(picks_second[:, None], queries[:, [0, 2, 1]], queries)
    return compare_tails(rows[N_TEST_ANSWERS:], rows[:N_TEST_ANSWERS], truth[:, 0], seed)


def subsample(rows: np.ndarray, truth: np.ndarray, n_answers: int, seed: int) -> list[float]:
    rng = np.random.default_rng(FIRST_SEED + seed)
    is_test = metrics.split_by_query(rows, 0.2, rng)
    return compare_tails(rng.permutation(rows[~is_test])[:n_answers], rows[is_test], truth, seed)


def print_files(folder: Path) -> None:
    print_header("Answers from files", "File", "Answers", *COLUMNS)
    eggs = tercet.read(folder / "alien-eggs" / "triplets.csv")
    positions = np.array([int(name[1:5]) for name in eggs.items])
    for n_answers in (150, 600, 2_400, 15_000):
        results = repeat(partial(subsample, eggs.rows, positions, n_answers), N_SEEDS // 2)
        print_row("alien-eggs", n_answers, *results.mean(axis=0))
    trees = tercet.read(folder / "other-labs" / "pandas-header.csv")
    order = np.array([TREES.index(name) for name in trees.items])
    results = repeat(partial(compare_tails, trees.rows, trees.rows, order), N_SEEDS)
    print_row("other-labs, scored on the fitted answers", len(trees), *results.mean(axis=0))


if __name__ == "__main__":
    data = find_data_folder(__doc__)
    print_header("Simulated answers", "Items", "Answers per item", "Annotator", *COLUMNS)
    for size in SIZES:
        for name, style in ANNOTATORS.items():
            print_row(*size, name, *repeat(partial(simulate, *size, style), N_SEEDS).mean(axis=0))
    print_files(data)
