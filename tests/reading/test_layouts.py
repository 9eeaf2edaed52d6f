"""Every layout, however it was saved, gives the right answers or asks. It never gives others."""

import csv
import io

import openpyxl
import pytest

from tests.reading.checks import list_printed_flags, list_triplets, read, read_or_ask
from tests.reading.layouts import DOUBTFUL, HEADERLESS, PLAIN, TRUTH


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


def is_right(answers, layout):
    return list_triplets(answers, str.lower) == TRUTH[layout.task] and answers.task.has_target == (
        layout.task == "choice"
    )


@pytest.mark.parametrize("name", PLAIN)
def test_a_layout_that_says_what_it_means_needs_no_options(save, name):
    answers = read(path := save(PLAIN[name]))
    assert is_right(answers, PLAIN[name])
    assert answers.source.warnings == []
    assert sum(map(len, answers.source.left_out.values())) == len(PLAIN[name].others)
    # The import page prints these, to repeat its reading by command.
    assert is_right(read(path, answers.source.options.to_flags()), PLAIN[name])


@pytest.mark.parametrize("name", DOUBTFUL)
def test_a_doubtful_layout_is_refused_with_its_cause_and_the_options_that_read_it(save, name):
    layout, cause = DOUBTFUL[name]
    answers, [message] = read_or_ask(path := save(layout))
    assert answers is None
    assert cause in message.lower() or cause in message
    readings = [read(path, flags) for flags in list_printed_flags(message)]
    assert any(is_right(reading, layout) for reading in readings), message


@pytest.mark.parametrize("name", HEADERLESS)
def test_a_file_without_a_header_is_read_in_order_with_a_warning_that_names_a_better_reading(tmp_path, name):
    (path := tmp_path / "answers.csv").write_bytes(write_text(rows := HEADERLESS[name].list_rows()))
    answers, [warning] = read_or_ask(path)
    assert list_triplets(answers) == sorted(map(tuple, rows))
    [flags] = list_printed_flags(warning)
    assert is_right(corrected := read(path, flags), HEADERLESS[name])
    assert corrected.source.warnings == []
