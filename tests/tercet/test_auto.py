"""The recommended map, as someone who chooses nothing gets it."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform

import tercet
from benchmarks.crowds import ask
from benchmarks.verdicts import judge
from embedding import designs, simulation
from tercet.reports import auto
from tests.commands import run_command

NAMES = np.array([f"n{number}" for number in range(20)])
# Three dimensions that all matter.
TRUTH = np.linalg.qr(np.random.default_rng(0).normal(size=(20, 3)))[0] * [6, 4.5, 3.5]
COLUMNS = ["target", "closer", "farther"]


def simulate(truth, n_queries, styles=({},) * 6, is_plain=True, per_query=1):
    people = [(truth, style) for style in styles]
    answers = ask(people, n_queries, per_query, np.random.default_rng(0), is_plain=is_plain)
    frame = pd.DataFrame(NAMES[answers.rows], columns=COLUMNS).assign(annotator=[f"p{n}" for n in answers.annotators])
    return frame if is_plain else frame.assign(confidence=answers.confidence)


def list_ellipses(figure):
    return [patch for patch in figure.axes[0].patches if hasattr(patch, "angle")]


@pytest.fixture(scope="module")
def frame():
    """The last of seven people guesses."""
    return simulate(TRUTH, 2_000, [{}] * 6 + [{"guessing": 1}])


@pytest.fixture(scope="module")
def result(frame):
    return tercet.fit(frame)


def test_it_finds_the_dimensions_and_orders_them_by_variance(result):
    variances = result.coordinates.var()
    # It may keep a weak axis beside the true ones.
    assert variances[["x1", "x2", "x3"]].sum() > 0.97 * variances.sum()
    assert variances.is_monotonic_decreasing
    assert result.report["dimensions"]["variance_shares"] == pytest.approx(list(variances / variances.sum()))
    assert result.report["choices"]["n_components"]["best"] == 3
    share = variances[:2].sum() / variances.sum()
    assert "The answers support 3 dimensions." in str(result)
    assert f"The first two hold {share:.0%} of the map's variance." in str(result)


def test_distances_use_all_dimensions_and_their_intervals_hold_the_truth(result):
    distances, low, high = (result.table(name) for name in ("distances", "distances-low", "distances-high"))
    of_map, true = pdist(result.coordinates), pdist(TRUTH) / pdist(TRUTH).mean()
    assert list(distances) == list(distances.index) == list(low) == list(high) == list(NAMES)
    assert squareform(distances) == pytest.approx(of_map / of_map.mean())
    assert np.corrcoef(of_map, true)[0, 1] > 0.97
    assert ((low <= distances) & (distances <= high)).all(axis=None)
    assert np.mean((squareform(low) <= true) & (true <= squareform(high))) > 0.88
    assert np.mean(squareform(high - low)) < 0.5


def test_neighbours_agree_with_the_distances(result):
    neighbours = result.table("neighbours")
    for item in NAMES:
        own = neighbours.loc[item]
        nearest = result.table("distances")[item].drop(item).nsmallest(6)
        assert (list(own["rank"]), list(own["neighbour"])) == ([1, 2, 3, 4, 5, 6], list(nearest.index))
        assert list(own["distance"]) == pytest.approx(list(nearest))
        assert list(own["high"]) == pytest.approx(list(result.table("distances-high")[item][nearest.index]), abs=0.002)
        assert own["probability_nearest"].sum() < 1.005
    assert neighbours["probability_nearest"].sum() > 0.95 * len(NAMES)
    first = neighbours[neighbours["rank"] == 1]
    is_right = first["neighbour"] == NAMES[squareform(pdist(TRUTH)).argsort()[:, 1]]
    assert is_right[first["probability_nearest"] > 0.95].all()


def test_someone_who_guesses_counts_less(result):
    weights = result.table("annotators")["reliability"]
    assert weights["p6"] < 0.3 < 0.8 < weights.drop("p6").min()
    assert "1 of the 7 annotators" in str(result)


def test_it_beats_a_flat_map_and_is_tested_on_the_same_answers(frame, result):
    named = tercet.fit(frame, "tste")
    assert result.report["held_out"]["n_queries"] == named.report["held_out"]["n_queries"]
    own, flat = (np.corrcoef(pdist(fit.coordinates), pdist(TRUTH))[0, 1] for fit in (result, named))
    assert 1 - own < (1 - flat) / 2


def test_the_picture_says_what_it_shows_and_has_regions_only_on_request(frame, result):
    shares, figure = result.report["dimensions"]["variance_shares"], result.plot(axes=(3, 1))
    assert figure.axes[0].get_xlabel() == f"Dimension 3 ({shares[2]:.0%} of the variance)"
    assert np.array_equal(figure.axes[0].collections[0].get_offsets(), result.coordinates[["x3", "x1"]])
    assert list_ellipses(figure) == []
    radii = [ellipse.width / 2 for ellipse in list_ellipses(tercet.fit(frame, regions=True).plot())]
    assert radii == result.table("regions")["major_radius"].tolist()


@pytest.mark.parametrize("axes", [(1, 1), (0, 1), (1, 9), (1,), (1, 2, 3), "12", 2, (1.5, 2)])
def test_axes_that_the_map_lacks_are_refused(result, axes):
    with pytest.raises(tercet.Refusal, match=f"two different axes from 1 to {result.coordinates.shape[1]}"):
        result.plot(axes=axes)


def test_the_command_needs_no_method_and_gives_the_same_result(frame, result, tmp_path, capsys):
    frame[::-1].to_csv(path := tmp_path / "in.csv", index=False)
    run_command("fit", path, "--out", out := tmp_path / "out", "--axes", 1, 3, "--vector", "svg")
    report = json.loads((out / "report.json").read_text())
    assert (report["method"], report["held_out"]) == ("auto", result.report["held_out"])
    assert sorted([*report["files"], "map.svg"]) == sorted(path.name for path in out.iterdir())
    for name in ("map", "regions", "neighbours", "distances", "distances-low", "distances-high", "annotators"):
        pd.testing.assert_frame_equal(pd.read_csv(out / f"{name}.csv", index_col=0), result.table(name))
    assert "Dimension 3 (" in (out / "map.svg").read_text()
    assert "allow for other annotators" in capsys.readouterr().out


def test_the_command_keeps_a_fit_without_the_axes_asked_for_and_names_stale_files(frame, result, tmp_path, capsys):
    result.save(out := tmp_path / "out")
    frame.to_csv(path := tmp_path / "in.csv", index=False)
    run_command("fit", path, "--out", out, "--method", "tste", "--axes", 1, 3)
    printed = capsys.readouterr().out
    assert list(pd.read_csv(out / "map.csv")) == ["item", "map", "x1", "x2"]
    assert "ignores --axes. Choose two different axes from 1 to 2." in printed
    assert "files of an earlier result: regions.csv, neighbours.csv, distances.csv" in printed


def test_large_tables_are_left_out_and_the_summary_says_so(result, monkeypatch):
    monkeypatch.setattr(auto, "MAX_ITEMS_FOR_INTERVALS", 19)
    assert "the tables of intervals are left out" in str(result)
    assert result.table("distances").shape == (20, 20)
    monkeypatch.setattr(auto, "MAX_ITEMS_FOR_DISTANCES", 19)
    assert "the table of all distances is left out" in str(result)
    with pytest.raises(tercet.Refusal, match="It has: map, regions, neighbours, annotators"):
        result.table("distances")


def test_two_cores_give_the_same_result_and_warnings(monkeypatch):
    apart = pd.concat([simulate(TRUTH[:10], 200)[COLUMNS], pd.DataFrame([list("xyz"), list("yxz")], columns=COLUMNS)])
    monkeypatch.setattr("tercet.analyses.auto.MIN_ANSWERS_FOR_TWO_CORES", 0)
    reports = []
    for n_cores in (1, 2):
        monkeypatch.setattr("numba.config.NUMBA_NUM_THREADS", n_cores)
        with pytest.warns(UserWarning, match="2 disconnected groups"):
            reports.append(tercet.fit(apart).report)
    assert reports[0] == reports[1]


def test_a_number_fixes_the_dimensions(frame):
    fixed = tercet.fit(frame, dimensions=1, maps=1)
    assert (list(fixed.coordinates), fixed.report["parameters"]["n_components"]) == (["x1"], 1)
    assert "The map has 1 dimension, as asked, but the answers support 3." in str(fixed)
    assert np.corrcoef(fixed.coordinates["x1"], np.arange(20))[0, 1] > 0
    assert "we chose that number" in fixed.report["methods_text"]
    assert "95% interval" in fixed.plot().axes[0].get_ylabel()


def test_a_parameter_of_another_method_is_refused_with_that_method(frame):
    with pytest.raises(tercet.Refusal, match=r'name the method, such as --method tste.*method="tste"'):
        tercet.fit(frame, parameters={"penalty": 0.5})


def test_ties_and_answers_without_a_confidence_are_fitted_too():
    frame = simulate(TRUTH[:10, :2], 300, is_plain=False)
    frame.loc[:99, "confidence"], frame.loc[100:119, "confidence"] = np.nan, 0.5
    report = tercet.fit(frame).report
    assert (report["n_fitted"], report["not_fitted"]) == (300, {})
    assert "Relative distance comparisons with confidence judgements" in report["methods_text"]


def test_the_methods_text_says_only_what_was_done(result):
    text, *references = result.report["methods_text"].split("\n\n")
    assert [reference[:18] for reference in references] == [
        "Leimkuhler, B. and",
        "Neal, R. M. (1996)",
        "van der Maaten, L.",
    ]
    assert not any(word in text for word in ("confidence", "feature", "two triplets", "we chose"))


def test_one_annotator_speaks_only_for_themselves():
    summary = str(tercet.fit(simulate(TRUTH[:10, :2], 300, [{}])))
    assert "hold for these annotators only" in summary
    assert "most reliable" not in summary


def test_a_majority_of_guessers_is_weighted_down_too():
    result = tercet.fit(simulate(TRUTH[:12, :2], 600, [{"guessing": 1}] * 6 + [{}] * 4, per_query=2))
    assert "6 of the 10 annotators count less than half" in str(result)


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_map_that_follows_one_guesser_and_ignores_the_others_has_finite_draws():
    assert judge(25, 60, 5, guessing=1, seed=3) == "too_early"


def test_many_answers_on_too_few_items_for_a_test_still_give_dimensions():
    square = np.array([[0, 0], [1, 0], [0, 1], [1, 1], [0.5, 0.4], [0.2, 0.6]])
    result = tercet.fit(simulate(square, 60, is_plain=False, per_query=6))
    assert result.report["held_out"] is None
    assert "The answers support 2 dimensions" in str(result)


def test_guesses_support_no_dimension():
    result = tercet.fit(simulate(TRUTH, 1_500, [{"guessing": 1}] * 6))
    assert list(result.coordinates) == ["x1", "x2"]
    assert "The answers support no dimension" in str(result)


def test_answers_without_errors_give_a_line():
    line = np.linspace(0, 1, 12)[:, None] ** 1.5
    rows, _ = simulation.answer_queries(line, designs.balanced_random(12, 500, 0))
    result = tercet.fit(pd.DataFrame(NAMES[rows], columns=COLUMNS))
    assert abs(result.coordinates["x1"].corr(pd.Series(line[:, 0], NAMES[:12]), method="spearman")) == pytest.approx(1)
    assert "The answers support 1 dimension. The map's second holds" in str(result)


def test_one_answer_gives_a_result_that_claims_nothing(tmp_path):
    result = tercet.fit(pd.DataFrame([list("abc")], columns=COLUMNS))
    assert "too few or too noisy to tell" in str(result)
    assert "The map is not firm" in str(result)
    assert result.report["dimensions"]["n_supported"] == 0
    assert len(result.table("neighbours")) == 6
    result.save(tmp_path)
    json.loads((tmp_path / "report.json").read_text(), parse_constant=pytest.fail)


def test_groups_that_were_never_compared_have_no_distance():
    large = simulate(TRUTH[:10, :2], 200)[COLUMNS]
    apart = pd.concat([large, pd.DataFrame([list("xyz"), list("yxz")], columns=COLUMNS)])
    with pytest.warns(UserWarning, match="2 disconnected groups"):
        result = tercet.fit(apart)
    for name in ("distances", "distances-low", "distances-high"):
        assert result.table(name)["x"].notna().tolist() == [False] * 10 + [True] * 3
    assert np.nanmean(squareform(result.table("distances"), checks=False)) == pytest.approx(1)
    assert sorted(result.table("neighbours").loc["x", "neighbour"]) == ["y", "z"]


def test_features_place_unjudged_items_with_wider_regions():
    rng = np.random.default_rng(0)
    features = pd.DataFrame(TRUTH[:, :2] @ rng.normal(size=(2, 5)) + rng.normal(0, 0.5, (20, 5)), NAMES)
    frame = simulate(TRUTH[:16, :2], 500)
    result = tercet.fit(frame, features=features, regions=True)
    is_predicted, radii = result.table("map")["predicted"], result.table("regions")["major_radius"]
    assert list(is_predicted.index[is_predicted]) == list(NAMES[16:])
    assert radii[is_predicted].min() > radii[~is_predicted].median()
    assert np.corrcoef(squareform(result.table("distances")), pdist(TRUTH[:, :2]))[0, 1] > 0.9
    assert result.report["features"]["held_out_without"] == tercet.fit(frame).report["held_out"]
    assert result.report["features"]["new_items"]["accuracy"] > 0.7
    assert "no evidence that those features agree with people" in str(result)
