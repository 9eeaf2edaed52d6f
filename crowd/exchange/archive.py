"""One ZIP for a data repository: data, items, results, codebook, settings and methods."""

import json
from collections.abc import Iterable, Iterator
from contextlib import closing
from importlib.metadata import version
from typing import Any

from django.utils.text import slugify

from crowd.analysis.findings import list_run_parts
from crowd.analysis.results import report_on, report_on_fit
from crowd.analysis.runs import list_reported_runs
from crowd.analysis.triplets import Snapshot
from crowd.analysis.withdrawal import uses_withdrawn_answers
from crowd.exchange import answer_tables, exports, run_files
from crowd.exchange.codebook import describe_table
from crowd.exchange.methods_text import write_methods
from crowd.formats.streams import write_zip
from crowd.models import Condition, Query, Run, Study
from crowd.models.collections import SETTINGS
from crowd.models.history import CONSENT_FIELDS
from crowd.studies.conditions import describe_conditions
from crowd.studies.feature_tables import find_feature_table
from crowd.studies.items import list_items
from crowd.studies.query_lists import select_queries
from crowd.studies.settings import read_settings
from tercet.analyses.groups import GROUPS
from tercet.methods import METHODS
from tercet.reading.own_tables import describe_reading

FORMAT_VERSION = 1
PUBLISHED = [*(name for name, setting in SETTINGS.items() if setting.is_published), "design_seed", "closed_because"]
SINGLE = "The usable answers as triplets, each by itself."
SCREENS = "The usable answers, each by itself."
IMPLIED = "The triplets that each usable answer implies."
PROFILE = "An answer to the question of this name in settings.json, or a column of the imported table."
COORDINATE = "A coordinate. Only distances have meaning."
SPARSE_COORDINATE = "A dimension. Compare items by dot product."
SQUARE_TABLES = {
    "distances": "A square table with mean 1; unknown pairs are empty.",
    "distances-low": "The lower ends of the 95% intervals of distances.csv.",
    "distances-high": "The upper ends of the 95% intervals of distances.csv.",
}
NOTE = (
    "Similarity judgements. A name that a spreadsheet would run as a formula has an extra apostrophe in front. "
    "settings.json gives the command that repeats each result."
)

# A file's path, its description, its table schema if it has one, and its content.
Resource = tuple[str, str, dict[str, Any] | None, Iterable[bytes]]


def export_archive(study: Study) -> Iterator[bytes]:
    # One reading of the answers serves all files of triplets, which therefore agree.
    with closing(Snapshot(study)) as snapshot:
        yield from write_zip(_list_files(study, snapshot))


def _list_files(study: Study, snapshot: Snapshot) -> Iterator[tuple[str, Iterable[bytes]]]:
    latest = list_reported_runs(study)
    # Whoever withdraws is told that their answers will be in no future results, and an archive gets published.
    runs = [run for run in latest if not uses_withdrawn_answers(run)]
    items = list_items(study)
    resources = [
        *_list_data(study, snapshot, exports.list_item_columns(study, items)),
        *([_describe_features(study)] if any(run.uses_features and not run.has_other_features for run in runs) else []),
        *(file for run in runs for file in _list_results(run)),
    ]
    methods = write_methods(study)
    if runs != latest:
        methods += " [Results that were fitted with answers since withdrawn are left out of this archive.]"
    yield from ((path, content) for path, _, _, content in resources)
    if Study.objects.get(pk=study.pk).revision != study.revision:
        methods += " [Answers changed during the download, so the files may disagree. Close the study and repeat it.]"
    yield "methods.txt", [f"{methods}\n".encode()]
    yield "settings.json", [_encode(_describe_settings(study, runs))]
    yield "datapackage.json", [_encode(_describe_package(study, resources))]
    for item, path in zip(items, exports.name_item_files(study, items), strict=True):
        if path:
            with item.shown_file.open() as file:
                yield path, [file.read()]
    for picture in study.pictures.order_by("name"):
        ending = "" if picture.name.lower().endswith(f".{picture.extension}") else f".{picture.extension}"
        yield f"instructions/{picture.name}{ending}", [bytes(picture.content)]


def _list_data(study: Study, snapshot: Snapshot, item_columns: list[str]) -> Iterator[Resource]:
    task = study.task_spec
    combined = f"Each query's {task.combination}, from the people kept." if task.combination else IMPLIED
    tables = [("triplets.csv", combined, False)] if task.implied else []
    for path, about, single in [*tables, ("single_answers.csv", SINGLE if task.picks_one else SCREENS, True)]:
        schema = describe_table(answer_tables.list_triplet_columns(study, single))
        yield path, about, schema, answer_tables.write_triplets(study, snapshot, single)
    answers = describe_table(answer_tables.list_answer_columns(study, is_public=True))
    yield "answers.csv", "Every answer as it was given.", answers, answer_tables.export_answers(study, is_public=True)
    people = describe_table(exports.list_annotator_columns(study, is_public=True), ("string", PROFILE))
    yield "annotators.csv", "Everyone who took part.", people, exports.export_annotators(study, is_public=True)
    items = describe_table(item_columns, ("string", "A label given by the researchers."))
    yield "items.csv", "The items.", items, exports.export_items(study)
    if not task.implied:
        return
    conditions, about = list(study.conditions.all()), "triplets.csv without ties, as item numbers"
    yield "triplets.npy", f"{about}.", None, answer_tables.write_triplet_array(snapshot, conditions)
    for condition in conditions if len(conditions) > 1 else []:
        content = answer_tables.write_triplet_array(snapshot, [condition])
        yield f"triplets-{_name_folder(condition)}.npy", f"{about}, for “{condition.name}” alone.", None, content


