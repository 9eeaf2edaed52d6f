from django.db import models
from django.db.models import F, Q

from crowd.models.conditions import Condition
from crowd.models.items import Item


class Query(models.Model):
    """Three items to compare. Calibration has them in the order of the task's roles, which gives the correct answer.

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
    # In a task without a target, it is an item like the other two.
    target = models.ForeignKey(Item, models.CASCADE, related_name="+", db_index=False)
    first = models.ForeignKey(Item, models.CASCADE, related_name="+")
    second = models.ForeignKey(Item, models.CASCADE, related_name="+")
    # Usable answers plus live holds. Counting them at each request would slow down as a study grows.
    places_taken = models.PositiveIntegerField(default=0)
    # From then on it never changes.
    was_given = models.BooleanField(default=False)
    # For adaptive studies and for shared queries that were drawn at random. Otherwise empty.
    sampler = models.CharField(max_length=10, choices=Sampler, blank=True, db_default="")

    class Meta:
        verbose_name_plural = "queries"
        indexes = [models.Index(fields=["condition", "kind", "places_taken", "id"], name="query_fewest_first")]
        constraints = [
            models.UniqueConstraint(fields=["target", "first", "second", "kind", "condition"], name="query_once"),
            models.CheckConstraint(
                condition=~Q(second=F("target")) & ~Q(second=F("first")), name="query_options_differ"
            ),
            models.CheckConstraint(
                condition=Q(kind="calibration") | Q(first__lt=F("second")) & ~Q(first=F("target")),
                name="query_options_sorted",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.target_id}: {self.first_id} or {self.second_id}"
