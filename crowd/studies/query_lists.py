"""A draft's stored queries, and the lists that a researcher can give: its own queries, and its shared ones."""

from collections.abc import Sequence
from itertools import cycle, islice

import numpy as np
from django.db.models import QuerySet

from crowd.errors import Refusal
from crowd.models import Condition, Query, Study
from crowd.models.collections import MAX_PASSES, MAX_SHARED_QUERIES
from crowd.models.packing import INTEGER, unpack_rows
from crowd.models.queries import digest_items, pack_queries
from crowd.studies.locking import lock_draft
from crowd.studies.settings import imply_settings, save_settings
from crowd.studies.staging import Stage, begin_change, open_stage
from embedding._query_sets import encode_rows, find_repeated_items
from tercet.designs import OWN_LIST
from tercet.tasks import Task
from tercet.wording import spell_number

# The start of an own list keeps its order, so that the researcher can compare it with the file.
N_SHOWN_QUERIES = 4


def select_queries(study: Study, kind: str = Query.Kind.ORDINARY) -> QuerySet[Query]:
    """Those of the first condition. A fixed design has the same in every other."""
    return Query.objects.filter(condition__in=study.conditions.filter(number=1), kind=kind)


def read_rows(queries: QuerySet[Query], task: Task) -> np.ndarray:
    """Of item ids."""
    return unpack_rows(list(queries.order_by("id").values_list("items", flat=True)), INTEGER, task.n_items)


