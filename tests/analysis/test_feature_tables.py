import io
import json
import shlex
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest

from crowd.analysis.execution import execute_run
from crowd.models import FeatureTable, Study
from crowd.studies import feature_tables
from embedding import designs, simulation
from tercet.catalogue import IMAGE_MODEL
from tercet.item_features import NO_EVIDENCE
from tests.analysis.test_features import seen, work  # noqa: F401
from tests.choosers import Chooser
from tests.commands import run_command
from tests.files import draw
from tests.people import Volunteer, judge_by_id, route

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("_few_draws")]

rng = np.random.default_rng(0)
TRUTH = rng.normal(size=(20, 2))
NAMES = [f"thing {number}" for number in range(20)]
# The last four are in no answer.
TABLE = pd.DataFrame(TRUTH @ rng.normal(size=(2, 3)), pd.Index(NAMES, name="name"), ["size", "=hue", "größe"])
ROWS = simulation.answer_queries(TRUTH, designs.balanced_random(16, 200, 0), noise=0.2, random_state=0)[0]
ANSWERS = pd.DataFrame(np.array(NAMES)[ROWS], columns=["target", "closer", "farther"]).to_csv(index=False)


def upload(researcher, study, table=TABLE, name="sizes.csv"):
    return researcher.send_table(study, "features/", table if isinstance(table, str) else table.to_csv(), name)


def number_items(n_items):
    return "name,a,b\n" + "".join(f"{number},{number},{number % 3}\n" for number in range(n_items))


def read_live_run(researcher, study):
    return next(run for run in researcher.get(route(study, "runs/")).json() if run["condition"] is not None)


def open_archive(researcher, study, folder):
    zipfile.ZipFile(io.BytesIO(researcher.get(route(study, "archive.zip")).getvalue())).extractall(folder)
    return [run for run in json.loads((folder / "settings.json").read_text())["runs"] if run["method"] == "tste"]


