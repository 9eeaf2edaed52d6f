"""Turns uploaded files and ZIPs into items. One bad file never costs the others."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from crowd.errors import Refusal
from crowd.media import IMAGE, MEDIA, Medium
from crowd.media.base import Entry, Prepared, Wishes
from crowd.models import Collection, Item, Study
from crowd.studies import items
from crowd.studies.locking import require_draft
from crowd.studies.presentation import get_backdrop
from crowd.studies.scales import share_scale
from tercet.files import archives
from tercet.files.archives import NamedFile
from tercet.files.names import order_naturally

# The texts of one file share transactions, which stay short because other studies' answers may wait for them.
ENTRIES_AT_ONCE = 200
SOUND_IS_ON = "It has sound, so the videos will be played with their sound. To mute them, see Settings → Presentation."


class Remark(NamedTuple):
    name: str
    reason: str


@dataclass
class UploadReport:
    items: list[Item] = field(default_factory=list)
    skipped: list[Remark] = field(default_factory=list)
    notes: list[Remark] = field(default_factory=list)


def upload_files(*, study: Study, files: Iterable[tuple[str, Path]], gifs_as_videos: bool = False) -> UploadReport:
    """Take each (name, place on disk), in the natural order of the names."""
    require_draft(study, items.ITEM_SET)
    report, wishes = UploadReport(), Wishes(study.collection.lossless, gifs_as_videos, get_backdrop(study.collection))
    named = list(files)
    medium = study.medium_spec if study.items.exists() else _choose_medium(open_uploads(named, []), wishes)
    for file in open_uploads(named, report.skipped):
        try:
            entries = list(list_entries(file, medium, wishes))
            for start in range(0, len(entries), ENTRIES_AT_ONCE):
                _take(study, entries[start : start + ENTRIES_AT_ONCE], medium, report)
        except Refusal as refusal:
            report.skipped.append(Remark(file.path, str(refusal)))
    _share_scale(study, report)
    audible = next((item for item in report.items if item.loudness is not None), None)
    if audible and not study.collection.uses_sound and Collection.objects.filter(study=study, uses_sound=True).exists():
        report.notes.append(Remark(audible.name, SOUND_IS_ON))
    return report


def _share_scale(study: Study, report: UploadReport) -> None:
    redrawn, added = share_scale(study), {item.pk for item in report.items}
    for item in study.items.exclude(master="").order_by("id"):
        is_unusual = item.shown_white != (1 if item.is_float else 65_535)
        if is_unusual if item.pk in added else item.pk in redrawn:
            scale = f"from 0 to {item.shown_white:,.0f}"
            report.notes.append(Remark(item.name, f"It is on the study's brightness scale, which now runs {scale}."))


def _open_bytes(path: Path) -> IO[bytes]:
    return path.open("rb")


def open_uploads(uploads: Iterable[tuple[str, Path]], skipped: list[Remark]) -> Iterator[NamedFile]:
    """A ZIP stands for its files, which can be read until the next ZIP's turn."""
    named = [(archives.clean_path(name), path) for name, path in uploads]
    for name, path in sorted(named, key=lambda one: order_naturally(one[0])):
        # A workbook is a ZIP too.
        if name.lower().endswith(".xlsx") or not archives.is_zip(path):
            if not archives.is_system_file(name):
                yield NamedFile(name, path.stat().st_size, partial(_open_bytes, path))
            continue
        try:
            with archives.open_zip(path) as files:
                if not files:
                    raise Refusal("The ZIP holds no files.")
                yield from sorted(archives.drop_shared_folders(files), key=lambda file: order_naturally(file.path))
        except Refusal as refusal:
            skipped.append(Remark(name, str(refusal)))


def _recognise(file: NamedFile, wishes: Wishes) -> Medium | None:
    return next((medium for medium in MEDIA.values() if medium.recognises(file, wishes)), None)


def _choose_medium(files: Iterator[NamedFile], wishes: Wishes) -> Medium:
    found = {_recognise(file, wishes) for file in files}
    return next((medium for medium in MEDIA.values() if medium in found), IMAGE)


def list_entries(file: NamedFile, medium: Medium, wishes: Wishes) -> Iterable[Entry]:
    if file.path.lower().endswith(".zip"):
        raise Refusal("It is a ZIP inside a ZIP, or a damaged one. Unpack it and send its files.")
    if not medium.recognises(file, wishes) and (other := _recognise(file, wishes)):
        raise Refusal(items.explain_other_medium(medium, other))
    return medium.list_entries(file, wishes)


def _take(study: Study, entries: list[Entry], medium: Medium, report: UploadReport) -> None:
    # By place, so that the report keeps the file's order.
    outcomes: dict[int, Item | Refusal] = {}
    ready: dict[int, Prepared] = {}
    try:
        # A full study may still replace its reduced images.
        if not study.collection.lossless:
            items.require_room(study)
        for place, entry in enumerate(entries):
            try:
                ready[place] = entry.prepare()
            except Refusal as refusal:
                outcomes[place] = refusal
        if named := [(entries[place].name, prepared) for place, prepared in ready.items()]:
            outcomes.update(zip(ready, items.add_items(study=study, named=named, medium=medium), strict=True))
    except Refusal as refusal:
        outcomes = dict.fromkeys(range(len(entries)), refusal) | outcomes
    for place, (name, _) in enumerate(entries):
        outcome = outcomes[place]
        if isinstance(outcome, Refusal):
            report.skipped.append(Remark(name, str(outcome)))
            continue
        report.items.append(outcome)
        if outcome.name != name:
            report.notes.append(Remark(name, f"Its name was taken or too long, so it is called {outcome.name}."))
        if ready[place].note:
            report.notes.append(Remark(outcome.name, ready[place].note))
