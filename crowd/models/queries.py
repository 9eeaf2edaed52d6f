from hashlib import sha256

import numpy as np
from django.db import models

from crowd.models.conditions import Condition
from crowd.models.packing import INTEGER, pack_rows, unpack_integers
from embedding._query_sets import find_repeated_items


class Query(models.Model):
    """Items to compare. Calibration has them in the order of the task's roles, which gives the correct answer.

    Each condition has its own ordinary queries. The other kinds are stored with the first, and asked in all.
    """

    class Kind(models.TextChoices):
        ORDINARY = "ordinary"
        CALIBRATION = "calibration"
        SHARED = "shared"

    class Sampler(models.TextChoices):
        ADAPTIVE = "adaptive"
        # The share that is kept for testing the map.
        RANDOM = "random"
        # Drawn at random too, and replaced by an adaptive query if a worker gets to it before anyone is asked.
        FALLBACK = "fallback"

    condition = models.ForeignKey(Condition, models.CASCADE, related_name="queries", db_index=False)
    kind = models.CharField(max_length=12, choices=Kind, default=Kind.ORDINARY)
    # Ids, from `pack_queries`. `studies.items` deletes the queries of an item that it removes.
    items = models.BinaryField()
    # From `digest_items`. The constraint's index is in this order, and so is a shuffled list, which then only appends
    # to it. In the order of the items, each new row would rewrite another page.
    digest = models.BinaryField()
    # Usable answers plus live reservations. Counting them at each request would slow down as a study grows.
    # `studies.upgrade_copies` finds the column by one name in every release.
    quota_used = models.PositiveIntegerField(default=0, db_column="places_taken")
    # From then on it never changes.
    was_given = models.BooleanField(default=False)
    # For adaptive studies and for shared queries that were drawn at random. Otherwise empty.
    sampler = models.CharField(max_length=10, choices=Sampler, blank=True, db_default="")

    class Meta:
        verbose_name_plural = "queries"
        indexes = [models.Index(fields=["condition", "kind", "quota_used", "id"], name="query_fewest_first")]
        constraints = [models.UniqueConstraint(fields=["condition", "kind", "digest", "items"], name="query_once")]

    def __str__(self) -> str:
        return f"query {self.pk}"

    @property
    def item_ids(self) -> tuple[int, ...]:
        return unpack_integers(self.items)


def pack_queries(rows: np.ndarray, kind: str = Query.Kind.ORDINARY) -> np.ndarray:
    """Every query is stored through here, since the constraint finds a repeat only if it is spelt the same."""
    if kind == Query.Kind.CALIBRATION:
        is_faulty = find_repeats_in_known(rows)
    else:
        is_faulty = find_repeated_items(rows) | (np.diff(rows[:, 1:]) < 0).any(axis=1)
    if is_faulty.any():
        raise ValueError(f"The {kind} query {rows[is_faulty][0]} repeats an item, or its options are not sorted.")
    return pack_rows(rows, INTEGER)


def digest_items(items: bytes) -> bytes:
    """`query_lists.stage_queries` varies it between the copies of a list that is asked several times."""
    return sha256(items).digest()[:4]


def find_repeats_in_known(rows: np.ndarray) -> np.ndarray:
    """Only the first two items may be the same, as in an obvious query."""
    return find_repeated_items(rows[:, 1:]) | (rows[:, :1] == rows[:, 2:]).any(axis=1)
