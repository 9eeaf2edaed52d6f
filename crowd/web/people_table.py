"""The table of annotators: its filters as a link gives them, its columns and its rows."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from django.http import HttpRequest, QueryDict

from crowd.analysis.people import ANY_FLAG, SORTS, STATUSES, Selection
from crowd.analysis.sources import read_plan
from crowd.analysis.tallies import Counts, count_judgements
from crowd.collection.screening import judge_annotator
from crowd.models import Annotator, Study
from crowd.web.session_choice import read_session
from tercet.reports.annotators import FLAG_MEANINGS, FLAG_TITLES, SERIOUS, AnnotatorsReport, spell_measure
from tercet.statistics.diagnostics import Diagnosis

# The others are shown on request, and on a person's own page.
MAIN_MEASURES = ("agreement", "reliability", "median_ms")


class Column(NamedTuple):
    title: str
    is_number: bool
    # Where its heading leads.
    query: str
    # As `aria-sort` takes it, or empty.
    order: str


class Flag(NamedTuple):
    title: str
    meaning: str
    # Whether it is a reason to exclude someone.
    is_serious: bool


class Row(NamedTuple):
    annotator: Annotator
    status: str
    reason: str
    n_answers: int
    measures: list[str]
    flags: list[Flag]

    @property
    def status_title(self) -> str:
        return STATUSES[self.status]

    @property
    def note(self) -> str:
        """The reason for their status, unless it is the usual one."""
        is_usual = self.status == Annotator.Status.KEPT and not self.annotator.override
        return "" if is_usual or self.annotator.was_turned_away else self.reason

    @property
    def main_flag(self) -> Flag:
        return max(self.flags, key=lambda flag: flag.is_serious)

    @property
    def overrides(self) -> list[tuple[str, str]]:
        """What the researcher can decide about them, each with its button's words."""
        if self.annotator.withdrawn_at or self.annotator.was_turned_away:
            return []
        if self.annotator.override:
            return [("", "Follow the rule")]
        choices = []
        # Keeping a flagged person by name spares them from "Exclude all flagged".
        if self.status != Annotator.Status.KEPT or any(flag.is_serious for flag in self.flags):
            choices.append((Annotator.Override.KEEP.value, "Keep"))
        if self.status != Annotator.Status.EXCLUDED:
            choices.append((Annotator.Override.EXCLUDE.value, "Exclude"))
        return choices


def read_selection(request: HttpRequest, study: Study) -> Selection:
    """What is not understood is left out."""
    status, flag, condition, sort = (request.GET.get(name, "") for name in ("status", "flag", "condition", "sort"))
    column = sort.removeprefix("-")
    return Selection(
        status=status if status in STATUSES else "",
        flag=flag if flag in (ANY_FLAG, *FLAG_TITLES) else "",
        condition=int(condition) if re.fullmatch(r"[0-9]{1,4}", condition) else None,
        session=read_session(request, study),
        sought="".join(filter(str.isprintable, request.GET.get("find", ""))).strip()[:200],
        sort=column if column in SORTS else "annotator",
        is_descending=column in SORTS and sort != column,
    )


def keep_view(request: HttpRequest) -> QueryDict:
    """The filters and the order, for a link that carries them on."""
    query = request.GET.copy()
    for name in ("page", "excluded"):
        query.pop(name, None)
    return query


def list_measures(request: HttpRequest, selection: Selection, report: AnnotatorsReport | None) -> list[str]:
    if report is None:
        return []
    if request.GET.get("measures"):
        return list(report.columns)
    main = [name for name in MAIN_MEASURES if report.has_values(name)]
    return [name for name in report.columns if name in (*main, selection.sort)]


def list_columns(
    request: HttpRequest, study: Study, selection: Selection, report: AnnotatorsReport | None
) -> dict[str, Column]:
    plan = read_plan(study)
    is_shown = {
        "annotator": True,
        "status": True,
        "flags": report is not None,
        "condition": study.assigns_conditions,
        "calibration": bool(plan.n_calibration),
        "attention": bool(plan.n_attention_checks),
        "answers": True,
    }
    if report and request.GET.get("measures"):
        # All the measures need the room.
        is_shown |= {name: False for name in ("condition", "calibration", "attention") if name != selection.sort}
    titles = {name: name.capitalize() for name in is_shown if is_shown[name]}
    if report:
        titles |= {name: report.columns[name] for name in list_measures(request, selection, report)}
    columns = {}
    for name, title in titles.items():
        is_sorted, query = name == selection.sort, keep_view(request)
        # Who has flags is more worth seeing first than who has none.
        will_descend = not selection.is_descending if is_sorted else name == "flags"
        query["sort"] = f"-{name}" if will_descend else name
        order = "descending" if selection.is_descending else "ascending"
        is_number = name not in ("annotator", "status", "flags", "condition")
        columns[name] = Column(title, is_number, query.urlencode(), order if is_sorted else "")
    return columns


def list_rows(
    study: Study, ids: Sequence[int], counts: Counts, report: AnnotatorsReport | None, measures: Sequence[str]
) -> list[Row]:
    people = study.annotators.select_related("condition").in_bulk(ids)
    judgements = count_judgements(study, counts, people.values())
    diagnoses = report.result.list_diagnoses(ids) if report else {}
    rows = []
    for pk in ids:
        person, found = people[pk], diagnoses.get(pk, Diagnosis())
        row = Row(
            person,
            status="turned_away" if person.was_turned_away else person.status,
            reason=judge_annotator(study, person)[1],
            n_answers=judgements[pk],
            measures=[spell_measure(name, getattr(found, name)) for name in measures],
            flags=[Flag(FLAG_TITLES[flag], FLAG_MEANINGS[flag], flag in SERIOUS) for flag in found.flags.split()],
        )
        rows.append(row)
    return rows
