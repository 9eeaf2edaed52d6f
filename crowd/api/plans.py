"""Before any money is spent: a draft from a study file, a rehearsal, and the mark that a plan is registered."""

from typing import Any, cast

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view, parser_classes
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from crowd.api.studies import StudySerializer
from crowd.api.tables import ONE_FILE
from crowd.api.validation import validate
from crowd.demo.rehearsal import rehearse
from crowd.errors import Refusal
from crowd.exchange import preregistration
from crowd.exchange.study_file.reading import open_study_file
from crowd.models import Registration, User
from crowd.site.upload_handler import ClosedUpload
from crowd.studies.access import get_study
from crowd.tasks import send_on_commit


class RegistrationSerializer(serializers.ModelSerializer[Registration]):
    class Meta:
        model = Registration
        fields = ["text", "registered_at"]


class OpenedStudySerializer(StudySerializer):
    notes = serializers.SerializerMethodField()

    class Meta(StudySerializer.Meta):
        fields = [*StudySerializer.Meta.fields, "notes"]

    def get_notes(self, study: object) -> list[str]:
        return list(self.context["notes"])


@extend_schema(summary="Create a draft from a study file", request=ONE_FILE, responses={201: OpenedStudySerializer})
@api_view(["POST"])
@parser_classes([MultiPartParser])
def from_file(request: Request) -> Response:
    files = cast(list[ClosedUpload], request.FILES.getlist("file"))
    if len(files) != 1:
        raise Refusal("Send one study file in the multipart field `file`.")
    draft, notes = open_study_file(path=files[0].path, owner=cast(User, request.user), clean_settings=_clean_settings)
    return Response(OpenedStudySerializer(draft, context={"request": request, "notes": notes}).data, 201)


def _clean_settings(given: dict[str, Any]) -> dict[str, Any]:
    try:
        return dict(validate(StudySerializer(data=given)))
    except serializers.ValidationError as error:
        name, reason = next(iter(cast(dict[str, Any], error.detail).items()))
        raise Refusal(f"The study file's setting “{name}” cannot be used. {_find_sentence(reason)}") from error


def _find_sentence(detail: Any) -> str:
    while not isinstance(detail, str):
        detail = next(filter(None, detail.values() if isinstance(detail, dict) else detail))
    return detail


@extend_schema(
    summary="Fill a throw-away copy of a draft with simulated annotators",
    request=None,
    responses={201: StudySerializer},
)
@api_view(["POST"])
def rehearsal(request: Request, slug: str) -> Response:
    copy, runs = rehearse(study=get_study(request, slug))
    send_on_commit(*runs)
    return Response(StudySerializer(copy, context={"request": request}).data, 201)


@extend_schema(
    methods=["POST"], summary="Mark a draft's plan as registered", request=None, responses=RegistrationSerializer
)
@extend_schema(methods=["DELETE"], summary="Take back that mark", responses={204: None})
@api_view(["POST", "DELETE"])
def registration(request: Request, slug: str) -> Response:
    study = get_study(request, slug)
    if request.method == "DELETE":
        preregistration.withdraw_registration(study=study)
        return Response(status=204)
    return Response(RegistrationSerializer(preregistration.register(study=study)).data)
