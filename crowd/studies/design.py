"""The queries that a study asks. Nobody gets one twice, so ordinary, shared and calibration queries all differ."""

from dataclasses import dataclass
from math import ceil, comb

import numpy as np
from django.db.models import QuerySet

from crowd.errors import Refusal
from crowd.models import Collection, Query, Study, sql
from crowd.models.collections import MAX_QUERIES, QUERIES_PER_ITEM
from crowd.studies import query_lists
from crowd.studies.query_lists import RANDOM_EVERY, read_rows, select_queries, select_shared_list
from crowd.studies.staging import Stage
from embedding import designs
from tercet.wording import count

TREE_ATTEMPTS = 100
# Storing added queries blocks the study's answers, so their number is limited.
MAX_ADDED_QUERIES = 20_000


@dataclass(frozen=True)
class Plan:
    # In each condition.
    n_queries: int
    # In all conditions together.
    n_answers: int
    n_annotators: int
    is_cut_short: bool
    n_conditions: int

    @property
    def n_answers_per_condition(self) -> int:
        return self.n_answers // self.n_conditions


def plan_design(study: Study) -> Plan:
    item_ids, is_cut_short, n_conditions = _list_item_ids(study), False, study.conditions.count()
    if study.collection.design == Collection.Design.OWN:
        n_queries = count_queries(study)
    elif study.collection.design == Collection.Design.TREE:
        n_queries = count_tree_queries(len(item_ids))
    else:
        reserved = _list_reserved(study, item_ids)
        possible = study.task_spec.count_balanced_queries(len(item_ids), reserved)
        possible = max(0, min(possible, _count_spare(study, len(item_ids), reserved)))
        n_queries = min(study.collection.n_queries or QUERIES_PER_ITEM * len(item_ids), possible)
        is_cut_short = (study.collection.n_queries or 0) > possible
    n_answers = n_queries * study.collection.answers_per_query
    n_annotators = max(study.collection.answers_per_query, ceil(n_answers / study.collection.trials_per_annotator))
    return Plan(n_queries, n_conditions * n_answers, n_conditions * n_annotators, is_cut_short, n_conditions)


def find_design_fault(study: Study, n_queries: int) -> str:
    """Say why a design of this size cannot be launched, if it cannot."""
    if (n_all := n_queries * study.conditions.count()) > MAX_QUERIES:
        subject = (
            "A spanning tree of these items" if study.collection.design == Collection.Design.TREE else "This design"
        )
        where = " over all conditions" * (n_all > n_queries)
        return f"{subject} has {n_all:,} queries{where}, but a study can have at most {MAX_QUERIES:,}."
    if not n_queries and study.collection.design == Collection.Design.OWN:
        return "Upload your list of queries first, or choose another design."
    item_ids = _list_item_ids(study)
    if study.collection.n_shared_queries and _count_spare(study, len(item_ids), _list_reserved(study, item_ids)) < (
        n_queries or 1
    ):
        shared = count(study.collection.n_shared_queries, "shared query", "shared queries")
        return f"These items allow too few different queries to ask {shared} as well. Add items, or ask fewer."
    if not n_queries:
        return "Calibration uses up every query that these items allow. Add items or remove calibration."
    return ""


def count_tree_queries(n_items: int) -> int:
    return comb(n_items, 2) - 1


def count_queries(study: Study) -> int:
    """In each condition. A draft has none but its own list, which it keeps until another design is launched."""
    return select_queries(study).count()


def stage_design(study: Study, stage: Stage) -> tuple[int, np.ndarray]:
    """Give every condition the same queries. Return their number, and the shared queries that were drawn."""
    n_queries, item_ids, conditions = plan_design(study).n_queries, _list_item_ids(study), list(study.conditions.all())
    if fault := find_design_fault(study, n_queries):
        raise Refusal(fault)
    _check_lists(study)
    reserved = _list_reserved(study, item_ids)
    if study.collection.design == Collection.Design.OWN:
        rows = _list_positions(study, select_queries(study), item_ids)
        # The first condition has the list already, unless a change of task made some of its rows repeat others.
        conditions = conditions[len(rows) == n_queries :]
    elif study.collection.design == Collection.Design.TREE:
        rows = _draw_tree(study, len(item_ids), reserved)
    else:
        rows = _draw_random(study, len(item_ids), n_queries, reserved)
    for condition in conditions:
        query_lists.stage_queries(stage, condition, item_ids[rows], is_adaptive=study.collection.is_adaptive)
    taken = np.concatenate([reserved, rows])
    shared = study.task_spec.draw_any_queries(len(item_ids), _count_to_draw(study), study.design_seed or 0, taken)
    return len(rows), item_ids[shared]


