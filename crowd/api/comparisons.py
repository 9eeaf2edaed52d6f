"""The models that a study is compared with, and the findings of a run."""

from typing import Any

from django.http import StreamingHttpResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view, parser_classes
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from crowd.analysis.findings import find_finding, list_all_parts
from crowd.analysis.model_tables import list_missing_items, list_model_tables, upload_model
from crowd.api.downloads import FIGURE, KIND, LookSerializer
from crowd.api.schema import describe_file, describe_upload
from crowd.api.tables import FILE, TEXT, take_files
from crowd.api.validation import validate
from crowd.exchange.attachments import attach
from crowd.exchange.run_figures import plot_finding
from crowd.models import ModelTable
from crowd.studies.access import get_run, get_study

UPLOAD = describe_upload(file=FILE, name=TEXT | {"description": "By default the file's. It replaces a model so named."})


class CoverageSerializer(serializers.Serializer[Any]):
    n_answers = serializers.IntegerField(help_text="The usable ones.")
    n_queries = serializers.IntegerField()
    n_shared_queries = serializers.IntegerField(help_text="Those that the study has too.")
    n_unusable = serializers.IntegerField(help_text="Rows, such as those whose text names no option.")


class ModelSerializer(serializers.ModelSerializer[ModelTable]):
    missing_items = serializers.ListField(child=serializers.CharField(), required=False, help_text="After an upload.")
    coverage = CoverageSerializer(required=False, help_text="After an upload of answers.")

    class Meta:
        model = ModelTable
        fields = ["id", "name", "kind", "source", "n_items", "notes", "missing_items", "coverage"]


class FindingSerializer(serializers.Serializer[Any]):
    name = serializers.CharField(help_text="Its table and figure are at findings/NAME.csv, .svg, .pdf and .png.")
    title = serializers.CharField()
    sentence = serializers.CharField()
    hint = serializers.CharField()
    methods = serializers.CharField()
    has_figure = serializers.BooleanField(source="plot")


class FindingLookSerializer(LookSerializer):
    at = serializers.IntegerField(required=False, help_text="Ignored. A new value gets past a browser's cache.")


class PartSerializer(serializers.Serializer[Any]):
    title = serializers.CharField()
    cautions = serializers.ListField(child=serializers.CharField())
    findings = FindingSerializer(many=True)


@extend_schema(methods=["GET"], summary="List the uploaded models", responses=ModelSerializer(many=True))
@extend_schema(methods=["POST"], summary="Upload a model's table", request=UPLOAD, responses={201: ModelSerializer})
@api_view(["GET", "POST"])
@parser_classes([MultiPartParser])
def models(request: Request, slug: str) -> Response:
    study = get_study(request, slug)
    if request.method != "POST":
        return Response(ModelSerializer(list_model_tables(study), many=True).data)
    path, source = take_files(request)[-1]
    stored, coverage = upload_model(study=study, path=path, source=source, name=request.POST.get("name", "").strip())
    reply = ModelSerializer(stored).data | {"missing_items": list_missing_items(stored)}
    if coverage:
        reply["coverage"] = CoverageSerializer(coverage).data
    return Response(reply, 201)


@extend_schema(summary="Remove a model. Finished runs keep their results", responses={204: None})
@api_view(["DELETE"])
def model(request: Request, slug: str, model_id: int) -> Response:
    get_object_or_404(list_model_tables(get_study(request, slug)), pk=model_id).delete()
    return Response(status=204)


@extend_schema(summary="List the findings of a comparison or a map", responses=PartSerializer(many=True))
@api_view(["GET"])
def findings(request: Request, run_id: int) -> Response:
    return Response(PartSerializer(list_all_parts(get_run(request, run_id)), many=True).data)


@extend_schema(summary="A finding's table", responses=describe_file("text/csv"))
@api_view(["GET"])
def table(request: Request, run_id: int, name: str) -> StreamingHttpResponse:
    return attach(f"{name}.csv", find_finding(get_run(request, run_id), name)[0].table.write())


@extend_schema(summary="A finding's figure, for print", parameters=[KIND, FindingLookSerializer], responses=FIGURE)
@api_view(["GET"])
def figure(request: Request, run_id: int, name: str, kind: str) -> StreamingHttpResponse:
    run, asked = get_run(request, run_id), validate(FindingLookSerializer(data=request.query_params))
    plot = plot_finding(run, name, layout=asked["layout"], annotator=asked.get("annotator"))
    return attach(f"{name}-{run.pk}.{kind}", [plot.render(kind, width=asked["width"])])
