"""The pages under Compare: models, groups, individuals, and what the axes mean."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from crowd.analysis.comparisons import list_groupings
from crowd.analysis.features import offers_built_in_features
from crowd.analysis.findings import choose_map, has_labels, interpret_run, list_run_parts
from crowd.analysis.model_tables import BUILT_IN, list_missing_items, list_model_tables
from crowd.analysis.results import require_report
from crowd.analysis.runs import create_run, find_latest_runs, list_distinct_runs, read_current_map
from crowd.models import Condition, ModelTable, Run, Study
from crowd.models.annotators import make_pseudonym
from crowd.tasks import send_on_commit
from crowd.web.decorators import choose_shown_condition, launched_study_page, render_study, show_refusal
from tercet.analyses.auto import AutoMap
from tercet.analyses.groups import GROUPS
from tercet.analyses.models import MODELS
from tercet.analyses.trust import TRUST
from tercet.catalogue import DEFAULT_METHOD
from tercet.item_models import AUTO, CHOICES, SQUARE
from tercet.methods import METHODS
from tercet.methods.settings import MAX_DIMENSIONS
from tercet.reports.models import ModelsReport
from tercet.reports.single_maps import PersonalReport

INDIVIDUALS = [name for name, method in METHODS.items() if method.family == "individuals"]
MAPS = [*(name for name, method in METHODS.items() if method.family == "maps"), *INDIVIDUALS, TRUST.name]
PAGES = {MODELS.name: "compare", GROUPS.name: "compare-groups", **dict.fromkeys(INDIVIDUALS, "compare-individuals")}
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


class Page:
    """The newest runs of some methods in the chosen condition, or one run that the link names."""

    def __init__(self, request: HttpRequest, study: Study, methods: list[str]) -> None:
        self._request, self._study = request, study
        self.opened = None
        with suppress(ValueError, OverflowError):
            self.opened = study.runs.filter(pk=int(request.GET.get("run", "")), method__in=methods).first()
        self.condition: Condition = (self.opened and self.opened.condition) or choose_shown_condition(request, study)
        self.latest = self._keep_in_condition(find_latest_runs(study, methods))
        if self.opened:
            self.shown = [self.opened] if self.opened.status == Run.Status.DONE else []
        else:
            self.shown = self._keep_in_condition(find_latest_runs(study, methods, status=Run.Status.DONE))

    def _keep_in_condition(self, runs: list[Run]) -> list[Run]:
        return [run for run in runs if run.condition in (self.condition, None)]

    def start_run(self, method: str, **parameters: Any) -> None:
        send_on_commit(create_run(study=self._study, method=method, condition=self.condition, **parameters))

    def respond(self, name: str, start: Callable[[], None], **context: object) -> HttpResponse:
        """A POST calls `start`, which starts the run that the form asks for."""
        request, condition = self._request, self.condition
        if request.method == "POST":
            with show_refusal(request):
                start()
            return redirect(f"{request.path}?condition={condition.number}" if condition.number > 1 else request.path)
        latest = [self.opened] if self.opened else self.latest
        own = {"condition": condition, "shown": self.shown, "latest": latest}
        return render_study(request, self._study, f"compare/{name}.html", own | context)


@launched_study_page
def show_models(request: HttpRequest, study: Study) -> HttpResponse:
    if "remove" in request.POST:
        study.model_tables.filter(name=request.POST.get("remove", "").replace("\0", "")).delete()
        return redirect(request.get_full_path())
    page, tables = Page(request, study, [MODELS.name]), list(list_model_tables(study))
    for table in tables:
        # On request only, since it reads the whole table.
        if str(table.pk) == request.GET.get("missing"):
            context = {"study": study, "condition": page.condition, "table": table}
            return render(request, "compare/missing_items.html", context | {"missing": list_missing_items(table)})

    def start() -> None:
        sent = zip(request.POST.getlist("model"), request.POST.getlist("similarity"), strict=False)
        models = [{"name": name, "similarity": similarity} for name, similarity in sent if similarity in CHOICES]
        page.start_run(MODELS.name, models=models)

    reports = {run: require_report(run, ModelsReport, "models") for run in page.shown}
    checksums = {table.name: table.checksum for table in tables}
    replaced = [
        name
        for report in reports.values()
        for name, used in report.result.checksums.items()
        if checksums.get(name, used) != used
    ]
    results = [(run, report.part) for run, report in reports.items()]
    rows = _list_model_rows(study, tables, page.latest)
    return page.respond("models", start, rows=rows, measures=MEASURES, results=results, replaced=replaced)


def _list_model_rows(study: Study, tables: list[ModelTable], latest: list[Run]) -> list[ModelRow]:
    """Each with the similarity that the latest run chose."""
    last = {model["name"]: model["similarity"] for model in latest[0].parameters["models"]} if latest else {}
    n_items = study.items.count()
    rows = [
        ModelRow(table.name, last.get(table.name, AUTO), table, n_items - table.n_items, table.kind in SQUARE)
        for table in tables
    ]
    if offers_built_in_features(study):
        rows.append(ModelRow(BUILT_IN, last.get(BUILT_IN, "" if last else AUTO)))
    return rows


@launched_study_page
def show_groups(request: HttpRequest, study: Study) -> HttpResponse:
    page = Page(request, study, [GROUPS.name])
    return page.respond(
        "groups",
        lambda: page.start_run(GROUPS.name, by=request.POST.get("by", "")),
        has_layout=True,
        groupings=list_groupings(study),
        results=[(run, list_run_parts(run)[0]) for run in sorted(page.shown, key=lambda run: -run.pk)],
    )


@launched_study_page
def show_individuals(request: HttpRequest, study: Study) -> HttpResponse:
    page = Page(request, study, INDIVIDUALS)

    def start() -> None:
        page.start_run(INDIVIDUALS[0], dimensions=_count_supported_dimensions(page.condition))

    if not page.shown:
        return page.respond("individuals", start)
    run = page.shown[-1]
    report = require_report(run, PersonalReport, "weights")
    weighted = set(report.people)
    numbers = study.annotators.order_by("number").values_list("number", flat=True)
    people = {str(number): make_pseudonym(number) for number in numbers if make_pseudonym(number) in weighted}
    asked = request.GET.get("annotator")
    return page.respond(
        "individuals",
        start,
        run=run,
        part=report.list_parts()[0],
        people=people,
        annotator=asked if asked in people else next(iter(people), None),
        maps=list(dict.fromkeys([*list_distinct_runs(page.condition, INDIVIDUALS), run])),
    )


def _count_supported_dimensions(condition: Condition) -> int:
    """By the overview's map. It takes two for people to differ in how they weight them."""
    current = read_current_map(condition)
    n_supported = current.dimensions.n_supported if isinstance(current, AutoMap) else 0
    return min(max(2, n_supported), MAX_DIMENSIONS)


@launched_study_page
def show_axes(request: HttpRequest, study: Study) -> HttpResponse:
    page = Page(request, study, MAPS)
    run = choose_map(page.shown)
    page.shown = [run] if run else []
    methods = {DEFAULT_METHOD, run.method} if run else {DEFAULT_METHOD}
    page.latest = [latest for latest in page.latest if latest.method in methods]
    return page.respond(
        "axes",
        lambda: page.start_run(DEFAULT_METHOD),
        run=run,
        part=run and interpret_run(run),
        maps=list(dict.fromkeys([*list_distinct_runs(page.condition, MAPS), *page.shown])),
        has_labels=has_labels(study),
        has_recommended=any(latest.method == DEFAULT_METHOD for latest in page.latest),
    )
