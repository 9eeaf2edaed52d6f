from collections.abc import Sequence
from typing import Any

import msgspec
from django.shortcuts import get_list_or_404
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from crowd.analysis import flags
from crowd.analysis.withdrawal import withdraw_annotator
from crowd.api import sessions
from crowd.api.schema import OBJECT
from crowd.api.validation import validate
from crowd.collection.outcomes import find_payment
from crowd.collection.review import decide_payment, override_annotators
from crowd.collection.screening import judge_annotator
from crowd.errors import Refusal
from crowd.models import Annotator
from crowd.studies.access import get_study
from crowd.studies.sessions import require_session
from tercet.statistics.diagnostics import MEASURES

SESSION = OpenApiParameter("session", description="Its name. By default, all of the person's sessions.")


class DiagnosisSerializer(serializers.Serializer[Any]):
    flags = serializers.CharField(allow_blank=True, help_text="Separated by spaces.")
    run = serializers.IntegerField(help_text="The annotator check that this comes from.")

    def get_fields(self) -> dict[str, serializers.Field]:
        return {name: serializers.FloatField(allow_null=True) for name in MEASURES} | super().get_fields()


class AnnotatorSerializer(serializers.ModelSerializer[Annotator]):
    annotator = serializers.CharField(source="pseudonym")
    n_answers = serializers.IntegerField(source="n_ordinary_answers")
    simulated = serializers.BooleanField(source="is_simulated")
    condition = serializers.CharField(
        source="condition.base_name",
        allow_null=True,
        help_text="Null if imported. With within, their present or last one.",
    )
    session = serializers.CharField(source="session_name", help_text="Empty unless there are several.")
    reason = serializers.SerializerMethodField()
    payment = serializers.SerializerMethodField()
    diagnosis = serializers.SerializerMethodField()

    class Meta:
        model = Annotator
        fields = [
            *["number", "annotator", "status", "reason", "override", "ending", "simulated"],
            *["n_answers", "calibration_right", "calibration_wrong", "attention_right", "attention_wrong"],
            *["consent_version", "consented_at", "withdrawn_at", "diagnosis", "payment", "condition", "session"],
        ]

    @extend_schema_field(DiagnosisSerializer(allow_null=True))
    def get_diagnosis(self, annotator: Annotator) -> Any:
        diagnosis = self.context.get("diagnoses", {}).get(annotator.pk)
        return diagnosis and {**msgspec.structs.asdict(diagnosis), "run": self.context["check"].pk}

    def get_reason(self, annotator: Annotator) -> str:
        return judge_annotator(annotator.study, annotator)[1]

    def get_payment(self, annotator: Annotator) -> str:
        return find_payment(annotator).value


class OverrideSerializer(serializers.Serializer[Any]):
    override = serializers.ChoiceField(Annotator.Override.choices, allow_blank=True, required=False)
    payment = serializers.ChoiceField(
        Annotator.Payment.choices, allow_blank=True, required=False, help_text="If empty, the ending decides."
    )

    def validate(self, attrs: dict[str, str]) -> dict[str, str]:
        if not attrs:
            raise serializers.ValidationError({"override": "Give override, payment or both."})
        return attrs


class Annotators(APIView):
    """Anyone may join, and only the researcher may list those who did."""

    def get_authenticators(self) -> list[Any]:
        # A researcher who tries their own study is an annotator like any other.
        # The schema's generator asks before there is a request.
        return [] if self.request and self.request.method == "POST" else super().get_authenticators()

    def get_permissions(self) -> Sequence[Any]:
        return [] if self.request.method == "POST" else super().get_permissions()

    @extend_schema(summary="List the annotators", responses=AnnotatorSerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        study = get_study(request, slug)
        check = flags.find_latest_check(study)
        context = {"check": check, "diagnoses": flags.read_diagnoses(check)}
        return Response(AnnotatorSerializer(flags.list_annotators(study), many=True, context=context).data)

    @extend_schema(
        summary="Join, or resume by external id",
        request=sessions.JoinSerializer,
        responses={200: sessions.SessionSerializer, 201: sessions.SessionSerializer},
    )
    def post(self, request: Request, slug: str) -> Response:
        return sessions.join(request, slug)


@extend_schema(
    summary="Exclude everyone whom the latest check flagged",
    description="It leaves out anyone kept by name, and anyone whose only flag is `different` or `unclear`.",
    request=None,
    responses=OBJECT,
)
@api_view(["POST"])
def exclude_flagged(request: Request, slug: str) -> Response:
    return Response({"n_excluded": len(flags.exclude_flagged(study=get_study(request, slug), by=str(request.user)))})


@extend_schema(
    summary="Keep or exclude one annotator, or set their payment status",
    parameters=[SESSION],
    request=OverrideSerializer,
    responses=AnnotatorSerializer,
)
@api_view(["PATCH"])
def annotator(request: Request, slug: str, number: int) -> Response:
    rows = _get_rows(request, slug, number)
    fields = validate(OverrideSerializer(data=request.data))
    if "payment" in fields and len(rows) > 1:
        raise Refusal("Each session is paid by itself. Say which is meant, with ?session= and its name.")
    annotator = rows[0]
    by = str(request.user)
    if "override" in fields:
        override_annotators(study=annotator.study, annotators=rows, override=fields["override"], by=by)
    if "payment" in fields:
        decide_payment(annotator=annotator, payment=fields["payment"], by=by)
    return Response(AnnotatorSerializer(annotator).data)


@extend_schema(
    summary="Delete an annotator's answers on request",
    parameters=[SESSION],
    request=None,
    responses=AnnotatorSerializer,
)
@api_view(["POST"])
def withdraw(request: Request, slug: str, number: int) -> Response:
    rows = _get_rows(request, slug, number)
    for annotator in rows:
        withdraw_annotator(annotator=annotator, by=str(request.user))
    return Response(AnnotatorSerializer(rows[0]).data)


def _get_rows(request: Request, slug: str, number: int) -> list[Annotator]:
    """A person in the session that the request names, or else in all."""
    study, name = get_study(request, slug), request.query_params.get("session", "")
    rows = study.annotators.filter(number=number).order_by("session")
    return get_list_or_404(rows.filter(session=require_session(study, name)) if name else rows)
