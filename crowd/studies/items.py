from itertools import count
from pathlib import PurePosixPath

from django.db.models import Q, QuerySet

from crowd.errors import Refusal
from crowd.media import IMAGE, Medium
from crowd.media.base import Prepared
from crowd.models import Item, Query, Study
from crowd.models.items import MAX_NAME_LENGTH
from crowd.studies.item_files import delete_on_commit, store_files
from crowd.studies.locking import lock_draft
from crowd.studies.scales import share_scale
from crowd.studies.settings import imply_settings
from tercet import wording
from tercet.files.names import order_naturally

MIN_ITEMS = 3
MAX_ITEMS = 10_000
ITEM_SET = "The set of items"


def list_items(study: Study) -> list[Item]:
    return sorted(study.items.all(), key=lambda item: order_naturally(item.name))


def require_enough_items(study: Study) -> None:
    if study.items.count() < MIN_ITEMS:
        raise Refusal(f"Upload at least {MIN_ITEMS} {study.noun}s first.")


def require_room(study: Study) -> None:
    if study.items.count() >= MAX_ITEMS:
        raise Refusal(f"A study holds at most {MAX_ITEMS:,} items.")


def add_item(*, study: Study, name: str, prepared: Prepared, medium: Medium = IMAGE) -> Item:
    """Call `share_scale` after the last one. A lossless image takes the place of its reduced copy."""
    with lock_draft(study.pk, ITEM_SET) as study:
        if medium is not study.medium_spec:
            if study.items.exists():
                raise Refusal(explain_other_medium(study.medium_spec, medium))
            _set_medium(study, medium)
        if item := study.items.exclude(pixel_hash="").filter(pixel_hash=prepared.fingerprint).first():
            if item.is_lossless or not prepared.facts.get("is_lossless"):
                raise Refusal(f"It is a duplicate of {item.name}.")
            delete_on_commit(item.files)
        else:
            require_room(study)
            item = Item(study=study, name=_find_free_name(study, name), pixel_hash=prepared.fingerprint)
        store_files(item, prepared.files)
        vars(item).update(prepared.facts)
        item.save()
    return item


def explain_other_medium(own: Medium, other: Medium) -> str:
    return f"It is not {own.formats}. A study of {own.noun}s cannot also have {other.noun}s."


def list_uses(item: Item) -> list[str]:
    """Name the researcher's queries that show the item."""
    queries = item.study.queries.filter(Q(target=item) | Q(first=item) | Q(second=item))
    n_known = queries.filter(kind=Query.Kind.CALIBRATION).count()
    n_listed, n_shared = (queries.filter(kind=kind).count() for kind in (Query.Kind.ORDINARY, Query.Kind.SHARED))
    uses = [
        (n_known, wording.count(n_known, "calibration query", "calibration queries")),
        (n_listed, f"{wording.count(n_listed, 'query', 'queries')} of your own list"),
        (n_shared, wording.count(n_shared, "shared query", "shared queries")),
    ]
    return [text for number, text in uses if number]


def remove_items(*, study: Study, items: QuerySet[Item]) -> None:
    """Queries that show them go with them."""
    with lock_draft(study.pk, ITEM_SET) as study:
        delete_on_commit(file for item in items for file in item.files)
        shared = study.queries.filter(kind=Query.Kind.SHARED)
        has_shared_list = shared.exists()
        items.delete()
        if has_shared_list:
            study.n_shared_queries = shared.count()
            study.save(update_fields=["n_shared_queries"])
        if study.n_calibration:
            # Losing the last query this way is no choice to go without calibration.
            study.n_calibration = study.queries.filter(kind=Query.Kind.CALIBRATION).count() or None
            study.save(update_fields=["n_calibration"])
        if not study.items.exists():
            _set_medium(study, IMAGE)
    share_scale(study)


def _set_medium(study: Study, medium: Medium) -> None:
    changes = imply_settings(
        study, {"medium": medium.name, "uses_features": study.uses_features and bool(medium.network)}
    )
    vars(study).update(changes)
    study.save(update_fields=changes)


def _find_free_name(study: Study, name: str) -> str:
    # A long path loses its start, which says least; the rest is room for a number.
    name = name[-(MAX_NAME_LENGTH - 10) :]
    suffix = PurePosixPath(name).suffix
    stem = name.removesuffix(suffix)
    if not study.items.filter(name=name).exists():
        return name
    taken = set(study.items.filter(name__startswith=stem).values_list("name", flat=True))
    return next(free for number in count(2) if (free := f"{stem} ({number}){suffix}") not in taken)


def list_label_columns(items: list[Item]) -> list[str]:
    return sorted({column for item in items for column in item.labels})


def arrange_labels(items: list[Item]) -> dict[str, list[str]]:
    return {column: [item.labels.get(column, "") for item in items] for column in list_label_columns(items)}
