import errno
import os
import shutil
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

from crowd.models import AccountChange, BackupErasure, Study, Tally
from crowd.upkeep import backups
from crowd.upkeep.backup_folder import NAME_FORMAT, choose_kept, list_backups
from crowd.upkeep.checks import check_backup
from tests.people import Volunteer, make_answer, route
from tests.upkeep.conftest import read_tables

RESPONSE_MS = 7_654_321
GB = 10**9


def answer_once(study, external_id):
    person = Volunteer(study, external_id=external_id)
    person.send(make_answer(person.trials[0]) | {"response_ms": RESPONSE_MS}).json()
    return person


def find_holders(text):
    return [path.name for path in list_backups() if str(text) in read_tables(path)]


def test_there_is_a_backup_each_day_on_which_something_changed(researcher, pass_time):
    assert pass_time() == []
    study = researcher.launch()
    (first,) = pass_time()
    answer_once(study, "P1")
    assert pass_time(hours=23) == [first]
    second, _ = pass_time(hours=2)
    assert find_holders(RESPONSE_MS) == [second]
    Tally.objects.create(study=study, counts={}, counted_at=datetime.now(UTC), due_at=datetime.now(UTC))
    assert [len(pass_time(days=1)) for _ in range(2)] == [2, 2]
    assert (check_backup().verdict, "found nothing new" in check_backup().finding) == ("OK", True)
    assert list_backups()[0].stat().st_mode & 0o777 == 0o600
    # A backup that has rotted is no reason to make none.
    list_backups()[0].write_bytes(b"rotten")
    assert len(pass_time(days=1)) == 3


def test_each_closing_gets_a_backup(researcher, pass_time):
    study, counts = researcher.launch(), []
    for action in ("pause", "close", "close", "reopen", "close"):
        assert researcher.post(route(study, f"{action}/")).status_code == 200
        counts.append(len(pass_time()))
    assert counts == [1, 2, 2, 2, 3]


def test_ten_are_kept_and_a_busy_day_does_not_push_out_the_week():
    start = datetime(2027, 1, 1, 12, tzinfo=UTC)
    moments = [start + timedelta(days=n) for n in range(20)] + [start + timedelta(19, 60 * n) for n in range(1, 30)]
    kept = []
    for moment in moments:
        kept = choose_kept([*kept, moment.strftime(NAME_FORMAT)])
    assert [name[15:22] for name in kept[:4]] == ["20-1229", "20-1228", "20-1227", "20-1226"]
    assert [int(name[15:17]) for name in kept[4:]] == [19, 18, 17, 16, 15, 14]


def test_files_of_others_stay_and_a_killed_backup_leaves_nothing(researcher, pass_time, settings):
    folder = settings.DATA_DIR / "backups"
    (folder / "unfinished-backup").mkdir(parents=True)
    for name in ("tercet.zip", "tercet-mine.zip", "unfinished-backup/backup.zip"):
        (folder / name).touch()
    assert (pass_time(), (folder / "unfinished-backup").exists()) == ([], False)
    researcher.draft()
    for _ in range(5):
        backups.back_up_now()
    assert sorted({path.name for path in folder.iterdir()} - set(pass_time())) == ["tercet-mine.zip", "tercet.zip"]
    assert len(list_backups()) == 4


@pytest.mark.parametrize("erasure", ["withdrawal", "ids", "deletion"])
def test_what_is_erased_leaves_every_backup_and_earlier_ones_stay(researcher, pass_time, erasure, client, outsider):
    researcher.draft()
    (before,) = pass_time()
    pass_time(minutes=1)
    study = researcher.launch()
    person = answer_once(study, "PANELIST")
    pass_time(days=1)
    researcher.post(route(study, "close/"))
    newest, *_ = pass_time()
    secret = "PANELIST" if erasure == "ids" else RESPONSE_MS
    assert len(find_holders(secret)) == 2
    if erasure == "withdrawal":
        person.withdraw()
    elif erasure == "ids":
        researcher.post(route(study, f"erase-ids/?confirm={study.slug}"))
    else:
        researcher.delete(route(study, f"?confirm={study.slug}"))
    client.force_login(outsider.user)
    assert client.get(f"/status/backups/{newest}").status_code == 404
    assert pass_time()[1:] == [before]
    assert (find_holders(secret), BackupErasure.objects.count()) == ([], 0)


