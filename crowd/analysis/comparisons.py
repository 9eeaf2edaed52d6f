"""The runs that compare: `tercet.compare` on a study's answers."""

from dataclasses import replace
from typing import Any

import numpy as np

import tercet
from crowd.analysis.features import complete_features, find_feature_obstacle, load_features
from crowd.analysis.model_tables import BUILT_IN, list_model_tables, load_model
from crowd.analysis.outcomes import Outcome
from crowd.analysis.triplets import load_triplets
from crowd.errors import Refusal
from crowd.models import Annotator, Run, Study
from crowd.models.answers import Kind
from crowd.studies.items import list_items
from crowd.studies.questionnaire import read_profiles, read_question_kinds
from tercet.answers import Answers
from tercet.comparing.comparison import unpack_comparison
from tercet.comparing.grouping import divide
from tercet.features.models import convert_features
from tercet.item_models import AUTO
from tercet.progress import Report, divide_progress
from tercet.wording import join_words

BY_CONDITION = "condition"


def list_groupings(study: Study) -> list[str]:
    asked = [name for name, kind in read_question_kinds(study).items() if kind != "text"]
    return [*[BY_CONDITION] * study.has_conditions, *asked, *study.imported_columns]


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


def compare_with_models(run: Run, snapshot: Answers, report: Report) -> Outcome:
    study, chosen = run.study, complete_models(run.study, run.parameters["models"])
    if study.has_shared_queries:
        snapshot = snapshot.extend([load_triplets(study, run.condition, single=True, kind=Kind.SHARED)])
    models, checksums = {}, {}
    for one, step in zip(chosen, divide_progress(report, [1] * len(chosen)), strict=True):
        name, similarity = one["name"], one["similarity"]
        if name == BUILT_IN:
            complete_features(study, step)
            models[name] = convert_features(load_features(study, by_name=True), similarity)
        else:
            table = study.model_tables.get(name=name)
            models[name], checksums[name] = load_model(table, similarity, step), table.checksum
    outcome = _compare(run, snapshot, lambda _: report(1), models=models)
    outcome.summary["checksums"] = checksums
    return outcome


def compare_groups(run: Run, snapshot: Answers, report: Report) -> Outcome:
    study, by = run.study, run.parameters["by"]
    if by == BY_CONDITION:
        keys, groups = snapshot.conditions, dict(study.conditions.values_list("number", "name"))
    else:
        keys, groups = snapshot.annotators, read_profiles(study, [by])[by]
    assert keys is not None
    values = np.array([groups.get(key, "") for key in keys.tolist()], dtype=object)
    kinds = {name: kind == "number" for name, kind in read_question_kinds(study).items()}
    return _compare(run, snapshot, report, by=divide(snapshot, by, values, (kinds | {BY_CONDITION: False}).get(by)))


def _compare(run: Run, snapshot: Answers, report: Report, **request: Any) -> Outcome:
    named = replace(snapshot, items=np.array([item.name for item in list_items(run.study)], dtype=object))
    # A table that names no annotators is stored as the work of one without a name.
    if list(run.study.annotators.values_list("external_id", "ending")[:2]) == [("", Annotator.Ending.IMPORTED)]:
        named = replace(named, annotators=None)
    facts, arrays = unpack_comparison(tercet.compare(named, seed=run.seed, callback=report, **request))
    return Outcome(facts, {"items": snapshot.items} | arrays)
