"""What item features save `auto` on real answers, how well they place unjudged items, and what a large fit costs."""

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
from benchmarks.inputs import IMAGES, draw_queries, find_data_folder
from benchmarks.markdown import print_header, print_row
from benchmarks.recorded_answers import (
    ITEMS,
    fit_auto,
    read_answers,
    save_features,
    score,
    score_auto,
    split,
    trace_curve,
)
from benchmarks.seeds import repeat
from embedding import metrics, simulation
from tercet.answers import Answers
from tercet.item_features import Features
from tercet.statistics.feature_fits import N_FOLDS
from tercet.tasks import TASKS

N_SEEDS = 6
# The defaults were selected with lower seeds.
FIRST_SEED = 100
HEADLINE = ("materials", "cars")
# The queries up to each are one batch.
PER_ITEM = (2, 5, 7, 10, 15, 25, 40)
# The aim is that so many answers per item, with features and adaptive queries, match so many random ones under t-STE.
FEW, MANY = 10, 50
# Each with whether it adapts, whether it has features, and its colour and marker.
LINES = {
    "Random queries": (False, False, "#555555", "o"),
    "Adaptive queries": (True, False, "#d55e00", "s"),
    "Features": (False, True, "#009e73", "^"),
    "Features and adaptive queries": (True, True, "#0072b2", "D"),
}
N_SIMULATIONS = 100


def trace_curves(folder: Path, name: str, seed: int) -> list[list[float]]:
    return [
        trace_curve(read_answers(folder, name, with_features=with_features), PER_ITEM, FIRST_SEED + seed, adapts=adapts)
        for adapts, with_features, *_ in LINES.values()
    ]


def score_baseline(folder: Path, name: str, seed: int) -> float:
    """On the same held-out answers as the curves."""
    pool, test = split(read_answers(folder, name), np.random.default_rng(FIRST_SEED + seed))
    return score(pool.select(np.arange(MANY * len(pool.items))), test, seed)


def score_with_noise(folder: Path, name: str, seed: int) -> list[float]:
    """Features that mean nothing should cost nothing."""
    rng = np.random.default_rng(FIRST_SEED + seed)
    pool, test = split(read_answers(folder, name), rng)
    few = pool.select(np.arange(FEW * len(pool.items)))
    noises = [Features(few.items, rng.normal(size=(len(few.items), width))) for width in (5, 768)]
    return [score_auto(fit_auto(replace(few, features=noise), seed), test) for noise in noises]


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
    result, rng = tercet.fit(answers, seed=seed), np.random.default_rng(seed)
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


def draw_chart(means: np.ndarray, baseline: float) -> None:
    figure = Figure(figsize=(6.4, 3.8), layout="constrained")
    axes = figure.add_subplot(xscale="log", xlabel="Answers per item", ylabel="Held-out accuracy (%)")
    for (name, (*_, colour, marker)), curve in [*zip(LINES.items(), means, strict=True)][::-1]:
        axes.plot(PER_ITEM, 100 * curve, color=colour, marker=marker, label=name)
    axes.axhline(100 * baseline, color="#555555", linestyle=":", label=f"2-D t-STE with {MANY} random answers per item")
    axes.set_xticks(PER_ITEM, map(str, PER_ITEM))
    axes.minorticks_off()
    axes.grid(color="#e8eaee")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(IMAGES / "savings.png", dpi=130)


def report_savings(folder: Path) -> None:
    curves = {name: repeat(partial(trace_curves, folder, name), N_SEEDS) for name in ITEMS}
    baselines = {name: repeat(partial(score_baseline, folder, name), N_SEEDS) for name in ITEMS}
    print_header("Accuracy by answers per item", "Set", "", *map(str, PER_ITEM))
    for name in ITEMS:
        for line, curve in zip(LINES, curves[name].mean(axis=0), strict=True):
            print_row(name, line, *curve.tolist())

    columns = [f"t-STE, {MANY} random", f"auto, {FEW} with both", "Difference in points", "Answers per item that match"]
    print_header("The aim", "Set", *columns)
    for name, baseline in baselines.items():
        with_both = curves[name][:, -1]
        few = with_both[:, PER_ITEM.index(FEW)]
        gaps, rising = 100 * (few - baseline), np.maximum.accumulate(with_both.mean(axis=0))
        matching = np.exp(np.interp(baseline.mean(), rising, np.log(PER_ITEM), right=np.inf))
        difference = f"{gaps.mean():.1f} ± {gaps.std(ddof=1) / N_SEEDS**0.5:.1f}"
        print_row(name, baseline.mean(), few.mean(), difference, f"{matching:.0f}")
    means = np.mean([curves[name] for name in HEADLINE], axis=(0, 1))
    draw_chart(means, float(np.mean([baselines[name] for name in HEADLINE])))


def main() -> None:
    folder = find_data_folder(__doc__)
    for name in ITEMS:
        save_features(folder, name)
    with get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        print_header("10,000 simulated items with 768 features", "Judged", "Seconds without", "With", "Peak MB")
        for n_judged in (100, 2_500, 10_000):
            print_row(n_judged, *pool.apply(fit_large, [n_judged]))

    report_savings(folder)
    print_header(f"{FEW} random answers per item, with features of noise", "Set", "5 features", "768 features")
    for name in ITEMS:
        print_row(name, *repeat(partial(score_with_noise, folder, name), N_SEEDS).mean(axis=0).tolist())

    print_header("Unjudged items", "Set", "Placed", "Raw features", "Reported", "From", "To")
    for name in ITEMS:
        print_row(name, *repeat(partial(place_real_items, folder, name), N_SEEDS).mean(axis=0).tolist())
    truth, said, low, high = repeat(check_interval, N_SIMULATIONS).T
    print_header("Its interval, in simulations", "Truth", "Reported", "Covered", "Truth below the interval")
    print_row(*(float(values.mean()) for values in (truth, said, (low <= truth) & (truth <= high), truth < low)))


if __name__ == "__main__":
    main()
