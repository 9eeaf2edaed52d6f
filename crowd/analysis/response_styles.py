"""How each annotator used the page, whatever they judged."""

from dataclasses import dataclass, field
from itertools import islice

import numpy as np
from django.db.models import OuterRef, QuerySet, Subquery

from crowd.models import Answer, Condition, Query
from crowd.models.answers import Kind, unpack_answers
from crowd.models.packing import FLOAT, unpack_rows
from tercet.tasks import Task

ANSWERS_PER_PAGE = 10_000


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
    table = _read_uses(answers, study.task_spec)
    table = table[table[:, 0].argsort()]
    ids, starts = np.unique(table[:, 0], return_index=True)
    styles = {}
    for annotator, own in zip(ids, np.split(table, starts)[1:], strict=True):
        _, chosen, confidence, touched, times = own.T
        picks = np.bincount(
            chosen[(confidence != 0.5) & study.has_positions].astype(int), minlength=study.task_spec.n_items
        )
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


def _read_uses(answers: QuerySet[Answer], task: Task) -> np.ndarray:
    """A row for each answer: its annotator, the position picked, the confidence, `touched` and `response_ms`."""
    stored = answers.values_list("annotator", "response", "touched", "response_ms").iterator(ANSWERS_PER_PAGE)
    pages = [np.empty((0, 5))]
    while page := list(islice(stored, ANSWERS_PER_PAGE)):
        annotators, responses, touched, times = zip(*page, strict=True)
        positions = np.tile(np.arange(task.n_items), (len(page), 1))
        rows, confidence = task.interpret(positions, unpack_rows(responses, FLOAT, task.response_width))
        pages.append(np.array([annotators, rows[:, task.chosen], confidence, touched, times], dtype=float).T)
    return np.concatenate(pages)


def count_planned_repeats(condition: Condition, ids: np.ndarray) -> np.ndarray:
    """For each person, count the repeats in which both answers picked an item, and those that picked the same."""
    counts = np.zeros((2, len(ids)))
    if not condition.study.annotators.filter(n_repeat_answers__gt=0).exists():
        return counts
    # Adaptive queries are close calls, on which careful people change their minds too.
    answers = condition.answers.exclude(query__sampler=Query.Sampler.ADAPTIVE)
    original = Answer.objects.filter(kind=Kind.ORDINARY, annotator=OuterRef("annotator"), query=OuterRef("query"))
    repeats = answers.filter(kind=Kind.REPEAT).annotate(
        items_before=Subquery(original.values("items")), response_before=Subquery(original.values("response"))
    )
    columns = ("annotator", "items", "response", "items_before", "response_before")
    if not (stored := list(repeats.filter(items_before__isnull=False).values_list(*columns))):
        return counts
    annotators, items, responses, items_before, responses_before = zip(*stored, strict=True)
    task = condition.study.task_spec
    rows, confidence = task.interpret(*unpack_answers(task, items, responses))
    rows_before, confidence_before = task.interpret(*unpack_answers(task, items_before, responses_before))
    are_decided = (confidence != 0.5) & (confidence_before != 0.5)
    are_same = task.number_responses(rows) == task.number_responses(rows_before)
    positions = {annotator: position for position, annotator in enumerate(ids.tolist())}
    for annotator, is_decided, is_same in zip(annotators, are_decided, are_same, strict=True):
        if is_decided and annotator in positions:
            counts[:, positions[annotator]] += 1, is_same
    return counts


def divide(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None
