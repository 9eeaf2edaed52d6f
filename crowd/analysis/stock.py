"""The queries that an adaptive study has ready.

A launch stores the whole study as random queries, and trials take them in order. Each refresh of the map replaces
the next ones that nobody has been given. So a trial never waits for a worker, and without one the study stays random.
"""

from dataclasses import dataclass

import numpy as np
from django.db import connection
from django.db.models import Exists, OuterRef

from crowd.analysis.methods import Dataset
from crowd.models import Query, Study, Trial
from embedding import designs

MIN_STOCK = 1_000
MAX_STOCK = 10_000
# The stock lasts for this many refreshes at the latest pace.
REFRESHES_IN_STOCK = 4
MIN_CANDIDATES = 30_000
CANDIDATES_PER_QUERY = 20

Key = tuple[int, int, int]


@dataclass(frozen=True)
class Stock:
    # Item ids, the best query first.
    chosen: list[Key]
    # What was waiting when the choice began, and how long the study was.
    waiting: set[Key]
    n_queries: int | None

    def store(self, study: Study) -> None:
        """Needs the study's lock. Trials have been given out since the choice began."""
        if study.n_queries != self.n_queries:
            return
        places = _list_waiting(study, len(self.waiting))
        samplers, given = {key: sampler for _, key, sampler in places}, self.waiting - {key for _, key, _ in places}
        queue = {key: Query.Sampler.ADAPTIVE.value for key in self.chosen if key not in given}
        queue |= {key: sampler for key, sampler in samplers.items() if key not in queue}
        rows = [(pk, study.pk, *key, queue[key]) for (pk, _, _), key in zip(places, queue, strict=False)]
        # The ids give the order. Changing rows in place would break their uniqueness on the way.
        with connection.cursor() as cursor:
            cursor.executemany("DELETE FROM crowd_query WHERE id = %s", [row[:1] for row in rows])
            cursor.executemany(
                "INSERT INTO crowd_query (id, study_id, target_id, first_id, second_id, sampler, kind, places_taken) "
                "VALUES (%s, %s, %s, %s, %s, %s, 'ordinary', 0)",
                rows,
            )


def choose_stock(study: Study, answers: Dataset, n_new_answers: int) -> Stock | None:
    """`study` must have been read before this call."""
    places = _list_waiting(study, min(MAX_STOCK, max(MIN_STOCK, REFRESHES_IN_STOCK * n_new_answers)))
    if not places:
        return None
    rng, ids, waiting = np.random.default_rng(study.revision), np.sort(answers.items), {key for _, key, _ in places}
    n_drawn = min(max(MIN_CANDIDATES, CANDIDATES_PER_QUERY * len(places)), designs.max_balanced_queries(len(ids)))
    drawn = set(map(tuple, ids[designs.balanced_random(len(ids), n_drawn, rng)].tolist()))
    for target, one, other in study.queries.values_list("target", "first", "second").iterator(10_000):
        drawn.discard((target, min(one, other), max(one, other)))
    candidates = sorted(drawn | waiting)
    rows, offered = np.searchsorted(ids, answers.items[answers.rows]), np.searchsorted(ids, candidates)
    best = designs.most_informative(rows, answers.confidence, offered, len(places), n_items=len(ids), random_state=rng)
    return Stock([candidates[index] for index in best], waiting, study.n_queries)


def _list_waiting(study: Study, count: int) -> list[tuple[int, Key, str]]:
    free = study.queries.filter(kind=Query.Kind.ORDINARY, places_taken=0).exclude(sampler=Query.Sampler.RANDOM)
    # Expired holds and excluded people's trials take no place, but their answers are stored.
    untouched = free.filter(~Exists(Trial.objects.filter(query=OuterRef("pk")))).order_by("id")
    rows = untouched.values_list("id", "target", "first", "second", "sampler")[:count]
    return [(pk, (target, first, second), sampler) for pk, target, first, second, sampler in rows]
