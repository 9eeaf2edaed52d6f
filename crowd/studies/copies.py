"""Copies of a study, pilots among them, and what a pilot teaches about calibration."""

from collections import defaultdict
from typing import Any

import numpy as np
from django.db.models import QuerySet

from crowd.errors import Refusal
from crowd.models import Annotator, Answer, Condition, Item, Study, User
from crowd.models.answers import ITEMS, Kind
from crowd.models.studies import SETTINGS
from crowd.studies import calibration, life_cycle, query_lists
from crowd.studies.calibration import KnownAnswer
from crowd.studies.conditions import describe_conditions
from crowd.studies.item_files import store_file
from crowd.studies.locking import lock_draft, require_draft
from crowd.studies.query_lists import read_rows

PILOT_QUERIES = 60
PILOT_SETTINGS = {
    "design": Study.Design.BALANCED.value,
    "n_queries": PILOT_QUERIES,
    "trials_per_annotator": PILOT_QUERIES,
    "answers_per_query": 5,
    "n_shared_queries": 0,
    "panel": "",
    "uses_features": False,
    "answer_budget": None,
    "closes_when_flat": False,
}
MIN_UNANIMOUS = 3


def copy_study(*, study: Study, owner: User | None, **changes: Any) -> Study:
    """Make a draft with the same settings, conditions, items, calibration and lists of queries, and no answers."""
    fields = {name: getattr(study, name) for name, setting in SETTINGS.items() if setting.is_copied}
    fields |= {"title": f"Copy of {study.title}"[:200], "answers_before_adaptive": study.answers_before_adaptive}
    fields["medium"] = study.medium
    # An imported study's task and conditions describe a file, and have no wording to go with them.
    fields |= {"task": Study().task} if study.is_imported else {"conditions": describe_conditions(study)}
    copy = life_cycle.create_study(owner=owner, **fields | changes)
    ids = {item.pk: _copy_item(item, copy) for item in study.items.exclude(pixel_hash="").order_by("id")}
    translate = np.vectorize(ids.get, otypes=[np.int64])
    if study.n_calibration is not None and not study.is_imported:
        known = [KnownAnswer(*(ids[key] for key in row)) for row in calibration.list_known_answers(study)]
        calibration.set_calibration(study=copy, known=known)
    if copy.design == Study.Design.OWN:
        query_lists.set_own_queries(study=copy, queries=translate(read_rows(query_lists.select_queries(study))))
    if copy.n_shared_queries and len(shared := read_rows(query_lists.select_shared_list(study))):
        query_lists.set_shared_queries(study=copy, queries=translate(shared))
    copy.refresh_from_db()
    return copy


def make_pilot(*, study: Study, by: User) -> Study:
    """Everyone in a pilot answers the same few queries, which shows the ones that all agree on."""
    require_draft(study, "What a pilot tries out")
    return copy_study(study=study, owner=study.owner or by, title=study.title, pilot_of=study, **PILOT_SETTINGS)


def propose_calibration(study: Study) -> list[KnownAnswer]:
    """The queries on which all kept people of the study's pilots gave the same answer, the surest first."""
    own = dict(study.items.values_list("pixel_hash", "id"))
    ids = {
        key: own.get(pixels)
        for key, pixels in Item.objects.filter(study__pilot_of=study).values_list("id", "pixel_hash")
    }
    answers = select_pilot_answers(study).filter(kind=Kind.ORDINARY, condition__study__task=study.task)
    votes: dict[tuple[int, ...], list[tuple[KnownAnswer, float]]] = defaultdict(list)
    for *shown, chosen, confidence in answers.values_list(*ITEMS, "chosen", "confidence"):
        if all(items := [ids[key] for key in shown]):
            row = study.task_spec.order_by_role(np.array([items]), np.array([chosen]))
            known = KnownAnswer(*study.task_spec.standardise(row, np.array([False]))[0].tolist())
            votes[known.spell_query(study)].append((known, (confidence or 1) - 0.5))
    sureness = {
        cast[0][0]: round(sum(sure for _, sure in cast), 6)
        for cast in votes.values()
        if len(cast) >= MIN_UNANIMOUS and all(known == cast[0][0] and sure for known, sure in cast)
    }
    return list(calibration.leave_out_asked(study, sorted(sureness, key=lambda row: (-sureness[row], row))))


def select_pilot_answers(study: Study) -> QuerySet[Answer]:
    """Those of kept people."""
    conditions = Condition.objects.filter(study__in=study.pilots.all())
    return Answer.objects.filter(condition__in=conditions, annotator__status=Annotator.Status.KEPT)


def add_proposed_calibration(*, study: Study) -> None:
    with lock_draft(study.pk, "Calibration"):
        if not (proposed := propose_calibration(study)):
            raise Refusal(f"No pilot has a further query on which {MIN_UNANIMOUS} or more people all agree.")
        known = calibration.list_known_answers(study)
        if len(known) >= calibration.DEFAULT_COUNT:
            raise Refusal(f"Calibration already has {len(known)} queries. Remove some to make room.")
        calibration.set_calibration(study=study, known=(known + proposed)[: calibration.DEFAULT_COUNT])


def _copy_item(item: Item, study: Study) -> int:
    fields = {f.name: getattr(item, f.name) for f in Item._meta.concrete_fields if f.name not in ("id", "study", "key")}
    copy = Item(study=study, **fields)
    for source in item.files:
        with source.open() as file:
            setattr(copy, source.field.name, store_file(copy, file.read(), str(source).rpartition(".")[2]))
    copy.save()
    return copy.pk
