"""The forecast in simulated studies that are small or break the model, beside what twice as many answers then add."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from benchmarks.forecast import forecast
from benchmarks.markdown import print_header, print_row
from benchmarks.recorded_answers import fit_auto, score_auto
from benchmarks.seeds import repeat
from embedding import designs, simulation
from tercet.answers import Answers
from tercet.tasks import SLIDER

N_SEEDS = 8
FIRST_SEED = 100
N_TESTS = 20_000
N_PEOPLE = 10
# Items, queries, and answers to each. Up to 8 items, these are all the queries that there are.
SIZES = [(5, 30, 5), (8, 168, 5), (12, 100, 5), (14, 500, 1), (14, 1_000, 1), (14, 1_000, 2)]

# From four true axes, queries and who answers each, to triplets and their confidence.
Crowd = Callable[[np.ndarray, np.ndarray, np.ndarray, np.random.Generator], tuple[np.ndarray, np.ndarray]]


def use_slider(scales: list[float], **options: Any) -> Crowd:
    def answer(truth: np.ndarray, queries: np.ndarray, _: np.ndarray, rng: np.random.Generator) -> tuple:
        return simulation.answer_queries(truth * scales, queries, slider=True, random_state=rng, **options)

    return answer


def choose_by_two_views(truth: np.ndarray, queries: np.ndarray, people: np.ndarray, rng: np.random.Generator) -> tuple:
    """Plain choices without noise. Three people in ten see another map."""
    usual, other = (simulation.answer_queries(view, queries)[0] for view in (truth[:, :2], truth[:, 2:]))
    return np.where(people[:, None] < 3, other, usual), np.full(len(queries), np.nan)


def guess(truth: np.ndarray, queries: np.ndarray, people: np.ndarray, rng: np.random.Generator) -> tuple:
    return simulation.answer_queries(truth, queries, guessing=1, slider=True, random_state=rng)


CROWDS: dict[str, Crowd] = {
    "The model": use_slider([1, 1, 0, 0], noise=0.15),
    "Faint further axes": use_slider([1, 0.3, 0.2, 0.2], noise=0.15),
    "Another kernel, 40% guesses": use_slider([1, 1, 0, 0], model="ratio", noise=0.1, guessing=0.4),
    "Two views": choose_by_two_views,
    "Only guesses": guess,
}


def measure(crowd: str, n_items: int, n_queries: int, n_each: int, seed: int) -> list[float]:
    """The forecast for a doubling, whether it is flat, and the gain. Without new queries, the old ones are repeated."""
    rng = np.random.default_rng(FIRST_SEED + seed)
    truth, every = rng.normal(size=(n_items, 4)), designs.balanced_random(n_items, SLIDER.count_queries(n_items), rng)

    def ask(queries: np.ndarray) -> Answers:
        people = rng.integers(N_PEOPLE, size=len(queries))
        rows, confidence = CROWDS[crowd](truth, queries, people, rng)
        return Answers(SLIDER, np.arange(n_items), rows, confidence, np.ones(len(rows)), people)

    first, second = np.split(np.resize(every, (2 * n_queries, 3)).repeat(n_each, axis=0), 2)
    known, test = ask(first), ask(np.resize(every, (N_TESTS, 3)))
    before, after = (fit_auto(answers, seed) for answers in (known, known.extend([ask(second)])))
    test = test.select(test.is_decided)
    said, gain = forecast(before), score_auto(after, test) - score_auto(before, test)
    return [said.gain_of_doubling, said.is_flat, gain] if said else [np.nan, False, gain]


def main() -> None:
    columns = ["Items", "Queries", "Answers to each", "Has a forecast", "Forecast", "Gain", "Flat", "Gain where flat"]
    print_header("Points of accuracy from a doubling, in simulated studies", "Crowd", *columns)
    for crowd in CROWDS:
        for size in SIZES:
            said, is_flat, gain = repeat(partial(measure, crowd, *size), N_SEEDS).T
            has_forecast = np.isfinite(said)
            parts = [said[has_forecast], gain[has_forecast], gain[is_flat > 0]]
            expected, gained, lost = (f"{100 * part.mean():.2f}" if len(part) else "none" for part in parts)
            print_row(crowd, *size, f"{has_forecast.mean():.0%}", expected, gained, f"{is_flat.mean():.0%}", lost)


if __name__ == "__main__":
    main()
