from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import PurePosixPath

from django.db.models import BinaryField, Q, QuerySet
from django.db.models.functions import Substr
from django.db.models.lookups import In

from crowd.errors import Refusal
from crowd.media import IMAGE, Medium
from crowd.media.base import Prepared
from crowd.models import Item, Query, Study
from crowd.models.items import MAX_NAME_LENGTH
from crowd.models.packing import INTEGER, pack_integers
from crowd.studies.item_files import delete_on_commit, store_files
from crowd.studies.locking import lock_draft
from crowd.studies.presentation import has_sound
from crowd.studies.rewording import reword_conditions
from crowd.studies.scales import share_scale
from crowd.studies.settings import imply_settings, save_settings
from tercet import wording
from tercet.files.names import order_naturally

# A statement takes only so many values.
ITEMS_PER_SEARCH = 500
MAX_ITEMS = 10_000
NO_ROOM = "A study holds at most {:,} items."
# A long path loses its start, which says least; the rest is room for a number.
LONGEST_GIVEN_NAME = MAX_NAME_LENGTH - 10
ITEM_SET = "The set of items"


def list_items(study: Study) -> list[Item]:
    return sorted(study.items.all(), key=lambda item: order_naturally(item.name))


def require_enough_items(study: Study) -> None:
    if study.items.count() < study.task_spec.least_items:
        raise Refusal(f"Upload at least {study.task_spec.least_items} {study.noun}s first.")


def require_room(study: Study) -> None:
    if study.items.count() >= MAX_ITEMS:
        raise Refusal(NO_ROOM.format(MAX_ITEMS))


def add_item(*, study: Study, name: str, prepared: Prepared, medium: Medium = IMAGE) -> Item:
    [outcome] = add_items(study=study, named=[(name, prepared)], medium=medium)
    if isinstance(outcome, Refusal):
        raise outcome
    return outcome


def add_items(*, study: Study, named: Sequence[tuple[str, Prepared]], medium: Medium) -> list[Item | Refusal]:
    """Store them in one transaction, and return each one's item or why it has none. Call `share_scale` afterwards."""
    with lock_draft(study.pk, ITEM_SET) as study:
        if medium is not study.medium_spec:
            if study.items.exists():
                raise Refusal(explain_other_medium(study.medium_spec, medium))
            _set_medium(study, medium)
        fingerprints = [prepared.fingerprint for _, prepared in named]
        known = {
            item.pixel_hash: item for item in study.items.exclude(pixel_hash="").filter(pixel_hash__in=fingerprints)
        }
        names = [name[-LONGEST_GIVEN_NAME:] for name, _ in named]
        taken = set(study.items.filter(name__in=names).values_list("name", flat=True))
        room = MAX_ITEMS - study.items.count()
        outcomes: list[Item | Refusal] = []
        new: list[Item] = []
        for name, (_, prepared) in zip(names, named, strict=True):
            if item := known.get(prepared.fingerprint):
                outcomes.append(_replace(item, prepared))
            elif len(new) >= room:
                outcomes.append(Refusal(NO_ROOM.format(MAX_ITEMS)))
            else:
                item = Item(study=study, name=_take_free_name(study, name, taken), pixel_hash=prepared.fingerprint)
                _fill(item, prepared)
                known[prepared.fingerprint] = item
                new.append(item)
                outcomes.append(item)
        with _follow_sound(study):
            Item.objects.bulk_create(new)
    return outcomes


def _fill(item: Item, prepared: Prepared) -> None:
    store_files(item, prepared.files)
    vars(item).update(prepared.facts)


def _replace(item: Item, prepared: Prepared) -> Item | Refusal:
    """A lossless image takes the place of its reduced copy, and a transparent video of one on another background."""
    gains_detail = prepared.facts.get("is_lossless") and not item.is_lossless
    if not gains_detail and prepared.facts.get("backdrop", "") == item.backdrop:
        return Refusal(f"It is a duplicate of {item.name}.")
    delete_on_commit(item.files)
    _fill(item, prepared)
    item.save()
    return item


