from pathlib import Path
from typing import NamedTuple

from django.http import FileResponse, HttpResponse, HttpResponseBase
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import api_view, permission_classes
from rest_framework.permissions import AllowAny
from rest_framework.request import Request

from crowd.api.schema import describe_file
from crowd.formats.name_tiles import draw_name_tile
from crowd.studies.access import get_item, is_public

MAX_PUBLIC_FILES = 100_000


class PublicFile(NamedTuple):
    path: Path
    headers: list[tuple[str, str]]


# By the address. A launched study's image never changes, so `crowd.api.front` serves it from its second request on.
PUBLIC_FILES: dict[str, PublicFile] = {}


@extend_schema(summary="An item's image", responses=describe_file("image/*"))
@api_view(["GET"])
@permission_classes([AllowAny])
def image(request: Request, key: str, is_thumbnail: bool = False) -> HttpResponseBase:
    item = get_item(request.user, key)
    file = item.thumbnail if is_thumbnail else item.image
    may_be_redrawn = item.master and item.study.is_draft
    headers = {"Cache-Control": "private, no-cache" if may_be_redrawn else "private, max-age=31536000, immutable"}
    if not file:
        return HttpResponse(draw_name_tile(item.name), "image/svg+xml", headers=headers)
    response = FileResponse(file.open(), headers=headers)
    response.block_size = 2**18
    if is_public(item.study):
        if len(PUBLIC_FILES) >= MAX_PUBLIC_FILES:
            PUBLIC_FILES.clear()
        PUBLIC_FILES[request.path] = PublicFile(Path(file.path), list(response.items()))
    return response
