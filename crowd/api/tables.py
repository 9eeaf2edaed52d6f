"""Routes that take a table: triplets to import, labels, and the researcher's own queries."""

from typing import Any, cast

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view, parser_classes
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

import tercet
from crowd.api.schema import OBJECT, describe_upload
from crowd.errors import Refusal
from crowd.exchange.imports import import_table, plan_import
from crowd.exchange.labels import import_labels
from crowd.formats.item_tables import read_queries
from crowd.models.studies import MAX_QUERIES
from crowd.site.upload_handler import ClosedUpload
from crowd.studies.access import get_study
from crowd.studies.design import set_own_queries
from crowd.studies.items import list_items, require_enough_items
from crowd.studies.locking import require_draft

MAX_TABLE_BYTES = 200 * 10**6
ONE_FILE = describe_upload(file={"type": "string", "format": "binary"})


class LabelsSerializer(serializers.Serializer[Any]):
    columns = serializers.ListField(child=serializers.CharField())
    n_labelled = serializers.IntegerField()
    unmatched_lines = serializers.ListField(child=serializers.IntegerField())


class QueriesSerializer(serializers.Serializer[Any]):
    n_queries = serializers.IntegerField()
    n_repeats = serializers.IntegerField()


@extend_schema(summary="Show how a table of triplets would be imported", request=ONE_FILE, responses=OBJECT)
@api_view(["POST"])
@parser_classes([MultiPartParser])
def preview(request: Request, slug: str) -> Response:
    study = get_study(request, slug)
    require_draft(study, "The source of the answers")
    file = _take_file(request)
    return Response(plan_import(study, tercet.read(file.path, file.name)).describe())


@extend_schema(summary="Import triplets into a draft", request=ONE_FILE, responses={201: OBJECT})
@api_view(["POST"])
@parser_classes([MultiPartParser])
def import_triplets(request: Request, slug: str) -> Response:
    study, file = get_study(request, slug), _take_file(request)
    return Response(import_table(study=study, table=tercet.read(file.path, file.name)).describe(), 201)


@extend_schema(summary="Replace the items' labels from a table", request=ONE_FILE, responses=LabelsSerializer)
@api_view(["POST"])
@parser_classes([MultiPartParser])
def labels(request: Request, slug: str) -> Response:
    study, file = get_study(request, slug), _take_file(request)
    read = import_labels(study=study, path=file.path, name=file.name or "")
    return Response({"columns": read.columns, "n_labelled": len(read.by_item), "unmatched_lines": read.unmatched_lines})


@extend_schema(summary="Set a draft's own queries from a table", request=ONE_FILE, responses=QueriesSerializer)
@api_view(["POST"])
@parser_classes([MultiPartParser])
def queries(request: Request, slug: str) -> Response:
    study, file = get_study(request, slug), _take_file(request)
    require_enough_items(study)
    items = list_items(study)
    rows = read_queries(file.path, file.name or "", [item.name for item in items], MAX_QUERIES)
    n_queries = set_own_queries(study=study, queries=[[items[index].pk for index in row] for row in rows])
    return Response({"n_queries": n_queries, "n_repeats": len(rows) - n_queries})


def _take_file(request: Request) -> ClosedUpload:
    if "file" not in request.FILES:
        raise Refusal("Send the table in the multipart field `file`.")
    file = cast(ClosedUpload, request.FILES["file"])
    if (file.size or 0) > MAX_TABLE_BYTES:
        raise Refusal(f"{file.name} is larger than {MAX_TABLE_BYTES // 10**6} MB.")
    return file
