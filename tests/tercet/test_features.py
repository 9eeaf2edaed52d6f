import json
import os
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest

import tercet
from benchmarks.features import check_interval
from embedding import designs, simulation
from tercet.features import networks, read_features
from tests.commands import run_command
from tests.files import draw
from tests.requirements import require_model

rng = np.random.default_rng(0)
TRUTH = rng.normal(size=(40, 2))
NAMES = np.array([f"Item{number}.png" for number in range(40)])
FEATURES = pd.DataFrame(TRUTH @ rng.normal(size=(2, 5)) + rng.normal(0, 0.3, (40, 5)), NAMES).round(4)
ROWS = simulation.answer_queries(TRUTH, designs.balanced_random(30, 400, 0), noise=0.2, random_state=0)[0]
ANSWERS = pd.DataFrame(NAMES[ROWS], columns=["target", "closer", "farther"])
QUICK = {"method": "tste", "parameters": {"feature_share": 0.9}}
CLEAN = {"a": [1.5, -2.0], "b": [0.25, 3.0], "c": [1e-3, 40.0]}


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "f.csv").write_text(text, encoding)
    features = read_features(tmp_path / "f.csv")
    return dict(zip(features.items, features.values.tolist(), strict=True))


def test_the_command_places_unjudged_items_and_says_everywhere_that_it_used_features(tmp_path, capsys):
    ANSWERS.to_csv(tmp_path / "answers.csv", index=False)
    FEATURES.to_csv(tmp_path / "sizes.csv")
    flags = ["--method", "tste", "--features", tmp_path / "sizes.csv", "--out", tmp_path / "out"]
    run_command("fit", tmp_path / "answers.csv", *flags)
    table, report = pd.read_csv(tmp_path / "out/map.csv"), json.loads((tmp_path / "out/report.json").read_text())
    assert table.columns.tolist() == ["item", "map", "x1", "x2", "predicted"]
    assert table["item"][table["predicted"]].tolist() == NAMES[30:].tolist()
    assert (report["n_items"], report["unseen_items"], report["features"]["n_predicted"]) == (30, [], 10)
    assert report["features"]["held_out_without"] == tercet.fit(ANSWERS, "tste").report["held_out"]
    assert report["features"]["new_items"]["accuracy"] > 0.68
    assert "5 standardised features from sizes.csv" in report["methods_text"]
    assert "no evidence that those features agree with people" in capsys.readouterr().out


def test_the_figure_says_so_too_and_the_coordinates_stay_numbers():
    result = tercet.fit(ANSWERS, features=FEATURES, **QUICK)
    axes = result.plot().axes[0]
    assert axes.get_title("left") == "t-STE with item features"
    assert "predicted from features" in axes.get_xlabel()
    assert result.coordinates.columns.tolist() == ["x1", "x2"]


def test_regions_go_with_features_and_are_wider_for_items_that_nobody_judged():
    plain, result = (tercet.fit(ANSWERS, features=FEATURES, regions=regions, **QUICK) for regions in (False, True))
    assert result.coordinates.equals(plain.coordinates)
    radii = result.table("regions")["major_radius"]
    assert 0 < radii[NAMES[:30]].median() < radii[NAMES[30:]].median()


def test_features_of_noise_are_reported_to_place_new_items_at_chance():
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 20)), NAMES)
    report = tercet.fit(ANSWERS, "tste", features=noise).report
    assert report["held_out"] == report["features"]["held_out_without"]
    # An item at the centre is near everything, which tells a little.
    assert report["features"]["new_items"]["accuracy"] < 0.6


@pytest.mark.slow
def test_the_interval_for_new_items_covers_the_truth():
    truth, _, low, high = np.array([check_interval(seed) for seed in range(12)]).T
    assert ((low <= truth) & (truth <= high)).sum() >= 10
    assert np.mean(high - low) < 0.13


