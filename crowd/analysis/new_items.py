"""Items that are in no query, and that their features place on a study's finished maps."""

import io
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
from django.db.models import Max, QuerySet, prefetch_related_objects

from crowd.analysis.features import choose_network
from crowd.analysis.results import report_on
from crowd.errors import Refusal, WrongState
from crowd.media.base import Entry, Prepared, Wishes
from crowd.models import NewItem, Run, Study
from crowd.models.items import MAX_NAME_LENGTH
from crowd.studies.feature_tables import MAX_VALUES, open_feature_table
from crowd.studies.items import ITEMS_PER_SEARCH, MAX_ITEMS
from crowd.studies.locking import lock_study
from crowd.studies.staging import INTERRUPTED
from crowd.studies.uploads import Remark, list_entries, open_uploads
from tercet.analyses.single_maps import SingleMap
from tercet.features.matching import match_names
from tercet.features.new_items import read_new_rows, require_placement, warn_of_unlike
from tercet.files.encoded import Encoded
from tercet.files.names import order_naturally
from tercet.item_features import Features
from tercet.progress import Progress

# Images and texts are read from the database and written to it in parts of this many.
PART_SIZE = 200
NO_MAP = "New items can be placed only on a finished map that was fitted with the study's item features."


@dataclass
class NewItemsReport:
    added: list[str] = field(default_factory=list)
    skipped: list[Remark] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


class Placed(NamedTuple):
    items: list[NewItem]
    # In the axes of the run's map.csv.
    points: np.ndarray
    warnings: list[str]


def can_place(run: Run) -> bool:
    if not run.has_result or not run.uses_features or run.has_other_features:
        return False
    return isinstance(result := run.result, SingleMap) and result.placement is not None


def list_new_items(study: Study) -> QuerySet[NewItem]:
    """Those that have the kind of features which the study uses now."""
    return study.new_items.filter(feature_checksum=study.feature_checksum).order_by("id")


def find_tested_map(run: Run) -> Run | None:
    """The run itself if it measured how well new items are placed, or else the newest like it that did."""
    same = {name: getattr(run, name) for name in ("condition", "method", "parameters", "feature_checksum")}
    alike = run.study.runs.filter(status=Run.Status.DONE, uses_features=True, **same).order_by("-id")
    return next((one for one in [run, *alike] if (use := _read_map(one).features) and use.new_items), None)


def place_new_items(run: Run) -> Placed:
    """Those whose features are ready, in the order of their names."""
    if not can_place(run):
        raise WrongState(NO_MAP)
    result = _read_map(run)
    ready = run.study.new_items.filter(feature_checksum=run.feature_checksum).exclude(features=None)
    items = sorted(ready.defer("thumbnail", "image_content"), key=lambda item: order_naturally(item.name))
    if not items:
        return Placed([], np.empty((0, result.points.shape[1])), [])
    values = np.array([np.frombuffer(item.features or b"", "<f8") for item in items])
    stored, features = require_placement(result), Features(np.array([item.name for item in items]), values)
    return Placed(items, stored.load().predict(values), warn_of_unlike(stored, features))


def upload_new_items(*, study: Study, files: Iterable[tuple[str, Path]]) -> NewItemsReport:
    """Take each (name, place on disk): tables if the study has a table of features, and otherwise its own medium.

    A new item replaces an earlier one of the same name.
    """
    finished = study.runs.filter(status=Run.Status.DONE, uses_features=True).order_by("-id")
    run = next(filter(can_place, finished), None)
    if run is None:
        raise WrongState(NO_MAP)
    # Read now, since a refresh may replace the run while the files are being read.
    prefetch_related_objects([run], "arrays")
    return _add_rows(run, files) if run.feature_checksum else _add_files(run, files)


def remove_new_items(*, study: Study, item_id: int | None = None) -> None:
    """One of them, or all."""
    items = study.new_items.all()
    (items if item_id is None else items.filter(pk=item_id)).delete()


def complete_new_items(study: Study, progress: Progress) -> None:
    """Compute the built-in features of those that wait for them. Each one's are stored at once."""
    waiting = study.new_items.filter(features=None).order_by("id")
    n_done = 0
    while part := list(waiting[:PART_SIZE]):
        n_all = n_done + waiting.count()
        for item, row in zip(part, study.medium_spec.compute_features(choose_network(study), part), strict=True):
            waiting.filter(pk=item.pk).update(features=row.astype("<f8").tobytes(), image_content=b"")
            n_done += 1
            progress(n_done / max(n_all, n_done))


def _read_map(run: Run) -> SingleMap:
    result = run.result
    assert isinstance(result, SingleMap)
    return result