def explain_other_medium(own: Medium, other: Medium) -> str:
    return f"It is not {own.formats}. A study of {own.noun}s cannot also have {other.noun}s."


def list_uses(item: Item) -> list[str]:
    """Name the researcher's queries that show the item."""
    queries = _select_showing(item.study, [item.pk])
    n_known = queries.filter(kind=Query.Kind.CALIBRATION).count()
    n_listed, n_shared = (queries.filter(kind=kind).count() for kind in (Query.Kind.ORDINARY, Query.Kind.SHARED))
    uses = [
        (n_known, wording.count(n_known, "calibration query", "calibration queries")),
        (n_listed, f"{wording.count(n_listed, 'query', 'queries')} of your own list"),
        (n_shared, wording.count(n_shared, "shared query", "shared queries")),
    ]
    return [text for number, text in uses if number]


def _select_showing(study: Study, ids: list[int]) -> QuerySet[Query]:
    """The study's queries that show any of these items."""
    wanted, size, shows_one = [pack_integers([pk]) for pk in ids], INTEGER.itemsize, Q()
    for position in range(max(study.task_spec.n_items, study.task_spec.least_items)):
        shows_one |= Q(In(Substr("items", 1 + size * position, size, output_field=BinaryField()), wanted))
    return study.queries.filter(shows_one)


def remove_items(*, study: Study, items: QuerySet[Item]) -> None:
    """Queries that show them go with them."""
    with lock_draft(study.pk, ITEM_SET) as study:
        delete_on_commit(file for item in items for file in item.files)
        shared = study.queries.filter(kind=Query.Kind.SHARED)
        has_shared_list = shared.exists()
        ids = [item.pk for item in items]
        for start in range(0, len(ids), ITEMS_PER_SEARCH):
            _select_showing(study, ids[start : start + ITEMS_PER_SEARCH]).delete()
        with _follow_sound(study):
            items.delete()
        if has_shared_list:
            study.collection.n_shared_queries = shared.count()
            study.collection.save(update_fields=["n_shared_queries"])
        if study.collection.n_calibration:
            # Losing the last query this way is no choice to go without calibration.
            study.collection.n_calibration = study.queries.filter(kind=Query.Kind.CALIBRATION).count() or None
            study.collection.save(update_fields=["n_calibration"])
        if not study.items.exists():
            _set_medium(study, IMAGE)
    share_scale(study)


@contextmanager
def _follow_sound(study: Study) -> Iterator[None]:
    """Sound comes on with the first video that has any, and goes off with the last. Otherwise it stays as set."""
    is_optional = "uses_sound" in study.medium_spec.settings
    had_sound = is_optional and has_sound(study)
    yield
    if is_optional and has_sound(study) != had_sound:
        study.collection.uses_sound = not had_sound
        study.collection.save(update_fields=["uses_sound"])


def _set_medium(study: Study, medium: Medium) -> None:
    old = study.procedure
    has_features = bool(medium.network or study.feature_checksum)
    changes = imply_settings(study, {"medium": medium.name, "uses_features": study.uses_features and has_features})
    save_settings(study, changes)
    reword_conditions(study, old)


def _take_free_name(study: Study, name: str, taken: set[str]) -> str:
    """`taken` holds this name if it is in use, and gains the one returned."""
    if name in taken:
        suffix = PurePosixPath(name).suffix
        stem = name.removesuffix(suffix)
        taken.update(study.items.filter(name__startswith=stem).values_list("name", flat=True))
        name = next(free for number in count(2) if (free := f"{stem} ({number}){suffix}") not in taken)
    taken.add(name)
    return name


def list_label_columns(items: list[Item]) -> list[str]:
    return sorted({column for item in items for column in item.labels})


def arrange_labels(items: list[Item]) -> dict[str, list[str]]:
    return {column: [item.labels.get(column, "") for item in items] for column in list_label_columns(items)}
