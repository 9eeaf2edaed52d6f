"""Labels are text as the researcher typed it. This says which columns of them are numbers."""

import re
from collections.abc import Iterable, Mapping, Sequence
from math import nan

from tercet.files.cells import MISSING, PLAIN_SIGNS

# For each column, one text for each item. An empty one is no label.
Labels = Mapping[str, Sequence[str]]
# Not between digits, or 5€50 would become 550.
UNITS = re.compile(r"(?<!\d)(?<!\d\s)[$€£¥￥%]|[$€£¥￥%](?!\s*\d)")
# Spreadsheets' accounting formats write -5 as (5).
NEGATIVE = re.compile(r"\((.+)\)")


def read_label_numbers(values: Iterable[str]) -> dict[str, float]:
    """The number of each value that has one. Nothing, unless nearly all do.

    >>> sorted(read_label_numbers(["\N{MINUS SIGN}0,5", "1,25"]).values())
    [-0.5, 1.25]
    """
    numbers, others = sort_label_values(values)
    return numbers if len(numbers) > 9 * len(others) else {}


def sort_label_values(values: Iterable[str]) -> tuple[dict[str, float], set[str]]:
    """The numbers of the values that have one, and the other values."""
    bare = {value: UNITS.sub("", value.translate(PLAIN_SIGNS)).strip() for value in set(values) - MISSING}
    negative = {value: f"-{m[1].strip()}" for value, text in bare.items() if (m := NEGATIVE.fullmatch(text))}
    # A column of only (1), (2) and (3) is numbered, and not negative.
    if len(negative) < len(bare):
        bare |= negative
    # The whole column shows whether its comma marks decimals or thousands.
    readings = ({value: _read_number(text, *marks) for value, text in bare.items()} for marks in (".,", ",."))
    # Larger numbers are names that happen to parse, such as 12e345.
    numbers = max(({value: n for value, n in reading.items() if abs(n) < 1e30} for reading in readings), key=len)
    return numbers, bare.keys() - numbers


def _read_number(text: str, decimal: str, thousands: str) -> float:
    bare = re.sub(rf"(?<=\d)[{thousands}\s'](?=\d{{3}}\b)", "", text)
    try:
        return nan if thousands in bare else float(bare.replace(decimal, "."))
    except ValueError:
        return nan
