"""The ZIPs in the data folder's `backups`: their names, and which of them are kept."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from django.db.models import Min

from crowd.models import BackupErasure
from crowd.studies.upgrade_copies import locate_copies

NAME_FORMAT = "tercet-%Y-%m-%d-%H%M%S.zip"
N_NEWEST = 3
N_DAYS = 7


def read_time(name: str) -> datetime | None:
    """When the backup was finished. A file of another name is not ours, and is never touched."""
    with suppress(ValueError):
        return datetime.strptime(name, NAME_FORMAT).replace(tzinfo=UTC)
    return None


def list_backups() -> list[Path]:
    """Newest first."""
    return sorted((path for path in locate_copies().glob("*.zip") if read_time(path.name)), reverse=True)


def choose_kept(names: Iterable[str]) -> list[str]:
    """The newest few, and before those the last of each of some days. So one busy day cannot push out a week."""
    newest_first = sorted(set(names), reverse=True)
    last_by_day: dict[str, str] = {}
    for name in newest_first[N_NEWEST:]:
        last_by_day.setdefault(name.rpartition("-")[0], name)
    return newest_first[:N_NEWEST] + list(last_by_day.values())[:N_DAYS]


def may_hold_erased(name: str, since: datetime | None) -> bool:
    return since is not None and name >= since.strftime(NAME_FORMAT)


def describe_backups() -> Iterator[tuple[str, datetime | None, int]]:
    """The name, time and size of each that can be downloaded."""
    for path in list_clean_backups():
        # It may just have been replaced.
        with suppress(FileNotFoundError):
            yield path.name, read_time(path.name), path.stat().st_size


def list_clean_backups() -> list[Path]:
    """Those that may leave this machine. The others are about to be replaced."""
    since = BackupErasure.objects.filter(is_done_here=False).aggregate(since=Min("since"))["since"]
    return [path for path in list_backups() if not may_hold_erased(path.name, since)]
