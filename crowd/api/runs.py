from typing import Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from crowd.analysis.comparisons import BUILT_IN
from crowd.analysis.dimensions import list_dimensions, name_dimensions
from crowd.analysis.layouts import view_heatmap, view_maps
from crowd.analysis.parameters import DEFAULTS
from crowd.analysis.results import report_on
from crowd.analysis.runs import cancel_run, choose_condition, create_run, create_runs, list_runs, repeat_run
from crowd.api.items import ItemSerializer, describe_item
from crowd.api.validation import validate
from crowd.exchange.labels import colour_items
from crowd.models import Run
from crowd.studies.access import get_run, get_study
from crowd.studies.items import list_label_columns
from crowd.tasks import send_on_commit
from tercet.catalogue import DEFAULT_METHOD
from tercet.item_models import AUTO, CHOICES
from tercet.methods import SETTINGS
from tercet.methods.settings import MAX_SEED
from tercet.reports.packing import list_points, pack_maps
from tercet.wording import join_words


def _name_users(setting: str) -> str:
    return f"For {join_words([name for name, defaults in DEFAULTS.items() if setting in defaults])}."


class ModelChoiceSerializer(serializers.Serializer[Any]):
    name = serializers.CharField(help_text=f"That of an uploaded model, or “{BUILT_IN}”.")
    similarity = serializers.ChoiceField(CHOICES, default=AUTO, help_text="For features. auto suits it to the table.")


class NewRunSerializer(serializers.Serializer[Any]):
    method = serializers.ChoiceField([(name, Run.TITLES[name]) for name in DEFAULTS], default=DEFAULT_METHOD)
    condition = serializers.CharField(default="", allow_blank=True, help_text="Its name, if the study has several.")
    pool = serializers.BooleanField(default=False, help_text="Take all of an imported study's conditions together.")
    dimensions = serializers.IntegerField(required=False, help_text=_name_users("dimensions"))
    maps = serializers.CharField(required=False, help_text=f"A number, or auto. {_name_users('maps')}")
    models = ModelChoiceSerializer(
        many=True, required=False, help_text="For models. By default, all that were uploaded."
    )
    by = serializers.CharField(
        required=False, help_text="For groups: session, condition, a question's name or an imported column."
    )
    levels = serializers.CharField(
        required=False,
        help_text="For individuals, where the items' physical values are: a label's heading, names, none or auto.",
    )
    seed = serializers.IntegerField(required=False, min_value=0, max_value=MAX_SEED)
    uses_features = serializers.BooleanField(default=None, allow_null=True, help_text="By default, as the study does.")

    def get_fields(self) -> dict[str, Any]:
        return super().get_fields() | {
            name: serializers.ChoiceField(list(setting.choices), required=False, help_text=_name_users(name))
            for name, setting in SETTINGS.items()
            if setting.choices
        }


class RunSerializer(serializers.ModelSerializer[Run]):
    method = serializers.ChoiceField(list(Run.TITLES.items()))
    condition = serializers.CharField(source="condition.name", allow_null=True, help_text="Null for all at once.")
    automatic = serializers.BooleanField(source="is_automatic")
    self_started = serializers.BooleanField(
        source="is_self_started", help_text="A closed study started it, and deletes it once it has a successor."
    )
    out_of_date = serializers.BooleanField(source="is_out_of_date")
    summary = serializers.SerializerMethodField(help_text="The facts of its result, once it is done.")

    class Meta:
        model = Run
        fields = [
            *["id", "status", "progress", "error", "method", "parameters", "seed", "automatic", "out_of_date"],
            *["summary", "data_hash", "version", "created_at", "finished_at", "condition", "uses_features"],
            "self_started",
        ]

    @extend_schema_field(OpenApiTypes.OBJECT)
    def get_summary(self, run: Run) -> object:
        return report_on(run).publish() if run.has_result else run.summary


class WantedMapsSerializer(serializers.Serializer[Any]):
    beside = serializers.IntegerField(required=False, help_text="Another run, whose map is aligned and included.")
    annotator = serializers.IntegerField(required=False, help_text="For personal: whose own map to include, by number.")
    packed = serializers.BooleanField(
        default=False, help_text="In the small form that the pages read, which may change."
    )


class MapsSerializer(serializers.Serializer[Any]):
    items = ItemSerializer(many=True)
    titles = serializers.ListField(child=serializers.CharField())
    maps = serializers.JSONField(help_text="For each map, each item's coordinates or null.")
    regions = serializers.JSONField(allow_null=True, help_text="For auto and trust, each item's covariance.")
    predicted = serializers.JSONField(help_text="With features, for each item whether they alone placed it.")
    colourings = serializers.JSONField(help_text="For each label, the items' colours and a legend.")


