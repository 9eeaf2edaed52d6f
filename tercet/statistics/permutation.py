"""Do groups of people see the items differently, or is one only noisier? Two tests that permute whole people.

The first asks whether the people of a group agree in their departures from the common map more than others do. More
guessing must not look like that, which takes two steps:

- No map is exact, and careful people all depart from it alike, while guessers do not. The part of the departures that
  everyone shares, in proportion to their care, is taken out first.
- Noisy people's departures are larger, so the groups are not exchangeable even then. Each permutation's statistic is
  therefore divided by its own standard error.

The test takes the largest of the three ways of summing departures, each in standard deviations of its permutations.
The second test asks whether the common map predicts some groups better than others, by Welch's statistic.
"""

from dataclasses import dataclass
from math import lgamma, log

import numpy as np

from tercet.answers import Answers, cross
from tercet.progress import Progress
from tercet.statistics.departures import HeldOutMaps, measure_departures

N_PERMUTATIONS = 1_999
# With fewer ways to deal out the people, no result could reach p < 0.05.
MIN_SPLITS = 30
# A permutation's time grows with the square of the cells. More people are pooled into teams, which are permuted whole.
MAX_CELLS = 200
VALUES_PER_PART = 1_000_000
# Of the test applied to the queries instead of the answers.
DIFFERENT_QUERIES = 0.001
SECONDS_PER_PAIR_OF_CELLS = 8e-6


@dataclass(frozen=True)
class PermutationTest:
    p_value: float
    # The observed statistic, and then that of each permutation.
    statistics: np.ndarray
    # The share of each group's answers that the common map predicts, and the p-value of their differences.
    accuracies: np.ndarray
    noise_p_value: float
    # If so, people are not exchangeable even where they see the items alike.
    has_different_queries: bool
    n_in_several_groups: int
    are_in_teams: bool


def estimate_permutation_cost(n_people: int) -> float:
    return SECONDS_PER_PAIR_OF_CELLS * min(n_people, MAX_CELLS) ** 2


