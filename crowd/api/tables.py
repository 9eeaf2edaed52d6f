"""Routes that take a table: triplets to import, labels, and the researcher's lists of queries."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import numpy as np
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view, parser_classes
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from crowd.api.errors import describe_refusal
from crowd.api.schema import OBJECT, Property, describe_upload
from crowd.errors import Refusal
from crowd.exchange.import_preview import describe_first_rows, describe_plan
from crowd.exchange.imports import import_table, plan_import
from crowd.exchange.labels import import_labels
from crowd.models.collections import MAX_QUERIES
from crowd.site.upload_handler import ClosedUpload
from crowd.studies.access import get_study
from crowd.studies.items import list_items, require_enough_items
from crowd.studies.locking import require_draft
from crowd.studies.query_lists import set_own_queries, set_shared_queries
from tercet.reading import ROLES, Options, read_files
from tercet.reading.query_lists import read_queries
from tercet.tasks import TASKS

MAX_TABLE_BYTES = 200 * 10**6
FILE: Property = {"type": "string", "format": "binary"}
TEXT: Property = {"type": "string"}
TEXTS: Property = {"type": "array", "items": TEXT}
READING_FIELDS: dict[str, Property] = {
    "file": {"type": "array", "items": FILE, "description": "One file or several, or a ZIP of them."},
    "task": TEXT | {"description": f"What the rows answer: {', '.join(TASKS)}."},
    "column": TEXTS | {"description": f"ROLE=NAME, with a heading or a position from 1. Roles: {', '.join(ROLES)}."},
    "where": TEXTS | {"description": "COLUMN=VALUE. Keeps only these rows."},
    "scale": TEXT | {"description": "The responses from surely left to surely right, such as f:j, 1:6 or a:same:b."},
}
ONE_FILE = describe_upload(file=FILE)
ANSWER_FILES = describe_upload(**READING_FIELDS)
CONFIRMED_FILES = describe_upload(
    **READING_FIELDS, checksum=TEXT | {"description": "The preview's. Files that have changed since are refused."}
)


class LabelsSerializer(serializers.Serializer[Any]):
    columns = serializers.ListField(child=serializers.CharField())
    n_labelled = serializers.IntegerField()
    unmatched_lines = serializers.ListField(child=serializers.IntegerField())


class QueriesSerializer(serializers.Serializer[Any]):
    n_queries = serializers.IntegerField()
    n_repeats = serializers.IntegerField()
    n_passes = serializers.IntegerField(required=False, help_text="If everyone is asked the whole list: how often.")


@extend_schema(summary="Show how files of answers would be imported", request=ANSWER_FILES, responses=OBJECT)
@api_view(["POST"])
@parser_classes([MultiPartParser])
def preview(request: Request, slug: str) -> Response:
    study = get_study(request, slug)
    require_draft(study, "The source of the answers")
    files, options = take_files(request), Options()
    try:
        options = _take_options(request)
        plan = plan_import(study, read_files(files, options))
    except Refusal as refusal:
        return Response(describe_refusal(refusal) | describe_first_rows(files, options), 400)
    first_rows = describe_first_rows(files, options)
    return Response(describe_plan(plan, files) | first_rows | {"checksum": _compute_checksum(files)})


@extend_schema(summary="Import answers into a draft", request=CONFIRMED_FILES, responses={201: OBJECT})
@api_view(["POST"])
@parser_classes([MultiPartParser])
def import_triplets(request: Request, slug: str) -> Response:
    study, files = get_study(request, slug), take_files(request)
    if (checksum := request.POST.get("checksum")) and checksum != _compute_checksum(files):
        raise Refusal("The file has changed since its preview. Choose it again.")
    plan = import_table(study=study, table=read_files(files, _take_options(request)))
    return Response(describe_plan(plan, files), 201)


@extend_schema(summary="Replace the items' labels from a table", request=ONE_FILE, responses=LabelsSerializer)
@api_view(["POST"])
@parser_classes([MultiPartParser])
def labels(request: Request, slug: str) -> Response:
    study, (path, name) = get_study(request, slug), take_files(request)[-1]
    read = import_labels(study=study, path=path, name=name)
    return Response({"columns": read.columns, "n_labelled": len(read.by_item), "unmatched_lines": read.unmatched_lines})


@extend_schema(summary="Set a draft's own queries from a table", request=ONE_FILE, responses=QueriesSerializer)
@api_view(["POST"])
@parser_classes([MultiPartParser])
def queries(request: Request, slug: str) -> Response:
    return _set_list(request, slug, set_own_queries)


@extend_schema(summary="Set a draft's shared queries from a table", request=ONE_FILE, responses=QueriesSerializer)
@api_view(["POST"])
@parser_classes([MultiPartParser])
def shared_queries(request: Request, slug: str) -> Response:
    return _set_list(request, slug, set_shared_queries)


def _set_list(request: Request, slug: str, store: Callable[..., int]) -> Response:
    study, (path, name) = get_study(request, slug), take_files(request)[-1]
    require_enough_items(study)
    items = list_items(study)
    rows = read_queries(path, name, [item.name for item in items], MAX_QUERIES, study.task_spec)
    n_queries = store(study=study, queries=np.take([item.pk for item in items], rows))
    reply = {"n_queries": n_queries, "n_repeats": len(rows) - n_queries}
    study.refresh_from_db()
    if store is set_own_queries and study.collection.n_passes:
        reply["n_passes"] = study.collection.n_passes
    return Response(reply)


def take_files(request: Request) -> list[tuple[Path, str]]:
    files = cast(list[ClosedUpload], request.FILES.getlist("file"))
    if not files:
        raise Refusal("Send the table in the multipart field `file`.")
    if sum(file.size or 0 for file in files) > MAX_TABLE_BYTES:
        subject = f"{files[0].name} is" if len(files) == 1 else "Together, the files are"
        raise Refusal(f"{subject} larger than {MAX_TABLE_BYTES // 10**6} MB.")
    return [(file.path, file.name or "") for file in files]


def _take_options(request: Request) -> Options:
    fields = request.POST
    return Options.parse(fields.get("task"), fields.getlist("column"), fields.getlist("where"), fields.get("scale"))


def _compute_checksum(files: list[tuple[Path, str]]) -> str:
    checksum = hashlib.sha256()
    for path, _ in files:
        with path.open("rb") as file:
            checksum.update(hashlib.file_digest(file, "sha256").digest())
    return checksum.hexdigest()
