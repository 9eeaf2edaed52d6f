"""Reading the files in a ZIP without unpacking it to disk."""

import io
import posixpath
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import IO

from tercet.errors import Refusal
from tercet.files.names import clean_name

MAX_ENTRIES = 50_000
MAX_UNPACKED_BYTES = 20 * 10**9
# Flat drawings in BMP or TIFF shrink a lot, so the ratio counts only for a large archive.
MAX_RATIO = 100
RATIO_APPLIES_FROM_BYTES = 10**9

SYSTEM_FILES = {"__macosx", ".ds_store", "thumbs.db", "desktop.ini"}
ENCRYPTED_FLAG = 0x1
UTF8_FLAG = 0x800
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, NotImplementedError)


@dataclass(frozen=True)
class NamedFile:
    path: str
    size: int
    open: Callable[[], IO[bytes]]


def is_zip(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) in (b"PK\x03\x04", b"PK\x05\x06")


def is_system_file(path: str) -> bool:
    return any(part.lower() in SYSTEM_FILES or part.startswith("._") for part in path.split("/"))


def clean_path(path: str) -> str:
    """Spell a path the same on every system. It becomes a name only, never a place on disk."""
    composed = clean_name(path.replace("\\", "/"))
    printable = "".join(letter for letter in composed if unicodedata.category(letter) not in ("Cc", "Cs"))
    parts = (part.strip() for part in printable.split("/"))
    return "/".join(part for part in parts if part not in ("", ".", "..")) or "unnamed"


@contextmanager
def open_zip(path: Path) -> Iterator[list[NamedFile]]:
    """Yield the files that a person put in the archive. One that is past a limit is refused whole."""
    try:
        archive = zipfile.ZipFile(path)
    except DAMAGE as error:
        raise Refusal("The ZIP is damaged or incomplete.") from error
    with archive:
        _check_size(archive.infolist(), path.stat().st_size)
        files = [
            NamedFile(clean_path(_read_name(entry)), entry.file_size, partial(_open_entry, archive, entry))
            for entry in archive.infolist()
            if not entry.filename.endswith(("/", "\\"))
        ]
        yield [file for file in files if not is_system_file(file.path)]


def drop_shared_folders(files: list[NamedFile]) -> list[NamedFile]:
    """A zipped folder gives the same names as its files do alone."""
    shared = posixpath.commonpath([posixpath.dirname(file.path) for file in files] or [""])
    return [replace(file, path=file.path.removeprefix(f"{shared}/")) for file in files]


def read_file(file: NamedFile) -> bytes:
    try:
        with file.open() as content:
            # One more, so that zipfile reaches the end and compares the checksum.
            return content.read(file.size + 1)
    except (Refusal, *DAMAGE) as error:
        cause = error if isinstance(error, Refusal) else "Its entry in the ZIP is damaged."
        raise Refusal(f"Cannot read {file.path}. {cause}") from error


def measure_unpacked(content: bytes) -> int:
    with suppress(*DAMAGE), zipfile.ZipFile(io.BytesIO(content)) as archive:
        return sum(entry.file_size for entry in archive.infolist())
    return len(content)


def _check_size(entries: list[zipfile.ZipInfo], packed: int) -> None:
    # zipfile never yields more than an entry declares, so the declared sizes can be trusted.
    unpacked = sum(entry.file_size for entry in entries)
    if len(entries) > MAX_ENTRIES:
        raise Refusal(f"The ZIP holds more than {MAX_ENTRIES:,} files.")
    if unpacked > MAX_UNPACKED_BYTES:
        raise Refusal(f"The ZIP unpacks to more than {MAX_UNPACKED_BYTES // 10**9} GB.")
    if unpacked > max(RATIO_APPLIES_FROM_BYTES, MAX_RATIO * packed):
        raise Refusal(f"The ZIP unpacks to over 1 GB, more than {MAX_RATIO} times its size. Send its files instead.")


def _read_name(entry: zipfile.ZipInfo) -> str:
    """macOS writes UTF-8 names without the flag that says so, and zipfile then reads them as cp437."""
    if not entry.flag_bits & UTF8_FLAG:
        with suppress(UnicodeError):
            return entry.filename.encode("cp437").decode()
    return entry.filename


def _open_entry(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> IO[bytes]:
    if entry.flag_bits & ENCRYPTED_FLAG:
        raise Refusal("It is protected by a password.")
    # zipfile inflates the other methods without a bound on memory.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise Refusal("It uses an unsupported compression method. Create the ZIP again with standard compression.")
    try:
        return archive.open(entry)
    except DAMAGE as error:
        raise Refusal("Its entry in the ZIP is damaged.") from error
