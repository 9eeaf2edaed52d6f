"""What item features save on real answers, how well they place unjudged items, and what a large fit costs."""

import resource
import time
from dataclasses import replace
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.spatial.distance import cdist
from scipy.special import expit

import tercet
from benchmarks import recorded_answers as recorded
from benchmarks.inputs import IMAGES, draw_queries, find_data_folder
from benchmarks.markdown import print_header, print_row
from benchmarks.recorded_answers import ITEMS, read_answers, replay, score
from benchmarks.seeds import repeat
from embedding import metrics, simulation
from tercet.answers import Answers
from tercet.item_features import Features
from tercet.statistics.feature_fits import N_FOLDS
from tercet.tasks import TASKS

N_SEEDS = 8
# The defaults were selected with lower seeds.
FIRST_SEED = 100
HEADLINE = ("materials", "cars")
PER_ITEM = (5, 10, 15, 25, 40)
# Each with its rule, whether it has features, and its colour and marker.
LINES = {
    "Random queries": (recorded.choose_at_random, False, "#555555", "o"),
    "Adaptive queries": (recorded.choose_as_the_site_does, False, "#d55e00", "s"),
    "Features": (recorded.choose_at_random, True, "#009e73", "^"),
    "Features and adaptive queries": (recorded.choose_as_the_site_does, True, "#0072b2", "D"),
}
N_SIMULATIONS = 100


def trace_curves(folder: Path, seed: int) -> list[list[list[float]]]:
    def trace(name: str, rule: recorded.Rule, with_features: bool) -> list[float]:
        answers = read_answers(folder, name, with_features=with_features)
        sizes = [per_item * len(answers.items) for per_item in PER_ITEM]
        return [score(known, test, seed) for known, test in replay(answers, rule, sizes, FIRST_SEED + seed)]

    return [[trace(name, *line[:2]) for name in HEADLINE] for line in LINES.values()]


def compare_models(folder: Path, name: str, seed: int) -> list[float]:
    answers, rng = read_answers(folder, name, with_features=True), np.random.default_rng(seed)
    assert answers.features
    sizes = [per_item * len(answers.items) for per_item in (10, 25)]
    (few, test), (more, _) = replay(answers, recorded.choose_at_random, sizes, FIRST_SEED + seed)
    noises = [Features(answers.items, rng.normal(size=(len(answers.items), width))) for width in (5, 768)]
    plain = replace(few, features=None)
    return [
        score(plain, test, seed),
        score(replace(more, features=None), test, seed),
        score(few, test, seed),
        score(few, test, seed, n_components=6),
        # Chosen on the test answers, which favours it.
        max(score(plain, test, seed, degrees_of_freedom=3, penalty=penalty) for penalty in (0.2, 0.6, 2, 6)),
        *(score(replace(few, features=noise), test, seed) for noise in noises),
    ]


def place_new_items(answers: Answers, seed: int, n_rows: int) -> list[float]:
    """Hide a fifth of the items. Return the true accuracy on them, the raw features', and the reported interval."""
    assert answers.features
    rng, task = np.random.default_rng(FIRST_SEED + seed), answers.task
    is_hidden = (rng.permutation(len(answers.items)) % 5 == 0)[answers.rows].any(axis=1)
    result = tercet.fit(answers.select(rng.permutation(np.flatnonzero(~is_hidden))[:n_rows]), seed=seed)
    points, values, test = result.coordinates.loc[answers.items], answers.features.values, answers.rows[is_hidden]

    def rate(distances: np.ndarray) -> float:
        def predict(rows: np.ndarray) -> np.ndarray:
            return expit(distances[rows[:, 0], rows[:, 2]] - distances[rows[:, 0], rows[:, 1]])

        return task.mark_hits(test, predict).mean()

    said = result.report["features"]["new_items"]
    return [rate(cdist(points, points)), rate(cdist(values, values, "cosine")), said["accuracy"], *said["interval"]]


def place_real_items(folder: Path, name: str, seed: int) -> list[float]:
    answers = read_answers(folder, name, with_features=True)
    return place_new_items(answers, seed, 32 * len(answers.items))


