"""The stored results of fits and of Trust take the typed form of `tercet.analyses`.

Their arrays stay as they are: a fact that stands for an array is its name in the run's .npz file.
"""

import io
import math
from typing import Any

import numpy as np
from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

Facts = dict[str, Any]

FORMATS = {
    **dict.fromkeys(["tspte", "tste", "soe", "ckl", "gnmds"], "map/1"),
    **dict.fromkeys(["mvte", "mixture"], "several-maps/1"),
    **dict.fromkeys(["distances", "map_distances"], "distances/1"),
    "reliability": "reliability-map/1",
    "personal": "personal-map/1",
    "sparse": "sparse/1",
    "trust": "trust/1",
}
COUNTED_SETS = "The version of Tercet that made this result counted all tested queries on the same three items as one."
UNTESTED_MAPS = (
    "An earlier version of Tercet chose {} maps without ruling out one map with more dimensions, or one odd "
    "annotator. Run the analysis again before you report this number."
)


def convert_results(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    runs = apps.get_model("crowd", "Run").objects.select_related("study")
    for run_id in list(runs.filter(status="done", method__in=FORMATS).values_list("id", flat=True)):
        run = runs.get(pk=run_id)
        if "preferences" in run.summary:
            add_answer_counts(run)
        run.summary = convert(run)
        run.save(update_fields=["summary"])
    # The overview's map is now the recommended one. A finished one stays until the answers change.
    refreshes = runs.filter(is_automatic=True, method__in=["tspte", "tste"]).exclude(status="done")
    refreshes.update(method="auto", parameters={})


def convert(run: Any) -> Facts:
    old, facts = run.summary, convert_common_facts(run)
    if facts["format"] == "distances/1":
        n_pairs, n_known = old["n_pairs"], old["n_known_pairs"]
        pairs = {"n_pairs": n_pairs, "n_known_pairs": n_known, "n_unknown_pairs": n_pairs - n_known}
        return facts | pairs | {"distances": "distances", "order": "order"}
    facts |= {"maps": "maps", "n_groups": old.get("n_groups", 1)}
    if run.method == "sparse":
        return facts | {"sparse": old["sparse"], "reproducibility": "reproducibility"}
    if facts["format"] == "several-maps/1":
        return convert_several_maps(old, facts)

    if old.get("outlook"):
        facts["forecast"] = {"has_few_queries_left": False} | old["outlook"]
    # Some scales with features had regions, which miss the features' errors and were never shown.
    if "features" in old:
        facts |= {"features": convert_features(old["features"]), "predicted": "predicted"}
    elif "regions" in old:
        facts |= {"regions": old["regions"], "covariances": "regions"}
    if run.method == "personal":
        facts |= {"personal": old["personal"], "annotators": "annotators", "weights": "weights"}
    return convert_trust(old, facts) if run.method == "trust" else facts


def convert_common_facts(run: Any) -> Facts:
    old, parameters = run.summary, run.parameters
    is_combined = parameters.get("answers") == "medians" or parameters.get("estimator") == "tree"
    facts = {
        "format": FORMATS[run.method],
        "method": run.method,
        "task": run.study.task,
        "seed": run.seed,
        "parameters": parameters,
        "items": "items",
        **{name: old[name] for name in ("n_items", "n_triplets", "n_answers", "n_unseen_items", "held_out")},
        "n_judgements": old.get("n_judgements", old["n_answers"]),
        "has_confidence": run.study.task == "slider",
        "is_combined": is_combined,
        "has_adaptive_queries": run.study.has_adaptive_queries,
        "has_annotators": not is_combined,
        "evidence": None,
        "caveats": [],
    }
    score = old["held_out"]
    if score and "verdict" not in score:
        # Version 0.1.0, whose tasks all had two options.
        verdict = "above_chance" if score["interval"][0] > 0.5 else "too_early"
        facts["held_out"] = score | {"chance": 0.5, "samples_annotators": False, "verdict": verdict}
        facts["caveats"].append(COUNTED_SETS)
    elif score:
        # It was not stored while all tasks had two options.
        facts["held_out"] = {"chance": 0.5} | score
    return facts


def convert_several_maps(old: Facts, facts: Facts) -> Facts:
    n_maps, evidence = old["n_maps"], old["evidence"]
    facts["n_maps"] = n_maps
    facts["n_used_dimensions"] = old.get("n_used_dimensions", facts["parameters"]["dimensions"])
    facts["parameters"] = facts["parameters"] | {"maps": n_maps}
    if evidence:
        facts["evidence"] = convert_choice(evidence)
        if n_maps > 1 and "finding" not in evidence:
            facts["caveats"].append(UNTESTED_MAPS.format(n_maps))
    if n_maps == 1:
        return facts
    facts |= {name: old[name] for name in ("most_ambiguous", "least_ambiguous", "difficulty", "hardest")}
    is_triplet = facts["task"] in ("slider", "choice")
    facts["difficulty_unit"] = "queries asked" if is_triplet else "queries with a target that the answers imply"
    return facts | {name: name for name in ("consistency", "annotators", "preferences", "answer_counts")}


def convert_trust(old: Facts, facts: Facts) -> Facts:
    regions = {"relative_error": old["wobble"], "samples_annotators": old.get("regions_sample_annotators", False)}
    return facts | {
        "method": {"t-SPTE": "tspte", "t-STE": "tste"}[old["map_method"]],
        "regions": regions,
        "covariances": "regions",
        "dimensions": convert_choice(old["dimensions"]),
        **{name: old.get(name) for name in ("people", "on_shared_queries", "curve", "gain", "shared_queries")},
    }


def convert_choice(old: Facts) -> Facts:
    choice = {name: old[name] for name in ("best", "candidates", "log_likelihood", "standard_error")}
    choice["is_conclusive"] = old.get("is_conclusive", max(old["log_likelihood"]) > math.log(0.5))
    choice["n_sampled"] = old.get("n_sampled")
    if "finding" in old:
        choice["rivals"] = {
            "better_dimensions": old["better_dimensions"],
            "n_odd_annotators": old["n_odd_annotators"],
            "has_annotators": "noisier annotators" in old["finding"],
        }
    return choice


def convert_features(old: Facts) -> Facts:
    score = old["new_items"]
    if not score or not score["all_three_new"]:
        return old
    return old | {"new_items": score | {"all_three_new": score["all_three_new"] | {"chance": score["chance"]}}}


def add_answer_counts(run: Any) -> None:
    """They decide whose preferences a page shows, if the people are too many for it."""
    n_answers = dict(run.study.annotators.values_list("id", "n_answers"))
    with np.load(io.BytesIO(run.arrays.content)) as stored:
        arrays = dict(stored)
    arrays["answer_counts"] = np.array([n_answers[key] for key in arrays["annotators"].tolist()], dtype=np.int64)
    content = io.BytesIO()
    np.savez(content, **arrays)
    run.arrays.content = content.getvalue()
    run.arrays.save(update_fields=["content"])


class Migration(migrations.Migration):
    dependencies = [("crowd", "0010_packed_items_and_responses")]

    operations = [migrations.RunPython(convert_results)]
