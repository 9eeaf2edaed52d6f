"""Encrypted copies of the backups in a second place, through restic.

The copies are not a mirror of the folder, or a new and empty server would delete them. They follow the same rules.
"""

import json
import logging
import os
import subprocess
from pathlib import Path
from typing import IO

from django.conf import settings
from django.utils import timezone
from django.utils.crypto import salted_hmac

from crowd.errors import Refusal
from crowd.models import BackupErasure, Duty
from crowd.upkeep.backup_folder import choose_kept, list_backups, list_clean_backups, may_hold_erased, read_time
from crowd.upkeep.backups import INTERVAL

logger = logging.getLogger(__name__)

TAG = "tercet"
# restic itself goes on trying to connect for a quarter of an hour.
LISTING_SECONDS = 60
TRANSFER_SECONDS = 12 * 3600


def copy_if_due() -> None:
    erasures = list(BackupErasure.objects.filter(is_done_here=True))
    if settings.OFFSITE_REPOSITORY and not _bring_up_to_date(erasures):
        return
    for erasure in erasures:
        erasure.delete()


def is_copied(backup: Path) -> bool:
    return _mark(backup) in Duty.read(Duty.Name.OFFSITE).covered


def fetch_copy(name: str, folder: Path) -> Path:
    """Without a name, the newest."""
    if not settings.OFFSITE_REPOSITORY:
        raise Refusal("Set TERCET_OFFSITE_REPOSITORY and TERCET_OFFSITE_PASSWORD first.")
    snapshots = {found: snapshot for snapshot, found in _list_snapshots().items()}
    name = name or max(snapshots, default="")
    if name not in snapshots:
        raise Refusal(f"There is no such copy. The off-site copies are: {', '.join(sorted(snapshots)) or 'none'}.")
    with (folder / name).open("wb") as file:
        _run_restic("dump", snapshots[name], f"/{name}", stdout=file)
    return folder / name


def _bring_up_to_date(erasures: list[BackupErasure]) -> bool:
    duty, now = Duty.read(Duty.Name.OFFSITE), timezone.now()
    clean, here = list_clean_backups(), list_backups()
    if duty.is_waiting_to_retry or not here or clean != here:
        return False
    # The daily look finds a place that was emptied, changed or locked.
    is_fresh = duty.done_at and now - duty.done_at < INTERVAL and not duty.failed_at
    if is_fresh and is_copied(here[0]) and not erasures and not duty.is_requested:
        return True
    Duty.record(Duty.Name.OFFSITE, is_requested=False)
    try:
        _copy(here, erasures, is_retry=bool(duty.failed_at))
    except FileNotFoundError:
        # The backup has just been replaced.
        return False
    except Refusal as refusal:
        logger.error("The off-site copy failed: %s", refusal)
        Duty.record_failure(Duty.Name.OFFSITE, str(refusal))
        return False
    Duty.record_success(Duty.Name.OFFSITE, covered=[_mark(here[0])])
    return True


def _copy(here: list[Path], erasures: list[BackupErasure], is_retry: bool) -> None:
    snapshots, newest = _open_repository(), here[0]
    # It removes only the locks of processes that have died.
    _run_restic("unlock")
    if newest.name not in snapshots.values():
        with newest.open("rb") as file:
            _run_restic("backup", "--tag", TAG, "--stdin", "--stdin-filename", newest.name, stdin=file)
    since, names_here = min((erasure.since for erasure in erasures), default=None), {path.name for path in here}
    names = [newest.name, *snapshots.values()]
    kept = choose_kept(name for name in names if name in names_here or not may_hold_erased(name, since))
    doomed = [snapshot for snapshot, name in snapshots.items() if name not in kept]
    if doomed:
        _run_restic("forget", *doomed)
    if doomed or erasures or is_retry:
        # By default, restic would leave some forgotten data in place.
        _run_restic("prune", "--max-unused", "0")


def _mark(backup: Path) -> str:
    """With the settings, since a copy in another place or under another password does not count."""
    parts = [backup.name, settings.OFFSITE_REPOSITORY, settings.OFFSITE_PASSWORD]
    return salted_hmac("tercet.offsite", str(parts), algorithm="sha256").hexdigest()


def _open_repository() -> dict[str, str]:
    try:
        return _list_snapshots()
    except Refusal as refusal:
        # Older versions of restic have no exit status for a repository that is not there. None overwrites one.
        try:
            _run_restic("init", seconds=LISTING_SECONDS)
        except Refusal:
            raise refusal from None
        return {}


def _list_snapshots() -> dict[str, str]:
    """Each snapshot's id, with the name of its backup."""
    listed = json.loads(_run_restic("snapshots", "--json", "--no-lock", "--tag", TAG, seconds=LISTING_SECONDS))
    names = {snapshot["id"]: Path(snapshot["paths"][0]).name for snapshot in listed}
    return {snapshot: name for snapshot, name in names.items() if read_time(name)}


def _run_restic(
    *arguments: str,
    stdin: IO[bytes] | int = subprocess.DEVNULL,
    stdout: IO[bytes] | int = subprocess.PIPE,
    seconds: float = TRANSFER_SECONDS,
) -> bytes:
    # Whoever runs Tercet may use restic for other things too.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("RESTIC_")}
    environment |= {"RESTIC_REPOSITORY": settings.OFFSITE_REPOSITORY, "RESTIC_PASSWORD": settings.OFFSITE_PASSWORD}
    command = ["restic", "--no-cache", "--quiet", *arguments]
    try:
        outcome = subprocess.run(
            command, env=environment, stdin=stdin, stdout=stdout, stderr=subprocess.PIPE, timeout=seconds
        )
    except FileNotFoundError:
        raise Refusal("The program restic is not installed.") from None
    except subprocess.TimeoutExpired:
        raise Refusal("The off-site storage did not answer in time.") from None
    if outcome.returncode:
        # The address may hold a password.
        said = outcome.stderr.decode(errors="replace").replace(settings.OFFSITE_REPOSITORY, "the repository")
        cause = " ".join(said.partition("Is there a repository")[0].split())[-300:]
        raise Refusal(f"restic said: {cause.removesuffix('.')}.")
    return outcome.stdout
