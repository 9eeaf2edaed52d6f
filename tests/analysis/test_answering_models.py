import io
import zipfile

import frictionless
import pandas as pd
import pytest

import tercet
from crowd.analysis.withdrawal import withdraw_annotator
from crowd.models import ModelTable
from tests.people import Volunteer, judge_by_id, route
from tests.tercet.test_compare import TRUTH, answer
from tests.tercet.test_model_answers import fill_in

pytestmark = pytest.mark.django_db(transaction=True)


def download_queries(researcher, study):
    return pd.read_csv(io.BytesIO(researcher.get(route(study, "queries.csv")).getvalue()))


def unpack(researcher, study):
    return zipfile.ZipFile(io.BytesIO(researcher.get(route(study, "archive.zip")).getvalue()))


def test_the_site_scores_answers_as_python_does_until_the_study_is_deleted(researcher, site, tmp_path):
    study = researcher.import_table(answer().to_csv(index=False))
    said = fill_in(download_queries(researcher, study))[:100]
    said.loc[0, "choice"] = "Sorry"
    reply = researcher.send_table(study, "models/", said.to_csv(index=False), "said.csv").json()
    coverage = {"n_answers": 99, "n_queries": 99, "n_shared_queries": 99, "n_unusable": 1}
    assert (reply["kind"], reply["coverage"]) == ("answers", coverage)
    assert "coverage" not in researcher.send_table(study, "models/", TRUTH.to_csv(), "true.csv").json()

    summary = researcher.carry_out(study, "models")["summary"]
    report = tercet.compare(answer(), {"said": said, "true": TRUTH}).report
    for key in ("accuracy", "interval", "coverage"):
        assert summary["models"]["said"][key] == pytest.approx(report["models"]["said"][key])
    assert summary["ceiling"] == pytest.approx(report["ceiling"])
    page = " ".join(site.get(f"/studies/{study.slug}/results/models/").text.split())
    assert ("Answers on 12 items" in page, "And on all answers, without said?" in page) == (True, True)
    archive = unpack(researcher, study)
    archive.extractall(tmp_path / "zip")
    assert "results/models/models-all.csv" in archive.namelist()
    assert b"said gave 99 usable answers" in archive.read("methods.txt")
    assert frictionless.validate(tmp_path / "zip/datapackage.json").flatten(["message"]) == []

    researcher.send_table(study, "models/", said[:50].to_csv(index=False), "said.csv")
    assert "used an earlier table for said" in site.get(f"/studies/{study.slug}/results/models/").text
    withdraw_annotator(annotator=study.annotators.get(number=2))
    assert "results/models/models.csv" not in unpack(researcher, study).namelist()
    again = researcher.carry_out(study, "models")["summary"]
    assert again["on_all_answers"]["tested"]["n_answers"] == study.answers.count() < len(answer())
    assert researcher.delete(route(study, f"?confirm={study.slug}")).status_code == 204
    assert not ModelTable.objects.exists()


def test_a_collected_study_matches_answers_by_condition_and_refuses_others_at_once(researcher):
    design = {"n_queries": 20, "answers_per_query": 2, "trials_per_annotator": 30, "n_shared_queries": 10}
    study = researcher.launch(8, conditions=[{"name": "a"}, {"name": "b"}], **design)
    queries = download_queries(researcher, study)
    left, right = ((queries[side].str[0].map(int) - queries.target.str[0].map(int)).abs() for side in ("left", "right"))
    # It answers as people do in one condition, and the other way in the other.
    said = queries.assign(choice=queries.left.where((left < right) == (queries.condition == "b"), queries.right))
    assert researcher.send_table(study, "models/", said.to_csv(index=False)).json()["coverage"]["n_queries"] == 30
    for _ in range(4):
        Volunteer(study).finish(judge_by_id)
    for condition, accuracy in [("a", 0), ("b", 1)]:
        summary = researcher.carry_out(study, "models", condition=condition)["summary"]
        assert (summary["models"]["table"]["accuracy"], summary["tested"]["n_unanswered"]) == (accuracy, 0)

    for table, message in [(said.assign(condition="c"), "only in another condition"), (queries, "no usable rows")]:
        reply = researcher.send_table(study, "models/", table.to_csv(index=False), "other.csv")
        assert (reply.status_code, message in reply.json()["detail"]) == (400, True)
    assert study.model_tables.count() == 1
