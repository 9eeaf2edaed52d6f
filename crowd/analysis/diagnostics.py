"""How each annotator answered, excluded ones too, and who deserves a second look."""

from typing import Any

import numpy as np
from django.db.models import Case, OuterRef, Subquery, When

from crowd.analysis.outcomes import Outcome
from crowd.analysis.parameters import name_map_method
from crowd.errors import Refusal
from crowd.models import Annotator, Diagnosis, Query, Run, Trial
from crowd.models.answers import SLIDER_END
from tercet.answers import Answers
from tercet.methods import METHODS
from tercet.progress import Report, take_part
from tercet.statistics.accuracy import estimate_interval
from tercet.statistics.consistency import MIN_ANSWERS, find_consistent
from tercet.tasks.base import mark_hits

N_FOLDS = 10
AGREEMENT_MARGIN = 0.1
ANSWERS_PER_ITEM_FOR_RELIABILITY = 10
FASTEST_MS = 700
# It describes someone, and is no reason to exclude them.
DIFFERENT = "different"
DISSENT = {"disagrees", "unreliable"}
FLAGS = {
    DIFFERENT: "Judges differently",
    "disagrees": "Disagrees",
    "unreliable": "Unreliable",
    "fast": "Very fast",
    "one-sided": "Favours one side",
    "untouched": "Mostly untouched",
    "inconsistent": "Contradicts own answers",
}


def diagnose_annotators(run: Run, snapshot: Answers, report: Report) -> Outcome:
    assert snapshot.annotators is not None
    if not len(snapshot.rows):
        raise Refusal("Nobody has answered beyond calibration yet.")
    ids, people = np.unique(snapshot.annotators, return_inverse=True)
    kept = np.isin(ids, list(run.study.annotators.filter(status=Annotator.Status.KEPT).values_list("id", flat=True)))
    hits = _predict_from_others(run, snapshot, people, kept, take_part(report, 0, 0.5))
    is_scored = snapshot.is_fair_test & (hits != 0.5)
    n_scored, n_agreeing = np.bincount(people, is_scored), np.bincount(people, is_scored * hits)
    reliability, boldness = _fit_reliability(run, snapshot, len(ids), take_part(report, 0.5, 0.7))
    n_repeats, n_same = _count_repeated_queries(snapshot, people) + _count_planned_repeats(run, ids)
    response_styles = _measure_responses(run)

    diagnoses = [
        Diagnosis(
            run=run,
            annotator_id=annotator,
            agreement=_divide(n_agreeing[index], n_scored[index]),
            repeat_agreement=_divide(n_same[index], n_repeats[index]),
            reliability=reliability[index],
            boldness=boldness[index],
            **response_styles.get(annotator, ({}, 0, 0))[0],
        )
        for index, annotator in enumerate(ids.tolist())
    ]
    typical = {name: _take_median(diagnoses, kept, name) for name in ("agreement", "median_ms", "reliability")}
    flags = [
        _raise_flags(
            one, typical, int(n_scored[index]), *response_styles.get(one.annotator_id, ({}, 0, 0))[1:], n_repeats[index]
        )
        for index, one in enumerate(diagnoses)
    ]
    # Those who are not clearly below the rest yet add their answers to a minority's map.
    is_low = n_agreeing < n_scored * ((typical["agreement"] or 0) - AGREEMENT_MARGIN)
    dissents = (is_low | [bool(DISSENT & raised) for raised in flags])[people]
    consistent = find_consistent(snapshot.select(dissents), hits[dissents], run.seed, take_part(report, 0.7, 1))
    for diagnosis, raised in zip(diagnoses, flags, strict=True):
        if diagnosis.annotator_id in consistent:
            raised = raised - DISSENT | {DIFFERENT}
        diagnosis.flags = " ".join(flag for flag in FLAGS if flag in raised)
    summary = {
        "n_annotators": len(ids),
        "n_flagged": sum(diagnosis.flags not in ("", DIFFERENT) for diagnosis in diagnoses),
        "n_different": len(consistent),
        "n_answers": len(people),
        "typical": typical,
    }
    return Outcome(summary, diagnoses=diagnoses)


