from copy import copy as make_copy
from dataclasses import asdict
from typing import Any, cast

from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from crowd.analysis.closing import close_if_finished
from crowd.analysis.tallies import read_counts
from crowd.api.schema import OBJECT
from crowd.api.validation import refuse_unknown_fields, validate
from crowd.collection.review import change_settings
from crowd.models import Change, Collection, Condition, ConsentVersion, Role, Study, User
from crowd.models.collections import SETTINGS
from crowd.studies import conditions, copies, life_cycle, planning, settings
from crowd.studies.access import get_study, list_studies, require_collection
from crowd.studies.deletion import delete_study
from crowd.studies.items import require_enough_items
from crowd.studies.links import make_panel_link, make_study_link
from crowd.studies.questionnaire import clean_questionnaire
from crowd.studies.sessions import clean_sessions


class ConditionSerializer(serializers.ModelSerializer[Condition]):
    """An empty question or empty instructions stand for the study's."""

    class Meta:
        model = Condition
        fields = conditions.FIELDS

    def to_internal_value(self, data: Any) -> Any:
        refuse_unknown_fields(self, data)
        return super().to_internal_value(data)


class StudySerializer(serializers.ModelSerializer[Study]):
    conditions = ConditionSerializer(many=True, required=False)
    has_confidence = serializers.BooleanField(read_only=True)
    n_items = serializers.IntegerField(source="items.count", read_only=True)
    imported = serializers.BooleanField(source="is_imported", read_only=True)
    pilot_of = serializers.CharField(source="pilot_of.slug", read_only=True, allow_null=True)
    link = serializers.SerializerMethodField()
    panel_link = serializers.SerializerMethodField()

    class Meta:
        model = Study
        fields = [
            *SETTINGS,
            *["conditions", "state", "link", "panel_link", "n_items", "n_calibration", "imported", "has_confidence"],
            *["pilot_of", "closed_because", "medium"],
        ]
        read_only_fields = ["state", "n_calibration", "closed_because", "medium"]
        extra_kwargs = {name: {"help_text": setting.hint} for name, setting in SETTINGS.items() if setting.hint} | {
            "slug": {"required": False}
        }

    validate_texts = staticmethod(settings.clean_texts)
    validate_questionnaire = staticmethod(clean_questionnaire)
    validate_sessions = staticmethod(clean_sessions)
    validate_exits = staticmethod(settings.clean_exits)
    validate_comprehension_options = staticmethod(settings.clean_options)

    def validate_slug(self, slug: str) -> str:
        if slug == "from-file":
            raise serializers.ValidationError("This is an address of the API. Choose another slug.")
        return slug

    def build_field(self, field_name: str, *args: Any) -> Any:
        """The collection's fields stand beside the study's own."""
        if field_name not in settings.COLLECTION_FIELDS:
            return super().build_field(field_name, *args)
        kind, options = self.build_standard_field(field_name, settings.COLLECTION_FIELDS[field_name])
        return kind, options | {"source": f"collection.{field_name}"}

    def validate(self, attrs: Any) -> Any:
        given = attrs.pop("collection", {})
        if isinstance(self.instance, Study) and self.instance.is_imported:
            # A program may send back what it has read.
            given = {name: value for name, value in given.items() if value != getattr(_make_stand_in(), name)}
        return attrs | given

    def to_representation(self, study: Study) -> Any:
        if not study.is_imported:
            return super().to_representation(study) | {"conditions": conditions.describe_conditions(study)}
        shown = make_copy(study)
        shown.collection = _make_stand_in()
        return super().to_representation(shown) | {"imported": True}

    def get_link(self, study: Study) -> str:
        return make_study_link(self.context["request"], study)

    def get_panel_link(self, study: Study) -> str:
        return make_panel_link(self.context["request"], study)


def _make_stand_in() -> Collection:
    """Every study has the same keys, so an imported one shows the defaults."""
    return Collection(n_calibration=0)


class ChangeSerializer(serializers.ModelSerializer[Change]):
    class Meta:
        model = Change
        fields = ["created_at", "author", "description"]


class ConsentSerializer(serializers.ModelSerializer[ConsentVersion]):
    class Meta:
        model = ConsentVersion
        exclude = ["id", "study"]


