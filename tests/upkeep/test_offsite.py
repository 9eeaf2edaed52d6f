"""With the real restic, and a real S3 server on loopback."""

import pytest

from crowd.models import BackupErasure, Duty
from crowd.upkeep import offsite
from crowd.upkeep.backup_folder import list_backups
from crowd.upkeep.backups import back_up_now
from crowd.upkeep.checks import check_offsite
from tests.requirements import require_program
from tests.system.server import assert_one_line
from tests.system.services import ObjectStore
from tests.upkeep.test_backups import RESPONSE_MS, answer_once

PASSWORD = "a long password"


@pytest.fixture
def object_store(tmp_path, settings, monkeypatch):
    require_program("restic")
    with ObjectStore(tmp_path / "store") as store:
        settings.OFFSITE_REPOSITORY, settings.OFFSITE_PASSWORD = store.repository, PASSWORD
        for name, value in store.keys.items():
            monkeypatch.setenv(name, value)
        yield store


def list_copies():
    return sorted(offsite._list_snapshots().values())


def test_a_new_server_restores_from_the_copy_which_has_no_withdrawn_answer(
    object_store, researcher, pass_time, make_server, settings
):
    study = researcher.launch(title="Plucked instruments")
    (before,) = pass_time()
    pass_time(minutes=1)
    answer_once(study, "STAYS")
    person = answer_once(study, "WITHDRAWS")
    back_up_now()
    assert sorted(pass_time()) == list_copies()
    blobs = set(offsite._run_restic("list", "blobs").splitlines())

    # The other place cannot be opened for a while, and the erasure must wait for it.
    settings.OFFSITE_PASSWORD = "wrong"
    assert "has an encrypted copy" not in check_offsite().finding
    person.withdraw()
    newest, _ = pass_time()
    assert (check_offsite().has_failed, "wrong password" in check_offsite().advice) == (True, True)
    settings.OFFSITE_PASSWORD = PASSWORD
    pass_time(minutes=11)
    assert (list_copies(), check_offsite().verdict, BackupErasure.objects.count()) == ([before, newest], "OK", 0)
    # Only the first backup's contents and its listing are left of what was there.
    assert len(blobs & set(offsite._run_restic("list", "blobs").splitlines())) <= len(blobs) / 2
    stored = b"".join(path.read_bytes() for path in object_store.folder.rglob("*") if path.is_file())
    assert (len(stored) > list_backups()[0].stat().st_size, b"manifest.json" in stored) == (True, False)

    server = make_server("new", on_postgres=False, is_new=True)
    server.environment |= {"TERCET_OFFSITE_REPOSITORY": object_store.repository, "TERCET_OFFSITE_PASSWORD": PASSWORD}
    server.environment |= object_store.keys
    assert_one_line(server.run("restore", "--offsite", "other.zip"), f"copies are: {before}, {newest}.")
    assert f"Restored {newest}: studies 1, images 6, answers 1." in server.run("restore", "--offsite").stdout
    assert server.query("SELECT response_ms FROM crowd_answer") == [(RESPONSE_MS,)]
    assert list((server.folder / "data" / "scratch").iterdir()) == []

    # A server that has lost its own backups leaves the copies alone.
    for path in list_backups():
        path.unlink()
    Duty.objects.all().delete()
    assert [before, newest, *pass_time()] == list_copies()


def test_a_missing_program_is_named(researcher, pass_time, settings, monkeypatch):
    settings.OFFSITE_REPOSITORY, settings.OFFSITE_PASSWORD = "nowhere", PASSWORD
    monkeypatch.setenv("PATH", "")
    researcher.draft()
    assert len(pass_time()) == 1
    assert "restic is not installed" in check_offsite().advice
