import io
import re
import zipfile

import frictionless
import numpy as np
import pytest

import tercet
from crowd.analysis.execution import Heartbeat
from crowd.analysis.withdrawal import withdraw_annotator
from tests.files import parse_csv
from tests.people import Volunteer, judge_by_id, route
from tests.tercet.test_compare import TRUTH, answer

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.mostly_fits]
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def imported(researcher):
    frame = answer(stretch=5)
    return researcher.import_table(frame.assign(email=frame.annotator.map("{}@example.org".format)).to_csv(index=False))


def unpack(researcher, study):
    return zipfile.ZipFile(io.BytesIO(researcher.get(route(study, "archive.zip")).getvalue()))


def test_the_site_scores_models_as_python_does(researcher, site, imported, tmp_path):
    reply = researcher.send_table(imported, "models/", TRUTH.drop("n3").to_csv(), f"{MARKUP}.csv")
    assert (reply.status_code, reply.json()["missing_items"]) == (201, ["n3"])
    run = researcher.carry_out(imported, "models", models=[{"name": MARKUP, "similarity": "euclidean"}])
    report = tercet.compare(answer(stretch=5), {"m": TRUTH.drop("n3")}, similarity="euclidean").report
    for key in ("accuracy", "interval", "rank_correlation"):
        assert run["summary"]["models"][MARKUP][key] == pytest.approx(report["models"]["m"][key])
    assert run["summary"]["ceiling"] == pytest.approx(report["ceiling"])

    pages = [
        site.get(f"/runs/{run['id']}/", follow=True).text,
        researcher.get(route(imported, "report.html")).getvalue().decode(),
    ]
    assert [("&lt;img src=x" in page, MARKUP in page) for page in pages] == [(True, False)] * 2
    for finding in researcher.get(f"/api/v1/runs/{run['id']}/findings/").json()[0]["findings"]:
        figure = f"/api/v1/runs/{run['id']}/findings/{finding['name']}.svg"
        assert b"</text>" in researcher.get(figure).getvalue()
        assert f'<img src="{figure}' in pages[0]
    assert "The noise ceiling" in researcher.get(route(imported, "methods.txt")).getvalue().decode()
    unpack(researcher, imported).extractall(tmp_path / "zip")
    assert (tmp_path / "zip/results/models/models.csv").exists()
    assert frictionless.validate(tmp_path / "zip/datapackage.json").flatten(["message"]) == []

    researcher.send_table(imported, "models/", TRUTH.to_csv(), f"{MARKUP}.csv")
    assert "used an earlier table" in site.get(f"/studies/{imported.slug}/results/models/").text
    site.post(f"/studies/{imported.slug}/results/models/", {"remove": MARKUP})
    assert "may have been removed" in researcher.post(f"/api/v1/runs/{run['id']}/repeat/").json()["detail"]
    assert site.get(f"/studies/{imported.slug}/results/models/").status_code == 200


def test_a_run_reports_its_progress_while_it_scores_the_models(researcher, imported, monkeypatch):
    for name in "abc":
        researcher.send_table(imported, "models/", TRUTH.to_csv(), f"{name}.csv")
    shares = []
    monkeypatch.setattr(Heartbeat, "report", lambda _, share: shares.append(share))
    researcher.carry_out(imported, "models")
    assert shares == sorted(shares)
    assert (shares[0] < 0.2, shares[-1]) == (True, pytest.approx(1))
    assert max(np.diff(shares)) < 0.2


def test_imported_columns_form_groups_and_are_published_only_once_compared(researcher, imported):
    assert [name for name in researcher.download(imported, "annotators.csv")[0] if "imported" in name] == [
        "imported_site"
    ]
    assert b"north" not in unpack(researcher, imported).read("annotators.csv")
    run = researcher.carry_out(imported, "groups", by="site", seed=0)
    assert (
        run["summary"]["groups"]["p_value"] == tercet.compare(answer(stretch=5), by="site").report["groups"]["p_value"]
    )
    assert b"north" in unpack(researcher, imported).read("annotators.csv")
    assert researcher.post(route(imported, "runs/"), {"method": "groups", "by": "email"}).status_code == 400


