"""Making deleted personal data unreadable in SQLite's files.

`secure_delete` zeroes a deleted row, but only in the log: the file keeps the old page until a checkpoint, and the log
keeps older versions until it is truncated. Pages also keep stray copies of rows that were once moved, which only
VACUUM removes. Either step can be impossible for a while, so a row records what is still to do.
The copies made before upgrades lose the same data, and `crowd.upkeep.backups` replaces the backups that hold it.
"""

import logging
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import partial
from pathlib import Path

from django.conf import settings
from django.db import OperationalError, connection, transaction
from django.db.models import Max, QuerySet
from filelock import FileLock, Timeout

from crowd.errors import WrongState
from crowd.models import Annotator, BackupErasure, Erasure, Run, Study
from crowd.studies.upgrade_copies import Erased, erase_from_copy, list_copies

logger = logging.getLogger(__name__)

# Answers wait while the file is rewritten, so a larger one is left until the site is idle.
QUICK_VACUUM_BYTES = 20 * 10**6
# Answers also wait while a checkpoint waits for a reader, such as a backup.
CHECKPOINT_WAIT_MS = 100
LOCK_WAIT_SECONDS = 2


def erase_from_disk(*, since: datetime | None, deleted: Study | None = None) -> None:
    """Call this in the transaction that deletes the data. Backups that were made from `since` on may hold it."""
    if since:
        BackupErasure.objects.create(since=since)
    # An installation that has moved to PostgreSQL may still have copies from its time on SQLite.
    is_on_postgresql = connection.vendor != "sqlite"
    Erasure.objects.create(
        is_vacuumed=is_on_postgresql,
        is_checkpointed=is_on_postgresql,
        deleted_study_id=deleted.pk if deleted else None,
        deleted_study_created_at=deleted.created_at if deleted else None,
    )
    transaction.on_commit(partial(finish_erasures, is_in_request=True))


def has_erased_ids(study: Study) -> bool:
    return study.ids_erased_at is not None


def require_ids_kept(study: Study) -> None:
    """Call this before a study admits people again."""
    if study.state == Study.State.CLOSED and has_erased_ids(study):
        raise WrongState(
            "This study's participant ids were erased, so the same people could take part and be paid again. "
            "To collect more answers, copy the study."
        )


def _erase_from_copies() -> None:
    """Safe to repeat. The site's own records say what to erase."""
    if not (copies := list_copies()):
        return
    deleted = Erasure.objects.values_list("deleted_study_id", "deleted_study_created_at")
    withdrawn = Annotator.objects.exclude(withdrawn_at=None)
    people = withdrawn.values_list("study", "study__created_at", "number", "session", "withdrawn_at")
    id_erasures = Study.with_hidden.exclude(ids_erased_at=None).values_list("id", "created_at", "ids_erased_at")
    erased = Erased(
        deleted_studies=[(study_id, created_at) for study_id, created_at in deleted if study_id and created_at],
        id_erasures=[((study_id, created_at), moment) for study_id, created_at, moment in id_erasures if moment],
        withdrawals=[
            ((key, created_at), number, session, moment)
            for key, created_at, number, session, moment in people
            if moment
        ],
    )
    for copy in copies:
        erase_from_copy(copy, erased)


def finish_erasures(*, is_in_request: bool = False) -> None:
    """Do what is possible now. The supervisor's next round does the rest."""
    if not connection.in_atomic_block and Erasure.objects.exists():
        # Otherwise one process could strike off an erasure that another has vacuumed but not yet checkpointed.
        with suppress(Timeout), FileLock(settings.DATA_DIR / "erasure.lock", timeout=LOCK_WAIT_SECONDS):
            # An erasure that arrives from here on needs a round of its own.
            newest = Erasure.objects.aggregate(id=Max("id", default=0))["id"]
            _clear_files(Erasure.objects.filter(pk__lte=newest), is_in_request)


def _clear_files(pending: QuerySet[Erasure], is_in_request: bool) -> None:
    with _leave_for_later():
        if pending.filter(is_vacuumed=False).exists() and _may_vacuum(is_in_request):
            connection.cursor().execute("VACUUM")
            pending.update(is_vacuumed=True, is_checkpointed=False)
    with _leave_for_later():
        if pending.filter(is_checkpointed=False).exists() and _truncate_log():
            pending.update(is_checkpointed=True)
    with _leave_for_later():
        if not is_in_request or sum(copy.stat().st_size for copy in list_copies()) <= QUICK_VACUUM_BYTES:
            _erase_from_copies()
            pending.filter(is_vacuumed=True, is_checkpointed=True).delete()


@contextmanager
def _leave_for_later() -> Iterator[None]:
    try:
        yield
    except (OperationalError, sqlite3.OperationalError) as error:
        logger.warning("Could not yet clear deleted data from the database's files (%s). Trying again.", error)


def _may_vacuum(is_in_request: bool) -> bool:
    # Only the pages in use are rewritten.
    size = (_read_pragma("page_count") - _read_pragma("freelist_count")) * _read_pragma("page_size")
    # It writes a temporary copy, and then that copy to the log. Answers must not find the disk full.
    if shutil.disk_usage(Path(connection.settings_dict["NAME"]).parent).free < 3 * size:
        return False
    answering, running = Annotator.objects.exclude(reserved_until=None), Run.objects.filter(status=Run.Status.RUNNING)
    return size <= QUICK_VACUUM_BYTES or not (is_in_request or answering.exists() or running.exists())


def _truncate_log() -> bool:
    usual_wait = _read_pragma("busy_timeout")
    _read_pragma(f"busy_timeout = {CHECKPOINT_WAIT_MS}")
    try:
        is_blocked = _read_pragma("wal_checkpoint(TRUNCATE)")
    finally:
        _read_pragma(f"busy_timeout = {usual_wait}")
    return not is_blocked


def _read_pragma(pragma: str) -> int:
    with connection.cursor() as cursor:
        return cursor.execute(f"PRAGMA {pragma}").fetchall()[0][0]
