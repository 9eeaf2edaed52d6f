"""The queries that a study asks. Nobody gets one twice, so ordinary, shared and calibration queries all differ."""

from dataclasses import dataclass, replace
from math import ceil

import numpy as np
from django.db.models import QuerySet
from django.utils.text import capfirst

from crowd.errors import Refusal
from crowd.models import Query, Study, sql
from crowd.models.collections import MAX_QUERIES
from crowd.studies import query_lists
from crowd.studies.query_lists import read_rows, select_queries, select_shared_list
from crowd.studies.sessions import cross_with_sessions, find_sessions_fault
from crowd.studies.staging import Stage
from embedding._query_sets import encode_rows, find_repeated_items
from tercet.designs import Pool
from tercet.wording import count

# Storing added queries blocks the study's answers, so their number is limited.
MAX_ADDED_QUERIES = 20_000
# A day of answering.
MAX_WHOLE_LIST = 10_000


@dataclass(frozen=True)
class Plan:
    # In each condition.
    n_queries: int
    # In all conditions and sessions together.
    n_answers: int
    n_annotators: int
    is_cut_short: bool
    n_conditions: int
    n_sessions: int
    # The conditions that one annotator does.
    n_blocks: int

    @property
    def n_groups(self) -> int:
        """Of annotators who do different conditions."""
        return self.n_conditions // self.n_blocks

    @property
    def n_answers_per_condition(self) -> int:
        """In one session."""
        return self.n_answers // (self.n_conditions * self.n_sessions)


def plan_design(study: Study) -> Plan:
    collection, pool, n_conditions = study.collection, _gather_pool(study), study.base_conditions.count()
    design = collection.design_spec
    n_usual = pool.task.count_usual_queries(pool.n_items, design.queries_per_item)
    n_queries = design.count_queries(pool, collection.n_queries or n_usual)
    is_cut_short = design.takes_number and (collection.n_queries or 0) > n_queries
    n_answers, n_blocks = n_queries * collection.n_copies * collection.answers_per_query, study.n_blocks
    n_annotators = max(
        collection.answers_per_query, ceil(n_answers / (collection.count_ordinary_trials(n_queries) or 1))
    )
    return Plan(
        n_queries=n_queries,
        n_answers=n_conditions * collection.n_sessions * n_answers,
        n_annotators=n_conditions // n_blocks * n_annotators,
        is_cut_short=is_cut_short,
        n_conditions=n_conditions,
        n_sessions=collection.n_sessions,
        n_blocks=n_blocks,
    )


def find_design_fault(study: Study, n_queries: int) -> str:
    """Say why a design of this size cannot be launched, if it cannot."""
    collection, design, n_shared = study.collection, study.collection.design_spec, study.collection.n_shared_queries
    if fault := find_sessions_fault(study):
        return fault
    if collection.asks_whole_list and (length := collection.count_ordinary_trials(n_queries)) > MAX_WHOLE_LIST:
        return f"The whole list would be {length:,} trials for each annotator, but can be at most {MAX_WHOLE_LIST:,}."
    n_all = n_queries * collection.n_copies * study.base_conditions.count() * collection.n_sessions
    if n_all > MAX_QUERIES:
        subject = "This design" if design.takes_number else capfirst(design.noun)
        parts = "conditions and sessions" if collection.has_sessions else "conditions"
        where = f" over all {parts}" if n_all > n_queries else ""
        return f"{subject} has {n_all:,} queries{where}, but a study can have at most {MAX_QUERIES:,}."
    if not n_queries and design.uses_list:
        return "Upload your list of queries first, or choose another design."
    if n_shared and _gather_pool(study).n_spare < max(n_queries, 1):
        shared = count(n_shared, "shared query", "shared queries")
        return f"These items allow too few different queries to ask {shared} as well. Add items, or ask fewer."
    if not n_queries:
        return "Calibration uses up every query that these items allow. Add items or remove calibration."
    return ""


def count_queries(study: Study) -> int:
    """In each condition. A draft has none but its own list, which it keeps until another design is launched."""
    return select_queries(study).count() // (1 if study.is_draft else study.collection.n_copies)


def draw_design(study: Study) -> tuple[np.ndarray, np.ndarray]:
    """A draft's ordinary queries, and the shared ones that are drawn, as rows of item ids. The seed decides them."""
    n_queries, seed = plan_design(study).n_queries, study.collection.seed
    if fault := find_design_fault(study, n_queries):
        raise Refusal(fault)
    pool, item_ids = _gather_pool(study), _list_item_ids(study)
    rows = study.collection.design_spec.draw_queries(pool, n_queries, seed)
    shared = pool.task.draw_any_queries(pool.n_items, pool.n_kept_free, seed, np.concatenate([pool.reserved, rows]))
    return item_ids[rows], item_ids[shared]


