"""From an untrusted study file to a new draft. Its paths are only ever looked up in the ZIP."""

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from crowd.errors import Refusal
from crowd.exchange.study_file import layout
from crowd.exchange.study_file.layout import FiledFeatures, FiledItem, Header, Manifest
from crowd.media import MEDIA, Medium, stored
from crowd.media.text import prepare_text
from crowd.models import Item, Study, User
from crowd.models.collections import MAX_QUERIES
from crowd.studies import calibration, copies, feature_tables, foresight, pictures, query_lists
from crowd.studies.settings import make_blank_draft
from embedding._query_sets import find_repeated_items
from tercet.files import archives
from tercet.files.archives import NamedFile
from tercet.files.encoded import Encoded, check_size
from tercet.item_features import Features

MAX_MANIFEST_BYTES = 100 * 10**6
# Each takes far more memory than its few bytes.
MAX_MANIFEST_VALUES = 3 * 10**6
MAX_ARRAY_BYTES = 130 * 10**6
NO_STUDY_FILE = "This is not a study file. Download one from a study's Launch or Export page; its name is study.zip."
NEWER = "This study file was made by a newer version of Tercet. Upgrade this installation to open it."
KEPT_AS_LIST = (
    "This version of Tercet would draw other queries than the one that made the file. "
    "So the draft has the file's queries as a list of its own."
)
# By medium: the files that an item must have, and those that it may have too.
ITEM_FILES = {
    "image": ({"image", "thumbnail"}, set[str]()),
    "audio": ({"image", "equalised"}, set[str]()),
    "video": ({"image", "thumbnail"}, {"equalised"}),
    "text": (set[str](), set[str]()),
}


class _Contents:
    """Each file can be taken once, so that a small ZIP cannot fill the disk with copies."""

    def __init__(self, files: list[NamedFile]) -> None:
        # Someone may have unpacked it, and zipped the folder.
        self._files = {file.path: file for file in archives.drop_shared_folders(files)}

    def take(self, path: str) -> NamedFile:
        if path not in self._files:
            raise Refusal(NO_STUDY_FILE if path == layout.MANIFEST else f"The file {path[:100]!a} is missing.")
        return self._files.pop(path)

    def read(self, path: str, most_bytes: int) -> bytes:
        file = self.take(path)
        with _name_part(file.path):
            check_size(file.size, most_bytes)
            return archives.read_file(file)

    def read_table(self, path: str, kind: str, n_columns: int) -> np.ndarray:
        """`np.load` would reserve as much memory as a header claims."""
        content = io.BytesIO(self.read(path, MAX_ARRAY_BYTES))
        fault = Refusal(f"In the study file, {path} is not a table of numbers with {n_columns:,} columns.")
        try:
            np.lib.format.read_magic(content)
            shape, is_by_column, dtype = np.lib.format.read_array_header_1_0(content)
            table = np.frombuffer(content.read(), dtype).reshape(shape)
        except Exception as error:  # The header is Python source, whose parser raises many kinds.
            raise fault from error
        if is_by_column or dtype.kind != kind or table.shape[1:] != (n_columns,) or not np.isfinite(table).all():
            raise fault
        return table


def open_study_file(
    *, path: Path, owner: User, clean_settings: Callable[[dict[str, Any]], dict[str, Any]]
) -> tuple[Study, list[str]]:
    """Return the draft, and notes for the researcher. `clean_settings` checks them as the API does."""
    if not archives.is_zip(path):
        raise Refusal(NO_STUDY_FILE)
    with archives.open_zip(path) as files:
        contents = _Contents(files)
        manifest = _read_manifest(contents.read(layout.MANIFEST, MAX_MANIFEST_BYTES))
        own = {name: getattr(manifest, name) for name in ("seed", *copies.UNDECLARED)}
        with copies.stage_draft(make_blank_draft(), clean_settings(manifest.settings) | own) as stage:
            medium = MEDIA[manifest.medium]
            ids = np.array([stage.add_item(*_restore_item(one, medium, contents)) for one in manifest.items], np.int64)
            if manifest.features:
                feature_tables.store_whole_table(stage.hidden, _read_features(manifest.features, contents))
            if manifest.own_list:
                stage.set_list(_read_queries(stage.hidden, manifest.own_list, ids, contents))
            with stage.reveal(owner=owner) as draft:
                _set_common_queries(draft, manifest, ids)
            for name, picture in manifest.pictures.items():
                pictures.store_picture(draft, name, contents.read(picture, pictures.MAX_PICTURE_BYTES))
            draft.refresh_from_db()
            notes = _keep_drawn_queries(draft, manifest, ids, contents)
    draft.refresh_from_db()
    return draft, notes


def _read_manifest(content: bytes) -> Manifest:
    if content.count(b",") > MAX_MANIFEST_VALUES:
        raise Refusal(f"The study file's {layout.MANIFEST} holds more than any study does.")
    try:
        header = msgspec.json.decode(content, type=Header)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise Refusal(NO_STUDY_FILE) from error
    if header.format != layout.FORMAT or header.version < 1:
        raise Refusal(NO_STUDY_FILE)
    if header.version > layout.VERSION:
        raise Refusal(NEWER)
    try:
        manifest = msgspec.json.decode(content, type=Manifest)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise Refusal(f"The study file's {layout.MANIFEST} is damaged: {str(error)[:300]}.") from error
    if strangers := sorted(manifest.settings.keys() - {*copies.COPIED, "conditions"}):
        raise Refusal(
            f"The study file has the setting {strangers[0][:50]!a}, which this version of Tercet cannot take."
        )
    if manifest.medium not in MEDIA:
        raise Refusal(
            f"The study file's items are of a kind, {manifest.medium[:50]!a}, that this Tercet does not have."
        )
    for field in ("name", "fingerprint"):
        if len({getattr(item, field) for item in manifest.items}) < len(manifest.items):
            raise Refusal(f"Two of the study file's items have the same {field}.")
    return manifest


