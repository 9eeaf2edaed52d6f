"""How well models predict people's answers. No map is fitted, so the models get no help from the answers."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from itertools import combinations
from math import comb
from typing import Any, NamedTuple

import msgspec
import numpy as np

from tercet.answers import Answers
from tercet.errors import Refusal
from tercet.item_models import (
    ANSWERS,
    AUTO,
    MIN_EMBEDDING_COLUMNS,
    SQUARE,
    AnsweringModel,
    ItemModel,
    Model,
    choose_similarity,
)
from tercet.judgements import Judgements
from tercet.progress import Progress, divide_progress
from tercet.statistics.accuracy import estimate_clustered_interval, estimate_clustered_variance
from tercet.statistics.ceiling import estimate_ceiling
from tercet.statistics.holm import apply_holm
from tercet.statistics.model_answers import Coverage, count_votes
from tercet.statistics.pairs import correlate_ranks, estimate_directly, locate_pair, number_pairs
from tercet.wording import join_words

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


class ScoreWithCeiling(Score, frozen=True, kw_only=True):
    on_ceiling_answers: Score | None


class ModelScore(ScoreWithCeiling, frozen=True, kw_only=True):
    # As in `ItemModel`, or ANSWERS. Only features have columns.
    similarity: str
    source: str
    network: str = ""
    notes: list[str]
    n_columns: int | None = None
    columns: list[str] = []
    is_measure_from_answers: bool = False

    # These three are measured on all that the model predicts. A model's answers give no similarities to correlate.
    rank_correlation: float | None = None
    undecided_share: float
    disagreements: list[Disagreement]
    missing_items: list[str] = []
    coverage: Coverage | None = None


class Difference(msgspec.Struct, frozen=True, kw_only=True):
    # The better one first.
    models: list[str]
    difference: float
    interval: list[float]
    p_value: float


class Scoreboard(msgspec.Struct, frozen=True, kw_only=True):
    """Some models and the noise ceiling, on one set of answers."""

    models: dict[str, ScoreWithCeiling]
    differences: list[Difference]
    tested: AnswerCount
    ceiling: list[float] | None
    ceiling_answers: AnswerCount | None


class Scores(NamedTuple):
    """The first five are on the answers that every model predicts."""

    models: dict[str, ModelScore]
    differences: list[Difference]
    tested: AnswerCount
    ceiling: list[float] | None
    ceiling_answers: AnswerCount | None
    # If those are not all, of the models that do predict all.
    on_all_answers: Scoreboard | None
    pairs: PairCount


class Prediction(NamedTuple):
    """For each answer: the credit for it, the item that the model picks, and by how much."""

    hits: np.ndarray
    picks: np.ndarray | None
    margins: np.ndarray


def score_models(answers: Answers, models: Mapping[str, Model], progress: Progress = lambda _: None) -> Scores:
    """An `ItemModel`'s rows are those of `answers.items`."""
    # In units of one pass over the answers.
    costs = [2, *[3] * len(models), len(models) + comb(len(models), 2)]
    _, *predicting, scoring = divide_progress(progress, costs)
    pairs, unlikeness, totals = estimate_directly(answers)
    test = answers.select(answers.is_decided)
    predict = _prepare_predictions(test)
    facts: dict[str, dict[str, Any]] = {}
    hits, is_common = {}, np.ones(len(test), dtype=bool)
    for (name, model), step in zip(models.items(), predicting, strict=True):
        step(0)
        if isinstance(model, AnsweringModel):
            is_predicted, prediction = _look_up_answers(test, model)
            is_common &= is_predicted
            facts[name] = {"similarity": ANSWERS}
        else:
            model, is_from_answers = _settle_measure(test, model, predict)
            is_predicted, prediction = np.ones(len(test), dtype=bool), predict(model)
            correlation = correlate_ranks(model.measure(*pairs.T), -unlikeness)
            facts[name] = _describe_item_model(model, is_from_answers, correlation)
        step(0.5)
        if not is_common.any():
            raise _refuse_without_common_answers(test, models)
        hits[name] = prediction.hits
        facts[name] |= {
            "source": model.source,
            "notes": list(model.notes),
            "undecided_share": float(np.mean(prediction.margins[is_predicted] == 0)),
            "disagreements": []
            if prediction.picks is None
            else list(_find_disagreements(test, prediction.picks, prediction.margins)),
        }
        step(1)

    of_items = {name: hits[name] for name, model in models.items() if isinstance(model, ItemModel)}
    is_narrowed = bool(of_items) and not is_common.all()
    on_common, on_all = divide_progress(scoring, [1, is_narrowed])
    common = _score_together(
        test.select(is_common), {name: found[is_common] for name, found in hits.items()}, on_common
    )
    return Scores(
        models={name: ModelScore(**msgspec.structs.asdict(common.models[name]), **facts[name]) for name in models},
        differences=common.differences,
        tested=common.tested,
        ceiling=common.ceiling,
        ceiling_answers=common.ceiling_answers,
        on_all_answers=_score_together(test, of_items, on_all) if is_narrowed else None,
        pairs=PairCount(int((totals > 0).sum()), float(np.median(totals[totals > 0]))),
    )


