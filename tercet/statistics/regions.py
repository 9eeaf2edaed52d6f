"""Confidence regions for the items of a map, by the bootstrap over annotators and queries.

Resampling annotators and resampling queries each include the noise of single answers. Doing both at once counts that
noise three times, and gives regions over half again too wide. So each is done alone, and their covariances are added
less the share that resampling single answers explains, as in a two-way cluster-robust variance.

A resample is fitted from a new random start. From the map itself, a fit would stay near it and make noise look firm.
Only where the first resamples show that both starts end in the same place do the others take that quicker way.
"""

from dataclasses import dataclass, replace

import numpy as np

import embedding
from tercet.answers import Answers, count_effective, cross
from tercet.methods import Method
from tercet.methods.base import EstimatorParameters
from tercet.progress import Progress, take_part

N_RESAMPLES = 40
# Single answers give only one share for all items, which needs fewer.
N_RESAMPLES_OF_ANSWERS = 15
# What all items together say about one item counts as much as this many more people.
BORROWED_FREEDOM = 6
# So many resamples must show that the start does not matter.
N_CHECKED = 5
# A map that resampling moves by more than this share of its radius often has optima that a few checks would miss.
MAX_FIRM_SHIFT = 0.15
# Two fits are the same if they differ by less than this share of their shift.
SAME_FIT = 0.1


@dataclass(frozen=True)
class Regions:
    # For each item, scaled so that the 95% ellipse of a normal distribution is its confidence region.
    covariances: np.ndarray
    # The typical item's standard error, as a share of the map's radius.
    relative_error: float
    samples_annotators: bool


def estimate_regions(
    method: Method, data: Answers, points: np.ndarray, parameters: EstimatorParameters, seed: int, progress: Progress
) -> Regions:
    rng = np.random.default_rng(seed)
    from_random = {**parameters, "random_state": rng}
    from_map = {**parameters, "random_state": seed, "init": points}

    def refit(drawn: Answers, start: EstimatorParameters, step: Progress) -> np.ndarray:
        return measure_shifts(method.fit_quietly(drawn, start, step).embedding_, points)

    def is_firm(drawn: Answers, shift: np.ndarray) -> bool:
        size = np.linalg.norm(shift)
        if size > MAX_FIRM_SHIFT * np.linalg.norm(points):
            return False
        return bool(np.linalg.norm(refit(drawn, from_map, lambda _: None) - shift) < SAME_FIT * size)

    def resample(clusters: np.ndarray, n_resamples: int, part: Progress) -> np.ndarray:
        n_clusters, shifts = clusters.max() + 1, []
        can_start_from_map = "init" in method.list_parameters()
        for number in range(n_resamples):
            times_drawn = np.bincount(rng.integers(n_clusters, size=n_clusters), minlength=n_clusters)[clusters]
            drawn = replace(data, weights=data.weights * times_drawn).select(times_drawn > 0)
            step = take_part(part, number / n_resamples, (number + 1) / n_resamples)
            if number < N_CHECKED:
                shifts.append(refit(drawn, from_random, step))
                can_start_from_map = can_start_from_map and is_firm(drawn, shifts[-1])
            else:
                shifts.append(refit(drawn, from_map if can_start_from_map else from_random, step))
        return np.einsum("ria,rib->iab", shifts, shifts) / n_resamples * n_clusters / (n_clusters - 1)

    sets, people = embedding.metrics.group_by_query(data.rows), data.number_sampled_annotators()
    covariances = resample(sets, N_RESAMPLES, take_part(progress, 0, 1 if people is None else 0.4))
    freedom: float = N_RESAMPLES
    if people is not None:
        by_people = resample(people, N_RESAMPLES, take_part(progress, 0.4, 0.8))
        of_people = count_effective(people, data.weights) - 1
        covariances += _moderate(by_people, of_people, covariances)
        shared = resample(cross(people, sets), N_RESAMPLES_OF_ANSWERS, take_part(progress, 0.8, 1))
        covariances *= 1 - min(0.5, np.median(_add_variances(shared) / (_add_variances(covariances) + 1e-300)))
        freedom = min(freedom, of_people + BORROWED_FREEDOM)
    radius = np.sqrt((points**2).sum(axis=1).mean())
    error = float(np.median(np.sqrt(_add_variances(covariances))) / max(radius, 1e-300))
    return Regions(covariances * _widen(freedom, min(2, points.shape[1])), error, people is not None)


def measure_shifts(other: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Equal sizes first: the best-fitting scale would shrink an unrelated map to a dot, which moves little."""
    resized = other * np.linalg.norm(points) / (np.linalg.norm(other) + 1e-300)
    return embedding.metrics.align(resized, points) - points


def _add_variances(covariances: np.ndarray) -> np.ndarray:
    return covariances.trace(axis1=1, axis2=2)


def _moderate(by_people: np.ndarray, freedom: float, by_queries: np.ndarray) -> np.ndarray:
    """A few people give an item a rough covariance. Shrink it towards what the other items lead one to expect."""
    usual_ratio = np.mean(_add_variances(by_people) / (_add_variances(by_queries) + 1e-300))
    return (freedom * by_people + BORROWED_FREEDOM * usual_ratio * by_queries) / (freedom + BORROWED_FREEDOM)


def _widen(freedom: float, n_axes: int) -> float:
    """A covariance that is itself estimated needs Hotelling's quantile in place of the chi-squared one."""
    from scipy.special import chdtri, fdtri

    remaining = freedom - n_axes + 1
    return float(n_axes * freedom / remaining * fdtri(n_axes, remaining, 0.95) / chdtri(n_axes, 0.05))
