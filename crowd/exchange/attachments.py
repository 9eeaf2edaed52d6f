"""A file to download, from a page or from the API."""

from collections.abc import Iterable

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

from tercet.figures.formats import FORMATS

CONTENT_TYPES = FORMATS | {
    "csv": "text/csv; charset=utf-8",
    "txt": "text/plain; charset=utf-8",
    "html": "text/html; charset=utf-8",
    "npy": "application/octet-stream",
    "h5": "application/x-hdf5",
    "zip": "application/zip",
}


def attach(name: str, chunks: Iterable[bytes]) -> StreamingHttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, name), "Cache-Control": "no-store"}
    # Django closes a generator, and so the cursors of a download that broke off, before it gives up the connection.
    content = (chunk for chunk in chunks if chunk)
    return StreamingHttpResponse(content, content_type=CONTENT_TYPES[name.rpartition(".")[2]], headers=headers)
