from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from crowd.api.validation import validate
from crowd.models import Study
from crowd.studies.access import get_study
from crowd.studies.calibration import list_known_answers, make_obvious_calibration, set_calibration
from crowd.studies.pilots import add_proposed_calibration


class KnownAnswerSerializer(serializers.Serializer[Any]):
    def get_fields(self) -> dict[str, "serializers.Field[int, Any, int, Any]"]:
        """The schema has no study, and shows those of the default task."""
        study = self.context.get("study") or Study()
        return {name: serializers.IntegerField() for name in study.procedure.known_fields}


@extend_schema(
    summary="Read or replace the calibration queries",
    request=KnownAnswerSerializer(many=True),
    responses=KnownAnswerSerializer(many=True),
)
@api_view(["GET", "PUT"])
def calibration(request: Request, slug: str) -> Response:
    study = get_study(request, slug)
    if request.method == "PUT":
        rows = validate(KnownAnswerSerializer(data=request.data, many=True, context={"study": study}))
        set_calibration(study=study, known=[tuple(row.values()) for row in rows])
    return _describe(study)


@extend_schema(summary="Add obvious queries to calibration", request=None, responses=KnownAnswerSerializer(many=True))
@api_view(["POST"])
def obvious(request: Request, slug: str) -> Response:
    study = get_study(request, slug)
    make_obvious_calibration(study=study)
    return _describe(study)


@extend_schema(
    summary="Add a pilot's unanimous queries to calibration",
    request=None,
    responses=KnownAnswerSerializer(many=True),
)
@api_view(["POST"])
def from_pilot(request: Request, slug: str) -> Response:
    add_proposed_calibration(study=(study := get_study(request, slug)))
    return _describe(study)


def _describe(study: Study) -> Response:
    return Response([dict(zip(study.procedure.known_fields, row, strict=True)) for row in list_known_answers(study)])
