"""Counting, filtering and sorting a study's annotators, by their own rows and by a check's measures."""

import re
from typing import NamedTuple

import numpy as np
from django.db.models import Case, Count, Exists, Expression, F, OuterRef, Q, QuerySet, Sum, Value, When
from django.db.models.functions import NullIf

from crowd.models import Annotator, Answer, Role, Study
from crowd.models.annotators import N_ORDINARY_ANSWERS
from tercet.analyses.annotators import AnnotatorsResult
from tercet.reports.annotators import FLAG_TITLES, MEASURE_TITLES, SERIOUS
from tercet.statistics.diagnostics import HARMLESS

# Those who were turned away gave no answer, so they are neither kept nor excluded here.
STATUSES = {"kept": "Kept", "pending": "Pending", "excluded": "Excluded", "turned_away": "Turned away"}
SHOWN_STATUS = Case(
    When(ending=Annotator.Ending.FULL, n_answers=0, n_withdrawn_answers=0, then=Value("turned_away")),
    default=F("status"),
)
ANY_FLAG = "any"


def _share_right(check: str) -> Expression:
    return F(f"{check}_right") * 1.0 / NullIf(F(f"{check}_right") + F(f"{check}_wrong"), 0)


ORDERS: dict[str, F | Expression] = {
    "annotator": F("number"),
    "condition": F("condition__number"),
    "status": SHOWN_STATUS,
    "calibration": _share_right("calibration"),
    "attention": _share_right("attention"),
    "answers": N_ORDINARY_ANSWERS,
}
SORTS = (*ORDERS, "flags", *MEASURE_TITLES)


class Selection(NamedTuple):
    """An empty filter lets everyone through."""

    status: str = ""
    # One of the flags, or `ANY_FLAG` for all that are a reason to exclude.
    flag: str = ""
    # Its number.
    condition: int | None = None
    session: int = 1
    # A pseudonym, or part of a participant id.
    sought: str = ""
    sort: str = "annotator"
    is_descending: bool = False

    @property
    def is_filtered(self) -> bool:
        return bool(self.status or self.flag or self.condition or self.sought)

    @property
    def flags(self) -> frozenset[str]:
        return SERIOUS if self.flag == ANY_FLAG else frozenset({self.flag} & FLAG_TITLES.keys())


def count_people(study: Study, session: int = 1) -> dict[str, int]:
    """By each of `STATUSES`."""
    people = study.annotators.filter(session=session)
    counts = dict(people.annotate(shown=SHOWN_STATUS).values_list("shown").annotate(Count("id")))
    return {status: counts.get(status, 0) for status in STATUSES}


def select_people(study: Study, selection: Selection, check: AnnotatorsResult | None, also: int = 0) -> list[int]:
    """Return their ids in order. Those without a value come last, and the annotator `also` passes every filter."""
    people = study.annotators.filter(session=selection.session).alias(shown=SHOWN_STATUS)
    if conditions := _list_conditions(study, selection):
        people = people.filter(Q(*conditions) | Q(pk=also))
    ids = np.array(_order(study, people, selection).values_list("pk", flat=True), dtype=np.int64)
    if selection.flag:
        ids = ids[np.isin(ids, check.list_annotators(selection.flags) if check else []) | (ids == also)]
    if check and selection.sort not in ORDERS:
        keys = _read_keys(check, selection.sort, ids)
        ids = ids[np.argsort(-keys if selection.is_descending else keys, kind="stable")]
    return ids.tolist()


def _list_conditions(study: Study, selection: Selection) -> list[Q]:
    conditions = [Q(shown=selection.status)] if selection.status else []
    if selection.condition and study.is_imported:
        # An imported annotator belongs to no condition, and may have answered in any.
        answers = Answer.objects.filter(annotator=OuterRef("pk"), condition__number=selection.condition)
        conditions.append(Q(Exists(answers)))
    elif selection.condition:
        conditions.append(Q(condition__number=selection.condition))
    if selection.sought:
        pseudonym = re.fullmatch(r"[Aa]?([0-9]{1,9})", selection.sought)
        found = Q(number=int(pseudonym[1]) if pseudonym else 0)
        # Searching would tell a viewer the ids, a letter at a time.
        conditions.append(found if study.role == Role.VIEWER else found | Q(external_id__icontains=selection.sought))
    return conditions


def _order(study: Study, people: QuerySet[Annotator], selection: Selection) -> QuerySet[Annotator]:
    if selection.sort not in ORDERS:
        return people.order_by("number")
    key = Sum("answers__weight") if selection.sort == "answers" and study.has_weights else ORDERS[selection.sort]
    direction = F("key").desc if selection.is_descending else F("key").asc
    return people.alias(key=key).order_by(direction(nulls_last=True), "number")


def _read_keys(check: AnnotatorsResult, sort: str, ids: np.ndarray) -> np.ndarray:
    """NaN for someone who was not checked."""
    if sort == "flags":
        values = check.count_flags(SERIOUS) + check.count_flags(HARMLESS) / 2
    else:
        values = check.read_measure(sort)
    by_id = dict(zip(check.list_annotators(), values.tolist(), strict=True))
    return np.array([by_id.get(pk, np.nan) for pk in ids.tolist()])
