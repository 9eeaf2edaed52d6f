"""A whole installation in one ZIP that any database can read: a manifest, a JSON line for each row, and the images."""

import base64
import json
import os
import shutil
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypedDict
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, ZipInfo

from django.core.files.storage import default_storage
from django.db import connection, transaction
from django.db.migrations.loader import MigrationLoader
from django.db.models import BinaryField, JSONField, Max, Model, TextField
from django.db.models.functions import Cast, Length
from django.utils import timezone

from crowd.errors import Refusal
from crowd.models.items import FILE_FIELDS

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
# These would let whoever reads the backup join a study, or spend on Prolific.
SECRET = {"crowd_invitation", "crowd_prolificaccount"}
TRANSIENT = {f"crowd_{name}" for name in ("worker", "erasure", "backuperasure", "duty", "notice", "prolificreport")}
NOT_KEPT = SECRET | TRANSIENT
# Its times change while nothing else does.
RECOUNTED = "crowd_tally"
# A row can be larger, and then comes alone.
BYTES_AT_ONCE = 10**6
MAX_ROWS_AT_ONCE = 2_000
# In base 64, pieces of a multiple of three bytes join up without padding.
PIECE_BYTES = 3 * 2**18

Write = Callable[[bytes], object]


class Table(TypedDict):
    columns: list[str]
    n_rows: int


class Manifest(TypedDict):
    format_version: int
    tercet_version: str
    created: str
    # The last one that the database had.
    migration: str
    tables: dict[str, Table]
    missing_images: list[str]


def _spell(value: object) -> str:
    """For what JSON has no type of its own."""
    return base64.b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)


ENCODER = json.JSONEncoder(default=_spell, separators=(",", ":"))


def write_backup(path: Path) -> Manifest:
    """Return the manifest. An earlier file of that name is replaced only by a complete one."""
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".tercet-") as folder:
        (unfinished := Path(folder, "backup")).touch(mode=0o600)
        with unfinished.open("wb") as file:
            with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
                manifest = _fill(archive)
            file.flush()
            os.fsync(file.fileno())
        unfinished.replace(path)
    return manifest


def has_changed_since(path: Path) -> bool:
    """Whether any table differs from that of this backup. An item's file never changes under its name."""
    try:
        with ZipFile(path) as archive:
            stored = {member.filename: member.CRC for member in archive.infolist()}
    except (BadZipFile, OSError):
        return True
    with _read_snapshot():
        models = list_models(find_migration() or "")
        return any(
            _compute_checksum(model) != stored.get(f"tables/{table}.jsonl")
            for table, model in models.items()
            if table != RECOUNTED
        )


def describe_backup(manifest: Manifest) -> str:
    rows = {table.removeprefix("crowd_"): about["n_rows"] for table, about in manifest["tables"].items()}
    # Before migration 0004, imported answers had a table of their own.
    n_answers = rows["answer"] + rows.get("importedanswer", 0)
    counts = f"studies {rows['study']:,}, images {rows['item']:,}, answers {n_answers:,}."
    if missing := manifest["missing_images"]:
        return f"{counts} Image files that were not in the storage: {len(missing):,}, such as {missing[0]}."
    return counts


def find_migration() -> str | None:
    """The last one applied, which may be older than this release's."""
    return max((name for app, name in MigrationLoader(connection).applied_migrations if app == "crowd"), default=None)


def list_models(migration: str) -> dict[str, type[Model]]:
    """The models as they were at that migration, by table."""
    models = MigrationLoader(None).project_state(("crowd", migration)).apps.get_app_config("crowd").get_models()
    return {model._meta.db_table: model for model in models if model._meta.db_table not in NOT_KEPT}


