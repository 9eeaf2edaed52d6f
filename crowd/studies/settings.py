"""The rules for settings that are more than one plain value, or depend on each other."""

from collections.abc import Iterable
from copy import copy
from typing import Any, NamedTuple

from django.core.exceptions import ValidationError
from django.core.validators import ProhibitNullCharactersValidator

from crowd.errors import Refusal
from crowd.models import Collection, Study
from crowd.models.collections import USUAL_ANSWERS_PER_QUERY
from crowd.models.presentation import spell_colour
from crowd.models.studies import TASK_SIZES
from crowd.studies import panels, texts
from crowd.studies.rewording import WORDING, reword
from crowd.studies.task_settings import imply_task_settings
from tercet.designs import DESIGNS, Design

COLLECTION_FIELDS = {field.name: field for field in Collection._meta.fields}
EXIT_SETTINGS = {"panel", "exits", "sessions"}
MAX_OPTIONS = 10
MAX_OPTION_LENGTH = 300


class Edit(NamedTuple):
    name: str
    before: Any
    after: Any


def clean_texts(given: Any) -> dict[str, str]:
    return _clean_mapping(given, texts.KEYS, texts.MAX_TEXT_LENGTH)


def clean_exits(given: Any) -> dict[str, str]:
    exits = _clean_mapping(given, [*panels.OUTCOMES, *list(panels.COMPLETIONS.values())[1:]], panels.MAX_EXIT_LENGTH)
    for text in exits.values():
        panels.check_exit(text)
    return exits


def clean_options(given: Any) -> list[str]:
    if not isinstance(given, list):
        raise ValidationError("Give a list of strings, with the correct option first.")
    options = list(filter(None, (clean_text(option, MAX_OPTION_LENGTH) for option in given)))
    if len(set(options)) != len(options) or len(options) > MAX_OPTIONS:
        raise ValidationError(f"Give at most {MAX_OPTIONS} options, all different.")
    return options


def read_settings(study: Study, names: Iterable[str]) -> dict[str, Any]:
    return {name: getattr(_find_holder(study, name), name) for name in names}


def list_edits(study: Study, changes: dict[str, Any]) -> list[Edit]:
    """Those of the changes that would change something."""
    old = read_settings(study, changes)
    return [Edit(name, old[name], value) for name, value in changes.items() if value != old[name]]


def apply_settings(study: Study, changes: dict[str, Any]) -> None:
    """In memory only."""
    for name, value in changes.items():
        setattr(_find_holder(study, name), name, value)


def save_settings(study: Study, changes: dict[str, Any]) -> None:
    """Needs the study's lock."""
    apply_settings(study, changes)
    study.save(update_fields=changes.keys() - COLLECTION_FIELDS.keys())
    if of_collection := changes.keys() & COLLECTION_FIELDS.keys():
        study.collection.save(update_fields=of_collection)


def make_blank_draft() -> Study:
    """With the default settings, and not saved."""
    return Collection(study=Study()).study


def vary_settings(study: Study, changes: dict[str, Any]) -> Study:
    """The study as it would be with these changes, to calculate with."""
    variant = copy(study)
    variant.collection = copy(study.collection)
    apply_settings(variant, changes)
    return variant


def imply_settings(study: Study, changes: dict[str, Any]) -> dict[str, Any]:
    """Add to `changes` what follows from them."""
    changes = dict(imply_task_settings(study, changes))
    changed = Study(**{name: changes.get(name, getattr(study, name)) for name in ("task", "medium", *TASK_SIZES)})
    if "texts" in changes:
        defaults = texts.list_defaults(changed)
        changes["texts"] = {key: text for key, text in changes["texts"].items() if text != defaults.get(key)}
    if changes.get("background"):
        changes["background"] = spell_colour(changes["background"])
    if (changed.task, changed.medium) != (study.task, study.medium):
        for name in WORDING:
            old, new = getattr(study.procedure, name), getattr(changed.procedure, name)
            changes[name] = reword(changes.get(name, getattr(study, name)), old, new)
    if outdated := list_outdated_texts(study, changed.task):
        given = changes.get("texts", study.collection.texts)
        changes["texts"] = {key: text for key, text in given.items() if outdated.get(key) != text}
    if changes.keys() & {"exits", "sessions"}:
        planned = Collection(
            **read_settings(study, EXIT_SETTINGS) | {name: changes[name] for name in changes.keys() & EXIT_SETTINGS}
        )
        changes["exits"] = panels.complete_exits(planned, study.collection.exits)
    if "currency" in changes:
        changes["currency"] = changes["currency"].upper()
    if "design" in changes and changes["design"] != study.collection.design:
        new = DESIGNS[changes["design"]]
        return _imply_answers(study.collection, new) | _imply_shared(study, new, changes) | changes
    return changes


