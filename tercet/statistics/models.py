"""How well models predict people's answers. No map is fitted, so the models get no help from the answers."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np
from scipy.special import stdtr, stdtrit

import embedding
from tercet.answers import Answers
from tercet.item_models import AUTO, MIN_EMBEDDING_COLUMNS, ItemModel, choose_similarity
from tercet.statistics.accuracy import estimate_clustered_interval, estimate_clustered_variance
from tercet.statistics.ceiling import estimate_ceiling
from tercet.statistics.pairs import correlate_ranks, locate_pair, number_pairs, rate_pairs

N_DISAGREEMENTS = 20
# In sets of three items. With fewer, a difference has no usable standard error.
MIN_QUERIES = 10
# Another measure must lead the usual one by this many standard errors, and by this much accuracy.
CLEAR_LEAD, LEAST_GAIN = 2, 0.01


def score_models(answers: Answers, models: Mapping[str, ItemModel]) -> dict[str, Any]:
    """The models' rows are those of `answers.items`."""
    pairs, numbers = number_pairs(answers)
    human, totals = rate_pairs(answers, numbers, len(pairs))
    test, numbers = answers.select(answers.is_decided), numbers[answers.is_decided]
    ceiling, scores, hits = estimate_ceiling(test), {}, {}
    for name, given in models.items():
        model, is_from_answers = _settle_measure(test, given, pairs, numbers)
        similarities = model.measure(*pairs.T)
        hits[name], picks, margins = _predict(test, similarities[numbers])
        scores[name] = model.describe() | _describe_hits(test, hits[name])
        scores[name] |= {
            "is_measure_from_answers": is_from_answers,
            "rank_correlation": correlate_ranks(similarities, human),
            "undecided_share": float(np.mean(margins == 0)),
            "on_ceiling_answers": ceiling and _describe_hits(test.select(ceiling.is_covered), hits[name][ceiling[0]]),
            "disagreements": list(_find_disagreements(test, picks, margins)),
        }
    return {
        "models": scores,
        "ceiling": ceiling and [ceiling.low, ceiling.high],
        "differences": _compare_pairs(test, hits),
        "chance": test.task.chance,
        "tested": _describe_answers(test),
        "ceiling_answers": ceiling and _describe_answers(test.select(ceiling.is_covered)),
        "pairs": {"n_pairs": int((totals > 0).sum()), "median_answers": float(np.median(totals[totals > 0]))},
    }


def _settle_measure(test: Answers, model: ItemModel, pairs: np.ndarray, numbers: np.ndarray) -> tuple[ItemModel, bool]:
    """Replace AUTO by the measure that suits the table, and say whether the answers overruled it.

    A narrow table does not show whether its columns share a unit. Taking the best measure would flatter the score, so
    another is used only if two halves of the queries each clearly favour it: either half could then have chosen it
    for the other.
    """
    if model.similarity != AUTO:
        return model, False
    usual = replace(model, similarity=choose_similarity(model.values))
    if model.values.shape[1] >= MIN_EMBEDDING_COLUMNS or test.count_queries() < 4 * MIN_QUERIES:
        return usual, False
    hits = {
        measure: _predict(test, replace(model, similarity=measure).measure(*pairs.T)[numbers])[0]
        for measure in ("euclidean", "standardised", "cosine")
    }
    gains = {measure: found - hits[usual.similarity] for measure, found in hits.items()}
    is_first = embedding.metrics.split_by_query(test.rows, 0.5, 0)
    leads = [
        {measure: _measure_clear_lead(test.select(half), gain[half]) for measure, gain in gains.items()}
        for half in (is_first, ~is_first)
    ]
    favoured = [measure for measure in gains if all(lead[measure] for lead in leads)]
    if not favoured:
        return usual, False
    return replace(model, similarity=max(favoured, key=leads[0].__getitem__)), True


