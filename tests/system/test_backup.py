import json
import shutil
import zipfile

import pytest

from crowd.exchange.backup import write_backup
from crowd.exchange.restore import restore_backup
from tests.files import pack, parse_csv
from tests.memory import measure_memory
from tests.people import make_answer
from tests.system.crowd import Crowd, launch_study
from tests.system.installation import download_all, fill
from tests.system.server import assert_one_line


def restore(server, backup, researcher, *options):
    outcome = server.run("restore", str(backup), *options)
    assert (outcome.returncode, outcome.stderr) == (0, "")
    client = server.start().connect()
    client.headers["Authorization"] = researcher.headers["Authorization"]
    return client


def test_a_live_backup_gives_the_same_downloads_on_the_other_database_and_back(server, make_server, tmp_path):
    researcher = launch_study(server.start().add_researcher())
    person = fill(server, researcher)
    with Crowd(server) as crowd:
        crowd.wait_for(100)
        before = dict(crowd.acknowledged)
        assert "studies 4, images 65" in server.run("backup", str(tmp_path / "first")).stdout
        crowd.wait_for(100)
    assert crowd.statuses.keys() == {200, 201}
    assert (tmp_path / "first").stat().st_mode & 0o077 == 0
    original = download_all(researcher)
    server.stop()

    other = make_server("other", on_postgres=not server.postgres, is_new=True)
    researcher = restore(other, tmp_path / "first", researcher)
    assert download_all(researcher) == original
    stored = {
        int(row["trial"]): int(row["slider"]) for row in parse_csv(researcher.get("studies/load/answers.csv").content)
    }
    assert before.items() <= stored.items() < crowd.acknowledged.items()
    assert other.query("SELECT sum(places_taken) FROM crowd_query") == other.query(
        "SELECT count(*) FROM (SELECT kind, annotator_id, TRUE AS is_answer FROM crowd_answer WHERE trial > 0"
        " UNION ALL SELECT kind, annotator_id, FALSE FROM crowd_trial) AS shown"
        " JOIN crowd_annotator ON id = annotator_id"
        " WHERE kind = 'ordinary' AND status <> 'excluded' AND (is_answer OR holds_until IS NOT NULL)"
    )

    assert other.run("backup", str(tmp_path / "second")).returncode == 0
    other.stop()
    assert_one_line(server.run("restore", str(tmp_path / "second")), "--overwrite")
    researcher = restore(server, tmp_path / "second", researcher, "--overwrite")
    assert download_all(researcher) == original
    with server.connect() as client:
        assert client.post("withdrawals/", json={"receipt": person["receipt"]}).status_code == 204
        client.headers["Authorization"] = f"Bearer {crowd.tokens[0]}"
        held = client.post("answers/", json={}).json()["trials"]
        state = client.post("answers/", json={"answers": [make_answer(held[0])]}).json()
        assert (state["rejected"], state["trials"][-1]["id"] > max(crowd.acknowledged)) == ([], True)
        assert client.post("studies/load/annotators/", json={"consent": True}).status_code == 201


def repack(content, change):
    with zipfile.ZipFile(content) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    change(files)
    return pack(files)


def list_damaged(path):
    def edit(name, change):
        return repack(path, lambda files: files.update({name: change(files[name])}))

    def edit_manifest(**values):
        return edit("manifest.json", lambda text: json.dumps(json.loads(text) | values))

    whole = path.read_bytes()
    middle = len(whole) // 2
    yield "damaged", whole[:middle]
    yield "damaged", whole[:middle] + bytes(byte ^ 255 for byte in whole[middle : middle + 200]) + whole[middle + 200 :]
    yield "damaged", b""
    yield "damaged", pack({"cat.png": b""})
    yield "damaged", edit("tables/crowd_answer.jsonl", lambda text: text.split(b"\n", 1)[1])
    yield "damaged", edit("tables/crowd_annotator.jsonl", lambda text: text.replace(b"[1,", b"[999999,", 1))
    yield "damaged", repack(path, lambda files: files.pop(max(name for name in files if name.startswith("images/"))))
    yield "newer Tercet", edit_manifest(format_version=2)
    yield "newer Tercet", edit_manifest(migration="9999_future")


def describe(server):
    tables = [server.query(f"SELECT * FROM crowd_{name} ORDER BY id") for name in ("user", "study", "item", "answer")]
    return tables, {path: path.read_bytes() for path in server.folder.glob("data/images/*/*")}


@pytest.mark.database
def test_a_damaged_backup_changes_nothing_and_a_whole_one_replaces_all(server, make_server, tmp_path):
    source = make_server("source", on_postgres=False, is_new=True)
    assert_one_line(source.run("backup", "file"), "nothing to back up")
    source.start("--demo", "--no-workers").run("backup", str(tmp_path / "whole"))
    launch_study(server.start("--no-workers").add_researcher(), n_queries=10)
    server.stop()
    before = describe(server)
    for cause, content in list_damaged(tmp_path / "whole"):
        (tmp_path / "damaged").write_bytes(content)
        assert_one_line(server.run("restore", str(tmp_path / "damaged"), "--overwrite"), cause)
        assert describe(server) == before
    assert server.run("restore", str(tmp_path / "whole"), "--overwrite").returncode == 0
    assert server.query("SELECT slug FROM crowd_study") == [("demo",)]
    assert sorted(describe(server)[1].values()) == sorted(describe(source)[1].values())


@pytest.mark.database
def test_lost_images_are_named_and_the_answers_are_saved(server, make_server, tmp_path):
    server.start("--demo", "--no-workers").stop()
    shutil.rmtree(server.folder / "data" / "images")
    assert "not in the storage" in server.run("backup", str(tmp_path / "file")).stdout
    other = make_server("other", is_new=True)
    assert "not in the storage" in other.run("restore", str(tmp_path / "file")).stdout
    assert other.query("SELECT count(*) FROM crowd_answer") == server.query("SELECT count(*) FROM crowd_answer")


@pytest.mark.parametrize(("command", "words"), [("backup", "a folder that exists"), ("restore", "There is no file")])
def test_a_wrong_path_gets_one_line(new_server, command, words):
    assert_one_line(new_server.run(command, "absent/file"), words)


@pytest.mark.django_db(transaction=True)
@pytest.mark.slow
def test_large_rows_are_held_one_at_a_time(researcher, tmp_path):
    study, content = researcher.draft(), bytes(range(256)) * 16_001
    for number in range(48):
        study.model_tables.create(name=str(number), n_items=1, content=content, notes=["é", {"a": None}])
    with measure_memory() as writing:
        write_backup(tmp_path / "file")
    with measure_memory() as reading:
        restore_backup(tmp_path / "file", overwrite=True)
    assert writing.peak < 12 * len(content)
    # A restore also runs the migrations, which take up to ten rows' worth, depending on when garbage is collected.
    assert reading.peak < 24 * len(content)
    restored = [(bytes(table.content) == content, table.notes) for table in study.model_tables.iterator(1)]
    assert restored == [(True, ["é", {"a": None}])] * 48
