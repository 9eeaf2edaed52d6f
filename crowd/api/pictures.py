"""Pictures in a study's instructions."""

from typing import Any

from django.urls import reverse
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view, parser_classes
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from crowd.api.schema import describe_upload
from crowd.api.tables import FILE
from crowd.errors import Refusal
from crowd.studies.access import get_study
from crowd.studies.pictures import list_picture_names, remove_picture, store_upload


class PictureSerializer(serializers.Serializer[Any]):
    name = serializers.CharField(help_text="A line `![what it shows](name)` in the instructions shows it.")
    url = serializers.CharField()


@extend_schema(methods=["GET"], summary="List the instructions' pictures", responses=PictureSerializer(many=True))
@extend_schema(
    methods=["POST"],
    summary="Add a picture for a draft's instructions, or replace the one of its name",
    request=describe_upload(file=FILE),
    responses={201: PictureSerializer(many=True)},
)
@extend_schema(
    methods=["DELETE"],
    summary="Remove a draft's picture",
    parameters=[OpenApiParameter("name", required=True)],
    responses={204: None},
)
@api_view(["GET", "POST", "DELETE"])
@parser_classes([MultiPartParser])
def pictures(request: Request, slug: str) -> Response:
    study = get_study(request, slug)
    if request.method == "DELETE":
        remove_picture(study, request.query_params.get("name", ""))
        return Response(status=204)
    if request.method == "POST":
        if len(uploads := request.FILES.getlist("file")) != 1:
            raise Refusal("Send one picture in the multipart field `file`.")
        store_upload(study, uploads[0])
    listed = [{"name": name, "url": reverse("picture", args=[study.slug, name])} for name in list_picture_names(study)]
    return Response(listed, 201 if request.method == "POST" else 200)