def _imply_answers(collection: Collection, new: Design) -> dict[str, int]:
    """A design may fix the answers per query. The researcher's own number comes back with a design that does not."""
    was_fixed = collection.design_spec.answers_per_query is not None
    own = collection.answers_before_adaptive if was_fixed else collection.answers_per_query
    own = own or USUAL_ANSWERS_PER_QUERY
    if new.answers_per_query:
        return {"answers_per_query": new.answers_per_query, "answers_before_adaptive": own}
    return {"answers_per_query": own}


def _imply_shared(study: Study, new: Design, changes: dict[str, Any]) -> dict[str, int]:
    """A design may bring shared queries, and takes them away again. The researcher's own number or list stays."""
    collection = study.collection
    is_own = collection.n_shared_queries not in (0, collection.n_shared_by_design)
    if is_own or "n_shared_queries" in changes or (study.pk and study.has_shared_queries):
        return {"n_shared_by_design": 0}
    n_shared = new.count_shared_queries(changes.get("trials_per_annotator", collection.trials_per_annotator))
    return {"n_shared_queries": n_shared, "n_shared_by_design": n_shared}


def list_outdated_texts(study: Study, task: str) -> dict[str, str]:
    """The researcher's versions of texts that say something else in this task, such as what an attention check asks."""
    old, new = (texts.list_defaults(Study(task=name, medium=study.medium)) for name in (study.task, task))
    return {
        key: text for key, text in study.collection.texts.items() if key in old and new.get(key, old[key]) != old[key]
    }


def check_settings(study: Study) -> None:
    collection, design = study.collection, study.collection.design_spec
    if obstacle := design.find_obstacle(study.task_spec):
        raise Refusal(f"{obstacle} Choose another design or task.")
    if collection.closes_when_flat and not study.task_spec.picks_one:
        raise Refusal(
            f"There is no forecast for {study.task_spec.noun}s, so the study cannot close when its map stops "
            "improving. Turn that off under When to stop."
        )
    if collection.comprehension_question and len(collection.comprehension_options) < 2:
        raise Refusal("A comprehension question needs at least two options.")
    if collection.fixed_answers_per_query not in (None, collection.answers_per_query):
        raise Refusal(f"{design.answers_rule} Set answers_per_query to {design.answers_per_query}, or leave it out.")
    if not study.is_draft and (fault := panels.find_exit_fault(collection)):
        raise Refusal(fault)


def _find_holder(study: Study, name: str) -> Study | Collection:
    return study.collection if name in COLLECTION_FIELDS else study


def _clean_mapping(given: Any, known: Iterable[str], most: int) -> dict[str, str]:
    if not isinstance(given, dict):
        raise ValidationError("Give an object whose values are strings.")
    if strangers := sorted(given.keys() - set(known)):
        raise ValidationError(f"{strangers[0][:50]!a} is unknown. Use: {', '.join(known)}.")
    return {key: text for key, value in given.items() if (text := clean_text(value, most))}


def clean_text(value: Any, most: int) -> str:
    if not isinstance(value, str) or len(value) > most or value != value.encode(errors="replace").decode():
        raise ValidationError(f"Each value must be text of at most {most:,} characters.")
    ProhibitNullCharactersValidator()(value)
    return value.strip()
