"""Importing answers that were collected elsewhere into a draft."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from django.utils import timezone

from crowd.collection.answers import MAX_RESPONSE_MS
from crowd.errors import Refusal
from crowd.models import Annotator, Answer, Condition, Item, Profile, Study, sql
from crowd.models.annotators import MAX_EXTERNAL_ID_LENGTH
from crowd.models.answers import Kind
from crowd.models.conditions import MAX_CONDITION_LENGTH, MAX_CONDITIONS
from crowd.models.items import MAX_NAME_LENGTH
from crowd.models.packing import FLOAT, INTEGER, pack_rows
from crowd.models.studies import TASK_SIZES
from crowd.studies.feature_tables import find_table_fault
from crowd.studies.items import MAX_ITEMS
from crowd.studies.locking import lock_draft
from crowd.studies.scales import lock_with_shared_scale
from crowd.studies.settings import apply_settings
from crowd.studies.staging import Stage, begin_change, open_stage
from tercet.analyses.groups import BY_CONDITION
from tercet.answers import Answers
from tercet.comparing.grouping import MAX_GROUPS
from tercet.files.names import NameMatcher
from tercet.reading import AmbiguousReading, Suggestion
from tercet.reading.other_columns import read_annotator_columns

MAX_ROWS = 1_000_000
MAX_ANNOTATORS = 100_000
UNNAMED = "(none)"
N_SUGGESTED_CONDITIONS = 3


@dataclass(frozen=True)
class ImportPlan:
    table: Answers
    # The image of each name in the table, if it has one.
    images: list[Item | None]
    spare_images: list[Item]
    # For each name that fits several images, a phrase that names them.
    ambiguities: list[str]
    # For each other column that divides the annotators, the value of each one's number.
    columns: dict[str, dict[int, str]]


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
    unmatched = (name for name, index in zip(table.items, found, strict=True) if index is None)
    ambiguities = list(filter(None, map(matcher.describe_ambiguity, unmatched)))
    plan = ImportPlan(table, images, [item for item in items if item.pk not in taken], ambiguities, {})
    if len(table.rows) > MAX_ROWS or len(table.annotator_names) > MAX_ANNOTATORS:
        raise Refusal(
            f"A study imports at most {MAX_ROWS:,} rows by {MAX_ANNOTATORS:,} annotators. Use `tercet fit` for more."
        )
    if len(table.items) + len(plan.spare_images) > MAX_ITEMS:
        raise Refusal(f"A study holds at most {MAX_ITEMS:,} items. Use `tercet fit` for more.")
    if len(table.condition_names) > MAX_CONDITIONS:
        raise AmbiguousReading(
            f"These answers are from {len(table.condition_names):,} conditions, and a study has at most "
            f"{MAX_CONDITIONS}. Choose the rows to keep, or import them as one condition.",
            suggest_conditions(table)[:1],
        )
    for names, most in [(table.items, MAX_NAME_LENGTH), (table.annotator_names, MAX_EXTERNAL_ID_LENGTH)]:
        if len(longest := max(names, key=len, default="")) > most:
            raise Refusal(f"The name that starts “{longest[:30]}” is longer than {most} characters.")
    if fault := find_table_fault(study, [*table.items, *(item.name for item in plan.spare_images)]):
        raise Refusal(fault)
    columns = {name: values for name, values in read_annotator_columns(table).items() if name != BY_CONDITION}
    return replace(plan, columns=columns)


def name_conditions(table: Answers) -> list[str]:
    """A name that is too long is cut, and its number keeps it apart from the others."""
    names: list[str] = []
    for number, name in enumerate(table.condition_names, 1):
        name = name or UNNAMED
        if len(name) > MAX_CONDITION_LENGTH or name in names:
            name = f"{name[: MAX_CONDITION_LENGTH - 10]}… ({number})"
        names.append(name)
    return names


def list_kept_sessions(table: Answers) -> list[int]:
    """Positions in `table.session_names`. A column with very many values, or long ones, holds ids and not waves."""
    used = [] if table.sessions is None else np.unique(table.sessions).tolist()
    has_long_names = any(len(table.session_names[at]) > MAX_CONDITION_LENGTH for at in used)
    return used if 2 <= len(used) <= MAX_GROUPS and not has_long_names else []


def suggest_conditions(table: Answers) -> list[Suggestion]:
    """Other ways to import a table with several conditions."""
    assert table.source
    given, column = table.source.given, table.source.options.columns.get("condition", "condition")
    pooled = Suggestion("The conditions belong together in one map.", given.add(columns={"condition": ""}))
    names = table.condition_names[:N_SUGGESTED_CONDITIONS]
    return [
        pooled,
        *(Suggestion(f"Only “{name[:40]}” is wanted.", given.add(where={column: (name,)})) for name in names),
    ]


def import_table(*, study: Study, table: Answers) -> ImportPlan:
    """Items take the table's names, so that downloads match the researcher's own files."""
    with lock_with_shared_scale(study), lock_draft(study.pk, "The source of the answers") as study:
        begin_change(study)
    plan = plan_import(study, table)
    with open_stage(study) as stage:
        _stage_profiles(stage, plan, _stage_answers(stage, table, _stage_items(stage, plan)))
        with stage.commit(replaces_all=True) as study:
            pairs = zip(plan.images, table.items, strict=True)
            sql.update(Item, ["name"], [(image.pk, name) for image, name in pairs if image and image.name != name])
            study.collection.delete()
            study.state, study.launched_at = Study.State.CLOSED, timezone.now()
            study.task, study.has_positions = table.task.name, table.shown is not None
            apply_settings(study, dict.fromkeys(TASK_SIZES) | dict(table.task.sizes))
            study.has_weights = bool((table.weights != 1).any())
            study.has_adaptive_queries = table.is_random is not None
            study.imported_sessions = [table.session_names[at] for at in list_kept_sessions(table)]
            study.imported_columns, study.revision, study.design_seed = list(plan.columns), 1, None
            study.save()
    return plan


def _stage_items(stage: Stage, plan: ImportPlan) -> np.ndarray:
    """Return the id of each of the table's items."""
    ids = np.array([image.pk if image else 0 for image in plan.images])
    ids[ids == 0] = stage.create(Item(study=stage.hidden, name=name) for name in plan.table.items[ids == 0])
    return ids


