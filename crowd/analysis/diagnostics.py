"""How each annotator answered, excluded ones too, and who deserves a second look."""

from collections import defaultdict
from typing import Any

import numpy as np

from crowd.analysis.outcomes import Outcome
from crowd.analysis.parameters import name_map_method
from crowd.analysis.response_styles import ResponseStyle, count_planned_repeats, divide, measure_response_styles
from crowd.errors import Refusal
from crowd.models import Annotator, Condition, Diagnosis, Run
from tercet.answers import Answers
from tercet.methods import METHODS
from tercet.progress import Report, take_part
from tercet.statistics.accuracy import estimate_interval
from tercet.statistics.consistency import MIN_ANSWERS, judge_dissenters

N_FOLDS = 10
AGREEMENT_MARGIN = 0.1
ANSWERS_PER_ITEM_FOR_RELIABILITY = 10
FASTEST_MS = 700
# Against the share of answers that chance would put outside one position.
ELSEWHERE_FACTOR = 0.7
# How far from chance towards 1 a person's repeats must agree.
REPEAT_MARGIN = 0.4
# Agreement under this share of chance is what reversed answers give, and another attribute does not.
REVERSED_FACTOR = 0.7
# These two describe someone, and are no reason to exclude them.
DIFFERENT, UNCLEAR = "different", "unclear"
HARMLESS = ("", DIFFERENT, UNCLEAR)
DISSENT = {"disagrees", "unreliable"}
FLAGS = {
    DIFFERENT: "Judges differently",
    UNCLEAR: "Differs, cause unknown",
    "disagrees": "Disagrees",
    "unreliable": "Unreliable",
    "fast": "Very fast",
    "one-sided": "Favours one side",
    "untouched": "Mostly untouched",
    "inconsistent": "Contradicts own answers",
}


def diagnose_annotators(run: Run, snapshot: Answers, report: Report) -> Outcome:
    """Each person is compared with the others in their condition."""
    assert snapshot.conditions is not None
    if not len(snapshot.rows):
        raise Refusal("Nobody has answered beyond calibration yet.")
    conditions, found = list(run.study.conditions.all()), []
    for index, condition in enumerate(conditions):
        if len(data := snapshot.select(snapshot.conditions == condition.number)):
            part = take_part(report, index / len(conditions), (index + 1) / len(conditions))
            found += _diagnose_condition(run, condition, data, part)
    # An imported annotator may have answered in several, and is judged where they answered most.
    diagnoses = list({one.annotator_id: one for _, one in sorted(found, key=lambda entry: entry[0])}.values())
    summary = {
        "n_annotators": len(diagnoses),
        "n_flagged": sum(diagnosis.flags not in HARMLESS for diagnosis in diagnoses),
        "n_different": sum(DIFFERENT in diagnosis.flags for diagnosis in diagnoses),
        "n_unclear": sum(diagnosis.flags == UNCLEAR for diagnosis in diagnoses),
        "n_answers": len(snapshot),
        "typical": _find_typical(diagnoses, _find_kept(run, [one.annotator_id for one in diagnoses])),
    }
    return Outcome(summary, diagnoses=diagnoses)


def _diagnose_condition(
    run: Run, condition: Condition, snapshot: Answers, report: Report
) -> list[tuple[int, Diagnosis]]:
    """Each diagnosis comes with the number of answers behind it."""
    assert snapshot.annotators is not None
    ids, people = np.unique(snapshot.annotators, return_inverse=True)
    kept = _find_kept(run, ids.tolist())
    hits = _predict_from_others(run, snapshot, people, kept, take_part(report, 0, 0.5))
    is_scored = snapshot.is_fair_test & (hits % 1 == 0)
    n_scored, n_agreeing = np.bincount(people, is_scored), np.bincount(people, is_scored * hits)
    reliability, boldness = _fit_reliability(run, snapshot, len(ids), take_part(report, 0.5, 0.7))
    n_repeats, n_same = _count_repeated_queries(snapshot, people) + count_planned_repeats(condition, ids)
    # Someone may have withdrawn since the snapshot.
    styles = defaultdict(ResponseStyle, measure_response_styles(condition))

    diagnoses = [
        Diagnosis(
            run=run,
            annotator_id=annotator,
            agreement=divide(n_agreeing[index], n_scored[index]),
            repeat_agreement=divide(n_same[index], n_repeats[index]),
            reliability=reliability[index],
            boldness=boldness[index],
            **styles[annotator].measures,
        )
        for index, annotator in enumerate(ids.tolist())
    ]
    typical = _find_typical(diagnoses, kept)
    flags = [
        _raise_flags(one, styles[one.annotator_id], typical, snapshot.task.chance, n_scored[index], n_repeats[index])
        for index, one in enumerate(diagnoses)
    ]
    # Those who are not clearly below the rest yet add their answers to a minority's map.
    is_low = n_agreeing < n_scored * ((typical["agreement"] or 0) - AGREEMENT_MARGIN)
    dissents = (is_low | [bool(DISSENT & raised) for raised in flags])[people]
    crowd, part = snapshot.select(~dissents & kept[people]), take_part(report, 0.7, 1)
    dissenters = judge_dissenters(snapshot.select(dissents), hits[dissents], crowd, run.seed, part)
    for diagnosis, raised, n in zip(diagnoses, flags, n_scored, strict=True):
        is_reversed = _is_surely_below(diagnosis.agreement, n, REVERSED_FACTOR * snapshot.task.chance)
        if diagnosis.annotator_id in dissenters.consistent and not is_reversed:
            raised = raised - DISSENT | {DIFFERENT}
        elif raised and raised <= DISSENT and diagnosis.annotator_id not in dissenters.guessing and not is_reversed:
            raised = {UNCLEAR}
        diagnosis.flags = " ".join(flag for flag in FLAGS if flag in raised)
    return list(zip(np.bincount(people).tolist(), diagnoses, strict=True))


