"""Deleting stored files together with their rows, even if the process is killed in between.

The names are written down before the commit. The supervisor finishes any list that is left.
"""

import os
import secrets
import time
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path

from django.conf import settings
from django.core.files.storage import default_storage
from django.db import transaction

from crowd.models import Item, Study
from crowd.models.items import FILE_FIELDS

# If rows still name a list's files after this long, its transaction was rolled back.
LONGEST_TRANSACTION_SECONDS = 600
NAMES_AT_ONCE = 500


def remove_on_commit(names: Collection[str]) -> None:
    """Call this in the transaction that deletes the rows."""
    if names:
        _locate_lists().mkdir(mode=0o700, exist_ok=True)
        path = _locate_lists() / secrets.token_hex(8)
        with path.open("w") as file:
            file.write("".join(f"{name}\n" for name in names))
            file.flush()
            os.fsync(file.fileno())
        transaction.on_commit(partial(_remove, names, path))


def remove_study_files(study: Study) -> None:
    """Call this in a transaction. The study's folder may also hold files of an upload that was killed."""
    names = {name for row in study.items.values_list(*FILE_FIELDS) for name in row if name}
    with suppress(FileNotFoundError):
        _, stored = default_storage.listdir(str(study.pk))
        strays = list({f"{study.pk}/{name}" for name in stored} - names)
        # An item that was handed over to another study keeps its files where they are.
        names |= set(strays) - _find_in_use(strays)
    if names:
        study.items.update(**dict.fromkeys(FILE_FIELDS, ""))
        remove_on_commit(names)


def finish_removals() -> None:
    for path in _locate_lists().glob("*"):
        # The request that wrote the list may just have finished it.
        with suppress(FileNotFoundError):
            # A last line without its end is still being written.
            *names, _ = path.read_text().split("\n")
            in_use = _find_in_use(names)
            is_stale = time.time() - path.stat().st_mtime > LONGEST_TRANSACTION_SECONDS
            if is_stale or (names and not in_use):
                _remove(set(names) - in_use, path)


def _find_in_use(names: list[str]) -> set[str]:
    in_use: set[str] = set()
    for start in range(0, len(names), NAMES_AT_ONCE):
        for field in FILE_FIELDS:
            items = Item.objects.filter(**{f"{field}__in": names[start : start + NAMES_AT_ONCE]})
            in_use.update(items.values_list(field, flat=True))
    return in_use


def _remove(names: Iterable[str], path: Path) -> None:
    for name in names:
        default_storage.delete(name)
    path.unlink(missing_ok=True)


def _locate_lists() -> Path:
    return Path(settings.DATA_DIR, "removals")
