"""A study's data as files. Each is made piece by piece, in pages that hold neither memory nor a transaction."""

from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

import numpy as np
from django.db.models import Max, QuerySet

from crowd.analysis.flags import find_latest_check, list_annotators
from crowd.analysis.triplets import stream_triplets
from crowd.collection.screening import judge_annotator
from crowd.exchange.labels import list_label_columns
from crowd.formats.streams import write_npy
from crowd.models import Item, Study
from crowd.models.annotators import make_pseudonym
from crowd.studies.items import list_items
from tercet.files.archives import clean_path
from tercet.files.csv_writing import write_csv

PAGE_SIZE = 2_000
PEOPLE_PER_PAGE = 200
SIDES = {-1: "left", 0: "", 1: "right"}
ANSWER_COLUMNS = [
    *["trial", "annotator", "target", "left", "right", "slider", "kind", "excluded"],
    *["touched", "response_ms", "received_at", "correct_side", "simulated"],
]
IMPORTED_COLUMNS = ["closer", "farther", "confidence", "weight"]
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
ANNOTATOR_COLUMNS = [
    *["annotator", "status", "reason", "ending", "n_answers", "calibration_right", "calibration_wrong", "simulated"],
    *["attention_right", "attention_wrong", "consent_version", "consented_at"],
    *MEASURES,
]


def list_triplet_columns(study: Study, single: bool) -> list[str]:
    columns = ["target", "closer", "farther", "confidence", "annotator" if single else "n_answers"]
    return columns + ["weight"] * study.has_weights + ["sampler"] * study.is_adaptive


def list_answer_columns(study: Study) -> list[str]:
    return ANSWER_COLUMNS + IMPORTED_COLUMNS * study.is_imported + ["sampler"]


def list_item_columns(items: list[Item]) -> list[str]:
    # A label may share its title with a column of ours.
    return ["index", "item", "image", *(f"label_{column}" for column in list_label_columns(items))]


def export_triplets(study: Study, single: bool = False) -> Iterator[bytes]:
    names = _name_items(study)

    def list_rows() -> Iterator[list[object]]:
        numbers = dict(study.annotators.values_list("id", "number")) if single else {}
        for part in stream_triplets(study, single=single):
            columns: list[Any] = [part.items[part.rows], part.confidence, part.annotators if single else part.n_answers]
            columns += [part.weights] * study.has_weights
            if part.is_random is not None:
                columns.append(np.where(part.is_random, "random", "adaptive"))
            for row, confidence, source, *more in zip(*(column.tolist() for column in columns), strict=True):
                yield [*map(names.get, row), confidence, make_pseudonym(numbers[source]) if single else source, *more]

    return write_csv(list_triplet_columns(study, single), list_rows(), names=names.values())


def export_single_answers(study: Study) -> Iterator[bytes]:
    return export_triplets(study, single=True)


def export_triplet_array(study: Study) -> Iterator[bytes]:
    """Without ties or confidence, since cblearn would read a fourth column as a count of votes."""
    return write_npy(part.rows[part.is_decided] for part in stream_triplets(study))


def export_answers(study: Study) -> Iterator[bytes]:
    names = _name_items(study)
    list_rows = _list_imported_rows if study.is_imported else _list_answer_rows
    return write_csv(list_answer_columns(study), list_rows(study, names), names=names.values())


def export_annotators(study: Study) -> Iterator[bytes]:
    check = find_latest_check(study)

    def list_rows() -> Iterator[list[object]]:
        for page in _read_pages(study.annotators.values_list("id"), PEOPLE_PER_PAGE):
            for person in list_annotators(study, check).filter(id__range=(page[0][0], page[-1][0])):
                diagnosis = next(iter(vars(person)["checked"]), None)
                yield [
                    *[person.pseudonym, person.status, judge_annotator(study, person)[1], person.ending],
                    *[
                        person.n_ordinary_answers,
                        person.calibration_right,
                        person.calibration_wrong,
                        person.is_simulated,
                    ],
                    *[person.attention_right, person.attention_wrong, person.consent_version],
                    person.consent_version and person.consented_at.isoformat(timespec="seconds"),
                    *(getattr(diagnosis, name, None) for name in MEASURES),
                ]

    return write_csv(ANNOTATOR_COLUMNS, list_rows(), names=[])


