"""Files of rankings, selections, ratings and arrangements."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat
from scipy.spatial.distance import pdist, squareform

import tercet
from benchmarks.order_crowds import ORDER_TASKS, Person, ask
from tests.requirements import require_data

NAMES = list("abcde")
SQUARE = squareform(pdist([[0], [1], [3], [7], [12]]))
PAIRS = {(NAMES[i], NAMES[j]): SQUARE[i, j] for i in range(5) for j in range(i + 1, 5)}


@pytest.fixture
def read(tmp_path):
    def read_text(text, name="answers.csv", **options):
        (tmp_path / name).write_text(text)
        return tercet.read(tmp_path / name, **options)

    return read_text


def simulate(name):
    rng = np.random.default_rng(0)
    return ask(ORDER_TASKS[name], 16, [Person(rng.normal(size=(16, 2)))] * 3, 8, rng)


def spell(answers):
    ordered = answers.standardise()
    values = None if ordered.values is None else np.nan_to_num(ordered.values).round(9).tolist()
    return answers.task.name, ordered.items[ordered.rows].tolist(), values


def list_pairs(answers):
    frame = answers.to_frame()
    return {tuple(sorted(row[:2])): row[2] for row in frame.to_numpy().tolist()}, frame.columns[2]


@pytest.mark.parametrize("name", ORDER_TASKS)
def test_a_frame_reads_back_as_the_same_answers_in_any_order_of_its_rows(name):
    answers = simulate(name)
    again = tercet.read(answers.to_frame().sample(frac=1, random_state=0), task=name)
    assert (len(again), spell(again)) == (24, spell(answers))


@pytest.mark.parametrize(
    "text",
    [
        "target,option1,option2,option3,option4,choice1,choice2\nt,a,b,c,d,c,a",
        "Ref;Pic1;Pic2;Pic3;Pic4;Choice 1;Choice 2;Choice 3\nt;a;b;c;d;C;a;",
        "target,option1,option2,option3,option4,choice1,choice2\nt,a,b,c,d,option3,option1",
        "target,option1,option2,option3,option4,choice1,choice2\nt,a,b,c,d,2,0",
        "target,option1,option2,option3,option4,choices\nt,a,b,c,d,c|a",
        "target,options,choices\nt,\"['a', 'b', 'c', 'd']\",\"['c', 'a']\"",
    ],
)
def test_layouts_of_one_ranking(read, text):
    assert spell(read(text, task="rank")) == ("rank", [list("tcabd")], None)
    with pytest.raises(tercet.Refusal, match=r"(?s)whether their order counts.*--task rank.*--task select"):
        read(text)


def test_a_whole_ranking_needs_neither_a_task_nor_its_options(read):
    assert spell(read("target,ranking\nt,c > a > d > b"))[1] == [list("tcadb")]


def test_a_list_under_any_heading_is_read_by_its_role(read):
    answers = read("cue,shown,mine\nt,a|b|c|d,c|a", task="select", columns={"options": "shown", "choices": "mine"})
    assert spell(answers) == ("select", [list("tacbd")], None)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("target,option1,option2,option3,choice1\nt,a,b,c,1\nt,a,b,d,2", "count from 0 or from 1"),
        ("target,option1,option2,option3,rank1,rank2,rank3\nt,a,b,c,2,3,1", "or the rank of each option"),
        ("item1,item2,rating\na,b,3", "whether a high one means alike"),
        ("item,x,y\na,0,0\nb,1,1\nc,2,0\na,1,0", "“a” twice in one arrangement"),
        (",a,b,c,d\na,0,1,2,3\nb,1,0,far,2\nc,2,1,0,1\nd,3,2,1,0", "Line 3 .* has “far”"),
    ],
)
def test_a_doubt_is_named(read, text, cause):
    with pytest.raises(tercet.Refusal, match=cause):
        read(text)


def test_faulty_rows_are_left_out_with_their_reasons(read):
    rows = ["t,a,b,c,a,b"] * 30 + ["t,a,b,c,a,", "t,a,b,c,a,a", "t,a,b,c,a,t", "t,a,b,c,,"]
    left_out = read("\n".join(["target,option1,option2,option3,choice1,choice2", *rows]), task="rank").source.left_out
    assert left_out == {
        "has fewer than two choices": [32],
        "has one choice twice": [33],
        "has a choice that is none of its options": [34],
        "has no answer": [35],
    }
    ratings = read("item1;item2;similarity\na;b;-1\na;c;2,5\nb;c;high\nb;b;7")
    assert list_pairs(ratings) == ({("a", "b"): -1, ("a", "c"): 2.5}, "similarity")
    assert ratings.source.left_out == {"has no number for similarity": [4], "repeats an item": [5]}


@pytest.mark.parametrize(
    ("header", "usual", "others"),
    [
        ("option1,option2,option3,option4,choice1,choice2,choice3", "a,b,c,,a,b,", ["a,b,c,d,a,b,", "a,b,c,,a,b,c"]),
        ("options,choices", "a|b|c,a|b", ["a|b|c|d,a|b", "a|b|c,a|b|c"]),
    ],
)
def test_rows_of_another_size_cost_no_usual_one(read, header, usual, others):
    answers = read("\n".join([f"target,{header}", *(f"t,{row}" for row in [*others, *[usual] * 30])]), task="rank")
    assert (len(answers), answers.task.sizes) == (30, {"n_options": 3, "n_choices": 2})
    assert answers.source.left_out == {
        "has another number of options than most rows": [2],
        "has another number of choices than most rows": [3],
    }


def test_squares_triangles_and_vectors_give_each_pair_once(read, tmp_path):
    square = pd.DataFrame(SQUARE, NAMES, NAMES)
    lower = square.where(np.tri(5, k=-1, dtype=bool))
    texts = [
        square.to_csv(),
        "A title\n\n" + square.to_csv(sep=";", decimal=","),
        square.to_csv(index_label=False),
        square.iloc[:, ::-1].rename(columns=str.upper).to_csv(),
        square.to_csv(index=False),
        lower.to_csv(),
        lower.iloc[1:, :-1].to_csv(na_rep="-"),
        lower.T.fillna(0).to_csv(),
    ]
    for text in texts:
        assert list_pairs(read(text, "distances.csv")) == (PAIRS, "dissimilarity"), text
    bare = read(square.to_csv(index=False, header=False), "distances.csv")
    assert (bare.items.tolist(), list(list_pairs(bare)[0].values())) == (list("12345"), list(PAIRS.values()))
    assert list_pairs(tercet.read(square, columns={"dissimilarity": "value"})) == (PAIRS, "dissimilarity")
    assert list_pairs(read((20 - square).to_csv()))[1] == "similarity"
    for numbers in (SQUARE, squareform(SQUARE)):
        savemat(tmp_path / "lab.mat", {"rdm": numbers, "labels": NAMES})
        assert list_pairs(tercet.read(tmp_path / "lab.mat")) == (PAIRS, "dissimilarity")
    # The word may be only the study's topic.
    with pytest.raises(tercet.Refusal, match="whether a high one means alike"):
        read(square.to_csv(), "similarity-study.csv")


def test_meadows_json_of_several_people_with_screens_of_different_sizes(read):
    def arrange(*ids):
        return {"positions": [{"id": pk, "x": pk, "y": pk**2} for pk in ids]}

    stimuli = [{"id": pk, "name": f"{name}.png"} for pk, name in enumerate(NAMES)]
    tasks = [{"task": {"name": "consent"}}, {"stimuli": stimuli, "trials": [arrange(4, 3, 2, 1, 0), arrange(4, 0, 2)]}]
    answers = read(json.dumps({"able-fly": {"tasks": tasks}, "clean-koi": {"tasks": tasks}}), "meadows.json")
    assert (len(answers), answers.annotator_names) == (4, ("able-fly", "clean-koi"))
    assert answers.to_frame().query("trial == 2")[["item", "x", "y"]].to_numpy().tolist() == [
        ["a.png", 0, 0],
        ["c.png", 2, 4],
        ["e.png", 4, 16],
    ]


@pytest.mark.parametrize("name", ["rank", "select"])
def test_triplets_that_share_a_screen_are_one_answer(name):
    answers = simulate(name)
    triplets = answers.to_choices().to_triplets()
    frame = pd.DataFrame(answers.items[triplets.rows], columns=["target", "closer", "farther"])
    # Each person counts their screens from 0.
    frame["grid"], frame["annotator"] = answers.task.repeat_for_triplets(np.arange(24) % 8), triplets.annotators
    frame = frame.sample(frac=1, random_state=0)
    assert spell(tercet.read(frame, columns={"screen": "grid"})) == spell(answers)
    assert len(tercet.read(frame.rename(columns={"grid": "screen"}))) == 24
    with pytest.raises(tercet.Refusal, match="not all the plain triplets"):
        tercet.read(frame[1:], columns={"screen": "grid"})


@pytest.mark.parametrize(
    ("name", "described"),
    [
        ("more-labs/rank-eight.csv", "<40 rankings on 10 items by 1 annotator>"),
        ("more-labs/arrangement-vector.mat", "<45 ratings on 10 items>"),
        ("animals-ranked.csv", "<999 rankings on 37 items>"),
        ("foreign/meadows-trials.json", "<109 arrangements on 118 items>"),
        ("foreign/meadows-distances.mat", "<20,709 ratings on 118 items by 3 annotators>"),
    ],
)
def test_other_programs_files_are_read_without_options(name, described):
    assert repr(tercet.read(require_data(name))) == described
