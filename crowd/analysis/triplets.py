"""From answers to triplets: undo the sides, then take each query's median.

Answers are read a few targets at a time, so that a download needs little memory however large the study. Rows are in
the natural order of their items' names, so a result depends on neither ids nor the order of arrival.
"""

import hashlib
from collections.abc import Iterator
from dataclasses import replace
from math import ceil
from typing import NamedTuple

import numpy as np
from django.db.models import Case, Max, Sum, When

from crowd.models import Annotator, Answer, ImportedAnswer, Query, Study, Trial
from crowd.models.answers import SLIDER_END
from crowd.studies.items import list_items
from embedding._medians import take_medians
from tercet.answers import Answers
from tercet.tasks import CHOICE, SLIDER, Task

ANSWERS_PER_PAGE = 5_000
MAX_TARGETS_PER_PAGE = 500


class SignedAnswers(NamedTuple):
    """Answers by query (target, first option, second option), signed towards the first."""

    queries: np.ndarray
    values: np.ndarray
    is_plain: np.ndarray
    weights: np.ndarray
    annotators: np.ndarray
    is_random: np.ndarray


def stream_triplets(study: Study, *, single: bool = False, everyone: bool = False) -> Iterator[Answers]:
    """Yield at least one part of the usable answers, or with `everyone` of all ordinary ones.

    Each part's `items` are all the study's item ids, and its `annotators` are annotators' ids.
    """
    items = np.array([item.pk for item in list_items(study)], dtype=np.int64)
    task = SLIDER if study.has_confidence else CHOICE
    # Fixed now, so that what arrives or is excluded during a download cannot reach only its later pages.
    newest = (study.imported_answers if study.is_imported else study.answers).aggregate(id=Max("id"))["id"] or 0
    people = study.annotators.all() if everyone else study.annotators.filter(status=Annotator.Status.KEPT)
    wanted = np.array(people.values_list("id", flat=True), dtype=np.int64)
    n_answers = study.annotators.aggregate(n=Sum("n_answers"))["n"] or 1
    step = max(1, min(MAX_TARGETS_PER_PAGE, ceil(len(items) * ANSWERS_PER_PAGE / n_answers)))
    for start in range(0, max(1, len(items)), step):
        table = _read_page(study, items[start : start + step].tolist())
        signed = _undo_sides(table[(table[:, 0] <= newest) & np.isin(table[:, 1], wanted)], items)
        span = 1 if study.is_imported else 2 * SLIDER_END
        part = (
            _list_singly(task, items, signed, span) if single else _clean(task, items, signed, span, study.has_weights)
        )
        yield part if study.is_adaptive else replace(part, is_random=None)


def load_triplets(study: Study, *, single: bool = False, everyone: bool = False) -> Answers:
    first, *others = stream_triplets(study, single=single, everyone=everyone)
    return first.extend(others)


def hash_triplets(data: Answers) -> str:
    digest = hashlib.sha256(data.rows.astype("<i8").tobytes())
    people = np.empty(0) if data.annotators is None else np.unique(data.annotators, return_inverse=True)[1]
    for column in (np.nan_to_num(data.confidence), data.weights, people):
        digest.update(np.asarray(column, dtype="<f8").tobytes())
    return digest.hexdigest()


def _read_page(study: Study, targets: list[int]) -> np.ndarray:
    """Columns: id, annotator, target, an option, the other, the signed confidence in the former (NaN if plain), weight,
    and whether the query was chosen without regard to the answers.
    """
    if study.is_imported:
        columns = ["id", "annotator", "target", "closer", "farther", "confidence", "weight"]
        rows = ImportedAnswer.objects.filter(target__in=targets).values_list(*columns)
        return np.insert(np.array(list(rows), dtype=float).reshape(-1, 7) - [0, 0, 0, 0, 0, 0.5, 0], 7, 1, axis=1)
    answers = Answer.objects.filter(trial__query__target__in=targets, trial__kind=Trial.Kind.ORDINARY)
    columns = ["id", "trial__annotator", "trial__query__target", "trial__right", "trial__left", "slider"]
    is_random = Case(When(trial__query__sampler=Query.Sampler.ADAPTIVE, then=0), default=1)
    return np.insert(np.array(list(answers.values_list(*columns, is_random)), dtype=float).reshape(-1, 7), 6, 1, axis=1)


def _undo_sides(table: np.ndarray, items: np.ndarray) -> SignedAnswers:
    by_id = items.argsort()
    target, one, other = by_id[np.searchsorted(items[by_id], table[:, 2:5])].T
    first, second, is_plain = np.minimum(one, other), np.maximum(one, other), np.isnan(table[:, 5])
    values = np.where(one == first, 1, -1) * np.where(is_plain, 1, table[:, 5])
    order = np.lexsort((table[:, 1], values, second, first, target))
    people, is_random = table[:, 1].astype(np.int64), table[:, 7] > 0
    columns = (np.column_stack([target, first, second]), values, is_plain, table[:, 6], people, is_random)
    return SignedAnswers(*(column[order] for column in columns))


def _list_singly(task: Task, items: np.ndarray, signed: SignedAnswers, span: int) -> Answers:
    rows, confidence = _orient(signed.queries, signed.values, signed.is_plain, span)
    return Answers(task, items, rows, confidence, signed.weights, signed.annotators, is_random=signed.is_random)


def _clean(task: Task, items: np.ndarray, signed: SignedAnswers, span: int, has_weights: bool) -> Answers:
    """The median of plain choices, as 1 and -1, is their majority. Where some rows give a confidence, those decide."""
    is_first = np.ones(len(signed.queries), dtype=bool)
    is_first[1:] = (signed.queries[1:] != signed.queries[:-1]).any(axis=1)
    groups = is_first.cumsum() - 1
    is_plain = np.bincount(groups, ~signed.is_plain) == 0
    used = signed.is_plain == is_plain[groups]
    medians = take_medians(groups[used], signed.values[used], signed.weights[used]) if len(groups) else np.empty(0)
    rows, confidence = _orient(signed.queries[is_first], medians, is_plain & (medians != 0), span)
    weights = np.bincount(groups[used], signed.weights[used]) if has_weights else np.ones(len(rows))
    return Answers(
        task,
        items,
        rows,
        confidence,
        weights,
        n_answers=np.bincount(groups[used]),
        is_random=signed.is_random[is_first],
    )


def _orient(queries: np.ndarray, values: np.ndarray, is_plain: np.ndarray, span: int) -> tuple[np.ndarray, np.ndarray]:
    rows = np.where((values < 0)[:, None], queries[:, [0, 2, 1]], queries).astype(np.int32)
    return rows, np.where(is_plain, np.nan, (span / 2 + np.abs(values)) / span)
