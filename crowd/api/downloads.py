from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from django.http import StreamingHttpResponse
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request

from crowd.analysis.queries import export_queries
from crowd.api.schema import describe_file
from crowd.api.validation import validate
from crowd.errors import WrongState
from crowd.exchange import answer_tables, exports, rdm_files, run_figures, run_files
from crowd.exchange.archive import export_archive
from crowd.exchange.attachments import CONTENT_TYPES, attach
from crowd.exchange.html_report import export_report
from crowd.exchange.methods_text import write_methods
from crowd.exchange.preregistration import write_preregistration
from crowd.exchange.study_file.writing import export_study_file
from crowd.models import Study
from crowd.studies.access import get_run, get_study
from crowd.studies.conditions import require_condition
from tercet.figures.formats import FORMATS, LAYOUTS, WIDTHS

FIGURE = describe_file(*FORMATS.values())
KIND = OpenApiParameter("kind", str, "path", enum=list(FORMATS))


class WidthSerializer(serializers.Serializer[Any]):
    width = serializers.ChoiceField(list(WIDTHS), default="double", help_text="In a journal's columns.")


class LookSerializer(WidthSerializer):
    layout = serializers.ChoiceField(list(LAYOUTS), default=LAYOUTS[0], help_text="Of a map's thumbnails.")
    annotator = serializers.IntegerField(required=False, help_text="For personal: whom to show, by number.")


class FigureSerializer(LookSerializer):
    beside = serializers.IntegerField(required=False, help_text="Another run, to draw aligned beside this one.")
    colour = serializers.CharField(default="", allow_blank=True, help_text="The label to colour by.")
    item = serializers.IntegerField(required=False, help_text="An item's id, to highlight it and its neighbours.")
    x = serializers.IntegerField(default=1, min_value=1)
    y = serializers.IntegerField(default=2, min_value=1)


class ConditionNameSerializer(serializers.Serializer[Any]):
    condition = serializers.CharField(default="", allow_blank=True, help_text="Its name, if the study has several.")


def _export_methods(study: Study) -> Iterable[bytes]:
    return [f"{write_methods(study)}\n".encode()]


def _export_preregistration(study: Study) -> Iterable[bytes]:
    return [f"{write_preregistration(study)}\n".encode()]


def _once_launched(export: Callable[[Study], Iterable[bytes]]) -> Callable[[Study], Iterable[bytes]]:
    def check_first(study: Study) -> Iterable[bytes]:
        if study.is_draft:
            raise WrongState("Launch the study first.")
        return export(study)

    return check_first


def _of_triplets(export: Callable[[Study], Iterable[bytes]]) -> Callable[[Study], Iterable[bytes]]:
    return lambda study: export(answer_tables.require_triplets(study))


