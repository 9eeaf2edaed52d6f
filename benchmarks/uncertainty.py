"""Whether the recommended map's regions, intervals and nearest neighbours hold the true map of a simulated study."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from scipy.spatial.distance import cdist, pdist, squareform
from scipy.special import chdtri

from benchmarks.crowds import Style, draw_people, simulate
from benchmarks.markdown import print_header, print_row
from benchmarks.seeds import repeat
from embedding import BayesianMap, designs, metrics, uncertainty
from embedding.observations import Choices
from tercet.tasks import CHOICE, ODD_ONE_OUT, SLIDER, TASKS, Task

N_ITEMS = 30
N_SEEDS = 40
# The method's constants were set with lower seeds, on 20 items.
FIRST_SEED = 1_000

# From the distances to two options, to a number that is above 0 if the first is chosen.
Noise = Callable[[np.ndarray, np.ndarray, np.random.Generator], np.ndarray]


@dataclass(frozen=True)
class Study:
    n_people: int
    task: Task = CHOICE
    n_queries: int = 2_400
    per_query: int = 1
    # How far each person sees each item from its true place, and the deviation of their log weights on the axes.
    spread: float = 0
    stretch: float = 0
    style: Style = field(default_factory=Style)
    noise: Noise | None = None
    has_features: bool = False

    def ask(self, truth: np.ndarray, rng: np.random.Generator) -> Choices:
        if self.noise:
            queries = designs.balanced_random(N_ITEMS, self.n_queries, rng)
            first, second = np.linalg.norm(truth[queries[:, 1:]] - truth[queries[:, :1]], axis=2).T
            rows = np.where(self.noise(first, second, rng)[:, None] > 0, queries, queries[:, [0, 2, 1]])
            return Choices(rows, annotators=rng.integers(self.n_people, size=len(rows)))
        people = [
            (own * rng.lognormal(0, self.stretch, 2), style | self.style)
            for own, style in draw_people(truth, self.n_people, self.spread, rng)
        ]
        return simulate(self.task, people, self.n_queries, self.per_query, rng).to_choices()


STUDIES = {
    "20 alike people, slider": Study(20, SLIDER, 600, 5),
    "20 alike people, plain choices": Study(20),
    "10 alike people, 15 plain choices per item": Study(10, n_queries=450),
    "5 alike people, plain choices": Study(5),
    "3 people who differ, slider": Study(3, SLIDER, spread=0.3),
    "5 people who differ, plain choices": Study(5, spread=0.3),
    "5 people who differ much, slider": Study(5, SLIDER, spread=0.5),
    "5 people who weigh the axes differently, slider": Study(5, SLIDER, stretch=0.4),
    "9 people who differ, odd one out": Study(9, ODD_ONE_OUT, 800, 3, spread=0.5),
    "20 people who differ, slider": Study(20, SLIDER, 600, 5, spread=0.5),
    "20 people who weigh the axes differently, plain choices": Study(20, stretch=0.4),
    "20 people who differ, with features": Study(20, n_queries=900, spread=0.3, has_features=True),
    "Most central of three": Study(20, TASKS["most_central"]),
    "Confidence from the ratio of distances": Study(20, SLIDER, style={"model": "ratio"}),
    "Noise on the differences of distances": Study(20, noise=lambda a, b, rng: rng.normal(b - a, 0.5)),
    "Noise on the ratios of distances": Study(20, noise=lambda a, b, rng: rng.normal(np.log(b / a), 0.3)),
    "Noise on the squared distances": Study(20, noise=lambda a, b, rng: rng.logistic(b**2 - a**2)),
    "Exact answers, a tenth reversed": Study(20, noise=lambda a, b, rng: (b - a) * (rng.random(len(a)) - 0.1)),
}


def cover_map(name: str, seed: int) -> list[float]:
    """Return the table's columns. Pages show the intervals of each item's six nearest, so those have their own."""
    study, rng = STUDIES[name], np.random.default_rng(FIRST_SEED + seed)
    truth = rng.normal(size=(N_ITEMS, 2))
    features = np.tanh(truth @ rng.normal(size=(2, 20))) + rng.normal(0, 0.7, (N_ITEMS, 20))
    model = BayesianMap(random_state=seed)
    model.fit_choices(study.ask(truth, rng), features=features if study.has_features else None)
    points, draws = model.embedding_, model.draws_

    errors = metrics.align(truth, points[:, :2], scale=True) - points[:, :2]
    precisions = np.linalg.inv(uncertainty.estimate_covariances(points, draws)[:, :2, :2])
    is_inside = np.einsum("ia,iab,ib->i", errors, precisions, errors) < chdtri(2, 0.05)

    low, high = (squareform(bound, checks=False) for bound in uncertainty.bound_distances(points, draws))
    distances = pdist(truth) * pdist(points).mean() / pdist(truth).mean()
    neighbours, probabilities = uncertainty.rank_nearest(points, draws, 6)
    is_nearest = cdist(truth, truth).argsort(axis=1)[:, 1] == neighbours[:, 0]
    is_within = (low <= distances) & (distances <= high)
    of_neighbours = np.take_along_axis(squareform(is_within), neighbours, axis=1)
    shares = [is_inside, is_within, probabilities[:, 0], is_nearest, of_neighbours, model.n_dimensions_ == 2]
    return [float(np.mean(share)) for share in shares]


if __name__ == "__main__":
    columns = ["Regions", "Distances", "Nearest, stated", "Nearest, true", "Distances to neighbours", "Two dimensions"]
    print_header("Simulated", "Study", *columns)
    for name in STUDIES:
        # A few people's regions all hold or all fail together, so they need more studies.
        n_seeds = N_SEEDS * (3 if STUDIES[name].n_people <= 5 and STUDIES[name].task is SLIDER else 1)
        print_row(name, *(f"{share:.1%}" for share in repeat(partial(cover_map, name), n_seeds).mean(axis=0)))