def read_own_list(study: Study) -> np.ndarray:
    """Once, however often a launch has stored it."""
    rows = read_rows(select_queries(study), study.task_spec)
    return rows if study.is_draft else rows[: len(rows) // study.collection.n_copies]


def select_shared_list(study: Study) -> QuerySet[Query]:
    return select_queries(study, Query.Kind.SHARED).exclude(sampler=Query.Sampler.RANDOM)


def set_own_queries(*, study: Study, queries: Sequence[Sequence[int]] | np.ndarray) -> int:
    """Take rows of item ids, target first, and return how many are distinct.

    A list that has every row several times over is meant for each person in full.
    """
    with lock_draft(study.pk, "The list of queries") as study:
        begin_change(study)
    rows = _check_rows(study, queries)
    # Queries are assigned in stored order, so a list sorted by target would be unbalanced after an early stop.
    rows[N_SHOWN_QUERIES:] = _shuffle(rows[N_SHOWN_QUERIES:])
    with open_stage(study) as stage:
        stage_queries(stage, study.conditions.get(number=1), rows)
        with stage.commit() as study:
            changes = {"design": OWN_LIST.name, "n_passes": _count_passes(queries) or study.collection.n_passes}
            save_settings(study, imply_settings(study, changes) | {"design_seed": None})
            _fix_size(study)
    return len(rows)


def _count_passes(queries: Sequence[Sequence[int]] | np.ndarray) -> int | None:
    """Rows that differ in the order of their options count as the same, unless no row is repeated as it stands."""
    rows = np.array(queries, dtype=np.int64)
    if len(rows) < 2 or len(np.unique(encode_rows(rows))) == len(rows):
        return None
    rows[:, 1:].sort(axis=1)
    counts = np.unique(encode_rows(rows), return_counts=True)[1]
    return int(counts[0]) if len(counts) > 1 and counts.min() == counts.max() <= MAX_PASSES else None


def set_shared_queries(*, study: Study, queries: Sequence[Sequence[int]] | np.ndarray) -> int:
    """Take rows as `set_own_queries` does."""
    with lock_draft(study.pk, "The list of shared queries") as study:
        if len(rows := _check_rows(study, queries)) > MAX_SHARED_QUERIES:
            raise Refusal(
                f"A study can have at most {MAX_SHARED_QUERIES:,} shared queries, and these are {len(rows):,}."
            )
        select_queries(study, Query.Kind.SHARED).delete()
        add_common_queries(study, Query.Kind.SHARED, rows.tolist())
        _fix_size(study)
        study.collection.n_shared_queries = len(rows)
        study.collection.save(update_fields=["n_shared_queries"])
    return len(rows)


def drop_repeated_shared(study: Study) -> None:
    """Queries that differed only in their target are one query in a task without a target. Needs the draft's lock."""
    listed = select_shared_list(study)
    if ids := list(listed.order_by("id").values_list("id", flat=True)):
        distinct = [ids[position] for position in find_distinct(study, read_rows(listed, study.task_spec))]
        listed.exclude(pk__in=distinct).delete()
        study.collection.n_shared_queries = len(distinct)
        study.collection.save(update_fields=["n_shared_queries"])


def drop_all_queries(study: Study) -> None:
    """For a draft whose new task shows another number of items. Needs its lock."""
    study.queries.delete()
    # Losing them this way is no choice to go without calibration.
    if study.collection.n_calibration:
        study.collection.n_calibration = None
        study.collection.save(update_fields=["n_calibration"])


def add_common_queries(study: Study, kind: str, rows: Sequence[Sequence[int]], sampler: str = "") -> None:
    """Calibration or shared queries, which all conditions ask."""
    condition = study.conditions.get(number=1)
    task = study.task_spec.calibration_task if kind == Query.Kind.CALIBRATION else study.task_spec
    packed = pack_queries(np.reshape(rows, (-1, task.n_items)), kind).tolist()
    Query.objects.bulk_create(
        Query(condition=condition, kind=kind, items=items, digest=digest_items(items), sampler=sampler)
        for items in packed
    )


def copy_shared_queries(study: Study) -> None:
    """Into every condition, for annotators who do several, since nobody can answer one stored query twice."""
    shared = list(select_queries(study, Query.Kind.SHARED).order_by("id").values("kind", "items", "digest", "sampler"))
    others = study.conditions.exclude(number=1)
    Query.objects.bulk_create(Query(condition=condition, **query) for condition in others for query in shared)


def stage_queries(
    stage: Stage, like: Condition, rows: np.ndarray, marks: Sequence[str] = ("",), n_copies: int = 1
) -> None:
    columns = tabulate_queries(stage.add_condition(like), rows, marks)
    for copy in range(n_copies):
        # Another digest lets a copy pass the constraint that keeps queries distinct.
        digests = (columns["digest"].view(">u4") + np.uint32(copy)).astype(">u4").view("V4")
        stage.insert(Query, len(rows), columns | {"digest": digests})


def tabulate_queries(condition: Condition, rows: np.ndarray, marks: Sequence[str] = ("",)) -> dict[str, np.ndarray]:
    """The columns of new ordinary queries. They take the marks in turn, as their sampler."""
    items = pack_queries(rows)
    return {
        "condition": np.broadcast_to(condition.pk, len(rows)),
        "kind": np.broadcast_to(Query.Kind.ORDINARY.value, len(rows)),
        "quota_used": np.broadcast_to(0, len(rows)),
        "was_given": np.broadcast_to(False, len(rows)),
        "items": items,
        "digest": _digest_all(items),
        "sampler": np.array(list(islice(cycle(marks), len(rows))), dtype=object),
    }


def find_distinct(study: Study, rows: np.ndarray) -> np.ndarray:
    """The positions of the rows that repeat no earlier query."""
    codes = encode_rows(study.task_spec.list_queries(rows))
    return np.sort(np.unique(codes, return_index=True)[1])


def _fix_size(study: Study) -> None:
    """A size that follows the number of items must not outgrow a stored list."""
    save_settings(study, dict(study.task_spec.sizes))


def _shuffle(rows: np.ndarray) -> np.ndarray:
    """The order of the digests is as good as random, and the quickest to store."""
    return rows[_digest_all(pack_queries(rows)).view(">u4").argsort()]


def _digest_all(items: np.ndarray) -> np.ndarray:
    return np.frombuffer(b"".join(map(digest_items, items.tolist())), "V4")


def _check_rows(study: Study, queries: Sequence[Sequence[int]] | np.ndarray) -> np.ndarray:
    """The first item stays first in any task, since the draft may yet change to one with a target."""
    n_items = study.task_spec.n_items
    rows = np.array(queries, dtype=np.int64).reshape(-1, n_items)
    is_known = np.isin(rows, list(study.items.values_list("id", flat=True)))
    is_faulty = ~is_known.all(axis=1) | find_repeated_items(rows)
    if is_faulty.any():
        raise Refusal(f"Query {is_faulty.argmax() + 1} needs {spell_number(n_items)} different items of this study.")
    rows[:, 1:].sort(axis=1)
    return rows[find_distinct(study, rows)]
