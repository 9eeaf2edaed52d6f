"""What each kind of result needs on a page. The question's page and the page of one run both show it."""

from collections.abc import Callable
from typing import Any

from django.http import QueryDict

from crowd.analysis.dimensions import MAX_NAME_LENGTH, list_dimensions
from crowd.analysis.results import report_on, report_on_distances
from crowd.models import Item, Run
from crowd.models.annotators import make_pseudonym
from crowd.web import charts
from crowd.web.live_map import locate_files
from crowd.web.results.outcomes import Outcome
from crowd.web.results.pages import Context
from crowd.web.results.questions import Question
from tercet.analyses.several_maps import RatedItem
from tercet.reports.comparisons import ComparisonReport
from tercet.reports.distances import DistanceReport
from tercet.reports.separate_fits import SeparateReport
from tercet.reports.several_maps import SeveralMapsReport
from tercet.reports.single_maps import PersonalReport, SingleMapReport
from tercet.reports.sparse import SparseReport
from tercet.reports.trust import TrustReport


def lay_out(run: Run | None, asked: QueryDict | None = None) -> Context:
    """`body` names the template that shows the run's result. `asked` has the reader's choices."""
    if run is None:
        return {}
    report = report_on(run)
    kind, describe = next(_KINDS[base] for base in type(report).__mro__ if base in _KINDS)
    context = {"run": run, "report": report, "files": locate_files(run), "body": f"results/kinds/{kind}.html"}
    return context | describe(run, report, asked or QueryDict())


def lay_out_answer(question: Question, outcome: Outcome, asked: QueryDict | None = None) -> Context:
    if not outcome.done:
        return {"question": question}
    return lay_out(outcome.done[0], asked) | {"question": question, "answer": question.answer(outcome.done)}


def _lay_out_several_maps(run: Run, report: SeveralMapsReport, _: QueryDict) -> Context:
    result, items = report.result, run.study.items.in_bulk()

    def show(rated: list[RatedItem]) -> list[tuple[Item, float]]:
        return [(items[one.item], one.consistency) for one in rated]

    return {
        "evidence": charts.lay_out_choice(result.evidence) if result.evidence else None,
        "most_ambiguous": show(result.most_ambiguous),
        "least_ambiguous": show(result.least_ambiguous),
        # Each query's items, and the map that favours each option.
        "hardest": [([items[key] for key in query.items], query.maps) for query in result.hardest],
        "preferences": [(one.annotator, charts.lay_out_shares(one.shares)) for one in report.list_preferences()],
    }


def _lay_out_trust(run: Run, report: TrustReport, _: QueryDict) -> Context:
    result = report.result
    curve = charts.lay_out_curve(
        ticks=[f"{point.n_answers:,}" for point in result.curve],
        values=[point.accuracy for point in result.curve],
        errors=[point.standard_error for point in result.curve],
        style=".1%",
        chance=result.held_out.chance,
    )
    return {"curve": curve, "dimension_curve": charts.lay_out_choice(report.dimension_choice.choice)}


def _lay_out_individuals(run: Run, report: PersonalReport, asked: QueryDict) -> Context:
    return {"part": next(iter(report.list_parts()), None)} | _choose_person(run, set(report.people), asked)


def _lay_out_own_results(run: Run, report: SeparateReport, asked: QueryDict) -> Context:
    fitted = {report.people[person] for person, _ in report.cells}
    context = {"part": report.part, "cautions": [*report.part.cautions, *report.name_left_out()]}
    return context | _choose_person(run, fitted, asked, needs_one=False)


def _choose_person(run: Run, names: set[str], asked: QueryDict, *, needs_one: bool = True) -> Context:
    numbers = run.study.annotators.order_by("number").values_list("number", flat=True)
    people = {str(number): make_pseudonym(number) for number in numbers if make_pseudonym(number) in names}
    chosen = asked["annotator"] if asked.get("annotator") in people else next(iter(people if needs_one else ()), None)
    return {
        "people": people,
        "annotator": chosen,
        # For the address of the figure.
        "marked": f"&annotator={chosen}" if chosen else "",
    }


_KINDS: dict[type, tuple[str, Callable[[Run, Any, QueryDict], Context]]] = {
    SingleMapReport: ("map", lambda *_: {}),
    TrustReport: ("trust", _lay_out_trust),
    PersonalReport: ("individuals", _lay_out_individuals),
    SeveralMapsReport: ("several_maps", _lay_out_several_maps),
    SparseReport: ("sparse", lambda run, *_: {"dimensions": list_dimensions(run), "longest_name": MAX_NAME_LENGTH}),
    DistanceReport: ("distances", lambda run, *_: {"distances": report_on_distances(run)}),
    SeparateReport: ("own_results", _lay_out_own_results),
    ComparisonReport: ("comparison", lambda _, report, __: {"part": report.part}),
}
