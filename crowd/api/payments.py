"""The routes that touch participant ids. Viewers cannot use them."""

from decimal import Decimal
from typing import Any

from django.http import StreamingHttpResponse
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from crowd.api.schema import OBJECT, describe_file
from crowd.api.validation import validate
from crowd.collection.erasing_ids import erase_external_ids
from crowd.exchange import payments
from crowd.exchange.attachments import attach
from crowd.models import Role
from crowd.studies.access import get_study
from crowd.studies.sessions import require_session

SESSION_HINT = "Its name. With sessions, the lists to pay from need it."
SESSION = OpenApiParameter("session", description=SESSION_HINT)


def _make_amount(help_text: str) -> serializers.DecimalField:
    return serializers.DecimalField(10, 4, min_value=Decimal(0), default=Decimal(0), help_text=help_text)


class BonusSerializer(serializers.Serializer[Any]):
    per_person = _make_amount("The bonus per approved annotator who answered.")
    per_answer = _make_amount("The bonus per answer, for the approved and undecided.")
    session = serializers.CharField(default="", allow_blank=True, help_text=SESSION_HINT)


@extend_schema(
    summary="List the participant ids with their outcomes", parameters=[SESSION], responses=describe_file("text/csv")
)
@api_view(["GET"])
def list_payments(request: Request, slug: str) -> StreamingHttpResponse:
    study, name = get_study(request, slug, Role.EDITOR), request.query_params.get("session", "")
    return attach("payments.csv", payments.export_payments(study, require_session(study, name) if name else None))


@extend_schema(
    summary="List the ids to approve, one per line", parameters=[SESSION], responses=describe_file("text/plain")
)
@api_view(["GET"])
def list_approvals(request: Request, slug: str) -> StreamingHttpResponse:
    study = get_study(request, slug, Role.EDITOR)
    session = require_session(study, request.query_params.get("session", ""))
    return attach("approvals.txt", payments.export_approvals(study, session))


@extend_schema(
    summary="List bonuses as `id,amount`", parameters=[BonusSerializer], responses=describe_file("text/plain")
)
@api_view(["GET"])
def list_bonuses(request: Request, slug: str) -> StreamingHttpResponse:
    study = get_study(request, slug, Role.EDITOR)
    asked = validate(BonusSerializer(data=request.query_params))
    lines = payments.export_bonuses(study, require_session(study, asked.pop("session")), **asked)
    # Panels accept only plain numbers in the list, so its name has to carry the currency.
    currency = study.collection.currency
    return attach(f"bonuses-{currency}.txt" if currency else "bonuses.txt", lines)


@extend_schema(
    summary="Erase the participant ids of a closed study and its pilots, which then cannot reopen",
    parameters=[OpenApiParameter("confirm", description="The study's slug. Required while someone may be owed pay.")],
    request=None,
    responses=OBJECT,
)
@api_view(["POST"])
def erase_ids(request: Request, slug: str) -> Response:
    study, is_confirmed = get_study(request, slug), request.query_params.get("confirm") == slug
    return Response({"n_erased": erase_external_ids(study=study, by=str(request.user), is_confirmed=is_confirmed)})