def _describe_item_model(model: ItemModel, is_from_answers: bool, correlation: float | None) -> dict[str, Any]:
    is_square = model.similarity in SQUARE
    return {
        "similarity": model.similarity,
        "network": model.network,
        "n_columns": None if is_square else model.values.shape[1],
        "columns": [] if is_square else list(model.columns[:MAX_LISTED_COLUMNS]),
        "is_measure_from_answers": is_from_answers,
        "rank_correlation": correlation,
    }


def _refuse_without_common_answers(test: Answers, models: Mapping[str, Model]) -> Refusal:
    answering = {name: model for name, model in models.items() if isinstance(model, AnsweringModel)}
    for name, model in answering.items():
        if not count_votes(test, model).is_shared.any():
            return Refusal(
                f"None of people's answers to the queries that {name} answered can be scored. They are ties, answers "
                "to adaptive queries, or on an item or a pair that another model lacks."
            )
    return Refusal(
        f"{join_words(list(answering))} answered none of people's queries in common, so they cannot be scored on the "
        "same answers. Compare them with people one at a time."
    )


def _score_together(test: Answers, hits: Mapping[str, np.ndarray], progress: Progress) -> Scoreboard:
    *scoring, comparing = divide_progress(progress, [*[1] * len(hits), comb(len(hits), 2)])
    ceiling = estimate_ceiling(test)
    covered = test.select(ceiling.is_covered) if ceiling else test
    scores = {}
    for (name, found), step in zip(hits.items(), scoring, strict=True):
        scores[name] = ScoreWithCeiling(
            **msgspec.structs.asdict(_score_hits(test, found)),
            on_ceiling_answers=_score_hits(covered, found[ceiling.is_covered]) if ceiling else None,
        )
        step(1)
    return Scoreboard(
        models=scores,
        differences=_compare_pairs(test, hits, comparing),
        tested=_count_answers(test),
        ceiling=[ceiling.low, ceiling.high] if ceiling else None,
        ceiling_answers=_count_answers(covered) if ceiling else None,
    )


def _settle_measure(
    test: Answers, model: ItemModel, predict: Callable[[ItemModel], Prediction]
) -> tuple[ItemModel, bool]:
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
        measure: predict(replace(model, similarity=measure)).hits for measure in ("euclidean", "standardised", "cosine")
    }
    gains = {measure: found - hits[usual.similarity] for measure, found in hits.items()}
    sets = test.number_sets()
    is_first = (np.random.default_rng(0).permutation(sets.max() + 1) < round((sets.max() + 1) / 2))[sets]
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


def _prepare_predictions(test: Answers) -> Callable[[ItemModel], Prediction]:
    if test.task.picks_one:
        pairs, numbers = number_pairs(test)
        return lambda model: _predict(test, model.measure(*pairs.T)[numbers])
    judged = Judgements.of(test)
    pairs, numbers = judged.number_pairs()

    def predict_orders(model: ItemModel) -> Prediction:
        similarities = model.measure(*pairs.T)
        return Prediction(judged.score(-similarities[numbers]), None, np.full(len(test), np.ptp(similarities)))

    return predict_orders


def _predict(test: Answers, similarities: np.ndarray) -> Prediction:
    """From the similarities of each answer's pairs."""
    task, orders = test.task, test.pick_task.alternatives
    # An answer is as well supported as the least clear of its triplets.
    support = np.full((len(test), len(orders)), np.inf)
    for number, order in enumerate(orders):
        for target, closer, farther in order[np.array(task.implied)]:
            margins = similarities[:, locate_pair(target, closer)] - similarities[:, locate_pair(target, farther)]
            support[:, number] = np.minimum(support[:, number], margins)
    return _pick_best(test, support, support.max(axis=1))


def _look_up_answers(test: Answers, model: AnsweringModel) -> tuple[np.ndarray, Prediction]:
    """Also say which answers are predicted at all. A model that answered several times picks what it said most."""
    is_shared, shares = count_votes(test, model)
    second, first = np.sort(shares, axis=1)[:, -2:].T
    return is_shared, _pick_best(test, shares, first - second)


def _pick_best(test: Answers, support: np.ndarray, margins: np.ndarray) -> Prediction:
    """`support` has a column for each of the task's alternatives. Those that are equally good share the credit."""
    is_best = support == support.max(axis=1, keepdims=True)
    picks = test.rows[np.arange(len(test)), test.pick_task.alternatives[support.argmax(axis=1), test.task.chosen]]
    return Prediction(is_best[:, 0] / is_best.sum(axis=1), picks, margins)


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
    adjusted = apply_holm([difference.p_value for difference in found])
    return [msgspec.structs.replace(one, p_value=p_value) for one, p_value in zip(found, adjusted, strict=True)]