def _stage_answers(stage: Stage, table: Answers, item_ids: np.ndarray) -> list[int]:
    """Return the annotators' ids."""
    first = np.zeros(len(table), dtype=int)
    people = first if table.annotators is None else table.annotators
    counts = zip(table.annotator_names or [""], np.bincount(people).tolist(), strict=True)
    annotator_ids = stage.create(
        Annotator(study=stage.hidden, number=number, external_id=name, n_answers=n, status="kept", ending="imported")
        for number, (name, n) in enumerate(counts, 1)
    )
    names = name_conditions(table)
    conditions = [stage.add_condition(Condition(number=n, name=name)).pk for n, name in enumerate(names or [""], 1)]
    order = np.tile(np.arange(table.task.n_items), (len(table), 1)) if table.shown is None else table.shown
    columns: dict[str, Any] = {
        "kind": Kind.ORDINARY.value,
        "condition": np.array(conditions)[table.conditions if names else first],
        "annotator": np.array(annotator_ids)[people],
        "items": pack_rows(item_ids[np.take_along_axis(table.rows, order, axis=1)], INTEGER),
        "response": pack_rows(table.task.record(order, table.confidence, table.values), FLOAT),
        "weight": table.weights,
    }
    if table.is_random is not None:
        columns["is_adaptive"] = ~table.is_random
    if sessions := list_kept_sessions(table):
        columns["imported_session"] = np.searchsorted(sessions, table.columns["sessions"])
    if table.response_ms is not None:
        is_time = (table.response_ms >= 0) & (table.response_ms <= MAX_RESPONSE_MS)
        times = np.rint(np.where(is_time, table.response_ms, 0)).astype(np.int64)
        columns["response_ms"] = np.ma.array(times, mask=~is_time)
    stage.insert(Answer, len(table), columns)
    return annotator_ids


def _stage_profiles(stage: Stage, plan: ImportPlan, annotator_ids: list[int]) -> None:
    stage.create(
        Profile(annotator_id=key, part=Profile.Part.IMPORTED, values=own)
        for number, key in enumerate(annotator_ids)
        if (own := {name: values[number] for name, values in plan.columns.items() if number in values})
    )
