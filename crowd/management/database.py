"""Bringing the database up to date, when several processes may start at once."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core.management import call_command
from django.db import Error as DatabaseError
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone
from filelock import FileLock

from crowd.errors import Refusal
from crowd.studies.erasure import erase_from_disk
from crowd.studies.upgrade_copies import list_copies, locate_copies

# Any number will do, as long as every release uses the same.
ADVISORY_LOCK = 7_372_238


@contextmanager
def lock_schema(purpose: str) -> Iterator[None]:
    with explain_faults(purpose), FileLock(settings.DATA_DIR / "migration.lock"):
        # For machines that share no folder. Closing the connection releases it.
        if connection.vendor == "postgresql":
            connection.cursor().execute("SELECT pg_advisory_lock(%s)", [ADVISORY_LOCK])
        yield


@contextmanager
def explain_faults(purpose: str) -> Iterator[None]:
    try:
        yield
    except (DatabaseError, OSError) as error:
        raise Refusal(f"Cannot {purpose}: {' '.join(str(error).split())}") from error
    finally:
        connection.close()


def is_up_to_date() -> bool:
    executor = MigrationExecutor(connection)
    return not executor.migration_plan(executor.loader.graph.leaf_nodes())


def upgrade_database() -> None:
    executor = MigrationExecutor(connection)
    applied, known = executor.loader.applied_migrations, executor.loader.disk_migrations
    if any(app == "crowd" for app, _ in applied.keys() - known.keys()):
        raise Refusal("A newer Tercet has upgraded this database. Install that version, or restore a backup.")
    if not executor.migration_plan(executor.loader.graph.leaf_nodes()):
        return
    if applied and connection.vendor == "sqlite":
        _copy_sqlite()
    call_command("migrate", verbosity=0)
    if len(list_copies()) > 1:
        # Older copies may hold what was erased under a release that left them alone.
        erase_from_disk(since=None)


def _copy_sqlite() -> None:
    copy = locate_copies() / f"before-upgrade-{timezone.now():%Y%m%d-%H%M%S}.sqlite3"
    copy.parent.mkdir(mode=0o700, exist_ok=True)
    (unfinished := copy.with_name("unfinished")).unlink(missing_ok=True)
    connection.cursor().execute("VACUUM INTO %s", [str(unfinished)])
    unfinished.rename(copy)
    print(f"Upgrading the database. A copy from before is in {copy}", flush=True)
