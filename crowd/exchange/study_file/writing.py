"""From a draft or a launched study to its study file."""

import io
from collections.abc import Iterable, Iterator
from importlib.metadata import version

import msgspec
import numpy as np

from crowd.exchange.study_file import layout
from crowd.exchange.study_file.layout import FiledFeatures, FiledItem, Manifest
from crowd.formats.streams import write_zip
from crowd.models import Item, Query, Study
from crowd.studies import copies, foresight, query_lists
from crowd.studies.access import require_collection
from crowd.studies.calibration import foresee_calibration
from crowd.studies.feature_tables import read_whole_table

# A master only serves to draw its image anew when others are added.
FIELDS = ("image", "thumbnail", "equalised")


def export_study_file(study: Study) -> Iterable[bytes]:
    require_collection(study, "An imported study has no design to pass on. Download its archive instead.")
    settings, items = copies.read_copied_settings(study), list(study.items.order_by("id"))
    ids, files = np.array([item.pk for item in items], dtype=np.int64), dict[str, bytes]()

    def add_array(path: str, array: np.ndarray) -> str:
        np.save(content := io.BytesIO(), np.ascontiguousarray(array))
        files[path] = content.getvalue()
        return path

    def add_queries(path: str, rows: np.ndarray) -> str | None:
        return add_array(path, np.searchsorted(ids, rows).astype("<i4")) if len(rows) else None

    pictures, features = {}, None
    for number, picture in enumerate(study.pictures.order_by("name"), start=1):
        pictures[picture.name] = f"pictures/{number}.{picture.extension}"
        files[pictures[picture.name]] = bytes(picture.content)
    if table := read_whole_table(study):
        features = FiledFeatures(
            source=table.source,
            notes=list(table.notes),
            items=table.items.tolist(),
            columns=list(table.columns),
            values=add_array("features.npy", table.values),
        )
    task, (drawn, drawn_shared) = study.task_spec, _list_drawn(study)
    own = query_lists.read_own_list(study) if copies.has_own_list(study) else task.no_queries
    shared = query_lists.read_rows(query_lists.select_shared_list(study), task)
    manifest = Manifest(
        format=layout.FORMAT,
        version=layout.VERSION,
        written_by=version("tercet"),
        medium=settings.pop("medium"),
        seed=study.collection.seed,
        answers_before_adaptive=settings.pop("answers_before_adaptive"),
        n_shared_by_design=settings.pop("n_shared_by_design"),
        settings=settings,
        items=[_describe_item(number, item) for number, item in enumerate(items)],
        pictures=pictures,
        features=features,
        calibration=[np.searchsorted(ids, row).tolist() for row in foresee_calibration(study)],
        is_calibration_automatic=study.collection.n_calibration is None,
        shared_list=np.searchsorted(ids, shared).tolist(),
        own_list=add_queries("own-list.npy", own),
        drawn_queries=add_queries("queries.npy", drawn),
        drawn_shared=add_queries("shared-queries.npy", drawn_shared),
    )
    return write_zip(_list_files(manifest, files, items))


def _list_drawn(study: Study) -> tuple[np.ndarray, np.ndarray]:
    """The ordinary queries, unless they are a list or follow the answers, and all the shared ones."""
    task, design = study.task_spec, study.collection.design_spec
    is_drawn = not (design.uses_list or design.adapts)
    if not study.is_draft:
        rows = query_lists.read_rows(query_lists.select_queries(study), task) if is_drawn else task.no_queries
        return rows, query_lists.read_rows(query_lists.select_queries(study, Query.Kind.SHARED), task)
    if foresight.find_obstacle(study):
        return task.no_queries, task.no_queries
    rows, shared = foresight.foresee_queries(study)
    return rows if is_drawn else task.no_queries, shared


def _describe_item(number: int, item: Item) -> FiledItem:
    stored = {field: str(getattr(item, field)) for field in FIELDS if getattr(item, field)}
    paths = {field: f"items/{number}-{field}.{name.rpartition('.')[2]}" for field, name in stored.items()}
    facts = {name: getattr(item, name) for name in layout.ITEM_FACTS}
    return FiledItem(fingerprint=item.pixel_hash, files=paths, **facts)


def _list_files(manifest: Manifest, files: dict[str, bytes], items: list[Item]) -> Iterator[tuple[str, list[bytes]]]:
    yield layout.MANIFEST, [msgspec.json.format(msgspec.json.encode(manifest))]
    yield from ((path, [content]) for path, content in files.items())
    for item, filed in zip(items, manifest.items, strict=True):
        stored = copies.read_files(item)
        yield from ((path, [stored[field].content]) for field, path in filed.files.items())
