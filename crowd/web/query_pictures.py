"""A query as a row of pictures, for `studies/query_pictures.html`."""

from collections.abc import Sequence
from typing import NamedTuple

from django.db.models import QuerySet

from crowd.models import Item, Query, Study
from crowd.studies.query_lists import N_SHOWN_QUERIES


class Picture(NamedTuple):
    item: Item
    caption: str
    # Only with a known answer: the item's field in a form, and whether it is the one to pick.
    field: str = ""
    is_chosen: bool = False


def picture_first_queries(study: Study, queries: QuerySet[Query]) -> list[list[Picture]]:
    rows = [query.item_ids for query in queries.order_by("id")[:N_SHOWN_QUERIES]]
    return [list(map(Picture, items, study.procedure.captions)) for items in _find_items(study, rows)]


def picture_known_answers(study: Study, rows: Sequence[Sequence[int]]) -> list[list[Picture]]:
    procedure, task = study.procedure, study.task_spec.calibration_task
    is_chosen = [position == task.chosen for position in range(task.n_items)]
    return [
        list(map(Picture, items, procedure.known_captions, procedure.known_fields, is_chosen))
        for items in _find_items(study, rows)
    ]


def _find_items(study: Study, rows: Sequence[Sequence[int]]) -> list[list[Item]]:
    """An item may have been removed since the rows were read."""
    items = study.items.in_bulk({pk for row in rows for pk in row})
    return [[items[pk] for pk in row] for row in rows if items.keys() >= set(row)]
