"""Automatic backups: daily while there are changes, when a study closes, and after personal data was erased.

Nothing is edited out of a ZIP. Those that could hold erased data are deleted, once a new backup has taken their place.
"""

import logging
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import connection
from django.template.defaultfilters import filesizeformat
from django.utils import timezone
from filelock import FileLock, Timeout

from crowd.errors import Refusal
from crowd.exchange.backup import has_changed_since, write_backup
from crowd.models import BackupErasure, Duty, Study
from crowd.site.disk import measure_disk
from crowd.studies.upgrade_copies import locate_copies
from crowd.upkeep.backup_folder import NAME_FORMAT, choose_kept, list_backups, may_hold_erased, read_time

logger = logging.getLogger(__name__)

INTERVAL = timedelta(days=1)
# Of the disk, which uploads and upgrades need too. The newest backup stays even if it is larger.
MAX_SHARE = 0.25
WORKSHOP = "unfinished-backup"


def back_up_if_due() -> None:
    with suppress(Timeout), _take_folder(timeout=0):
        if (disk := measure_disk()).is_low:
            _delete_oldest(-disk.spare)
        duty = Duty.read(Duty.Name.BACKUP)
        if duty.is_waiting_to_retry:
            return
        with suppress(Refusal):
            _do_what_is_due(duty)


def back_up_now() -> Path:
    with _take_folder(timeout=-1):
        return _back_up()


def request_backup() -> None:
    for name in (Duty.Name.BACKUP, Duty.Name.OFFSITE):
        Duty.record(name, is_requested=True)


def _do_what_is_due(duty: Duty) -> None:
    backups, closed = list_backups(), _list_closed_studies()
    erasures = list(BackupErasure.objects.filter(is_done_here=False))
    holds_erased = bool(backups) and any(may_hold_erased(backups[0].name, one.since) for one in erasures)
    is_first = not backups and Study.objects.filter(is_demo=False).exists()
    if duty.is_requested or duty.failed_at or holds_erased or is_first or set(closed) - set(duty.covered):
        _back_up()
        return
    _mark_done(erasures)
    if backups and (duty.done_at is None or timezone.now() - duty.done_at >= INTERVAL):
        if has_changed_since(backups[0]):
            _back_up()
        else:
            Duty.record_success(Duty.Name.BACKUP, covered=closed)
    elif closed != duty.covered:
        # A study has reopened, and its next closing counts again.
        Duty.record(Duty.Name.BACKUP, covered=closed)


def _back_up() -> Path:
    Duty.record(Duty.Name.BACKUP, is_requested=False)
    # Read before the backup's snapshot is taken, so that it has them all.
    erasures, closed = list(BackupErasure.objects.filter(is_done_here=False)), _list_closed_studies()
    try:
        path = _write()
    except (Refusal, OSError, DatabaseError) as error:
        logger.error("The backup failed: %s", error)
        Duty.record_failure(Duty.Name.BACKUP, str(error))
        raise Refusal(f"The backup failed: {error}") from error
    since = min((erasure.since for erasure in erasures), default=None)
    clean = [other.name for other in list_backups() if other == path or not may_hold_erased(other.name, since)]
    kept = choose_kept(clean)
    for other in list_backups():
        if other.name not in kept:
            other.unlink()
    _delete_oldest(sum(one.stat().st_size for one in list_backups()) - int(MAX_SHARE * measure_disk().total))
    _mark_done(erasures)
    Duty.record_success(Duty.Name.BACKUP, covered=closed)
    return path


def _write() -> Path:
    (folder := locate_copies()).mkdir(mode=0o700, exist_ok=True)
    _make_room(_estimate_size())
    (workshop := folder / WORKSHOP).mkdir()
    try:
        write_backup(workshop / "backup.zip")
        # Names must rise, even within a second or after the clock was set back.
        later = [moment + timedelta(seconds=1) for path in list_backups() if (moment := read_time(path.name))]
        path = (workshop / "backup.zip").rename(folder / max([timezone.now(), *later]).strftime(NAME_FORMAT))
    finally:
        shutil.rmtree(workshop)
    # The new name must be on the disk before older backups are deleted.
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
    return path


def _estimate_size() -> int:
    """From above, since compressed rows are smaller than their tables."""
    if connection.vendor == "postgresql":
        statement = "SELECT pg_database_size(current_database())"
    else:
        statement = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
    with connection.cursor() as cursor:
        cursor.execute(statement)
        size = cursor.fetchall()[0][0]
    for path in Path(settings.MEDIA_ROOT).glob("*/*"):
        # A study may be deleted meanwhile.
        with suppress(FileNotFoundError):
            size += path.stat().st_size
    return size


def _make_room(size: int) -> None:
    shortfall = size - measure_disk().spare
    if shortfall > sum(path.stat().st_size for path in list_backups()[1:]):
        raise Refusal(f"The disk has too little room. A backup needs {filesizeformat(shortfall)} more.")
    _delete_oldest(shortfall)


def _delete_oldest(n_bytes: int) -> None:
    """The newest always stays."""
    for path in reversed(list_backups()[1:]):
        if n_bytes <= 0:
            return
        n_bytes -= path.stat().st_size
        path.unlink()


def _list_closed_studies() -> list[int]:
    closed = Study.objects.filter(state=Study.State.CLOSED, is_demo=False, is_rehearsal=False, collection__isnull=False)
    return list(closed.order_by("id").values_list("id", flat=True))


def _mark_done(erasures: list[BackupErasure]) -> None:
    BackupErasure.objects.filter(pk__in=[erasure.pk for erasure in erasures]).update(is_done_here=True)


@contextmanager
def _take_folder(timeout: float) -> Iterator[None]:
    with FileLock(settings.DATA_DIR / "backup.lock", timeout=timeout):
        # A process that was killed leaves its part behind, where no erasure would reach it.
        shutil.rmtree(locate_copies() / WORKSHOP, ignore_errors=True)
        yield
