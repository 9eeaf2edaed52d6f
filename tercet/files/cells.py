"""The text of one cell: how a value is spelled, and which number or name a text means."""

import math
import re

from tercet.files.csv_writing import restore_text
from tercet.files.names import clean_name

# A row's line and cells. Line 0 is a header that the format itself declares.
Record = tuple[int, list[str]]

MISSING = {"", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null"}
# How R, pandas and NumPy write an item's number once its column has become floating point.
WHOLE_FLOAT = re.compile(r"\d{1,15}[.,]0+|\d(\.\d+)?[eE]\+\d\d")
FRACTION = re.compile(r"\d+[.,]\d*[1-9]\d*")
MEDIA_SOURCE = re.compile(r"""<(?:img|audio|video|source)\b[^<>]*?\bsrc\s*=\s*(?:"([^"]+)"|'([^']+)'|([^\s>]+))""")
# Full-width forms, and what word processors make of a minus. Unicode's normalisation would also turn 10² into 102.
PLAIN_SIGNS = {code + 0xFEE0: code for code in range(0x21, 0x7F)} | str.maketrans("\N{MINUS SIGN}\N{EN DASH}", "--")


def spell_value(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, bytes):
        return value.decode(errors="replace").strip()
    return "" if value is None else str(value).strip()


def read_number(text: str) -> float:
    """NaN for a text that is no finite number."""
    text = text.translate(PLAIN_SIGNS).strip()
    try:
        number = float(text.removesuffix("%").replace(",", "."))
    except ValueError:
        return math.nan
    return math.nan if math.isinf(number) else number / 100 if text.endswith("%") else number


def is_number(text: str) -> bool:
    return not math.isnan(read_number(text))


def name_item(cell: str, has_fractions: bool = False) -> str:
    """Among names such as 0.5 and 1.5, "1.0" is a name and not the number 1."""
    if cell in MISSING:
        return ""
    if not has_fractions and WHOLE_FLOAT.fullmatch(cell) and (number := read_number(cell)).is_integer():
        return str(int(number))
    # jsPsych records the HTML that showed an item.
    if "<" in cell and len(sources := MEDIA_SOURCE.findall(cell)) == 1:
        cell = "".join(sources[0])
    return restore_text(clean_name(cell))