def add_queries(study: Study, n_before: int) -> None:
    """Lengthen a launched adaptive study to its new `n_queries`. Needs the study's lock."""
    n_added, item_ids, conditions = (
        (study.collection.n_queries or 0) - n_before,
        _list_item_ids(study),
        study.conditions.all(),
    )
    most = MAX_ADDED_QUERIES // len(conditions)
    if not 0 < n_added <= most:
        raise Refusal(f"After launch the number of queries can only grow, by at most {most:,} at a time.")
    for condition in conditions:
        own = _list_positions(study, condition.queries.filter(kind=Query.Kind.ORDINARY), item_ids)
        present = np.concatenate([_list_reserved(study, item_ids), own])
        if n_added > (room := study.task_spec.count_balanced_queries(len(item_ids), present)):
            raise Refusal(f"These items allow only {room:,} more queries.")
        rows = item_ids[_draw_random(study, len(item_ids), n_added, present)]
        columns = query_lists.tabulate_queries(condition, rows, study.collection.is_adaptive)
        sql.insert(Query, list(columns), list(zip(*(column.tolist() for column in columns.values()), strict=True)))


def _check_lists(study: Study) -> None:
    known, shared = select_queries(study, Query.Kind.CALIBRATION), select_shared_list(study)
    overlaps = [("Calibration", known, "your shared queries", shared)]
    if study.collection.design == Collection.Design.OWN:
        own = select_queries(study)
        overlaps += [("Calibration", known, "your list", own), ("Shared", shared, "your list", own)]
    for kind, few, name, many in overlaps:
        if len(queries := study.task_spec.list_queries(read_rows(few))):
            listed = study.task_spec.list_queries(read_rows(many))
            taken = set(map(tuple, listed[np.isin(listed, queries).all(axis=1)].tolist()))
            for number, row in enumerate(queries.tolist(), start=1):
                if tuple(row) in taken:
                    raise Refusal(f"{kind} query {number} is also in {name}. Remove it from one of them.")


def _draw_random(study: Study, n_items: int, n_queries: int, excluded: np.ndarray) -> np.ndarray:
    rows = study.task_spec.draw_balanced_queries(n_items, n_queries, study.design_seed, excluded)
    if study.collection.is_adaptive:
        # The positions that stay random get the first rounds, so the items take turns as their target.
        rows[np.argsort(np.arange(n_queries) % RANDOM_EVERY > 0, kind="stable")] = rows.copy()
    return rows


def _draw_tree(study: Study, n_items: int, reserved: np.ndarray) -> np.ndarray:
    """A tree needs all its queries, so the items are shuffled until none of them is a calibration or shared query."""
    rng, tree = np.random.default_rng(study.design_seed), designs.spanning_tree(n_items)
    for _ in range(TREE_ATTEMPTS):
        rows = study.task_spec.list_queries(rng.permutation(n_items)[tree])
        if not any((rows == row).all(axis=1).any() for row in reserved):
            return rng.permutation(rows)
    raise Refusal(
        "With so few items, a spanning tree would repeat your calibration or shared queries. "
        "Use obvious calibration queries and random shared ones instead."
    )


def _count_to_draw(study: Study) -> int:
    return study.collection.n_shared_queries - select_queries(study, Query.Kind.SHARED).count()


def _count_spare(study: Study, n_items: int, reserved: np.ndarray) -> int:
    """The queries that are left for the design."""
    return study.task_spec.count_queries(n_items) - len(reserved) - _count_to_draw(study)


def _list_item_ids(study: Study) -> np.ndarray:
    return np.array(study.items.order_by("id").values_list("id", flat=True), dtype=np.int64)


def _list_reserved(study: Study, item_ids: np.ndarray) -> np.ndarray:
    return _list_positions(study, study.queries.filter(kind__in=[Query.Kind.CALIBRATION, Query.Kind.SHARED]), item_ids)


def _list_positions(study: Study, queries: QuerySet[Query], item_ids: np.ndarray) -> np.ndarray:
    """The distinct queries of three different items."""
    rows = study.task_spec.list_queries(np.searchsorted(item_ids, read_rows(queries)))
    rows = rows[(rows != np.roll(rows, 1, axis=1)).all(axis=1)]
    return rows[query_lists.find_distinct(study, rows)]