def _find_kept(run: Run, ids: list[int]) -> np.ndarray:
    return np.isin(ids, list(run.study.annotators.filter(status=Annotator.Status.KEPT).values_list("id", flat=True)))


def _predict_from_others(run: Run, data: Answers, people: np.ndarray, kept: np.ndarray, report: Report) -> np.ndarray:
    """Mark the answers that a map of other, kept people predicts. Those that it cannot decide get a fraction."""
    method, parameters = METHODS[name_map_method(run.study)], {"random_state": run.seed}
    # Kept people are dealt out first, so that even two of them are never in one fold.
    folds = (np.argsort(np.argsort(~kept, kind="stable")) % N_FOLDS)[people]
    hits = np.full(len(people), data.task.chance)
    for fold in np.unique(folds):
        train = data.select((folds != fold) & kept[people] & method.find_usable(data))
        if train.is_decided.sum() >= len(data.items):
            model = method.fit_quietly(train, parameters, take_part(report, fold / N_FOLDS, (fold + 1) / N_FOLDS))
            test = (folds == fold) & (model.groups_[data.rows] == 0).all(axis=1)
            hits[test] = method.mark_hits(model, data.select(test))
    return hits


def _fit_reliability(run: Run, data: Answers, n_people: int, report: Report) -> list[list[float | None]]:
    """Return each person's reliability and boldness. A map of few answers fits anyone, a guesser too."""
    assert data.annotators is not None
    if data.is_decided.sum() < ANSWERS_PER_ITEM_FOR_RELIABILITY * len(data.items):
        return [[None] * n_people] * 2
    model = METHODS["reliability"].fit_quietly(data, {"random_state": run.seed}, report)
    has_enough = np.unique(data.annotators, return_counts=True)[1] >= MIN_ANSWERS
    return [
        np.where(has_enough & ~np.isnan(x), x, np.array(None)).tolist() for x in (model.reliability_, model.boldness_)
    ]


def _count_repeated_queries(data: Answers, people: np.ndarray) -> np.ndarray:
    """For each person, count the queries that they answered more than once, and how far those answers agree.

    Each query counts once, or one close call that was asked again and again would decide.
    """
    fair = data.select(data.is_fair_test)
    own_queries = fair.number_queries(fair.annotators)
    owners = people[data.is_fair_test][np.unique(own_queries, return_index=True)[1]]
    pairs, agreeing = fair.count_pairs(own_queries)
    return np.array([np.bincount(owners, x / np.maximum(pairs, 1), people.max() + 1) for x in (pairs, agreeing)])


def _raise_flags(
    person: Diagnosis, style: ResponseStyle, typical: dict[str, Any], chance: float, n_scored: int, n_repeats: int
) -> set[str]:
    too_fast, has_enough = max(FASTEST_MS, (typical["median_ms"] or 0) / 3), style.n_answers >= MIN_ANSWERS
    tests = {
        "disagrees": _is_surely_below(person.agreement, n_scored, (typical["agreement"] or 0) - AGREEMENT_MARGIN),
        "unreliable": person.reliability is not None and person.reliability < (typical["reliability"] or 0) / 2,
        "fast": has_enough and person.median_ms is not None and person.median_ms < too_fast,
        "one-sided": _is_surely_below(style.elsewhere_share, style.n_decided, ELSEWHERE_FACTOR * (1 - chance)),
        "untouched": has_enough and (person.untouched_share or 0) > 0.5,
        "inconsistent": _is_surely_below(person.repeat_agreement, n_repeats, chance + REPEAT_MARGIN * (1 - chance)),
    }
    return {flag for flag, is_raised in tests.items() if is_raised}


def _is_surely_below(share: float | None, n: int, limit: float) -> bool:
    return share is not None and n >= MIN_ANSWERS and estimate_interval(share, n)[1] < limit


def _find_typical(diagnoses: list[Diagnosis], kept: np.ndarray) -> dict[str, float | None]:
    """The medians among kept people."""
    typical = {}
    for name in ("agreement", "median_ms", "reliability"):
        values = [getattr(diagnosis, name) for diagnosis, is_kept in zip(diagnoses, kept, strict=True) if is_kept]
        known = [value for value in values if value is not None]
        typical[name] = float(np.median(known)) if known else None
    return typical
