"""The questions that need something from the researcher: models to test, or groups to compare."""

from typing import NamedTuple

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from crowd.analysis.comparisons import list_groupings, list_paired_groupings
from crowd.analysis.features import offers_built_in_features
from crowd.analysis.model_tables import BUILT_IN, list_missing_items, list_model_tables
from crowd.models import ModelTable, Run, Study
from crowd.web.decorators import choose_shown_condition, launched_study_page
from crowd.web.results.layouts import lay_out_answer
from crowd.web.results.pages import Context, Page
from crowd.web.results.questions import GROUPS_DIFFER, MODEL_FITS, list_replaced_models
from crowd.web.results.views import read_id
from tercet.analyses.groups import BY_CONDITION, BY_SESSION, GROUPS
from tercet.analyses.models import MODELS
from tercet.item_models import AUTO, CHOICES, SQUARE

MEASURES = {
    AUTO: "As suits its features",
    "cosine": "By cosine",
    "dot": "By dot product",
    "euclidean": "By Euclidean distance",
    "standardised": "By standardised distance",
}


class ModelRow(NamedTuple):
    name: str
    # The similarity that its menu shows. Empty leaves the model out.
    chosen: str
    # The built-in features have none.
    table: ModelTable | None = None
    n_missing: int = 0
    is_square: bool = False


@launched_study_page
def show_models(request: HttpRequest, study: Study) -> HttpResponse:
    if "remove" in request.POST:
        study.model_tables.filter(name=request.POST.get("remove", "").replace("\0", "")).delete()
        return redirect(request.get_full_path())
    if "missing" in request.GET:
        return _show_missing_items(request, study)
    page = Page(request, study)
    outcome = page.outcomes.select(MODELS.name)

    def start() -> list[Run]:
        sent = zip(request.POST.getlist("model"), request.POST.getlist("similarity"), strict=False)
        models = [{"name": name, "similarity": similarity} for name, similarity in sent if similarity in CHOICES]
        return page.start(MODELS.name, models=models)

    def describe() -> Context:
        return lay_out_answer(MODEL_FITS, outcome) | {
            "rows": _list_model_rows(study, outcome.newest),
            "measures": MEASURES,
            "replaced": list_replaced_models(outcome.done),
        }

    return page.respond("models", outcome, start, describe)


@launched_study_page
def show_groups(request: HttpRequest, study: Study) -> HttpResponse:
    page = Page(request, study)
    compared = [run.parameters["by"] for run in page.outcomes.select(GROUPS.name).newest]
    groupings = list(dict.fromkeys([*list_groupings(study), *compared]))
    by = request.GET.get("by", "")
    if by not in groupings:
        by = next((name for name in groupings if name in compared), groupings[0] if groupings else "")
    outcome = page.outcomes.select(GROUPS.name, by=by)
    choice = {
        "groupings": groupings,
        "by": by,
        "reads_all": by in (BY_CONDITION, BY_SESSION),
        "is_paired": by in list_paired_groupings(study),
    }
    return page.respond(
        "groups",
        outcome,
        lambda: page.start(GROUPS.name, by=by),
        lambda: lay_out_answer(GROUPS_DIFFER, outcome) | choice,
    )


def _show_missing_items(request: HttpRequest, study: Study) -> HttpResponse:
    """On request only, since it reads the whole table."""
    table = get_object_or_404(list_model_tables(study), pk=read_id(request.GET["missing"]))
    context = {"study": study, "condition": choose_shown_condition(request, study), "table": table}
    return render(request, "results/missing_items.html", context | {"missing": list_missing_items(table)})


def _list_model_rows(study: Study, latest: list[Run]) -> list[ModelRow]:
    """Each with the similarity that the latest run chose."""
    last = {model["name"]: model["similarity"] for model in latest[0].parameters["models"]} if latest else {}
    n_items = study.items.count()
    rows = [
        ModelRow(table.name, last.get(table.name, AUTO), table, n_items - table.n_items, table.kind in SQUARE)
        for table in list_model_tables(study)
    ]
    if offers_built_in_features(study):
        rows.append(ModelRow(BUILT_IN, last.get(BUILT_IN, "" if last else AUTO)))
    return rows
