"""How well models predict people's answers. No map is fitted, so the models get no help from the answers."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import combinations
from math import comb
from typing import NamedTuple

import msgspec
import numpy as np

import embedding
from tercet.answers import Answers
from tercet.item_models import AUTO, MIN_EMBEDDING_COLUMNS, SQUARE, ItemModel, choose_similarity
from tercet.progress import Progress, divide_progress
from tercet.statistics.accuracy import estimate_clustered_interval, estimate_clustered_variance
from tercet.statistics.ceiling import estimate_ceiling
from tercet.statistics.pairs import correlate_ranks, locate_pair, number_pairs, rate_pairs

N_DISAGREEMENTS = 20
# In sets of three items. With fewer, a difference has no usable standard error.
MIN_QUERIES = 10
# Another measure must lead the usual one by this many standard errors, and by this much accuracy.
CLEAR_LEAD, LEAST_GAIN = 2, 0.01
MAX_LISTED_COLUMNS = 30


class AnswerCount(msgspec.Struct, frozen=True, kw_only=True):
    n_answers: int
    n_queries: int
    # Whether the annotators are enough for the intervals to speak for other people.
    samples_annotators: bool


class PairCount(msgspec.Struct, frozen=True):
    n_pairs: int
    median_answers: float


class Score(msgspec.Struct, frozen=True, kw_only=True):
    accuracy: float
    interval: list[float]


class Disagreement(msgspec.Struct, frozen=True, kw_only=True):
    """A query on which a model goes against most people. `people` and `model` are their picks among `items`."""

    items: list[str]
    people: int
    model: int
    # For each item.
    votes: list[float]


class ModelScore(Score, frozen=True, kw_only=True):
    # As in `ItemModel`. A square table has no columns.
    similarity: str
    source: str
    network: str
    notes: list[str]
    n_columns: int | None
    columns: list[str]
    is_measure_from_answers: bool

    rank_correlation: float | None
    undecided_share: float
    on_ceiling_answers: Score | None
    disagreements: list[Disagreement]
    missing_items: list[str] = []


class Difference(msgspec.Struct, frozen=True, kw_only=True):
    # The better one first.
    models: list[str]
    difference: float
    interval: list[float]
    p_value: float


class Scores(NamedTuple):
    models: dict[str, ModelScore]
    differences: list[Difference]
    tested: AnswerCount
    ceiling: list[float] | None
    ceiling_answers: AnswerCount | None
    pairs: PairCount


def score_models(answers: Answers, models: Mapping[str, ItemModel], progress: Progress = lambda _: None) -> Scores:
    """The models' rows are those of `answers.items`."""
    # In units of one pass over the answers.
    costs = [2, *[4] * len(models), comb(len(models), 2)]
    _, *scoring, comparing = divide_progress(progress, costs)
    pairs, numbers = number_pairs(answers)
    human, totals = rate_pairs(answers, numbers, len(pairs))
    test, numbers = answers.select(answers.is_decided), numbers[answers.is_decided]
    ceiling = estimate_ceiling(test)
    covered = test.select(ceiling.is_covered) if ceiling else test
    scores, hits = {}, {}
    for (name, given), step in zip(models.items(), scoring, strict=True):
        step(0)
        model, is_from_answers = _settle_measure(test, given, pairs, numbers)
        similarities = model.measure(*pairs.T)
        hits[name], picks, margins = _predict(test, similarities[numbers])
        step(0.4)
        is_square = model.similarity in SQUARE
        scores[name] = ModelScore(
            **msgspec.structs.asdict(_score_hits(test, hits[name])),
            similarity=model.similarity,
            source=model.source,
            network=model.network,
            notes=list(model.notes),
            n_columns=None if is_square else model.values.shape[1],
            columns=[] if is_square else list(model.columns[:MAX_LISTED_COLUMNS]),
            is_measure_from_answers=is_from_answers,
            rank_correlation=correlate_ranks(similarities, human),
            undecided_share=float(np.mean(margins == 0)),
            on_ceiling_answers=_score_hits(covered, hits[name][ceiling.is_covered]) if ceiling else None,
            disagreements=list(_find_disagreements(test, picks, margins)),
        )
        step(1)
    return Scores(
        models=scores,
        differences=_compare_pairs(test, hits, comparing),
        tested=_count_answers(test),
        ceiling=[ceiling.low, ceiling.high] if ceiling else None,
        ceiling_answers=_count_answers(covered) if ceiling else None,
        pairs=PairCount(int((totals > 0).sum()), float(np.median(totals[totals > 0]))),
    )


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


