"""Each annotator's measures, and the flags that they raise."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import msgspec
import numpy as np

from tercet.answers import Answers
from tercet.judgements import Judgements
from tercet.methods import METHODS
from tercet.progress import Progress, divide_progress
from tercet.statistics.accuracy import estimate_interval
from tercet.statistics.consistency import (
    COST_OF_RELIABILITY,
    MIN_ANSWERS,
    Dissenters,
    choose_weighing_method,
    judge_dissenters,
    list_judging_costs,
    make_quick_parameters,
)
from tercet.statistics.costs import estimate_fit_cost
from tercet.statistics.pairs import average_judgements
from tercet.statistics.response_styles import ResponseStyle, divide, measure_response_styles
from tercet.tasks import Task

N_FOLDS = 10
AGREEMENT_MARGIN = 0.1
ANSWERS_PER_ITEM_FOR_RELIABILITY = 10
FASTEST_MS = 700
# Against the share of answers that chance would put outside one position.
ELSEWHERE_FACTOR = 0.7
# In other tasks, the share of answers that must differ from the commonest. Careful people give one rating often.
LEAST_VARIETY = 0.15
# How far from chance towards 1 a person's repeats must agree.
REPEAT_MARGIN = 0.4
# Agreement under this share of chance is what reversed answers give, and another attribute does not.
REVERSED_FACTOR = 0.7
# These two describe someone, and are no reason to exclude them.
DIFFERENT, UNCLEAR = "different", "unclear"
HARMLESS = {DIFFERENT, UNCLEAR}
DISSENT = {"disagrees", "unreliable"}
FLAGS = (DIFFERENT, UNCLEAR, "disagrees", "unreliable", "fast", "one-sided", "untouched", "inconsistent")


class Diagnosis(msgspec.Struct, frozen=True, kw_only=True):
    """How one annotator answered. A measure is None where the answers cannot give it."""

    agreement: float | None = None
    median_ms: float | None = None
    left_share: float | None = None
    end_share: float | None = None
    centre_share: float | None = None
    untouched_share: float | None = None
    repeat_agreement: float | None = None
    reliability: float | None = None
    boldness: float | None = None
    # Separated by spaces, in the order of FLAGS.
    flags: str = ""

    @property
    def is_flagged(self) -> bool:
        return not HARMLESS.issuperset(self.flags.split())


# Stored results have their columns in this order.
MEASURES = tuple(name for name in Diagnosis.__struct_fields__ if name != "flags")


class Typical(msgspec.Struct, frozen=True):
    """The medians among kept people."""

    agreement: float | None
    median_ms: float | None
    reliability: float | None


class _Person(NamedTuple):
    annotator: int
    is_kept: bool
    diagnosis: Diagnosis
    style: ResponseStyle
    # The numbers of answers behind the agreement, and of queries behind the agreement of repeats.
    n_scored: int
    n_repeats: int


def diagnose_annotators(answers: Answers, seed: int, progress: Progress) -> tuple[dict[int, Diagnosis], Typical]:
    """Each person is compared with the others in their condition."""
    kinds = np.full(len(answers), "ordinary") if answers.kinds is None else answers.kinds
    conditions = np.zeros(len(answers), dtype=int) if answers.conditions is None else answers.conditions
    answers = replace(answers, kinds=kinds)
    numbers, sizes = np.unique(conditions[kinds != "repeat"], return_counts=True)
    people: list[_Person] = []
    for number, step in zip(numbers, divide_progress(progress, sizes.tolist()), strict=True):
        people += _diagnose_condition(answers.select(conditions == number), seed, step)
    # Someone who answered in several conditions is judged where they answered most.
    people.sort(key=lambda person: (person.annotator, person.style.n_answers))
    judged = list({person.annotator: person for person in people}.values())
    return {person.annotator: person.diagnosis for person in judged}, _find_typical(judged)


def _diagnose_condition(with_repeats: Answers, seed: int, progress: Progress) -> list[_Person]:
    assert with_repeats.kinds is not None
    answers = with_repeats.select(with_repeats.kinds != "repeat")
    styles = measure_response_styles(answers)
    # In one order and without unseen items, so that a study and its downloaded answers give the same result.
    answers = answers.sort(by_weight=True).drop_unseen_items()
    assert answers.annotators is not None
    annotators, owners = np.unique(answers.annotators, return_inverse=True)
    is_kept_answer = answers.kinds == "ordinary"
    is_kept = np.bincount(owners, is_kept_answer) > 0

    weighing, rest = divide_progress(progress, [COST_OF_RELIABILITY, N_FOLDS])
    reliability, boldness = _fit_reliability(answers, len(annotators), seed, weighing)
    predicting, judging = divide_progress(rest, _estimate_costs(answers, owners, reliability))
    hits = _predict_from_others(answers, owners, is_kept, seed, predicting)
    # A pick that the map cannot decide has a fraction.
    is_scored = answers.is_fair_test & (hits % 1 == 0 if answers.task.picks_one else ~np.isnan(hits))
    hits, worth = np.nan_to_num(hits, nan=answers.task.chance), answers.task.worth
    n_scored = worth * np.bincount(owners, is_scored)
    n_agreeing = (worth * np.bincount(owners, is_scored * hits)).clip(0, n_scored)
    n_repeats, n_same = _count_repeated_queries(with_repeats, annotators)
    people = []
    for index, annotator in enumerate(annotators.tolist()):
        style = styles[annotator]
        diagnosis = Diagnosis(
            agreement=divide(n_agreeing[index], n_scored[index]),
            median_ms=style.median_ms,
            left_share=style.left_share,
            end_share=style.end_share,
            centre_share=style.centre_share,
            untouched_share=style.untouched_share,
            repeat_agreement=divide(n_same[index], n_repeats[index]),
            reliability=reliability[index],
            boldness=boldness[index],
        )
        people.append(_Person(annotator, is_kept[index], diagnosis, style, n_scored[index], n_repeats[index]))

    typical, chance = _find_typical(people), answers.task.chance
    flags = [_raise_flags(person, typical, answers.task) for person in people]
    # Those who are not clearly below the rest yet add their answers to a minority's map.
    is_low = n_agreeing < n_scored * ((typical.agreement or 0) - AGREEMENT_MARGIN)
    dissents = (is_low | [bool(DISSENT & raised) for raised in flags])[owners]
    crowd = answers.select(~dissents & is_kept_answer)
    dissenters = judge_dissenters(answers.select(dissents), hits[dissents], crowd, seed, judging)
    return [_settle_flags(person, raised, dissenters, chance) for person, raised in zip(people, flags, strict=True)]


def _estimate_costs(answers: Answers, owners: np.ndarray, reliability: list[float | None]) -> tuple[float, float]:
    """Of predicting everyone, and of judging those who dissent. They are mostly the people of low reliability."""
    usual = _take_median(reliability) or 0
    is_low = np.array(reliability, dtype=float) < 0.75 * usual
    n_triplets, n_items = len(answers) * answers.task.effort, len(answers.items)
    judging = list_judging_costs(answers.task.worth * np.sort(np.bincount(owners)[is_low]), n_items)
    return N_FOLDS * estimate_fit_cost(n_triplets, n_items), sum(judging)


def _predict_from_others(
    answers: Answers, owners: np.ndarray, is_kept: np.ndarray, seed: int, progress: Progress
) -> np.ndarray:
    """Mark the answers that a map of other, kept people predicts. Those that it has no places for get NaN."""
    method = METHODS["tspte" if answers.task.has_confidence else answers.usual_method]
    is_usable = (answers.kinds == "ordinary") & method.find_usable(answers)
    # Kept people are dealt out first, so that even two of them are never in one fold.
    folds = (np.argsort(np.argsort(~is_kept, kind="stable")) % N_FOLDS)[owners]
    hits = np.full(len(answers), np.nan)
    for fold, step in enumerate(divide_progress(progress, [1] * (folds.max() + 1))):
        train = answers.select(is_usable & (folds != fold))
        if train.worth >= len(answers.items):
            model = method.fit_quietly(train, make_quick_parameters(method, answers, seed), step)
            is_test = (folds == fold) & (model.groups_[answers.rows] == 0).all(axis=1)
            hits[is_test] = method.mark_hits(model, answers.select(is_test))
    return hits


def _fit_reliability(answers: Answers, n_people: int, seed: int, progress: Progress) -> list[list[float | None]]:
    """Return each person's reliability and boldness. A map of few answers fits anyone, a guesser too."""
    assert answers.annotators is not None
    if answers.worth < ANSWERS_PER_ITEM_FOR_RELIABILITY * len(answers.items):
        return [[None] * n_people] * 2
    method = choose_weighing_method(answers)
    model = method.fit_quietly(answers, make_quick_parameters(method, answers, seed), progress)
    has_enough = answers.task.worth * np.unique(answers.annotators, return_counts=True)[1] >= MIN_ANSWERS
    return [
        np.where(has_enough & ~np.isnan(values), values, np.array(None)).tolist()
        for values in (model.reliability_, getattr(model, "boldness_", np.full(n_people, np.nan)))
    ]


