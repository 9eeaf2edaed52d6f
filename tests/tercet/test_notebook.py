"""`import tercet`, as a notebook uses it."""

import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import tercet
from embedding import designs, simulation
from tests.manual import assert_printed, read_blocks
from tests.requirements import ROOT

NAMES = np.array(["<b>bold</b>", "item", "map", *"defghij"])


@pytest.fixture(scope="module")
def frame():
    truth = np.random.default_rng(0).normal(size=(10, 2))
    rows, confidence = simulation.answer_queries(truth, designs.balanced_random(10, 300, 0), slider=True)
    return pd.DataFrame(NAMES[rows], columns=["target", "closer", "farther"]).assign(confidence=confidence)


def test_the_worked_example_runs_without_django_and_prints_what_the_page_shows(tmp_path):
    shutil.copytree(ROOT / "docs" / "examples", tmp_path / "docs" / "examples")
    code = "\n".join(read_blocks("notebook", "python"))
    check = "import sys; assert not {'django', 'celery', 'crowd'} & set(sys.modules)"
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("DJANGO", "TERCET"))}
    printed = subprocess.check_output(
        [sys.executable, "-W", "error::UserWarning", "-c", f"{code}\n{check}"], cwd=tmp_path, env=environment, text=True
    )
    for shown in read_blocks("notebook", "text"):
        assert_printed(shown, printed)
    assert (tmp_path / "hues.pdf").read_bytes().startswith(b"%PDF")
    # The simulated hues lie on a circle, so their angles must go round it once.
    points = pd.read_csv(tmp_path / "results" / "map.csv", index_col="item")
    wheel = points.loc[["red", "orange", "yellow", "lime", "green", "teal", "cyan", "azure", "blue", "violet"]]
    steps = np.diff(np.unwrap(np.arctan2(wheel["x2"], wheel["x1"])))
    assert len(set(np.sign(steps))) == 1


def test_coordinates_are_indexed_by_name_and_saved_as_they_are(frame, tmp_path):
    result = tercet.fit(tercet.read(frame), method="tspte", dimensions=np.int64(3), seed=np.int64(1))
    assert (list(result.coordinates), sorted(result.coordinates.index)) == (["x1", "x2", "x3"], sorted(NAMES))
    result.save(str(out := tmp_path / "new" / "folder"))
    assert json.loads((out / "report.json").read_text()) == result.report
    saved = pd.read_csv(out / "map.csv", index_col="item")
    pd.testing.assert_frame_equal(saved.drop(columns="map"), result.coordinates)


def test_the_order_of_the_rows_does_not_matter(frame):
    shuffled = frame.sample(frac=1, random_state=0)
    assert tercet.fit(frame, "tspte").coordinates.equals(tercet.fit(shuffled, "tspte").coordinates)


def test_several_maps_are_told_apart_by_a_column(frame):
    assert tercet.fit(frame, "mvte").coordinates.loc["d", "map"].tolist() == [1, 2]


def test_distances_are_a_square_table_and_no_map(frame):
    result = tercet.fit(frame, "distances", parameters={"method": "tree"})
    assert list(result.table("distances")) == list(result.table("distances").index)
    assert "spanning tree" in result.report["methods_text"]
    with pytest.raises(tercet.Refusal, match=r'result\.table\("distances"\)'):
        result.coordinates.head()
    with pytest.raises(tercet.Refusal, match="It has: distances"):
        result.table("regions")


def test_jupyter_gets_the_figure_and_the_summary_as_text(frame):
    result = tercet.fit(frame.rename(columns={"target": "<target>"}), regions=True)
    page, figure = result._repr_html_(), result.plot()
    assert all(part in page for part in ("&lt;target&gt;", "Held-out accuracy", "data:image/png;base64,iVBOR"))
    assert isinstance(figure, Figure)
    assert figure._repr_png_().startswith(b"\x89PNG")
    radii = [patch.width / 2 for patch in figure.axes[0].patches if hasattr(patch, "angle")]
    assert radii == result.table("regions")["major_radius"].tolist()


def test_the_methods_text_names_what_was_changed(frame):
    text = tercet.fit(frame, "soe", parameters={"penalty": 0.25}).report["methods_text"]
    assert "soft ordinal embedding (Terada and von Luxburg, 2014), seed 0. We set penalty = 0.25." in text


def test_groups_that_were_never_compared_are_a_warning():
    apart = pd.DataFrame([list("abc"), list("xyz")], columns=["target", "closer", "farther"])
    with pytest.warns(UserWarning, match="2 disconnected groups"):
        assert tercet.fit(apart).report["n_groups"] == 2


def test_progress_rises_to_one(frame):
    shares = []
    tercet.fit(frame, regions=True, callback=shares.append)
    assert (shares == sorted(shares), shares[-1]) == (True, pytest.approx(1))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"method": "TSNE"}, "The methods are auto, tspte, tste, "),
        ({"dimensions": 2.5}, "from 1 to 20"),
        ({"dimensions": True}, "from 1 to 20"),
        ({"seed": None}, "from 0 to"),
        ({"method": "mixture", "dimensions": "auto"}, "for one map"),
    ],
)
def test_a_bad_argument_is_a_value_error_that_explains(frame, arguments, cause):
    with pytest.raises(ValueError, match=cause):
        tercet.fit(frame, **arguments)


def test_regions_need_enough_queries(frame):
    with pytest.raises(tercet.Refusal, match="50 different queries, not 20"):
        tercet.fit(frame[:20], "tste", regions=True)
