"""Importing answers that were collected elsewhere into a draft."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from django.db import connection
from django.utils import timezone

from crowd.errors import Refusal
from crowd.models import Annotator, ImportedAnswer, Item, Study
from crowd.models.annotators import MAX_EXTERNAL_ID_LENGTH
from crowd.models.items import MAX_NAME_LENGTH
from crowd.studies.items import MAX_ITEMS
from crowd.studies.locking import lock_draft
from crowd.studies.scales import lock_with_shared_scale
from tercet.answers import Answers
from tercet.files.names import NameMatcher

# The import holds the database's write lock, and annotators of other studies wait until it ends.
MAX_ROWS = 1_000_000
MAX_ANNOTATORS = 100_000
BATCH_SIZE = 20_000


@dataclass(frozen=True)
class ImportPlan:
    table: Answers
    # The image of each name in the table, if it has one.
    images: list[Item | None]
    spare_images: list[Item]


def plan_import(study: Study, table: Answers) -> ImportPlan:
    items = list(study.items.all())
    matcher = NameMatcher([item.name for item in items])
    found = [matcher.find(name) for name in table.items]
    # Of two names that fit one image, only an exact one gets it.
    claims = Counter(found)
    images = [
        items[index] if index is not None and (claims[index] == 1 or items[index].name == name) else None
        for name, index in zip(table.items, found, strict=True)
    ]
    taken = {image.pk for image in images if image}
    plan = ImportPlan(table, images, [item for item in items if item.pk not in taken])
    if len(table.rows) > MAX_ROWS or len(table.annotator_names) > MAX_ANNOTATORS:
        raise Refusal(
            f"A study imports at most {MAX_ROWS:,} rows by {MAX_ANNOTATORS:,} annotators. Use `tercet fit` for more."
        )
    if len(table.items) + len(plan.spare_images) > MAX_ITEMS:
        raise Refusal(f"A study holds at most {MAX_ITEMS:,} items. Use `tercet fit` for more.")
    for names, most in [(table.items, MAX_NAME_LENGTH), (table.annotator_names, MAX_EXTERNAL_ID_LENGTH)]:
        if len(longest := max(names, key=len, default="")) > most:
            raise Refusal(f"The name that starts “{longest[:30]}” is longer than {most} characters.")
    return plan


def find_obstacle(table: Answers) -> str:
    """Why answers that were read cannot be stored, if so."""
    if table.task.has_target:
        return ""
    return f"A study cannot store {table.task.noun}s. Fit them with the tercet fit command, or in Python."


def import_table(*, study: Study, table: Answers) -> ImportPlan:
    """Items take the table's names, so that downloads match the researcher's own files."""
    if obstacle := find_obstacle(table):
        raise Refusal(obstacle)
    with lock_with_shared_scale(study), lock_draft(study.pk, "The source of the answers") as study:
        plan = plan_import(study, table)
        study.queries.all().delete()
        items = [image or Item(study=study) for image in plan.images]
        for item, name in zip(items, table.items, strict=True):
            if item.name != name:
                item.name = name
                item.save()
        people = np.zeros(len(table.rows), dtype=int) if table.annotators is None else table.annotators
        names = table.annotator_names or [""]
        annotators = Annotator.objects.bulk_create(
            Annotator(study=study, number=number, external_id=name, n_answers=count, status="kept", ending="imported")
            for number, (name, count) in enumerate(zip(names, np.bincount(people).tolist(), strict=True), 1)
        )
        _insert_answers(
            study, table, np.array([item.pk for item in items]), np.array([a.pk for a in annotators])[people]
        )
        study.is_imported, study.state, study.launched_at = True, Study.State.CLOSED, timezone.now()
        study.has_confidence = table.has_confidence
        study.has_weights = bool((table.weights != 1).any())
        study.n_calibration, study.n_queries, study.revision = 0, None, 1
        study.design = Study.Design.BALANCED
        study.save()
    return plan


def _insert_answers(study: Study, table: Answers, item_ids: np.ndarray, annotator_ids: np.ndarray) -> None:
    """In SQL, since building a million model objects would hold the lock several times as long."""
    n_rows = len(table.rows)
    confidence, weights = table.confidence, table.weights
    statement = (
        f"INSERT INTO {ImportedAnswer._meta.db_table} (study_id, annotator_id, target_id, closer_id, farther_id, "
        "confidence, weight) VALUES (%s, %s, %s, %s, %s, %s, %s)"
    )
    with connection.cursor() as cursor:
        for start in range(0, n_rows, BATCH_SIZE):
            part = slice(start, start + BATCH_SIZE)
            columns = (annotator_ids[part], item_ids[table.rows[part]], confidence[part], weights[part])
            rows = zip(*(column.tolist() for column in columns), strict=True)
            cursor.executemany(statement, [(study.pk, who, *row, p if p == p else None, w) for who, row, p, w in rows])