def _measure_clear_lead(test: Answers, gains: np.ndarray) -> float:
    """The mean gain, or 0 if it is small or may be chance."""
    mean = float(np.average(gains, weights=test.weights))
    if mean < LEAST_GAIN:
        return 0
    variance, _, n_sets = estimate_clustered_variance(test, gains)
    return mean if n_sets >= MIN_QUERIES and mean > CLEAR_LEAD * variance**0.5 else 0


def _describe_answers(test: Answers) -> dict[str, Any]:
    return {
        "n_answers": test.total_judgements,
        "n_queries": test.count_queries(),
        "samples_annotators": test.number_sampled_annotators() is not None,
    }


def _describe_hits(test: Answers, hits: np.ndarray) -> dict[str, Any]:
    accuracy = round(float(np.average(hits, weights=test.weights)), 12)
    return {"accuracy": accuracy, "interval": estimate_clustered_interval(test, hits)}


def _predict(test: Answers, similarities: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """From each answer's three similarities: the hits, the item that the model picks, and by how much."""
    task = test.task
    options = np.array(task.options)
    orders = task.order_by_role(np.tile(np.arange(3), (len(options), 1)), options)
    # An answer is as well supported as the least clear of its triplets.
    support = np.column_stack(
        [
            np.min(
                [
                    similarities[:, locate_pair(target, closer)] - similarities[:, locate_pair(target, farther)]
                    for target, closer, farther in order[np.array(task.implied)]
                ],
                axis=0,
            )
            for order in orders
        ]
    )
    is_best = support == support.max(axis=1, keepdims=True)
    picks = test.rows[np.arange(len(test)), options[support.argmax(axis=1)]]
    return is_best[:, task.options.index(task.chosen)] / is_best.sum(axis=1), picks, support.max(axis=1)


def _find_disagreements(test: Answers, picks: np.ndarray, margins: np.ndarray) -> Iterator[dict[str, Any]]:
    """By how far people's favourite leads the model's pick, and then by how sure the model is."""
    queries, asked, chosen = test.number_queries(), test.task.list_queries(test.rows), test.rows[:, test.task.chosen]
    first = np.unique(queries, return_index=True)[1]
    cells, sureness = 3 * queries + (asked == chosen[:, None]).argmax(axis=1), np.nan_to_num(test.confidence, nan=1)
    votes, support = (
        np.bincount(cells, weights, 3 * len(first)).reshape(-1, 3)
        for weights in (test.weights, test.weights * (2 * sureness - 1))
    )
    asked, margins, every = asked[first], margins[first], np.arange(len(first))
    of_people, of_model = support.argmax(axis=1), (asked == picks[first, None]).argmax(axis=1)
    leads = (support[every, of_people] - support[every, of_model]).round(9) * (margins > 0)
    for query in np.lexsort((-margins, -leads))[: min(N_DISAGREEMENTS, int((leads > 0).sum()))]:
        yield {
            "items": test.items[asked[query]].tolist(),
            "people": int(of_people[query]),
            "model": int(of_model[query]),
            "votes": votes[query].tolist(),
        }


def _compare_pairs(test: Answers, hits: Mapping[str, np.ndarray]) -> list[dict[str, Any]]:
    """Each pair of models on the same answers, with the better one first and Holm's correction."""
    ranked = sorted(hits, key=lambda name: -np.average(hits[name], weights=test.weights))
    found: list[dict[str, Any]] = []
    for better, worse in combinations(ranked, 2):
        gains = hits[better] - hits[worse]
        mean = float(np.average(gains, weights=test.weights))
        variance, freedom, n_sets = estimate_clustered_variance(test, gains)
        if n_sets < MIN_QUERIES:
            return []
        half = float(stdtrit(freedom, 0.975) * variance**0.5)
        p_value = float(2 * stdtr(freedom, -abs(mean) / variance**0.5)) if variance else float(mean == 0)
        found.append(
            {"models": [better, worse], "difference": mean, "interval": [mean - half, mean + half], "p_value": p_value}
        )
    adjusted = 0.0
    for rank, one in enumerate(sorted(found, key=lambda one: one["p_value"])):
        one["p_value"] = adjusted = min(1.0, max(adjusted, (len(found) - rank) * one["p_value"]))
    return found
