"""The queries that an adaptive study has ready.

A launch stores the whole study as random queries, and trials take them in order. Each refresh of the map replaces
the next ones that nobody has been given. So a trial never waits for a fit, and without a worker the study stays random.
"""

from collections.abc import Callable
from contextlib import suppress

import numpy as np
from django.db.models import QuerySet
from django.http import Http404

from crowd.models import Condition, Query, sql
from crowd.models.packing import INTEGER, pack_rows, unpack_rows
from crowd.models.queries import digest_items, pack_queries
from crowd.studies import staging
from crowd.studies.locking import lock_study
from crowd.studies.query_lists import read_rows
from tercet.analyses.fits import Estimate
from tercet.analyses.next_queries import choose_queries, is_ready_to_adapt

MIN_QUEUED = 1_000
MAX_QUEUED = 10_000
# The queue lasts for this many refreshes at the latest pace.
REFRESHES_QUEUED = 4
MIN_CANDIDATES = 30_000
CANDIDATES_PER_QUERY = 20
# The study's answers wait while one part is written.
QUERIES_PER_PART = 100

# As in `Query.items`, in the order of `Task.list_queries`.
Key = bytes


def choose_next_queries(condition: Condition, estimate: Estimate, n_new_answers: int) -> list[Key]:
    """`estimate` is a fit of `auto` to the condition's answers. Return the best query first."""
    answers = estimate.given
    # Until then the launch's random queries stay, and can test the map.
    if not is_ready_to_adapt(answers):
        return []
    size = min(MAX_QUEUED, max(MIN_QUEUED, REFRESHES_QUEUED * n_new_answers))
    waiting = set(map(bytes, _select_waiting(condition.queries.all()).values_list("items", flat=True)[:size]))
    if not waiting:
        return []
    task, rng, ids = answers.task, np.random.default_rng(condition.study.revision), np.sort(answers.items)
    n_possible = task.count_balanced_queries(len(ids), task.no_queries)
    n_drawn = min(max(MIN_CANDIDATES, CANDIDATES_PER_QUERY * len(waiting)), n_possible)
    drawn = set(pack_queries(ids[task.draw_balanced_queries(len(ids), n_drawn, rng, task.no_queries)]).tolist())
    common = condition.study.queries.filter(kind__in=[Query.Kind.CALIBRATION, Query.Kind.SHARED])
    for taken in (condition.queries.all(), common):
        drawn.difference_update(pack_rows(task.list_queries(read_rows(taken, task)), INTEGER).tolist())
    candidates = sorted(drawn | waiting)
    offered = answers.items.argsort()[np.searchsorted(ids, unpack_rows(candidates, INTEGER, task.n_items))]
    return [candidates[index] for index in choose_queries(estimate, offered, len(waiting), rng)]


def store_next_queries(condition: Condition, queue: list[Key], may_write: Callable[[], bool] = lambda: True) -> None:
    """Each part looks anew at what is stored, so trials may be given out and the study may grow at any time."""
    last_id = 0
    # The study may have been deleted.
    with suppress(Http404):
        for start in range(0, len(queue), QUERIES_PER_PART):
            if start:
                staging.pause()
            with lock_study(condition.study_id):
                if not may_write():
                    return
                last_id = _store_part(condition, queue[start : start + QUERIES_PER_PART], last_id)


def _store_part(condition: Condition, keys: list[Key], last_id: int) -> int:
    """Put these queries in the first waiting places after `last_id`, and return the last place that they took."""
    stored = _find_stored(condition, keys)
    columns = ("id", "items", "sampler")
    front = _select_waiting(condition.queries.filter(id__gt=last_id)).values_list(*columns)[: len(keys)]
    # A chosen query that waits further back changes places with one at the front.
    behind = _select_waiting(Query.objects.filter(id__in=[pk for pk in stored.values() if pk > last_id]))
    places = sorted({*front, *behind.values_list(*columns)})
    present = {key: sampler for _, key, sampler in places}
    chosen = {key: Query.Sampler.ADAPTIVE.value for key in keys if key in present or key not in stored}
    if not chosen or not places:
        return last_id
    queue = chosen | {key: sampler for key, sampler in present.items() if key not in chosen}
    fixed = (condition.pk, Query.Kind.ORDINARY.value, 0, False)
    rows = [(place[0], key, queue[key], digest_items(key), *fixed) for place, key in zip(places, queue, strict=False)]
    # The ids give the order. Changing rows in place would break their uniqueness on the way.
    sql.delete(Query, [place[0] for place in places[: len(rows)]])
    sql.insert(Query, [*columns, "digest", "condition", "kind", "quota_used", "was_given"], rows)
    return places[: len(chosen)][-1][0]


def _select_waiting(queries: QuerySet[Query]) -> QuerySet[Query]:
    free = queries.filter(kind=Query.Kind.ORDINARY, quota_used=0, was_given=False)
    return free.exclude(sampler=Query.Sampler.RANDOM).order_by("id")


def _find_stored(condition: Condition, keys: list[Key]) -> dict[Key, int]:
    wanted = [(condition.pk, Query.Kind.ORDINARY.value, digest_items(key), key) for key in keys]
    return dict(sql.select(Query, ["items", "id"], ["condition", "kind", "digest", "items"], wanted))