@pytest.mark.parametrize(
    "given",
    [
        FEATURES.rename(index=lambda name: f"photos/{name.lower().removesuffix('.png')}.JPG"),
        FEATURES.rename(index=lambda name: name.removesuffix(".png"))[::-1],
        FEATURES.rename_axis("item").reset_index().assign(kind="cup"),
        dict(zip(NAMES, FEATURES.to_numpy(), strict=True)),
    ],
)
def test_names_match_as_in_imports_and_items_keep_the_answers_names(given):
    expected, found = (tercet.fit(ANSWERS, features=table, **QUICK).coordinates[:30] for table in (FEATURES, given))
    pd.testing.assert_frame_equal(found, expected)


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        ({"features": FEATURES[2:]}, "2 of the 30 judged items match no name .*: Item0.png, Item1.png"),
        ({"features": FEATURES.reset_index(drop=True)}, "No name .* matches an item"),
        ({"features": FEATURES.to_numpy()}, "names as its index"),
        ({"features": FEATURES * 0}, "the same features"),
        ({"features": "missing.csv"}, "Cannot read missing.csv"),
        ({"features": FEATURES, "method": "mvte"}, "MVTE takes no --features"),
    ],
)
def test_what_cannot_work_is_refused_with_its_cause(request_, message):
    with pytest.raises(tercet.Refusal, match=message):
        tercet.fit(ANSWERS, **request_)


def test_a_result_does_not_overwrite_its_features(tmp_path):
    FEATURES.to_csv(tmp_path / "map.csv")
    with pytest.raises(tercet.Refusal, match="would overwrite"):
        tercet.fit(ANSWERS, features=tmp_path / "map.csv", **QUICK).save(tmp_path)


