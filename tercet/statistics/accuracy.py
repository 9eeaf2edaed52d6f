"""The accuracy of predictions, its interval, and what may be concluded from it."""

from dataclasses import replace
from typing import Literal

import msgspec
import numpy as np

from tercet.answers import Answers, count_effective, cross

# Careful people's answers give a map that predicts well from about half as many.
AMPLE_QUERIES_PER_ITEM = 10
# So do the answers of a crowd in which every other one is a guess.
AMPLE_ANSWERS_PER_ITEM = 30
# An interval that reaches this far from chance towards 1 is too wide to show that a map is useless.
USEFUL_MARGIN = 0.3


class Accuracy(msgspec.Struct, frozen=True, kw_only=True):
    accuracy: float
    chance: float
    n_queries: int
    # At 95%, over other queries and, if `samples_annotators`, other people.
    interval: list[float]
    samples_annotators: bool
    verdict: Literal["above_chance", "chance", "too_early"]


def is_ample(data: Answers, n_unknowns: float) -> bool:
    """A map of few queries predicts nothing however good the answers are, so its failure is no evidence."""
    return (
        data.weigh_queries() >= AMPLE_QUERIES_PER_ITEM * n_unknowns
        and data.task.worth * data.total_judgements >= AMPLE_ANSWERS_PER_ITEM * n_unknowns
    )


def describe_accuracy(test: Answers, hits: np.ndarray, *, had_ample: bool, in_folds: bool = False) -> Accuracy:
    """`had_ample` says whether the predicting map was fitted to ample answers."""
    chance = test.task.chance
    interval = estimate_clustered_interval(test, hits)
    # The verdict is about these answers, so it does not wait for enough people to speak for others.
    anonymous = replace(test, annotators=None)
    low, high = estimate_clustered_interval(anonymous, hits)
    if in_folds:
        # In cross-validation two answers help to predict each other. Near chance, that can double the variance.
        wider = estimate_clustered_interval(anonymous, hits, inflation=2)
        if wider[0] <= chance:
            low, high = wider
            interval = [min(low, interval[0]), max(high, interval[1])]
    is_chance = had_ample and high < chance + USEFUL_MARGIN * (1 - chance)
    return Accuracy(
        accuracy=float(np.average(hits, weights=test.weights)),
        chance=chance,
        n_queries=test.count_queries(),
        interval=interval,
        samples_annotators=test.number_sampled_annotators() is not None,
        verdict="above_chance" if low > chance else "chance" if is_chance else "too_early",
    )


def estimate_clustered_interval(
    test: Answers, hits: np.ndarray, inflation: float = 1, items: np.ndarray | None = None
) -> list[float]:
    """A 95% interval for the mean hit, over new queries and, where there are enough, new annotators.

    It is Wilson's interval, at the sample size that gives the two-way cluster-robust variance. `items` says which
    item each answer is a test of, for an interval over new items.
    """
    from scipy.special import stdtrit

    accuracy = float(np.clip(np.average(hits, weights=test.weights), 0, 1))
    variance, freedom, n_sets = estimate_clustered_variance(test, hits, items)
    size = accuracy * (1 - accuracy) / variance if variance > 1e-12 and 0 < accuracy < 1 else n_sets
    # Rounded, so that the order of the rows cannot change it.
    return [round(end, 9) for end in estimate_interval(accuracy, size / inflation, stdtrit(freedom, 0.975))]


def estimate_clustered_variance(
    test: Answers, values: np.ndarray, items: np.ndarray | None = None
) -> tuple[float, float, int]:
    """The variance of the mean value, its degrees of freedom, and the number of sets of three items, or of `items`."""
    # Answers on the same three items are not independent, whichever of them is the target.
    sets = test.number_sets() if items is None else np.unique(items, return_inverse=True)[1]
    people = test.number_sampled_annotators()
    variance, n_clusters = estimate_variance(values, test.weights, sets), count_effective(sets, test.weights)
    if people is not None:
        by_people, by_both = (estimate_variance(values, test.weights, ids) for ids in (people, cross(people, sets)))
        variance = max(variance + by_people - by_both, variance, by_people)
        n_clusters = min(n_clusters, count_effective(people, test.weights))
    return variance, max(n_clusters - 1, 1), int(sets.max()) + 1


def estimate_variance(values: np.ndarray, weights: np.ndarray, clusters: np.ndarray) -> float:
    """The variance of a weighted mean, where only the clusters are independent."""
    residuals = np.bincount(clusters, weights * (values - np.average(values, weights=weights))) / weights.sum()
    return float(residuals @ residuals) * len(residuals) / max(len(residuals) - 1, 1)


def estimate_interval(share: float, n: float, quantile: float = 1.96) -> list[float]:
    """Wilson's interval for n independent trials, by default at 95%."""
    widening = quantile**2 / n
    half = (widening * (share * (1 - share) + widening / 4)) ** 0.5
    return [float((share + widening / 2 + side * half) / (1 + widening)) for side in (-1, 1)]
