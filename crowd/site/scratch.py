"""A temporary folder for each of the supervisor's children, so that a killed one leaves no upload behind."""

import secrets
import shutil
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from filelock import FileLock, Timeout


class ScratchFolder:
    """Its lock tells other supervisors that it is in use. The system releases that however this process ends."""

    def __init__(self) -> None:
        self.path = _locate_all() / secrets.token_hex(8)
        self.path.parent.mkdir(mode=0o700, exist_ok=True)
        self._lock = _make_lock(self.path)
        self._lock.acquire()
        self.path.mkdir()

    def empty(self) -> None:
        empty_folder(self.path)

    def remove(self) -> None:
        _remove(self.path)
        self._lock.release()


def empty_folder(folder: Path) -> None:
    """The folder itself stays, since a full disk could refuse a new one."""
    for path in folder.glob("*"):
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink(missing_ok=True)


def remove_abandoned_folders() -> None:
    for folder in filter(Path.is_dir, _locate_all().glob("*")):
        with suppress(Timeout), _make_lock(folder):
            _remove(folder)


def _remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.with_suffix(".lock").unlink(missing_ok=True)


def _make_lock(folder: Path) -> FileLock:
    return FileLock(folder.with_suffix(".lock"), timeout=0)


def _locate_all() -> Path:
    return Path(settings.DATA_DIR, "scratch")
