import numpy as np
import pytest

from tercet.errors import Refusal
from tercet.files.numbers import is_number, read_number, read_numbers

NAN = float("nan")


def read(cells, **clues):
    return pytest.approx(read_numbers(cells, "“size” in a.csv", **clues).tolist(), nan_ok=True)


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("0,125", 0.125),
        ("1234,567", 1234.567),
        ("1,5E-03", 0.0015),
        ("1.200.000", 1_200_000),
        ("12,34,567.5", 1_234_567.5),
        ("1\N{NARROW NO-BREAK SPACE}200,5", 1200.5),
        ("1\N{RIGHT SINGLE QUOTATION MARK}200.500", 1200.5),
        ("\N{MINUS SIGN}$1,200.25", -1200.25),
        ("(0,50 €)", -0.5),
        ("62,5 %", 0.625),
        *[(text, NAN) for text in ["", "NA", "inf", "1e999", "1_2", "1.2.2020", "1,2,3", "10²", "5€50", "1 2"]],
    ],
)
def test_a_cell_with_one_meaning_needs_no_column(text, number):
    assert [read_number(text, mark) for mark in ".,"] == pytest.approx([number, number], nan_ok=True)
    assert is_number(text) != np.isnan(number)
    for separator in ("", ",", ";"):
        assert read([text, "7"], separator=separator) == [number, 7]


@pytest.mark.parametrize("separator", ["", ",", ";", "\t"])
@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1.200", "1.950,50"], [1200, 1950.5]),
        (["1.200", "1.950.500"], [1200, 1_950_500]),
        (["1,200", "1,950.50"], [1200, 1950.5]),
        (["1,200", "0,75", ""], [1.2, 0.75, NAN]),
        (["1.200", "0.75"], [1.2, 0.75]),
        (["-1.200 €", "1.950,50 €"], [-1200, 1950.5]),
        (["0.5", "0,75"], [0.5, 0.75]),
    ],
)
def test_the_column_decides_whatever_the_separator(cells, numbers, separator):
    assert read(cells, separator=separator) == numbers


@pytest.mark.parametrize("separator", ["", ",", ";", "\t"])
@pytest.mark.parametrize("cell", ["1,200", "1.200"])
def test_the_role_decides_where_only_one_reading_is_plausible(cell, separator):
    assert read([cell, "950"], separator=separator, is_plausible=lambda ms: ms >= 100) == [1200, 950]
    assert read([cell, "3"], separator=separator, is_plausible=lambda seconds: seconds < 100) == [1.2, 3]


def test_one_implausible_value_does_not_decide():
    cells = ["850.125", "12.375", "420.875"]
    assert read(cells, separator=",", is_plausible=lambda ms: ms >= 100) == [850.125, 12.375, 420.875]


def test_the_rest_of_the_table_decides_where_the_column_cannot():
    assert read(["1.200", "3"], separator="\t", others=["cat", "1.950,50"]) == [1200, 3]
    assert read(["1.200", "3"], separator=";", others=["cat", "0.5"]) == [1.2, 3]


def test_a_workbooks_number_keeps_its_point_beside_a_comma_typed_as_text():
    assert read(["1.234", "3"], others=["2,5"]) == [1.234, 3]


@pytest.mark.parametrize(
    ("separator", "cells", "first"),
    [
        (",", ["1,200", "3"], 1200),
        (",", ["1.200", "3"], 1.2),
        (";", ["1,200", "3"], 1.2),
        (";", ["1.200", "950"], 1200),
        ("\t", ["1,200", "950"], 1200),
        ("\t", ["1.200", "2.500"], 1.2),
    ],
)
def test_the_separator_and_the_format_decide_last(separator, cells, first):
    assert read_numbers(cells, "", separator=separator)[0] == first


@pytest.mark.parametrize(
    ("separator", "cells"),
    [
        (";", ["1.200", "2.500"]),
        (";", ["1,200", "950"]),
        ("\t", ["1,200", "2,500"]),
        ("\t", ["1.200", "950"]),
        (",", ["1,200", "2.500"]),
        (",", ["1.200", "0.5", "0,5"]),
        ("", ["1.200", "2,5"]),
    ],
)
def test_a_number_that_nothing_decides_is_refused_with_both_meanings(separator, cells):
    with pytest.raises(Refusal, match=f"“{cells[0]}” in “size” in a.csv could be 1200 or 1.2. Write"):
        read(cells, separator=separator)
