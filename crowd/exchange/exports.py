"""A study's annotators and items as tables, made piece by piece. `answer_tables` has its answers."""

import json
from collections.abc import Iterator
from pathlib import PurePosixPath

from crowd.analysis.flags import find_latest_check, list_annotators, read_diagnoses
from crowd.analysis.sources import read_question_kinds
from crowd.analysis.triplets import find_newest, read_pages
from crowd.collection.blocks import name_blocks
from crowd.collection.screening import judge_annotator
from crowd.models import Item, Run, Study
from crowd.studies.items import list_items, list_label_columns
from crowd.studies.questionnaire import read_profiles
from tercet.analyses.groups import GROUPS
from tercet.files.archives import clean_path
from tercet.files.csv_writing import write_csv

PEOPLE_PER_PAGE = 200
MEASURES = [
    "agreement",
    "median_ms",
    "left_share",
    "end_share",
    "centre_share",
    "untouched_share",
    "repeat_agreement",
    "flags",
    "reliability",
    "boldness",
]
CHECKS = ["calibration_right", "calibration_wrong", "attention_right", "attention_wrong"]
ANNOTATOR_COLUMNS = [
    *[
        "annotator",
        "session",
        "condition",
        "order",
        "simulated",
        "consent_version",
        "consented_at",
        "status",
        "reason",
        "ending",
    ],
    "n_answers",
    *CHECKS,
    *MEASURES,
]
# These are written as `Annotator` stores them.
STORED = ["consent_version", "status", "ending", *CHECKS]


def list_annotator_columns(study: Study, is_public: bool = False) -> list[str]:
    # A clock time could be matched to a panel's records of who took part when.
    is_wanted = {
        "consented_at": not is_public,
        "condition": study.assigns_conditions,
        "session": study.has_sessions,
        "order": study.n_blocks > 1,
    }
    columns = [name for name in ANNOTATOR_COLUMNS if is_wanted.get(name, True)]
    return columns + list(list_profile_columns(study, is_public))


def list_profile_columns(study: Study, is_public: bool) -> dict[str, str]:
    """From each heading to the name in the profiles. The prefixes keep them apart from our own columns.

    What may identify someone is published only by the researcher's choice: to include free text, or to compare groups.
    """
    kinds = read_question_kinds(study)
    asked = [name for name in kinds if kinds[name] != "text" or not is_public or study.collection.publishes_free_text]
    compared = {run.parameters["by"] for run in study.runs.filter(method=GROUPS.name, status=Run.Status.DONE)}
    imported = [name for name in study.imported_columns if name in compared or not is_public]
    return {f"question_{name}": name for name in asked} | {f"imported_{name}": name for name in imported}


def list_item_columns(study: Study, items: list[Item]) -> list[str]:
    # A label may share its title with a column of ours.
    return ["index", "item", study.medium, *(f"label_{column}" for column in list_label_columns(items))]


def export_annotators(study: Study, is_public: bool = False) -> Iterator[bytes]:
    diagnoses, people = read_diagnoses(find_latest_check(study)), study.annotators.values_list("id")
    columns, own = list_annotator_columns(study, is_public), list_profile_columns(study, is_public)
    profiles = read_profiles(study, own.values())
    conditions = {condition.pk: condition.base_name for condition in study.conditions.all()}
    numeric = {name for name, kind in read_question_kinds(study).items() if kind == "number"}

    def list_rows() -> Iterator[list[object]]:
        for page in read_pages(people, find_newest(people), PEOPLE_PER_PAGE):
            for person in list_annotators(study).filter(id__range=(page[0][0], page[-1][0])).order_by("id"):
                diagnosis = diagnoses.get(person.pk)
                consented_at = person.consent_version and person.consented_at.isoformat(timespec="seconds")
                cells: dict[str, object] = {
                    "annotator": person.pseudonym,
                    "condition": conditions.get(person.condition_id or 0),
                    "session": person.session_name,
                    "order": "; ".join(name_blocks(person)),
                    "simulated": person.is_simulated,
                    "consented_at": consented_at,
                    "reason": judge_annotator(study, person)[1],
                    "n_answers": person.n_ordinary_answers,
                }
                cells |= {name: getattr(person, name) for name in STORED}
                cells |= {name: getattr(diagnosis, name, None) for name in MEASURES}
                for heading, name in own.items():
                    cells[heading] = _convert(profiles[name].get(person.pk), name in numeric)
                yield [cells[name] for name in columns]

    sessions = study.conditions.values_list("session_name", flat=True)
    texts = [text for values in profiles.values() for text in values.values()]
    return write_csv(columns, list_rows(), names=[*conditions.values(), *sessions, *own.values(), *texts])


def _convert(text: str | None, is_number: bool) -> object:
    """As text, a negative number would be guarded like a formula."""
    return json.loads(text) if text and is_number else text


def export_items(study: Study) -> Iterator[bytes]:
    items = list_items(study)
    columns = list_label_columns(items)
    rows = [
        [index, item.name, path or item.text, *(item.labels.get(column, "") for column in columns)]
        for index, (item, path) in enumerate(zip(items, name_item_files(study, items), strict=True))
    ]
    return write_csv(
        list_item_columns(study, items), rows, names=[*columns, *(str(cell) for row in rows for cell in row)]
    )


def name_item_files(study: Study, items: list[Item]) -> list[str]:
    """Each file's path in the archive: its name, with the stored file's extension added if that differs."""
    paths: list[str] = []
    taken = set()
    for index, item in enumerate(items):
        extension, path = (
            PurePosixPath(item.image.name or "").suffix,
            f"{study.medium_spec.noun}s/{clean_path(item.name)}",
        )
        path += "" if path.lower().endswith(extension) else extension
        # Some systems ignore letter case when they unpack.
        path = path.replace("/", f"/{index}/", 1) if path.casefold() in taken else path
        taken.add(path.casefold())
        paths.append(path if item.image else "")
    return paths
