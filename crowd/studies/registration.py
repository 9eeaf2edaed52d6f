"""The plan with which a study is later compared: the one that the researcher registered, or else the one at launch.

`Registration.plan` holds facts under the keys `registered` and `launched`. Its text is empty unless it was registered.
"""

import hashlib
import json
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from django.core.serializers.json import DjangoJSONEncoder
from django.utils import timezone

from crowd.models import Registration, Study
from crowd.models.collections import SETTINGS
from crowd.studies import query_lists
from crowd.studies.calibration import foresee_calibration
from crowd.studies.conditions import describe_conditions
from crowd.studies.design import plan_design
from crowd.studies.history import name_setting
from crowd.studies.locking import lock_study
from crowd.studies.settings import read_settings

Facts = dict[str, Any]
# Consent, pay and the like are no part of a design. The number of queries is compared as the plan works it out.
COMPARED = [name for name, one in SETTINGS.items() if one.is_published and one.is_copied]
COMPARED = [name for name in COMPARED if name not in ("title", "n_queries")]
LONGEST_QUOTE = 60
# Its text says "changed" of these, since only their checksums are kept.
MATERIALS = {
    "items": "the items",
    "conditions": "the conditions",
    "calibration": "the calibration queries",
    "own_list": "the list of queries",
    "shared_list": "the list of shared queries",
    "pictures": "the pictures in the instructions",
    "features": "the table of features",
}


def gather_facts(study: Study) -> Facts:
    """Of a draft that has enough items."""
    plan, task = plan_design(study), study.task_spec
    own = query_lists.read_own_list(study) if study.collection.design_spec.uses_list else task.no_queries
    items = list(study.items.order_by("id").values_list("id", "name", "pixel_hash"))
    ids = np.array([pk for pk, _, _ in items])
    pictures = study.pictures.order_by("name").values_list("name", "content")
    materials = {
        "items": [item[1:] for item in items],
        "conditions": describe_conditions(study),
        "calibration": _sort_queries(foresee_calibration(study), ids),
        "own_list": _sort_queries(own, ids),
        "shared_list": _sort_queries(query_lists.read_rows(query_lists.select_shared_list(study), task), ids),
        "pictures": [(name, hashlib.sha256(content).hexdigest()) for name, content in pictures],
        "features": study.feature_checksum,
    }
    return {
        "settings": _read_compared(study) | {"n_queries": plan.n_queries},
        "materials": {name: _compute_checksum(value) for name, value in materials.items()},
        "n_answers": plan.n_answers,
        "n_annotators": plan.n_annotators,
    }


def find_registration(study: Study) -> Registration | None:
    """Only one that the researcher made."""
    return Registration.objects.filter(study=study).exclude(text="").first()


def record_plan(study: Study) -> None:
    """For a launch. A long list is read without the lock, since any change calls the launch off."""
    facts = gather_facts(study)
    with lock_study(study.pk) as current:
        if current.is_draft:
            row = Registration.objects.filter(study=study).first() or Registration(study=current, text="", plan={})
            row.plan["launched"] = facts
            if not row.text:
                row.registered_at = timezone.now()
            row.save()


def list_changes_before_launch(study: Study, registration: Registration) -> list[str]:
    if "registered" not in registration.plan:
        return []
    old = registration.plan["registered"]
    new = gather_facts(study) if study.is_draft else registration.plan.get("launched", old)
    changed = [name for name, checksum in old["materials"].items() if new["materials"][name] != checksum]
    return [*(MATERIALS[name] for name in changed), *_compare_settings(old["settings"], new["settings"])]


def list_changes_after_launch(study: Study, registration: Registration) -> list[str]:
    """A setting that was changed back is only in the study's log."""
    if study.is_draft or not (old := registration.plan.get("launched")):
        return []
    now = _read_compared(study)
    if study.has_adaptive_queries:
        now["n_queries"] = study.collection.n_queries
    changes = list(_compare_settings(old["settings"], now))
    if old["materials"]["features"] != _compute_checksum(study.feature_checksum):
        changes.append(MATERIALS["features"])
    return changes


def _read_compared(study: Study) -> Facts:
    settings = read_settings(study, COMPARED) | dict(study.task_spec.sizes)
    return dict(json.loads(json.dumps(settings, cls=DjangoJSONEncoder)))


def _compare_settings(old: Facts, new: Facts) -> Iterator[str]:
    """A setting that is newer than the plan was not planned."""
    for name in old:
        if name in new and old[name] != new[name]:
            label = (name in SETTINGS and SETTINGS[name].label) or name_setting(name)
            before, after = spell_value(old[name]), spell_value(new[name])
            yield f"“{label}” from {before} to {after}" if before and after else f"“{label}”"


def spell_value(value: object) -> str:
    """Empty for a value that is too long to quote."""
    if isinstance(value, bool):
        return "on" if value else "off"
    if value in (None, ""):
        return "none"
    if isinstance(value, int):
        return f"{value:,}"
    return f"“{value}”" if isinstance(value, str) and len(value) <= LONGEST_QUOTE else ""


def _sort_queries(rows: Sequence[Sequence[int]] | np.ndarray, ids: np.ndarray) -> str:
    if not len(rows):
        return ""
    return hashlib.sha256(np.unique(np.searchsorted(ids, rows).astype("<i8"), axis=0).tobytes()).hexdigest()


def _compute_checksum(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()