def permute_people(test: Answers, held_out: HeldOutMaps, seed: int, progress: Progress) -> PermutationTest | None:
    """`test` has no ties, and its groups are in `conditions`. Too few people give None."""
    assert test.annotators is not None
    assert test.conditions is not None
    groups, rng = test.conditions, np.random.default_rng(seed)
    people = np.unique(test.annotators, return_inverse=True)[1]
    homes = _find_homes(people, groups)
    teams = _form_teams(homes, MAX_CELLS // (groups.max() + 1), rng)[people]
    cells = cross(teams, groups)
    first = np.unique(cells, return_index=True)[1]
    labels, owners = groups[first], teams[first]
    # Someone in several groups swaps their own cells. All others swap with each other.
    blocks = np.where(np.bincount(owners)[owners] > 1, owners + 1, 0)
    if _log_count_splits(labels, blocks) < log(MIN_SPLITS):
        return None
    dealt = _deal(labels, blocks, rng)

    departures = measure_departures(test, groups, cells, held_out, progress)
    sizes, are_strangers = departures.sizes, owners[:, None] != owners
    scores = _score_agreement(departures.products, departures.squares, departures.care, sizes, are_strangers, dealt)
    # If everyone repeats their answers exactly, the permutations differ only by rounding, which must not be ranked.
    spreads = scores.std(axis=0)
    scores = np.divide(scores - scores.mean(axis=0), spreads, out=np.zeros_like(scores), where=spreads > 1e-9)
    asked = departures.query_products[None]
    of_queries = _score_agreement(asked, sizes[None], np.ones(len(sizes)), sizes, are_strangers, dealt)
    return PermutationTest(
        p_value=_rank(scores.max(axis=1)),
        statistics=scores.max(axis=1),
        accuracies=np.bincount(labels, departures.hits) / np.bincount(labels, sizes),
        noise_p_value=_rank(_compare_means(departures.hits, sizes, dealt)),
        has_different_queries=_rank(of_queries[:, 0]) <= DIFFERENT_QUERIES,
        n_in_several_groups=int((homes < 0).sum()),
        are_in_teams=bool(teams.max() < people.max()),
    )


def _rank(statistics: np.ndarray) -> float:
    return float(np.mean(statistics >= statistics[0] - 1e-7))


def _find_homes(people: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Each person's group, or -1 if they are in several."""
    homes = np.empty(people.max() + 1, dtype=int)
    homes[people] = groups
    homes[people[homes[people] != groups]] = -1
    return homes


def _form_teams(homes: np.ndarray, most: int, rng: np.random.Generator) -> np.ndarray:
    """Number each person's team. A home has `most` teams at most, so in a small group everyone is alone."""
    turns = np.empty(len(homes), dtype=int)
    for home in np.unique(homes):
        turns[homes == home] = rng.permutation((homes == home).sum()) % most
    return cross(homes + 1, turns)


def _log_count_splits(labels: np.ndarray, blocks: np.ndarray) -> float:
    """Swapping two groups' names gives the same statistic, so it counts as no new split."""
    singles, own = np.bincount(labels[blocks == 0]), np.bincount(blocks)[1:]
    ways = lgamma(singles.sum() + 1) - sum(lgamma(n + 1) for n in singles) + sum(lgamma(n + 1) for n in own)
    return ways - lgamma(labels.max() + 2)


def _deal(labels: np.ndarray, blocks: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return who is in which group, of shape (1 + N_PERMUTATIONS, n_cells, n_groups). The true groups come first."""
    keys = blocks + rng.random((N_PERMUTATIONS, len(labels)))
    dealt = np.empty(keys.shape, dtype=int)
    dealt[:, blocks.argsort(kind="stable")] = labels[keys.argsort(axis=1)]
    return np.vstack([labels, dealt])[:, :, None] == np.arange(labels.max() + 1)


def _score_agreement(
    products: np.ndarray,
    squares: np.ndarray,
    care: np.ndarray,
    sizes: np.ndarray,
    are_strangers: np.ndarray,
    dealt: np.ndarray,
) -> np.ndarray:
    """For each permutation and way, the products within the groups, summed and divided by their standard error."""
    roots = np.sqrt(sizes)
    loadings = care * roots / (np.linalg.norm(care * roots) + 1e-12)
    centred = np.array([_centre(way / np.outer(roots, roots), loadings, are_strangers).ravel() for way in products]).T
    # The variance of two cells' product, up to a factor. Its own square would also count their agreement as noise.
    variances = np.array([(are_strangers * np.outer(way, way)).ravel() for way in squares / sizes]).T
    scores = []
    n_at_once = max(1, VALUES_PER_PART // len(centred))
    for start in range(0, len(dealt), n_at_once):
        members = dealt[start : start + n_at_once] * roots[:, None]
        members /= np.linalg.norm(members, axis=1, keepdims=True)
        # This leaves the sum as it is, and allows for the centring in its standard error.
        contrasts = members - loadings[:, None] * (loadings @ members)[:, None]
        weights = (contrasts @ contrasts.transpose(0, 2, 1)).reshape(len(members), -1)
        scores.append(weights @ centred / np.sqrt(weights**2 @ variances + 1e-12))
    return np.concatenate(scores)


def _centre(products: np.ndarray, loadings: np.ndarray, are_strangers: np.ndarray) -> np.ndarray:
    """Take out of the products between different people what one shared departure explains, by least squares.

    If cell i departs by loadings[i] times a shared vector plus noise, its product with cell j is
    loadings[i] * b[j] + b[i] * loadings[j] for some b, plus a product of the two noises, whose mean is 0.
    """
    normal_matrix = np.diag(are_strangers @ loadings**2) + are_strangers * np.outer(loadings, loadings)
    b = np.linalg.lstsq(normal_matrix, (are_strangers * products) @ loadings)[0]
    return are_strangers * (products - np.outer(loadings, b) - np.outer(b, loadings))


def _compare_means(hits: np.ndarray, sizes: np.ndarray, dealt: np.ndarray) -> np.ndarray:
    """For each permutation, the groups' squared distances from their common accuracy, in their standard errors."""
    hits, sizes = dealt * hits[:, None], dealt * sizes[:, None]
    n_cells, totals = dealt.sum(axis=1), sizes.sum(axis=1)
    means = hits.sum(axis=1) / totals
    squares = ((hits - means[:, None] * sizes) ** 2).sum(axis=1)
    precisions = totals**2 * (n_cells - 1) / n_cells / (squares + 1e-6)
    common = np.average(means, axis=1, weights=precisions, keepdims=True)
    return (precisions * (means - common) ** 2).sum(axis=1)
