from collections.abc import Sequence

import numpy as np
from django.db import models
from django.db.models import Q

from crowd.models.annotators import Annotator
from crowd.models.conditions import Condition
from crowd.models.packing import FLOAT, INTEGER, Packed, pack_floats, unpack_integers, unpack_rows
from crowd.models.queries import Query
from tercet.tasks import Task


class Kind(models.TextChoices):
    ORDINARY = "ordinary"
    CALIBRATION = "calibration"
    SHARED = "shared"
    # These two show the items of one of the annotator's ordinary trials again.
    ATTENTION = "attention"
    REPEAT = "repeat"


class Showing(models.Model):
    """A query's items as one annotator saw them."""

    kind = models.CharField(max_length=12, choices=Kind, default=Kind.ORDINARY)
    # Packed ids, in the order of the task's places. Where an imported file does not give that, in that of its roles.
    items = models.BinaryField()
    # In calibration and attention checks, what the task's control takes as right, such as a position from 0.
    correct = models.SmallIntegerField(null=True)

    class Meta:
        abstract = True

    @property
    def item_ids(self) -> tuple[int, ...]:
        return unpack_integers(self.items)


class Trial(Showing):
    """It was given out and awaits its answer, which then takes its place."""

    annotator = models.ForeignKey(Annotator, models.CASCADE, related_name="trials", db_index=False)
    # An index or a constraint would slow every answer. A query is fixed once it was given.
    query = models.ForeignKey(Query, models.DO_NOTHING, related_name="+", db_index=False, db_constraint=False)
    # With a viewing time: how much of it is used, and the random number of the window that used it.
    shown_ms = models.PositiveIntegerField(null=True)
    viewer = models.PositiveIntegerField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["annotator", "query", "kind"], name="trial_query_once")]

    def __str__(self) -> str:
        return f"trial {self.pk}"


class Answer(Showing):
    """Collected or imported. It is written once and never changed."""

    condition = models.ForeignKey(Condition, models.CASCADE, related_name="answers", db_index=False)
    annotator = models.ForeignKey(Annotator, models.CASCADE, related_name="answers", db_index=False)
    # The packed numbers of the task's own type of response.
    response = models.BinaryField()
    weight = models.FloatField(db_default=1)
    response_ms = models.PositiveBigIntegerField(null=True)
    # Only of an imported answer, whose file said how its query was chosen.
    is_adaptive = models.BooleanField(null=True)
    # Only of an imported answer: a position in the study's `imported_sessions`.
    imported_session = models.PositiveSmallIntegerField(null=True)

    # An imported answer has none of these. `trial` is the id that its trial had.
    query = models.ForeignKey(
        Query, models.DO_NOTHING, null=True, related_name="+", db_index=False, db_constraint=False
    )
    trial = models.PositiveBigIntegerField(null=True)
    touched = models.BooleanField(null=True)
    shown_ms = models.PositiveBigIntegerField(null=True)
    # Packed counts, in the order of `items`.
    plays = models.BinaryField(null=True)
    received_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [models.Index(fields=["condition", "id"], name="answer_by_condition")]
        constraints = [
            models.UniqueConstraint(fields=["annotator", "kind", "query"], name="answer_query_once"),
            models.CheckConstraint(condition=Q(weight__gt=0), name="answer_has_weight"),
        ]

    def __str__(self) -> str:
        return f"answer {self.pk}"


def unpack_answers(task: Task, items: Sequence[Packed], responses: Sequence[Packed]) -> tuple[np.ndarray, np.ndarray]:
    """From the two stored columns to the arguments of `Task.interpret`."""
    width, size = task.n_items * INTEGER.itemsize, INTEGER.itemsize
    if task.least_items < task.n_items and any(len(packed) < width for packed in items):
        # A check may show fewer items. Its last is repeated, without a response.
        items = [bytes(packed) + bytes(packed[-size:]) * ((width - len(packed)) // size) for packed in items]
        blank = pack_floats([np.nan] * task.response_width)
        responses = [bytes(packed) + blank[len(packed) :] for packed in responses]
    return unpack_rows(items, INTEGER, task.n_items), unpack_rows(responses, FLOAT, task.response_width)