class DimensionSerializer(serializers.Serializer[Any]):
    number = serializers.IntegerField()
    name = serializers.CharField(allow_blank=True)
    reproducibility = serializers.FloatField(read_only=True)
    items = ItemSerializer(many=True, read_only=True, help_text="The highest-scoring first.")


class HeatmapSerializer(serializers.Serializer[Any]):
    items = ItemSerializer(many=True, help_text="In cluster order.")
    largest = serializers.FloatField(help_text="The distance at shade 254.")
    branches = serializers.JSONField(help_text="The dendrogram: lines of four points, each a distance and a row.")
    shades = serializers.CharField(help_text="Base64, one byte per cell; 255 means unknown.")
    hundredths = serializers.CharField(help_text="Base64, little-endian uint16: the cells below the diagonal, by row.")


@extend_schema(methods=["GET"], summary="List runs, newest first", responses=RunSerializer(many=True))
@extend_schema(methods=["POST"], summary="Start a run", request=NewRunSerializer, responses={202: RunSerializer})
@api_view(["GET", "POST"])
def runs(request: Request, slug: str) -> Response:
    study = get_study(request, slug)
    if request.method != "POST":
        return Response(RunSerializer(list_runs(study).select_related("condition"), many=True).data)
    asked = validate(NewRunSerializer(data=request.data))
    asked["condition"] = choose_condition(study, asked.pop("condition"), asked.pop("pool"), **asked)
    send_on_commit(run := create_run(study=study, **asked))
    return Response(RunSerializer(run).data, 202)


@extend_schema(
    summary="Start every analysis in each condition, with its defaults",
    request=None,
    responses={202: RunSerializer(many=True)},
)
@api_view(["POST"])
def standard(request: Request, slug: str) -> Response:
    send_on_commit(*(started := create_runs(study=get_study(request, slug))))
    return Response(RunSerializer(started, many=True).data, 202)


@extend_schema(summary="Read a run's status and figures", responses=RunSerializer)
@api_view(["GET"])
def run(request: Request, run_id: int) -> Response:
    return Response(RunSerializer(get_run(request, run_id)).data)


@extend_schema(summary="Cancel a run", request=None, responses=RunSerializer)
@api_view(["POST"])
def cancel(request: Request, run_id: int) -> Response:
    return Response(RunSerializer(cancel_run(run=get_run(request, run_id))).data)


@extend_schema(summary="Repeat a run on the current answers", request=None, responses={202: RunSerializer})
@api_view(["POST"])
def repeat(request: Request, run_id: int) -> Response:
    send_on_commit(again := repeat_run(run=get_run(request, run_id)))
    return Response(RunSerializer(again).data, 202)


@extend_schema(summary="Read a run's maps", parameters=[WantedMapsSerializer], responses=MapsSerializer)
@api_view(["GET"])
def maps(request: Request, run_id: int) -> Response:
    run, asked = get_run(request, run_id), validate(WantedMapsSerializer(data=request.query_params))
    view = view_maps(run, get_run(request, asked["beside"]) if "beside" in asked else None, asked.get("annotator"))
    described = {
        "items": [describe_item(item) for item in view.items],
        "titles": view.titles,
        "predicted": view.predicted,
        "colourings": {column: vars(colour_items(view.items, column)) for column in list_label_columns(view.items)},
    }
    if asked["packed"]:
        return Response({**described, **pack_maps(view.maps, view.regions, view.nearest)})
    regions = None if view.regions is None else view.regions.tolist()
    return Response({**described, "maps": list_points(view.maps), "regions": regions})


@extend_schema(summary="Read a run's distances as a clustered heatmap", responses=HeatmapSerializer)
@api_view(["GET"])
def heatmap(request: Request, run_id: int) -> Response:
    view = view_heatmap(get_run(request, run_id))
    return Response({**view, "items": [describe_item(item) for item in view["items"]]})


@extend_schema(methods=["GET"], summary="List a sparse run's dimensions", responses=DimensionSerializer(many=True))
@extend_schema(
    methods=["POST"], summary="Name one", request=DimensionSerializer, responses=DimensionSerializer(many=True)
)
@api_view(["GET", "POST"])
def dimensions(request: Request, run_id: int) -> Response:
    run = get_run(request, run_id)
    if request.method == "POST":
        asked = validate(DimensionSerializer(data=request.data))
        name_dimensions(run=run, names={asked["number"]: asked["name"]})
    return Response(DimensionSerializer(list_dimensions(run), many=True).data)
