"""Whether a study's 95% intervals and confidence regions hold what other people would give."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from scipy.special import chdtri

import tercet
from benchmarks.crowds import Person, draw_people, simulate
from benchmarks.inputs import find_data_folder
from benchmarks.markdown import print_header, print_row
from benchmarks.seeds import repeat
from embedding import uncertainty
from tercet.analyses.fits import sample_maps
from tercet.answers import Answers
from tercet.methods import METHODS, Method
from tercet.statistics.groups import measure_shifts
from tercet.statistics.held_out import score_held_out
from tercet.statistics.shared_queries import score_shared_queries
from tercet.tasks import CHOICE, ODD_ONE_OUT, SLIDER, Task

N_ITEMS = 20
N_SHARED = 30
REAL = ("shapecolor.csv", "alien-eggs/triplets.csv")


@dataclass(frozen=True)
class Study:
    n_people: int
    spread: float
    n_queries: int
    per_query: int
    task: Task = SLIDER
    # The deviation of the logarithms of people's weights on the axes. Then all items' errors have one cause.
    stretch: float = 0

    @property
    def method(self) -> Method:
        return METHODS["tspte" if self.task.has_confidence else "tste"]

    def simulate(self, seed: int, *, shares: bool = False) -> list[Answers]:
        """Return the study's answers, those of 300 other people to nearly every query, and any to shared queries."""
        rng = np.random.default_rng(seed)
        truth = rng.normal(size=(N_ITEMS, 2))
        own, others = (self._draw_people(truth, n_people, rng) for n_people in (self.n_people, 300))
        sizes = [(own, self.n_queries, self.per_query), (others, 3_400, 10), *[(own, N_SHARED, len(own))] * shares]
        return [simulate(self.task, *size, rng) for size in sizes]

    def _draw_people(self, truth: np.ndarray, n_people: int, rng: np.random.Generator) -> list[Person]:
        people = draw_people(truth, n_people, self.spread, rng)
        if not self.stretch:
            return people
        return [(own * rng.lognormal(0, self.stretch, 2), style) for own, style in people]


STUDIES = {
    "3 alike people, 600 queries, 1 plain choice each": Study(3, 0, 600, 1, CHOICE),
    "3 people who differ, 400 queries, 3 answers each": Study(3, 0.5, 400, 3),
    "5 people who differ, 1,500 queries, 1 answer each": Study(5, 0.5, 1_500, 1),
    "5 people who weigh the axes differently, 1,500 queries, 1 answer each": Study(5, 0, 1_500, 1, stretch=0.4),
    "9 people who differ, 600 queries, 3 odd ones out each": Study(9, 0.5, 600, 3, ODD_ONE_OUT),
    "20 alike people, 400 queries, 5 answers each": Study(20, 0, 400, 5),
    "20 people who differ, 400 queries, 5 answers each": Study(20, 0.5, 400, 5),
    "12 people who differ, 1,500 queries, 1 answer each": Study(12, 0.5, 1_500, 1),
    "40 people who differ, 600 queries, 3 plain choices each": Study(40, 0.5, 600, 3, CHOICE),
    "40 people who differ, 400 queries, 3 odd ones out each": Study(40, 0.5, 400, 3, ODD_ONE_OUT),
}


def cover_accuracy(study: Study, seed: int) -> list[bool]:
    """Does the interval hold the tested map's accuracy on other people, with and without knowing who answered?"""
    (data, others), parameters = study.simulate(seed), {"random_state": seed}
    model = study.method.fit_quietly(data.hold_out(seed)[0], parameters, _ignore)
    truth = study.method.mark_hits(model, others.select(others.is_decided)).mean()
    scores = [
        score_held_out(study.method, given, parameters, seed, _ignore).score for given in _with_and_without_ids(data)
    ]
    return [bool(score and score.interval[0] <= truth <= score.interval[1]) for score in scores]


def cover_shared(study: Study, seed: int) -> list[float]:
    """Does the interval from shared queries hold the map's accuracy on other people, and how far off is its centre?"""
    (data, others, shared), parameters = study.simulate(seed, shares=True), {"random_state": seed}
    model = study.method.fit_quietly(data, parameters, _ignore)
    truth = study.method.mark_hits(model, others.select(others.is_decided)).mean()
    score = score_shared_queries(study.method, data, shared, parameters, _ignore)
    assert score
    return [score.interval[0] <= truth <= score.interval[1], score.accuracy - truth]