def _describe_features(study: Study) -> Resource:
    table = find_feature_table(study)
    origin = f"the uploaded table {table.source}" if table else f"the pretrained network {study.feature_model}"
    about = f"Each item's name, and its features from {origin}."
    return "features.csv", about, None, run_files.export_features(study)


def _name_folder(condition: Condition) -> str:
    return slugify(f"{condition.number} {condition.name}")


def _locate_result(run: Run) -> str:
    name = f"{run.method}-{run.pk}" if run.method == GROUPS.name else run.method
    return f"{_name_folder(run.condition)}/{name}" if run.condition and run.condition_name else name


def _list_results(run: Run) -> Iterator[Resource]:
    folder, about = f"results/{_locate_result(run)}", f"The result of {run.full_title}."
    for finding in (finding for part in list_run_parts(run) for finding in part.findings):
        yield f"{folder}/{finding.name}.csv", f"{finding.sentence} {finding.hint}".strip(), None, finding.table.write()
    if run.method not in METHODS:
        return
    report = report_on_fit(run)
    # By a table's name: the type and meaning of the columns that the codebook does not list.
    further_columns = {
        "dimensions": ("string", "One of the dimension's highest-scoring items."),
        "map": ("number", COORDINATE if report.is_spatial else SPARSE_COORDINATE),
        "preferences": ("number", "How much the annotator goes by this map."),
        "regions": None,
        "neighbours": None,
        "annotators": None,
    }
    tables = report.list_tables()
    for name, further in further_columns.items():
        if name in tables:
            yield f"{folder}/{name}.csv", about, describe_table(tables[name].header, further), tables[name].write()
    for name, meaning in SQUARE_TABLES.items():
        if name in tables:
            yield f"{folder}/{name}.csv", meaning, None, tables[name].write()


def _describe_settings(study: Study, runs: list[Run]) -> dict[str, Any]:
    names = dict(study.items.values_list("id", "name"))

    def name_items(kind: str) -> list[list[str]]:
        return [[names[pk] for pk in query.item_ids] for query in select_queries(study, kind).order_by("id")]

    return {
        "format_version": FORMAT_VERSION,
        "tercet_version": version("tercet"),
        "imported": study.is_imported,
        **read_settings(study, ["title"] if study.is_imported else PUBLISHED),
        **({} if study.is_imported else study.collection.presentation._asdict()),
        "task": study.task,
        **study.task_spec.sizes,
        "medium": study.medium,
        "conditions": describe_conditions(study),
        "shared_queries": name_items(Query.Kind.SHARED),
        "calibration": [
            dict(zip(study.procedure.known_fields, row, strict=True)) for row in name_items(Query.Kind.CALIBRATION)
        ],
        "consent_versions": list(study.consent_versions.order_by("number").values("number", *CONSENT_FIELDS)),
        "runs": [
            {
                name: getattr(run, name)
                for name in ("method", "parameters", "seed", "version", "data_hash", "uses_features")
            }
            | {
                "condition": run.condition and run.condition.name,
                "out_of_date": run.is_out_of_date,
                "command": _write_command(run),
                "held_out": report_on(run).publish().get("held_out") if run.has_result else None,
            }
            for run in runs
        ],
    }


def _write_command(run: Run) -> str | None:
    # The archive has only the study's present features.
    if run.method not in METHODS or run.has_other_features:
        return None
    settled = report_on_fit(run).result.parameters
    flags = [one.write_flag(getattr(settled, one.name)) for one in METHODS[run.method].settings if one.parameter]
    if run.uses_features:
        flags.append("--features features.csv")
    source = "single_answers.csv" if run.reads_single_answers else "triplets.csv"
    options = describe_reading(run.study.task_spec)
    if run.condition and run.condition_name:
        given = {"condition": run.condition.base_name, "session": run.condition.session_name}
        if run.study.base_conditions.count() == 1:
            del given["condition"]
        options = options.add(where={column: (value,) for column, value in given.items() if value})
    elif run.study.has_conditions:
        flags.append("--pool")
    words = [source, options.to_flags(), "--method", run.method, *flags, f"--seed {run.seed}"]
    return f"tercet fit {' '.join(filter(None, words))} --out repeated/{_locate_result(run)}"


def _describe_package(study: Study, resources: list[Resource]) -> dict[str, Any]:
    # Version 1 of the standard marks a table by `profile`. Version 2 does by `type`, which has no other value.
    table = {"profile": "tabular-data-resource", "type": "table", "encoding": "utf-8"}
    described = [
        {"name": path.replace("/", "-").replace(".", "-"), "path": path, "description": text}
        | (table | {"schema": schema} if schema else {})
        for path, text, schema, _ in resources
    ]
    return {
        "name": study.slug.lower(),
        "title": study.title,
        "description": NOTE,
        "resources": described,
    }


def _encode(value: dict[str, Any]) -> bytes:
    # PostgreSQL keeps no order of keys.
    return json.dumps(value, indent=2, sort_keys=True, ensure_ascii=False).encode()
