"""A copy made before an upgrade loses what is erased on the site, and nothing else."""

import json
import sqlite3
from contextlib import closing
from datetime import datetime
from zipfile import ZipFile

import pytest
from django.db import connection

from crowd import tasks
from crowd.models import Erasure, Study
from crowd.studies import erasure
from crowd.studies.upgrade_copies import Erased, erase_from_copy
from tests.people import Volunteer, make_answer, route
from tests.upgrades.record import RECORDINGS

on_sqlite = pytest.mark.skipif(connection.vendor != "sqlite", reason="Only a SQLite database is copied")
RESPONSE_MS = 0x2B5C7D


def select(path, statement):
    with closing(sqlite3.connect(path)) as copy:
        return copy.execute(statement).fetchall()


def list_ids(path):
    return [name for (name,) in select(path, "SELECT external_id FROM crowd_annotator ORDER BY id")]


@pytest.fixture
def people(researcher, transactional_db):
    """Two in one study, and one in another."""
    study, other = researcher.launch(trials_per_annotator=8), researcher.launch(title="Other")
    leaver = Volunteer(study, external_id="LEAVER")
    leaver.send(make_answer(leaver.trials[0]) | {"response_ms": RESPONSE_MS})
    return leaver, Volunteer(study, external_id="STAYER").finish(), Volunteer(other, external_id="OTHER")


@pytest.fixture
def study(people):
    return Study.objects.get(title="Guitars")


@pytest.fixture
def copy(people, tmp_path):
    path = tmp_path / "backups" / "before-upgrade-20300101-000000.sqlite3"
    path.parent.mkdir()
    connection.cursor().execute("VACUUM INTO %s", [str(path)])
    return path


@on_sqlite
def test_a_withdrawal_leaves_the_copy_like_the_site(people, copy):
    assert RESPONSE_MS.to_bytes(3) in copy.read_bytes()
    people[0].withdraw()
    assert RESPONSE_MS.to_bytes(3) not in copy.read_bytes()
    standing = "status, ending, withdrawn_at, n_answers, n_withdrawn_answers, holds_until, external_id"
    for statement in [
        *(f"SELECT * FROM crowd_{table}" for table in ("answer", "trial", "query")),
        f"SELECT {standing} FROM crowd_annotator",
    ]:
        assert select(copy, statement) == select(connection.settings_dict["NAME"], statement) != []


@on_sqlite
@pytest.mark.parametrize(
    ("method", "tail", "ids", "n_answers"), [("post", "erase-ids/", ["", "", "OTHER"], 9), ("delete", "", ["OTHER"], 0)]
)
def test_erased_ids_and_deleted_studies_leave_the_copy(researcher, study, copy, method, tail, ids, n_answers):
    researcher.post(route(study, "close/"))
    getattr(researcher, method)(route(study, f"{tail}?confirm={study.slug}"))
    assert (list_ids(copy), len(select(copy, "SELECT id FROM crowd_answer"))) == (ids, n_answers)
    assert b"STAYER" not in copy.read_bytes()
    assert (select(copy, "PRAGMA foreign_key_check"), list(copy.parent.iterdir())) == ([], [copy])


@on_sqlite
def test_the_copy_keeps_what_the_site_has_merely_lost(people, study, copy):
    study.answers.delete()
    study.annotators.update(external_id="")
    people[2].withdraw()
    assert (list_ids(copy), len(select(copy, "SELECT id FROM crowd_answer"))) == (["LEAVER", "STAYER", "OTHER"], 9)


@on_sqlite
@pytest.mark.parametrize("obstacle", ["reader", "size"])
def test_a_busy_or_large_copy_is_left_to_the_supervisor(people, copy, monkeypatch, obstacle):
    with closing(sqlite3.connect(copy, isolation_level=None)) as reader:
        if obstacle == "reader":
            reader.executescript("BEGIN; SELECT count(*) FROM crowd_answer")
        else:
            monkeypatch.setattr(erasure, "QUICK_VACUUM_BYTES", 0)
        assert people[0].withdraw().status_code == 204
    assert RESPONSE_MS.to_bytes(3) in copy.read_bytes()
    tasks.reconcile()
    assert RESPONSE_MS.to_bytes(3) not in copy.read_bytes()


@on_sqlite
def test_a_damaged_copy_is_named_and_holds_up_no_other(people, copy, caplog):
    (damaged := copy.with_name("before-upgrade-20200101-000000.sqlite3")).write_text("not a database")
    people[0].withdraw()
    assert (RESPONSE_MS.to_bytes(3) in copy.read_bytes(), Erasure.objects.count()) == (False, 0)
    assert f"{damaged} is damaged" in caplog.text


@pytest.mark.parametrize("recording", sorted(RECORDINGS.glob("*.zip")), ids=lambda path: path.stem)
def test_the_tables_of_every_release_can_be_erased_from(recording, tmp_path):
    def count(rows):
        return select(copy, f"SELECT count(*) FROM crowd_{rows}")[0][0]

    with ZipFile(recording) as archive:
        copy = archive.extract("data/tercet.sqlite3", tmp_path)
    ((key, created_at),) = select(copy, "SELECT id, created_at FROM crowd_study WHERE slug = 'cats'")
    ((n_own,),) = select(copy, f"SELECT n_answers FROM crowd_annotator WHERE study_id = {key} AND number = 1")
    study, now = (key, datetime.fromisoformat(created_at)), datetime.max
    n_answers, n_studies = count("answer"), count("study")

    namesake = (key, now)
    erase_from_copy(copy, Erased([namesake], [(namesake, now)], [(namesake, 1, 1, now)]))
    assert (count("answer"), list_ids(copy)[0]) == (n_answers, "P0")
    erase_from_copy(copy, Erased([], [(study, now)], [(study, 1, 1, now)]))
    assert (n_answers - count("answer"), list_ids(copy)[:5]) == (n_own, [""] * 5)
    summaries = [json.loads(text) for (text,) in select(copy, f"SELECT summary FROM crowd_run WHERE study_id = {key}")]
    assert summaries
    assert not any("preferences" in summary or "annotators" in summary for summary in summaries)
    erase_from_copy(copy, Erased([study], [], []))
    assert (count("study"), select(copy, "PRAGMA foreign_key_check")) == (n_studies - 1, [])
