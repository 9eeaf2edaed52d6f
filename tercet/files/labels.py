"""Labels are text as the researcher typed it. This says which columns of them are numbers."""

import re
from collections.abc import Iterable, Mapping, Sequence
from math import nan

from tercet.files.cells import MISSING

# For each column, one text for each item. An empty one is no label.
Labels = Mapping[str, Sequence[str]]


def read_label_numbers(values: Iterable[str]) -> dict[str, float]:
    """The number of each value that has one. Nothing, unless nearly all do.

    >>> sorted(read_label_numbers(["\N{MINUS SIGN}0,5", "1,25"]).values())
    [-0.5, 1.25]
    """
    distinct = set(values) - MISSING
    # The whole column shows whether its comma marks decimals or thousands.
    readings = ({value: _read_number(value, *marks) for value in distinct} for marks in [(".", ","), (",", ".")])
    # Larger numbers are names that happen to parse, such as 12e345.
    numbers = max(({value: n for value, n in reading.items() if abs(n) < 1e30} for reading in readings), key=len)
    return numbers if len(numbers) > 0.9 * len(distinct) else {}


def _read_number(text: str, decimal: str, thousands: str) -> float:
    bare = re.sub(rf"(?<=\d)[{thousands}\s'](?=\d{{3}}\b)", "", text.strip("$€£¥% \xa0"))
    try:
        return nan if thousands in bare else float(bare.replace(decimal, ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return nan
