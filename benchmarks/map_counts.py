"""How many maps Tercet reports, for crowds that have one way of comparing and for crowds that have several."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

import tercet
from benchmarks.inputs import find_data_folder
from benchmarks.markdown import print_header, print_row
from benchmarks.seeds import repeat
from benchmarks.viewpoints import Viewpoint, ask_each
from tercet.answers import Answers
from tercet.statistics.sizes import choose_n_maps
from tercet.tasks import CHOICE, ODD_ONE_OUT, SLIDER, Task

N_ITEMS, N_ANSWERS, N_SEEDS = 25, 400, 4
TASKS = (SLIDER, CHOICE, ODD_ONE_OUT)
REAL_SETS = ("shapecolor.csv", "alien-eggs/triplets.csv", "reptiles-and-tools/people.csv", "social/answers.csv")


@dataclass(frozen=True)
class Crowd:
    true_number: int
    # The number of people who share each map.
    sizes: tuple[int, ...]
    # The spread of the items along each axis of a map.
    axes: tuple[float, ...] = (1, 1)
    # From a person's number and their viewpoint to the viewpoint that they get.
    change: Callable[[int, Viewpoint], Viewpoint] = lambda _, person: person

    def draw(self, rng: np.random.Generator) -> list[Viewpoint]:
        maps = rng.normal(size=(len(self.sizes), N_ITEMS, len(self.axes))) * self.axes
        people = [Viewpoint(points, N_ANSWERS) for points in maps.repeat(self.sizes, axis=0)]
        return [self.change(number, person) for number, person in enumerate(people)]


def make_first_guess(number: int, person: Viewpoint) -> Viewpoint:
    return replace(person, guessing=float(number == 0))


def vary_noise(number: int, person: Viewpoint) -> Viewpoint:
    return replace(person, noise=0.5 if number % 2 else 0.05)


def vary_answers(number: int, person: Viewpoint) -> Viewpoint:
    return replace(person, n_answers=(60, 240, 900)[number % 3])


def make_first_prolific(number: int, person: Viewpoint) -> Viewpoint:
    return replace(person, n_answers=250 if number else 1_750)


CROWDS = {
    "8 alike, 2-D": Crowd(1, (8,)),
    "8 alike, 3-D": Crowd(1, (8,), (1, 1, 1)),
    "8 alike, 4-D": Crowd(1, (8,), (1, 1, 1, 1)),
    "8 alike, 5-D with weak axes": Crowd(1, (8,), (1, 0.8, 0.5, 0.35, 0.25)),
    "8 alike, 3-D, city-block distances": Crowd(1, (8,), (1, 1, 1), lambda _, person: replace(person, power=1)),
    "8 alike, 4-D, unequal numbers of answers": Crowd(1, (8,), (1, 1, 1, 1), vary_answers),
    "2 alike, 3-D": Crowd(1, (2,), (1, 1, 1)),
    "4 precise and 4 noisy": Crowd(1, (8,), change=vary_noise),
    "7 alike and a guesser": Crowd(1, (8,), change=make_first_guess),
    "7 alike and 1 odd": Crowd(1, (1, 7)),
    "7 alike and 1 odd, 3-D": Crowd(1, (1, 7), (1, 1, 1)),
    "7 alike and 1 odd with half of the answers": Crowd(1, (1, 7), change=make_first_prolific),
    "6 alike and 2 odd, each in their own way": Crowd(1, (1, 1, 6)),
    "4 and 4": Crowd(2, (4, 4)),
    "6 and 2": Crowd(2, (6, 2)),
    "2 and 2": Crowd(2, (2, 2)),
    "4 and 4, 3-D": Crowd(2, (4, 4), (1, 1, 1)),
    "4 and 4, unequal numbers of answers": Crowd(2, (4, 4), change=vary_answers),
    "4 and 4, half of each noisy": Crowd(2, (4, 4), change=vary_noise),
    "4, 4 and 1 odd": Crowd(2, (1, 4, 4)),
    "3, 3 and 3": Crowd(3, (3, 3, 3)),
}


def choose(answers: Answers, seed: int) -> int:
    choice = choose_n_maps(answers, 2, seed, lambda _: None)
    return choice.best if choice.is_conclusive else 1


def simulate(name: str, task: Task, seed: int) -> int:
    rng = np.random.default_rng([seed, 1])
    return choose(ask_each(task, CROWDS[name].draw(rng), rng), seed)


if __name__ == "__main__":
    folder = find_data_folder(__doc__)
    print_header(f"Number of maps: right of {N_SEEDS}", "People", "True", *(task.name for task in TASKS))
    for title, crowd in CROWDS.items():
        found = [repeat(partial(simulate, title, task), N_SEEDS) for task in TASKS]
        print_row(title, crowd.true_number, *(int((numbers == crowd.true_number).sum()) for numbers in found))
    print_header("Real people", "Data set", "Maps")
    for path in REAL_SETS:
        print_row(path, choose(tercet.read(folder / path).standardise(), 0))
