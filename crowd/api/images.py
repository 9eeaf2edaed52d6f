"""The files of items, whether images or clips."""

from pathlib import Path
from typing import NamedTuple

from django.http import HttpResponse, HttpResponseBase
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import api_view, permission_classes
from rest_framework.permissions import AllowAny
from rest_framework.request import Request
from whitenoise.media_types import MediaTypes
from whitenoise.middleware import WhiteNoiseMiddleware
from whitenoise.responders import StaticFile

from crowd.api.schema import describe_file
from crowd.formats.name_tiles import draw_name_tile
from crowd.studies.access import get_item, is_public, require_member

MEDIA_TYPES = MediaTypes()
MAX_PUBLIC_FILES = 100_000


class PublicFile(NamedTuple):
    path: Path
    headers: list[tuple[str, str]]


# By the address. A launched study's file never changes, so `crowd.api.front` serves it from its second request on.
PUBLIC_FILES: dict[str, PublicFile] = {}


@extend_schema(summary="An item's image or clip, or a range of its bytes", responses=describe_file("*/*"))
@api_view(["GET"])
@permission_classes([AllowAny])
def image(request: Request, key: str, is_thumbnail: bool = False) -> HttpResponseBase:
    item = get_item(request.user, key)
    file = item.thumbnail if is_thumbnail else item.shown_file
    may_change = item.study.is_draft and (item.master or not is_thumbnail)
    headers = {"Cache-Control": "private, no-cache" if may_change else "private, max-age=31536000, immutable"}
    if not file:
        # Annotators must not learn its name.
        if not item.text:
            require_member(request.user, item.study)
        return HttpResponse(draw_name_tile(item.label), "image/svg+xml", headers=headers)
    path = Path(file.path)
    # Its time of change would not tell an equalised copy from the original.
    headers |= {"Content-Type": MEDIA_TYPES.get_type(file.path), "Accept-Ranges": "bytes", "ETag": f'"{path.stem}"'}
    response = WhiteNoiseMiddleware.serve(StaticFile(file.path, list(headers.items())), request)
    response.block_size = 2**18
    if is_public(item.study) and response.status_code == 200:
        if len(PUBLIC_FILES) >= MAX_PUBLIC_FILES:
            PUBLIC_FILES.clear()
        PUBLIC_FILES[request.path] = PublicFile(path, list(response.items()))
    return response
