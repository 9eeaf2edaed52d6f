from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from crowd.analysis.renewal import choose_reported, is_renewal_pending
from crowd.analysis.reporting import Kind, list_kinds
from crowd.api.validation import validate
from crowd.studies.access import get_study


class KindSerializer(serializers.Serializer[Any]):
    kind = serializers.CharField(source="name", help_text="A method, labels, or groups:NAME.")
    title = serializers.CharField()
    reported = serializers.BooleanField(source="is_reported")
    out_of_date = serializers.BooleanField(source="is_out_of_date")
    runs = serializers.SerializerMethodField(help_text="The ids of its newest results, one for each condition.")

    def get_runs(self, kind: Kind) -> list[int]:
        return [run.pk for run in kind.runs]


class ReportedSerializer(serializers.Serializer[Any]):
    renewing = serializers.BooleanField(help_text="Whether a closed study's results are still on their way.")
    results = KindSerializer(many=True)


class ReportChoiceSerializer(serializers.Serializer[Any]):
    reported = serializers.DictField(
        child=serializers.BooleanField(), help_text="By kind. The others stay as they are."
    )


@extend_schema(methods=["GET"], summary="List the results that can be reported", responses=ReportedSerializer)
@extend_schema(
    methods=["POST"],
    summary="Choose the results to report",
    request=ReportChoiceSerializer,
    responses=ReportedSerializer,
)
@api_view(["GET", "POST"])
def reported(request: Request, slug: str) -> Response:
    study = get_study(request, slug)
    if request.method == "POST":
        study = choose_reported(study=study, choices=validate(ReportChoiceSerializer(data=request.data))["reported"])
    return Response(ReportedSerializer({"renewing": is_renewal_pending(study), "results": list_kinds(study)}).data)
