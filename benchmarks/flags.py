"""Whom the annotator check flags, in simulated crowds with a minority and guessers, and among real people."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

import tercet
from benchmarks.inputs import find_data_folder
from benchmarks.markdown import print_header, print_row
from benchmarks.viewpoints import Viewpoint, ask_each
from tercet.answers import Answers
from tercet.tasks import CHOICE, ODD_ONE_OUT, SLIDER, Task

N_GUESSERS, N_SEEDS = 4, 10
NOISE = 0.25
VERDICTS = ("flagged", "unclear", "different")


@dataclass(frozen=True)
class Crowd:
    task: Task
    n_items: int
    # Of each person in the minority, and of each guesser.
    n_answers: int
    n_minority: int
    n_majority: int = 20
    majority_answers: int | None = None
    minority_axes: int = 2
    minority_noise: float = NOISE
    # How many of their queries everyone answers a second time.
    n_repeats: int = 0
    guessers_ms: int = 2_500


CROWDS = {
    "Slider, 60 items, 100 answers, 1 in the minority": Crowd(SLIDER, 60, 100, 1),
    "Slider, 60 items, 100 answers, 3 in the minority": Crowd(SLIDER, 60, 100, 3),
    "Choices, 60 items, 100 answers": Crowd(CHOICE, 60, 100, 3),
    "Odd one out, 60 items, 100 answers": Crowd(ODD_ONE_OUT, 60, 100, 3),
    "Choices, 60 items, 100 answers, fast guessers": Crowd(CHOICE, 60, 100, 3, guessers_ms=500),
    "Choices, 60 items, 100 answers, 40 repeats": Crowd(CHOICE, 60, 100, 3, n_repeats=40),
    "Slider, 25 items, 60 answers, 10 in the minority": Crowd(SLIDER, 25, 60, 10),
    "Slider, 25 items, 125 answers": Crowd(SLIDER, 25, 125, 1),
    "Choices, 25 items, 125 answers": Crowd(CHOICE, 25, 125, 1),
    "Odd one out, 25 items, 125 answers": Crowd(ODD_ONE_OUT, 25, 125, 1),
    "Choices, 25 items, 250 answers": Crowd(CHOICE, 25, 250, 1),
    "Slider, 25 items, 150 answers, a minority with twice the noise": Crowd(SLIDER, 25, 150, 1, minority_noise=0.5),
    "Slider, 25 items, 150 answers, a minority in 4-D": Crowd(SLIDER, 25, 150, 1, minority_axes=4),
    "Slider, 25 items, 150 answers, a majority of 7": Crowd(SLIDER, 25, 150, 1, n_majority=7),
    "Slider, 25 items, 60 answers, but 300 each in the majority": Crowd(SLIDER, 25, 60, 1, majority_answers=300),
}


def check(answers: Answers, seed: int) -> list[str]:
    """What is said of each annotator, in the order of their names."""
    table = tercet.check_annotators(answers, seed=seed).table()
    return table["flags"].mask(table["flagged"], "flagged").tolist()


def simulate(crowd: Crowd, seed: int) -> list[str]:
    rng = np.random.default_rng([seed, 1])
    shape, colour = rng.normal(size=(crowd.n_items, 2)), rng.normal(size=(crowd.n_items, crowd.minority_axes))
    people = [Viewpoint(shape, crowd.majority_answers or crowd.n_answers, NOISE)] * crowd.n_majority
    people += [Viewpoint(colour, crowd.n_answers, crowd.minority_noise)] * crowd.n_minority
    people += [Viewpoint(shape, crowd.n_answers, guessing=1)] * N_GUESSERS
    answers = ask_each(crowd.task, [replace(person, n_repeats=crowd.n_repeats) for person in people], rng)
    table = answers.to_frame()
    is_guess = table["annotator"].isin(answers.annotator_names[-N_GUESSERS:])
    table["response_ms"] = np.where(is_guess, crowd.guessers_ms, 2_500)
    return check(tercet.read(table, task=crowd.task.name), seed)


def describe_shares(verdicts: np.ndarray) -> str:
    return " / ".join(f"{(verdicts == verdict).mean():.0%}" for verdict in VERDICTS)


if __name__ == "__main__":
    folder = find_data_folder(__doc__)
    print_header(f"Simulated people: {' / '.join(VERDICTS)}", "Study", "The majority", "The minority", "Guessers")
    for title, case in CROWDS.items():
        found = np.array([simulate(case, seed) for seed in range(N_SEEDS)])
        print_row(title, *map(describe_shares, np.split(found, [case.n_majority, -N_GUESSERS], axis=1)))
    print_header("Real people", "Data set", "Annotators", *VERDICTS)
    for name in ("shapecolor.csv", "alien-eggs/triplets.csv", "reptiles-and-tools/people.csv"):
        counts = Counter(check(tercet.read(folder / name), 0))
        print_row(name, counts.total(), *(counts[verdict] for verdict in VERDICTS))