def stage_design(study: Study, stage: Stage) -> tuple[int, np.ndarray]:
    """Give every condition the same queries. Return their number, and the shared queries that were drawn."""
    design, n_copies = study.collection.design_spec, study.collection.n_copies
    rows, shared = draw_design(study)
    _check_lists(study, rows)
    conditions = cross_with_sessions(study.collection, list(study.conditions.all()))
    # The first condition has the list already, unless a change of task made some of its rows repeat others.
    if design.uses_list and len(rows) == count_queries(study) and n_copies == 1 and not study.has_sessions:
        conditions = conditions[1:]
    for condition in conditions:
        query_lists.stage_queries(stage, condition, rows, design.marks, n_copies)
    return len(rows), shared


def add_queries(study: Study, n_before: int) -> None:
    """Lengthen a launched study whose design adapts to its new `n_queries`. Needs the study's lock."""
    design, n_added = study.collection.design_spec, (study.collection.n_queries or 0) - n_before
    common, item_ids, conditions = _gather_pool(study), _list_item_ids(study), study.conditions.all()
    most = MAX_ADDED_QUERIES // len(conditions)
    if not 0 < n_added <= most:
        raise Refusal(f"After launch the number of queries can only grow, by at most {most:,} at a time.")
    for condition in conditions:
        own = _list_positions(study, condition.queries.filter(kind=Query.Kind.ORDINARY), item_ids)
        pool = replace(common, reserved=np.concatenate([common.reserved, own]))
        n_possible = design.count_queries(pool, n_added)
        if n_possible < n_added:
            raise Refusal(f"These items allow only {n_possible:,} more queries.")
        rows = item_ids[design.draw_queries(pool, n_added, study.collection.seed)]
        columns = query_lists.tabulate_queries(condition, rows, design.marks)
        sql.insert(Query, list(columns), list(zip(*(column.tolist() for column in columns.values()), strict=True)))


def _list_common_kinds(study: Study) -> list[str]:
    """Those that an ordinary query could repeat. Some tasks are calibrated with another number of items."""
    task = study.task_spec
    return [Query.Kind.SHARED, *([Query.Kind.CALIBRATION] if task.calibration_task.n_items == task.n_items else [])]


def _gather_pool(study: Study) -> Pool:
    item_ids = _list_item_ids(study)
    common = study.queries.filter(kind__in=_list_common_kinds(study))
    return Pool(
        task=study.task_spec,
        n_items=len(item_ids),
        reserved=_list_positions(study, common, item_ids),
        n_kept_free=study.collection.n_shared_queries - select_queries(study, Query.Kind.SHARED).count(),
        count_list=lambda: count_queries(study),
        read_list=lambda: _list_positions(study, select_queries(study), item_ids),
    )


def _check_lists(study: Study, asked: np.ndarray) -> None:
    """`asked` has the item ids of the design's queries."""
    task = study.task_spec
    calibration = select_queries(study, Query.Kind.CALIBRATION).filter(kind__in=_list_common_kinds(study))
    known = task.list_queries(read_rows(calibration, task))
    shared = task.list_queries(read_rows(select_shared_list(study), task))
    overlaps = [("Calibration", known, "your shared queries", shared)]
    if study.collection.design_spec.uses_list:
        overlaps += [("Calibration", known, "your list", asked), ("Shared", shared, "your list", asked)]
    for kind, few, name, many in overlaps:
        codes = encode_rows(np.concatenate([few, many]))
        is_in_both = np.isin(codes[: len(few)], codes[len(few) :])
        if is_in_both.any():
            raise Refusal(f"{kind} query {is_in_both.argmax() + 1} is also in {name}. Remove it from one of them.")


def _list_item_ids(study: Study) -> np.ndarray:
    return np.array(study.items.order_by("id").values_list("id", flat=True), dtype=np.int64)


def _list_positions(study: Study, queries: QuerySet[Query], item_ids: np.ndarray) -> np.ndarray:
    """The distinct queries that repeat no item."""
    rows = study.task_spec.list_queries(np.searchsorted(item_ids, read_rows(queries, study.task_spec)))
    rows = rows[~find_repeated_items(rows)]
    return rows[query_lists.find_distinct(study, rows)]
