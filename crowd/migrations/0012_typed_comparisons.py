"""Store comparisons and annotator checks as typed results, each whole in its run's summary and arrays."""

import io
import re
import zipfile
from typing import Any

import numpy as np
from django.db import migrations

MEASURES = [
    *["agreement", "median_ms", "left_share", "end_share", "centre_share", "untouched_share"],
    *["repeat_agreement", "reliability", "boldness"],
]
HARMLESS = {"different", "unclear"}
DISSENT = {"disagrees", "unreliable"}
MODEL_FACTS = [
    *["task", "model_names", "checksums", "differences", "chance", "ceiling", "ceiling_answers", "pairs"],
    *["has_annotators", "n_conditions"],
]
GROUP_FACTS = ["by", "groups", "n_without_group", "method", "n_axes", "likeness"]
TEST_FACTS = [
    *["p_value", "noise", "n_permutations", "n_tested_answers", "n_in_several_groups", "has_different_queries"],
    "are_in_teams",
]
# By how the stored sentence begins.
NO_TEST_REASONS = {
    "the answers do not say": "no_annotators",
    "there are too few people:": "too_few_people",
    "there are too few people for": "too_few_splits",
    "the groups were asked": "different_queries",
}
Converted = tuple[Any, dict[str, np.ndarray]]


def convert_models(run: Any) -> Converted:
    old = run.summary
    tested = old["tested"]
    if "n_adaptive" not in tested:
        n_random = tested["n_answers"] + tested["n_ties"] + tested["n_without_items"]
        tested["n_adaptive"] = max(0, old["n_judgements"] - n_random) if tested["is_random_only"] else 0
    # Version 0.2.0 kept no headings, and never let the answers choose a measure.
    unknown: dict[str, object] = {"n_columns": None, "columns": [], "is_measure_from_answers": False}
    models = {name: unknown | model for name, model in old["models"].items()}
    facts = {name: old[name] for name in MODEL_FACTS} | {"format": "models/1", "tested": tested, "models": models}
    names = dict(run.study.items.values_list("id", "name"))
    return facts, {"items": np.array([names[item] for item in read_arrays(run)["items"].tolist()])}


def convert_groups(run: Any) -> Converted:
    old, arrays, caveats = run.summary["groups"], read_arrays(run), []
    groups = {name: old[name] for name in GROUP_FACTS}
    groups["left_out"] = {
        name: "too_few_answers" if why == "too few answers for a map" else "too_few_people"
        for name, why in old["left_out"].items()
    }
    permutations = np.empty(0)
    if "noise" in old:
        groups |= {name: old[name] for name in TEST_FACTS}
        permutations = arrays["permutations"]
    elif old["p_value"] is not None:
        groups["not_tested_because"] = "noise_ignored"
        caveats.append(
            f"An earlier version of Tercet gave p = {old['p_value']:.4g} here. Its test could take more guessing in "
            "one group for another view of the items, so do not report that value."
        )
    else:
        reason = old["not_tested_because"]
        groups["not_tested_because"] = next(code for start, code in NO_TEST_REASONS.items() if reason.startswith(start))
        fewest = re.search(r"one has (\d+)", reason)
        groups["fewest_people"] = int(fewest[1]) if fewest else None
    kept = {"items": arrays["items"], "maps": arrays["group_maps"], "shifts": arrays["shifts"]}
    return {"format": "groups/1", "groups": groups, "caveats": caveats}, kept | {"permutations": permutations}


def convert_check(run: Any) -> Converted:
    old, diagnoses = run.summary, run.diagnoses.order_by("annotator")
    flags = list(diagnoses.values_list("flags", flat=True))
    is_flagged = np.array([not HARMLESS.issuperset(own.split()) for own in flags], dtype=bool)
    only_dissents = np.array([DISSENT.issuperset(own.split()) for own in flags], dtype=bool)
    # A check without this count took any unexplained disagreement for guessing.
    is_unproven = is_flagged & only_dissents & ("n_unclear" not in old)
    caveats = []
    if is_unproven.any():
        people = "1 annotator" if is_unproven.sum() == 1 else f"{is_unproven.sum():,} annotators"
        caveats.append(
            f"An earlier version of Tercet flagged {people} only for disagreeing, which careful people can do too. "
            "They are left out when you exclude all flagged. A new check tests whether they guessed."
        )
    facts = {
        "format": "annotators/1",
        "caveats": caveats,
        "task": run.study.task,
        "has_conditions": run.study.conditions.count() > 1,
        # Version 0.1.0, which has no count of those who judge differently, measured agreement on all queries.
        "has_adaptive_queries": run.study.has_adaptive_queries and "n_different" in old,
        "n_answers": old["n_answers"],
        "n_annotators": old["n_annotators"],
        "n_flagged": old["n_flagged"],
        "n_different": old.get("n_different", 0),
        "n_unclear": old.get("n_unclear", 0),
        "typical": {name: old["typical"].get(name) for name in ("agreement", "median_ms", "reliability")},
    }
    return facts, {
        "annotators": np.array(diagnoses.values_list("annotator", flat=True), dtype=np.int64),
        "measures": np.array(diagnoses.values_list(*MEASURES), dtype=float).reshape(-1, len(MEASURES)),
        "flags": np.array(flags, dtype=str),
        "is_excludable": is_flagged & ~is_unproven,
    }


def read_arrays(run: Any) -> dict[str, np.ndarray]:
    with np.load(io.BytesIO(run.arrays.content)) as stored:
        return dict(stored)


def convert_results(apps: Any, _: Any) -> None:
    converters = {"models": convert_models, "groups": convert_groups, "annotators": convert_check}
    runs, stored_arrays = apps.get_model("crowd", "Run").objects, apps.get_model("crowd", "RunArrays").objects
    for run_id in list(runs.filter(method__in=converters, status="done").values_list("id", flat=True)):
        run = runs.get(pk=run_id)
        facts, arrays = converters[run.method](run)
        content = io.BytesIO()
        np.savez(content, allow_pickle=False, **arrays)
        stored_arrays.update_or_create(run=run, defaults={"content": content.getvalue()})
        # The facts name their arrays.
        runs.filter(pk=run_id).update(summary=facts | {name: name for name in arrays})


def add_headings(apps: Any, _: Any) -> None:
    """Version 0.2.0 stored a model without the headings of its columns."""
    tables = apps.get_model("crowd", "ModelTable").objects
    for table_id in list(tables.values_list("id", flat=True)):
        content = io.BytesIO(tables.values_list("content", flat=True).get(pk=table_id))
        with zipfile.ZipFile(content, "a") as archive:
            if "columns.npy" in archive.namelist():
                continue
            with archive.open("columns.npy", "w") as file:
                np.save(file, np.array([], dtype=str))
        tables.filter(pk=table_id).update(content=content.getvalue())


class Migration(migrations.Migration):
    dependencies = [("crowd", "0011_typed_fits")]

    operations = [
        migrations.RunPython(convert_results),
        migrations.RunPython(add_headings),
        migrations.DeleteModel("Diagnosis"),
    ]
