"""Comparisons and annotator checks that earlier versions stored claim no more than was tested."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.upgrades.record_results import locate_recording

pytestmark = pytest.mark.slow

DISSENT = ["disagrees", "unreliable", "disagrees unreliable", "unreliable fast"]
# What later versions added to a comparison of groups.
WITH_NOISE = {"noise": {"p_value": 0.5, "accuracies": [0.7, 0.8]}, "are_in_teams": False}
NOT_TESTED = "there are too few people: each group needs 5, and one has 3"
READ = """
import json
from django.test import Client
from crowd.analysis.flags import list_excludable, read_diagnoses
from crowd.analysis.model_tables import load_model
from crowd.analysis.results import report_on
from crowd.models import ModelTable, Run, User

client = Client(headers={"host": "localhost"})
client.force_login(User.objects.get())
check = Run.objects.get(pk=CHECK)
reports = {run.pk: report_on(run) for run in Run.objects.filter(method__in=["models", "groups"])}
print(json.dumps({
    "flags": {annotator: diagnosis.flags for annotator, diagnosis in read_diagnoses(check).items()},
    "excludable": [person.pk for person in list_excludable(check.study)],
    "page": client.get(f"/studies/{check.study.slug}/people/?flag=any").text,
    "texts": {key: " ".join(report.summarise()) for key, report in reports.items()},
    "methods": {key: " ".join(report.describe_methods()) for key, report in reports.items()},
    "columns": [load_model(table, print).columns for table in ModelTable.objects.all()],
}))
"""


class OldFolder:
    def __init__(self, server):
        self.server = server
        shutil.unpack_archive(locate_recording("f228768"), server.folder)
        self.check = self.query(
            "SELECT max(run.id) FROM crowd_run run JOIN crowd_study study ON study.id = study_id "
            "WHERE method = 'annotators' AND slug = 'slider'"
        )[0][0]
        found = self.query("SELECT annotator_id FROM crowd_diagnosis WHERE run_id = ? ORDER BY 1", self.check)
        self.people = [row[0] for row in found]
        self.query("UPDATE crowd_annotator SET status = 'kept', override = ''")
        self.query("UPDATE crowd_diagnosis SET flags = ''")
        for person, flags in zip(self.people, DISSENT, strict=False):
            self.query("UPDATE crowd_diagnosis SET flags = ? WHERE annotator_id = ?", flags, person)

    def query(self, statement, *values):
        [path] = self.server.folder.glob("data/*.sqlite3")
        with closing(sqlite3.connect(path)) as database, database:
            return database.execute(statement, values).fetchall()

    def list_runs(self, method):
        return [str(row[0]) for row in self.query("SELECT id FROM crowd_run WHERE method = ? ORDER BY id", method)]

    def patch(self, run, change):
        self.query("UPDATE crowd_run SET summary = json_patch(summary, ?) WHERE id = ?", json.dumps(change), run)

    def upgrade(self):
        self.server.run("migrate").check_returncode()
        outcome = self.server.run("shell", "--no-imports", "-c", f"CHECK = {self.check}{READ}")
        assert outcome.returncode == 0, outcome.stderr
        return json.loads(outcome.stdout)


@pytest.fixture
def old(make_server):
    return OldFolder(make_server("old", on_postgres=False, is_new=True))


def test_results_of_the_release_keep_their_numbers_and_lose_untested_claims(old):
    [of_models], (tested, untested) = old.list_runs("models"), old.list_runs("groups")
    old.patch(of_models, {"n_judgements": 1_500, "tested": {"is_random_only": True}})
    old.query(
        "UPDATE crowd_run SET summary = json_set(summary, '$.groups.p_value', NULL, '$.groups.not_tested_because', ?) "
        "WHERE id = ?",
        NOT_TESTED,
        untested,
    )
    found = old.upgrade()

    assert [found["flags"][str(person)] for person in old.people[:5]] == [*DISSENT, ""]
    assert found["excludable"] == [old.people[3]]
    assert "flagged 3 annotators only for disagreeing" in found["page"]
    assert "will exclude 1 annotator," in found["page"]

    assert "did not allow for differences in noise" in found["texts"][tested]
    assert "An earlier version of Tercet gave p = 0.0015" in found["texts"][tested]
    assert "see the items differently" not in found["texts"][tested]
    assert "We did not test the difference." in found["methods"][tested]
    assert "p =" not in found["methods"][tested]
    assert NOT_TESTED in found["texts"][untested]

    assert "places predicts the most answers, 67.6% of 1,213 answers" in found["texts"][of_models]
    assert "Of 1,500 in all, every model's score leaves out 140 answers to adaptive" in found["texts"][of_models]
    assert found["texts"][of_models].count("compares items by the cosine of its features.") == 2
    assert found["columns"] == [[], []]


def test_results_that_were_tested_keep_their_verdicts(old):
    tested = old.list_runs("groups")[0]
    old.patch(tested, {"groups": WITH_NOISE})
    old.patch(old.check, {"n_unclear": 0})
    found = old.upgrade()
    assert found["excludable"] == old.people[:4]
    assert "earlier version" not in found["page"] + found["texts"][tested]
    assert "The groups see the items differently" in found["texts"][tested]
