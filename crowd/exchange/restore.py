"""Replacing an installation with a backup. It is one transaction, so a fault anywhere leaves all as it was."""

import json
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from io import TextIOWrapper
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from django.core.exceptions import FieldDoesNotExist, SuspiciousFileOperation, ValidationError
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import DataError, IntegrityError, connection, transaction
from django.db.migrations.loader import MigrationLoader
from django.db.models import Max

from crowd.errors import Refusal
from crowd.exchange import backup
from crowd.models import Answer, Trial
from tercet.files.archives import DAMAGE

OWN_TABLES = ("crowd_", "auth_", "django_")
ENCODED_FIELDS = ("DateTimeField", "DecimalField", "BinaryField", "JSONField")
BAD_CONTENT = (KeyError, TypeError, ValueError, FieldDoesNotExist, ValidationError, SuspiciousFileOperation)
DAMAGED = "{} is damaged or is not a Tercet backup. Nothing was changed."


def restore_backup(path: Path, *, overwrite: bool) -> backup.Manifest:
    """Return the manifest."""
    with _open_checked(path) as archive:
        try:
            manifest = _read_manifest(archive)
            old_images = _check_installation(overwrite)
            # SQLite changes tables only with its foreign keys off. They are checked after loading.
            with _remove_on_fault() as added, connection.constraint_checks_disabled(), transaction.atomic():
                images = _load_tables(archive, manifest) - set(manifest["missing_images"])
                for name in sorted(images):
                    _restore_image(name, archive.read(f"images/{name}"), added)
                call_command("migrate", verbosity=0)
                _skip_trial_ids()
        except Refusal:  # It is a ValueError too, but names its own cause.
            raise
        except (*BAD_CONTENT, IntegrityError, DataError) as error:
            raise Refusal(DAMAGED.format(path)) from error
    for name in old_images - images - set(manifest["missing_images"]):
        default_storage.delete(name)
    return manifest


def _open_checked(path: Path) -> ZipFile:
    if not path.is_file():
        raise Refusal(f"There is no file {path}.")
    path.open("rb").close()  # A missing right is no damage.
    try:
        if (archive := ZipFile(path)).testzip() is None:
            return archive
    except (*DAMAGE, RuntimeError) as error:
        raise Refusal(DAMAGED.format(path)) from error
    raise Refusal(DAMAGED.format(path))


def _read_manifest(archive: ZipFile) -> backup.Manifest:
    manifest = json.loads(archive.read(backup.MANIFEST))
    is_known = ("crowd", manifest["migration"]) in MigrationLoader(None).disk_migrations
    if manifest["format_version"] > backup.FORMAT_VERSION or not is_known:
        raise Refusal(f"This backup comes from a newer Tercet, {manifest['tercet_version']}. Upgrade first.")
    return manifest


def _check_installation(overwrite: bool) -> set[str]:
    """Return the names of its images."""
    tables = set(connection.introspection.table_names())
    if any(_select(f"SELECT 1 FROM {table} LIMIT 1") for table in tables & {"crowd_user", "crowd_study"}):
        if not overwrite:
            raise Refusal("This installation has accounts or studies. Add --overwrite to replace them all.")
        return backup.list_images()
    return set()


def _load_tables(archive: ZipFile, manifest: backup.Manifest) -> set[str]:
    """The tables are built as they were when the backup was made. Return the names of the images."""
    with connection.schema_editor() as editor:
        for table in connection.introspection.table_names():
            if table.startswith(OWN_TABLES):
                editor.execute(editor.sql_delete_table % {"table": editor.quote_name(table)})
    call_command("migrate", "crowd", manifest["migration"], verbosity=0)
    if connection.vendor == "postgresql":
        # Django has just made some immediate, and the tables come in no particular order.
        connection.cursor().execute("SET CONSTRAINTS ALL DEFERRED")
    models = backup.list_models(manifest["migration"])
    with _forget_statements():
        for table, model in models.items():
            _load_table(archive, model, **manifest["tables"][table])
    connection.check_constraints()
    for statement in connection.ops.sequence_reset_sql(no_style(), list(models.values())):
        _select(statement)
    return backup.list_images()


@contextmanager
def _forget_statements() -> Iterator[None]:
    """To see which to prepare, psycopg keeps its last hundred statements, with the values that Django put into them."""
    if connection.vendor != "postgresql":
        yield
        return
    threshold = connection.connection.prepare_threshold
    connection.connection.prepare_threshold = None
    try:
        yield
    finally:
        connection.connection.prepare_threshold = threshold


def _load_table(archive: ZipFile, model: Any, columns: list[str], n_rows: int) -> None:
    table, fields = model._meta.db_table, [model._meta.get_field(name) for name in columns]
    encoded = [(place, field) for place, field in enumerate(fields) if field.get_internal_type() in ENCODED_FIELDS]
    names = ", ".join(connection.ops.quote_name(field.column) for field in fields)
    statement = f"INSERT INTO {table} ({names}) VALUES ({', '.join(['%s'] * len(fields))})"
    with TextIOWrapper(archive.open(f"tables/{table}.jsonl"), "utf-8") as lines, connection.cursor() as cursor:
        while rows := [json.loads(line) for line in lines.readlines(backup.BYTES_AT_ONCE)]:
            for row in rows:
                if len(row) != len(fields):
                    raise ValueError(f"a row of {table} has {len(row)} values")
                for place, field in encoded:
                    row[place] = field.get_db_prep_save(field.to_python(row[place]), connection)
            cursor.executemany(statement, rows)
            # Otherwise they would still be held while the next are read.
            del rows, row
    if model.objects.count() != n_rows:
        raise ValueError(f"{table} should have {n_rows} rows")


def _skip_trial_ids() -> None:
    """Browsers may hold answers to trials given out after the backup. Those ids must not come to mean other images."""
    given = [Trial.objects.aggregate(id=Max("id", default=0)), Answer.objects.aggregate(id=Max("trial", default=0))]
    last = max(found["id"] for found in given) + 10**7 + secrets.randbelow(10**9)
    if connection.vendor == "postgresql":
        _select(f"SELECT setval(pg_get_serial_sequence('crowd_trial', 'id'), {last})")
    else:
        _select("DELETE FROM sqlite_sequence WHERE name = 'crowd_trial'")
        _select(f"INSERT INTO sqlite_sequence VALUES ('crowd_trial', {last})")


def _select(statement: str) -> list[Any]:
    with connection.cursor() as cursor:
        cursor.execute(statement)
        return cursor.fetchall()


@contextmanager
def _remove_on_fault() -> Iterator[list[str]]:
    added: list[str] = []
    try:
        yield added
    except BaseException:
        for name in added:
            default_storage.delete(name)
        raise


def _restore_image(name: str, content: bytes, added: list[str]) -> None:
    """A name holds a random key and is never used again, so a file of that name that differs is a broken one."""
    if default_storage.exists(name):
        with default_storage.open(name) as present:
            if present.read() == content:
                return
        default_storage.delete(name)
    else:
        added.append(name)
    default_storage.save(name, ContentFile(content))