def test_a_study_of_names_uses_an_uploaded_table_without_any_network(researcher, site, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    study = researcher.import_table(ANSWERS)
    assert "Upload your own item features" in site.get(f"/studies/{study.slug}/results/advanced/").text
    assert researcher.get(route(study, "features/")).status_code == 409
    reply = upload(researcher, study, TABLE[::-1])
    assert (reply.status_code, reply.json()["n_features"]) == (201, 3)
    assert "No item fits 4 rows: thing 19" in reply.json()["notes"][0]

    work()
    assert read_live_run(researcher, study)["summary"]["features"]["source"] == "sizes.csv"
    page = site.get(f"/studies/{study.slug}/results/").text
    assert "3 features per item, from sizes.csv" in page
    assert NO_EVIDENCE in page
    assert researcher.get(route(study, "models/")).json() == []

    assert researcher.carry_out(study, "tste")["uses_features"] is True
    [run] = open_archive(researcher, study, tmp_path)
    monkeypatch.chdir(tmp_path)
    assert "3 standardised features from sizes.csv" in (tmp_path / "methods.txt").read_text()
    assert (tmp_path / "features.csv").read_text("utf-8-sig").startswith("name,size,'=hue,größe\nthing 0,")
    run_command(*shlex.split(run["command"])[1:])
    pd.testing.assert_frame_equal(pd.read_csv("repeated/tste/map.csv"), pd.read_csv("results/tste/map.csv"))


def test_results_go_out_of_date_when_their_table_is_replaced_or_removed(researcher, site, tmp_path):
    study = researcher.import_table(ANSWERS)
    upload(researcher, study)
    work()
    live = read_live_run(researcher, study)["id"]
    with_table, without = (researcher.carry_out(study, "tste", uses_features=one)["id"] for one in (True, False))

    def is_out_of_date(run):
        return researcher.get(f"/api/v1/runs/{run}/").json()["out_of_date"]

    # The same features again change nothing.
    upload(researcher, study, TABLE[:16][::-1])
    work()
    assert not is_out_of_date(live)
    assert study.changes.filter(description__startswith="Table").count() == 1

    upload(researcher, study, TABLE**2, "squares.csv")
    assert [is_out_of_date(run) for run in (live, with_table, without)] == [True, True, False]
    work()
    assert read_live_run(researcher, study)["summary"]["features"]["source"] == "squares.csv"

    with_table = researcher.carry_out(study, "tste")["id"]
    queued = researcher.post(route(study, "runs/"), {"method": "soe"}).json()["id"]
    for _ in range(2):
        assert site.post(f"/studies/{study.slug}/features/", {"remove": "table"}).status_code == 302
    assert is_out_of_date(with_table)
    assert researcher.get(f"/api/v1/runs/{queued}/").json()["status"] == "cancelled"
    [run] = open_archive(researcher, study, tmp_path)
    assert (run["out_of_date"], run["command"], (tmp_path / "features.csv").exists()) == (True, None, False)
    work()
    assert read_live_run(researcher, study)["uses_features"] is False
    assert researcher.post(f"/api/v1/runs/{with_table}/repeat/").json()["uses_features"] is False


def test_a_run_that_waited_uses_the_table_of_its_start(researcher):
    study = researcher.import_table(ANSWERS)
    upload(researcher, study)
    queued = researcher.post(route(study, "runs/"), {"method": "tste"}).json()["id"]
    upload(researcher, study, TABLE**2, "squares.csv")
    execute_run(queued, "worker")
    run = researcher.get(f"/api/v1/runs/{queued}/").json()
    assert (run["summary"]["features"]["source"], run["out_of_date"]) == ("squares.csv", False)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (TABLE[2:], "2 of the 16 items match no name in sizes.csv: thing 0, thing 1."),
        (TABLE.replace(TABLE.iloc[3, 0], np.nan), "Line 5 of sizes.csv has no value in “size”."),
        (TABLE * 0, "gives all items the same features"),
        ("name,text\nthing 0,cat\nthing 1,dog\n", "has no numbers"),
        (TABLE.assign(more=1.5), "has 64 numbers, and a study takes at most 48"),
        ("", "holds no table"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_table_that_cannot_be_used_leaves_the_old_one(researcher, monkeypatch, table, message):
    monkeypatch.setattr(feature_tables, "MAX_VALUES", 48)
    study = researcher.import_table(ANSWERS)
    upload(researcher, study, name="old.csv")
    reply = upload(researcher, study, table)
    assert reply.status_code == 400
    assert message in reply.json()["detail"]
    assert researcher.get(route(study, "features/")).json()["source"] == "old.csv"


def test_a_draft_starts_only_with_a_row_for_every_item(researcher, site):
    study = researcher.draft(5)
    researcher.put(route(study, "calibration/"), [])
    assert "kept for items that you add" in upload(researcher, study, number_items(6)).json()["notes"][0]
    added = researcher.upload(study, {"5.png": draw(5), "6.png": draw(6)}).json()["items"]
    fault = "1 of the 7 items match no name in sizes.csv: 6.png."
    assert fault in site.get(f"/studies/{study.slug}/launch/").text
    assert fault in researcher.post(route(study, "launch/")).json()["detail"]
    refused = researcher.send_table(study, "import/", "target,closer,farther\n0,1,2\n3,4,stranger\n")
    assert "stranger, 6.png. Each needs features" in refused.json()["detail"]
    researcher.delete(route(study, f"items/{added[1]['id']}/"))
    assert researcher.post(route(study, "launch/")).status_code == 200
    assert [row["a"] for row in researcher.download(study, "features.csv")] == [f"{n}.0" for n in range(6)]


def test_a_table_takes_the_place_of_the_built_in_features(researcher, site, seen):  # noqa: F811
    study = researcher.launch(8, uses_features=True, answers_per_query=1, trials_per_annotator=100)
    Volunteer(study).finish(judge_by_id)
    built_in = researcher.carry_out(study, "tste")
    upload(researcher, study, number_items(8))
    assert researcher.get(f"/api/v1/runs/{built_in['id']}/").json()["out_of_date"]
    features = researcher.carry_out(study, "tste")["summary"]["features"]
    assert (features["source"], features["model"]) == ("sizes.csv", "")
    assert "Built-in features" in site.get(f"/studies/{study.slug}/results/models/").text

    assert researcher.delete(route(study, "features/")).status_code == 204
    assert researcher.get(route(study)).json()["uses_features"] is False
    assert not researcher.get(f"/api/v1/runs/{built_in['id']}/").json()["out_of_date"]
    assert researcher.carry_out(study, "tste", uses_features=True)["summary"]["features"]["model"] == IMAGE_MODEL
    assert len(seen) == 8


def test_a_table_chooses_adaptive_queries_and_the_methods_name_only_those_that_did(researcher):
    study = researcher.launch(14, task="choice", design="adaptive", n_queries=100, trials_per_annotator=50)
    upload(researcher, study, number_items(14))
    work()
    Chooser(study).finish()
    assert [row["sampler"] for row in researcher.download(study, "answers.csv")].count("adaptive") == 45
    researcher.post(route(study, "close/"))
    upload(researcher, study, number_items(14).replace("a,b", "c,d"), "late.csv")
    work()
    assert "with features from sizes.csv as a prior;" in researcher.get(route(study, "methods.txt")).getvalue().decode()


def test_the_copy_of_an_import_without_images_can_remove_its_table(researcher, site):
    study = researcher.import_table(ANSWERS)
    upload(researcher, study)
    copy = researcher.post(route(study, "copy/")).json()["slug"]
    assert "Remove the table" in site.get(f"/studies/{copy}/launch/").text


def test_a_copy_has_the_table_and_a_pilot_has_not(researcher):
    study = researcher.draft(6)
    upload(researcher, study, number_items(6))
    copy, pilot = (
        Study.objects.get(slug=researcher.post(route(study, kind)).json()["slug"]) for kind in ("copy/", "pilot/")
    )
    assert (copy.uses_features, copy.feature_checksum) == (True, study.feature_checksum)
    assert (pilot.uses_features, pilot.feature_checksum) == (False, "")
    researcher.delete(route(study, f"?confirm={study.slug}"))
    assert [table.study for table in FeatureTable.objects.all()] == [copy]


def test_without_the_network_the_page_offers_the_upload_and_no_command(researcher, site, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    study = researcher.launch(6)
    page = site.get(f"/studies/{study.slug}/results/advanced/").text
    assert "Whoever runs this site can also install" in page
    assert 'name="uses_features"' not in page
    researcher.patch(route(study), {"uses_features": True})
    work()
    assert "can add one. Until then" in (page := site.get(f"/studies/{study.slug}/").text)
    assert "pip install" not in page
