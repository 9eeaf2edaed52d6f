"""The queries on which a model can be compared with a study's people: the ordinary and the shared ones."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from crowd.analysis.triplets import ANSWERS_PER_PAGE, find_newest, list_columns, read_pages
from crowd.models import Condition, Query, Study
from crowd.models.packing import INTEGER, unpack_rows
from crowd.studies.foresight import foresee_queries
from crowd.studies.items import list_items
from crowd.studies.query_lists import select_queries
from crowd.studies.sessions import cross_with_sessions
from tercet.answers import Answers
from tercet.comparing.queries import Queries, tabulate_queries


def export_queries(study: Study) -> Iterator[bytes]:
    return tabulate_queries(study.task_spec, *(_foresee if study.is_draft else load_queries)(study)).write()


def _foresee(study: Study) -> tuple[list[str], list[Queries]]:
    """As `load_queries` will give them once the draft is launched."""
    items, rows = list_items(study), np.concatenate(foresee_queries(study))
    ids = np.array([item.pk for item in items])
    rows = ids.argsort()[np.searchsorted(np.sort(ids), rows)]
    marks = np.ones(len(rows), dtype=bool) if study.collection.design_spec.adapts else None
    conditions = cross_with_sessions(study.collection, list(study.conditions.all()))
    return [item.name for item in items], [Queries(one.name, rows, marks) for one in conditions]


def load_queries(study: Study) -> tuple[list[str], list[Queries]]:
    """The items' names, and each condition's queries as positions among them."""
    task, items = study.task_spec, list_items(study)
    ids = np.array([item.pk for item in items])
    by_id, conditions = ids.argsort(), []
    for condition in study.conditions.all():
        rows, is_random = [task.no_queries], [np.empty(0, dtype=bool)]
        for packed, is_adaptive in _read_answered(condition) if study.is_imported else _read_planned(study, condition):
            rows.append(by_id[np.searchsorted(ids[by_id], unpack_rows(packed, INTEGER, task.n_items))])
            is_random.append(~np.array(is_adaptive, dtype=bool))
        marks = np.concatenate(is_random) if study.has_adaptive_queries else None
        conditions.append(Queries(condition.name, np.concatenate(rows, dtype=np.int32), marks))
    return [item.name for item in items], conditions


def load_queries_as_answers(study: Study) -> Answers:
    """Each as if someone had picked its first option, for telling which of them a model has answered."""
    names, conditions = load_queries(study)
    rows = np.concatenate([queries.rows for queries in conditions])
    answers = Answers(study.task_spec, np.array(names, dtype=object), rows, np.ones(len(rows)), np.ones(len(rows)))
    if not any(queries.condition for queries in conditions):
        return answers
    numbers = np.repeat(np.arange(len(conditions)), [len(queries.rows) for queries in conditions])
    return replace(answers, conditions=numbers, condition_names=tuple(queries.condition for queries in conditions))


def _read_answered(condition: Condition) -> Iterator[tuple[list[Any], list[Any]]]:
    """An import has only answers. Each page holds their packed items, and whether each query was adaptive."""
    answers = condition.answers.values_list("id", "items", "is_adaptive")
    for page in read_pages(answers, find_newest(answers), ANSWERS_PER_PAGE):
        _, packed, is_adaptive = list_columns(page)
        yield packed, is_adaptive


def _read_planned(study: Study, condition: Condition) -> Iterator[tuple[list[Any], list[Any]]]:
    """In one statement, since an adaptive study moves its waiting queries between any two."""
    # Only the first condition holds a draft's list.
    ordinary = select_queries(study) if study.is_draft else condition.queries.filter(kind=Query.Kind.ORDINARY)
    for queries in (ordinary, select_queries(study, Query.Kind.SHARED)):
        stored = queries.values_list("items", "sampler").iterator(ANSWERS_PER_PAGE)
        while page := list(islice(stored, ANSWERS_PER_PAGE)):
            packed, samplers = list_columns(page)
            yield packed, [sampler == Query.Sampler.ADAPTIVE.value for sampler in samplers]
