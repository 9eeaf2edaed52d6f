"""Items that are in no query, and their predicted places on a study's maps."""

from pathlib import Path
from typing import Any, cast

import numpy as np
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view, parser_classes
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from crowd.analysis.layouts import find_turn, view_maps
from crowd.analysis.new_items import list_new_items, place_new_items, remove_new_items, upload_new_items
from crowd.api.images import MEDIA_TYPES
from crowd.api.items import RemarkSerializer, describe_item
from crowd.api.schema import describe_file, describe_upload
from crowd.api.tables import FILE, take_files
from crowd.errors import Refusal
from crowd.models import NewItem, Study
from crowd.site.upload_handler import ClosedUpload
from crowd.studies.access import get_run, get_study
from tercet.reports.packing import pack_maps


class NewItemSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    name = serializers.CharField()
    is_placed = serializers.BooleanField(help_text="False until a worker has computed its features.")


class AddedSerializer(serializers.Serializer[Any]):
    added = serializers.ListField(child=serializers.CharField(), help_text="Their names.")
    skipped = RemarkSerializer(many=True)
    notes = serializers.ListField(child=serializers.CharField())


@extend_schema(methods=["GET"], summary="List the new items", responses=NewItemSerializer(many=True))
@extend_schema(
    methods=["POST"],
    summary="Upload new items to place on the maps: rows like the table of features, or else images, texts or ZIPs",
    request=describe_upload(file={"type": "array", "items": FILE}),
    responses={201: AddedSerializer},
)
@extend_schema(methods=["DELETE"], summary="Remove all new items", responses={204: None})
@api_view(["GET", "POST", "DELETE"])
@parser_classes([MultiPartParser])
def new_items(request: Request, slug: str) -> Response:
    study = get_study(request, slug)
    if request.method == "POST":
        return Response(AddedSerializer(upload_new_items(study=study, files=_list_uploads(request, study))).data, 201)
    if request.method == "DELETE":
        remove_new_items(study=study)
        return Response(status=204)
    items = list_new_items(study)
    waiting = set(items.filter(features=None).values_list("id", flat=True))
    return Response([item | {"is_placed": item["id"] not in waiting} for item in map(dict, items.values("id", "name"))])


@extend_schema(summary="Remove one new item", operation_id="studies_new_item_destroy", responses={204: None})
@api_view(["DELETE"])
def new_item(request: Request, slug: str, new_item_id: int) -> Response:
    study = get_study(request, slug)
    get_object_or_404(study.new_items.only("id"), pk=new_item_id)
    remove_new_items(study=study, item_id=new_item_id)
    return Response(status=204)


@extend_schema(summary="A new image's thumbnail", responses=describe_file("image/*"))
@api_view(["GET"])
def thumbnail(request: Request, slug: str, new_item_id: int) -> HttpResponse:
    item = get_object_or_404(get_study(request, slug).new_items.exclude(thumbnail_extension=""), pk=new_item_id)
    content_type = MEDIA_TYPES.get_type(f"thumbnail.{item.thumbnail_extension}")
    return HttpResponse(item.thumbnail, content_type, headers={"Cache-Control": "private, max-age=3600"})


@extend_schema(summary="A run's map with the new items, as its page draws it", responses=OpenApiTypes.OBJECT)
@api_view(["GET"])
def picture(request: Request, run_id: int) -> Response:
    run = get_run(request, run_id)
    placed, view, turn = place_new_items(run), view_maps(run), find_turn(run.study, run.result)
    points = placed.points if turn is None else placed.points @ turn
    return Response(
        {
            "items": [*map(describe_item, view.items), *(_describe(run.study, item) for item in placed.items)],
            "titles": view.titles,
            "predicted": view.predicted + [True] * len(points),
            "colourings": {},
            **pack_maps(np.concatenate([view.maps[0], points])[None], None, None),
        }
    )


def _describe(study: Study, item: NewItem) -> dict[str, object]:
    # Negative, so that it differs from the id of each of the study's own items.
    described = {"id": -item.pk, "name": item.name}
    if item.thumbnail_extension:
        return described | {"thumbnail_url": reverse("api:new-item-thumbnail", args=[study.slug, item.pk])}
    return described | {"caption": item.text or item.name}


def _list_uploads(request: Request, study: Study) -> list[tuple[str, Path]]:
    if study.feature_checksum:
        return [(name, path) for path, name in take_files(request)]
    files = cast(list[ClosedUpload], request.FILES.getlist("file"))
    if not files:
        raise Refusal("Send the new items' files or ZIPs in the multipart field `file`.")
    return [(file.name or "", file.path) for file in files]
