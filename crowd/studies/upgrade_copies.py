"""The copies of a SQLite database that were made before upgrades.

A copy is there in case the upgrade lost something. So it loses only what the site has a record of erasing, and never
what the site merely lacks. Its tables may be those of any release, so the models cannot read them.
"""

import logging
import sqlite3
from collections.abc import Collection
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from django.conf import settings

from crowd.models.annotators import COUNTS

logger = logging.getLogger(__name__)

# A study's id and creation time. After a restore, the id alone may belong to another study.
StudyKey = tuple[int, datetime]


@dataclass(frozen=True)
class Erased:
    deleted_studies: Collection[StudyKey]
    # Each study whose ids were erased, and when.
    id_erasures: Collection[tuple[StudyKey, datetime]]
    # Each withdrawn annotator's study, number and session, and when they withdrew.
    withdrawals: Collection[tuple[StudyKey, int, int, datetime]]


def locate_copies() -> Path:
    return Path(settings.DATA_DIR, "backups")


def list_copies() -> list[Path]:
    return sorted(locate_copies().glob("before-upgrade-*.sqlite3"))


def erase_from_copy(path: Path, erased: Erased) -> None:
    """Raises `sqlite3.OperationalError` if it is worth trying again, as when the disk is full."""
    try:
        with closing(sqlite3.connect(path, timeout=0, isolation_level=None)) as copy:
            copy.executescript("PRAGMA secure_delete = ON; BEGIN")
            _erase(copy, erased)
            if copy.total_changes:
                # It marks the rewriting as due, in case this process dies first.
                copy.execute("PRAGMA user_version = 1")
            copy.execute("COMMIT")
            if copy.execute("PRAGMA user_version").fetchone()[0]:
                copy.executescript("VACUUM; PRAGMA user_version = 0")
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR):
            raise
        logger.warning("%s is damaged (%s), so nothing can be erased from it. Delete it.", path, error)


def _erase(copy: sqlite3.Connection, erased: Erased) -> None:
    studies = set(copy.execute("SELECT id, created_at FROM crowd_study"))

    def is_in_copy(study: StudyKey) -> bool:
        return (study[0], _spell(study[1])) in studies

    for study_id, _ in filter(is_in_copy, erased.deleted_studies):
        copy.execute("UPDATE crowd_study SET pilot_of_id = NULL WHERE pilot_of_id = ?", [study_id])
        _delete(copy, "crowd_study", f"id = {study_id:d}")
    for study, moment in erased.id_erasures:
        if is_in_copy(study):
            # Earlier releases let a study reopen and collect more ids.
            people = "study_id = ? AND consented_at <= ? AND external_id != ''"
            copy.execute(f"UPDATE crowd_annotator SET external_id = '' WHERE {people}", [study[0], _spell(moment)])
            if _list_columns(copy, "crowd_prolificreport"):
                own = f"recruitment_id IN (SELECT id FROM crowd_recruitment WHERE study_id = {study[0]:d})"
                _delete(copy, "crowd_prolificreport", own)
    for study, number, session, moment in erased.withdrawals:
        if is_in_copy(study):
            _withdraw(copy, study[0], number, session, moment)


def _withdraw(copy: sqlite3.Connection, study_id: int, number: int, session: int, moment: datetime) -> None:
    """Leave the person as a withdrawal on the site does, so that the copy can still be put to use."""
    stored_session = "session" if "session" in _list_columns(copy, "crowd_annotator") else "1"
    found = copy.execute(
        "SELECT id, status != 'excluded', holds_until IS NOT NULL FROM crowd_annotator "
        f"WHERE study_id = ? AND number = ? AND {stored_session} = ? AND withdrawn_at IS NULL",
        [study_id, number, session],
    ).fetchone()
    if not found:
        return
    annotator_id, takes_places, has_holds = found
    if takes_places:
        _free_places(copy, annotator_id, has_holds)
    _delete_dependants(copy, "crowd_annotator", f"id = {annotator_id:d}")
    # These results have a row for each person, and can be fitted again. Before results had types, two keys told.
    is_personal = " OR ".join(
        f"json_extract(summary, '$.{key}') IS NOT NULL" for key in ("annotators", "preferences", "personal")
    )
    _delete(copy, "crowd_run", f"study_id = {study_id:d} AND ({is_personal})")
    zeros = ", ".join(f"{name} = 0" for name in COUNTS if name in _list_columns(copy, "crowd_annotator"))
    copy.execute(
        f"UPDATE crowd_annotator SET n_withdrawn_answers = n_answers, {zeros}, has_understood = 0, override = '', "
        "status = 'excluded', holds_until = NULL, withdrawn_at = :moment, ended_at = coalesce(ended_at, :moment), "
        "ending = coalesce(nullif(ending, ''), 'stopped') WHERE id = :id",
        {"moment": _spell(moment), "id": annotator_id},
    )
    copy.execute("UPDATE crowd_study SET revision = revision + 1 WHERE id = ?", [study_id])


def _free_places(copy: sqlite3.Connection, annotator_id: int, has_holds: bool) -> None:
    # Before migration 0004, a trial stayed after its answer and said whether it took a place.
    if "takes_place" in _list_columns(copy, "crowd_trial"):
        conditions = {"crowd_trial": "takes_place"}
    else:
        conditions = {"crowd_answer": "kind = 'ordinary'", "crowd_trial": f"kind = 'ordinary' AND {has_holds:d}"}
    for table, condition in conditions.items():
        queries = f"SELECT query_id FROM {table} WHERE annotator_id = ? AND {condition}"
        copy.execute(f"UPDATE crowd_query SET places_taken = places_taken - 1 WHERE id IN ({queries})", [annotator_id])


def _delete(copy: sqlite3.Connection, table: str, condition: str) -> None:
    _delete_dependants(copy, table, condition)
    copy.execute(f"DELETE FROM {table} WHERE {condition}")


def _delete_dependants(copy: sqlite3.Connection, table: str, condition: str) -> None:
    references = copy.execute(
        'SELECT child.name, link."from" FROM sqlite_master AS child, pragma_foreign_key_list(child.name) AS link '
        "WHERE child.type = 'table' AND link.\"table\" = :parent AND child.name != :parent",
        {"parent": table},
    )
    for child, column in references.fetchall():
        _delete(copy, child, f"{column} IN (SELECT id FROM {table} WHERE {condition})")


def _list_columns(copy: sqlite3.Connection, table: str) -> list[str]:
    return [name for (name,) in copy.execute("SELECT name FROM pragma_table_info(?)", [table])]


def _spell(moment: datetime) -> str:
    """As Django stores a time in UTC."""
    return str(moment.replace(tzinfo=None))
