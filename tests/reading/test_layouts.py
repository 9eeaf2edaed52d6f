"""Every layout, however it was saved, gives the right answers or asks. It never gives others."""

import csv
import io

import openpyxl
import pytest

from tests.reading.checks import list_printed_flags, list_triplets, read, read_or_ask
from tests.reading.layouts import DOUBTFUL, HEADERLESS, PLAIN, TRUTH, UNKNOWN, Layout

IN_ORDER = "--column target=1 --column closer=2 --column farther=3"


def write_text(rows, separator=",", encoding="utf-8", **dialect):
    csv.writer(text := io.StringIO(), delimiter=separator, **dialect).writerows(rows)
    return text.getvalue().encode(encoding)


def write_workbook(rows):
    workbook = openpyxl.Workbook()
    for row in rows:
        workbook.active.append([int(cell) if cell.isdecimal() else cell or None for cell in row])
    workbook.save(content := io.BytesIO())
    return content.getvalue()


SAVED = {
    "commas": write_text,
    "semicolons on Windows": lambda rows: write_text(rows, ";", "cp1252"),
    "Unicode text": lambda rows: write_text(rows, "\t", "utf-16"),
    "quoted capitals": lambda rows: write_text(
        [[cell.upper() for cell in row] for row in rows], ",", "utf-8-sig", quoting=csv.QUOTE_ALL
    ),
    "a title and empty rows": lambda rows: write_text([["Fruit, round 2"], [], *rows[:9], [""] * 3, *rows[9:], []]),
    "xlsx": write_workbook,
}


@pytest.fixture(params=SAVED)
def save(request, tmp_path):
    def save_layout(layout):
        (path := tmp_path / "answers.csv").write_bytes(SAVED[request.param](layout.list_rows()))
        return path

    return save_layout


def follow(path, message):
    """Yield the readings that a message's suggestions lead to, also through a further question."""
    for flags in list_printed_flags(message):
        answers, said = read_or_ask(path, flags)
        yield from follow(path, said[0]) if answers is None else [answers]


def is_right(answers, layout):
    n_targets = 1 if layout.task == "choice" else 0
    return list_triplets(answers, str.lower) == TRUTH[layout.task] and answers.task.n_targets == n_targets


@pytest.mark.parametrize("name", PLAIN)
def test_a_layout_that_says_what_it_means_needs_no_options(save, name):
    answers = read(path := save(PLAIN[name]))
    assert is_right(answers, PLAIN[name])
    assert answers.source.warnings == []
    assert sum(map(len, answers.source.left_out.values())) == len(PLAIN[name].others)
    # The API gives these, to repeat its reading by command.
    assert is_right(read(path, answers.source.options.to_flags()), PLAIN[name])


@pytest.mark.parametrize("name", DOUBTFUL)
def test_a_doubtful_layout_is_refused_with_its_cause_and_the_options_that_read_it(save, name):
    layout, cause = DOUBTFUL[name]
    answers, [message] = read_or_ask(path := save(layout))
    assert answers is None
    assert cause in message.lower() or cause in message
    assert any(is_right(reading, layout) for reading in follow(path, message)), message


@pytest.mark.parametrize("name", UNKNOWN)
def test_unknown_roles_are_never_guessed_and_the_columns_are_listed_with_examples(save, name):
    layout, cause, flags = UNKNOWN[name]
    answers, [message] = read_or_ask(path := save(layout))
    assert (answers, cause in message, list_printed_flags(message)) == (None, True, [])
    first = layout.list_rows()[bool(layout.header)]
    assert [line.lower().split(",")[0].split()[-1] for line in message.splitlines()[2:-1]] == first
    assert is_right(read(path, flags), layout)


def test_a_file_without_a_header_is_read_if_its_answers_bear_that_out(save):
    layout = Layout("", lambda t: [t.target, t.closer, t.farther])
    assert is_right(read(save(layout)), layout)


@pytest.mark.parametrize("name", HEADERLESS)
def test_a_file_without_a_header_stops_if_another_reading_fits_better(tmp_path, name):
    (path := tmp_path / "answers.csv").write_bytes(write_text(HEADERLESS[name].list_rows()))
    answers, [message] = read_or_ask(path)
    assert answers is None
    assert any(is_right(reading, HEADERLESS[name]) for reading in follow(path, message))


@pytest.mark.parametrize(
    ("layout", "n_rows", "cause", "offered"),
    [
        (Layout("", lambda t: t.items), 150, "not clearly better", []),
        (Layout("", lambda t: [t.target, t.closer, t.farther]), 8, "too few", [IN_ORDER]),
        (Layout("", lambda t: [t.target, *sorted(t.items[1:])]), 150, "sorted order", []),
        (Layout("", lambda t: sorted(t.items, reverse=True)), 150, "sorted order", []),
        (Layout("anchor,positive,negative", lambda t: [t.target, *sorted(t.items[1:])]), 150, "sorted order", []),
        (
            Layout("", lambda t: [t.items[t.central], *sorted(t.put_first(t.central)[1:])]),
            150,
            "sorted order",
            ["--task most_central --column central=1"],
        ),
        (Layout("", lambda t: [t.target, t.left, t.number % 7]), 150, "may not both be items", []),
    ],
    ids=["queries", "few", "sorted options", "sorted rows", "a sorted design", "central and sorted", "rated pairs"],
)
def test_columns_that_need_not_hold_answers_stop_until_they_are_named(tmp_path, layout, n_rows, cause, offered):
    (path := tmp_path / "answers.csv").write_bytes(write_text(layout.list_rows()[: n_rows + 1]))
    answers, [message] = read_or_ask(path)
    assert (answers, cause in message, list_printed_flags(message)) == (None, True, offered)
    assert len(read(path, IN_ORDER)) >= n_rows