def simulate(n_items: int, n_features: int, n_rows: int, seed: int, judged: int | None = None) -> Answers:
    """The features hold the true map, with noise, among directions that mean nothing."""
    rng = np.random.default_rng(seed)
    truth = rng.normal(size=(n_items, 2))
    hidden = np.column_stack([truth + rng.normal(0, 0.5, truth.shape), rng.normal(size=(n_items, 8))])
    values = hidden @ rng.normal(size=(10, n_features)) + rng.normal(size=(n_items, n_features))
    rows, _ = simulation.answer_queries(
        truth, draw_queries(judged or n_items, n_rows, rng), noise=0.2, random_state=rng
    )
    items = np.arange(n_items).astype(str)
    return Answers(
        TASKS["choice"], items, rows, np.full(n_rows, np.nan), np.ones(n_rows), features=Features(items, values)
    )


def check_interval(seed: int) -> list[float]:
    """The truth is the accuracy on 1,000 further items, in the mix of queries that the report tests."""
    answers = simulate(1_060, 30, 1_200, seed, judged=60)
    assert answers.features
    result, rng = tercet.fit(answers, seed=seed, parameters={"feature_share": 0.95}), np.random.default_rng(seed)
    truth, queries = rng.normal(size=(1_060, 2)), draw_queries(60, 20_000, rng)
    is_new = (rng.random(queries.shape) < 1 / N_FOLDS) | (np.arange(3) == rng.integers(3, size=(len(queries), 1)))
    queries = np.where(is_new, 60 + draw_queries(1_000, len(queries), rng), queries)
    rows, _ = simulation.answer_queries(truth, queries, noise=0.2, random_state=rng)
    said = result.report["features"]["new_items"]
    return [metrics.triplet_accuracy(result.coordinates.loc[answers.items], rows), said["accuracy"], *said["interval"]]


def fit_large(n_judged: int) -> tuple[float, float, int]:
    answers, seconds = simulate(10_000, 768, 20 * n_judged, 0, judged=n_judged), []
    tercet.fit(simulate(20, 3, 200, 0))
    for given in (replace(answers, features=None), answers):
        start = time.perf_counter()
        tercet.fit(given)
        seconds.append(time.perf_counter() - start)
    return seconds[0], seconds[1], resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1_000


def draw_chart(means: np.ndarray) -> None:
    figure = Figure(figsize=(6.4, 3.8), layout="constrained")
    axes = figure.add_subplot(xscale="log", xlabel="Answers per item", ylabel="Held-out accuracy (%)")
    for (name, (*_, colour, marker)), curve in [*zip(LINES.items(), means, strict=True)][::-1]:
        axes.plot(PER_ITEM, 100 * curve, color=colour, marker=marker, label=name)
    axes.set_xticks(PER_ITEM, map(str, PER_ITEM))
    axes.minorticks_off()
    axes.grid(color="#e8eaee")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(IMAGES / "savings.png", dpi=130)


def main() -> None:
    folder = find_data_folder(__doc__)
    for name in ITEMS:
        recorded.save_features(folder, name)
    with get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        print_header("10,000 simulated items with 768 features", "Judged", "Seconds without", "With", "Peak MB")
        for n_judged in (100, 2_500, 10_000):
            print_row(n_judged, *pool.apply(fit_large, [n_judged]))

    curves = repeat(partial(trace_curves, folder), N_SEEDS).mean(axis=(0, 2))
    print_header("Mean of materials and cars, by answers per item", "", *map(str, PER_ITEM))
    for name, curve in zip(LINES, curves, strict=True):
        print_row(name, *(f"{accuracy:.4f}" for accuracy in curve))
    draw_chart(curves)

    columns = ["Without", "Without, 25 per item", "With", "With, in 6-D", "Same model without", "5 noise", "768 noise"]
    print_header("10 answers per item", "Set", *columns)
    for name in ITEMS:
        print_row(name, *repeat(partial(compare_models, folder, name), N_SEEDS).mean(axis=0).tolist())

    print_header("Unjudged items", "Set", "Placed", "Raw features", "Reported", "From", "To")
    for name in ITEMS:
        print_row(name, *repeat(partial(place_real_items, folder, name), N_SEEDS).mean(axis=0).tolist())
    truth, said, low, high = repeat(check_interval, N_SIMULATIONS).T
    print_header("Its interval, in simulations", "Truth", "Reported", "Covered", "Truth below the interval")
    print_row(*(float(values.mean()) for values in (truth, said, (low <= truth) & (truth <= high), truth < low)))


if __name__ == "__main__":
    main()