def cover_positions(study: Study, seed: int) -> list[float]:
    """The share of regions that hold the item's place in the other people's map, likewise."""
    (data, others), parameters = study.simulate(seed), {"random_state": seed}
    points, truth = (study.method.fit_quietly(given, parameters, _ignore).embedding_ for given in (data, others))
    regions = [estimate_regions(given, points, seed) for given in _with_and_without_ids(data)]
    return [_share_inside(measure_shifts(truth, points), covariances) for covariances in regions]


def cover_other_half(path: Path, seed: int) -> list[float]:
    """Likewise for real people, split in two. Both halves' maps are uncertain, which doubles the covariance."""
    table, method, parameters = tercet.read(path), METHODS["tste"], {"random_state": seed}
    assert table.annotators is not None
    data = replace(table, task=CHOICE, confidence=np.full(len(table), np.nan), weights=np.ones(len(table)))
    is_first = np.random.default_rng(seed).permutation(len(table.annotator_names))[table.annotators] % 2 == 0
    first, second = data.select(is_first), data.select(~is_first)
    points, other = (method.fit_quietly(half, parameters, _ignore).embedding_ for half in (first, second))
    regions = [estimate_regions(given, points, seed) for given in _with_and_without_ids(first)]
    return [_share_inside(measure_shifts(other, points), 2 * covariances) for covariances in regions]


def cover_everyone(path: Path, n_people: int, seed: int) -> list[float]:
    """Likewise for a few real people, drawn with replacement, against the map of all."""
    everyone, method, parameters = tercet.read(path), METHODS["tste"], {"random_state": seed}
    drawn = np.random.default_rng(seed).integers(len(everyone.annotator_names), size=n_people)
    own = [everyone.select(everyone.annotators == person) for person in drawn]
    data = replace(own[0].extend(own[1:]), annotators=np.repeat(range(n_people), [len(answers) for answers in own]))
    points, truth = (method.fit_quietly(given, parameters, _ignore).embedding_ for given in (data, everyone))
    regions = [estimate_regions(given, points, seed) for given in _with_and_without_ids(data)]
    return [_share_inside(measure_shifts(truth, points), covariances) for covariances in regions]


def estimate_regions(data: Answers, points: np.ndarray, seed: int) -> np.ndarray:
    """The covariances that a named method's map gets."""
    draws = sample_maps(data, points.shape[1], seed, _ignore).draws_
    return uncertainty.estimate_covariances(points, uncertainty.align_draws(draws, points))


def _share_inside(shifts: np.ndarray, covariances: np.ndarray) -> float:
    return float((np.einsum("ia,iab,ib->i", shifts, np.linalg.inv(covariances), shifts) < chdtri(2, 0.05)).mean())


def _with_and_without_ids(data: Answers) -> list[Answers]:
    return [data, replace(data, annotators=None)]


def _ignore(_: float) -> None:
    pass


if __name__ == "__main__":
    folder = find_data_folder(__doc__)
    print_header("Real people", "Data set", "Regions", "Over queries alone")
    for name in REAL:
        print_row(name, *repeat(partial(cover_other_half, folder / name), 10).mean(axis=0).tolist())
    for n_people in (3, 5, 9):
        shares = repeat(partial(cover_everyone, folder / REAL[0], n_people), 30).mean(axis=0)
        print_row(f"{n_people} people of {REAL[0]}", *shares.tolist())
    print_header(f"Simulated people, {N_SHARED} shared queries", "Study", "Intervals", "Bias")
    for name, study in STUDIES.items():
        print_row(name, *repeat(partial(cover_shared, study), 400).mean(axis=0).tolist())
    print_header("Simulated people", "Study", "Intervals", "Over queries alone", "Regions", "Over queries alone")
    for name, study in STUDIES.items():
        intervals, regions = repeat(partial(cover_accuracy, study), 200), repeat(partial(cover_positions, study), 30)
        print_row(name, *intervals.mean(axis=0).tolist(), *regions.mean(axis=0).tolist())
