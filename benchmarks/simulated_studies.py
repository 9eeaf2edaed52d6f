"""Whole slider studies with simulated annotators: the default design, random single answers, and the adaptive design.

The default design is the protocol of Mojsilovic and Ukkonen (2019), and Eq. 4.1 is theirs.
"""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks.markdown import print_header, print_row
from benchmarks.seeds import describe_spread, repeat
from embedding import TSPTE, AnnotatorReliability, designs, metrics, simulation

N_SEEDS = 10
ANSWERS_PER_PERSON = 50
NOISE = 0.15
OTHER_NOISES = [0.05, 0.1, 0.2, 0.3]
# Two people in three are within a factor of 1.5 of the usual boldness.
LOG_BOLDNESS_SPREAD = 0.4
# As in the site.
RANDOM_SHARE = 0.1
N_CANDIDATES = 30_000


@dataclass
class Study:
    """A mixed crowd follows Eq. 4.1 and differs in boldness, and every fifth of its people guesses."""

    is_mixed: bool
    seed: int
    n_items: int = 40
    has_guessers: bool = True
    noise: float = NOISE
    answers: list[tuple[np.ndarray, np.ndarray]] = field(default_factory=list)
    guessers: list[bool] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.rng = np.random.default_rng(self.seed)
        self.truth = self.rng.normal(size=(self.n_items, 2))

    def ask(self, queries: np.ndarray) -> "Study":
        for own in np.split(queries, len(queries) // ANSWERS_PER_PERSON):
            self.guessers.append(self.is_mixed and self.has_guessers and len(self.guessers) % 5 == 2)
            self.answers.append(
                simulation.answer_queries(
                    self.truth,
                    own,
                    model="ratio" if self.is_mixed else "student",
                    noise=self.noise,
                    boldness=self.rng.lognormal(0, LOG_BOLDNESS_SPREAD) if self.is_mixed else 1,
                    guessing=float(self.guessers[-1]),
                    slider=True,
                    random_state=self.rng,
                )
            )
        return self

    def ask_at_random(self, n_answers: int) -> "Study":
        return self.ask(designs.balanced_random(self.n_items, n_answers, self.rng))

    def ask_adaptively(self, n_answers: int) -> "Study":
        batch = 5 * self.n_items
        asked = designs.balanced_random(self.n_items, batch, self.rng)
        self.ask(asked)
        while n_next := min(batch, n_answers - len(asked)):
            n_random, room = round(RANDOM_SHARE * n_next), designs.max_balanced_queries(self.n_items, exclude=asked)
            n_drawn = min(max(N_CANDIDATES, 20 * n_next), room)
            random, offered = np.split(
                designs.balanced_random(self.n_items, n_drawn, self.rng, exclude=asked), [n_random]
            )
            best = designs.most_informative(
                *self.list_singly(), offered, n_next - n_random, n_items=self.n_items, random_state=self.rng
            )
            self.ask(chosen := self.rng.permutation(np.concatenate([random, offered[best]])))
            asked = np.concatenate([asked, chosen])
        return self

    def take_medians(self, n_answers: int) -> tuple[np.ndarray, np.ndarray]:
        queries = designs.balanced_random(self.n_items, n_answers // 5, self.rng)
        orders = np.array([self.rng.permutation(len(queries)) for _ in range(5)])
        triplets, confidence = self.ask(queries[orders.ravel()]).list_singly()
        signed = np.where(triplets[:, 1] < triplets[:, 2], confidence - 0.5, 0.5 - confidence).reshape(orders.shape)
        medians = np.median(np.take_along_axis(signed, orders.argsort(axis=1), axis=1), axis=0)
        return np.where(medians[:, None] < 0, queries[:, [0, 2, 1]], queries), 0.5 + np.abs(medians)

    def list_singly(self) -> tuple[np.ndarray, np.ndarray]:
        return np.concatenate([rows for rows, _ in self.answers]), np.concatenate([sure for _, sure in self.answers])

    def fit_reliability(self) -> AnnotatorReliability:
        people = np.arange(len(self.answers)).repeat(ANSWERS_PER_PERSON)
        return AnnotatorReliability(random_state=self.rng).fit(*self.list_singly(), annotators=people)

    def score(self, answers: tuple[np.ndarray, np.ndarray] | None = None, **options: Any) -> float:
        return self.judge(TSPTE(random_state=self.rng, **options).fit(*answers or self.list_singly()))

    def judge(self, model: Any) -> float:
        return metrics.neighbour_overlap(model.embedding_, self.truth, 5)


def run_protocol(is_mixed: bool, n_answers: int, seed: int, noise: float = NOISE) -> list[float]:
    """Score the default fit, an unpenalised fit from a random start and, for a mixed crowd, a fit without guessers."""
    study = Study(is_mixed, seed, noise=noise)
    medians, start = study.take_medians(n_answers), study.rng.normal(size=study.truth.shape)
    scores = [study.score(medians), study.score(medians, init=start, penalty=0)]
    if is_mixed:
        screened = Study(is_mixed, seed, has_guessers=False, noise=noise)
        scores.append(screened.score(screened.take_medians(n_answers)))
    return scores


def run_singly(is_mixed: bool, is_adaptive: bool, n_answers: int, seed: int) -> list[float]:
    study = Study(is_mixed, seed)
    model = (study.ask_adaptively if is_adaptive else study.ask_at_random)(n_answers).fit_reliability()
    return [study.score(), study.judge(model), roc_auc_score(study.guessers, -model.reliability_) if is_mixed else 0]


def compare(title: str, is_mixed: bool, sizes: list[int]) -> None:
    print_header(f"5-NN overlap: {title}", "Answers", *(f"{size:,}" for size in sizes))
    protocol = np.array([repeat(partial(run_protocol, is_mixed, size), N_SEEDS) for size in sizes])
    names = ["median of 5, t-SPTE", "the same, random start", "the same without guessers, t-SPTE"]
    for column, name in enumerate(names[: 2 + is_mixed]):
        print_row(name, *map(describe_spread, protocol[..., column]))
    for is_adaptive, design in enumerate(["random", "adaptive"]):
        shown = sizes[: len(sizes) - is_adaptive]
        singly = np.array([repeat(partial(run_singly, is_mixed, bool(is_adaptive), size), N_SEEDS) for size in shown])
        for column, name in enumerate(["t-SPTE", "reliability map", "guessers' AUC"][: 2 + is_mixed]):
            print_row(f"{design}, {name}", *map(describe_spread, singly[..., column]), *[""] * is_adaptive)


def run_with_noise(noise: float, seed: int) -> list[float]:
    random, adaptive = Study(False, seed, noise=noise), Study(False, seed, noise=noise)
    singly = [random.ask_at_random(1_600).score(), adaptive.ask_adaptively(1_600).score()]
    return [*run_protocol(False, 8_000, seed, noise), *singly]


def compare_noises() -> None:
    names = ["Protocol, 8,000", "The same, random start", "Random, 1,600", "Adaptive, 1,600"]
    print_header("5-NN overlap by noise, t-SPTE", "Noise", *names)
    for noise in OTHER_NOISES:
        print_row(noise, *map(describe_spread, repeat(partial(run_with_noise, noise), N_SEEDS).T))


def main() -> None:
    compare("people follow t-SPTE", False, [800, 1_600, 2_000, 8_000])
    compare_noises()
    compare("a mixed crowd", True, [800, 1_600, 2_700, 8_000])


if __name__ == "__main__":
    main()
