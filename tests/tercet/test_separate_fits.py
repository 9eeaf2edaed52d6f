"""`--by`, difference scales and test-retest reliability. All answers but the shared files' are simulated."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist

import tercet
from benchmarks.difference_scales import LEVELS, answer_triads
from benchmarks.retest import answer_again
from tercet.cli import run
from tercet.files.levels import read_levels_from_names
from tercet.statistics.retest import measure_retest
from tercet.tasks import TASKS

# Their natural order is not that of their values.
NAMES = np.array([f"contrast_{round(level, 2 + number % 2):g}.png" for number, level in enumerate(LEVELS)])
EXPONENTS = {"ann": 0.5, "bo": 1, "cy": 2}


def observe(exponents=EXPONENTS, names=NAMES, seed=0, **columns):
    rng = np.random.default_rng(seed)
    return pd.concat(
        pd.DataFrame(
            names[answer_triads(LEVELS**exponent, 0.1, 3, rng)], columns=["target", "closer", "farther"]
        ).assign(annotator=person, session=session, **columns)
        for person, exponent in exponents.items()
        for session in ("before", "after")
    ).reset_index(drop=True)


def test_the_command_draws_each_observers_curve_and_names_who_is_left_out(tmp_path, capsys):
    frame, out = observe(), tmp_path / "out"
    backwards = frame[:720].assign(annotator="eve", closer=frame["farther"], farther=frame["closer"])
    pd.concat([frame, frame[:4].assign(annotator="dee"), backwards]).to_csv(tmp_path / "a.csv", index=False)
    run(["fit", str(tmp_path / "a.csv"), "--by", "annotator", "--method", "mlds", "--out", str(out)])
    printed = capsys.readouterr().out
    assert "too few answers: “dee”" in printed
    assert "reversed: “eve”" in printed
    assert "Test-retest agreement between sessions" in printed
    scales = pd.read_csv(out / "scale.csv")
    np.testing.assert_allclose(scales["scale"], scales["level"] ** scales["annotator"].map(EXPONENTS), atol=0.06)
    assert (scales["high"] - scales["low"]).between(0, 0.12).all()
    assert set(json.loads((out / "report.json").read_text())["files"]) == {path.name for path in out.iterdir()}
    with pytest.raises(tercet.Refusal, match="separate results"):
        tercet.load(out)


@pytest.mark.parametrize("form", [dict, pd.Series, lambda levels: pd.Series(levels).to_frame("size")])
def test_levels_can_be_given_where_the_names_have_none(form):
    names = np.array(list("jihgfedcba"))
    frame = observe({"ann": 2}, names)
    with pytest.raises(tercet.Refusal, match="“a” has no number"):
        tercet.fit(frame, "mlds")
    found = tercet.fit(frame, "mlds", levels=form(dict(zip(names.tolist(), LEVELS.tolist(), strict=True))))
    np.testing.assert_allclose(found.coordinates.loc[names, "x1"], LEVELS**2, atol=0.06)


@pytest.mark.parametrize(
    ("names", "levels"),
    [
        ("0.25.png 0.5.PNG 1.jpg", [0.25, 0.5, 1]),
        ("level-1 level-2 level-10", [1, 2, 10]),
        ("-5 0 +5", [-5, 0, 5]),
        ("i0050 i0114 i1000", [50, 114, 1000]),
        ("set1_5 set1_10", [5, 10]),
        ("c0_25 c0_5 c0_75", None),
        ("c025 c05 c1", None),
        ("1e-3 1e-2 1e-1", None),
        ("1,25 1,5 1,75", None),
        ("500Hz 1kHz", None),
        ("a1_b5 a2_b3", None),
        ("1 1.0 2", None),
        ("tilt-10 tilt0 tilt10", None),
    ],
)
def test_names_give_levels_unless_they_are_doubtful(names, levels):
    if levels:
        assert read_levels_from_names(names.split()) == levels
    else:
        with pytest.raises(tercet.Refusal):
            read_levels_from_names(names.split())


def test_triads_give_difference_scales_unless_another_method_is_named():
    frame = observe()
    assert tercet.fit(frame, by="session", dimensions=1).report["method"] == "mlds"
    assert tercet.fit(frame, "tste", by="session", dimensions=1).report["method"] == "tste"
    assert "--method mlds" in repr(tercet.fit(frame, "tste"))


def test_conditions_stay_apart_unless_they_are_pooled():
    frame = pd.concat([observe({"ann": 0.5}, condition="day"), observe({"ann": 2}, condition="night")])
    apart, pooled = (tercet.fit(frame, "mlds", by="annotator", pool=pool) for pool in (False, True))
    middle = apart.coordinates.loc[NAMES[4]].set_index("condition")["x1"]
    np.testing.assert_allclose(middle[["day", "night"]], LEVELS[4] ** np.array([0.5, 2]), atol=0.05)
    assert list(pooled.coordinates) == ["annotator", "x1"]
    assert "conditions pooled" in repr(pooled)
    assert pooled.table("retest")["condition"].tolist() == ["day", "night"]
    with pytest.raises(tercet.Refusal, match="2 conditions"):
        tercet.fit(frame, "mlds")


@pytest.mark.parametrize(("by", "method"), [("condition", "auto"), ("site", "tste")])
def test_the_maps_are_aligned_and_show_the_item_that_moved(by, method):
    rng = np.random.default_rng(0)
    first = rng.normal(size=(12, 2))
    second, frames = np.vstack([first[0] + [2, 2], first[1:]]), []
    for name, truth in [("a", first), ("b", second)]:
        rows = rng.random((900, 12)).argsort()[:, :3]
        gaps = np.linalg.norm(truth[rows] - truth[rows[:, :1]], axis=2) * rng.lognormal(0, 0.1, rows.shape)
        answers = np.take_along_axis(rows, gaps.argsort(), axis=1)
        frames.append(pd.DataFrame(answers, columns=["target", "closer", "farther"]).assign(**{by: name}))
    result = tercet.fit(pd.concat(frames), method, by=by, dimensions=2)
    maps = [own[["x1", "x2"]].to_numpy() for _, own in result.coordinates.groupby(by)]
    moves = np.linalg.norm(maps[0] - maps[1], axis=1)
    assert moves[0] > 3 * np.median(moves)
    assert np.corrcoef(pdist(maps[1]), pdist(second))[0, 1] > 0.95
    assert (result.table("fits")["accuracy"] > 0.8).all()
    assert len(result.plot().axes) == 2


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"by": "annotator", "method": "mvte"}, "one map"),
        ({"by": "nobody"}, "nobody"),
        ({"by": 3}, "name of a column"),
        ({"levels": {}}, "--method mlds"),
        ({"method": "mlds", "dimensions": 2}, "one dimension"),
        ({"method": "mlds", "parameters": {"lapse": 2}}, "lapse"),
        ({"method": "mlds", "levels": {NAMES[0]: 1}}, "has no number"),
        ({"by": "annotator"}, "too few different triads"),
        ({"by": "annotator", "method": "tste"}, "too few answers"),
    ],
)
def test_a_wrong_request_is_refused(options, reason):
    with pytest.raises(tercet.Refusal, match=reason):
        tercet.fit(observe()[:7], **options)


def test_retest_counts_pairs_between_sessions_or_else_between_passes():
    queries = pd.DataFrame({"target": "t", "closer": list("abcde"), "farther": "z", "annotator": "p"})
    turned = queries.assign(closer="z", farther=queries["closer"])
    frame = pd.concat([queries.assign(session=1)] * 2 + [pd.concat([queries[:4], turned[4:]]).assign(session=2)])
    answers = tercet.read(frame)
    assert measure_retest(answers, between_sessions=True)[:2] == (5, 8 / 10)
    assert measure_retest(answers, between_sessions=False)[:2] == (5, 13 / 15)


def test_the_retest_of_ratings_is_pearsons_correlation():
    own = answer_again(TASKS["rating"], 50, 2, 0.5, np.random.default_rng(0))
    expected = np.corrcoef(own.values[:, 0].reshape(2, -1))[0, 1]
    assert measure_retest(own, between_sessions=True)[:2] == (50, pytest.approx(expected))


@pytest.mark.parametrize("name", ["choice", "rank", "select", "rating", "arrangement"])
def test_retest_is_at_chance_for_guesses_and_perfect_without_noise(name):
    task, rng = TASKS[name], np.random.default_rng(0)
    guessed, exact = (
        measure_retest(answer_again(task, 300, 2, noise, rng), between_sessions=True) for noise in (1e3, 0)
    )
    assert guessed[1] == pytest.approx(0 if task.n_values else task.chance, abs=0.12)
    assert exact[1] == pytest.approx(1)
