"""How often the tests between groups give p < 0.05, where groups are alike, only noisier, or really different."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.comparisons import read
from benchmarks.crowds import NOISE, Style, ask, draw_people, simulate
from benchmarks.inputs import find_data_folder
from benchmarks.markdown import print_header, print_row
from benchmarks.seeds import repeat
from tercet.answers import Answers
from tercet.statistics.group_test import assess_difference
from tercet.statistics.groups import N_AXES
from tercet.tasks import CHOICE, ODD_ONE_OUT, SLIDER, Task

N_ITEMS = 20
# The test was developed with lower seeds.
FIRST_SEED = 1_000
Grouped = Callable[[np.random.Generator], Answers]


def make_groups(
    rng: np.random.Generator,
    task: Task = CHOICE,
    *,
    sizes: tuple[int, ...] = (10, 10),
    n_items: int = N_ITEMS,
    per_person: int = 100,
    stretch: float = 1,
    n_moved: int = 0,
    guessing: float = 0,
    noise: float = NOISE,
    spread: float = 0.3,
) -> Answers:
    """People differ from each other in every group. The arguments from `stretch` on describe the last group."""
    truth = rng.normal(size=(n_items, 2))
    other = truth * [stretch, 1]
    other[:n_moved] = rng.normal(size=(n_moved, 2))
    last = [
        (own, Style(guessing=min(1, style["guessing"] + guessing), noise=noise))
        for own, style in draw_people(other, sizes[-1], spread, rng)
    ]
    answers = simulate(task, draw_people(truth, sum(sizes[:-1]), 0.3, rng) + last, sum(sizes) * per_person // 2, 2, rng)
    return replace(answers, conditions=np.repeat(range(len(sizes)), sizes)[answers.annotators])


def split_at_random(path: Path, n_first: int, rng: np.random.Generator, guessing: float = 0) -> Answers:
    """Real people's choices. In the second group, a share of them is replaced by simulated guesses."""
    answers = read(path)
    is_second = (rng.permutation(len(answers.annotator_names)) >= n_first)[answers.annotators]
    is_reversed = is_second & (rng.random(len(answers)) < guessing / 2)
    rows = np.where(is_reversed[:, None], answers.rows[:, [0, 2, 1]], answers.rows)
    return replace(answers, rows=rows, conditions=is_second.astype(int))


def ask_apart(rng: np.random.Generator, per_query: int = 1, same_queries: bool = True) -> Answers:
    """As the site asks two conditions, or as two separate studies would."""
    # More dimensions than the fitted map has, so that everyone departs from it alike.
    truth = np.column_stack([rng.normal(size=(N_ITEMS, 2)), rng.normal(0, 0.5, (N_ITEMS, 6))])
    seed = int(rng.integers(2**31)) if same_queries else None
    first, second = (
        ask(draw_people(truth, 10, 0.3, rng), 1_000 // per_query, per_query, rng, is_plain=True, design_seed=seed)
        for _ in range(2)
    )
    assert second.annotators is not None
    return _join(first, replace(second, annotators=second.annotators + 10))


def ask_everyone_twice(rng: np.random.Generator, stretch: float = 1, guessing: float = 0) -> Answers:
    people = draw_people(rng.normal(size=(N_ITEMS, 2)), 10, 0.3, rng)
    later = [(own * [stretch, 1], Style(guessing=style["guessing"] + guessing)) for own, style in people]
    return _join(simulate(CHOICE, people, 1_000, 1, rng), simulate(CHOICE, later, 1_000, 1, rng))


def _join(first: Answers, second: Answers) -> Answers:
    return replace(first.extend([second]), conditions=np.repeat([0, 1], [len(first), len(second)]))


def find_p_values(make: Grouped, seed: int) -> tuple[float, float]:
    """Of a different view, and of different noise. They are NaN where there is no test."""
    test, _ = assess_difference(make(np.random.default_rng(FIRST_SEED + seed)), N_AXES, seed, lambda _: None)
    return (test.p_value, test.noise.p_value) if test.p_value and test.noise else (np.nan, np.nan)


def list_designs(shapes: Path) -> dict[str, Grouped]:
    guessers = partial(make_groups, guessing=0.5)
    return {
        "Alike, choice": make_groups,
        "Alike, with everyone in both groups": ask_everyone_twice,
        "Alike, asked the same queries once in each group": ask_apart,
        "Alike, each group with its own 100 queries": partial(ask_apart, per_query=10, same_queries=False),
        "shapecolor, split at random into 5 and 15": partial(split_at_random, shapes, 5),
        "50% more guesses, choice": guessers,
        "50% more guesses, slider": partial(guessers, task=SLIDER),
        "50% more guesses, odd one out": partial(guessers, task=ODD_ONE_OUT),
        "50% more guesses, by 5 of 20 people": partial(guessers, sizes=(15, 5)),
        "50% more guesses, by 15 of 20 people": partial(guessers, sizes=(5, 15)),
        "50% more guesses, in one of three groups": partial(guessers, sizes=(10, 10, 10)),
        "50% more guesses, 100 items": partial(guessers, n_items=100),
        "50% more guesses, 120 people with 10 answers each": partial(guessers, sizes=(60, 60), per_person=10),
        "50% more guesses, with everyone in both groups": partial(ask_everyone_twice, guessing=0.5),
        "50% more guesses, in half of shapecolor": partial(split_at_random, shapes, 10, guessing=0.5),
        "Only guesses": partial(make_groups, guessing=1),
        "Three times the perceptual noise": partial(make_groups, noise=3 * NOISE, per_person=300),
        "5 of 20 people differ twice as much from each other": partial(make_groups, sizes=(15, 5), spread=0.6),
    }


DIFFERENCES: dict[str, Grouped] = {
    "One axis 1.5 times as long, choice": partial(make_groups, stretch=1.5),
    "One axis 1.5 times as long, slider": partial(make_groups, task=SLIDER, stretch=1.5),
    "One axis 1.5 times as long, odd one out": partial(make_groups, task=ODD_ONE_OUT, stretch=1.5),
    "One axis 1.5 times as long, with everyone in both groups": partial(ask_everyone_twice, stretch=1.5),
    "Two of the items elsewhere": partial(make_groups, n_moved=2),
    "Five of the items elsewhere, and 50% more guesses": partial(make_groups, n_moved=5, guessing=0.5),
    "Another map, in 5 of 20 people": partial(make_groups, n_moved=N_ITEMS, sizes=(15, 5)),
}


def main() -> None:
    alike = list_designs(find_data_folder(__doc__) / "shapecolor.csv")
    for title, designs, n_seeds in [("The same view", alike, 400), ("Different views", DIFFERENCES, 200)]:
        print_header(f"{title}, {n_seeds} repeats", "Groups", "Different view", "Different noise", "No test")
        for name, make in designs.items():
            of_view, of_noise = repeat(partial(find_p_values, make), n_seeds).T
            print_row(name, np.mean(of_view < 0.05), np.mean(of_noise < 0.05), np.isnan(of_view).mean())


if __name__ == "__main__":
    main()