def list_images() -> set[str]:
    """In SQL, since the table may be of an older or a newer release."""
    with connection.cursor() as cursor:
        columns = [column.name for column in connection.introspection.get_table_description(cursor, "crowd_item")]
        cursor.execute(f"SELECT {', '.join(name for name in FILE_FIELDS if name in columns)} FROM crowd_item")
        return {name for row in cursor.fetchall() for name in row if name}


def _fill(archive: ZipFile) -> Manifest:
    with _read_snapshot():
        if not (migration := find_migration()):
            raise Refusal("This installation holds nothing to back up. Check TERCET_DATA_DIR and TERCET_DATABASE_URL.")
        if ("crowd", migration) not in MigrationLoader(None).disk_migrations:
            raise Refusal("A newer Tercet has upgraded this database. Back it up with that version.")
        tables = {}
        for table, model in list_models(migration).items():
            with archive.open(f"tables/{table}.jsonl", "w", force_zip64=True) as file:
                tables[table] = _write_table(file.write, model)
        images = sorted(list_images())
    manifest: Manifest = {
        "format_version": FORMAT_VERSION,
        "tercet_version": version("tercet"),
        "created": timezone.now().isoformat(timespec="seconds"),
        "migration": migration,
        "tables": tables,
        "missing_images": [name for name in images if not _write_image(archive, name)],
    }
    archive.writestr(MANIFEST, json.dumps(manifest, indent=2))
    return manifest


@contextmanager
def _read_snapshot() -> Iterator[None]:
    """See the database as of one moment, without holding up an answer."""
    if connection.vendor == "postgresql":
        with transaction.atomic():
            connection.cursor().execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield
    else:
        # Django's own transactions take the write lock.
        connection.cursor().execute("BEGIN DEFERRED")
        try:
            yield
        finally:
            connection.rollback()


def _write_table(write: Write, model: Any) -> Table:
    fields, n_rows = model._meta.concrete_fields, 0
    columns = [field.attname for field in fields]
    rows_at_once = _count_rows_at_once(model)
    has_long_bytes = rows_at_once < MAX_ROWS_AT_ONCE and any(isinstance(field, BinaryField) for field in fields)
    for row in model.objects.order_by("pk").values_list(*columns).iterator(rows_at_once):
        if has_long_bytes:
            _write_in_pieces(write, row)
        else:
            write(f"{ENCODER.encode(row)}\n".encode())
        n_rows += 1
    return {"columns": columns, "n_rows": n_rows}


def _compute_checksum(model: Any) -> int:
    checksum = 0

    def add(content: bytes) -> None:
        nonlocal checksum
        checksum = zlib.crc32(content, checksum)

    _write_table(add, model)
    return checksum


def _count_rows_at_once(model: Any) -> int:
    """By the longest values of the columns that have no limit."""
    lengths = {}
    for field in model._meta.concrete_fields:
        if isinstance(field, BinaryField | JSONField | TextField):
            value = Cast(field.name, TextField()) if isinstance(field, JSONField) else field.name
            lengths[f"longest_{field.name}"] = Max(Length(value), default=0)
    row_bytes = sum(model.objects.aggregate(**lengths).values())
    return min(MAX_ROWS_AT_ONCE, 1 + BYTES_AT_ONCE // max(1, row_bytes))


def _write_in_pieces(write: Write, row: tuple[Any, ...]) -> None:
    """Write its JSON line without making copies of its bytes."""
    for place, value in enumerate(row):
        write(b"," if place else b"[")
        if isinstance(value, bytes | memoryview):
            write(b'"')
            for start in range(0, len(value), PIECE_BYTES):
                write(base64.b64encode(value[start : start + PIECE_BYTES]))
            write(b'"')
        else:
            write(ENCODER.encode(value).encode())
    write(b"]\n")


def _write_image(archive: ZipFile, name: str) -> bool:
    try:
        image = default_storage.open(name)
    except FileNotFoundError:
        return False
    with image, archive.open(ZipInfo(f"images/{name}"), "w") as file:
        shutil.copyfileobj(image, file)
    return True
