"""What the site says that another 1,000 answers would add, beside what they then do add."""

from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.inputs import find_data_folder
from benchmarks.markdown import print_header, print_row
from benchmarks.recorded_answers import VOTE_SHARES, Recorded, read_answers, replay
from benchmarks.sampling_rules import Known, choose_at_random
from benchmarks.seeds import describe_spread, repeat
from embedding import designs, simulation
from tercet.answers import Answers
from tercet.methods import METHODS
from tercet.statistics.forecast import N_MORE_ANSWERS, forecast_gain
from tercet.tasks import SLIDER

N_SEEDS = 30
SIZES = (1_000, 2_000, 4_000)
SIMULATED = "simulated slider, 40 items"


def simulate(seed: int) -> Recorded:
    truth, queries = np.random.default_rng(seed).normal(size=(40, 2)), designs.balanced_random(40, 29_000, seed)
    return Recorded(*simulation.answer_queries(truth, queries, noise=0.15, slider=True, random_state=seed))


def forecast(known: Known) -> float:
    n_rows, method = len(known.triplets), METHODS["tste" if known.confidence is None else "tspte"]
    confidence = np.full(n_rows, np.nan) if known.confidence is None else known.confidence
    data = Answers(SLIDER, np.arange(known.n_items), known.triplets, confidence, np.ones(n_rows))
    forecast = forecast_gain(method, data, {"random_state": 0}, 0, lambda _: None)
    return forecast["gain_of_1000"] if forecast else np.nan


def measure(folder: Path, name: str, seed: int) -> list[tuple[float, float]]:
    answers = simulate(seed) if name == SIMULATED else read_answers(folder, name)
    sizes = [size + more for size in SIZES for more in (0, N_MORE_ANSWERS)]
    steps = {len(known.triplets): (known, score) for known, score in replay(answers, choose_at_random, sizes, seed)}
    return [(forecast(steps[size][0]), steps[size + N_MORE_ANSWERS][1] - steps[size][1]) for size in SIZES]


def main() -> None:
    folder = find_data_folder(__doc__)
    print_header("Points of accuracy: forecast, and mean gain", "Set", *(f"At {size:,} answers" for size in SIZES))
    for name in ("food73", "alien-eggs", "cars", "shapecolor", VOTE_SHARES, SIMULATED):
        by_size = 100 * repeat(partial(measure, folder, name), N_SEEDS).transpose(1, 2, 0)
        print_row(name, *(f"{describe_spread(said, 2)}; {gained.mean():.2f}" for said, gained in by_size))


if __name__ == "__main__":
    main()
