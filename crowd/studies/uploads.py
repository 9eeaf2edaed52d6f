"""Turns uploaded files and ZIPs into items. One bad file never costs the others."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from crowd.errors import Refusal
from crowd.models import Item, Study
from crowd.studies import items
from crowd.studies.locking import require_draft
from crowd.studies.scales import share_scale
from tercet.files import archives
from tercet.files.archives import NamedFile
from tercet.files.images import prepare_image
from tercet.files.names import order_naturally


class Remark(NamedTuple):
    name: str
    reason: str


@dataclass
class UploadReport:
    items: list[Item] = field(default_factory=list)
    skipped: list[Remark] = field(default_factory=list)
    notes: list[Remark] = field(default_factory=list)


def upload_files(*, study: Study, files: Iterable[tuple[str, Path]]) -> UploadReport:
    """Take each (name, place on disk), in the natural order of the names."""
    require_draft(study, items.IMAGE_SET)
    report = UploadReport()
    named = [(archives.clean_path(name), path) for name, path in files]
    for name, path in sorted(named, key=lambda file: order_naturally(file[0])):
        if archives.is_zip(path):
            _take_zip(study, name, path, report)
        elif not archives.is_system_file(name):
            _take_image(study, NamedFile(name, path.stat().st_size, partial(_open_bytes, path)), report)
    _share_scale(study, report)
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


def _take_zip(study: Study, name: str, path: Path, report: UploadReport) -> None:
    try:
        with archives.open_zip(path) as files:
            if not files:
                raise Refusal("The ZIP holds no files.")
            for file in sorted(archives.drop_shared_folders(files), key=lambda file: order_naturally(file.path)):
                _take_image(study, file, report)
    except Refusal as refusal:
        report.skipped.append(Remark(name, str(refusal)))


def _take_image(study: Study, file: NamedFile, report: UploadReport) -> None:
    try:
        items.require_room(study)
        if file.path.lower().endswith(".zip"):
            raise Refusal("It is a ZIP inside a ZIP, or a damaged one. Unpack it and send its images.")
        with file.open() as content:
            image = prepare_image(content, file.size)
        item = items.add_item(study=study, name=file.path, image=image)
    except Refusal as refusal:
        report.skipped.append(Remark(file.path, str(refusal)))
        return
    report.items.append(item)
    if item.name != file.path:
        report.notes.append(Remark(file.path, f"Its name was taken or too long, so it is called {item.name}."))
    if image.note:
        report.notes.append(Remark(item.name, image.note))
