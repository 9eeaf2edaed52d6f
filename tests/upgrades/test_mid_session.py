"""An upgrade from the first release, while simulated people are in the middle of their sessions."""

import json
import shutil
from collections import Counter

import pytest

from tests.files import parse_csv
from tests.people import make_answer
from tests.system.installation import answer_rightly
from tests.upgrades.record_mid_session import RECORDING
from tests.upgrades.test_upgrades import assert_keeps_columns


def assert_goes_on(server, recorded):
    facts, researcher = json.loads((recorded / "facts.json").read_text()), server.start("--no-workers").connect()
    researcher.headers["Authorization"] = facts["researcher"]
    for old, new in zip(facts["studies"], researcher.get("studies/").json(), strict=True):
        assert {name: new[name] for name in old} == old
    for path in recorded.glob("downloads/*/*"):
        new = researcher.get(f"studies/{path.parent.name}/{path.name}").content
        # Whoever was in calibration has not finished it by now, unless they come back.
        assert_keeps_columns(path, new, ignored=["status", "reason"] * (path.name == "annotators.csv"))

    before = [parse_csv(path.read_bytes()) for path in recorded.glob("downloads/*/answers.csv")]
    given = {int(row["trial"]) for rows in before for row in rows if row["kind"] != "imported"}
    for person in facts["people"]:
        state, sent = person["state"], {}
        while state["trials"]:
            answers = [make_answer(trial, answer_rightly(trial)) for trial in state["trials"]]
            sent |= {answer["trial"]: answer["slider"] for answer in answers}
            state = researcher.post("answers/", json={"answers": answers}, headers=person["headers"]).json()
            assert (state["rejected"], state["already_answered"]) == ([], [])
        rows = parse_csv(researcher.get(f"studies/{person['slug']}/answers.csv").content)
        assert {int(row["trial"]): int(row["slider"]) for row in rows if int(row["trial"]) in sent} == sent
        assert (state["ending"], given & sent.keys()) == ("completed", set())
        asked = Counter(
            (row["annotator"], row["kind"], row["target"], *sorted((row["left"], row["right"]))) for row in rows
        )
        assert set(asked.values()) == {1}
    assert researcher.post("studies/listed/launch/").json()["n_queries"] == 35
    counted = """SELECT count(*) FROM crowd_answer a JOIN crowd_annotator p ON p.id = a.annotator_id
        WHERE a.query_id = q.id AND a.kind = 'ordinary' AND p.status = 'kept'"""
    assert server.query(f"SELECT id FROM crowd_query q WHERE places_taken <> ({counted})") == []


def test_the_data_folder_opens(make_server):
    server = make_server("old", on_postgres=False, is_new=True)
    shutil.unpack_archive(RECORDING, server.folder)
    assert_goes_on(server, server.folder)


@pytest.mark.database
def test_the_backup_restores(new_server, tmp_path):
    shutil.unpack_archive(RECORDING, tmp_path / "recorded")
    new_server.run("restore", str(tmp_path / "recorded" / "backup.zip")).check_returncode()
    assert_goes_on(new_server, tmp_path / "recorded")
