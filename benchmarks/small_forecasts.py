"""The forecast in studies of a few items, beside what twice as many simulated answers then add."""

from functools import partial
from itertools import product

import numpy as np

from benchmarks.markdown import print_header, print_row
from benchmarks.seeds import repeat
from embedding import designs, simulation
from tercet.answers import Answers
from tercet.methods import METHODS
from tercet.statistics.forecast import forecast_gain
from tercet.tasks import SLIDER

N_SEEDS = 40
# The rules were set with lower seeds.
FIRST_SEED = 100
ANSWERS_PER_QUERY = 5
# Items and queries. Up to 9 items, these are all the queries that there are.
SIZES = [(5, 30), (6, 60), (8, 168), (9, 252), (12, 100), (12, 200)]
# None stands for people who guess.
NOISES = [0.15, 0.6, None]
METHOD = METHODS["tspte"]


def collect(truth: np.ndarray, queries: np.ndarray, n_each: int, noise: float | None, seed: int) -> Answers:
    """The median answer to each query, as on the overview."""
    asked = np.repeat(queries, n_each, axis=0)
    rows, confidence = simulation.answer_queries(truth, asked, noise=noise or 0, slider=True, random_state=seed)
    if noise is None:
        rows[:, 1:] = np.random.default_rng(seed).permuted(rows[:, 1:], axis=1)
    medians = SLIDER.combine(np.repeat(np.arange(len(queries)), n_each), rows, confidence, np.ones(len(rows)), 10)
    n_rows = len(medians.rows)
    counts = np.full(n_rows, n_each)
    return Answers(SLIDER, np.arange(len(truth)), medians.rows, medians.confidence, np.ones(n_rows), n_answers=counts)


def measure(n_items: int, n_queries: int, noise: float | None, seed: int) -> list[float]:
    """The forecast for a doubling, whether it is flat, and the gain. Without new queries, the old ones are repeated."""
    seed += FIRST_SEED
    truth, n_possible = np.random.default_rng(seed).normal(size=(n_items, 2)), SLIDER.count_queries(n_items)
    every = designs.balanced_random(n_items, n_possible, seed)
    known = collect(truth, every[:n_queries], ANSWERS_PER_QUERY, noise, seed)
    if 2 * n_queries <= n_possible:
        doubled = collect(truth, every[: 2 * n_queries], ANSWERS_PER_QUERY, noise, seed)
    else:
        doubled = collect(truth, every[:n_queries], 2 * ANSWERS_PER_QUERY, noise, seed + 1_000)
    test = collect(truth, np.tile(every, (3_000 // n_possible, 1)), ANSWERS_PER_QUERY, noise, seed + 2_000)
    test = test.select(test.is_decided)
    before, after = (
        METHOD.mark_hits(METHOD.fit_quietly(data, {"random_state": 0}, lambda _: None), test).mean()
        for data in (known, doubled)
    )
    said = forecast_gain(METHOD, known, {"random_state": 0}, 0, lambda _: None)
    return [said.gain_of_doubling, said.is_flat, after - before] if said else [np.nan, False, after - before]


def main() -> None:
    columns = ["Queries", "Noise", "Has a forecast", "Forecast", "Gain", "Flat", "Gain where flat"]
    print_header("Points of accuracy from a doubling, in small simulated studies", "Items", *columns)
    for (n_items, n_queries), noise in product(SIZES, NOISES):
        said, is_flat, gain = repeat(partial(measure, n_items, n_queries, noise), N_SEEDS).T
        has_forecast = np.isfinite(said)
        parts = [said[has_forecast], gain[has_forecast], gain[is_flat > 0]]
        forecast, gained, lost = (f"{100 * part.mean():.2f}" if len(part) else "none" for part in parts)
        shares = f"{has_forecast.mean():.0%}", f"{is_flat.mean():.0%}"
        print_row(str(n_items), str(n_queries), str(noise or "guesses"), shares[0], forecast, gained, shares[1], lost)


if __name__ == "__main__":
    main()
