"""What the options settle, what several files mean, and what `Answers` keeps of a file."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

import tercet
from tercet.errors import Refusal
from tests.files import pack
from tests.reading.checks import count_left_out, list_printed_flags, list_triplets, read, read_or_ask
from tests.reading.layouts import PLAIN, TRIALS, TRUTH, number_item

CHOICES = "target,left,right,answer\n"
NUMBERS = np.array([list(map(number_item, row)) for row in TRUTH["choice"]])


@pytest.fixture
def write(tmp_path):
    def write_file(content, name="answers.csv"):
        (path := tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write_file


@pytest.mark.parametrize(
    ("scale", "cells", "expected"),
    [
        ("-5:5", ["-5", "-2", "0", "3"], [("b", 1), ("b", 0.7), ("b", 0.5), ("c", 0.8)]),
        ("5:-5", ["-5", "2"], [("c", 1), ("b", 0.7)]),
        ("1:6", ["1", "3", "4", "6"], [("b", 1), ("b", 0.6), ("c", 0.6), ("c", 1)]),
        ("0:100", ["0", "40%", '"62,5"'], [("b", 1), ("b", 0.6), ("c", 0.625)]),
        ("0:1", ["0.25", "1"], [("b", 0.75), ("c", 1)]),
        ("A+:A-:B-:B+", ["A+", "a-", "B-", "B+"], [("b", 1), ("b", 0.666667), ("c", 0.666667), ("c", 1)]),
        ("d:f:space:j:k", ["d", "space", "j"], [("b", 1), ("b", 0.5), ("c", 0.75)]),
    ],
)
def test_a_scale_gives_the_side_and_the_confidence(write, scale, cells, expected):
    frame = read(write(CHOICES + "".join(f"a,b,c,{cell}\n" for cell in cells)), f"--scale {scale}").to_frame()
    assert list(zip(frame["closer"], frame["confidence"].round(6), strict=True)) == expected


def test_a_graded_response_is_never_read_as_a_plain_choice(write):
    path = write(CHOICES + "a,b,c,A+\na,b,c,A-\na,b,c,B-\na,b,c,B+\n" * 5)
    for flags in ("", "--column answer=answer"):
        answers, [message] = read_or_ask(path, flags)
        [offered] = list_printed_flags(message)
        assert (answers, read(path, offered).confidence[:2].round(2).tolist()) == (None, [1, 0.67])


def test_a_third_response_can_be_a_tie_among_plain_choices(write):
    path = write(CHOICES + "x,y,z,a\nx,y,z,s\nx,y,z,b\n" * 5)
    as_tie, left_out = (read(path, flags) for flags in list_printed_flags(read_or_ask(path)[1][0]))
    assert np.array_equal(as_tie.confidence[:3], [np.nan, 0.5, np.nan], equal_nan=True)
    assert (as_tie.task.name, as_tie.to_frame()["closer"][2], len(left_out)) == ("choice", "z", 10)
    assert read(write(CHOICES + "x,y,z,y\nx,y,z,Equal\nx,y,z,z\n")).is_decided.tolist() == [True, False, True]


def test_a_column_that_swaps_the_sides_is_asked_about_and_then_applied(write):
    rows = (f"{t.target},{t.left},{t.right},{t.number % 2 + 1},{'LR'[t.side ^ t.number % 2]}\n" for t in TRIALS)
    answers, [message] = read_or_ask(path := write("top,pic1,pic2,side_order,key\n" + "".join(rows)))
    readings = [list_triplets(read(path, flags)) for flags in list_printed_flags(message)]
    assert (answers, [reading == TRUTH["choice"] for reading in readings]) == (None, [False, True])
    assert list_triplets(read(path, "--column swapped=")) != TRUTH["choice"]


def test_a_few_unreadable_responses_are_left_out_and_many_stop_the_fit(write):
    good = CHOICES + "a,b,c,b\nb,a,c,c\n" * 10
    assert count_left_out(read(write(good + "a,b,c,x\n" * 2))) == {"has an answer that is neither option": 2}
    answers, [message] = read_or_ask(path := write(good + "a,b,c,x\n" * 10))
    assert answers is None
    assert "10 of the 30 responses in “answer” cannot be read, such as “x”" in message
    [flags] = list_printed_flags(message)
    assert len(read(path, flags)) == 20


def test_unanswered_rows_do_not_stop_the_fit_however_many(write):
    answers = read(write(CHOICES + "a,b,c,left\nb,a,c,right\n" + "a,b,c,\n" * 20))
    assert (len(answers), count_left_out(answers)) == (2, {"has no answer": 20})


def test_a_slider_that_really_uses_one_half_is_read_once_its_scale_is_given(write):
    path = write("target,left,right,slider\n" + "a,b,c,2\na,c,d,5\n" * 10)
    assert read_or_ask(path)[0] is None
    assert read(path, "--scale -5:5").confidence[:2].tolist() == [0.7, 1]


def test_where_keeps_any_listed_value_of_every_named_column(write):
    rows = [f"{group},{day},a,b,c\n" for group in ("Young", "old", "other") for day in (1, 2)]
    path = write("group,day,target,closer,farther\n" + "".join(rows))
    assert read(path, "--where group=young --where group=old --where day=2").lines.tolist() == [3, 5]
    with pytest.raises(Refusal, match=r"No row .* “child” .* “Young”, “old”, “other”"):
        read(path, "--where group=child")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--column target=ref", "no column “ref”. Its columns are target, left, right, answer"),
        ("--column subject=answer", "cannot have the role “subject”"),
        ("--column target", "ROLE=NAME"),
        ("--column left=right --column right=right", "two of the roles"),
        ("--scale 1", "two or more different responses"),
        ("--task ranking", "no task “ranking”"),
        ("--task most_central --column odd=answer", "two tasks"),
    ],
)
def test_a_wrong_option_is_named(write, flags, cause):
    with pytest.raises(Refusal, match=cause):
        read(write(CHOICES + "a,b,c,b\n"), flags)


def test_each_of_several_files_is_one_annotator_whatever_its_column_order(write):
    files = {"ann.csv": CHOICES + "a,b,c,b\na,b,d,d\n", "bo.tsv": "Answer\tRight\tLeft\tTarget\nc\tc\tb\ta\n"}
    apart, zipped = read([write(text, name) for name, text in files.items()]), read(write(pack(files), "all.zip"))
    for frame in (apart.to_frame(), zipped.to_frame()):
        assert frame[["closer", "annotator"]].to_numpy().tolist() == [["b", "ann"], ["d", "ann"], ["c", "bo"]]


def test_a_file_is_never_counted_twice(write):
    first, copy = (write(CHOICES + "a,b,c,b\n", name) for name in ("ann.csv", "ann copy.csv"))
    with pytest.raises(Refusal, match="given twice"):
        read([first, first])
    with pytest.raises(Refusal, match=r"ann copy\.csv has the same answers as ann\.csv"):
        read([first, copy])
    with pytest.raises(Refusal, match=r"ann\.tsv has the same answers"):
        read([first, write(pack({"ann.tsv": "target\tleft\tright\tanswer\na\tb\tc\tb\n"}), "all.zip")])
    named = [write(f"target,closer,farther,worker\na,b,c,{name}\n", f"{name}.csv") for name in ("ann", "bo")]
    assert len(read(named)) == 2


def test_one_file_in_another_coding_stops_the_fit_of_all(write):
    files = [write(CHOICES + "a,b,c,left\na,c,d,right\n" * 50, "1.csv"), write(CHOICES + "a,b,c,f\n" * 9, "2.csv")]
    with pytest.raises(Refusal, match=r"2\.csv is ambiguous: 9 of the 9 responses"):
        read(files)


def test_answers_keep_sides_times_conditions_and_practice(write):
    header = "subject,condition,phase,target,left,right,response,key_resp.rt\n"
    rows = "p1,shape,practice,x,y,z,left,3\np1,shape,main,a,b,c,right,1.25\np2,colour,main,b,a,c,left,0.5\n"
    answers = read(write(header + rows))
    kept = answers.to_frame()[["closer", "left", "right", "response_ms", "condition", "kind"]].to_numpy().tolist()
    assert len(answers) == 2
    assert kept == [
        ["c", "b", "c", 1250, "shape", "ordinary"],
        ["a", "a", "c", 500, "colour", "ordinary"],
        ["y", "y", "z", 3000, "shape", "practice"],
    ]


def test_what_answers_keep_can_be_read_again(write):
    rows = PLAIN["PsychoPy"].list_rows()
    frame = tercet.read(pd.DataFrame(rows[1:], columns=rows[0])).to_frame()
    pd.testing.assert_frame_equal(tercet.read(frame).to_frame(), frame)


def save_with(save):
    save(content := io.BytesIO())
    return content.getvalue()


RECORDS = pd.DataFrame(NUMBERS, columns=["head", "winner", "loser"])
SIGNS = np.resize([1, -1, -1], len(NUMBERS))
QUERIES = np.where(SIGNS[:, None] > 0, NUMBERS, NUMBERS[:, [0, 2, 1]])
BINARY_AND_JSON = {
    "signs.npz": save_with(lambda file: np.savez(file, X=QUERIES, y=SIGNS)),
    "booleans.npz": save_with(lambda file: np.savez(file, X=QUERIES, y=SIGNS > 0)),
    "signs.mat": save_with(lambda file: savemat(file, {"X": QUERIES, "y": SIGNS})),
    "a.npy": save_with(lambda file: np.save(file, NUMBERS)),
    "floats in three rows.npy": save_with(lambda file: np.save(file, NUMBERS.T.astype(float))),
    "a.npz": save_with(lambda file: np.savez(file, triplets=NUMBERS)),
    "with coordinates.mat": save_with(lambda file: savemat(file, {"X": np.full((12, 3), 0.5), "T": NUMBERS * 1.0})),
    "rows.json": json.dumps(NUMBERS.tolist()),
    "a.jsonl": RECORDS.to_json(orient="records", lines=True),
    **{f"{orient}.json": RECORDS.to_json(orient=orient) for orient in ("records", "columns", "split")},
}


@pytest.mark.parametrize("name", BINARY_AND_JSON)
def test_arrays_and_json_are_read_like_tables(write, name):
    assert list_triplets(read(write(BINARY_AND_JSON[name], name)), int) == sorted(map(tuple, NUMBERS.tolist()))


def test_responses_in_an_unknown_coding_beside_an_array_are_asked_about(write):
    path = write(save_with(lambda file: np.savez(file, T=QUERIES, picks=(SIGNS < 0) * 1)), "a.npz")
    assert "picks" in read_or_ask(path)[1][0]
    flags = "--column target=1 --column left=2 --column right=3 --column answer=picks --scale 0:1"
    assert list_triplets(read(path, flags), int) == sorted(map(tuple, NUMBERS.tolist()))


def test_a_numpy_file_that_would_run_code_is_not_loaded(write):
    with pytest.raises(Refusal, match="unsafe to load"):
        read(write(save_with(lambda file: np.save(file, NUMBERS.astype(object))), "a.npy"))


def test_the_samplers_of_salmon_and_next_tell_which_rows_can_test_a_map(write):
    samplers, first = ["Random", "ARR", "Validation", "testing", "TSTE", "fallback"], TRIALS[0]
    shown = [
        {"label": label, "target_id": number_item(name), "primary_description": name}
        for label, name in zip(["center", "left", "right"], first.items, strict=True)
    ]
    queries = [{"target_indices": shown, "target_winner": shown[1]["target_id"], "alg_label": s} for s in samplers]
    salmon = [{"head": 7, "left": 8, "right": 9, "winner": 8, "puid": "p", "sampler": name} for name in samplers]
    for download in (salmon, {"participant_responses": {"p": queries}}):
        assert read(write(json.dumps(download), "a.json")).is_random.tolist() == [True, False, True, True, False, True]