def test_conditions_and_questions_are_both_compared_and_both_reported(researcher, site):
    questionnaire = [{"name": "age", "text": "Age?", "kind": "number"}]
    design = {"n_queries": 60, "answers_per_query": 10, "trials_per_annotator": 50, "n_shared_queries": 10}
    study = researcher.launch(8, conditions=[{"name": "a"}, {"name": "b"}], questionnaire=questionnaire, **design)
    for number in range(20):
        person = Volunteer(study).finish(judge_by_id)
        person.post("/api/v1/questionnaire/", {"part": "after", "answers": {"age": 20 + number}})
    runs = [researcher.carry_out(study, "groups"), researcher.carry_out(study, "groups", by="age", condition="a")]
    # People are numbered from 1, and are dealt to the conditions at random.
    median = 19 + study.annotators.filter(condition__name="a").order_by("number")[4].number
    assert [[one["name"] for one in run["summary"]["groups"]["groups"]] for run in runs] == [
        ["a", "b"],
        [f"up to {median}", f"over {median}"],
    ]
    methods = researcher.get(route(study, "methods.txt")).getvalue().decode()
    for by in ("condition", "age"):
        assert f"groups by {by}" in methods
        assert f"Do the groups by {by} differ?" in site.get(f"/studies/{study.slug}/results/groups/?by={by}").text
    line = site.get(f"/studies/{study.slug}/results/").context["lines"][3]
    assert re.fullmatch(r"They were compared by condition \(p.*\) and by age \(p.*\)\.", line.text.detail)

    researcher.send_table(
        study, "models/", "name,x\n" + "".join(f"{number},{number}\n" for number in range(8)), "line.csv"
    )
    summary = researcher.carry_out(
        study, "models", condition="b", models=[{"name": "line", "similarity": "euclidean"}]
    )["summary"]
    assert (summary["models"]["line"]["accuracy"], summary["ceiling"]) == (1, [1, 1])
    assert summary["tested"]["n_answers"] + summary["tested"]["n_ties"] == 600


def test_a_withdrawal_removes_the_persons_weights(researcher, site, imported):
    run = researcher.carry_out(imported, "personal")["id"]
    assert researcher.get(f"/api/v1/runs/{run}/maps/?annotator=2").json()["titles"] == ["Everyone", "A0002"]
    withdraw_annotator(annotator=imported.annotators.get(number=2))
    people = [
        row["annotator"] for row in parse_csv(researcher.get(f"/api/v1/runs/{run}/findings/weights.csv").getvalue())
    ]
    assert (len(people), "A0002" in people) == (11, False)
    assert researcher.get(f"/api/v1/runs/{run}/maps/?annotator=2").status_code == 400
    assert "A0002" not in site.get(f"/studies/{imported.slug}/results/ways/individuals/").text


def test_new_labels_show_without_a_new_fit(researcher, site, imported):
    run = researcher.carry_out(imported, "tste")["id"]
    assert researcher.get(f"/api/v1/runs/{run}/findings/directions.csv").status_code == 409
    researcher.send_table(imported, "labels/", TRUTH.to_csv())
    assert float(parse_csv(researcher.get(f"/api/v1/runs/{run}/findings/directions.csv").getvalue())[0]["r2"]) > 0.8
    assert "Which labels does the map follow?" in site.get(f"/studies/{imported.slug}/results/labels/?run={run}").text
    researcher.report(imported, "labels")
    assert "leave-one-out R²" in researcher.get(route(imported, "methods.txt")).getvalue().decode()


def test_plain_choices_get_distances_and_a_dendrogram(researcher, site, imported):
    site.post(f"/studies/{imported.slug}/results/advanced/", {"method": "map_distances", "dimensions": 2})
    assert imported.runs.get().method == "map_distances"
    run = researcher.carry_out(imported, "map_distances")["id"]
    assert len(researcher.get(f"/api/v1/runs/{run}/heatmap/").json()["branches"]) == 11
    assert len(parse_csv(unpack(researcher, imported).read("results/map_distances/distances.csv"))) == 12
