import json

import numpy as np
import pandas as pd
import pytest

import tercet
from benchmarks.viewpoints import Viewpoint, ask_each
from tercet.tasks import CHOICE
from tests.commands import run_command


def simulate():
    """Ten careful people, and then one who guesses fast."""
    rng = np.random.default_rng(0)
    points = rng.normal(size=(20, 2))
    frame = ask_each(CHOICE, [Viewpoint(points, 50)] * 10 + [Viewpoint(points, 50, guessing=1)], rng).to_frame()
    return frame.assign(response_ms=np.where(frame["annotator"] == "p0010", 300, 2_500))


def test_the_command_names_the_flagged_in_its_table_alone(tmp_path, capsys):
    simulate().to_csv(tmp_path / "answers.csv", index=False)
    run_command("annotators", tmp_path / "answers.csv", "--out", tmp_path / "out")
    table = pd.read_csv(tmp_path / "out/annotators.csv", index_col="annotator")
    assert table.index[table["flagged"]].tolist() == ["p0010"]
    assert "fast" in table.loc["p0010", "flags"]
    assert "Checked 11 annotators, and flagged 1. The flags were" in capsys.readouterr().out
    report = json.loads((tmp_path / "out/report.json").read_text())
    assert (report["n_flagged"], report["typical"]["median_ms"]) == (1, 2_500)
    assert sorted(report["files"]) == sorted(path.name for path in (tmp_path / "out").iterdir())
    assert "p0010" not in (tmp_path / "out/report.html").read_text() + json.dumps(report)


def test_an_excluded_person_is_checked_and_changes_nobody_elses_agreement():
    frame = simulate()
    is_guesser = frame["annotator"] == "p0010"
    marked = tercet.check_annotators(frame.assign(excluded=is_guesser))
    without = tercet.check_annotators(frame[~is_guesser])
    assert marked.table()["flagged"].tolist() == [False] * 10 + [True]
    assert marked.table()["agreement"].iloc[:10].tolist() == without.table()["agreement"].tolist()
    assert "Left out" not in str(marked)


def test_the_order_of_the_rows_changes_nothing():
    frame = simulate()
    in_order, shuffled = (tercet.check_annotators(rows) for rows in (frame, frame.sample(frac=1, random_state=0)))
    pd.testing.assert_frame_equal(in_order.table(), shuffled.table())


def test_answers_without_annotators_are_refused_and_a_few_answers_flag_nobody():
    with pytest.raises(tercet.Refusal, match="do not say who gave them"):
        tercet.check_annotators(simulate().drop(columns="annotator"))
    assert "Checked 1 annotator. Nobody is flagged." in str(tercet.check_annotators(simulate().head(3)))
