"""What earlier commits stored must open whole. The answers in the recordings are simulated."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.files import parse_csv
from tests.requirements import ROOT
from tests.system.installation import STUDY_FILES, download_all
from tests.system.server import assert_one_line, finish_run, start_run
from tests.upgrades.record import RECORDINGS

RECORDED = sorted(RECORDINGS.glob("*.zip"))
RELEASED = [RECORDINGS / "0002_adaptive_studies.zip", RECORDINGS / "0007_media_and_presentation.zip"]


def with_each(recordings):
    return pytest.mark.parametrize("recording", recordings, ids=lambda path: path.stem)


def assert_keeps_columns(path, new, ignored=()):
    """Columns are found by name. Later releases may add some, and change their order."""
    if path.suffix != ".csv":
        assert new == path.read_bytes(), path
        return
    for before, after in zip(parse_csv(path.read_bytes()), parse_csv(new), strict=True):
        after |= {name: before[name] for name in ignored}
        assert {name: after[name] for name in before} == before, path


def assert_opens_whole(server, recorded, has_workers=True):
    keys = json.loads((recorded / "keys.json").read_text())
    researcher = server.start(*[] if has_workers else ["--no-workers"]).connect()
    researcher.headers["Authorization"] = keys["researcher"]
    downloads = download_all(researcher, STUDY_FILES)
    for path in (recorded / "downloads").iterdir():
        assert_keeps_columns(path, downloads[path.name.replace("|", "/")])
    if has_workers:
        assert finish_run(researcher, start_run(researcher, "cats"))["status"] == "done"
    with server.connect() as client:
        assert client.post("answers/", json={}, headers={"Authorization": f"Bearer {keys['annotator']}"}).json()["done"]
        assert client.post("withdrawals/", json={"receipt": keys["receipt"]}).status_code == 204


@with_each(RECORDED)
def test_a_data_folder_opens(make_server, recording):
    server = make_server("old", on_postgres=False, is_new=True)
    shutil.unpack_archive(recording, server.folder)
    token = server.run("token", "researcher").stdout.strip()
    assert_opens_whole(server, server.folder, has_workers=recording in RELEASED)
    with server.connect() as client:
        assert client.get("studies/", headers={"Authorization": f"Token {token}"}).status_code == 200


@pytest.mark.database
@with_each([*RELEASED, RECORDED[-1]])
def test_a_backup_restores(new_server, recording, tmp_path):
    """Every recording takes the same path here, and the test above covers the migrations from each."""
    shutil.unpack_archive(recording, tmp_path / "recorded")
    new_server.run("restore", str(tmp_path / "recorded" / "backup.zip")).check_returncode()
    assert_opens_whole(new_server, tmp_path / "recorded")


def test_the_newest_migration_has_a_recording():
    newest = max(ROOT.glob("crowd/migrations/0*.py"))
    assert (RECORDINGS / f"{newest.stem}.zip").exists(), "run `make record`"


def test_sqlite_is_copied_before_a_migration_and_only_then(make_server):
    server = make_server("old", on_postgres=False, is_new=True)
    for _ in range(2):
        server.start("--demo", "--no-workers").stop()
    assert not (server.folder / "data" / "backups").exists()
    server.run("migrate", "sessions", "zero").check_returncode()
    server.start("--no-workers")
    (copy,) = (server.folder / "data" / "backups").iterdir()
    with closing(sqlite3.connect(copy)) as old:
        assert old.execute("SELECT * FROM crowd_answer").fetchall() == server.query("SELECT * FROM crowd_answer") != []
        assert old.execute("SELECT * FROM django_migrations WHERE app = 'sessions'").fetchall() == []


@pytest.mark.database
def test_a_database_from_a_newer_release_is_left_alone(server):
    server.query("INSERT INTO django_migrations (app, name, applied) VALUES ('crowd', '9999_future', '2030-01-01')")
    for command in (["serve", "--port", str(server.port)], ["backup", "file"]):
        assert_one_line(server.run(*command), "newer Tercet")
