"""What the site says that more answers would add, beside what they then do add."""

from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.inputs import find_data_folder
from benchmarks.markdown import print_header, print_row
from benchmarks.recorded_answers import FILES, read_answers, replay, save_features, score_auto
from benchmarks.seeds import repeat
from embedding import designs, simulation
from tercet.analyses.fits import Estimate
from tercet.answers import Answers
from tercet.methods import METHODS
from tercet.statistics.forecast import N_MORE_ANSWERS, Forecast, bound_gain, forecast_gain
from tercet.statistics.held_out import score_held_out
from tercet.tasks import SLIDER

N_SEEDS = 6
# The correction and the range were set on materials, cars and food73, with lower seeds.
FIRST_SEED = 100
SIZES = (1_000, 2_000, 3_500)
SIMULATED, WITH_FEATURES = "simulated slider, 40 items", "cars, with features"


def load(folder: Path, name: str, seed: int) -> Answers:
    if name != SIMULATED:
        return read_answers(folder, "cars", with_features=True) if name == WITH_FEATURES else read_answers(folder, name)
    truth, queries = np.random.default_rng(seed).normal(size=(40, 2)), designs.balanced_random(40, 29_000, seed)
    rows, confidence = simulation.answer_queries(truth, queries, noise=0.15, slider=True, random_state=seed)
    return Answers(SLIDER, np.arange(40), rows, confidence, np.ones(len(rows)))


def forecast(estimate: Estimate) -> Forecast | None:
    """As the overview would."""
    auto = METHODS["auto"]
    held_out = score_held_out(auto, estimate.usable, auto.quicken(estimate.parameters), 0, lambda _: None)
    return forecast_gain(estimate.model, estimate.usable, held_out.score, 0)


def measure(folder: Path, name: str, seed: int) -> list[list[tuple[float, float]]]:
    """For each size, the forecast and the gain of another 1,000 answers, and the same for a doubling."""
    sizes = sorted({later for size in SIZES for later in (size, size + N_MORE_ANSWERS, 2 * size)})
    steps = dict(zip(sizes, replay(load(folder, name, seed), sizes, FIRST_SEED + seed, adapts=False), strict=True))
    scores, rows = {size: score_auto(*step) for size, step in steps.items()}, []
    for size in SIZES:
        said = forecast(steps[size][0])
        laters = {"gain_of_1000": size + N_MORE_ANSWERS, "gain_of_doubling": 2 * size}
        rows.append(
            [(getattr(said, key) if said else np.nan, scores[later] - scores[size]) for key, later in laters.items()]
        )
    return rows


def main() -> None:
    folder = find_data_folder(__doc__)
    save_features(folder, "cars")
    columns = [*(f"At {size:,} answers" for size in SIZES), "Covered", "Covered, for 1,000 more"]
    print_header("Points of accuracy from a doubling: forecast, and mean gain", "Set", *columns)
    for name in [*FILES, WITH_FEATURES, SIMULATED]:
        said, gained = repeat(partial(measure, folder, name), N_SEEDS).transpose(3, 2, 1, 0)
        truth, (low, high) = gained.mean(axis=2, keepdims=True), np.vectorize(bound_gain)(said)
        covered = ((low <= truth) & (truth <= high)).sum(axis=(1, 2)) / np.isfinite(said).sum(axis=(1, 2))
        cells = (f"{100 * np.nanmean(a):.2f} → {100 * b.mean():.2f}" for a, b in zip(said[1], gained[1], strict=True))
        print_row(name, *cells, f"{covered[1]:.0%}", f"{covered[0]:.0%}")


if __name__ == "__main__":
    main()
