from itertools import count
from pathlib import PurePosixPath

from django.db.models import Q

from crowd.errors import Refusal
from crowd.models import Item, Query, Study
from crowd.models.items import MAX_NAME_LENGTH
from crowd.studies.item_files import delete_on_commit, store_file, store_renditions
from crowd.studies.locking import lock_draft
from crowd.studies.scales import share_scale
from tercet import wording
from tercet.files.images import PreparedImage
from tercet.files.names import order_naturally

MIN_ITEMS = 3
MAX_ITEMS = 10_000
IMAGE_SET = "The set of images"


def list_items(study: Study) -> list[Item]:
    return sorted(study.items.all(), key=lambda item: order_naturally(item.name))


def require_enough_items(study: Study) -> None:
    if study.items.count() < MIN_ITEMS:
        raise Refusal(f"Upload at least {MIN_ITEMS} images first.")


def require_room(study: Study) -> None:
    if study.items.count() >= MAX_ITEMS:
        raise Refusal(f"A study holds at most {MAX_ITEMS:,} images.")


def add_item(*, study: Study, name: str, image: PreparedImage) -> Item:
    """Call `share_scale` after the last one."""
    packed = image.master.pack() if image.master else b""
    with lock_draft(study.pk, IMAGE_SET):
        if twin := study.items.exclude(pixel_hash="").filter(pixel_hash=image.pixel_hash).first():
            raise Refusal(f"It is a duplicate of {twin.name}.")
        require_room(study)
        item = Item(study=study, name=_find_free_name(study, name), pixel_hash=image.pixel_hash)
        store_renditions(item, image)
        if master := image.master:
            item.master = store_file(item, packed, "npz")
            item.is_float, item.own_white, item.shown_white = master.is_float, master.own_white, master.own_white
        item.save()
    return item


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


def remove_item(*, item: Item) -> None:
    """Queries that show the item go with it."""
    with lock_draft(item.study_id, IMAGE_SET) as study:
        delete_on_commit(item.files)
        shared = study.queries.filter(kind=Query.Kind.SHARED)
        has_shared_list = shared.exists()
        item.delete()
        if has_shared_list:
            study.n_shared_queries = shared.count()
            study.save(update_fields=["n_shared_queries"])
        if study.n_calibration:
            # Losing the last query this way is no choice to go without calibration.
            study.n_calibration = study.queries.filter(kind=Query.Kind.CALIBRATION).count() or None
            study.save(update_fields=["n_calibration"])
    share_scale(study)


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
