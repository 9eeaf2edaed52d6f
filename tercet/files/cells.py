"""The text of one cell: how a value is spelled, and which name a text means."""

import re
from collections.abc import Sequence

from tercet.files.csv_writing import restore_text
from tercet.files.names import clean_name
from tercet.files.numbers import is_number, read_number

# A row's line and cells. Line 0 is a header that the format itself declares.
Record = tuple[int, list[str]]

MISSING = {"", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null"}
# How R, pandas and NumPy write an item's number once its column has become floating point.
WHOLE_FLOAT = re.compile(r"\d{1,15}[.,]0+|\d(\.\d+)?[eE]\+\d\d")
FRACTION = re.compile(r"\d+[.,]\d*[1-9]\d*")
MEDIA_SOURCE = re.compile(r"""<(?:img|audio|video|source)\b[^<>]*?\bsrc\s*=\s*(?:"([^"]+)"|'([^']+)'|([^\s>]+))""")
SUMMARY_WORDS = [
    *["total", "totals", "grand total", "subtotal", "sum", "mean", "average", "median", "sd", "std"],
    *["gesamt", "gesamtergebnis", "summe", "mittelwert", "somme", "moyenne", "totale", "totaal", "合計", "总计"],
]
SUMMARY_LABELS = {
    spell(word) + ending
    for word in SUMMARY_WORDS
    for spell in (str.lower, str.capitalize, str.title, str.upper)
    for ending in ("", ":")
}


def spell_value(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, bytes):
        return value.decode(errors="replace").strip()
    return "" if value is None else str(value).strip()


def is_summary_row(cells: Sequence[str]) -> bool:
    """A label such as Total, and beside it nothing but numbers. The cells are stripped."""
    filled = [cell for cell in cells if cell not in MISSING]
    return bool(filled) and filled[0] in SUMMARY_LABELS and all(map(is_number, filled[1:]))


def name_item(cell: str, has_fractions: bool = False) -> str:
    """Among names such as 0.5 and 1.5, "1.0" is a name and not the number 1."""
    if not has_fractions and WHOLE_FLOAT.fullmatch(cell) and (number := read_number(cell)).is_integer():
        return str(int(number))
    # jsPsych records the HTML that showed an item.
    if "<" in cell and len(sources := MEDIA_SOURCE.findall(cell)) == 1:
        cell = "".join(sources[0])
    return restore_text(clean_name(cell))
