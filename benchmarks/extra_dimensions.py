"""What more dimensions cost or gain in held-out accuracy, for the methods that fit several maps."""

from functools import cache, partial
from pathlib import Path

import numpy as np

import tercet
from benchmarks.inputs import find_data_folder
from benchmarks.markdown import print_header, print_row
from benchmarks.seeds import repeat
from benchmarks.viewpoints import Viewpoint, ask_each
from tercet.answers import Answers
from tercet.methods import METHODS
from tercet.tasks import CHOICE, SLIDER

DIMENSIONS, N_SEEDS = (2, 3, 5, 10), 5
REAL_SETS = (
    "social/answers.csv",
    "shapecolor.csv",
    "alien-eggs/triplets.csv",
    "reptiles-and-tools/people.csv",
    "cars/triplets.csv",
    "music.csv",
)
# Two groups of five people on 40 items: the task, the dimensions of each group's map, and each person's answers.
SIMULATED = {
    "Simulated choices, 2-D": (CHOICE, 2, 300),
    "Simulated choices, 4-D": (CHOICE, 4, 1_000),
    "Simulated slider, 4-D": (SLIDER, 4, 200),
}


@cache
def read(path: Path) -> Answers:
    return tercet.read(path).standardise()


def score(method_name: str, source: Path | str, seed: int) -> list[float]:
    if isinstance(source, Path):
        answers = read(source)
    else:
        rng, (task, n_axes, n_answers) = np.random.default_rng(seed), SIMULATED[source]
        maps = rng.normal(size=(2, 40, n_axes)).repeat(5, axis=0)
        answers = ask_each(task, [Viewpoint(points, n_answers, guessing=0.1) for points in maps], rng)
    method, (train, test) = METHODS[method_name], answers.hold_out(seed)
    fits = ({"n_maps": 2, "n_components": size, "random_state": seed} for size in DIMENSIONS)
    return [method.mark_hits(method.fit_quietly(train, fit, lambda _: None), test).mean() for fit in fits]


if __name__ == "__main__":
    folder = find_data_folder(__doc__)
    sources = {name: folder / name for name in REAL_SETS} | {name: name for name in SIMULATED}
    print_header("Two maps: held-out accuracy", "Answers", "Method", *(f"{size}-D" for size in DIMENSIONS))
    for title, origin in sources.items():
        for name in ("mixture", "mvte"):
            print_row(title, name, *repeat(partial(score, name, origin), N_SEEDS).mean(axis=0))
