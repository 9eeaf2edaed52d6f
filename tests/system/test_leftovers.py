"""What is deleted or only passes through is not left on the disk, whatever is killed on the way."""

import os
import re
import shutil
import signal
import socket
import subprocess
from pathlib import Path
from zipfile import ZipFile

import pytest
from django.db import transaction
from django.utils import timezone

from crowd import tasks
from crowd.models import Study
from crowd.studies import file_removal
from tests.files import draw
from tests.requirements import ROOT
from tests.system.server import PROGRAM, wait_until
from tests.upgrades.record import RECORDINGS

DELETE_AND_DIE = """
import os, signal
from django.core.files.storage import FileSystemStorage
from crowd.models import Study
from crowd.studies.deletion import delete_study
FileSystemStorage.delete = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
delete_study(study=Study.objects.get(slug="doomed"))
"""


def list_files(folder):
    return [Path(parent, name) for parent, _, names in os.walk(folder) for name in names]


def start_upload(server):
    """Send the first half of a table, and return the open connection."""
    part = '--b\r\nContent-Disposition: form-data; name="file"; filename="t.csv"\r\n\r\n' + "PANELIST,a,b,c\n" * 10**6
    head = f"POST /api/v1/studies/draft/import/ HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Token {server.token}\r\n"
    head += f"Content-Type: multipart/form-data; boundary=b\r\nContent-Length: {2 * len(part)}\r\n\r\n"
    line = socket.create_connection(("127.0.0.1", server.port))
    line.sendall((head + part).encode())
    return line


@pytest.mark.parametrize("victim", ["web", "supervisor", "all"])
def test_a_kill_during_an_upload_leaves_no_table(server, victim):
    def find_tables():
        return [path for path in list_files(server.folder) if "tercet-upload-" in str(path)]

    (temporary := server.folder / "tmp").mkdir()
    server.start("--no-workers", TMPDIR=str(temporary))
    server.add_researcher().post("studies/", json={"title": "Draft", "slug": "draft"}).raise_for_status()
    with start_upload(server):
        wait_until(find_tables)
        (web,) = server.list_children("web")
        if victim == "all":
            # As in a power cut, neither gets to tidy up.
            server.process.send_signal(signal.SIGSTOP)
        if victim != "supervisor":
            os.killpg(web.pid, signal.SIGKILL)
        if victim != "web":
            server.process.kill()
            server.process.wait()
    if victim == "all":
        assert find_tables()
        server.start("--no-workers")
    wait_until(lambda: not find_tables(), seconds=30)


def test_a_second_supervisor_leaves_a_running_upload_alone(server, make_server):
    server.start("--no-workers").add_researcher().post("studies/", json={"title": "Draft", "slug": "draft"})
    with start_upload(server):
        (table,) = wait_until(lambda: list(server.folder.glob("data/scratch/*/tercet-upload-*/*")))
        second = make_server("second", on_postgres=False, is_new=True)
        second.environment = server.environment
        second.start("--no-workers").stop()
        assert table.exists()


def test_a_kill_during_a_deletion_leaves_no_files(server):
    researcher, images = server.start("--no-workers").add_researcher(), server.folder / "data" / "images"
    for slug in ("kept", "doomed"):
        kept = set(list_files(images))
        researcher.post("studies/", json={"title": slug, "slug": slug})
        researcher.post(f"studies/{slug}/items/", files=[("files", (f"{n}.png", draw(n))) for n in range(4)])
    assert server.run("shell", "-c", DELETE_AND_DIE).returncode == -signal.SIGKILL
    assert (researcher.get("studies/doomed/").status_code, len(kept)) == (404, 8)
    wait_until(lambda: set(list_files(images)) == kept, seconds=30)


@pytest.mark.django_db(transaction=True)
def test_a_deletion_that_was_rolled_back_costs_no_file(researcher, settings, wait):
    names = [file.name for item in researcher.draft(3).items.all() for file in item.files]
    with transaction.atomic():
        file_removal.remove_on_commit(names)
        transaction.set_rollback(True)
    for n_lists in (1, 0):
        file_removal.finish_removals()
        assert (len(list_files(settings.MEDIA_ROOT)), len(list_files(settings.DATA_DIR / "removals"))) == (6, n_lists)
        wait(hours=1)


def test_deleting_a_study_takes_files_that_never_got_their_item(researcher, settings, transactional_db):
    study = researcher.draft(3)
    (settings.MEDIA_ROOT / str(study.pk) / "unfinished.webp").touch()
    researcher.delete(f"/api/v1/studies/{study.slug}/")
    assert list_files(settings.MEDIA_ROOT) == []


def test_a_hidden_study_that_was_abandoned_loses_its_files(researcher, settings, transactional_db):
    Study.objects.filter(pk=researcher.draft(3).pk).update(purge_at=timezone.now())
    tasks.reconcile()
    assert (Study.with_hidden.count(), list_files(settings.MEDIA_ROOT)) == (0, [])


def test_an_upgrade_takes_ids_that_an_earlier_release_erased_out_of_older_copies(make_server):
    server = make_server("old", on_postgres=False, is_new=True)
    shutil.unpack_archive(RECORDINGS / "0007_media_and_presentation.zip", server.folder)
    server.query("UPDATE crowd_annotator SET external_id = 'PANELIST' || number")
    (older := server.folder / "data" / "backups" / "before-upgrade-20200101-000000.sqlite3").parent.mkdir()
    server.query(f"VACUUM INTO '{older}'")
    server.query("UPDATE crowd_annotator SET external_id = ''")
    server.query(
        "INSERT INTO crowd_change (study_id, author, description, created_at) "
        "SELECT id, '', 'Erased 5 participant ids.', '9999-01-01 00:00:00' FROM crowd_study"
    )
    assert b"PANELIST" in older.read_bytes()
    server.start("--no-workers")
    assert b"PANELIST" not in older.read_bytes()


def test_the_backup_recipe_for_compose_writes_nothing_to_the_volume(server):
    (recipe,) = re.findall(r"run --rm -T web sh -c '(tercet backup.*?)'", (ROOT / "docs" / "backups.md").read_text())
    (container := server.folder / "container").mkdir()
    environment = server.environment | {"PATH": f"{Path(PROGRAM).parent}:/usr/bin:/bin"}
    with (server.folder / "tercet.zip").open("w+b") as file:
        subprocess.run(["sh", "-c", recipe.replace("/tmp", str(container))], env=environment, stdout=file, check=True)
        assert ZipFile(file).testzip() is None
    assert (server.folder / "tercet.zip").read_bytes().startswith(b"PK")
    assert not list((server.folder / "data").rglob("*.zip"))