def test_a_withdrawal_that_no_backup_holds_costs_none(researcher, pass_time):
    study = researcher.launch()
    names = pass_time()
    pass_time(minutes=1)
    answer_once(study, "P1").withdraw()
    assert (pass_time(), BackupErasure.objects.count()) == (names, 0)


def test_a_withdrawal_during_a_backup_is_not_missed(researcher, pass_time, monkeypatch):
    person, write = answer_once(researcher.launch(), "P1"), backups.write_backup

    def withdraw_meanwhile(path):
        write(path)
        person.withdraw()

    with monkeypatch.context() as patch:
        patch.setattr(backups, "write_backup", withdraw_meanwhile)
        assert pass_time() == find_holders(RESPONSE_MS) != []
    assert (len(pass_time()), find_holders(RESPONSE_MS)) == (1, [])


def test_the_old_backups_stay_until_a_new_one_has_worked(researcher, pass_time, monkeypatch):
    person = answer_once(researcher.launch(), "P1")
    names = pass_time()
    person.withdraw()

    def fail(path):
        raise OSError(errno.EIO, "Input/output error")

    with monkeypatch.context() as patch:
        patch.setattr(backups, "write_backup", fail)
        assert pass_time() == names
    assert (check_backup().has_failed, "Input/output error" in check_backup().advice) == (True, True)
    assert pass_time(minutes=9) == names
    assert (len(pass_time(minutes=2)), find_holders(RESPONSE_MS), check_backup().has_failed) == (1, [], False)


def test_backups_give_way_before_the_disk_fills(researcher, pass_time, monkeypatch):
    disk = SimpleNamespace(others=0)

    def measure(_):
        """A disk of 20 GB, on which each backup takes 1."""
        return SimpleNamespace(
            total=20 * GB, free=20 * GB - disk.others - sum(p.stat().st_size for p in list_backups())
        )

    monkeypatch.setattr(shutil, "disk_usage", measure)
    monkeypatch.setattr(backups, "_estimate_size", lambda: GB)
    monkeypatch.setattr(backups, "write_backup", lambda path: (path.touch(), os.truncate(path, GB)))
    researcher.draft()
    assert [len(pass_time(days=1)) for _ in range(7)] == [1, 2, 3, 4, 5, 5, 5]
    disk.others = 14 * GB
    assert [len(pass_time(days=1)) for _ in range(2)] == [4, 4]
    newest = list_backups()[0].name
    disk.others = int(17.5 * GB)
    assert [pass_time(), pass_time(days=1)] == [[newest], [newest]]
    assert "too little room" in check_backup().advice


def test_the_estimate_is_above_the_size(researcher, pass_time):
    study = researcher.launch(20)
    Volunteer(study).finish()
    assert backups.back_up_now().stat().st_size < backups._estimate_size()


def test_an_administrator_makes_and_downloads_one(site, researcher, outsider, pass_time, settings):
    researcher.draft()
    (name,) = pass_time()
    assert site.get(f"/status/backups/{name}").status_code == site.post("/status/").status_code == 403
    site.force_login(outsider.user)
    site.post("/status/", {"action": "backup"})
    name, _ = pass_time()
    assert f'href="/status/backups/{name}"' in site.get("/status/").text
    assert site.get(f"/status/backups/{name}").getvalue() == list_backups()[0].read_bytes()
    assert AccountChange.objects.get().description == f"Downloaded the backup {name}."
    assert site.get("/status/backups/..%2Fsecret").status_code == 404


def test_a_backup_that_is_overdue_fails_the_check(researcher, pass_time, wait):
    researcher.draft()
    assert check_backup().verdict == "OK"
    wait(hours=3)
    assert check_backup().finding == "There is no backup yet."
    pass_time()
    Study.objects.update(title="Changed")
    wait(hours=27)
    assert check_backup().finding.startswith("The last backup is old.")
