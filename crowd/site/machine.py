"""What the site needs of its machine."""

import sqlite3
from pathlib import Path

import psutil
from django.conf import settings
from django.db import connection

from crowd.errors import Refusal
from crowd.site.processes import raise_file_limit

# The first that has RETURNING.
OLDEST_SQLITE = (3, 35)
ENOUGH_CONNECTIONS = 2_000
# WSL shows Windows drives as 9p or drvfs, and virtual machines their host's folders as 9p or vboxsf.
NETWORK_FILE_SYSTEMS = {
    *["nfs", "nfs4", "cifs", "smb3", "smbfs", "afpfs", "afs", "webdav", "davfs", "sshfs", "rclone", "s3fs"],
    *["lustre", "gpfs", "beegfs", "ceph", "glusterfs", "9p", "drvfs", "vboxsf"],
}
# What a container has outside its volumes.
TEMPORARY_FILE_SYSTEMS = {"overlay", "overlayfs", "tmpfs"}


def check_sqlite() -> None:
    if connection.vendor == "sqlite" and sqlite3.sqlite_version_info < OLDEST_SQLITE:
        raise Refusal(
            f"Tercet needs SQLite 3.35 or newer, and this Python has {sqlite3.sqlite_version}. "
            "Install Tercet with a Python from conda-forge or uv, or set TERCET_DATABASE_URL to use PostgreSQL."
        )


def list_warnings() -> list[str]:
    warnings = []
    if connection.vendor == "sqlite":
        folder = Path(connection.settings_dict["NAME"]).resolve().parent
        if (kind := _find_file_system(folder)) in NETWORK_FILE_SYSTEMS:
            warnings.append(
                f"The database in {folder} is on a network file system ({kind}), where SQLite can lose answers. "
                "Move the data folder to a local disk and set TERCET_DATA_DIR, or use PostgreSQL."
            )
    if settings.PUBLIC_URL and _find_file_system(settings.DATA_DIR.resolve()) in TEMPORARY_FILE_SYSTEMS:
        warnings.append(
            f"The data folder {settings.DATA_DIR} is temporary, and would be lost with its container or at a restart. "
            "Mount a volume there, or set TERCET_DATA_DIR to a folder on one."
        )
    if (n_connections := raise_file_limit()) < ENOUGH_CONNECTIONS:
        warnings.append(
            f"The limit on open files allows only {n_connections:,} connections at once, and a browser opens several. "
            "Raise the hard limit (ulimit -Hn, or LimitNOFILE under systemd)."
        )
    return warnings


def _find_file_system(folder: Path) -> str:
    # Of two mounts at one place, such as an automounter and what it mounted, the later counts.
    kinds = {Path(mount.mountpoint): mount.fstype for mount in psutil.disk_partitions(all=True)}
    return next((kinds[place] for place in (folder, *folder.parents) if place in kinds), "").removeprefix("fuse.")