@pytest.mark.parametrize(
    "text",
    [
        "name,x,y\na,1.5,-2\nb,0.25,3\nc,1e-3,40\n",
        "a,1.5,-2\nb,0.25,3\nc,1e-3,40\n",
        ",0,1\na,1.5,-2\nb,0.25,3\nc,0.001,40\n",
        "Sizes in March;;\n\nNAME;x;y\n;;\na;1,5;-2\nb;0,25;3\nc;0,001;40\n\n",
        "x\ty\tItem\n1.5\t-2\ta\n0.25\t3\tb\n0.001\t40\tc\n",
        '"x" "y"\n"a" 1.5 -2\n"b" 0.25 3\n"c" 0.001 40\n',
        ",name,x,y,\n0,a,1.5,-2,\n1,b,0.25,3,\n2,c,0.001,40,\n3,c,0.001,40,\n",
        "thing,kind,x,y\na,cup,1.5,-2\nb,cup,0.25,3\nc,jug,0.001,40\n",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_table_as_people_save_it_gives_the_same_features(tmp_path, text, encoding):
    assert read(tmp_path, text, encoding) == CLEAN


@pytest.mark.parametrize("text", ["name,size\n1,0.5\n2,7\n", "1;0,5\n2;7\n", "Sizes\nid\tsize\n1.0\t0.5\n2.0\t7\n"])
def test_one_column_of_numbers_is_enough(tmp_path, text):
    assert read(tmp_path, text) == {"1": [0.5], "2": [7]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no table"),
        ("name\na.png\nb.png\n", "needs a row for each item"),
        ("name,x\na,1\nb,\nc,3\n", "Line 3 of f.csv has no value in “x”"),
        ("name,x\na,1o\nb,2\nc,3\n", "Line 2 of f.csv has “1o”, which is not a number"),
        ("name,x\na,1\nb,inf\nc,3\n", "Line 3 of f.csv has “inf”"),
        ("name,x\na,1\nb,2\na,3\n", "Line 4 of f.csv and an earlier line give a different features"),
        ("name,x\na,1\n,2\nc,3\n", "Line 3 of f.csv has no name"),
        ("name,x\na,1\nb,2,5\nc,3\n", "Line 3 of f.csv has more cells"),
        ("name\tx\na\t1,200\nb\t2,950\n", "“1,200” in “x” in f.csv could be 1200 or 1.2"),
        ("name,kind\na,cup\nb,jug\n", "needs the headings name and text"),
    ],
)
def test_a_fault_in_a_table_is_named(tmp_path, text, message):
    with pytest.raises(tercet.Refusal, match=message):
        read(tmp_path, text)


@pytest.mark.slow
def test_the_real_networks_see_what_is_alike(tmp_path, capsys):
    require_model(networks.IMAGE_MODEL)
    (folder := tmp_path / "images" / "set").mkdir(parents=True)
    files = {"a.png": draw(1), "b.png": draw(2), "copy.PNG": draw(1), "broken.jpg": b"no image", "notes.txt": b"x"}
    with zipfile.ZipFile(tmp_path / "images.zip", "w") as archive:
        for name, content in files.items():
            (folder / name).write_bytes(content)
            archive.writestr(f"set/{name}", content)
    run_command("features", folder, "--out", tmp_path / "images.csv")
    assert "Skipped broken.jpg" in capsys.readouterr().out
    saved, direct = read_features(tmp_path / "images.csv"), read_features(tmp_path / "images.zip")
    assert saved.items.tolist() == direct.items.tolist() == ["a.png", "b.png", "copy.PNG"]
    assert saved.values.shape == (3, 768)
    assert np.array_equal(saved.values, direct.values)
    assert np.array_equal(saved.values[0], saved.values[2])
    assert not np.allclose(saved.values[0], saved.values[1])

    (tmp_path / "texts.csv").write_text('name,text\n1,A dog barks\n2,"A puppy, yapping"\n3,Interest rates rose\n')
    dog, puppy, rates = read_features(tmp_path / "texts.csv").values
    assert dog @ puppy > dog @ rates + 0.3
    with pytest.raises(tercet.Refusal, match="for images"):
        run_command("features", folder, "--out", tmp_path / "wrong.csv", "--model", networks.TEXT_MODEL)


def test_without_the_extra_the_message_says_how_to_get_it(tmp_path, monkeypatch):
    (tmp_path / "a.png").write_bytes(draw(1))
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(tercet.Refusal, match=r'pip install "\.\[features\]"'):
        read_features(tmp_path)
    assert len(tercet.fit(ANSWERS, features=FEATURES, **QUICK).coordinates) == 40


@pytest.mark.slow
def test_without_the_network_the_message_says_what_to_do(tmp_path):
    (tmp_path / "a.png").write_bytes(draw(1))
    command = [sys.executable, "manage.py", "features", tmp_path, "--out", tmp_path / "f.csv"]
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "empty")}
    ended = subprocess.run(command, env=offline, capture_output=True, text=True)
    assert ended.returncode == 1
    assert "give its folder" in ended.stderr
    assert "Traceback" not in ended.stderr
    assert not (tmp_path / "f.csv").exists()


@pytest.mark.parametrize("cell", ["1,200.25", "1.200,25", "1\N{NO-BREAK SPACE}200,25", "1'200.25"])
def test_thousands_that_cannot_be_decimals_are_read(tmp_path, cell):
    assert read(tmp_path, f"name;x\na;{cell}\nb;7\n") == {"a": [1200.25], "b": [7]}


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame({"size": [0.5, 7]}, index=[1, 2]),
        pd.DataFrame([[9.0], [0.5], [7]])[1:],
        pd.DataFrame({"size": [0.5, 7], "item": [1, 2]}, index=[2, 1]),
        pd.DataFrame({"id": [1, 2], "size": [0.5, 7]}),
        pd.DataFrame({"id": [1, 2], "size": [0.5, 7]}).set_index("id"),
    ],
)
def test_an_index_names_the_items_unless_a_column_does(frame):
    features = read_features(frame)
    assert (features.items.tolist(), features.values.tolist()) == (["1", "2"], [[0.5], [7]])
