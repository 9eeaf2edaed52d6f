"""What the method `personal` concludes about simulated crowds, also where they differ in ways that weights cannot show.

It should say that people weight the axes differently in about 5% of studies or fewer, unless they do.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from benchmarks.crowds import Person, Style
from benchmarks.inputs import draw_queries
from benchmarks.markdown import print_header, print_row
from benchmarks.seeds import repeat
from embedding import PersonalWeights, simulation
from tercet.reports.individuals import Verdict, judge_weights

N_SEEDS = 100
# The rule was tried out on lower seeds.
FIRST_SEED = 1_000
N_ITEMS = 20
N_PEOPLE = 12
ANSWERS_PER_PERSON = (100, 500)
NOISE = 0.15

# From the true map and a person's number to their own map and style.
Crowd = Callable[[np.ndarray, int], Person]


def bend(truth: np.ndarray, person: int) -> Person:
    line = (truth[:, :1] - truth[:, 0].min()) / np.ptp(truth[:, 0])
    return 4 * line ** (0.5, 1, 2)[person % 3], {}


# With the dimensions that are fitted.
CROWDS: dict[str, tuple[int, Crowd]] = {
    "Alike": (2, lambda truth, _: (truth, {})),
    "Noise of 0.05, 0.2 and 0.5": (2, lambda truth, person: (truth, {"noise": (0.05, 0.2, 0.5)[person % 3]})),
    "0%, 30% and 60% guesses": (2, lambda truth, person: (truth, {"guessing": 0.3 * (person % 3)})),
    "One guesser": (2, lambda truth, person: (truth, {"guessing": float(person == 0)})),
    "One guesser, on a line fitted in 2-D": (2, lambda truth, person: (truth[:, :1], {"guessing": float(person == 0)})),
    "Scales with exponents 0.5, 1 and 2": (1, bend),
    "The same, fitted in 2-D": (2, bend),
    "Half stretch an axis 1.5 times": (2, lambda truth, person: (truth * [1 + person % 2 / 2, 1], {})),
    "Half stretch an axis 3 times": (2, lambda truth, person: (truth * [1 + person % 2 * 2, 1], {})),
    "The same, with 0%, 30% and 60% guesses": (
        2,
        lambda truth, person: (truth * [1 + person % 2 * 2, 1], {"guessing": 0.3 * (person % 3)}),
    ),
}


def judge(crowd: str, per_person: int, seed: int) -> Verdict:
    rng = np.random.default_rng(FIRST_SEED + seed)
    truth, (n_axes, see) = rng.normal(size=(N_ITEMS, 2)), CROWDS[crowd]
    answers = []
    for person in range(N_PEOPLE):
        points, style = see(truth, person)
        habits: Style = {"noise": NOISE, **style}
        queries = draw_queries(N_ITEMS, per_person, rng)
        answers.append(simulation.answer_queries(points, queries, random_state=rng, **habits)[0])
    people = np.arange(N_PEOPLE).repeat(per_person)
    return judge_weights(PersonalWeights(n_axes, random_state=seed).fit(np.vstack(answers), annotators=people).weights_)


if __name__ == "__main__":
    print_header("Share of studies with each verdict", "Crowd", "Answers per person", *Verdict)
    for name in CROWDS:
        for size in ANSWERS_PER_PERSON:
            verdicts = repeat(partial(judge, name, size), N_SEEDS)
            print_row(name, size, *(float(np.mean(verdicts == verdict)) for verdict in Verdict))
