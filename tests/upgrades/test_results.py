"""Results that a release computed must open with the same numbers, without being computed again."""

import io
import json
import re
import shutil
import zipfile

import pytest

from tests.files import parse_csv
from tests.upgrades.record_results import RELEASES, locate_recording

RESULTS = ["", "distances/", "distances/direct/", "dimensions/", "dimensions/nameable/", "labels/", "trust/"]
RESULTS += ["confidence/", "ways/", "ways/mvte/", "ways/individuals/", "groups/", "models/", "advanced/history/"]
PAGES = ["", "people/", "export/", *(f"results/{page}" for page in RESULTS)]
RUN_FIELDS = ["id", "status", "error", "method", "parameters", "seed", "automatic", "data_hash", "version"]
LOG_IN = """
from crowd.models import User
from django.test import Client
client = Client()
client.force_login(User.objects.get())
print(client.session.session_key)
"""

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("release", RELEASES)]


def assert_same_download(path, new):
    if path.suffix == ".csv":
        for before, after in zip(parse_csv(path.read_bytes()), parse_csv(new), strict=True):
            if path.name.endswith("annotators.csv") and after["ending"] == "full" and after["n_answers"] == "0":
                # Without calibration, the releases counted someone who found the study full as kept.
                before |= {"status": "excluded", "reason": after["reason"]}
            assert before.items() <= after.items(), path.name
    elif path.name.endswith("maps|"):
        before, after = json.loads(path.read_bytes()), json.loads(new)
        assert (after["maps"], after["regions"]) == (before["maps"], before["regions"]), path.name
    else:
        before, after = (
            [finding["name"] for part in json.loads(content) for finding in part["findings"]]
            for content in (path.read_bytes(), new)
        )
        assert set(before) <= set(after), path.name


def assert_shows_results(server, recorded):
    facts = json.loads((recorded / "facts.json").read_text())
    session = server.run("shell", "--no-imports", "--command", LOG_IN).stdout.strip()
    researcher = server.start("--no-workers").connect()
    researcher.headers["Authorization"] = facts["researcher"]
    researcher.cookies["tercet_session"] = session

    def open_page(path):
        page = researcher.get(server.url + path, follow_redirects=True).raise_for_status()
        assert "/login/" not in page.url.path
        return page.text

    for path in (recorded / "downloads").iterdir():
        assert_same_download(path, researcher.get(path.name.replace("|", "/")).raise_for_status().content)
    for slug, runs in facts["runs"].items():
        for name in PAGES:
            open_page(f"/studies/{slug}/{name}")
        for before in runs:
            after = researcher.get(f"runs/{before['id']}/").json()
            assert [after[name] for name in RUN_FIELDS] == [before[name] for name in RUN_FIELDS]
            page = open_page(f"/runs/{before['id']}/")
            if score := before["summary"].get("held_out"):
                assert after["summary"]["held_out"]["accuracy"] == score["accuracy"]
                assert before["automatic"] or re.search(spell_share(score["accuracy"]), page), before
        for name in ("methods.txt", "report.html", "archive.zip"):
            reply = researcher.get(f"studies/{slug}/{name}")
            assert reply.status_code == 200, (slug, name)

    # The archive is where a person's results would outlive their withdrawal.
    assert count_mentions(researcher, "A0001") > 0
    researcher.post("withdrawals/", json={"receipt": facts["receipts"][0]}).raise_for_status()
    assert count_mentions(researcher, "A0001") == 0


def spell_share(share):
    return f">({share:.0%}|{share:.1%})(<| held-out accuracy)"


def count_mentions(researcher, pseudonym):
    with zipfile.ZipFile(io.BytesIO(researcher.get("studies/slider/archive.zip").content)) as archive:
        results = [archive.read(name) for name in archive.namelist() if name.startswith("results/")]
    runs = researcher.get("studies/slider/runs/").content
    return sum(content.count(pseudonym.encode()) for content in [*results, runs])


def test_the_data_folder_opens(make_server, release):
    server = make_server("old", on_postgres=False, is_new=True)
    shutil.unpack_archive(locate_recording(release), server.folder)
    server.run("migrate").check_returncode()
    assert_shows_results(server, server.folder)


@pytest.mark.database
def test_the_backup_restores(new_server, release, tmp_path):
    shutil.unpack_archive(locate_recording(release), tmp_path / "recorded")
    new_server.run("restore", str(tmp_path / "recorded" / "backup.zip")).check_returncode()
    assert_shows_results(new_server, tmp_path / "recorded")
