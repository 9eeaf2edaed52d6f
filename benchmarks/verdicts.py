"""Whether Trust's verdicts and its choice of dimensions are right, on simulated answers."""

from functools import partial

import numpy as np

from benchmarks.crowds import Style, ask, draw_people
from benchmarks.markdown import print_header, print_row
from benchmarks.seeds import repeat
from tercet.analyses.fits import sample_maps
from tercet.methods import METHODS
from tercet.statistics.cross_validation import cross_validate, judge_answers
from tercet.statistics.sizes import read_dimensions

# Items, queries, answers per query, and the share of guesses.
VERDICTS = [
    (25, 60, 5, 0),
    (100, 150, 5, 0),
    (25, 400, 1, 0.5),
    (25, 1_000, 1, 0.5),
    (25, 320, 3, 0.5),
    (25, 60, 5, 1),
    (25, 500, 5, 1),
]
# Items, true dimensions (0 for guesses), queries, answers per query, and whether they are plain choices.
SIZES = [(100, 2, 150, 5, False), (30, 0, 900, 1, False), (30, 2, 300, 1, True), (30, 2, 1_200, 1, False)]
SIZES += [(30, 9, 6_000, 1, False)]


def judge(n_items: int, n_queries: int, per_query: int, guessing: float, seed: int) -> str:
    rng = np.random.default_rng(seed)
    data = ask([(rng.normal(size=(n_items, 2)), {"guessing": guessing})] * 5, n_queries, per_query, rng)
    found = cross_validate(METHODS["auto"], data, {"random_state": seed}, seed, lambda _: None)
    return judge_answers(found.held_out, found.on_shared_queries)


def choose(n_items: int, n_axes: int, n_queries: int, per_query: int, is_plain: bool, seed: int) -> str:
    rng = np.random.default_rng(seed)
    truth = rng.normal(size=(n_items, n_axes or 2))
    people = draw_people(truth, 5, 0, rng) if n_axes else [(truth, Style(guessing=1))] * 5
    answers = ask(people, n_queries, per_query, rng, is_plain=is_plain)
    choice = read_dimensions(sample_maps(answers, None, seed, lambda _: None), answers)
    return str(choice.best) if choice.is_conclusive else "none"


def tally(outcomes: np.ndarray) -> str:
    return ", ".join(f"{name}: {n}" for name, n in zip(*np.unique(outcomes, return_counts=True), strict=True))


if __name__ == "__main__":
    print_header("Verdicts", "Items", "Queries", "Answers per query", "Guesses", "Verdicts")
    for verdict_case in VERDICTS:
        print_row(*verdict_case, tally(repeat(partial(judge, *verdict_case), 100)))
    print_header("Dimensions", "Items", "True", "Queries", "Answers per query", "Plain", "Chosen")
    for size_case in SIZES:
        print_row(*size_case, tally(repeat(partial(choose, *size_case), 10)))
