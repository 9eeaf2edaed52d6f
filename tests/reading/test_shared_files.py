"""The files of the shared data folder: made-up ones in other labs' layouts, and published sets."""

import re
from pathlib import PurePosixPath

import numpy as np
import pytest
from scipy.stats import spearmanr

import embedding
from tercet.errors import Refusal
from tests.reading.checks import count_left_out, list_printed_flags, list_triplets, read, read_or_ask
from tests.requirements import require_data

LINE = ["maple", "ash", "willow", "birch", "oak", "cedar", "pine", "elm", "larch", "beech"]
PLAIN = [
    *["mturk-batch.csv", "next.json", "odd-by-position.csv", "one-file-per-person.zip", "pandas-header.csv"],
    *["practice-rows.csv", "psychopy.csv", "salmon.json", "triplets.mat", "triplets.npy", "votes.csv"],
    "numbers-and-names.csv",
]
OPTIONS = {
    "keys.csv": "--scale a:l",
    "slider-1-to-6.csv": "--scale 1:6",
    "slider-0-to-100.csv": "--scale 0:100",
    "design-and-response.csv": "--column left=positive --column right=negative",
    "practice-rows.csv": "--where trial_stage=main",
    "numbers-and-names.csv": "--column target=Center --column left=Left --column right=Right --column answer=Answer",
    "odd-by-name.csv": "--task odd_one_out",
    "odd-first-no-header.csv": "--task odd_one_out --column odd=1",
    "most-central-no-header.csv": "--task most_central --column central=1",
    "mlds.csv": "--column target=S2 --column left=S1 --column right=S3 --column answer=resp --scale 1:0",
    "jspsych.csv": "--scale 0:1",
    "psychopy.csv": "--column target=ref_img --column left=img_left --column right=img_right "
    "--column answer=key_resp.keys",
}
# Whether the file is refused, and the cause that is given.
QUESTIONS = {
    "keys.csv": (True, "are “a” and “l”"),
    "slider-1-to-6.csv": (True, "run from 1 to 6"),
    "slider-0-to-100.csv": (True, "run from 2 to 98"),
    "design-and-response.csv": (True, "“response” says otherwise in 58 of 120 rows"),
    "odd-by-name.csv": (True, "do not say what people were asked"),
    "mlds.csv": (True, "S2                    elm, pine, ash"),
    "jspsych.csv": (True, "are “0” and “1”"),
    "numbers-and-names.csv": (False, "other columns hold their names"),
    "practice-rows.csv": (False, "marked as practice"),
    "odd-first-no-header.csv": (True, "--task odd_one_out --column odd=1"),
    "most-central-no-header.csv": (True, "--task most_central --column central=1"),
}


def locate(name):
    return int(name) if name.isdecimal() else LINE.index(PurePosixPath(name).stem)


def is_read_rightly(answers):
    """Whether these are the 120 answers that `triplets.npy` holds plainly, or three-way ones on the same line."""
    if answers.task.name in ("odd_one_out", "most_central"):
        # A wrong reading contradicts the order of the line in many rows, whatever the gaps between the items.
        places = np.array([[locate(name) for name in row] for row in answers.items[answers.rows]])
        is_between = places[:, answers.task.chosen] == np.median(places, axis=1)
        return len(answers) == 120 and (is_between == (answers.task.name == "most_central")).all()
    first = min(map(locate, answers.items))
    expected = sorted(map(tuple, np.load(require_data("other-labs/triplets.npy")).tolist()))
    return list_triplets(answers, lambda name: locate(name) - first) == expected


@pytest.mark.parametrize(("name", "flags"), [*((name, "") for name in PLAIN), *OPTIONS.items()])
def test_each_layout_gives_its_answers_and_a_map_restores_the_line(name, flags):
    answers = read(require_data(f"other-labs/{name}"), flags)
    assert is_read_rightly(answers.select(answers.weights > 2) if name == "votes.csv" else answers)
    assert answers.source.warnings == []
    triplets = answers.to_choices().to_triplets()
    model = embedding.TSTE(1, random_state=0).fit(triplets.rows, sample_weight=triplets.weights)
    # Ash and willow are close, and few answers part them, so they may change places.
    assert abs(spearmanr(model.embedding_[:, 0], list(map(locate, answers.items))).statistic) > 0.98


