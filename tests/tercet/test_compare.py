import json
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

import tercet
from benchmarks import comparisons
from benchmarks.crowds import draw_people
from tercet.reports.labels import LabelledMap
from tercet.tasks import CHOICE, MOST_CENTRAL, ODD_ONE_OUT, SLIDER
from tests.commands import run_command
from tests.requirements import require_data

NAMES = [f"n{number}" for number in range(12)]
TRUTH = pd.DataFrame(np.random.default_rng(0).normal(size=(12, 2)), pd.Index(NAMES, name="name"), ["a", "b"])
DISTANCES = pd.DataFrame(cdist(TRUTH, TRUTH), NAMES, NAMES)


def answer(task=CHOICE, stretch=1, n_people=12):
    """The second half of the people see the first axis stretched."""
    rng = np.random.default_rng(1)
    people = [
        *draw_people(TRUTH.values, n_people // 2, 0, rng),
        *draw_people(TRUTH.values * [stretch, 1], n_people // 2, 0, rng),
    ]
    answers = comparisons.simulate(task, people, 300, 4, rng)
    frame = pd.DataFrame(np.take(NAMES, answers.rows), columns=task.roles).assign(annotator=answers.annotators)
    frame = frame.assign(confidence=answers.confidence) if task.has_confidence else frame
    return frame.assign(site=np.where(frame.annotator < n_people // 2, "north", "south"), age=20 + frame.annotator)


def score(answers, table, **options):
    return tercet.compare(answers, {"m": table}, **options).report["models"]["m"]


@pytest.mark.slow
def test_the_published_embedding_of_things_has_its_published_score(tmp_path):
    answers, model = require_data("things/test.csv"), require_data("things/vice-embedding.csv")
    run_command("compare", answers, "--model", f"vice={model}", "--similarity", "dot", "--out", tmp_path)
    report = json.loads((tmp_path / "report.json").read_text())
    assert report["models"]["vice"]["accuracy"] == pytest.approx(0.6353, abs=1e-4)
    assert report["ceiling"] == pytest.approx([0.6420, 0.672], abs=1e-4)
    assert sorted(report["files"]) == sorted(path.name for path in tmp_path.iterdir())
    # Without the annotators, a person's own repeats vote for them.
    anonymous = tercet.read(answers, columns={"annotator": None})
    assert tercet.compare(anonymous, {"vice": model}).report["ceiling"] == pytest.approx([0.6438, 0.672], abs=1e-4)


@pytest.mark.parametrize("task", [SLIDER, CHOICE, ODD_ONE_OUT, MOST_CENTRAL], ids=lambda task: task.name)
def test_the_true_model_beats_a_random_one_and_reaches_the_ceiling(task):
    noise = TRUTH.sample(frac=1, random_state=0).set_axis(TRUTH.index)
    report = tercet.compare(answer(task), {"noise": noise, "true": TRUTH}, similarity="euclidean").report
    true, (low, high), (difference,) = report["models"]["true"], report["ceiling"], report["differences"]
    assert low < true["accuracy"] < high
    assert true["rank_correlation"] > 0.8 > 0.3 > report["models"]["noise"]["rank_correlation"]
    assert (difference["models"], difference["p_value"] < 0.001) == (["true", "noise"], True)
    worst = report["models"]["noise"]["disagreements"][0]
    assert worst["votes"][worst["people"]] == sum(worst["votes"]) >= 4


def test_the_ceiling_leaves_out_all_of_a_persons_answers():
    rows = [(f"t{n}", *order, who) for n in range(10) for order, who in [("ab", 1), ("ab", 1), ("ab", 2), ("ba", 3)]]
    frame = pd.DataFrame(rows, columns=["target", "closer", "farther", "annotator"])
    model = {name: [1.0, n] for n, name in enumerate({*frame.target, "a", "b"})}
    # Person 1 meets a tie twice, person 2 a majority of two to one, and person 3 is outvoted.
    assert tercet.compare(frame, {"m": model}).report["ceiling"] == pytest.approx([0.5, 0.75])
    alone = tercet.compare(frame.assign(annotator=1), {"m": model})
    assert alone.report["ceiling"] is None
    assert "shared queries" in str(alone)
    apart = frame.assign(condition=frame.annotator)
    assert tercet.compare(apart, {"m": model}, pool=True).report["ceiling"] is None


def test_conditions_are_pooled_only_on_request():
    frame = answer().assign(condition=lambda rows: rows.site)
    assert tercet.compare(frame, by="condition").report["groups"]["p_value"] > 0
    for request in ({"models": {"m": TRUTH}}, {"models": {"m": TRUTH}, "by": "condition"}, {"by": "age"}):
        with pytest.raises(tercet.Refusal, match="answers from 2 conditions"):
            tercet.compare(frame, **request)
    assert score(frame, TRUTH, pool=True)["accuracy"] == score(answer(), TRUTH)["accuracy"]


def test_shared_queries_of_a_download_give_the_ceiling():
    frame = answer().drop_duplicates(["target", "closer", "farther"]).assign(kind="ordinary")
    frame = frame[~frame[["target", "closer", "farther"]].apply(frozenset, axis=1).duplicated()]
    shared = pd.concat([frame.head(15).assign(kind="shared", annotator=who) for who in range(3)])
    report = tercet.compare(pd.concat([frame.tail(-15), shared]), {"m": TRUTH}).report
    assert (report["ceiling"], report["ceiling_answers"]["n_answers"]) == ([1, 1], 45)
    assert report["tested"]["n_answers"] == len(frame) + 30


def test_items_that_one_model_lacks_are_named_and_left_out_for_all():
    frame = answer()
    both = tercet.compare(frame, {"whole": TRUTH, "part": TRUTH.drop(["n3", "n10"])}, similarity="euclidean")
    rest = frame[~frame[["target", "closer", "farther"]].isin(["n3", "n10"]).any(axis=1)]
    assert both.table("models").accuracy.tolist() == [score(rest, TRUTH, similarity="euclidean")["accuracy"]] * 2
    assert "part lacks 2 items: n3 and n10." in str(both)
    with pytest.raises(tercet.Refusal, match="No name in"):
        score(frame, TRUTH.rename(lambda name: f"x{name}"))


@pytest.mark.parametrize(
    "save",
    [
        lambda path: (-DISTANCES).to_csv(path),
        lambda path: (1 / (1 + DISTANCES)).iloc[::-1].to_csv(path, sep=";", decimal=","),
        lambda path: (-DISTANCES).to_csv(path, header=False),
        lambda path: (-DISTANCES).to_csv(path, index_label=False),
        lambda path: DISTANCES.to_csv(path, index_label="Distance"),
        lambda path: (-DISTANCES).assign(Mean=DISTANCES.mean()).to_csv(path),
        lambda path: (-DISTANCES).assign(Total=DISTANCES.sum()).T.to_csv(path),
        lambda path: (-DISTANCES).rename(index=str.upper, columns=str.upper).to_csv(path),
    ],
)
def test_a_square_table_scores_as_its_features_do(tmp_path, save):
    save(tmp_path / "m.csv")
    assert score(answer(), tmp_path / "m.csv")["accuracy"] == score(answer(), TRUTH, similarity="euclidean")["accuracy"]


def test_a_square_table_of_numbered_items_is_not_taken_for_features(tmp_path):
    numbers = {name: name[1:] for name in NAMES}
    frame, square = answer().replace(numbers), (-DISTANCES).rename(index=numbers, columns=numbers)
    square.to_csv(tmp_path / "m.csv", index_label="id")
    expected = score(answer(), TRUTH, similarity="euclidean")["accuracy"]
    tables = [tmp_path / "m.csv", square, pd.DataFrame(square.values)]
    assert [score(frame, table)["accuracy"] for table in tables] == [expected] * 3


def test_a_square_table_with_an_empty_diagonal_must_say_what_it_holds():
    with pytest.raises(tercet.Refusal, match="either distances, or similarities"):
        score(answer(), DISTANCES)
    assert score(answer(), DISTANCES.rename_axis("distance"))["accuracy"] > 0.7
    assert "worse than chance" in str(tercet.compare(answer(), {"m": DISTANCES.rename_axis("similarity")}))


def test_a_model_without_a_preference_guesses_and_says_so():
    comparison = tercet.compare(answer(ODD_ONE_OUT), {"m": TRUTH[["a"]].abs()}, similarity="cosine")
    assert comparison.report["models"]["m"]["accuracy"] == pytest.approx(1 / 3)
    assert "no preference on 100% of the answers" in str(comparison)


@pytest.mark.parametrize(
    ("table", "measure"),
    [
        (TRUTH, "euclidean"),
        (TRUTH + 10, "euclidean"),
        ((TRUTH + 10) * [1, 1000], "standardised"),
        (TRUTH.dot(np.random.default_rng(0).normal(size=(2, 64))), "cosine"),
        ((TRUTH.dot(np.random.default_rng(0).normal(size=(2, 64))) + 10) * [1e4, *[1] * 63], "standardised"),
    ],
    ids=["coordinates", "ratings", "two units", "an embedding", "many units"],
)
def test_the_default_measure_suits_the_table(table, measure):
    found = score(answer(), table)
    assert (found["similarity"], found["accuracy"]) == (measure, score(answer(), table, similarity=measure)["accuracy"])
    assert not found["is_measure_from_answers"]


def test_only_answers_that_are_clear_in_both_halves_overrule_the_table():
    frame, lengths = answer(stretch=8).query("site == 'south'"), TRUTH * [8, 1] + 100
    comparison = tercet.compare(frame, {"m": lengths})
    assert comparison.report["models"]["m"]["accuracy"] == score(frame, lengths, similarity="euclidean")["accuracy"]
    assert "each half of the queries clearly favoured this measure" in comparison.report["methods_text"]
    noises = [lengths.sample(frac=1, random_state=seed).set_axis(TRUTH.index) for seed in range(10)]
    scores = tercet.compare(frame.head(150), {str(seed): one for seed, one in enumerate(noises)}).report["models"]
    assert sum(one["is_measure_from_answers"] for one in scores.values()) <= 1


def test_true_ratings_beat_a_noisy_rival_in_any_units_and_the_result_says_how():
    rival = TRUTH + np.random.default_rng(1).normal(0, 0.7, TRUTH.shape)
    comparison = tercet.compare(answer(), {"rival": rival, "ratings": TRUTH + 10, "units": (TRUTH + 10) * [1, 1000]})
    accuracy = comparison.table("models").accuracy
    assert accuracy["ratings"] == score(answer(), TRUTH, similarity="euclidean")["accuracy"]
    assert accuracy["units"] > max(accuracy["ratings"] - 0.03, accuracy["rival"] + 0.05)
    assert "by the Euclidean distance between its standardised features: a and b" in str(comparison)


def test_the_answers_that_are_scored_and_left_out_add_up():
    frame = answer(SLIDER).head(1000)
    frame.loc[:99, "confidence"] = 0.5
    is_lacking = frame[["target", "closer", "farther"]].eq("n3").any(axis=1)
    n_ties = (~is_lacking & (frame.confidence == 0.5)).sum()
    comparison = tercet.compare(frame, {"m": TRUTH.drop("n3")})
    account = (
        f"Of 1,000 in all, every model's score leaves out {is_lacking.sum()} answers on an item or a pair that a model "
        f"lacks and {n_ties} answers that favoured neither option."
    )
    for text in (" ".join(str(comparison).split()), comparison.report["methods_text"]):
        assert f" {1000 - is_lacking.sum() - n_ties} answers to " in text
        assert account in text


def test_answers_on_a_pair_that_a_table_lacks_are_left_out():
    frame, table = answer(), -DISTANCES
    table.loc["n1", "n2"] = table.loc["n2", "n1"] = np.nan
    is_lacking = frame[["target", "closer", "farther"]].isin(["n1", "n2"]).sum(axis=1) == 2
    report = tercet.compare(frame, {"m": table}).report
    assert report["tested"]["n_without_items"] == is_lacking.sum() > 0
    assert report["models"]["m"]["accuracy"] == score(frame[~is_lacking], TRUTH)["accuracy"]


@pytest.mark.slow
def test_intervals_of_models_hold_the_truth():
    covered = np.mean([comparisons.cover_models(CHOICE, 20, seed) for seed in range(20)], axis=0)
    assert (covered >= 0.85).all()


@pytest.mark.parametrize("task", [SLIDER, ODD_ONE_OUT], ids=lambda task: task.name)
def test_groups_that_differ_are_found_whatever_the_order_of_the_rows(task):
    frame = answer(task, stretch=5)
    comparison, again = (tercet.compare(rows, by="site") for rows in (frame, frame.sample(frac=1, random_state=0)))
    north, south, between = comparison.table("group-likeness").correlation
    assert comparison.report["groups"]["p_value"] < 0.01
    assert between < min(north, south)
    assert again.report["groups"] == comparison.report["groups"]


def test_the_item_that_one_group_sees_elsewhere_moves_most():
    rng, moved = np.random.default_rng(0), TRUTH.values.copy()
    moved[6] *= -1
    answers = comparisons.simulate(
        CHOICE, draw_people(TRUTH.values, 6, 0, rng) + draw_people(moved, 6, 0, rng), 600, 6, rng
    )
    frame = pd.DataFrame(np.take(NAMES, answers.rows), columns=CHOICE.roles).assign(annotator=answers.annotators)
    assert tercet.compare(frame, by={person: person < 6 for person in range(12)}).table("group-maps").index[0] == "n6"


@pytest.mark.parametrize(
    ("frame", "reason"),
    [(answer(n_people=8), "too few people"), (answer().drop(columns="annotator"), "do not say who gave them")],
)
def test_without_enough_people_there_is_no_p_value(frame, reason, tmp_path):
    comparison = tercet.compare(frame, by="site")
    comparison.save(tmp_path)
    assert comparison.report["groups"]["p_value"] is None
    assert reason in str(comparison)
    assert sorted(comparison.report["files"]) == sorted(path.name for path in tmp_path.iterdir())


def test_a_column_is_read_as_people_type_it(tmp_path):
    frame = answer()
    frame.loc[frame.annotator == 0, "site"] = " North"
    frame.loc[frame.annotator == 11, "site"] = "NA"
    for person, rows in frame.groupby("annotator"):
        rows.drop(columns="annotator").to_csv(tmp_path / f"p{person}.csv", index=False, sep=";")
    answers = tercet.read(sorted(tmp_path.iterdir()))
    sizes = [
        [(one["name"], one["n_people"]) for one in tercet.compare(answers, by=by).report["groups"]["groups"]]
        for by in ("Site", "age")
    ]
    assert sizes == [[("North", 6), ("south", 5)], [("up to 25", 6), ("over 25", 6)]]
    with pytest.raises(tercet.Refusal, match="has no column “sex”"):
        tercet.compare(answers, by="sex")
    (tmp_path / "p1.csv").write_text("target,closer,farther\n")
    with pytest.raises(tercet.Refusal, match="has changed"):
        tercet.compare(answers, by="site")


def test_labels_that_the_map_holds_are_told_from_those_that_it_does_not():
    labels = TRUTH.assign(noise=np.random.default_rng(5).normal(size=12), side=np.where(TRUTH.a > 0, "right", "left"))
    comparison = tercet.compare(answer(), labels=labels)
    r2 = comparison.table("directions").set_index("label").r2
    assert min(r2.a, r2.b) > 0.8 > 0.2 > r2.noise
    assert (comparison.table("categories").auc > 0.7).all()
    assert comparison.report["methods_text"].index("We fitted") < comparison.report["methods_text"].index("regressed")


def test_categories_that_alternate_are_not_called_separated():
    labels = {"turn": ["odd", "even"] * 6}
    findings = LabelledMap("Line", NAMES, np.arange(12.0)[:, None], labels).list_findings()
    sentence = next(one.sentence for one in findings if one.name == "categories")
    assert sentence == "The separation of 2 categories is 0.00, which is no better than chance."


def test_values_that_are_not_numbers_are_named():
    labels = TRUTH.round(3).astype(str).assign(c=["1", "2", "3 cm"] * 4, d=["Golf", "Polo", "911"] * 4)
    labels["e"] = ["0", *(f"{n}-" for n in range(1, 12))]
    labels.loc["n0", "a"], labels.loc[["n1", "n2"], "b"] = "<0.1", ["?", "0.5-"]
    comparison = tercet.compare(answer(), labels=labels)
    assert comparison.table("directions")[["label", "n_items"]].values.tolist() == [["a", 11]]
    assert comparison.report["cautions"] == [
        "In a, the items with “<0.1” are left out, because only numbers can be used.",
        "To use b as numbers, correct or clear “0.5-” and “?”.",
        "To use c as numbers, correct or clear “3 cm”.",
        "To use e as numbers, correct or clear “1-”, “10-”, “11-” and 8 more.",
    ]


def test_the_r2_is_that_of_leaving_out_each_item():
    from sklearn.linear_model import LinearRegression
    from sklearn.metrics import r2_score
    from sklearn.model_selection import LeaveOneOut, cross_val_predict

    from tercet.statistics.labels import fit_direction

    values = TRUTH.a.values + np.random.default_rng(2).normal(size=12)
    predicted = cross_val_predict(LinearRegression(), TRUTH.values, values, cv=LeaveOneOut())
    assert fit_direction("a", TRUTH.values, values).r2 == pytest.approx(r2_score(values, predicted))


def test_a_scale_has_intervals_and_follows_its_label():
    scale = tercet.compare(answer(stretch=20).query("site == 'south'"), labels=TRUTH[["a"]], dimensions=1).table(
        "scale"
    )
    assert abs(scale.position.corr(scale.label_a, "spearman")) > 0.95
    assert ((scale.low < scale.position) & (scale.position < scale.high)).all()


def test_the_command_never_writes_over_its_input(tmp_path):
    answer().to_csv(tmp_path / "answers.csv", index=False)
    TRUTH.to_csv(model := tmp_path / "models.csv")
    with pytest.raises(tercet.Refusal, match="would overwrite"):
        run_command("compare", tmp_path / "answers.csv", "--model", f"m={model}", "--out", tmp_path)
    with pytest.raises(tercet.Refusal, match="nothing to compare"):
        run_command("compare", tmp_path / "answers.csv", "--out", tmp_path)
    assert model.read_text().startswith("name,a,b")


def test_personal_weights_gain_where_people_differ_and_not_where_they_are_alike():
    assert comparisons.gain_from_weights(partial(comparisons.take, require_data("shapecolor.csv")), 4, 0)[1] > 0.01
    assert comparisons.gain_from_weights(comparisons.ask_alike, 2, 0)[1] == 0


def test_one_persons_map_is_stretched_as_they_see_it():
    result = tercet.fit(answer(stretch=4), "personal")
    ratios = result.table("weights").eval("x1 / x2")
    assert ratios.iloc[6:].min() > ratios.iloc[:6].max()
    assert result.plot(annotator="3").axes[0].get_title("left") == "Annotator 3"