@contextmanager
def _name_part(name: str) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        raise Refusal(f"In the study file, {name} cannot be used. {refusal}") from refusal


def _restore_item(filed: FiledItem, medium: Medium, contents: _Contents) -> tuple[Item, dict[str, Encoded]]:
    item, files = Item(name=filed.name, labels=filed.labels, pixel_hash=filed.fingerprint), {}
    with _name_part(f"the item {filed.name}"):
        needed, optional = ITEM_FILES[medium.name]
        if not needed <= filed.files.keys() <= needed | optional:
            raise Refusal(f"It does not have the files that {medium.noun}s have.")
        for field, path in filed.files.items():
            is_clip, file = medium.plays and field != "thumbnail", contents.take(path)
            files[field] = stored.restore_clip(file, medium) if is_clip else stored.restore_image(file)
        if medium.is_written:
            vars(item).update(prepare_text(filed.text).facts)
        elif medium.plays:
            if not filed.seconds or len(filed.sketch) != (0 if "thumbnail" in files else stored.N_BANDS):
                raise Refusal("Its length or its sketch is missing.")
            item.seconds, item.loudness = filed.seconds, filed.loudness
            item.sketch, item.backdrop = filed.sketch, filed.backdrop
        else:
            item.is_lossless = filed.is_lossless and files["image"].extension == "png"
    return item, files


def _read_features(filed: FiledFeatures, contents: _Contents) -> Features:
    values = contents.read_table(filed.values, "f", len(filed.columns))
    if not 0 < len(values) == len(set(filed.items)) == len(filed.items) or values.size > feature_tables.MAX_VALUES:
        raise Refusal("The study file's table of features is too large, or does not have one row for each name.")
    items = np.array(filed.items, dtype=object)
    return Features(items, values, filed.source, notes=tuple(filed.notes), columns=tuple(filed.columns))


def _read_queries(study: Study, path: str, ids: np.ndarray, contents: _Contents) -> np.ndarray:
    rows = contents.read_table(path, "i", study.task_spec.n_items)
    with _name_part(path):
        if len(rows) > MAX_QUERIES:
            raise Refusal(f"A study can have at most {MAX_QUERIES:,} queries.")
        rows = _find_items(rows, ids)
        rows[:, 1:].sort(axis=1)
        if find_repeated_items(rows).any() or len(np.unique(rows, axis=0)) < len(rows):
            raise Refusal("It repeats a query, or an item within a query.")
    return rows


def _find_items(positions: np.ndarray, ids: np.ndarray) -> np.ndarray:
    if ((positions < 0) | (positions >= len(ids))).any():
        raise Refusal("It names an item that the file does not have.")
    return ids[positions]


def _translate(rows: list[list[int]], width: int, ids: np.ndarray) -> np.ndarray:
    if any(len(row) != width for row in rows):
        raise Refusal(f"Each of its queries needs {width} items.")
    return _find_items(np.array(rows, dtype=np.int64).reshape(-1, width), ids)


def _set_common_queries(draft: Study, manifest: Manifest, ids: np.ndarray) -> None:
    with _name_part("the calibration"):
        rows = _translate(manifest.calibration, draft.task_spec.calibration_task.n_items, ids)
        known = [tuple(row) for row in rows.tolist()]
        if not manifest.is_calibration_automatic:
            calibration.set_calibration(study=draft, known=known)
    if manifest.shared_list:
        with _name_part("the list of shared queries"):
            shared = _translate(manifest.shared_list, draft.task_spec.n_items, ids)
            query_lists.set_shared_queries(study=draft, queries=shared)


def _keep_drawn_queries(draft: Study, manifest: Manifest, ids: np.ndarray, contents: _Contents) -> list[str]:
    """Whatever the seed does not give here as it did there becomes a list."""
    with _name_part("the calibration"):
        known = [tuple(row) for row in ids[np.array(manifest.calibration, dtype=np.int64)].tolist()]
        if calibration.foresee_calibration(draft) != known:
            calibration.set_calibration(study=draft, known=known)
    paths, task = (manifest.drawn_queries, manifest.drawn_shared), draft.task_spec
    if not any(paths):
        return []
    rows, shared = (_read_queries(draft, path, ids, contents) if path else task.no_queries for path in paths)
    here = (task.no_queries,) * 2 if foresight.find_obstacle(draft) else foresight.foresee_queries(draft)
    differs = bool(len(rows)) and not np.array_equal(task.list_queries(rows), task.list_queries(here[0]))
    if differs:
        query_lists.set_own_queries(study=draft, queries=rows)
    elif np.array_equal(task.list_queries(shared), task.list_queries(here[1])):
        return []
    query_lists.set_shared_queries(study=draft, queries=shared)
    return [KEPT_AS_LIST]