@extend_schema(methods=["GET"], summary="List your studies", responses=StudySerializer(many=True))
@extend_schema(methods=["POST"], summary="Create a draft", request=StudySerializer, responses={201: StudySerializer})
@api_view(["GET", "POST"])
def studies(request: Request) -> Response:
    if request.method == "POST":
        fields = validate(StudySerializer(data=request.data))
        return _describe(request, life_cycle.create_study(owner=cast(User, request.user), **fields), 201)
    own = list_studies(request.user).order_by("id")
    return Response(StudySerializer(own, many=True, context={"request": request}).data)


@extend_schema(
    methods=["GET", "PATCH"], summary="Read or change a study", request=StudySerializer, responses=StudySerializer
)
@extend_schema(
    methods=["DELETE"],
    summary="Delete a study and its files. Its pilots are closed and kept",
    parameters=[OpenApiParameter("confirm", description="The study's slug. Required after launch.")],
    responses={204: None},
)
@api_view(["GET", "PATCH", "DELETE"])
def study(request: Request, slug: str) -> Response:
    if request.method == "DELETE":
        delete_study(study=get_study(request, slug, Role.OWNER), confirmation=request.query_params.get("confirm", ""))
        return Response(status=204)
    study = get_study(request, slug)
    if request.method == "PATCH":
        fields = validate(StudySerializer(study, data=request.data, partial=True))
        study = change_settings(study=study, by=str(request.user), **fields)
        close_if_finished(study.pk)
        study.refresh_from_db()
    return _describe(request, study)


@extend_schema(summary="Launch a draft", request=None, responses=StudySerializer)
@api_view(["POST"])
def launch(request: Request, slug: str) -> Response:
    return _describe(request, life_cycle.launch_study(study=get_study(request, slug), by=str(request.user)))


@extend_schema(summary="Change the state", request=None, responses=StudySerializer)
@api_view(["POST"])
def move(request: Request, slug: str, state: str) -> Response:
    return _describe(request, life_cycle.move_study(study=get_study(request, slug), state=state, by=str(request.user)))


@extend_schema(summary="Count answers, responses, annotators and calibration results", responses=OBJECT)
@api_view(["GET"])
def progress(request: Request, slug: str) -> Response:
    return Response(asdict(read_counts(get_study(request, slug))[0]))


@extend_schema(summary="Copy a study into a draft of your own", request=None, responses={201: StudySerializer})
@api_view(["POST"])
def copy(request: Request, slug: str) -> Response:
    return _describe(request, copies.copy_study(study=get_study(request, slug), owner=cast(User, request.user)), 201)


@extend_schema(summary="Create a pilot of a draft", request=None, responses={201: StudySerializer})
@api_view(["POST"])
def pilot(request: Request, slug: str) -> Response:
    return _describe(request, copies.make_pilot(study=get_study(request, slug), by=cast(User, request.user)), 201)


@extend_schema(summary="Estimate annotators, minutes and cost, and list what is missing", responses=OBJECT)
@api_view(["GET"])
def plan(request: Request, slug: str) -> Response:
    study = get_study(request, slug)
    require_collection(study)
    require_enough_items(study)
    budget, todos = planning.plan_budget(study), [todo.text for todo in planning.list_todos(study)]
    designs = {design.name: asdict(other) for design, other in planning.compare_designs(study).items()}
    remarks = {"is_thin": budget.is_thin, "rule": planning.rate_rule(study), "missing": todos, "designs": designs}
    return Response(asdict(budget) | remarks)


@extend_schema(summary="List the changes since launch", responses=ChangeSerializer(many=True))
@api_view(["GET"])
def changes(request: Request, slug: str) -> Response:
    return Response(ChangeSerializer(get_study(request, slug).changes.order_by("id"), many=True).data)


@extend_schema(summary="List the versions of the consent", responses=ConsentSerializer(many=True))
@api_view(["GET"])
def consent_versions(request: Request, slug: str) -> Response:
    return Response(ConsentSerializer(get_study(request, slug).consent_versions.order_by("number"), many=True).data)


def _describe(request: Request, study: Study, status: int = 200) -> Response:
    return Response(StudySerializer(study, context={"request": request}).data, status)
