"""A study's answers as files. Each is made piece by piece, in pages that hold neither memory nor a transaction."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from itertools import chain
from typing import Any

import numpy as np

from crowd.analysis.sources import knows_sessions
from crowd.analysis.triplets import Snapshot, find_newest, list_columns, read_pages
from crowd.errors import WrongState
from crowd.formats.streams import write_npy
from crowd.models import Condition, Query, Study
from crowd.models.annotators import make_pseudonym
from crowd.models.answers import Kind, unpack_answers
from crowd.models.packing import unpack_integers
from crowd.studies.query_lists import select_shared_list
from tercet.answers import Answers
from tercet.designs import OWN_LIST
from tercet.files.csv_writing import write_csv
from tercet.reading.own_tables import TRIPLET

PAGE_SIZE = 2_000
STORED = ("id", "annotator", "items", "response", "plays", "correct")
# These are written as they are stored.
PLAIN = ("trial", "kind", "weight", "touched", "response_ms", "received_at", "shown_ms")


def list_triplet_columns(study: Study, single: bool) -> list[str]:
    """Single answers that put pairs in order keep their task's own columns."""
    task = study.task_spec
    is_combined = bool(task.combination) and not single
    optional = {
        "weight": study.has_weights,
        "sampler": study.has_adaptive_queries,
        "triplet": task.picks_one and len(task.implied) > 1,
        "screen": not (task.picks_one or single),
    } | _mark_divisions(study, is_combined=is_combined)
    if single and not task.picks_one:
        own = task.imported_columns if study.is_imported else task.answer_columns
        return ["trial", "annotator", *own, *filter(optional.get, optional)]
    return [*TRIPLET, "confidence", "n_answers" if is_combined else "annotator", *filter(optional.get, optional)]


def _mark_divisions(study: Study, *, is_combined: bool = False) -> dict[str, bool]:
    """Whether each of the columns that say where an answer belongs is needed."""
    # An import's answers are combined over its sessions.
    has_sessions = study.has_sessions if is_combined else knows_sessions(study)
    return {"condition": study.base_conditions.count() > 1, "session": has_sessions}


def _tabulate_division(condition: Condition, n_rows: int) -> dict[str, Any]:
    return {"condition": [condition.base_name] * n_rows, "session": [condition.session_name] * n_rows}


def _list_names(study: Study, items: dict[int, str], conditions: Sequence[Condition]) -> list[str]:
    divisions = [name for one in conditions for name in (one.base_name, one.session_name)]
    return [*items.values(), *divisions, *study.imported_sessions]


def list_answer_columns(study: Study, is_public: bool = False) -> list[str]:
    """Who answered, what, and then how."""
    task, columns = study.task_spec, ["trial", "annotator"]
    columns += [name for name, is_needed in _mark_divisions(study).items() if is_needed]
    if study.is_imported:
        columns += [*task.imported_columns, "weight"]
    else:
        columns += task.answer_columns
    columns += ["kind", "correct_side", "sampler", "excluded", "simulated", "touched", "response_ms"]
    if not study.is_imported and study.collection.presentation.is_timed:
        columns.append("shown_ms")
    # A clock time could be matched to a panel's records of who took part when.
    return [*columns, *_title_plays(study), "seconds_since_consent" if is_public else "received_at"]


def _title_plays(study: Study) -> list[str]:
    if study.is_imported or not study.medium_spec.plays:
        return []
    return [f"{column}_plays" for column in study.task_spec.shown_columns]


def require_triplets(study: Study) -> Study:
    if not study.task_spec.implied:
        raise WrongState(
            f"This study's {study.task_spec.noun}s are no triplets. single_answers.csv has the usable ones."
        )
    return study


def export_triplets(study: Study, single: bool = False) -> Iterator[bytes]:
    with closing(Snapshot(study)) as snapshot:
        yield from write_triplets(study, snapshot, single)


def export_triplet_array(study: Study) -> Iterator[bytes]:
    with closing(Snapshot(study)) as snapshot:
        yield from write_triplet_array(snapshot, list(study.conditions.all()))


