"""Copies of a study, pilots among them. A copy stays hidden until it is whole."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from types import MappingProxyType
from typing import Any

import numpy as np
from django.db import OperationalError, transaction
from django.utils import timezone

from crowd.errors import Refusal, WrongState
from crowd.models import Item, Query, Study, User
from crowd.models.collections import SETTINGS
from crowd.models.items import FILE_FIELDS
from crowd.studies import calibration, life_cycle, query_lists
from crowd.studies.conditions import describe_conditions
from crowd.studies.design import plan_design
from crowd.studies.feature_tables import copy_feature_table
from crowd.studies.item_files import store_files
from crowd.studies.locking import require_draft
from crowd.studies.presentation import has_sound
from crowd.studies.query_lists import read_rows
from crowd.studies.settings import read_settings, vary_settings
from crowd.studies.staging import INTERRUPTED, LEASE, Stage, make_hidden_slug, purge
from tercet.designs import BALANCED
from tercet.files.encoded import Encoded

COPIED = [name for name, setting in SETTINGS.items() if setting.is_copied]
UNDECLARED = ["medium", "answers_before_adaptive", "n_shared_by_design"]
PILOT_QUERIES = 60
PILOT_SETTINGS = {
    "design": BALANCED.name,
    "answers_per_query": 5,
    "n_shared_queries": 0,
    "panel": "",
    "uses_features": False,
    "answer_budget": None,
    "closes_when_flat": False,
    "sessions": [],
    "n_passes": None,
}


class DraftStage(Stage):
    """Its hidden study is the new draft itself, so there is no other to lock."""

    def __init__(self, hidden: Study) -> None:
        self.hidden = hidden

    def add_item(self, item: Item, files: Mapping[str, Encoded]) -> int:
        """`files` is by field. Return the item's id."""
        item.study = self.hidden
        store_files(item, files)
        return self.create([item])[0]

    def set_list(self, rows: np.ndarray) -> None:
        """The draft's own list, in this order."""
        self.insert(Query, len(rows), query_lists.tabulate_queries(self.hidden.conditions.all()[0], rows))

    @contextmanager
    def reveal(self, **marks: Any) -> Iterator[Study]:
        """`marks` are fields of the study, such as its owner."""
        with self._lock() as hidden:
            marks = {"slug": life_cycle.make_slug(hidden.title), "purge_at": None} | marks
            Study.with_hidden.filter(pk=hidden.pk).update(**marks)
            yield Study.objects.get(pk=hidden.pk)

    @contextmanager
    def _lock(self) -> Iterator[Study]:
        with transaction.atomic():
            now = timezone.now()
            if not Study.with_hidden.filter(pk=self.hidden.pk, purge_at__gt=now).update(purge_at=now + LEASE):
                raise WrongState(INTERRUPTED)
            yield self.hidden


@contextmanager
def stage_draft(like: Study, settings: Mapping[str, Any]) -> Iterator[DraftStage]:
    """A failure leaves nothing of the new draft behind."""
    hidden = life_cycle.create_study(
        owner=None, slug=make_hidden_slug(like), purge_at=timezone.now() + LEASE, **settings
    )
    try:
        yield DraftStage(hidden)
    except BaseException:
        # If the database is failing, or this process is killed, the supervisor does it later.
        with suppress(OperationalError):
            purge(hidden, erases=False)
        raise


def read_copied_settings(study: Study) -> dict[str, Any]:
    """As `create_study` takes them."""
    if study.is_rehearsal:
        raise WrongState("A rehearsal is thrown away, and cannot be copied. Use the study that it rehearses.")
    if study.is_imported:
        # Its task and conditions describe a file, and have no wording to go with them.
        settings = read_settings(study, ["medium", "uses_features"])
        return settings | {"uses_sound": "uses_sound" in study.medium_spec.settings and has_sound(study)}
    settings = read_settings(study, COPIED + UNDECLARED)
    settings |= {"n_queries": _find_typed_number(study), "conditions": describe_conditions(study)}
    # A launched study may have been given more than its design starts with.
    settings["answers_per_query"] = study.collection.design_spec.answers_per_query or settings["answers_per_query"]
    return settings


def read_files(item: Item) -> dict[str, Encoded]:
    """By field."""
    files = {}
    for source in item.files:
        try:
            with source.open() as file:
                files[source.field.name] = Encoded(file.read(), str(source).rpartition(".")[2])
        except FileNotFoundError as error:
            raise Refusal(f"No copy was made, because a file of {item.name} is missing.") from error
    return files


def has_own_list(study: Study) -> bool:
    """A draft keeps its own list while it tries another design."""
    return not study.is_imported and (study.is_draft or study.collection.design_spec.uses_list)


def copy_study(
    *, study: Study, owner: User | None, marks: Mapping[str, Any] = MappingProxyType({}), **changes: Any
) -> Study:
    """Make a draft with the same settings, conditions, items, calibration and lists of queries, and no answers."""
    settings = read_copied_settings(study) | {"title": f"Copy of {study.title}"[:200], **changes}
    with stage_draft(study, settings) as stage:
        items = study.items.exclude(pixel_hash="").order_by("id")
        ids = {item.pk: stage.add_item(_make_twin(item), read_files(item)) for item in items}
        for picture in study.pictures.order_by("id"):
            picture.pk, picture.study = None, stage.hidden
            stage.create([picture])
        if "pilot_of" not in marks:
            copy_feature_table(study, stage.hidden)
            if has_own_list(study):
                stage.set_list(_translate(query_lists.read_own_list(study), ids))
        with stage.reveal(owner=owner, **marks) as draft:
            _copy_common_queries(study, draft, ids)
    draft.refresh_from_db()
    return draft


def _make_twin(item: Item) -> Item:
    names = [field.name for field in Item._meta.concrete_fields if field.name not in ("id", "study", "key")]
    return Item(**{name: getattr(item, name) for name in names if name not in FILE_FIELDS})


def make_pilot(*, study: Study, by: User) -> Study:
    """Everyone in a pilot answers the same few queries, which shows the ones that all agree on."""
    require_draft(study, "What a pilot tries out")
    n_queries = min(PILOT_QUERIES, study.procedure.defaults.get("trials_per_annotator", PILOT_QUERIES))
    settings = PILOT_SETTINGS | {"n_queries": n_queries, "trials_per_annotator": n_queries}
    return copy_study(study=study, owner=study.owner or by, title=study.title, marks={"pilot_of": study}, **settings)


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
