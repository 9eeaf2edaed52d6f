"""What other annotators would change.

The posterior takes the answers to be independent. Where people differ, their answers pull on the map in directions of
their own, and further than shuffled answers do. That excess of the cluster-robust (sandwich) covariance is added.
"""

import numpy as np
from scipy.special import fdtri, ndtri

from embedding._bayesian.curvature import Curvature
from embedding._bayesian.model import Model, State
from embedding._bayesian.responses import Responses
from embedding._types import Floats, Integers

# Fewer people cannot show how much people differ. It is an effective number, which three reach if they share the work.
MIN_SAMPLE_OF_ANNOTATORS = 2.5
# With fewer, Student's quantile would be far too large.
_FEWEST_FOLLOWED = 3
# More people than this are dealt into as many groups.
_MAX_GROUPS = 16
_N_SHUFFLES = 3
# What all items together say about one item counts as much as this many more people.
_BORROWED_FREEDOM = 6
# A direction in which people differ by less than this share of the noise is not worth solving for.
_LEAST_EXCESS = 0.05
# The shifts hold the annotators' weights and the kernel still, but those follow the map and move it further. These
# factors on the variance were set by simulation: for what all directions have in common, and for what stands out.
_COMMON_FEEDBACK, _PEAK_FEEDBACK = 1.2, 3


def count_effective(totals: np.ndarray) -> float:
    """Kish's effective number of clusters, which is lower the more their weights differ."""
    return float(totals.sum() ** 2 / (totals @ totals))


def is_sample(responses: Responses) -> bool:
    """Whether the annotators are enough to stand for other people."""
    totals = np.bincount(responses.annotators, responses.weights)
    return bool(len(totals)) and count_effective(totals) >= MIN_SAMPLE_OF_ANNOTATORS


def find_clusters(responses: Responses) -> Responses | None:
    """Return the responses with their clusters as the annotators. For too few people, those are any arrangements."""
    if is_sample(responses):
        return responses
    if not responses.is_arranged or responses.units is None:
        return None
    by_screen = responses._replace(annotators=responses.units)
    return by_screen if is_sample(by_screen) else None


def measure_redundancy(responses: Responses) -> float:
    """The design effect where there are too few clusters to measure it.

    The n (n - 1) / 2 distances in an arrangement come from only 2 n coordinates.
    """
    if not responses.is_arranged or responses.units is None:
        return 1
    n_pairs = np.bincount(responses.units)[responses.units].mean()
    return max(1, (2 * float(n_pairs)) ** 0.5 / 4)


def allow_for_people(
    model: Model, state: State, responses: Responses, deviations: Floats, rng: np.random.Generator
) -> Floats:
    """Return the draws' deviations from their mean, widened. `state` is one of those draws."""
    # People are dealt out by their weight, so the groups are of about one size.
    ranks = np.argsort(np.argsort(-np.bincount(responses.annotators, responses.weights), kind="stable"))
    groups = (ranks % _MAX_GROUPS)[responses.annotators]
    curvature = Curvature(model, state)
    shifts = _find_shifts(curvature, groups, rng)
    sizes = np.square(shifts).sum(axis=(1, 2))
    if not sizes.any() or not deviations.any():
        return deviations
    # Where a few people differ much, the map follows some of them more, and so rests on fewer than answered.
    n_answering = count_effective(np.bincount(groups, responses.weights))
    n_followed = count_effective(curvature.add_information(groups))
    freedom = min(n_answering, max(n_followed, _FEWEST_FOLLOWED)) - 1
    # If people differ in many ways, a few of them show only some. So a part of what is common to all directions is
    # spread over the items as the posterior's own variance is.
    common = np.minimum(sizes, np.median(sizes))
    borrowed = _COMMON_FEEDBACK * common * _BORROWED_FREEDOM / (freedom + _BORROWED_FREEDOM)
    # A variance that is itself estimated needs Student's quantile in place of the normal one.
    allowance = fdtri(1, freedom, 0.95) / ndtri(0.975) ** 2
    kept = _PEAK_FEEDBACK * (sizes - common) + _COMMON_FEEDBACK * common - borrowed
    own = np.sqrt(allowance * kept / np.maximum(sizes, 1e-30))
    spread = np.sqrt(1 + allowance * borrowed.sum() / np.square(deviations).sum(axis=(1, 2)).mean())
    mixed = np.tensordot(own * rng.standard_normal((len(deviations), len(shifts))), shifts, 1)
    return (spread * deviations + mixed).astype(np.float32)


def _find_shifts(curvature: Curvature, groups: Integers, rng: np.random.Generator) -> Floats:
    """Return shifts of the map whose outer products add up to the covariance that other people would add."""

    def list_pulls(of_answers: Integers) -> Floats:
        pulls = np.array([curvature.pull(of_answers == group).ravel() for group in range(groups.max() + 1)], float)
        information = curvature.add_information(of_answers)
        shares = (information / information.sum())[:, None]
        # The map was fitted to each group too, which hides a part of its pull, as the jackknife shows.
        return (pulls - shares * pulls.sum(axis=0)) / (1 - shares.clip(max=0.6))

    def measure_overlap(pulls: Floats) -> Floats:
        return pulls / curvature.diagonal.mean(axis=1).repeat(curvature.diagonal.shape[1]) @ pulls.T

    pulls = list_pulls(groups)
    strengths, directions = np.linalg.eigh(measure_overlap(pulls))
    shuffled = [measure_overlap(list_pulls(rng.permutation(groups))) for _ in range(_N_SHUFFLES)]
    by_chance = np.linalg.eigvalsh(shuffled).mean(axis=0)
    # The first direction is the groups' sum, which is 0.
    excess = 1 - by_chance[1:] / np.maximum(strengths[1:], 1e-30)
    shifts = np.zeros((len(excess), *curvature.diagonal.shape))
    # Groups that the map ignores have no pull, and their excess is a ratio of rounding errors.
    has_pull = strengths[1:] > 1e-12 * strengths[-1]
    for number in np.flatnonzero(has_pull & (excess > _LEAST_EXCESS)):
        pull = excess[number] ** 0.5 * directions[:, 1 + number] @ pulls
        shifts[number] = curvature.solve(pull.reshape(shifts.shape[1:]))
    return shifts