@pytest.mark.parametrize("name", QUESTIONS)
def test_a_doubt_names_its_cause_and_options_that_work_as_printed(name):
    path, (is_refused, cause) = require_data(f"other-labs/{name}"), QUESTIONS[name]
    answers, [message] = read_or_ask(path)
    assert (answers is None, cause in message) == (is_refused, True)
    readings = [read(path, flags) for flags in list_printed_flags(message)]
    if name == "practice-rows.csv":
        assert (count_left_out(answers), list(map(len, readings))) == ({"is practice": 12}, [132])
    elif name == "mlds.csv":
        assert readings == []
    else:
        assert any(map(is_read_rightly, readings))


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("more-labs/letters-with-sureness.csv", "which column holds the responses"),
        ("more-labs/mturk-same-option.csv", "which three columns hold the items"),
        ("more-labs/counts-of-repeats.mat", "item_names (10), tally_headings (5) and tally (356 by 5)"),
        ("more-labs/sides-swapped-by-column.csv", "“side_order” may say which option was on which side"),
        ("more-labs/one-column-per-person.txt", "rater1, rater2, rater3 and rater4"),
        ("more-labs/options-sorted-no-answers.csv", "always in sorted order"),
        ("more-labs/piles.csv", "pile sorts"),
    ],
)
def test_a_refusal_names_the_true_cause_and_offers_no_misreading(name, cause):
    with pytest.raises(Refusal, match=re.escape(cause)) as refusal:
        read(require_data(name))
    assert list_printed_flags(str(refusal.value)) == []


@pytest.mark.parametrize(
    ("name", "flags", "n_rows", "confidences"),
    [
        ("triplets-and-signs.npz", "", 200, set()),
        ("answers-with-full-stop.csv", "", 120, set()),
        ("letters-with-sureness.csv", "--column answer=answer_overall --scale A+:A-:B-:B+", 150, {0.67, 1}),
        (
            "mturk-same-option.csv",
            "--column left=Input.tuneA --column right=Input.tuneB --scale a:s:b",
            288,
            {0.5},
        ),
        (
            "sides-swapped-by-column.csv",
            "--column answer=box.key --column swapped=side_order --scale blue:white",
            240,
            set(),
        ),
    ],
)
def test_more_layouts_give_answers_that_agree_with_the_line(name, flags, n_rows, confidences):
    answers = read(require_data(f"more-labs/{name}"), flags)
    assert (len(answers), {round(p, 2) for p in answers.confidence if p >= 0.5}) == (n_rows, confidences)
    target, closer, farther = np.array(list(map(locate, answers.items)))[answers.rows[answers.is_decided]].T
    assert (abs(target - closer) <= abs(target - farther)).mean() > 0.95


def test_the_cars_most_central_answers_with_sorted_options_are_not_taken_for_triplets(tmp_path):
    pairs = read(require_data("cars/triplets.csv")).to_frame().to_numpy()[::2, :3]
    rows = [[int(name.split(".")[0]) for name in row] for row in pairs]
    np.savetxt(path := tmp_path / "cars.csv", [[b, *sorted([a, c])] for a, b, c in rows], fmt="%d", delimiter=",")
    answers, [message] = read_or_ask(path)
    assert (answers, list_printed_flags(message)) == (None, ["--task most_central --column central=1"])


@pytest.mark.parametrize(
    ("name", "summary"),
    [
        ("cars/triplets.csv", "14,194 triplets on 60 items"),
        ("alien-eggs/triplets.csv", "20,086 triplets on 30 items by 416 annotators"),
        ("shapecolor.csv", "11,200 triplets on 16 items by 20 annotators"),
        ("materials-train.csv", "22,801 triplets on 100 items"),
        ("food73.csv", "72,141 triplets on 73 items"),
        ("music.csv", "9,090 triplets on 400 items"),
        ("social/answers.csv", "47,126 odd-one-out answers on 250 items by 215 annotators"),
        ("things/test.csv", "20,000 odd-one-out answers"),
    ],
)
def test_published_sets_are_read_whole_without_options(name, summary):
    answers = read(require_data(name))
    assert summary in repr(answers)
    assert (answers.source.left_out, answers.source.warnings) == ({}, [])
