import json

import numpy as np
import pytest
from PIL import Image
from scipy.spatial.distance import pdist

import tercet
from crowd.errors import Refusal
from embedding import designs, simulation
from tercet.methods import METHODS
from tests.commands import run_command
from tests.files import parse_csv

pytestmark = pytest.mark.filterwarnings("ignore:Glyph")

TRUTH = np.random.default_rng(0).normal(size=(12, 2))
NAMES = ["$^$", "=cell", *(f"n{number}" for number in range(2, 11)), "猫"]


@pytest.fixture
def table(tmp_path):
    triplets, confidence = simulation.answer_queries(TRUTH, designs.balanced_random(12, 500, 0), slider=True)
    rows = [
        f"{','.join(NAMES[item] for item in row)},{sure},p{number % 3}"
        for number, (row, sure) in enumerate(zip(triplets, confidence, strict=True))
    ]
    (path := tmp_path / "in.csv").write_text("\n".join(["head,winner,loser,confidence,worker", "n2,n2,n3,1,p0", *rows]))
    return path


def fit(path, *arguments):
    run_command("fit", path, "--out", out := path.parent / "out", *arguments)
    return out, json.loads((out / "report.json").read_text())


def read_points(content):
    return np.array([[float(row["x1"]), float(row["x2"])] for row in parse_csv(content)])


@pytest.mark.parametrize("method", METHODS)
def test_every_method_writes_its_result_a_picture_and_a_report(table, capsys, method):
    out, report = fit(table, "--method", method)
    assert (report["n_items"], report["n_triplets"], report["left_out"]) == (12, 500, {"repeats an item": [2]})
    assert report["held_out"]["accuracy"] > 0.9
    assert sorted(report["files"]) == sorted(path.name for path in out.iterdir())
    stem = "distances" if METHODS[method].family == "distances" else "map"
    n_maps = 2 if method in ("mvte", "mixture") else 1
    assert [row["item"].lstrip("'") for row in parse_csv((out / f"{stem}.csv").read_bytes())] == NAMES * n_maps
    assert len(Image.open(out / f"{stem}.png").getcolors(2**20)) > 50
    assert "Left out 1 row, which repeats an item: line 2" in capsys.readouterr().out
    if method == "reliability":
        people = parse_csv((out / "annotators.csv").read_bytes())
        assert [(row["annotator"], float(row["reliability"]) > 0.9) for row in people] == [
            (f"p{n}", True) for n in range(3)
        ]
    if n_maps > 1:
        assert [row["annotator"] for row in parse_csv((out / "preferences.csv").read_bytes())] == ["p0", "p1", "p2"]


def test_auto_finds_the_dimensions_and_the_map_is_the_true_one(table):
    out, report = fit(table, "--method", "tspte", "--dimensions", "auto", "--param", "max_iter=200")
    assert (report["parameters"]["n_components"], report["parameters"]["max_iter"]) == (2, 200)
    assert pdist(read_points((out / "map.csv").read_bytes())) == pytest.approx(pdist(TRUTH), abs=0.25)


def test_unknown_distances_are_empty_cells(tmp_path):
    (path := tmp_path / "in.csv").write_text("target,closer,farther,confidence\na,b,c,0.75\n")
    out, report = fit(path, "--method", "distances", "--param", "method=tree")
    assert parse_csv((out / "distances.csv").read_bytes())[1]["c"] == ""
    assert (report["n_unknown_pairs"], report["held_out"]) == (1, None)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--dimensions", "0"], "from 1 to 20"),
        (["--dimensions", "13"], "from 1 to 12"),
        (["--maps", "3"], "t-STE has no --maps"),
        (["--seed", "-1"], "--seed must be"),
        (
            ["--param", "speed=9"],
            "no parameter speed. Its parameters are: degrees_of_freedom, feature_share, max_iter, penalty",
        ),
        (["--param", "penalty=much"], "penalty must be a number"),
        (["--param", "n_components=3"], "with --dimensions"),
        (["--dimensions", "two"], "from 1 to 20, or auto"),
        (["--method", "mvte", "--regions"], "methods that give one map"),
    ],
)
def test_a_bad_option_is_explained(table, arguments, cause):
    with pytest.raises(Refusal, match=cause):
        fit(table, "--method", "tste", *arguments)


@pytest.mark.parametrize("method", ["tspte", "distances"])
def test_plain_choices_get_no_made_up_confidence(tmp_path, method):
    (path := tmp_path / "in.csv").write_text("target,closer,farther\n1,2,3\n")
    with pytest.raises(Refusal, match="gives no confidence"):
        fit(path, "--method", method)


def test_conditions_are_fitted_together_only_on_request(tmp_path, capsys):
    (path := tmp_path / "in.csv").write_text("target,closer,farther,Cond\na,b,c,shape\na,c,b,colour\nb,a,c,colour\n")
    with pytest.raises(Refusal, match=r"2 conditions: “colour” and “shape”.\n.*--where Cond=colour"):
        fit(path, "--method", "tste")
    with pytest.raises(Refusal, match="pool=True"):
        tercet.fit(tercet.read(path).to_frame())
    assert fit(path, "--method", "tste", "--where", "Cond=colour")[1]["n_triplets"] == 2
    assert fit(path, "--method", "tste", "--pool")[1]["n_triplets"] == 3
    assert "2 conditions were pooled" in capsys.readouterr().out


def test_the_input_is_never_overwritten(table):
    source = table.rename(table.with_name("map.csv"))
    with pytest.raises(Refusal, match="would overwrite"):
        run_command("fit", source, "--method", "tste", "--out", source.parent)
    assert source.read_text().startswith("head,")


@pytest.mark.parametrize("scale", [["--scale", "-3:3"], ["--scale=-3:3"], ["--scale", "-3.0:+3"]])
def test_a_scale_may_start_with_a_minus_and_files_may_be_several(tmp_path, scale):
    for person, position in [("ann", -3), ("bo", 3)]:
        (tmp_path / f"{person}.csv").write_text(f"target,left,right,slider\na,b,c,{position}\nb,c,a,{-position}\n")
    _, report = fit(tmp_path / "ann.csv", "--method", "tspte", *scale)
    assert report["n_triplets"] == 2
    run_command("fit", tmp_path / "ann.csv", tmp_path / "bo.csv", *scale, "--method=reliability", f"--out={tmp_path}")
    assert len(parse_csv((tmp_path / "annotators.csv").read_bytes())) == 2