def write_triplets(study: Study, snapshot: Snapshot, single: bool) -> Iterator[bytes]:
    names, columns, conditions = _name_items(study), list_triplet_columns(study, single), list(study.conditions.all())
    tabulate = _tabulate_screens if "trial" in columns else _tabulate_triplets

    def list_rows() -> Iterator[Iterable[Sequence[object]]]:
        people, n_before = (
            {pk: make_pseudonym(number) for pk, number in study.annotators.values_list("id", "number")},
            0,
        )
        for condition in conditions:
            for part in snapshot.stream(condition, single=single):
                cells, answers = tabulate(part, names)
                cells |= _tabulate_division(condition, len(answers))
                cells |= _tabulate_details(part, answers, people, n_before)
                n_before += len(part)
                yield zip(*(cells.get(name, [None] * len(answers)) for name in columns), strict=True)

    return write_csv(columns, chain.from_iterable(list_rows()), names=_list_names(study, names, conditions))


def write_triplet_array(snapshot: Snapshot, conditions: Sequence[Condition]) -> Iterator[bytes]:
    """Without ties or confidence, since cblearn would read a fourth column as a count of votes."""
    parts = (part for condition in conditions for part in snapshot.stream(condition, single=False))
    return write_npy(part.task.to_triplets(part.rows[part.is_decided]) for part in parts)


def export_answers(study: Study, is_public: bool = False) -> Iterator[bytes]:
    """By condition, and then in the order of arrival. What arrives during the download is left out."""
    names, conditions = _name_items(study), list(study.conditions.all())
    columns = list_answer_columns(study, is_public)

    def list_rows() -> Iterator[Iterable[Sequence[object]]]:
        newest = [find_newest(condition.answers.all()) for condition in conditions]
        tabulate = _prepare_answer_cells(study, names, is_public)
        fields = [*STORED, *PLAIN, "is_adaptive", "imported_session"]
        if study.has_adaptive_queries:
            fields.append("query__sampler")
        for condition, last in zip(conditions, newest, strict=True):
            for page in read_pages(condition.answers.values_list(*fields), last, PAGE_SIZE):
                cells = tabulate(dict(zip(fields, list_columns(page), strict=True)))
                empty = [None] * len(cells["trial"])
                cells = _tabulate_division(condition, len(empty)) | cells
                yield zip(*(cells.get(name, empty) for name in columns), strict=True)

    return write_csv(columns, chain.from_iterable(list_rows()), names=_list_names(study, names, conditions))


def _tabulate_triplets(part: Answers, names: dict[int, str]) -> tuple[dict[str, list[Any]], np.ndarray]:
    """Return the columns of the items, and the position of each line's answer."""
    task = part.task
    by_role = part.items[task.to_triplets(part.rows)].T.tolist()
    cells: dict[str, list[Any]] = {role: list(map(names.get, ids)) for role, ids in zip(TRIPLET, by_role, strict=True)}
    cells["triplet"] = list(range(1, len(task.implied) + 1)) * len(part)
    return cells, task.repeat_for_triplets(np.arange(len(part)))


def _tabulate_screens(part: Answers, names: dict[int, str]) -> tuple[dict[str, list[Any]], np.ndarray]:
    """As `_tabulate_triplets`, in the task's own columns."""
    spelt = np.array([names[pk] for pk in part.items.tolist()], dtype=object)
    cells = {name: column.tolist() for name, column in part.task.tabulate(spelt[part.rows], None, part.values).items()}
    n_lines = None if part.values is None else part.task.count_lines(part.values)
    return cells, np.arange(len(part)).repeat(1 if n_lines is None else n_lines)


def _tabulate_details(
    part: Answers, answers: np.ndarray, people: dict[int, str], n_before: int
) -> dict[str, list[Any]]:
    columns = {"confidence": part.confidence, "n_answers": part.n_answers, "weight": part.weights}
    if part.is_random is not None:
        columns["sampler"] = np.where(part.is_random, "random", "adaptive")
    cells = {name: values[answers].tolist() for name, values in columns.items() if values is not None}
    if part.sessions is not None:
        cells["session"] = [part.session_names[at] for at in part.sessions[answers].tolist()]
    if part.annotators is not None:
        cells["annotator"] = list(map(people.get, part.annotators[answers].tolist()))
    return cells | dict.fromkeys(("trial", "screen"), (answers + n_before + 1).tolist())


