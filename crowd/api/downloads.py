from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request

from crowd.api.schema import describe_file
from crowd.api.validation import validate
from crowd.errors import WrongState
from crowd.exchange import answer_tables, exports, run_files
from crowd.exchange.archive import export_archive
from crowd.exchange.methods_text import write_methods
from crowd.models import Study
from crowd.studies.access import get_run, get_study

CONTENT_TYPES = run_files.FIGURE_TYPES | {
    "csv": "text/csv; charset=utf-8",
    "txt": "text/plain; charset=utf-8",
    "npy": "application/octet-stream",
    "zip": "application/zip",
}
FIGURE: dict[str, Any] = {"responses": describe_file(*run_files.FIGURE_TYPES.values())}
KIND = OpenApiParameter("kind", str, "path", enum=list(run_files.FIGURE_TYPES))


class FigureSerializer(serializers.Serializer[Any]):
    beside = serializers.IntegerField(required=False, help_text="Another run, to draw aligned beside this one.")
    colour = serializers.CharField(default="", allow_blank=True, help_text="The label to colour by.")
    item = serializers.IntegerField(required=False, help_text="An item's id, to highlight it and its neighbours.")
    x = serializers.IntegerField(default=1, min_value=1)
    y = serializers.IntegerField(default=2, min_value=1)


def _export_methods(study: Study) -> Iterable[bytes]:
    return [f"{write_methods(study)}\n".encode()]


def _once_launched(export: Callable[[Study], Iterable[bytes]]) -> Callable[[Study], Iterable[bytes]]:
    def check_first(study: Study) -> Iterable[bytes]:
        if study.is_draft:
            raise WrongState("Launch the study first.")
        return export(study)

    return check_first


STUDY_FILES: dict[str, tuple[str, Callable[[Any], Iterable[bytes]]]] = {
    "triplets.csv": ("Each query's combined answers, from the people kept", answer_tables.export_triplets),
    "single_answers.csv": (
        "The usable answers as triplets, one a row",
        partial(answer_tables.export_triplets, single=True),
    ),
    "answers.csv": ("Every answer as it was given", answer_tables.export_answers),
    "annotators.csv": ("Each annotator's status and measures", exports.export_annotators),
    "items.csv": ("Each item's number, name and labels", exports.export_items),
    "triplets.npy": ("The cleaned triplets without ties, as integers for cblearn", answer_tables.export_triplet_array),
    "map.csv": ("The map that refreshes by itself", run_files.export_current_maps),
    "features.csv": ("Each image's features, once they have been computed", run_files.export_features),
    "methods.txt": ("A methods paragraph with the study's numbers", _once_launched(_export_methods)),
    "archive.zip": ("Data, images, results, codebook, settings and methods", _once_launched(export_archive)),
}
RUN_FILES: dict[str, tuple[str, Callable[[Any], Iterable[bytes]]]] = {
    "map.csv": ("The run's coordinates", run_files.export_map),
    "distances.csv": ("The run's distances", run_files.export_distances),
    "dimensions.csv": ("Each sparse dimension's name, reproducibility and top items", run_files.export_dimensions),
    "preferences.csv": ("Each annotator's share for each of the run's maps", run_files.export_preferences),
}


def serve_file(name: str, summary: str, export: Callable[[Any], Iterable[bytes]]) -> Callable[..., Any]:
    @extend_schema(summary=summary, responses=describe_file(CONTENT_TYPES[name[-3:]].split(";")[0]))
    @api_view(["GET"])
    def download(request: Request, slug: str = "", run_id: int = 0) -> StreamingHttpResponse:
        return attach(name, export(get_study(request, slug) if slug else get_run(request, run_id)))

    return download


@extend_schema(
    summary="The run's maps, heatmap or dimensions, for print", parameters=[KIND, FigureSerializer], **FIGURE
)
@api_view(["GET"])
def figure(request: Request, run_id: int, kind: str) -> StreamingHttpResponse:
    run, asked = get_run(request, run_id), validate(FigureSerializer(data=request.query_params))
    beside = get_run(request, asked["beside"]) if "beside" in asked else None
    axes = (asked["x"], asked["y"])
    content = run_files.draw_run(run, kind, beside=beside, colour=asked["colour"], axes=axes, item_id=asked.get("item"))
    return attach(f"{run.method}-{run.pk}.{kind}", [content])


@extend_schema(summary="A trust run's learning curve, for print", parameters=[KIND], **FIGURE)
@api_view(["GET"])
def curve(request: Request, run_id: int, kind: str) -> StreamingHttpResponse:
    return attach(f"learning-curve-{run_id}.{kind}", [run_files.draw_learning_curve(get_run(request, run_id), kind)])


def attach(name: str, chunks: Iterable[bytes]) -> StreamingHttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, name), "Cache-Control": "no-store"}
    # Django closes a generator, and so the cursors of a download that broke off, before it gives up the connection.
    content = (chunk for chunk in chunks if chunk)
    return StreamingHttpResponse(content, content_type=CONTENT_TYPES[name[-3:]], headers=headers)
