"""From stored answers to `Answers`: undo the positions, then combine each query's answers.

Answers are sorted through a temporary file, a few items at a time, so that a download needs little memory however
large the study. Rows are in the natural order of their items' names, so a result depends on neither ids nor the order
of arrival.
"""

import hashlib
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from math import ceil
from operator import itemgetter
from typing import Any

import numpy as np
from django.db.models import Case, Max, Q, QuerySet, When

from crowd.analysis.sources import count_response_steps
from crowd.models import Annotator, Condition, Query, Study
from crowd.models.answers import Kind, unpack_answers
from crowd.studies.items import list_items
from tercet.answers import Answers

ANSWERS_PER_PAGE = 10_000
# Each page has a piece of every part, so more parts would mean pieces of a few rows.
MAX_PARTS = 100
COLUMNS = [("confidence", "f8"), ("weights", "f8"), ("annotators", "i8"), ("is_random", "?")]


class Snapshot:
    """The answers of one kind by kept people. It can be read several times, and must be closed."""

    def __init__(self, study: Study, *, kind: str = Kind.ORDINARY) -> None:
        self._study, self._kind = study, kind
        task = study.task_spec
        values = [("values", "f8", task.n_values)] if task.n_values else []
        sessions = [("sessions", "i1")] if study.imported_sessions else []
        self._record = np.dtype([("rows", "i4", task.n_items), *values, *sessions, *COLUMNS])
        self._items = np.array([item.pk for item in list_items(study)], dtype=np.int64)
        # Fixed now, so that what arrives or is excluded during a download cannot reach only its later pages.
        self._newest = {condition.pk: find_newest(condition.answers.all()) for condition in study.conditions.all()}
        people = study.annotators.filter(status=Annotator.Status.KEPT)
        self._people = np.array(people.values_list("id", flat=True), dtype=np.int64)
        n_answers = study.count_answers() or 1
        self._items_per_part = ceil(len(self._items) / min(MAX_PARTS, ceil(n_answers / ANSWERS_PER_PAGE))) or 1
        self._file = tempfile.SpooledTemporaryFile(10**6)  # noqa: SIM115
        # By condition, and then by part: where the pieces are in the file.
        self._pieces: dict[int, dict[int, list[tuple[int, int]]]] = {}

    def close(self) -> None:
        self._file.close()

    def stream(self, condition: Condition, *, single: bool) -> Iterator[Answers]:
        """Yield at least one part. Its `items` are all the study's item ids, and its `annotators` are ids too."""
        if condition.pk not in self._pieces:
            self._pieces[condition.pk] = self._sort_into_parts(condition)
        for _, pieces in sorted(self._pieces[condition.pk].items()) or [(0, [])]:
            records = np.frombuffer(b"".join(self._read(*piece) for piece in pieces), self._record)
            columns: dict[str, Any] = {name: records[name] for name in self._record.names or ()}
            session_names = tuple(self._study.imported_sessions)
            part = Answers(self._study.task_spec, self._items, **columns, session_names=session_names).sort()
            part = part if single or not part.task.combination else _combine(part, self._study)
            is_random = part.is_random if self._study.has_adaptive_queries else None
            yield replace(part, is_random=is_random, conditions=np.full(len(part), condition.number, dtype=np.int8))

    def _sort_into_parts(self, condition: Condition) -> dict[int, list[tuple[int, int]]]:
        pieces, task, by_id = defaultdict(list), self._study.task_spec, self._items.argsort()
        columns: list[Any] = ["id", "items", "response", "weight", "annotator", "imported_session"]
        if self._study.has_adaptive_queries:
            # An imported answer has no query, and says so itself.
            is_adaptive = Q(query__sampler=Query.Sampler.ADAPTIVE) | Q(is_adaptive=True)
            columns.append(Case(When(is_adaptive, then=0), default=1))
        answers = condition.answers.filter(kind=self._kind).values_list(*columns)
        for page in read_pages(answers, self._newest[condition.pk], ANSWERS_PER_PAGE):
            _, items, responses, weights, annotators, sessions, *are_random = list_columns(page)
            ids, numbers = unpack_answers(task, items, responses)
            shown = by_id[np.searchsorted(self._items[by_id], ids)]
            records = np.empty(len(page), self._record)
            records["rows"], records["confidence"] = task.interpret(shown, numbers)
            if task.n_values:
                records["values"] = task.read_values(shown, numbers)
            records["weights"], records["annotators"] = weights, annotators
            if self._study.imported_sessions:
                records["sessions"] = sessions
            records["is_random"] = are_random[0] if are_random else True
            records = records[np.isin(records["annotators"], self._people)]
            parts = task.list_queries(records["rows"])[:, 0] // self._items_per_part
            for part in np.unique(parts).tolist():
                pieces[part].append((self._file.seek(0, 2), self._file.write(records[parts == part].tobytes())))
        return pieces

    def _read(self, start: int, size: int) -> bytes:
        self._file.seek(start)
        return self._file.read(size)


def load_triplets(
    study: Study, condition: Condition | None = None, *, single: bool = False, **selection: Any
) -> Answers:
    """Without a condition, those of all, one after another. `selection` is as for `Snapshot`."""
    conditions: Sequence[Condition] = [condition] if condition else list(study.conditions.all())
    with closing(Snapshot(study, **selection)) as snapshot:
        first, *others = (part for one in conditions for part in snapshot.stream(one, single=single))
    return first.extend(others)


def hash_triplets(data: Answers) -> str:
    digest = hashlib.sha256(data.rows.astype("<i8").tobytes())
    people = np.empty(0) if data.annotators is None else np.unique(data.annotators, return_inverse=True)[1]
    for column in (np.nan_to_num(data.confidence), data.weights, people):
        digest.update(np.asarray(column, dtype="<f8").tobytes())
    if data.values is not None:
        digest.update(np.nan_to_num(data.values).astype("<f8").tobytes())
    return digest.hexdigest()


def find_newest(rows: QuerySet[Any, Any]) -> int:
    return rows.aggregate(newest=Max("id", default=0))["newest"]


def read_pages(rows: QuerySet[Any, Any], newest: int, size: int) -> Iterator[list[Any]]:
    """`rows` has the id first. Each page is a query of its own, so that no transaction stays open."""
    position = 0
    while page := list(rows.filter(id__gt=position, id__lte=newest).order_by("id")[:size]):
        position = page[-1][0]
        yield page


def list_columns(page: Sequence[Sequence[Any]]) -> list[list[Any]]:
    """`zip(*page)` would make an iterator for each row, and so keep the garbage collector busy."""
    return [list(map(itemgetter(place), page)) for place in range(len(page[0]))]


def _combine(single: Answers, study: Study) -> Answers:
    assert single.is_random is not None
    if not len(single):
        return replace(single, annotators=None, sessions=None, n_answers=np.empty(0, dtype=np.int64))
    queries, n_steps = single.number_queries(), count_response_steps(study)
    result = single.pick_task.combine(queries, single.rows, single.confidence, single.weights, n_steps)
    n_answers, weights = (np.bincount(queries, result.is_used * x)[result.queries] for x in (1, single.weights))
    return Answers(
        single.task,
        single.items,
        result.rows.astype(np.int32),
        result.confidence,
        weights if study.has_weights else np.ones(len(weights)),
        n_answers=n_answers.astype(np.int64),
        # In an import, a random query may also have been chosen adaptively for someone else.
        is_random=np.bincount(queries, single.is_random)[result.queries] > 0,
    )
