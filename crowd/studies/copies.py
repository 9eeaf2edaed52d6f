"""Copies of a study, pilots among them. A copy stays hidden until it is whole."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
from django.db import OperationalError, transaction
from django.utils import timezone

from crowd.errors import Refusal, WrongState
from crowd.models import Item, Query, Study, User
from crowd.models.collections import SETTINGS
from crowd.studies import calibration, life_cycle, query_lists
from crowd.studies.conditions import describe_conditions
from crowd.studies.design import plan_design
from crowd.studies.feature_tables import copy_feature_table
from crowd.studies.item_files import store_file
from crowd.studies.locking import require_draft
from crowd.studies.presentation import has_sound
from crowd.studies.query_lists import read_rows
from crowd.studies.settings import read_settings, vary_settings
from crowd.studies.staging import INTERRUPTED, LEASE, Stage, make_hidden_slug, purge
from tercet.designs import BALANCED

COPIED = [name for name, setting in SETTINGS.items() if setting.is_copied]
COPIED += ["medium", "answers_before_adaptive", "n_shared_by_design"]
PILOT_QUERIES = 60
PILOT_SETTINGS = {
    "design": BALANCED.name,
    "answers_per_query": 5,
    "n_shared_queries": 0,
    "panel": "",
    "uses_features": False,
    "answer_budget": None,
    "closes_when_flat": False,
}


class _CopyStage(Stage):
    """Its hidden study is the copy itself, so there is no draft to lock."""

    def __init__(self, hidden: Study) -> None:
        self.hidden = hidden

    def copy_item(self, item: Item) -> int:
        own = ("id", "study", "key")
        fields = {
            field.name: getattr(item, field.name) for field in Item._meta.concrete_fields if field.name not in own
        }
        twin = Item(study=self.hidden, **fields)
        for source in item.files:
            try:
                with source.open() as file:
                    content = file.read()
            except FileNotFoundError as error:
                raise Refusal(f"No copy was made, because a file of {item.name} is missing.") from error
            setattr(twin, source.field.name, store_file(twin, content, str(source).rpartition(".")[2]))
        return self.create([twin])[0]

    @contextmanager
    def reveal(self, owner: User | None, pilot_of: Study | None) -> Iterator[Study]:
        with self._lock() as hidden:
            slug = life_cycle.make_slug(hidden.title)
            Study.with_hidden.filter(pk=hidden.pk).update(slug=slug, owner=owner, pilot_of=pilot_of, purge_at=None)
            yield Study.objects.get(pk=hidden.pk)

    @contextmanager
    def _lock(self) -> Iterator[Study]:
        with transaction.atomic():
            now = timezone.now()
            if not Study.with_hidden.filter(pk=self.hidden.pk, purge_at__gt=now).update(purge_at=now + LEASE):
                raise WrongState(INTERRUPTED)
            yield self.hidden


def copy_study(*, study: Study, owner: User | None, pilot_of: Study | None = None, **changes: Any) -> Study:
    """Make a draft with the same settings, conditions, items, calibration and lists of queries, and no answers."""
    if study.is_imported:
        # Its task and conditions describe a file, and have no wording to go with them.
        settings = read_settings(study, ["medium", "uses_features"])
        settings["uses_sound"] = "uses_sound" in study.medium_spec.settings and has_sound(study)
    else:
        settings = read_settings(study, COPIED)
        settings |= {"n_queries": _find_typed_number(study), "conditions": describe_conditions(study)}
        # A launched study may have been given more than its design starts with.
        settings["answers_per_query"] = study.collection.design_spec.answers_per_query or settings["answers_per_query"]
    settings |= {"title": f"Copy of {study.title}"[:200], **changes}
    hidden = life_cycle.create_study(
        owner=None, slug=make_hidden_slug(study), purge_at=timezone.now() + LEASE, **settings
    )
    stage = _CopyStage(hidden)
    try:
        ids = {item.pk: stage.copy_item(item) for item in study.items.exclude(pixel_hash="").order_by("id")}
        if not pilot_of:
            copy_feature_table(study, hidden)
        # A draft keeps its own list while it tries another design.
        if not pilot_of and not study.is_imported and (study.is_draft or study.collection.design_spec.uses_list):
            rows = _translate(read_rows(query_lists.select_queries(study), study.task_spec), ids)
            stage.insert(Query, len(rows), query_lists.tabulate_queries(stage.hidden.conditions.all()[0], rows))
        with stage.reveal(owner, pilot_of) as draft:
            _copy_common_queries(study, draft, ids)
    except BaseException:
        # If the database is failing, or this process is killed, the supervisor does it later.
        with suppress(OperationalError):
            purge(stage.hidden, erases=False)
        raise
    draft.refresh_from_db()
    return draft


def make_pilot(*, study: Study, by: User) -> Study:
    """Everyone in a pilot answers the same few queries, which shows the ones that all agree on."""
    require_draft(study, "What a pilot tries out")
    n_queries = min(PILOT_QUERIES, study.procedure.defaults.get("trials_per_annotator", PILOT_QUERIES))
    settings = PILOT_SETTINGS | {"n_queries": n_queries, "trials_per_annotator": n_queries}
    return copy_study(study=study, owner=study.owner or by, title=study.title, pilot_of=study, **settings)


def _find_typed_number(study: Study) -> int | None:
    """A launch stores the number of queries that it computed. A copy, whose items may change, computes its own."""
    collection = study.collection
    if study.is_draft or not collection.n_queries:
        return collection.n_queries
    if not collection.design_spec.takes_number:
        return None
    unset = vary_settings(study, {"n_queries": None})
    n_usual = study.task_spec.count_usual_queries(study.items.count(), collection.design_spec.queries_per_item)
    is_default = plan_design(unset).n_queries <= collection.n_queries <= n_usual
    return None if is_default else collection.n_queries


def _copy_common_queries(study: Study, draft: Study, ids: dict[int, int]) -> None:
    if not study.is_imported and study.collection.n_calibration is not None:
        rows = _translate(read_rows(calibration.list_calibration(study), study.task_spec.calibration_task), ids)
        known = calibration.leave_out_conflicts(draft, [tuple(row) for row in rows.tolist()])
        if known or not study.collection.n_calibration:
            calibration.set_calibration(study=draft, known=known)
    shared = read_rows(query_lists.select_shared_list(study), study.task_spec)
    if draft.collection.n_shared_queries and len(shared):
        query_lists.set_shared_queries(study=draft, queries=_translate(shared, ids))


def _translate(rows: np.ndarray, ids: dict[int, int]) -> np.ndarray:
    """From the study's item ids to the copy's. `ids` is in rising order."""
    old, new = np.array(list(ids), dtype=np.int64), np.array(list(ids.values()), dtype=np.int64)
    if not np.isin(rows, old).all():
        raise WrongState(INTERRUPTED)
    return new[np.searchsorted(old, rows)]
