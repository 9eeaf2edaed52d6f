"""Reads numbers as people and spreadsheets write them.

Most cells can be read alone: 0,5 and 1,200.25 have one meaning each. Only a cell such as 1,200 or 1.200 has two,
and the rest of its column or table decides between them.
"""

import math
import re
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from tercet.errors import Refusal

# Full-width forms, and what word processors make of a minus. Unicode's normalisation would also turn 10² into 102.
PLAIN_SIGNS = {code + 0xFEE0: code for code in range(0x21, 0x7F)} | str.maketrans(
    "\N{MINUS SIGN}\N{EN DASH}\N{RIGHT SINGLE QUOTATION MARK}", "--'"
)
# Not between digits, or 5€50 would become 550.
UNITS = re.compile(r"(?<!\d)(?<!\d\s)[$€£¥￥%\uff05]\s*|\s*[$€£¥￥%\uff05](?!\s*\d)")
# Spreadsheets' accounting formats write -5 as (5).
NEGATIVE = re.compile(r"\((.+)\)")
# The decimal mark differs from the thousands separator. India groups by two digits before the last three.
GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(?=([.,'\s]))(?:(?:\1\d{3})+|(?:,\d\d)+,\d{3})(?:(?!\1)[.,]\d+)?")
AMBIGUOUS = re.compile(r"[^\d.,]*[1-9]\d{0,2}([.,])\d{3}[^\d.,]*")
HUNDREDS = re.compile(r"[^\d.,]*[1-9]\d\d[^\d.,]*")
OTHER_MARK = {".": ",", ",": "."}

# Takes numbers, and says for each whether the column's role allows it.
IsPlausible = Callable[[np.ndarray], np.ndarray]


def read_numbers(
    cells: Sequence[str],
    where: str,
    *,
    separator: str = "",
    others: Iterable[str] = (),
    is_plausible: IsPlausible | None = None,
) -> np.ndarray:
    """The number in each cell of a column, or NaN. `where` names the column in a refusal.

    The other arguments are those of `find_decimal_mark`.

    >>> read_numbers(["1.200", "1.950,50", "NA"], "“price” in cars.csv").tolist()
    [1200.0, 1950.5, nan]
    """
    decimal = find_decimal_mark(cells, separator=separator, others=others, is_plausible=is_plausible)
    if decimal is None:
        cell = _list_ambiguous(cells)[0]
        small, large = sorted((read_number(cell, mark) for mark in ".,"), key=abs)
        raise Refusal(
            f"“{cell}” in {where} could be {large:g} or {small:g}. "
            "Write such numbers without a thousands separator, or with more or fewer than three decimals."
        )
    return convert_numbers(cells, decimal)


def convert_numbers(cells: Sequence[str], decimal: str) -> np.ndarray:
    """As `read_numbers`, once the decimal mark is known."""
    text = "".join(cells)
    # NumPy is much faster, but it knows no thousands, and takes 1_2 for 12.
    if "_" not in text and OTHER_MARK[decimal] not in text:
        try:
            is_plain = decimal == "." and all(cells)
            numbers = np.array(cells if is_plain else [cell.replace(",", ".") or "nan" for cell in cells], dtype=float)
            return np.where(np.isinf(numbers), np.nan, numbers)
        except ValueError:
            pass
    found = {cell: read_number(cell, decimal) for cell in set(cells)}
    # A column of only (1), (2) and (3) is numbered, and not negative.
    if all(NEGATIVE.fullmatch(cell) for cell, number in found.items() if not math.isnan(number)):
        return np.full(len(cells), np.nan)
    return np.fromiter(map(found.__getitem__, cells), float, len(cells))


def read_number(text: str, decimal: str = ".") -> float:
    """NaN for a text that is no finite number. `decimal` matters only where the text has two meanings.

    >>> [read_number(text) for text in ("0,5", "80%", "1 200,25 €", "1,200")]
    [0.5, 0.8, 1200.25, 1200.0]
    """
    plain = _remove_units(text)
    thousands = _find_thousands_separator(plain)
    if thousands and not (thousands == decimal and AMBIGUOUS.fullmatch(plain)):
        plain = plain.replace(thousands, "")
    try:
        number = float(plain.replace(",", "."))
    except ValueError:
        return math.nan
    if math.isinf(number) or "_" in text:
        return math.nan
    return number / 100 if "%" in text or "\N{FULLWIDTH PERCENT SIGN}" in text else number


def is_number(text: str) -> bool:
    return not math.isnan(read_number(text))


def find_decimal_mark(
    cells: Sequence[str], *, separator: str = "", others: Iterable[str] = (), is_plausible: IsPlausible | None = None
) -> str | None:
    """The decimal mark of a column, or None if it matters and nothing tells it. The strongest evidence comes first.

    `separator` is that of a text file, and empty for a workbook, an array or JSON. `others` are more cells of the
    same table, which are looked at only if the column itself leaves a doubt.
    """
    text = "".join(cells)
    # This settles a column that a program wrote, mostly by its first cell.
    if text.isascii():
        marks = [mark for mark in ".," if mark in text]
        if not marks:
            return "."
        if len(marks) == 1 and marks[0] in map(_show_decimal_mark, cells):
            return marks[0]
    ambiguous = _list_ambiguous(cells)
    if not ambiguous:
        return "."
    # A workbook's numbers arrive with a point, whatever its text cells hold.
    may_be_typed = not separator and any("." in cell for cell in ambiguous)
    if shown := _collect_decimal_marks(cells, may_be_typed):
        return shown.pop() if len(shown) == 1 else None
    if is_plausible:
        fitting = [mark for mark in ".," if is_plausible(convert_numbers(ambiguous, mark)).mean() > 0.5]
        if len(fitting) == 1:
            return fitting[0]
    if len(shown := _collect_decimal_marks(others, may_be_typed)) == 1:
        return shown.pop()
    return _follow_convention(cells, ambiguous, separator)


def pick_telling_cells(cells: Iterable[str]) -> list[str]:
    """A few cells that say as much about the decimal mark as all of them, to serve as `others` for many columns."""
    return list({(mark, "." in cell): cell for cell in set(cells) if (mark := _show_decimal_mark(cell))}.values())


def _remove_units(text: str) -> str:
    if not text.strip("0123456789.,-"):
        return text
    plain = UNITS.sub("", text.translate(PLAIN_SIGNS)).strip()
    negative = NEGATIVE.fullmatch(plain)
    return f"-{negative[1].strip()}" if negative else plain


def _find_thousands_separator(plain: str) -> str:
    grouped = GROUPED.fullmatch(plain)
    return grouped[1] if grouped else ""


def _list_ambiguous(cells: Iterable[str]) -> list[str]:
    return [cell for cell in dict.fromkeys(cells) if _is_ambiguous(cell) and is_number(cell)]


def _is_ambiguous(cell: str) -> bool:
    return bool(AMBIGUOUS.fullmatch(cell if cell.isascii() else cell.translate(PLAIN_SIGNS)))


def _show_decimal_mark(cell: str) -> str:
    """The decimal mark that a cell proves, if any."""
    if cell.isdecimal() or _is_ambiguous(cell) or not is_number(cell):
        return ""
    plain = _remove_units(cell)
    return OTHER_MARK.get(_find_thousands_separator(plain)) or next((mark for mark in ".," if mark in plain), "")


def _collect_decimal_marks(cells: Iterable[str], may_be_typed: bool) -> set[str]:
    marked = {cell: mark for cell in set(cells) if (mark := _show_decimal_mark(cell))}
    shown = set(marked.values())
    # In a workbook, only a text such as 1.950,50 shows that points separate thousands.
    if may_be_typed and shown == {","} and not any("." in cell for cell in marked):
        return {".", ","}
    return shown


def _follow_convention(cells: Sequence[str], ambiguous: list[str], separator: str) -> str | None:
    """Semicolons go with decimal commas, and other separators with points. The column's format must not object."""
    plain = [_remove_units(cell) for cell in ambiguous]
    marks = {cell[-4] for cell in plain}
    # Whatever wrote 950 without decimals would have written 1.2, and not 1.200.
    looks_grouped = any(cell.endswith("0") for cell in plain) and any(map(HUNDREDS.fullmatch, cells))
    if marks == {"."}:
        if separator == ";":
            return "," if looks_grouped else None
        return None if looks_grouped and separator else "."
    if marks == {","}:
        if separator == ";":
            return None if looks_grouped else ","
        return "." if looks_grouped or separator == "," else None
    return None
