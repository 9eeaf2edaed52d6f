"""What a study can be compared by and with, and how a run's answers get their groups or models."""

from dataclasses import replace

import msgspec
import numpy as np

from crowd.analysis.features import find_feature_obstacle, load_built_in_features
from crowd.analysis.model_tables import BUILT_IN, list_model_tables, load_model
from crowd.analysis.sessions import separate_sessions
from crowd.analysis.sources import knows_sessions, read_plan, read_question_kinds
from crowd.errors import Refusal
from crowd.models import Annotator, Run, Study
from crowd.studies.items import list_items
from crowd.studies.questionnaire import read_profiles
from tercet.analyses.groups import BY_CONDITION, BY_SESSION
from tercet.analyses.models import ModelChoice
from tercet.answers import Answers
from tercet.comparing.grouping import divide, form_groups, stratify_by_condition
from tercet.comparing.models import attach_models
from tercet.features.models import convert_features
from tercet.item_models import AUTO, Model
from tercet.progress import Progress, divide_progress
from tercet.wording import join_words


def list_groupings(study: Study) -> list[str]:
    asked = [name for name, kind in read_question_kinds(study).items() if kind != "text"]
    return list(dict.fromkeys([*list_designed_groupings(study), *asked, *study.imported_columns]))


def list_designed_groupings(study: Study) -> list[str]:
    """Those that the study was set up to compare. A closed study does so by itself."""
    sessions = [BY_SESSION] if knows_sessions(study) else []
    return [*sessions, BY_CONDITION] if study.base_conditions.count() > 1 else sessions


def list_paired_groupings(study: Study) -> list[str]:
    """Those in which the same people are in every group."""
    return [by for by in list_designed_groupings(study) if by == BY_SESSION or read_plan(study).is_within]


def title_groups(study: Study) -> str:
    """The question that its comparisons answer."""
    if not list_paired_groupings(study):
        return "Do groups differ?"
    designed = list_designed_groupings(study)
    compared = [f"{by}s" for by in designed] + (["groups"] if list_groupings(study) != designed else [])
    return f"Did the {' or '.join(compared)} differ?"


def check_grouping(study: Study, by: str) -> str:
    if not (known := list_groupings(study)):
        raise Refusal("This study has no conditions, questionnaire or imported column to form groups by.")
    if by not in known:
        raise Refusal(f"This study cannot form groups by “{by}”. It has {join_words(known)}.")
    return by


def complete_models(study: Study, given: list[dict[str, str]] | None) -> list[dict[str, str]]:
    uploaded = [table.name for table in list_model_tables(study)]
    models = [{"name": name, "similarity": AUTO} for name in uploaded] if given is None else given
    names = [model["name"] for model in models]
    if not names or len(set(names)) < len(names):
        raise Refusal("Choose one or more different models to compare with people.")
    if BUILT_IN in names and (obstacle := find_feature_obstacle(study)):
        raise Refusal(obstacle)
    if strangers := [name for name in names if name not in (BUILT_IN, *uploaded)]:
        raise Refusal(f"This study has no model “{strangers[0]}”. It may have been removed.")
    return [dict(model) for model in models]


def add_models(run: Run, snapshot: Answers, progress: Progress) -> Answers:
    study, models = run.study, dict[str, Model]()
    # A model may have been removed since the run was queued.
    choices = msgspec.convert(complete_models(study, run.parameters["models"]), list[ModelChoice])
    for choice, step in zip(choices, divide_progress(progress, [1] * len(choices)), strict=True):
        if choice.name == BUILT_IN:
            models[choice.name] = convert_features(load_built_in_features(study, step), AUTO)
        else:
            models[choice.name] = load_model(study.model_tables.get(name=choice.name), step)
    if snapshot.set_aside is not None:
        # A study's shared queries have the same items and annotators as its other answers.
        snapshot = replace(snapshot.extend([snapshot.set_aside]), set_aside=None)
    named = replace(snapshot, items=np.array([item.name for item in list_items(study)], dtype=object))
    return attach_models(_drop_nameless_annotator(study, _name_conditions(study, named)), models)


def _name_conditions(study: Study, snapshot: Answers) -> Answers:
    """A snapshot has its conditions' numbers, and a model's answers go by their names."""
    names = dict(study.conditions.order_by("number").values_list("number", "name"))
    if snapshot.conditions is None or not any(names.values()):
        return replace(snapshot, conditions=None)
    positions = np.searchsorted(list(names), snapshot.conditions)
    return replace(snapshot, conditions=positions, condition_names=tuple(names.values()))


def add_groups(run: Run, snapshot: Answers, progress: Progress) -> Answers:
    study, by = run.study, run.parameters["by"]
    if knows_sessions(study) and by in (BY_CONDITION, BY_SESSION):
        return _form_groups_with_sessions(study, snapshot, by, progress)
    if by == BY_CONDITION:
        keys, groups = snapshot.conditions, dict(study.conditions.values_list("number", "name"))
        kind: str | None = "choice"
    else:
        keys, groups = snapshot.annotators, _read_values(study, by)
        # An imported column has none.
        kind = read_question_kinds(study).get(by)
    assert keys is not None
    values = np.array([groups.get(key, "") for key in keys.tolist()], dtype=object)
    is_quantity = None if kind is None else kind == "number"
    if by == BY_SESSION:
        # A question or an imported column may have this name, and its run then reads all conditions.
        snapshot = stratify_by_condition(_name_conditions(study, snapshot))
    return _drop_nameless_annotator(study, divide(snapshot, by, values, is_quantity))


def _form_groups_with_sessions(study: Study, snapshot: Answers, by: str, progress: Progress) -> Answers:
    named = _drop_nameless_annotator(study, separate_sessions(study, snapshot))
    assert named.sessions is not None
    if by == BY_SESSION and len(np.unique(named.sessions)) < 2:
        raise Refusal("Sessions can be compared once people have finished two of them.")
    return form_groups(named, by, progress)[0]


def _read_values(study: Study, name: str) -> dict[int, str]:
    """By annotator id. In a session where someone gave no reply, their earliest one holds."""
    values = read_profiles(study, [name])[name]
    if not study.has_sessions:
        return values
    numbers = dict(study.annotators.order_by("id").values_list("id", "number"))
    earliest: dict[int, str] = {}
    for key, number in numbers.items():
        if values.get(key):
            earliest.setdefault(number, values[key])
    return {key: values.get(key) or earliest.get(number, "") for key, number in numbers.items()}


def _drop_nameless_annotator(study: Study, answers: Answers) -> Answers:
    """A table that names no annotators is stored as the work of one without a name."""
    if list(study.annotators.values_list("external_id", "ending")[:2]) == [("", Annotator.Ending.IMPORTED)]:
        return replace(answers, annotators=None)
    return answers
