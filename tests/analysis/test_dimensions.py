import io
import zipfile

import frictionless
import numpy as np
import pytest

import tercet
from benchmarks.inputs import draw_queries
from tercet.methods.sparse import SparseMethod
from tercet.tasks import TASKS
from tests.files import parse_csv
from tests.people import route

pytestmark = [pytest.mark.slow, pytest.mark.django_db(transaction=True)]
KINDS = ["cup", "dog", "car"]


def write_answers():
    """Two items of one kind leave the third odd. Otherwise people guess."""
    queries = draw_queries(18, 1_500, np.random.default_rng(0))
    n_alike = (queries[:, :, None] % 3 == queries[:, None] % 3).sum(axis=2)
    rows = TASKS["odd_one_out"].order_by_role(queries, n_alike.argmin(axis=1))
    names = np.array([f"{KINDS[number % 3]}{number}" for number in range(18)])[rows]
    return "item1,item2,item3,odd\n" + "".join(f"{a},{b},{c},{c}\n" for a, b, c in names)


def test_each_kind_gets_a_dimension_in_the_files_of_a_fit(tmp_path):
    (tmp_path / "answers.csv").write_text(write_answers())
    result = tercet.fit(tmp_path / "answers.csv", "sparse")
    result.save(tmp_path / "out")
    rows = parse_csv((tmp_path / "out/dimensions.csv").read_bytes())
    assert sorted({row[f"top{rank}"][:3] for rank in range(1, 7)}.pop() for row in rows[:3]) == sorted(KINDS)
    assert result.report["held_out"]["accuracy"] > 0.72
    assert f"The fit kept {result.coordinates.shape[1]} of 30 dimensions" in str(result)
    assert "Hebart, M. N." in result.report["methods_text"]
    with pytest.raises(tercet.Refusal, match="from 1 to 200"):
        tercet.fit(tmp_path / "answers.csv", "sparse", dimensions=201)


def test_a_fit_that_drops_no_dimension_starts_again_from_more(tmp_path):
    (path := tmp_path / "answers.csv").write_text(write_answers())
    shares = []
    grown = tercet.fit(path, "sparse", dimensions=2, callback=shares.append)
    n_at_start = grown.report["parameters"]["n_components"]
    assert 3 <= grown.coordinates.shape[1] < n_at_start
    assert f"of {n_at_start} dimensions" in str(grown)
    assert f"from {n_at_start} starting dimensions (raised from 2," in grown.report["methods_text"]
    assert (np.diff(shares) > -1e-9).all()
    assert (np.diff(shares).max() < 0.05, shares[-1]) == (True, pytest.approx(1))

    direct = tercet.fit(path, "sparse", dimensions=n_at_start)
    assert direct.coordinates.equals(grown.coordinates)
    assert direct.report["held_out"] == grown.report["held_out"]
    assert "raised" not in direct.report["methods_text"]


def test_starting_again_ends_at_the_limit_and_the_page_says_so_beside_the_ceiling(researcher, site, monkeypatch):
    monkeypatch.setattr(SparseMethod, "max_dimensions", 3)
    study = researcher.import_table(write_answers())
    summary = researcher.carry_out(study, "sparse", dimensions=1)["summary"]
    assert (summary["sparse"]["n_dimensions"], summary["sparse"]["n_first_tried"]) == (3, 1)
    page = site.get(f"/studies/{study.slug}/results/dimensions/nameable/").text
    assert "It dropped none, so the answers may hold more." in page
    assert f"{summary['ceiling']['high']:.1%}" in page
    archive = zipfile.ZipFile(io.BytesIO(researcher.get(route(study, "archive.zip")).getvalue()))
    assert b"--method sparse --dimensions 3 " in archive.read("settings.json")


def test_names_from_two_tabs_reach_the_downloads_as_text(researcher, site, tmp_path):
    study = researcher.import_table(write_answers())
    run = researcher.carry_out(study, "sparse")["id"]
    site.post(f"/runs/{run}/names/", {"name-1": "=SUM(1)", "shown-1": "", "name-2": "", "shown-2": ""})
    site.post(f"/runs/{run}/names/", {"name-1": "", "shown-1": "", "name-2": " <b>größe</b>\n", "shown-2": ""})
    listed = researcher.post(f"/api/v1/runs/{run}/dimensions/", {"number": 3, "name": "$x$"}).json()
    assert [dimension["name"] for dimension in listed[:3]] == ["=SUM(1)", "<b>größe</b>", "$x$"]
    assert "&lt;b&gt;größe" in site.get(f"/studies/{study.slug}/results/dimensions/nameable/").text
    assert parse_csv(researcher.get(f"/api/v1/runs/{run}/dimensions.csv").getvalue())[0]["name"] == "'=SUM(1)"
    assert "x2: <b>größe</b>" in parse_csv(researcher.get(f"/api/v1/runs/{run}/map.csv").getvalue())[0]
    assert b"x3: $x$" in researcher.get(f"/api/v1/runs/{run}/figure.svg").getvalue()
    zipfile.ZipFile(io.BytesIO(researcher.get(route(study, "archive.zip")).getvalue())).extractall(tmp_path / "zip")
    assert "größe" in (tmp_path / "zip/results/sparse/dimensions.csv").read_text()
    assert frictionless.validate(tmp_path / "zip/datapackage.json").flatten(["message"]) == []

    for body in [{"number": 99, "name": "x"}, {"number": 1, "name": "x" * 81}]:
        assert researcher.post(f"/api/v1/runs/{run}/dimensions/", body).status_code == 400
    viewer = researcher.share(study, "viewer")
    assert viewer.post(f"/api/v1/runs/{run}/dimensions/", {"number": 1, "name": "x"}).status_code == 403