def export_items(study: Study) -> Iterator[bytes]:
    items = list_items(study)
    columns = list_label_columns(items)
    rows = [
        [index, item.name, path, *(item.labels.get(column, "") for column in columns)]
        for index, (item, path) in enumerate(zip(items, name_image_files(items), strict=True))
    ]
    return write_csv(list_item_columns(items), rows, names=[*columns, *(str(cell) for row in rows for cell in row)])


def name_image_files(items: list[Item]) -> list[str]:
    """Each image's path in the archive: its name, with the stored file's extension added if that differs."""
    paths: list[str] = []
    taken = set()
    for index, item in enumerate(items):
        extension, path = PurePosixPath(item.image.name or "").suffix, f"images/{clean_path(item.name)}"
        path += "" if path.lower().endswith(extension) else extension
        # Some systems ignore letter case when they unpack.
        path = path.replace("/", f"/{index}/", 1) if path.casefold() in taken else path
        taken.add(path.casefold())
        paths.append(path if item.image else "")
    return paths


def _name_items(study: Study) -> dict[int, str]:
    return dict(study.items.values_list("id", "name"))


def _read_pages(rows: QuerySet[Any, Any], size: int = PAGE_SIZE) -> Iterator[list[Any]]:
    """`rows` has the id first. Rows that arrive after this call are left out."""
    newest = rows.aggregate(newest=Max("id"))["newest"] or 0

    def read() -> Iterator[list[Any]]:
        position = 0
        while page := list(rows.filter(id__gt=position, id__lte=newest).order_by("id")[:size]):
            position = page[-1][0]
            yield page

    return read()


def _describe_people(study: Study) -> dict[int, tuple[str, bool, bool]]:
    """Each annotator's pseudonym, and whether they are excluded and simulated, fixed for the whole download."""
    people = study.annotators.values_list("id", "number", "status", "is_simulated").iterator()
    return {key: (make_pseudonym(number), status != "kept", simulated) for key, number, status, simulated in people}


def _list_answer_rows(study: Study, names: dict[int, str]) -> Iterator[list[object]]:
    pages = _read_pages(
        study.answers.values_list(
            *["id", "trial", "trial__annotator", "trial__query__target", "trial__left", "trial__right"],
            *["trial__kind", "trial__correct_side", "slider", "touched", "response_ms", "received_at"],
            *["trial__query__kind", "trial__query__sampler"],
        )
    )
    designed = {"calibration": "", "ordinary": "random" if study.design == Study.Design.BALANCED else study.design}
    people = _describe_people(study)
    for page in pages:
        for _, trial, person, target, left, right, kind, side, slider, touched, response_ms, received, *query in page:
            pseudonym, excluded, simulated = people[person]
            query_kind, sampler = query
            yield [
                *[trial, pseudonym, names[target], names[left], names[right], slider, kind, excluded],
                *[touched, response_ms, received.isoformat(timespec="milliseconds"), SIDES[side], simulated],
                sampler or designed[query_kind],
            ]


def _list_imported_rows(study: Study, names: dict[int, str]) -> Iterator[list[object]]:
    people = _describe_people(study)
    for page in _read_pages(study.imported_answers.values_list("id", "annotator", "target", *IMPORTED_COLUMNS)):
        for _, person, target, closer, farther, confidence, weight in page:
            pseudonym, excluded, _ = people[person]
            yield [
                *[None, pseudonym, names[target], None, None, None, "imported", excluded, *[None] * 5],
                *[names[closer], names[farther], confidence, weight, None],
            ]
