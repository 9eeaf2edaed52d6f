"""What a launch fixes, and so can stay in memory."""

from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache

from crowd.models import Condition, Item, Query, Study
from crowd.models.items import locate_image
from crowd.models.packing import unpack_integers


@dataclass(frozen=True)
class Materials:
    conditions: dict[int, Condition]
    # By item id, as a trial shows it.
    items: dict[int, dict[str, object]]
    # The calibration and the shared queries: by kind, and then by id, their items.
    common_queries: dict[str, dict[int, tuple[int, ...]]]


def get_materials(study: Study) -> Materials:
    """Only for a launched study. The time tells it from an earlier one with the same id, as before a restore."""
    return _load(study.pk, study.launched_at)


def describe_items(study_id: int) -> dict[int, dict[str, object]]:
    rows = Item.objects.filter(study=study_id).values_list("id", "key", "study__medium", "text")
    return {
        pk: {"id": pk, "url": locate_image(key), "medium": medium} | ({"text": text} if text else {})
        for pk, key, medium, text in rows
    }


@lru_cache(maxsize=32)
def _load(study_id: int, launched_at: datetime | None) -> Materials:
    conditions = {one.pk: one for one in Condition.objects.filter(study=study_id).select_related("study")}
    common = {}
    for kind in (Query.Kind.CALIBRATION.value, Query.Kind.SHARED.value):
        rows = Query.objects.filter(condition__in=conditions, kind=kind).values_list("id", "items")
        common[kind] = {pk: unpack_integers(items) for pk, items in rows}
    return Materials(conditions, describe_items(study_id), common)