def _add_rows(run: Run, files: Iterable[tuple[str, Path]]) -> NewItemsReport:
    """A fault in any table refuses them all."""
    report, new = NewItemsReport(), []
    own_names = list(run.study.items.values_list("name", flat=True))
    for source, path in files:
        features = read_new_rows(open_feature_table(path, source, ()), _read_map(run), report_on(run).names)
        report.notes += features.notes
        own_rows = set(match_names(own_names, features.items.tolist()))
        for row, (name, values) in enumerate(zip(features.items.tolist(), features.values, strict=True)):
            if row in own_rows:
                report.skipped.append(Remark(name, "It is one of the study's own items."))
            else:
                new.append(NewItem(name=name, features=values.astype("<f8").tobytes()))
    _store(run, new, report)
    return report


def _add_files(run: Run, files: Iterable[tuple[str, Path]]) -> NewItemsReport:
    """One bad file never costs the others."""
    study, report = run.study, NewItemsReport()
    # Refuse now what no worker could finish.
    choose_network(study)
    wishes = Wishes(lossless=study.items.filter(is_lossless=True).exists())
    for file in open_uploads(files, report.skipped):
        try:
            entries = list(list_entries(file, study.medium_spec, wishes))
            for start in range(0, len(entries), PART_SIZE):
                _store(run, _prepare(study, entries[start : start + PART_SIZE], report), report)
        except Refusal as refusal:
            report.skipped.append(Remark(file.path, str(refusal)))
    if report.added:
        # The supervisor then queues another.
        study.runs.filter(method=Run.FEATURES, status__in=[Run.Status.FAILED, Run.Status.CANCELLED]).delete()
    return report


def _prepare(study: Study, entries: list[Entry], report: NewItemsReport) -> list[NewItem]:
    new = []
    for name, prepare in entries:
        try:
            new.append(_make_item(study, name, prepared := prepare()))
        except Refusal as refusal:
            report.skipped.append(Remark(name, str(refusal)))
        else:
            if prepared.note:
                report.notes.append(f"{name}: {prepared.note}")
    return new


def _make_item(study: Study, name: str, prepared: Prepared) -> NewItem:
    if twin := study.items.filter(pixel_hash=prepared.fingerprint).first():
        raise Refusal(f"It is a duplicate of the study's own {twin.name}.")
    if study.items.filter(name=name).exists():
        raise Refusal("One of the study's own items has this name. Rename it.")
    item = NewItem(name=name, text=prepared.facts.get("text", ""))
    if prepared.files:
        shown, (item.thumbnail, item.thumbnail_extension) = _draw_like_study(study, prepared)
        item.image_content = shown.content
    return item


def _draw_like_study(study: Study, prepared: Prepared) -> tuple[Encoded, Encoded]:
    """Return the image and its thumbnail. One of more than 8 bits per channel goes on the study's brightness scale."""
    if "master" in prepared.files:
        from tercet.files.images import draw_master
        from tercet.files.masters import Master

        alike = study.items.exclude(master="").filter(is_float=prepared.facts["is_float"])
        if white := alike.aggregate(white=Max("shown_white"))["white"]:
            master = Master.unpack(io.BytesIO(prepared.files["master"].content))
            renditions = draw_master(master, white, prepared.facts["is_lossless"])
            return renditions.shown, renditions.thumbnail
    return prepared.files["image"], prepared.files["thumbnail"]


def _store(run: Run, new: list[NewItem], report: NewItemsReport) -> None:
    by_name, earlier = {}, set(report.added)
    for item in new:
        if len(item.name) > MAX_NAME_LENGTH:
            report.skipped.append(Remark(item.name, f"Its name is longer than {MAX_NAME_LENGTH} characters."))
        elif item.name in by_name or item.name in earlier:
            report.skipped.append(Remark(item.name, "Another in this upload has the same name."))
        else:
            item.study, item.feature_checksum = run.study, run.feature_checksum
            by_name[item.name] = item
    most = min(MAX_ITEMS, MAX_VALUES // len(require_placement(_read_map(run)).centre.values))
    with lock_study(run.study_id) as study:
        if study.feature_checksum != run.feature_checksum:
            raise WrongState(INTERRUPTED)
        stored = list_new_items(study)
        names = list(by_name)
        for start in range(0, len(names), ITEMS_PER_SEARCH):
            stored.filter(name__in=names[start : start + ITEMS_PER_SEARCH]).delete()
        if stored.count() + len(names) > most:
            raise Refusal(f"This study holds at most {most:,} new items. Remove some first.")
        NewItem.objects.bulk_create(by_name.values())
    report.added += by_name
