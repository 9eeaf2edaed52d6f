import json
from functools import partial

import numpy as np
import pandas as pd
import pytest

import tercet
from benchmarks import model_answers
from tercet.tasks import CHOICE, MOST_CENTRAL, ODD_ONE_OUT, SLIDER
from tests.commands import run_command
from tests.requirements import require_data
from tests.tercet.test_compare import DISTANCES, NAMES, TRUTH, answer


def fill_in(queries):
    """The answers of a model that sees the true distances."""
    column, items = queries.columns[-1], queries.iloc[:, :3].to_numpy()
    # For each item, the distance between the other two.
    opposite = np.array([[DISTANCES.loc[row[n - 1], row[n - 2]] for n in range(3)] for row in items])
    picks = {
        "choice": 1 + opposite[:, 1:].argmax(axis=1),
        "odd": opposite.argmin(axis=1),
        "central": opposite.argmax(axis=1),
    }
    return queries.assign(**{column: items[np.arange(len(items)), picks[column]]})


def compare(people, **models):
    return tercet.compare(people, models, similarity="euclidean").report


@pytest.mark.slow
def test_gpt3_on_reptiles_and_tools(tmp_path):
    people, gpt3 = (require_data(f"reptiles-and-tools/{name}.csv") for name in ("people", "gpt3"))
    run_command("compare", people, "--model", f"gpt3={gpt3}", "--out", tmp_path)
    report = json.loads((tmp_path / "report.json").read_text())
    assert sorted(report["files"]) == sorted(path.name for path in tmp_path.iterdir())

    picks = {(row[0], frozenset(row[1:3])): row[3] for row in pd.read_csv(gpt3).values if row[3] in row[1:3]}
    asked = [((row[0], frozenset(row[1:3])), row[1]) for row in pd.read_csv(people).values]
    hits = [picks[query] == closer for query, closer in asked if query in picks]
    n_shared = len({query for query, _ in asked} & picks.keys())
    found = report["models"]["gpt3"]
    assert (found["accuracy"], report["tested"]["n_answers"]) == (pytest.approx(np.mean(hits)), len(hits))
    assert found["coverage"] == {"n_answers": 2987, "n_queries": 2987, "n_shared_queries": n_shared, "n_unusable": 13}


def test_raw_text_names_its_option():
    path = require_data("more-labs/answers-with-full-stop.csv")
    found = compare(tercet.read(path).to_frame(), raw=path)["models"]["raw"]
    assert (found["coverage"]["n_answers"], found["coverage"]["n_unusable"]) == (120, 0)


@pytest.mark.parametrize("task", [SLIDER, CHOICE, ODD_ONE_OUT, MOST_CENTRAL], ids=lambda task: task.name)
def test_the_answers_of_a_map_score_as_the_map_does(task):
    people = answer(task)
    queries = tercet.list_queries(people)
    filled = fill_in(queries)
    as_features = compare(people, m=TRUTH)
    picks = filled.iloc[:, -1]
    options = queries.iloc[:, task.n_targets : 3]
    places = np.array(["A", "B", "C"])[options.eq(picks, axis=0).to_numpy().argmax(axis=1)]
    forms = [
        filled,
        tercet.read(filled),
        queries.assign(answer="**" + picks.str.upper() + "**."),
        pd.concat([filled[:20].map(str.upper), filled[20:]]),
        queries.iloc[:, :3].assign(response=places),
    ]
    for form in forms:
        report = compare(people, m=form)
        for key in ("accuracy", "interval", "on_ceiling_answers"):
            assert report["models"]["m"][key] == as_features["models"]["m"][key]
        assert (report["ceiling"], report["on_all_answers"]) == (as_features["ceiling"], None)
        assert list(report["findings"]) == ["models", "disagreements-1"]


def test_repeats_vote_and_unusable_text_is_counted():
    people = pd.DataFrame([(t, "a", "b") for t in "stuvw"], columns=["target", "closer", "farther"])
    rows = [
        *[("s", "a", "b", "a"), ("s", "b", "a", "a"), ("s", "a", "b", "b")],
        *[("t", "a", "b", "a"), ("t", "b", "a", "b")],
        *[("u", "b", "a", "b"), ("u", "a", "b", "I cannot say")],
        *[("v", "a", "b", "As a model"), ("v", "a", "b", "both are"), ("w", "a", "b", "")],
        *[("a", "s", "b", "s"), ("a", "b", "other", "b")],
    ]
    report = compare(people, m=pd.DataFrame(rows, columns=["target", "left", "right", "choice"]))
    model, tested = report["models"]["m"], report["tested"]
    assert model["accuracy"] == pytest.approx((1 + 0.5 + 0) / 3)
    assert model["coverage"] == {"n_answers": 8, "n_queries": 5, "n_shared_queries": 3, "n_unusable": 3}
    assert (tested["n_answers"], tested["n_unanswered"]) == (3, 2)
    assert [one["items"][0] for one in model["disagreements"]] == ["u"]
    assert "people did not judge are not used: other." in report["cautions"][2]
    assert "3 more rows could not be used" in report["methods_text"]


def test_a_query_counts_although_the_model_saw_its_items_nowhere_else():
    people = answer()
    is_apart = people[["target", "closer", "farther"]].isin(people.iloc[0, :3].tolist()).sum(axis=1) == 0
    said = fill_in(tercet.list_queries(pd.concat([people[:1], people[is_apart]])))
    coverage = compare(people, m=said)["models"]["m"]["coverage"]
    assert (coverage["n_shared_queries"], coverage["n_unusable"]) == (len(said), 0)


