import pandas as pd
import pytest

import tercet
from tercet.reading.set_aside import include_set_aside
from tercet.reports.reading import describe_reading


def tabulate(annotators, **columns):
    rows = [("elm", "oak", "pine"), ("oak", "elm", "pine"), ("pine", "oak", "elm"), ("elm", "pine", "oak")]
    return pd.DataFrame(rows, columns=["target", "closer", "farther"]).assign(annotator=list(annotators), **columns)


@pytest.mark.parametrize(
    ("first", "second", "names"), [("before", "after", ("before", "after")), ("day 10", "day 2", ("day 2", "day 10"))]
)
def test_sessions_are_in_the_order_of_their_numbers_or_else_of_the_rows(first, second, names):
    answers = tercet.read(tabulate("abab", session=[first, first, second, second]))
    assert answers.session_names == names
    assert answers.to_frame()["session"].tolist() == [first, first, second, second]
    assert "2 sessions were pooled" in " ".join(describe_reading(answers).summarise())


@pytest.mark.parametrize(
    "columns",
    [{"session": "001"}, {"session": list("xyxy")}, {"SESSION_ID": list("wxyz")}, {"session": ["1", "", "", "1"]}],
)
def test_a_column_that_does_not_divide_anyones_answers_is_no_role(columns):
    answers = tercet.read(tabulate("abab", **columns))
    assert answers.sessions is None
    assert "session" not in answers.source.columns


def test_one_session_can_be_chosen_and_any_column_can_be_named():
    table = tabulate("abab", wave=["pre", "pre", "post", "post"])
    assert tercet.read(table, columns={"session": "wave"}).session_names == ("pre", "post")
    assert len(tercet.read(table.rename(columns={"wave": "session"}), where={"session": "post"})) == 2


def test_a_practice_session_is_set_aside_and_keeps_its_name():
    answers = tercet.read(tabulate("aaaa", session=["practice", "pre", "post", "post"]))
    assert len(answers) == 3
    assert describe_reading(answers).sessions == ["pre", "post"]
    whole = include_set_aside(answers, ["practice"])
    assert [whole.session_names[at] for at in whole.sessions] == ["pre", "post", "post", "practice"]


def test_arrangements_may_be_numbered_anew_in_each_session():
    rows = [(1, item, x, x * x, "a", session) for session in "12" for x, item in enumerate(["elm", "oak", "pine"])]
    answers = tercet.read(pd.DataFrame(rows, columns=["trial", "item", "x", "y", "annotator", "session"]))
    assert answers.sessions.tolist() == [0, 1]


def test_letter_case_and_spacing_make_no_further_session():
    answers = tercet.read(tabulate("abab", session=["day 1", "day\N{NO-BREAK SPACE}1", "day 2", "DAY  2"]))
    assert (answers.session_names, answers.sessions.tolist()) == (("day 1", "day 2"), [0, 0, 1, 1])
