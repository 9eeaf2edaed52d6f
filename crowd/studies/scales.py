"""One brightness scale for a study's images of more than 8 bits per channel, so that a darker one stays darker."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from crowd.errors import Refusal, WrongState
from crowd.models import Item, Study
from crowd.studies.item_files import delete_on_commit, store_files
from crowd.studies.locking import lock_draft, lock_study
from tercet.files.images import draw_master
from tercet.files.masters import WHITES, Master


def share_scale(study: Study) -> set[int]:
    """Draw again each image of a draft that is on another scale than the study's, and return their ids."""
    redrawn = set()
    # A launch that comes in between finishes the work itself.
    with suppress(WrongState):
        # Other requests may add or remove images meanwhile.
        while outdated := list(_find_outdated(study)):
            for item, white in outdated:
                _redraw(item, white)
                redrawn.add(item.pk)
    return redrawn


@contextmanager
def lock_with_shared_scale(study: Study) -> Iterator[Study]:
    """For a step that fixes the images, since an upload may have been cut short or still be running."""
    # Catching up first keeps the lock short.
    share_scale(study)
    with lock_study(study.pk) as study:
        share_scale(study)
        yield study


def _find_outdated(study: Study) -> Iterator[tuple[Item, float]]:
    items = list(study.items.exclude(master=""))
    white = max((item.own_white for item in items), default=0)
    float_white = max((item.own_white for item in items if item.is_float), default=0)
    for item in items:
        # Fractions of white are in another unit than a camera's counts, on whose scale they would be black.
        shared = float_white if item.is_float and float_white < WHITES[0] else white
        if item.shown_white != shared:
            yield item, shared


def _redraw(item: Item, white: float) -> None:
    """Only the swap holds the lock, since other studies' answers may wait for it."""
    present = Item.objects.filter(pk=item.pk, master=item.master.name)
    try:
        with item.master.open() as file:
            renditions = draw_master(Master.unpack(file), white, item.is_lossless)
    except FileNotFoundError as error:
        if present.exists():
            raise Refusal(f"A file of {item.name} is missing. Remove that image and upload it again.") from error
        return
    with lock_draft(item.study_id, "The brightness of the images"):
        for current in present:
            delete_on_commit([current.image, current.thumbnail])
            store_files(current, {"image": renditions.shown, "thumbnail": renditions.thumbnail})
            current.shown_white = white
            current.save(update_fields=["image", "thumbnail", "shown_white"])