def _count_repeated_queries(answers: Answers, annotators: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each annotator, count the queries that they answered more than once, and how far those answers agree.

    Each query counts once, or one close call that was asked again and again would decide. Adaptive queries do not
    count, since they are close calls on which careful people change their minds too.
    """
    assert answers.annotators is not None
    fair = answers.select(answers.is_fair_test & np.isin(answers.annotators, annotators))
    assert fair.annotators is not None
    own_queries = fair.number_queries(fair.annotators)
    if not answers.task.picks_one:
        return _compare_repeats(fair.select(np.bincount(own_queries)[own_queries] > 1), annotators)
    owners = np.searchsorted(annotators, fair.annotators[np.unique(own_queries, return_index=True)[1]])
    n_pairs, n_agreeing = fair.count_pairs(own_queries)
    shares = n_agreeing / np.maximum(n_pairs, 1)
    return np.bincount(owners, n_pairs > 0, len(annotators)), np.bincount(owners, shares, len(annotators))


def _compare_repeats(repeated: Answers, annotators: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The same counts for answers that put pairs in order. Each is predicted by the person's others to its query."""
    assert repeated.annotators is not None
    if not len(repeated):
        return np.zeros(len(annotators)), np.zeros(len(annotators))
    queries, owners = repeated.number_queries(repeated.annotators), np.searchsorted(annotators, repeated.annotators)
    hits = Judgements.of(repeated).score(average_judgements(repeated, queries, np.arange(len(repeated))).of_others)
    weights = repeated.task.worth / np.bincount(queries)[queries]
    totals = np.bincount(owners, weights, len(annotators))
    return totals, np.bincount(owners, weights * hits, len(annotators)).clip(0, totals)


def _raise_flags(person: _Person, typical: Typical, task: Task) -> set[str]:
    found, style, chance = person.diagnosis, person.style, task.chance
    has_enough = task.worth * style.n_answers >= MIN_ANSWERS
    least_elsewhere = ELSEWHERE_FACTOR * (1 - chance) if task.picks_one else LEAST_VARIETY
    least_ms = max(FASTEST_MS, (typical.median_ms or 0) / 3)
    least_repeat_agreement = chance + REPEAT_MARGIN * (1 - chance)
    tests = {
        "disagrees": _is_surely_below(found.agreement, person.n_scored, (typical.agreement or 0) - AGREEMENT_MARGIN),
        "unreliable": found.reliability is not None and found.reliability < (typical.reliability or 0) / 2,
        "fast": has_enough and found.median_ms is not None and found.median_ms < least_ms,
        "one-sided": _is_surely_below(style.elsewhere_share, style.n_placed, least_elsewhere),
        "untouched": has_enough and (found.untouched_share or 0) > 0.5,
        "inconsistent": _is_surely_below(found.repeat_agreement, person.n_repeats, least_repeat_agreement),
    }
    return {flag for flag, is_raised in tests.items() if is_raised}


def _settle_flags(person: _Person, raised: set[str], dissenters: Dissenters, chance: float) -> _Person:
    """Disagreement alone counts against someone only if they were shown to guess, or to answer in reverse."""
    is_reversed = _is_surely_below(person.diagnosis.agreement, person.n_scored, REVERSED_FACTOR * chance)
    if person.annotator in dissenters.consistent and not is_reversed:
        raised = (raised - DISSENT) | {DIFFERENT}
    elif raised and raised <= DISSENT and person.annotator not in dissenters.guessing and not is_reversed:
        raised = {UNCLEAR}
    flags = " ".join(flag for flag in FLAGS if flag in raised)
    return person._replace(diagnosis=msgspec.structs.replace(person.diagnosis, flags=flags))


def _is_surely_below(share: float | None, n: int, limit: float) -> bool:
    return share is not None and n >= MIN_ANSWERS and estimate_interval(share, n)[1] < limit


def _find_typical(people: Sequence[_Person]) -> Typical:
    kept = [person.diagnosis for person in people if person.is_kept]
    return Typical(
        agreement=_take_median([diagnosis.agreement for diagnosis in kept]),
        median_ms=_take_median([diagnosis.median_ms for diagnosis in kept]),
        reliability=_take_median([diagnosis.reliability for diagnosis in kept]),
    )


def _take_median(values: Sequence[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return float(np.median(known)) if known else None
