"""Export: the methods text and the figures of the results that are reported, and the data."""

from django import forms
from django.db.models import prefetch_related_objects
from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import render
from django.utils.text import slugify
from django.views.decorators.http import require_POST

from crowd.analysis.renewal import is_renewal_pending, renew_results
from crowd.analysis.reporting import Kind, list_kinds
from crowd.analysis.results import report_on
from crowd.analysis.runs import find_latest_runs
from crowd.analysis.sources import read_question_kinds
from crowd.analysis.withdrawal import uses_withdrawn_answers
from crowd.analysis.workers import lacks_worker
from crowd.errors import Refusal
from crowd.exchange.attachments import attach
from crowd.exchange.methods_text import write_methods
from crowd.exchange.reported_figures import MAIN, list_figures
from crowd.exchange.run_files import export_table
from crowd.models import Run, Study
from crowd.studies.items import list_items, list_label_columns
from crowd.tasks import send_on_commit
from crowd.web.decorators import go_back, launched_study_page, show_refusal
from tercet.figures.formats import LAYOUTS

PREVIEW_DOTS_PER_INCH = 160
MAP_TABLES = {
    "map": "Each item's coordinates.",
    "distances": "The distance between each pair.",
    "neighbours": "Each item's nearest ones.",
}


class FigureForm(forms.Form):
    width = forms.ChoiceField(choices={"double": "Two columns (7.2 in)", "single": "One column (3.5 in)"})
    layout = forms.ChoiceField(
        label="Thumbnails",
        required=False,
        choices={"lines": "Apart, with lines", "grid": "On a grid", "overlap": "Overlapping"},
    )
    format = forms.ChoiceField(choices={"pdf": "PDF", "png": "PNG", "svg": "SVG"})

    def __init__(self, study: Study, data: dict[str, str] | None = None) -> None:
        super().__init__(data, auto_id="figure-%s", label_suffix="")
        self.labels = list_label_columns(list_items(study))
        self.fields["colour"] = forms.ChoiceField(
            label="Colour by", required=False, choices=[("", "Nothing"), *((name, name) for name in self.labels)]
        )


@launched_study_page
def show_export(request: HttpRequest, study: Study) -> HttpResponse:
    prefetch_related_objects([study], "conditions")
    # Before the results are read, so that a page which misses the last one still looks again.
    is_pending = is_renewal_pending(study)
    unfinished = [run for run in find_latest_runs(study) if run.status != Run.Status.DONE]
    active = [run for run in unfinished if run.is_active]
    is_computing = is_pending or bool(active)
    kinds = list_kinds(study)
    reported = [kind for kind in kinds if kind.is_reported]
    stale = [run for kind in reported for run in kind.stale_runs]
    text, *references = write_methods(study, kinds).split("\n\n")
    wanted = {kind.name for kind in reported if kind.is_out_of_date or kind.list_lacking(study)}
    maps = kinds[0].runs
    tables = report_on(maps[0]).main_tables if maps else []
    context = {
        "study": study,
        "kinds": kinds,
        "is_computing": is_computing,
        "lacks_worker": any(map(lacks_worker, active[:1])),
        "errors": list(dict.fromkeys(run.error for run in unfinished if run.error and run.kind in wanted)),
        "has_answers": study.revision > 0,
        # The live map follows the answers by itself.
        "may_change": is_computing or study.is_open or any(run.is_automatic for run in stale),
        "is_behind": any(not run.is_automatic for run in stale),
        "lacks_results": all(run.is_automatic for kind in kinds for run in kind.runs),
        "uses_withdrawn": any(_uses_withdrawn(kind) for kind in kinds),
        "paragraphs": text.split("\n"),
        "references": references,
        "n_words": len(text.split()),
        "figures": list_figures(kinds),
        "form": FigureForm(study),
        "maps": maps,
        "map_tables": {name: about for name, about in MAP_TABLES.items() if name in tables},
        "has_free_text": "text" in read_question_kinds(study).values(),
    }
    return render(request, "export/page.html", context)


@launched_study_page
def send_figure(request: HttpRequest, study: Study) -> HttpResponse | StreamingHttpResponse:
    """Of the result as it is now, so that a page's links outlast a renewal."""
    key, form = request.GET.get("figure", ""), FigureForm(study, request.GET.dict())
    kinds = [kind for kind in list_kinds(study) if key.startswith(f"{kind.name}/")]
    with show_refusal(request):
        figure = next((figure for figure in list_figures(kinds) if figure.key == key), None)
        if figure is None or not form.is_valid():
            if "preview" in request.GET:
                raise Http404
            raise Refusal("That figure is no longer among the reported results. Choose another.")
        chosen = form.cleaned_data
        plot = figure.plot(colour=chosen["colour"], layout=chosen["layout"] or LAYOUTS[0])
        if "preview" in request.GET:
            return HttpResponse(plot.render("png", PREVIEW_DOTS_PER_INCH, width=chosen["width"]), "image/png")
        name = slugify(f"{figure.title if figure.name == MAIN else figure.name} {figure.run.condition_name}")
        return attach(f"{name}.{chosen['format']}", [plot.render(chosen["format"], width=chosen["width"])])
    return go_back(request, study)


@launched_study_page
def send_map_table(request: HttpRequest, study: Study, name: str) -> HttpResponse | StreamingHttpResponse:
    """Of the same recommended map that the methods text describes."""
    maps = {_number_condition(run): run for run in list_kinds(study)[0].runs}
    run = maps.get(request.GET.get("condition", "1"))
    if name not in MAP_TABLES:
        raise Http404
    with show_refusal(request):
        if run is None:
            raise Refusal("There is no map to download.")
        return attach(f"{slugify(f'{name} {run.condition_name}')}.csv", export_table(run, name))
    return go_back(request, study)


@require_POST
@launched_study_page
def renew(request: HttpRequest, study: Study) -> HttpResponse:
    send_on_commit(*renew_results(study=study))
    return go_back(request, study)


def _number_condition(run: Run) -> str:
    return str(run.condition.number if run.condition else 0)


def _uses_withdrawn(kind: Kind) -> bool:
    return any(uses_withdrawn_answers(run) for run in kind.stale_runs if not run.is_automatic)
