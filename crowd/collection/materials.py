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
    # The calibration and the shared queries: by kind and condition, and then by id, their items.
    common_queries: dict[tuple[str, int], dict[int, tuple[int, ...]]]

    def list_conditions(self, session: int) -> list[Condition]:
        return [condition for condition in self.conditions.values() if condition.session == session]

    def list_common_queries(self, kind: str, condition_id: int) -> dict[int, tuple[int, ...]]:
        """The first condition holds those of all that have no copies of their own."""
        return self.common_queries.get((kind, condition_id)) or self.common_queries[kind, next(iter(self.conditions))]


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
    common: dict[tuple[str, int], dict[int, tuple[int, ...]]] = {}
    queries = Query.objects.filter(condition__in=conditions, kind__in=[Query.Kind.CALIBRATION, Query.Kind.SHARED])
    for kind, condition_id, pk, items in queries.values_list("kind", "condition", "id", "items"):
        common.setdefault((kind, condition_id), {})[pk] = unpack_integers(items)
    return Materials(conditions, describe_items(study_id), common)
