"""Binary files made piece by piece, so that their size costs no memory."""

import io
import stat
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import partial

import numpy as np
from stream_zip import ZIP_64, stream_zip

CHUNK_BYTES = 2**18
# With one date for every file, the same data gives the same bytes.
NO_DATE = datetime(1980, 1, 1)


def write_npy(parts: Iterable[np.ndarray]) -> Iterator[bytes]:
    """Rows of three integers. The header needs their number, so they wait in a temporary file."""
    with tempfile.TemporaryFile() as rows:
        for part in parts:
            rows.write(part.astype("<i8").tobytes())
        description = {"descr": "<i8", "fortran_order": False, "shape": (rows.tell() // 24, 3)}
        np.lib.format.write_array_header_1_0(header := io.BytesIO(), description)
        yield header.getvalue()
        rows.seek(0)
        yield from iter(lambda: rows.read(CHUNK_BYTES), b"")


def write_zip(files: Iterable[tuple[str, Iterable[bytes]]]) -> Iterable[bytes]:
    members = ((name, NO_DATE, stat.S_IFREG | 0o644, ZIP_64, chunks) for name, chunks in files)
    # The library's own level, 9, is far slower on tables and saves little.
    compress = partial(zlib.compressobj, wbits=-zlib.MAX_WBITS)
    return stream_zip(members, CHUNK_BYTES, compress, extended_timestamps=False)