def _predict_from_others(run: Run, data: Answers, people: np.ndarray, kept: np.ndarray, report: Report) -> np.ndarray:
    """Mark the answers that a map of other, kept people predicts."""
    method, parameters = METHODS[name_map_method(run.study)], {"random_state": run.seed}
    # Kept people are dealt out first, so that even two of them are never in one fold.
    folds = (np.argsort(np.argsort(~kept, kind="stable")) % N_FOLDS)[people]
    holds = np.full(len(people), 0.5)
    for fold in np.unique(folds):
        train = data.select((folds != fold) & kept[people] & method.find_usable(data))
        if train.is_decided.sum() >= len(data.items):
            model = method.fit_quietly(train, parameters, take_part(report, fold / N_FOLDS, (fold + 1) / N_FOLDS))
            test = (folds == fold) & (model.groups_[data.rows] == 0).all(axis=1)
            holds[test] = model.predict_proba(data.rows[test]) if test.any() else []
    return mark_hits(holds)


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


def _count_planned_repeats(run: Run, ids: np.ndarray) -> np.ndarray:
    """For each person, count the repeats in which both answers chose an option, and those that chose the same."""
    counts = np.zeros((2, len(ids)))
    if not run.study.n_repeats:
        return counts
    # Adaptive queries are close calls, on which careful people change their minds too.
    decided = run.study.answers.exclude(slider=0).exclude(trial__query__sampler=Query.Sampler.ADAPTIVE)
    answers = decided.annotate(chosen=Case(When(slider__lt=0, then="trial__left"), default="trial__right"))
    original = answers.filter(
        trial__kind=Trial.Kind.ORDINARY,
        trial__annotator=OuterRef("trial__annotator"),
        trial__query=OuterRef("trial__query"),
    )
    repeats = answers.filter(trial__kind=Trial.Kind.REPEAT).annotate(before=Subquery(original.values("chosen")))
    positions = {annotator: position for position, annotator in enumerate(ids.tolist())}
    for annotator, chosen, before in repeats.values_list("trial__annotator", "chosen", "before").iterator():
        if before and annotator in positions:
            counts[:, positions[annotator]] += 1, chosen == before
    return counts


def _measure_responses(run: Run) -> dict[int, tuple[dict[str, float | None], int, int]]:
    """Return each person's measures, their number of answers, and how many of those took a side."""
    answers = run.study.answers.filter(trial__kind=Trial.Kind.ORDINARY)
    columns = answers.values_list("trial__annotator", "slider", "touched", "response_ms")
    table = np.fromiter(columns.iterator(10_000), dtype=(float, 4))
    table = table[table[:, 0].argsort()]
    ids, starts = np.unique(table[:, 0], return_index=True)
    response_styles = {}
    for annotator, own in zip(ids, np.split(table, starts)[1:], strict=True):
        _, slider, touched, times = own.T
        n_sided, times = int((slider != 0).sum()), times[~np.isnan(times)]
        measures = {
            "median_ms": float(np.median(times)) if len(times) else None,
            "left_share": _divide((slider < 0).sum(), n_sided),
            "end_share": _divide((np.abs(slider) == SLIDER_END).sum(), len(own)),
            "centre_share": _divide(len(own) - n_sided, len(own)),
            "untouched_share": _divide((touched == 0).sum(), (~np.isnan(touched)).sum()),
        }
        response_styles[int(annotator)] = measures, len(own), n_sided
    return response_styles


def _raise_flags(
    person: Diagnosis, typical: dict[str, Any], n_scored: int, n_answers: int, n_sided: int, n_repeats: int
) -> set[str]:
    def is_surely_below(share: float | None, n: int, limit: float) -> bool:
        return share is not None and n >= MIN_ANSWERS and estimate_interval(share, n)[1] < limit

    rarer_side = None if person.left_share is None else min(person.left_share, 1 - person.left_share)
    too_fast = max(FASTEST_MS, (typical["median_ms"] or 0) / 3)
    tests = {
        "disagrees": is_surely_below(person.agreement, n_scored, (typical["agreement"] or 0) - AGREEMENT_MARGIN),
        "unreliable": person.reliability is not None and person.reliability < (typical["reliability"] or 0) / 2,
        "fast": n_answers >= MIN_ANSWERS and person.median_ms is not None and person.median_ms < too_fast,
        "one-sided": is_surely_below(rarer_side, n_sided, 0.35),
        "untouched": n_answers >= MIN_ANSWERS and (person.untouched_share or 0) > 0.5,
        "inconsistent": is_surely_below(person.repeat_agreement, n_repeats, 0.7),
    }
    return {flag for flag, is_raised in tests.items() if is_raised}


def _take_median(diagnoses: list[Diagnosis], kept: np.ndarray, name: str) -> float | None:
    values = [getattr(diagnosis, name) for diagnosis, is_kept in zip(diagnoses, kept, strict=True) if is_kept]
    known = [value for value in values if value is not None]
    return float(np.median(known)) if known else None


def _divide(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None
