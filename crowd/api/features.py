"""A study's own table of features."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view, parser_classes
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from crowd.api.schema import describe_upload
from crowd.api.tables import FILE, take_files
from crowd.errors import WrongState
from crowd.models import FeatureTable
from crowd.studies.access import get_study
from crowd.studies.feature_tables import find_feature_table, remove_feature_table, upload_feature_table


class FeatureTableSerializer(serializers.ModelSerializer[FeatureTable]):
    notes = serializers.ListField(child=serializers.CharField(), help_text="What was left out.")

    class Meta:
        model = FeatureTable
        fields = ["source", "n_features", "notes", "checksum"]


@extend_schema(methods=["GET"], summary="Describe the uploaded table of features", responses=FeatureTableSerializer)
@extend_schema(
    methods=["POST"],
    summary="Upload a table of features. It replaces an earlier one, and turns features on",
    request=describe_upload(file=FILE),
    responses={201: FeatureTableSerializer},
)
@extend_schema(methods=["DELETE"], summary="Remove the table of features, and turn them off", responses={204: None})
@api_view(["GET", "POST", "DELETE"])
@parser_classes([MultiPartParser])
def feature_table(request: Request, slug: str) -> Response:
    study = get_study(request, slug)
    if request.method == "POST":
        path, source = take_files(request)[-1]
        stored, notes = upload_feature_table(study=study, path=path, source=source, by=str(request.user))
        return Response(FeatureTableSerializer(stored).data | {"notes": notes}, 201)
    if request.method == "DELETE":
        remove_feature_table(study=study, by=str(request.user))
        return Response(status=204)
    if not (table := find_feature_table(study)):
        raise WrongState("This study has no table of features.")
    return Response(FeatureTableSerializer(table).data)
