"""Labels are text as the researcher typed it. This says which columns of them are numbers."""

from collections.abc import Iterable, Mapping, Sequence

from tercet.files.cells import MISSING
from tercet.files.numbers import UNITS, convert_numbers, find_decimal_mark, read_numbers

# For each column, one text for each item. An empty one is no label.
Labels = Mapping[str, Sequence[str]]
# Larger numbers are names that happen to parse, such as 12e45.
MAX_NUMBER = 1e30


def read_label_numbers(values: Iterable[str]) -> dict[str, float]:
    """The number of each value that has one. Nothing, unless nearly all do.

    >>> sorted(read_label_numbers(["\N{MINUS SIGN}0,5", "1,25"]).values())
    [-0.5, 1.25]
    """
    numbers, others = sort_label_values(values)
    return numbers if len(numbers) > 9 * len(others) else {}


def sort_label_values(values: Iterable[str]) -> tuple[dict[str, float], set[str]]:
    """The numbers of the values that have one, and the other values."""
    given = list(set(values) - MISSING)
    # A legend shows 80% as 80.
    cells = [UNITS.sub("", value) for value in given]
    # Stored labels are never refused. A table's doubtful numbers were rewritten when it was read.
    found = convert_numbers(cells, find_decimal_mark(cells, separator=",") or ".")
    numbers = {value: number for value, number in zip(given, found.tolist(), strict=True) if abs(number) < MAX_NUMBER}
    return numbers, set(given) - numbers.keys()


def settle_numbers(values: list[str], where: str, separator: str, others: Iterable[str]) -> list[str]:
    """Rewrite a column whose numbers, such as 1.200, would be read otherwise without their table."""
    alone = read_label_numbers(values)
    if not alone:
        return values
    in_table = read_numbers([UNITS.sub("", value) for value in alone], where, separator=separator, others=others)
    if in_table.tolist() == list(alone.values()):
        return values
    return [value.replace(".", "").replace(",", ".") if value in alone else value for value in values]