STUDY_FILES: dict[str, tuple[str, Callable[[Any], Iterable[bytes]]]] = {
    "triplets.csv": (
        "Each query's combined answers, from the people kept",
        _of_triplets(answer_tables.export_triplets),
    ),
    "single_answers.csv": (
        "The usable answers, each by itself",
        partial(answer_tables.export_triplets, single=True),
    ),
    "answers.csv": ("Every answer as it was given", answer_tables.export_answers),
    "queries.csv": ("The queries by item name, with an empty column for a model's answers", export_queries),
    "annotators.csv": ("Each annotator's status and measures", exports.export_annotators),
    "items.csv": ("Each item's number, name and labels", exports.export_items),
    "triplets.npy": (
        "The cleaned triplets without ties, as integers for cblearn",
        _of_triplets(answer_tables.export_triplet_array),
    ),
    "map.csv": ("The map that refreshes by itself", run_files.export_current_maps),
    "rdms.h5": ("Each condition's distances in that map, for rsatoolbox", rdm_files.export_map_rdms),
    "rdms-annotators.h5": (
        "Each person's own dissimilarities, for rsatoolbox",
        _once_launched(rdm_files.export_own_rdms),
    ),
    "features.csv": ("Each item's features: the uploaded ones, or else the built-in ones", run_files.export_features),
    "methods.txt": ("A methods paragraph with the study's numbers", _once_launched(_export_methods)),
    "preregistration.txt": ("A draft's plan, or after launch the one that was registered", _export_preregistration),
    "study.zip": ("Items, settings and queries, without anyone's answers, to open elsewhere", export_study_file),
    "report.html": ("The maps, comparisons and methods in one file that opens offline", _once_launched(export_report)),
    "archive.zip": ("Data, items, results, codebook, settings and methods", _once_launched(export_archive)),
}
# Those of the recommended map. A study has them without a run, from the map that refreshes by itself.
MAP_TABLES = {
    "distances": "The distance between each pair of items",
    "distances-low": "The lower ends of the distances' 95% intervals",
    "distances-high": "The upper ends of the distances' 95% intervals",
    "neighbours": "Each item's nearest, with their distances and the probability that each is the nearest",
    "regions": "Each item's 95% confidence ellipse in the first two dimensions",
}
RUN_TABLES = {
    "map": "The run's coordinates",
    **MAP_TABLES,
    "dimensions": "Each sparse dimension's name, reproducibility and top items",
    "preferences": "Each annotator's share for each of the run's maps",
}
RUN_FILES: dict[str, tuple[str, Callable[[Any], Iterable[bytes]]]] = {
    f"{name}.csv": (summary, partial(run_files.export_table, name=name)) for name, summary in RUN_TABLES.items()
} | {"new-items.csv": ("The predicted coordinates of the study's new items", run_files.export_new_items)}


def serve_file(name: str, summary: str, export: Callable[[Any], Iterable[bytes]]) -> Callable[..., Any]:
    @extend_schema(summary=summary, responses=describe_file(CONTENT_TYPES[name.rpartition(".")[2]].split(";")[0]))
    @api_view(["GET"])
    def download(request: Request, slug: str = "", run_id: int = 0) -> StreamingHttpResponse:
        return attach(name, export(get_study(request, slug) if slug else get_run(request, run_id)))

    return download


def serve_map_table(name: str, summary: str) -> Callable[..., Any]:
    @extend_schema(summary=summary, parameters=[ConditionNameSerializer], responses=describe_file("text/csv"))
    @api_view(["GET"])
    def download(request: Request, slug: str) -> StreamingHttpResponse:
        study, asked = get_study(request, slug), validate(ConditionNameSerializer(data=request.query_params))
        return attach(f"{name}.csv", run_files.export_current_table(require_condition(study, asked["condition"]), name))

    return download


@extend_schema(
    summary="The run's maps, heatmap or dimensions, for print", parameters=[KIND, FigureSerializer], responses=FIGURE
)
@api_view(["GET"])
def figure(request: Request, run_id: int, kind: str) -> StreamingHttpResponse:
    run, asked = get_run(request, run_id), validate(FigureSerializer(data=request.query_params))
    beside = get_run(request, asked["beside"]) if "beside" in asked else None
    asked |= {"beside": beside, "axes": (asked.pop("x"), asked.pop("y")), "item_id": asked.pop("item", None)}
    width = asked.pop("width")
    return attach(f"{run.method}-{run.pk}.{kind}", [run_figures.plot_run(run, **asked).render(kind, width=width)])


@extend_schema(summary="A trust run's learning curve, for print", parameters=[KIND, WidthSerializer], responses=FIGURE)
@api_view(["GET"])
def curve(request: Request, run_id: int, kind: str) -> StreamingHttpResponse:
    run, asked = get_run(request, run_id), validate(WidthSerializer(data=request.query_params))
    return attach(f"learning-curve-{run_id}.{kind}", [run_figures.plot_learning_curve(run).render(kind, **asked)])


@extend_schema(summary="The run's distances, for print", parameters=[KIND, WidthSerializer], responses=FIGURE)
@api_view(["GET"])
def heatmap(request: Request, run_id: int, kind: str) -> StreamingHttpResponse:
    run, asked = get_run(request, run_id), validate(WidthSerializer(data=request.query_params))
    return attach(f"distances-{run_id}.{kind}", [run_figures.plot_heatmap(run).render(kind, **asked)])