def test_models_side_by_side_share_their_answers_and_features_keep_their_own_score(tmp_path):
    people = answer()
    noise = TRUTH.sample(frac=1, random_state=0).set_axis(TRUTH.index)
    some = fill_in(tercet.list_queries(people)).query("target in @NAMES[:5]")
    comparison = tercet.compare(people, {"true": TRUTH, "said": some, "noise": noise}, similarity="euclidean")
    report = comparison.report
    narrow = compare(people.query("target in @NAMES[:5]"), true=TRUTH, noise=noise)
    whole = compare(people, true=TRUTH, noise=noise)

    assert report["models"]["said"]["accuracy"] == report["models"]["true"]["accuracy"]
    assert (report["ceiling"], report["on_all_answers"]["ceiling"]) == (narrow["ceiling"], whole["ceiling"])
    assert report["on_all_answers"]["differences"] == whole["differences"]
    for name in ("true", "noise"):
        assert report["models"][name]["interval"] == narrow["models"][name]["interval"]
        assert report["on_all_answers"]["models"][name]["interval"] == whole["models"][name]["interval"]
        assert report["models"][name]["rank_correlation"] == whole["models"][name]["rank_correlation"]
    assert report["tested"]["n_answers"] + report["tested"]["n_unanswered"] == len(people)
    assert set(comparison.table("models")["n_answers"]) == {narrow["tested"]["n_answers"]}
    assert comparison.table("models-all")["n_answers"].to_dict() == {"true": len(people), "noise": len(people)}
    assert list(comparison.table("correlations").index) == ["true", "noise"]


def test_a_model_is_held_to_what_it_said_in_each_condition():
    first = answer()
    second = first.rename(columns={"closer": "farther", "farther": "closer"})
    people = pd.concat([first.assign(condition="like"), second.assign(condition="unlike")])
    filled = fill_in(tercet.list_queries(people))
    other = filled.left.where(filled.choice == filled.right, filled.right)
    filled["choice"] = filled.choice.where(filled.condition == "like", other)
    expected = compare(first, m=TRUTH)["models"]["m"]["accuracy"]
    unlike = tercet.read(people, where={"condition": "unlike"})
    assert tercet.compare(people, {"m": filled}, pool=True).report["models"]["m"]["accuracy"] == expected
    assert compare(unlike, m=filled)["models"]["m"]["accuracy"] == expected
    with pytest.raises(tercet.Refusal, match="only in another condition"):
        compare(unlike, m=filled.query("condition == 'like'"))
    with pytest.raises(tercet.Refusal, match="people's answers have none"):
        compare(first, m=filled)


def test_what_cannot_be_scored_says_why():
    people = answer()
    queries = tercet.list_queries(people)
    filled = fill_in(queries)
    faults = {
        "none that people were asked": {"m": fill_in(tercet.list_queries(people.query("target == 'n0'")))},
        "has no usable rows.*under choice": {"m": queries},
        "which column holds the responses": {"m": filled.rename(columns={"choice": "gpt"})},
        "which three columns hold the items": {"m": filled.set_axis(list("wxyz"), axis=1)},
        "the responses in “choice” are “i think”": {
            "m": filled.assign(choice=filled.choice.mask(filled.index > 99, "I think"))
        },
        "No name.*queries.csv": {"m": filled + "x"},
        "a and b answered none of people's queries in common": {"a": filled[:100], "b": filled[100:]},
        "that m answered can be scored": {"f": TRUTH.drop("n1"), "m": filled.query("target == 'n1'")},
    }
    for message, models in faults.items():
        with pytest.raises(tercet.Refusal, match=message) as refusal:
            compare(people.query("target != 'n0'"), **models)
        assert "--" not in str(refusal.value)


def test_features_with_the_headings_of_answers_stay_features():
    table = TRUTH.assign(c=TRUTH.a, odd=TRUTH.b)
    for form in (table, table.rename_axis("word"), table.rename_axis(None)):
        assert compare(answer(), m=form)["models"]["m"]["similarity"] == "euclidean"


def test_numbered_items_are_refused_only_where_both_readings_fit():
    numbers = {name: number for number, name in enumerate(NAMES, start=1)}
    people = answer().replace(numbers)
    filled = fill_in(tercet.list_queries(answer())).map(numbers.get)
    assert compare(people, m=filled)["models"]["m"]["accuracy"] == compare(answer(), m=TRUTH)["models"]["m"]["accuracy"]

    once = filled.drop_duplicates("target").set_index("target")
    with pytest.raises(tercet.Refusal, match=r"could hold a model's answers.*or features"):
        compare(people, m=once)
    assert compare(people, m=once.rename_axis("name"))["models"]["m"]["similarity"] == "euclidean"
    assert compare(people, m=once.assign(annotator="gpt"))["models"]["m"]["similarity"] == "answers"


@pytest.mark.slow
def test_intervals_and_the_test_hold_in_simulation():
    accuracy, difference, false_alarms = np.mean(list(map(partial(model_answers.cover, CHOICE, 20, 0.3), range(30))), 0)
    assert min(accuracy, difference) > 0.85
    assert false_alarms < 0.15
