"""The settings that go with a task: its sizes, and the length that suits it."""

from typing import Any

from crowd.errors import Refusal
from crowd.models import Study
from crowd.models.collections import SETTINGS
from crowd.models.studies import TASK_SIZES
from tercet.designs import DESIGNS
from tercet.tasks import PROCEDURES, TASKS

LENGTHS = ("trials_per_annotator", "answers_per_query")


def list_usual_lengths(task: str) -> dict[str, int]:
    return {name: SETTINGS[name].field.default for name in LENGTHS} | dict(PROCEDURES[task].defaults)


def imply_task_settings(study: Study, changes: dict[str, Any]) -> dict[str, Any]:
    """Return `changes` with every size, and with a new task's length unless the researcher has set one."""
    if not changes.keys() & {"task", *TASK_SIZES}:
        return changes
    task = changes.get("task", study.task)
    procedure, is_new = PROCEDURES[task], task != study.task
    sizes = {name: changes.get(name, None if is_new else getattr(study, name)) for name in TASK_SIZES}
    for name, size in sizes.items():
        allowed, label = procedure.limits.get(name), f"“{SETTINGS[name].label}” ({name})"
        # A program may send back the old task's sizes with a new task.
        if allowed is None and size not in (None, getattr(study, name)):
            raise Refusal(f"The task “{procedure.title}” has no setting {label}.")
        if allowed and size is not None and size not in allowed:
            raise Refusal(f"In the task “{procedure.title}”, {label} must be from {allowed[0]} to {allowed[-1]}.")
    old, new = list_usual_lengths(study.task), list_usual_lengths(task)
    lengths = {name: new[name] for name in LENGTHS if getattr(study.collection, name) == old[name] != new[name]}
    if DESIGNS[changes.get("design", study.collection.design)].answers_per_query:
        lengths.pop("answers_per_query", None)
    return lengths | changes | dict.fromkeys(TASK_SIZES) | dict(TASKS[task].resize(sizes).sizes)


def changes_queries(before: Study, after: Study) -> bool:
    """Whether the stored queries of one have another number of items than the other needs."""
    widths = {(one.n_items, one.calibration_task.n_items) for one in (before.task_spec, after.task_spec)}
    return len(widths) > 1
