"""How each annotator used the page, whatever they judged."""

from dataclasses import dataclass, field

import numpy as np
from django.db.models import Case, OuterRef, Subquery, When

from crowd.models import Condition, Query
from crowd.models.answers import ITEMS, Kind


@dataclass(frozen=True)
class ResponseStyle:
    # Fields of `Diagnosis`.
    measures: dict[str, float | None] = field(default_factory=dict)
    n_answers: int = 0
    # Those that picked an item, and the share of them that avoided the person's favourite position.
    n_decided: int = 0
    elsewhere_share: float | None = None


def measure_response_styles(condition: Condition) -> dict[int, ResponseStyle]:
    """By annotator's id."""
    study, answers = condition.study, condition.answers.filter(kind=Kind.ORDINARY)
    columns = answers.values_list("annotator", "chosen", "confidence", "touched", "response_ms")
    table = np.fromiter(columns.iterator(10_000), dtype=(float, 5))
    table = table[table[:, 0].argsort()]
    ids, starts = np.unique(table[:, 0], return_index=True)
    styles = {}
    for annotator, own in zip(ids, np.split(table, starts)[1:], strict=True):
        _, chosen, confidence, touched, times = own.T
        picks = np.bincount(chosen[(confidence != 0.5) & study.has_positions].astype(int), minlength=3)
        times, n_graded = times[~np.isnan(times)], (~np.isnan(confidence)).sum()
        measures = {
            "median_ms": float(np.median(times)) if len(times) else None,
            "left_share": divide(picks[study.task_spec.options[0]], picks.sum()),
            "end_share": divide((confidence == 1).sum(), n_graded),
            "centre_share": divide((confidence == 0.5).sum(), n_graded),
            "untouched_share": divide((touched == 0).sum(), (~np.isnan(touched + confidence)).sum()),
        }
        elsewhere = divide(picks.sum() - picks.max(), picks.sum())
        styles[int(annotator)] = ResponseStyle(measures, len(own), int(picks.sum()), elsewhere)
    return styles


def count_planned_repeats(condition: Condition, ids: np.ndarray) -> np.ndarray:
    """For each person, count the repeats in which both answers picked an item, and those that picked the same."""
    counts = np.zeros((2, len(ids)))
    if not condition.study.annotators.filter(n_repeat_answers__gt=0).exists():
        return counts
    # Adaptive queries are close calls, on which careful people change their minds too.
    decided = condition.study.answers.exclude(confidence=0.5).exclude(query__sampler=Query.Sampler.ADAPTIVE)
    answers = decided.annotate(picked=Case(*(When(chosen=place, then=item) for place, item in enumerate(ITEMS))))
    original = answers.filter(kind=Kind.ORDINARY, annotator=OuterRef("annotator"), query=OuterRef("query"))
    repeats = answers.filter(kind=Kind.REPEAT, condition=condition).annotate(before=Subquery(original.values("picked")))
    positions = {annotator: position for position, annotator in enumerate(ids.tolist())}
    for annotator, picked, before in repeats.values_list("annotator", "picked", "before").iterator():
        if before and annotator in positions:
            counts[:, positions[annotator]] += 1, picked == before
    return counts


def divide(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None