def _prepare_answer_cells(
    study: Study, names: dict[int, str], is_public: bool
) -> Callable[[dict[str, Any]], dict[str, Any]]:
    """Return a function from a page's stored columns to those of answers.csv. People are described as of now."""
    task, people = study.task_spec, list(study.annotators.values_list("id", "number", "status", "is_simulated"))
    by_person: dict[str, dict[int, Any]] = {
        "annotator": {pk: make_pseudonym(number) for pk, number, _, _ in people},
        "excluded": {pk: status != "kept" for pk, _, status, _ in people},
        "simulated": {pk: None if study.is_imported else simulated for pk, _, _, simulated in people},
    }
    samplers = {} if study.is_imported else _name_samplers(study)
    item_ids = np.array(sorted(names), dtype=np.int64)
    item_names = np.array([names[pk] for pk in sorted(names)], dtype=object)
    consented_at = dict(study.annotators.values_list("id", "consented_at")) if is_public else {}

    def tabulate_times(stored: dict[str, Any]) -> dict[str, Any]:
        if not is_public:
            return {"received_at": [moment.isoformat(timespec="milliseconds") for moment in stored["received_at"]]}
        arrivals = zip(stored["annotator"], stored["received_at"], strict=True)
        seconds = [(moment - consented_at[annotator]).total_seconds() for annotator, moment in arrivals]
        return {"seconds_since_consent": np.round(seconds, 1).tolist()}

    def tabulate(stored: dict[str, Any]) -> dict[str, Any]:
        ids, numbers = unpack_answers(task, stored["items"], stored["response"])
        shown = item_names[np.searchsorted(item_ids, ids)]
        if (n_lines := task.count_lines(numbers)) is not None:
            # The lines of one answer are known by its trial.
            stored["trial"] = stored["id"] if study.is_imported else stored["trial"]
            stored = {name: np.fromiter(one, object).repeat(n_lines).tolist() for name, one in stored.items()}
        cells = {name: stored[name] for name in PLAIN}
        cells |= {name: map(values.get, stored["annotator"]) for name, values in by_person.items()}
        if study.imported_sessions:
            cells["session"] = [study.imported_sessions[at] for at in stored["imported_session"]]
        if study.is_imported:
            cells["sampler"] = map({True: "adaptive", False: "random"}.get, stored["is_adaptive"])
            return cells | _tabulate_imported(study, shown, numbers) | {"kind": ["imported"] * len(cells["kind"])}
        if titles := _title_plays(study):
            unknown = [None] * task.n_items
            plays = [unknown if packed is None else unpack_integers(packed) for packed in stored["plays"]]
            cells |= dict(zip(titles, zip(*plays, strict=True), strict=True))
        checks = zip(stored["kind"], stored["correct"], strict=True)
        return cells | {
            **{name: column.tolist() for name, column in task.spell(shown, numbers).items()},
            **tabulate_times(stored),
            "correct_side": [
                None if correct is None else task.spell_correct(kind, correct) for kind, correct in checks
            ],
            "sampler": stored.get("query__sampler") or map(samplers.get, stored["kind"]),
        }

    return tabulate


def _name_samplers(study: Study) -> dict[str, str]:
    """By the kind of answer, for queries that do not name their own."""
    return dict.fromkeys(Kind.values, study.collection.design_spec.sampler) | {
        Kind.CALIBRATION.value: "",
        Kind.SHARED.value: OWN_LIST.sampler if select_shared_list(study).exists() else Query.Sampler.RANDOM,
    }


def _tabulate_imported(study: Study, shown: np.ndarray, numbers: np.ndarray) -> dict[str, list[object]]:
    task = study.task_spec
    if not task.picks_one:
        return {name: column.tolist() for name, column in task.spell(shown, numbers).items()}
    order, confidence = task.interpret(np.tile(np.arange(task.n_items), (len(shown), 1)), numbers)
    # Without positions, the stored order gives the answer, and must not pass for the sides.
    places = order.argsort(axis=1) if study.has_positions else np.full(order.shape, -1)
    columns = task.tabulate(np.take_along_axis(shown, order, axis=1), places)
    columns["confidence"] = np.where(np.isnan(confidence), np.array(None), confidence)
    as_shown = dict(zip(task.shown_columns, shown.T, strict=True))
    return {name: column.tolist() for name, column in (as_shown | columns).items()}


def _name_items(study: Study) -> dict[int, str]:
    return dict(study.items.values_list("id", "name"))
