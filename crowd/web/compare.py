"""The pages under Compare: models, groups, individuals, and what the axes mean."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from crowd.analysis.comparisons import list_groupings
from crowd.analysis.findings import choose_map, has_labels, interpret_run, list_run_parts
from crowd.analysis.model_tables import BUILT_IN, list_missing_items, list_model_tables
from crowd.analysis.parameters import name_map_method
from crowd.analysis.results import require_report
from crowd.analysis.runs import create_run, find_latest_runs, list_distinct_runs
from crowd.errors import Refusal
from crowd.models import Condition, Run, Study
from crowd.models.annotators import make_pseudonym
from crowd.tasks import send_on_commit
from crowd.web.decorators import choose_shown_condition, launched_study_page, render_study, show_refusal
from crowd.web.features import describe_feature_choice
from tercet.analyses.trust import TRUST
from tercet.item_models import AUTO, CHOICES, SQUARE
from tercet.methods import METHODS
from tercet.reports.single_maps import PersonalReport

INDIVIDUALS = [name for name, method in METHODS.items() if method.family == "individuals"]
MAPS = [*(name for name, method in METHODS.items() if method.family == "maps"), *INDIVIDUALS, TRUST.name]
PAGES = {Run.MODELS: "compare", Run.GROUPS: "compare-groups", **dict.fromkeys(INDIVIDUALS, "compare-individuals")}
MEASURES = {
    AUTO: "As suits its features",
    "cosine": "By cosine",
    "dot": "By dot product",
    "euclidean": "By Euclidean distance",
    "standardised": "By standardised distance",
}


class Page:
    """The newest runs of some methods in the chosen condition, or one run that the link names."""

    def __init__(self, request: HttpRequest, study: Study, methods: list[str]) -> None:
        self._request, self._study = request, study
        self.opened = None
        with suppress(ValueError, OverflowError):
            self.opened = study.runs.filter(pk=int(request.GET.get("run", "")), method__in=methods).first()
        self.condition: Condition = (self.opened and self.opened.condition) or choose_shown_condition(request, study)
        self.latest, done = (
            [run for run in find_latest_runs(study, methods, **only) if run.condition in (self.condition, None)]
            for only in ({}, {"status": Run.Status.DONE})
        )
        self.shown = done if not self.opened else [self.opened] * (self.opened.status == Run.Status.DONE)

    def respond(self, name: str, read_request: Callable[[], dict[str, Any]], **context: Any) -> HttpResponse:
        request, condition = self._request, self.condition
        if request.method == "POST":
            with show_refusal(request):
                send_on_commit(create_run(study=self._study, condition=condition, **read_request()))
            return redirect(request.path + f"?condition={condition.number}" * (condition.number > 1))
        own = {"condition": condition, "shown": self.shown}
        own |= {"latest": [self.opened] if self.opened else self.latest}
        return render_study(request, self._study, f"compare/{name}.html", own | context)

    def read_dimensions(self) -> int:
        try:
            return int(self._request.POST.get("dimensions", "2"))
        except ValueError:
            raise Refusal("The number of dimensions must be a whole number.") from None


@launched_study_page
def show_models(request: HttpRequest, study: Study) -> HttpResponse:
    if (removed := request.POST.get("remove")) is not None:
        study.model_tables.filter(name=removed.replace("\0", "")).delete()
        return redirect(request.get_full_path())
    page, tables = Page(request, study, [Run.MODELS]), list(list_model_tables(study))
    # On request only, since it reads the whole table.
    if asked := next((table for table in tables if str(table.pk) == request.GET.get("missing")), None):
        context = {"study": study, "condition": page.condition, "table": asked, "missing": list_missing_items(asked)}
        return render(request, "compare/missing_items.html", context)
    n_items = study.items.count()
    last = {one["name"]: one["similarity"] for run in page.latest[:1] for one in run.parameters["models"]}
    rows = [
        {
            "name": table.name,
            "table": table,
            "n_missing": n_items - table.n_items,
            "is_square": table.kind in SQUARE,
            "chosen": last.get(table.name, AUTO),
        }
        for table in tables
    ]
    if (features := describe_feature_choice(study)) and not features.obstacle:
        rows.append({"name": BUILT_IN, "chosen": last.get(BUILT_IN, "" if last else AUTO)})
    checksums = {table.name: table.checksum for table in tables}

    def read_request() -> dict[str, Any]:
        sent = zip(request.POST.getlist("model"), request.POST.getlist("similarity"), strict=False)
        return {"method": Run.MODELS, "models": [{"name": n, "similarity": s} for n, s in sent if s in CHOICES]}

    return page.respond(
        "models",
        read_request,
        rows=rows,
        measures=MEASURES,
        results=[(run, list_run_parts(run)[0]) for run in page.shown],
        replaced=[
            name
            for run in page.shown
            for name, old in run.summary["checksums"].items()
            if checksums.get(name, old) != old
        ],
    )


@launched_study_page
def show_groups(request: HttpRequest, study: Study) -> HttpResponse:
    page = Page(request, study, [Run.GROUPS])
    return page.respond(
        "groups",
        lambda: {"method": Run.GROUPS, "by": request.POST.get("by", "")},
        groupings=list_groupings(study),
        results=[(run, list_run_parts(run)[0]) for run in sorted(page.shown, key=lambda run: -run.pk)],
    )


@launched_study_page
def show_individuals(request: HttpRequest, study: Study) -> HttpResponse:
    page, context = Page(request, study, INDIVIDUALS), dict[str, Any]()
    for run in page.shown[-1:]:
        weighted = set(require_report(run, PersonalReport, "weights").people)
        numbers = study.annotators.order_by("number").values_list("number", flat=True)
        people = {str(number): make_pseudonym(number) for number in numbers if make_pseudonym(number) in weighted}
        annotator = asked if (asked := request.GET.get("annotator")) in people else next(iter(people), None)
        context = {"run": run, "part": list_run_parts(run)[0], "people": people, "annotator": annotator}
        context["maps"] = list(dict.fromkeys([*list_distinct_runs(page.condition, INDIVIDUALS), run]))
    return page.respond(
        "individuals", lambda: {"method": INDIVIDUALS[0], "dimensions": page.read_dimensions()}, **context
    )


@launched_study_page
def show_axes(request: HttpRequest, study: Study) -> HttpResponse:
    page, method = Page(request, study, MAPS), name_map_method(study)
    run = choose_map(page.shown)
    page.shown = [run] if run else []
    page.latest = [one for one in page.latest if one.method == (run.method if run else method) or one.method == method]
    return page.respond(
        "axes",
        lambda: {"method": method, "dimensions": page.read_dimensions(), "answers": "single"},
        run=run,
        part=run and interpret_run(run),
        maps=list(dict.fromkeys([*list_distinct_runs(page.condition, MAPS), *page.shown])),
        has_labels=has_labels(study),
    )
