from pathlib import Path
from typing import Any, NotRequired, TypedDict, cast

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view, parser_classes
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from crowd.api.schema import describe_upload
from crowd.errors import Refusal
from crowd.models import Item
from crowd.site.upload_handler import ClosedUpload
from crowd.studies.access import get_study
from crowd.studies.items import list_items, remove_items
from crowd.studies.uploads import upload_files

UPLOAD = describe_upload(
    files={"type": "array", "items": {"type": "string", "format": "binary"}},
    names={"type": "array", "items": {"type": "string"}},
    gifs_as_videos={"type": "boolean"},
)


class DescribedItem(TypedDict):
    id: int
    name: str
    url: str
    thumbnail_url: str
    labels: dict[str, str]
    caption: NotRequired[str]
    text: NotRequired[str]
    seconds: NotRequired[float]


class ItemSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    name = serializers.CharField()
    url = serializers.CharField()
    thumbnail_url = serializers.CharField()
    labels = serializers.DictField(child=serializers.CharField())
    caption = serializers.CharField(required=False, help_text="For an item whose thumbnail is only this, in letters.")
    text = serializers.CharField(required=False)
    seconds = serializers.FloatField(required=False)


class RemarkSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    reason = serializers.CharField()


class ItemsSerializer(serializers.Serializer[Any]):
    items = ItemSerializer(many=True)
    skipped = RemarkSerializer(many=True, required=False)
    notes = RemarkSerializer(many=True, required=False)


@extend_schema(methods=["GET"], summary="List the items", responses=ItemsSerializer)
@extend_schema(methods=["POST"], summary="Upload items or ZIPs", request=UPLOAD, responses={201: ItemsSerializer})
@api_view(["GET", "POST"])
@parser_classes([MultiPartParser])
def items(request: Request, slug: str) -> Response:
    study = get_study(request, slug)
    if request.method != "POST":
        return Response({"items": [describe_item(item) for item in list_items(study)]})
    gifs_as_videos = request.POST.get("gifs_as_videos", "").lower() in serializers.BooleanField.TRUE_VALUES
    report = upload_files(study=study, files=_list_uploads(request), gifs_as_videos=gifs_as_videos)
    return Response(
        {
            "items": [describe_item(item) for item in report.items],
            "skipped": [remark._asdict() for remark in report.skipped],
            "notes": [remark._asdict() for remark in report.notes],
        },
        201,
    )


@extend_schema(summary="Remove an item from a draft", responses={204: None})
@api_view(["DELETE"])
def item(request: Request, slug: str, item_id: int) -> Response:
    get_object_or_404((study := get_study(request, slug)).items, pk=item_id)
    remove_items(study=study, items=study.items.filter(pk=item_id))
    return Response(status=204)


def describe_item(item: Item) -> DescribedItem:
    described = DescribedItem(
        id=item.pk, name=item.name, url=item.url, thumbnail_url=item.thumbnail_url, labels=item.labels
    )
    if not item.thumbnail and item.label:
        described["caption"] = item.label
    if item.text:
        described["text"] = item.text
    if item.seconds:
        described["seconds"] = item.seconds
    return described


def _list_uploads(request: Request) -> list[tuple[str, Path]]:
    files = cast(list[ClosedUpload], request.FILES.getlist("files"))
    if not files:
        raise Refusal("Send the items' files or ZIPs in the multipart field `files`.")
    # Django drops the folders from a file's name, so a folder's paths come in a field of their own.
    # A form sends a field that was left empty, too.
    names = given if any(given := request.POST.getlist("names")) else [file.name or "" for file in files]
    if len(names) != len(files):
        raise Refusal(f"There are {len(names)} `names` for {len(files)} `files`.")
    return [(name, file.path) for name, file in zip(names, files, strict=True)]
