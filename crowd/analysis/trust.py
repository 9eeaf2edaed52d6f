"""Whether a map can be believed: does it predict, would more answers help, and how firmly is each item placed."""

from dataclasses import replace
from typing import Any

import numpy as np

import embedding
from crowd.analysis.fitting import select_usable, summarise_data
from crowd.analysis.methods import METHODS, Dataset, Method, Report, describe_choice, estimate_interval, take_part
from crowd.analysis.outcomes import Outcome
from crowd.analysis.outlook import USEFUL_GAIN, forecast_gain
from crowd.analysis.parameters import name_map_method
from crowd.errors import Refusal
from crowd.models import Run

N_FOLDS = 5
MIN_QUERIES = 50
CURVE_SHARES = (0.125, 0.25, 0.5, 1.0)
N_RESAMPLES = 50
# Five dimensions are plain from far fewer rows than a large study has.
ROWS_PER_ITEM_FOR_DIMENSIONS = 300


def assess_trust(run: Run, snapshot: Dataset, report: Report) -> Outcome:
    method = METHODS[name_map_method(run.study)]
    data = select_usable(run, method, snapshot)
    groups = embedding.metrics.group_by_query(data.rows)
    if (n_queries := len(np.unique(groups[data.is_fair_test]))) < MIN_QUERIES:
        raise Refusal(
            f"There are too few answers to test a map: {n_queries} different queries, of {MIN_QUERIES} needed."
        )
    parameters = {"n_components": run.parameters["dimensions"], "random_state": run.seed}
    rng = np.random.default_rng(run.seed)
    curve, gain = _trace_learning(method, data, groups, parameters, rng, take_part(report, 0, 0.25))
    dimensions = _choose_dimensions(data, groups, rng, take_part(report, 0.25, 0.6))
    points = method.fit_quietly(data, parameters, lambda _: report(0.6)).embedding_
    regions, wobble = _resample(method, data, groups, points, parameters, rng, take_part(report, 0.6, 1))
    accuracy = curve[-1]["accuracy"]
    summary = summarise_data(snapshot, data) | {
        "map_method": method.title,
        "held_out": {"accuracy": accuracy, "n_queries": n_queries, "interval": estimate_interval(accuracy, n_queries)},
        "people": measure_agreement(data),
        "curve": curve,
        "gain": gain,
        "outlook": forecast_gain(method, data, parameters, run.seed, lambda _: report(1)),
        "dimensions": dimensions,
        "wobble": wobble,
    }
    return Outcome(summary, {"items": data.items, "maps": points[None], "regions": regions})


def measure_agreement(data: Dataset) -> dict[str, Any] | None:
    """How often two different people who answered the same query, and took a side, took the same side."""
    decided = data.select(data.is_decided)
    assert decided.annotators is not None
    query = decided.number_queries()
    pairs, agreeing = decided.count_pairs(query)
    own = decided.number_queries(decided.annotators)
    query_of_own = query[np.unique(own, return_index=True)[1]]
    own_pairs, own_agreeing = (np.bincount(query_of_own, counts) for counts in decided.count_pairs(own))
    is_shared = pairs > own_pairs
    if not is_shared.any():
        return None
    # Each query counts once. Pairs grow with the square, so a few easy queries that everyone got would decide.
    shares = (agreeing - own_agreeing)[is_shared] / (pairs - own_pairs)[is_shared]
    return {"agreement": float(shares.mean()), "n_queries": int(is_shared.sum())}


def _trace_learning(
    method: Method,
    data: Dataset,
    groups: np.ndarray,
    parameters: dict[str, Any],
    rng: np.random.Generator,
    report: Report,
) -> tuple[list[dict[str, float]], dict[str, Any]]:
    """Every answer is predicted once for each size of training set, by a map that saw no answer on its items."""
    ranks = rng.permutation(groups.max() + 1)[groups]
    folds, places = ranks % N_FOLDS, (ranks + 1) / (groups.max() + 1)
    weights = data.weights * data.is_fair_test
    curve, hits = [], np.full((len(CURVE_SHARES), len(groups)), 0.5)
    for step, share in enumerate(CURVE_SHARES):
        for fold in range(N_FOLDS):
            train, test = data.select((folds != fold) & (places <= share)), folds == fold
            if train.is_decided.any():
                done = (step * N_FOLDS + fold) / (len(CURVE_SHARES) * N_FOLDS)
                holds = method.fit_quietly(train, parameters, take_part(report, done, done)).predict_proba(
                    data.rows[test]
                )
                hits[step, test] = (np.sign(holds - 0.5) + 1) / 2
        accuracy, error = _average_by_query(hits[step], weights, groups)
        n_answers = round((places <= share).sum() * (N_FOLDS - 1) / N_FOLDS)
        curve.append({"n_answers": n_answers, "accuracy": accuracy, "standard_error": error})
    gain, error = _average_by_query(hits[-1] - hits[-2], weights, groups)
    verdict = (
        "rising" if gain > max(USEFUL_GAIN, 2 * error) else "flat" if gain + 2 * error < 4 * USEFUL_GAIN else "unclear"
    )
    return curve, {"gain": gain, "standard_error": error, "verdict": verdict}


def _average_by_query(values: np.ndarray, weights: np.ndarray, groups: np.ndarray) -> tuple[float, float]:
    mean = float(np.average(values, weights=weights))
    return mean, float(np.linalg.norm(np.bincount(groups, weights * (values - mean))) / weights.sum())


def _choose_dimensions(data: Dataset, groups: np.ndarray, rng: np.random.Generator, report: Report) -> dict[str, Any]:
    share = ROWS_PER_ITEM_FOR_DIMENSIONS * len(data.items) / len(groups)
    sample = data.select(rng.random(groups.max() + 1)[groups] < share).drop_unseen_items()
    sizes = range(1, min(5, len(sample.items) - 1) + 1)
    choice = embedding.selection.choose_dimensions(
        sample.rows, sample.confidence, sample.weights, candidates=sizes, callback=report, random_state=rng
    )
    return describe_choice(choice)


def _resample(
    method: Method,
    data: Dataset,
    groups: np.ndarray,
    points: np.ndarray,
    parameters: dict[str, Any],
    rng: np.random.Generator,
    report: Report,
) -> tuple[np.ndarray, float]:
    """Return each item's scatter around its place, and its typical size as a share of the map's.

    Each refit starts cold. From the map itself it would stay in the same valley, and make noise look firm.
    """
    n_groups, shifts = groups.max() + 1, []
    for number in range(N_RESAMPLES):
        times_drawn = np.bincount(rng.integers(n_groups, size=n_groups), minlength=n_groups)[groups]
        drawn = replace(data, weights=data.weights * times_drawn).select(times_drawn > 0)
        part = take_part(report, number / N_RESAMPLES, (number + 1) / N_RESAMPLES)
        refit = method.fit_quietly(drawn, parameters | {"random_state": rng}, part).embedding_
        # Equal sizes first: the best-fitting scale would shrink an unrelated map to a dot, which moves little.
        refit *= np.linalg.norm(points) / (np.linalg.norm(refit) + 1e-300)
        shifts.append(embedding.metrics.align(refit, points) - points)
    regions = np.einsum("ria,rib->iab", shifts, shifts) / N_RESAMPLES
    radius = np.sqrt((points**2).sum(axis=1).mean())
    return regions, float(np.median(np.sqrt(regions.trace(axis1=1, axis2=2))) / max(radius, 1e-300))
