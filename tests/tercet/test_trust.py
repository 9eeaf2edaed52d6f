"""`tercet trust` and `tercet.trust`."""

import json

import numpy as np
import pytest

import tercet
from benchmarks.crowds import ask, draw_people, write_table
from tercet.statistics import cross_validation
from tests.commands import run_command


@pytest.fixture
def table(tmp_path):
    rng = np.random.default_rng(0)
    answers = ask(draw_people(rng.normal(size=(12, 2)), 5, 0.1, rng), 400, 3, rng, is_plain=True)
    (path := tmp_path / "in.csv").write_text(write_table(answers))
    return path


def test_the_command_writes_the_map_its_regions_and_the_learning_curve(table, tmp_path, capsys):
    run_command("trust", table, "--out", out := tmp_path / "out")
    report, printed = json.loads((out / "report.json").read_text()), capsys.readouterr().out
    assert sorted(report["files"]) == sorted(path.name for path in out.iterdir())
    assert {"map.csv", "regions.csv", "learning-curve.csv", "learning-curve.png"} < set(report["files"])
    assert (report["method"], report["held_out"]["verdict"]) == ("auto", "above_chance")
    assert report["held_out"]["accuracy"] == report["curve"][-1]["accuracy"] > report["people"]["agreement"]
    assert "The answers support 2 dimensions." in printed
    assert "In five-fold cross-validation by query, a map with learnt dimensions" in report["methods_text"]


def test_the_map_that_is_tested_is_the_recommended_one(table):
    tested, fitted = tercet.trust(table, seed=3), tercet.fit(table, "auto", seed=3)
    assert tested.coordinates.equals(fitted.coordinates)
    assert tested.table("regions").equals(fitted.table("regions"))


def test_answers_without_annotators_have_a_ceiling_but_no_agreement(table):
    result = tercet.trust(tercet.read(table).to_frame().drop(columns="annotator"), dimensions=1)
    assert (result.report["people"], result.report["regions"]["samples_annotators"]) == (None, False)
    assert list(result.coordinates) == ["x1"]
    assert "The answers support 2 dimensions. A map in 1 leaves some structure out." in str(result)
    assert "the noise ceiling is" in str(result)


@pytest.mark.parametrize(
    ("n_rows", "arguments", "cause"),
    [
        (90, {}, "30 different queries, of 50 needed"),
        (2, {}, "too few answers for a map"),
        (600, {"dimensions": 0}, "--dimensions must be from 1 to 20"),
        (600, {"dimensions": 13}, "Only 12 items have answers"),
        (600, {"seed": -1}, "--seed must be"),
    ],
)
def test_what_cannot_be_tested_is_refused(table, n_rows, arguments, cause):
    with pytest.raises(tercet.Refusal, match=cause):
        tercet.trust(tercet.read(table).to_frame().head(n_rows), **arguments)


def test_a_large_study_is_tested_on_one_fold_and_says_so(table, monkeypatch):
    monkeypatch.setattr(cross_validation, "AMPLE_TESTS", 200)
    monkeypatch.setattr(cross_validation, "AMPLE_TESTED_SETS", 20)
    report = tercet.trust(table).report
    score, curve = report["held_out"], report["curve"]
    assert score["n_queries"] == pytest.approx(400 / 5, rel=0.25)
    assert [point["n_answers"] for point in curve] == pytest.approx([120, 240, 480, 960], rel=0.25)
    assert score["accuracy"] == pytest.approx(curve[-1]["accuracy"])
    assert "In a held-out fifth of the queries" in report["methods_text"]
