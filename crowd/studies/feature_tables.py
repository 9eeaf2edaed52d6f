"""The table of features that a researcher uploads. Its rows are matched to the items by name whenever it is used."""

import hashlib
import io
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from django.utils import timezone

from crowd.errors import Refusal, WrongState
from crowd.models import FeatureTable, Run, Study
from crowd.models.runs import ACTIVE
from crowd.studies.history import describe_change, log_change, log_settings
from crowd.studies.items import list_items
from crowd.studies.locking import call_off_change, lock_study
from crowd.studies.settings import list_edits, save_settings
from crowd.studies.staging import INTERRUPTED
from tercet.features.matching import find_feature_rows
from tercet.features.tables import arrange_features, has_numbers, read_table_numbers
from tercet.item_features import Features
from tercet.reading.item_tables import ItemTable, open_item_table
from tercet.wording import count, list_some

# Every refresh of the map reads them all.
MAX_VALUES = 10_000_000


def find_feature_table(study: Study) -> FeatureTable | None:
    return FeatureTable.objects.filter(study=study).defer("content").first()


def upload_feature_table(*, study: Study, path: Path, source: str, by: str = "") -> tuple[FeatureTable, list[str]]:
    """It replaces any earlier one, and turns features on. Return it, and notes on what was left out."""
    names, source = _list_names(study), source[:300]
    features = arrange_features(read_table_numbers(open_feature_table(path, source, names)))
    rows = find_feature_rows(names, features, "items")
    if len(rows) > 1 and (features.values[rows] == features.values[rows[0]]).all():
        raise Refusal(f"{source} gives all items the same features, so it cannot tell them apart.")
    notes = [*features.notes, *_describe_other_rows(study, np.delete(features.items, rows).tolist())]
    # A draft may still get the items of the other rows.
    kept = features if study.is_draft else features.select(rows)
    if kept.values.size > MAX_VALUES:
        raise Refusal(
            f"{source} has {kept.values.size:,} numbers, and a study takes at most {MAX_VALUES:,}. "
            "Keep fewer columns, such as the leading principal components."
        )
    fields = _pack(kept, source, _compute_checksum(features, rows))
    with lock_study(study.pk) as study:
        if _list_names(study) != names:
            raise WrongState(INTERRUPTED)
        old = find_feature_table(study)
        if not old or old.checksum != fields["checksum"]:
            _retire_features(study)
            log_change(study, by, f"Table of features: {describe_change(old and old.source, source)}")
        FeatureTable.objects.filter(study=study).delete()
        table = FeatureTable.objects.create(study=study, **fields)
        _use_features(study, by, is_wanted=True)
    return table, notes


def remove_feature_table(*, study: Study, by: str = "") -> None:
    """Features are then off, since the researcher may not want the built-in ones instead."""
    with lock_study(study.pk) as study:
        if table := find_feature_table(study):
            _retire_features(study)
            # These would otherwise go on with the built-in features.
            unfinished = study.runs.filter(uses_features=True, status__in=ACTIVE)
            unfinished.update(status=Run.Status.CANCELLED, finished_at=timezone.now())
            table.delete()
            log_change(study, by, f"Table of features: {describe_change(table.source, None)}")
            _use_features(study, by, is_wanted=False)


def open_feature_table(path: Path, source: str, names: Sequence[str]) -> ItemTable:
    table = open_item_table(path, source, names)
    if not has_numbers(table):
        raise Refusal(f"{source} has no numbers. It needs a row for each item, with its name and then its features.")
    return table


def read_table_features(study: Study, names: Sequence[str]) -> Features | None:
    """The features of the items of these names, if the study has a table."""
    if not (features := read_whole_table(study)):
        return None
    matched = features.select(find_feature_rows(list(names), features, "items"))
    return replace(matched, items=np.array(names, dtype=object))


def read_whole_table(study: Study) -> Features | None:
    """With any rows that fit no item."""
    table = FeatureTable.objects.filter(study=study).first()
    if table is None:
        return None
    with np.load(io.BytesIO(table.content)) as stored:
        items, columns = stored["items"].astype(object), tuple(stored["columns"].tolist())
        return Features(items, stored["values"], table.source, notes=tuple(table.notes), columns=columns)


def store_whole_table(draft: Study, features: Features) -> None:
    """For a new draft. Its launch checks that every item has a row."""
    try:
        rows = find_feature_rows(_list_names(draft), features, "items")
    except Refusal:
        rows = np.arange(len(features.items))
    FeatureTable.objects.create(study=draft, **_pack(features, features.source, _compute_checksum(features, rows)))


def find_table_fault(study: Study, names: Sequence[str] | None = None) -> str:
    """A draft may have got more items since the upload. `names` are those that it is about to have."""
    try:
        read_table_features(study, _list_names(study) if names is None else names)
    except Refusal as refusal:
        return f"{refusal} Upload a table of features that has them all, or remove it on the launch page."
    return ""


def copy_feature_table(study: Study, copy: Study) -> None:
    if table := FeatureTable.objects.filter(study=study).first():
        table.pk, table.study = None, copy
        table.save(force_insert=True)


def _pack(features: Features, source: str, checksum: str) -> dict[str, object]:
    """The fields of a `FeatureTable`."""
    columns = np.array(features.columns, dtype=str)
    np.savez(content := io.BytesIO(), items=features.items.astype(str), columns=columns, values=features.values)
    fields = {"source": source, "n_features": len(columns), "notes": list(features.notes)}
    return fields | {"checksum": checksum, "content": content.getvalue()}


def _list_names(study: Study) -> list[str]:
    return [item.name for item in list_items(study)]


def _compute_checksum(features: Features, rows: np.ndarray) -> str:
    """Of what a fit reads, so that further rows or another order of rows make no new table."""
    used = features.values[rows] if len(rows) else features.values
    return hashlib.sha256(ascii(features.columns).encode() + used.tobytes()).hexdigest()


def _describe_other_rows(study: Study, others: list[str]) -> list[str]:
    if not others:
        return []
    unused = f"No item fits {count(len(others), 'row')}: {list_some(others, 5)}."
    if study.is_draft:
        return [f"{unused} They are kept for items that you add before launch."]
    return [f"{unused} To see them on the map, upload the table again under “Place new items”."]


def _retire_features(study: Study) -> None:
    """Drop what belongs to the features that the study had so far. Finished runs stay, and are out of date."""
    study.runs.filter(method=Run.FEATURES).delete()
    study.new_items.exclude(feature_checksum="").delete()


def _use_features(study: Study, by: str, *, is_wanted: bool) -> None:
    edits = list_edits(study, {"uses_features": is_wanted})
    save_settings(study, {"uses_features": is_wanted})
    log_settings(study, by, edits)
    call_off_change(study)
