"""Texts in a file: a table with their names, or a plain list."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from tercet.errors import Refusal
from tercet.files.csv_writing import restore_text
from tercet.reading.headings import simplify_title
from tercet.reading.item_tables import TEXT_HEADINGS, ItemTable, is_name_heading

LIST_HEADING = re.compile(rf"({'|'.join(TEXT_HEADINGS)}|word|item|name|phrase)s?|stimulus|stimuli")
# It never backtracks, which would take memory for each character.
QUOTED = r'"(?:[^"]++|"")*+"'
# Where str.splitlines breaks.
BREAKS = r"\n\r\v\f\x1c-\x1e\x85\u2028\u2029"
# Both start at the first character that is not a space.
LINE = re.compile(rf"\S[^{BREAKS}]*")
CELL = re.compile(rf"{QUOTED}(?=[^\S{BREAKS}]*+(?:[{BREAKS}]|\Z))|{LINE.pattern}")


class NamedText(NamedTuple):
    line: int
    # Empty where the text is its own name.
    name: str
    text: str
    # Why it cannot be used, as a sentence.
    fault: str = ""
    # A title or a total, which is no mistake of the file's.
    is_left_out: bool = False


def find_text_column(table: ItemTable) -> int | None:
    """The plainest heading wins."""
    titles = [simplify_title(title) for title in table.titles]
    return next((titles.index(heading) for heading in (*TEXT_HEADINGS, "word") if heading in titles), None)


def is_list(table: ItemTable) -> bool:
    """Whether there is only one column, or one beside the row numbers that pandas and R write."""
    first = int(bool(table.titles) and not table.titles[0] and all(row.cells[0].isdecimal() for row in table.sample))
    return not any(table.titles[first + 1 :]) and all(sum(map(bool, row.cells[first:])) < 2 for row in table.sample)


def read_texts(table: ItemTable, limit: int, *, needs_names: bool = False) -> Iterator[NamedText]:
    """Unless names are needed, only a known heading makes a column the names: it might be a category."""
    column = find_text_column(table)
    if is_list(table):
        yield from _read_list(table, limit)
        return
    if column is None:
        raise Refusal(f"{table.name} needs the headings name and text, or only one column.")
    has_names = table.key != column and (is_name_heading(table.get_title(table.key)) or needs_names)
    has_numbers = any(table.holds_numbers(other) for other in range(table.key + 1, len(table.titles)))
    rows = list(table.read_rows(limit))
    for row in rows:
        name, text, fault = row.get(table.key) if has_names else "", restore_text(row.get(column)), ""
        # Total and mean are words too, so only the last row of a table with something to add up is suspect.
        is_total = text.replace(",", "").replace(".", "").isdecimal() or not text or (has_numbers and not has_names)
        if row is rows[-1] and table.is_summary(row) and (is_total or (has_names and not name)):
            fault = f"Line {row.line} sums up the table, and is no item."
            yield NamedText(row.line, next(filter(None, row.cells)), text, fault, is_left_out=True)
            return
        if any(row.cells[len(table.titles) :]):
            fault = f"Line {row.line} has more cells than the header. Put its text in double quotes."
        elif not text:
            fault = f"Line {row.line} has no text."
        yield NamedText(row.line, restore_text(name), text, fault)


def split_lines(content: str, limit: int, *, is_csv: bool) -> list[str]:
    """The first lines of a plain list, without the quotes that a spreadsheet puts around some cells."""
    cells = _find_first(CELL, content, limit)
    quoted = [cell for cell in cells if '"' in cell]
    # Excel quotes the cells that hold a separator or a quote, and R quotes all. Other quotes in a .txt file are text.
    are_needed = len(quoted) == len(cells) > 1 or all(re.search('[,;"\t\r\n]', cell[1:-1]) for cell in quoted)
    if (is_csv or are_needed) and all(re.fullmatch(QUOTED, cell) for cell in quoted):
        return [cell[1:-1].replace('""', '"') if '"' in cell else cell for cell in cells]
    return _find_first(LINE, content, limit)


def _find_first(pattern: re.Pattern[str], content: str, limit: int) -> list[str]:
    return [found[0].rstrip() for found in islice(pattern.finditer(content), limit)]


def is_list_heading(cell: str) -> bool:
    return bool(LIST_HEADING.fullmatch(cell.casefold().rstrip(":")))


def drop_heading(texts: list[NamedText]) -> list[NamedText]:
    """A list without its heading, if it has a known one. Titles and comments above that get a fault."""
    for number, one in enumerate(texts[:4]):
        if is_list_heading(one.text):
            fault = f"It stands above the heading “{one.text}”."
            return [*(title._replace(fault=fault, is_left_out=True) for title in texts[:number]), *texts[number + 1 :]]
        if one.text.isalnum():
            break
    return texts


def _read_list(table: ItemTable, limit: int) -> list[NamedText]:
    texts = []
    for row in table.read_rows(limit):
        cells = [cell for cell in row.cells if cell]
        is_whole = len(cells) <= max(1, len(table.titles))
        fault = "" if is_whole else f"Line {row.line} has more cells than the others. Put its text in double quotes."
        texts.append(NamedText(row.line, "", restore_text(cells[-1]), fault))
    return texts if table.header else drop_heading(texts)