def _count_answers(test: Answers) -> AnswerCount:
    return AnswerCount(
        n_answers=test.total_judgements,
        n_queries=test.count_queries(),
        samples_annotators=test.number_sampled_annotators() is not None,
    )


def _score_hits(test: Answers, hits: np.ndarray) -> Score:
    accuracy = round(float(np.average(hits, weights=test.weights)), 12)
    return Score(accuracy=accuracy, interval=estimate_clustered_interval(test, hits))


def _predict(test: Answers, similarities: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """From the similarities of each answer's pairs: the hits, the item that the model picks, and by how much."""
    task, orders = test.task, test.task.alternatives
    # An answer is as well supported as the least clear of its triplets.
    support = np.full((len(test), len(orders)), np.inf)
    for number, order in enumerate(orders):
        for target, closer, farther in order[np.array(task.implied)]:
            margins = similarities[:, locate_pair(target, closer)] - similarities[:, locate_pair(target, farther)]
            support[:, number] = np.minimum(support[:, number], margins)
    is_best = support == support.max(axis=1, keepdims=True)
    picks = test.rows[np.arange(len(test)), orders[support.argmax(axis=1), task.chosen]]
    return is_best[:, 0] / is_best.sum(axis=1), picks, support.max(axis=1)


def _find_disagreements(test: Answers, picks: np.ndarray, margins: np.ndarray) -> Iterator[Disagreement]:
    """By how far people's favourite leads the model's pick, and then by how sure the model is."""
    queries, asked, width = test.number_queries(), test.task.list_queries(test.rows), test.task.n_items
    first = np.unique(queries, return_index=True)[1]
    cells = width * queries + (asked == test.rows[:, [test.task.chosen]]).argmax(axis=1)
    sureness = 2 * np.nan_to_num(test.confidence, nan=1) - 1
    votes = np.bincount(cells, test.weights, width * len(first)).reshape(-1, width)
    support = np.bincount(cells, test.weights * sureness, width * len(first)).reshape(-1, width)

    asked, margins, every = asked[first], margins[first], np.arange(len(first))
    of_people = support.argmax(axis=1)
    of_model = (asked == picks[first, None]).argmax(axis=1)
    leads = (support[every, of_people] - support[every, of_model]).round(9) * (margins > 0)
    for query in np.lexsort((-margins, -leads))[: min(N_DISAGREEMENTS, int((leads > 0).sum()))]:
        yield Disagreement(
            items=test.items[asked[query]].tolist(),
            people=int(of_people[query]),
            model=int(of_model[query]),
            votes=votes[query].tolist(),
        )


def _compare_pairs(test: Answers, hits: Mapping[str, np.ndarray], progress: Progress) -> list[Difference]:
    """Each pair of models on the same answers, with the better one first and Holm's correction."""
    from scipy.special import stdtr, stdtrit

    ranked = sorted(hits, key=lambda name: -np.average(hits[name], weights=test.weights))
    found: list[Difference] = []
    for better, worse in combinations(ranked, 2):
        gains = hits[better] - hits[worse]
        mean = float(np.average(gains, weights=test.weights))
        variance, freedom, n_sets = estimate_clustered_variance(test, gains)
        if n_sets < MIN_QUERIES:
            return []
        half = float(stdtrit(freedom, 0.975) * variance**0.5)
        p_value = float(2 * stdtr(freedom, -abs(mean) / variance**0.5)) if variance else float(mean == 0)
        interval = [mean - half, mean + half]
        found.append(Difference(models=[better, worse], difference=mean, interval=interval, p_value=p_value))
        progress(len(found) / comb(len(ranked), 2))
    adjusted = _apply_holm([difference.p_value for difference in found])
    return [msgspec.structs.replace(one, p_value=p_value) for one, p_value in zip(found, adjusted, strict=True)]


def _apply_holm(p_values: list[float]) -> list[float]:
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.take(p_values, order) * np.arange(len(order), 0, -1))
    return adjusted.clip(max=1).tolist()
