"""The cells that a reading needs, from all its tables, as one array for each column."""

import math
import re
from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain, dropwhile
from operator import itemgetter

import numpy as np

from tercet.errors import Refusal
from tercet.files.array_tables import FRAME_NAME
from tercet.files.cells import FRACTION, MISSING, SUMMARY_LABELS, is_summary_row, name_item
from tercet.files.csv_writing import restore_text
from tercet.files.numbers import IsPlausible, read_numbers
from tercet.reading.column_mapping import Layout
from tercet.reading.headings import is_response_heading, simplify_title
from tercet.reading.marked_rows import ORDINARY, find_markers

MAX_ROWS = 20_000_000
MAX_TEXTS = 3_000_000
# Few enough to stay in the processor's cache.
CHUNK_ROWS = 500
# Numbers take far less memory than their texts. This many are plenty to show how a column writes them.
MAX_UNPARSED = 100_000
# Nobody answers in under 100 ms, or takes over 100 s, as a rule.
LEAST_MS = 100
# Stands for a cell that should hold a number, and holds something else.
INVALID = -1.0
# The columns of numbers, each with the value of an empty cell.
NUMBERS = {"confidence": math.nan, "response_ms": math.nan, "weight": 1.0, "left_votes": 0.0, "right_votes": 0.0}
# These can have any sign, so a cell without a number is NaN.
MEASUREMENTS = ("similarity", "dissimilarity", "x", "y")
NUMBERS |= dict.fromkeys(MEASUREMENTS, math.nan)
# Salmon and NEXT number their items, and give each one's file in a column such as `head_filename`.
NUMBERED_ITEMS = ("head", "center", "left", "right")

# A role, or what another column is for and which one it is.
Key = str | tuple[str, str]


class Texts(dict[str, int]):
    """Numbers each distinct text once, whatever spaces surround it. The empty one is 0."""

    def __init__(self) -> None:
        super().__init__({"": 0})
        self.distinct = [""]

    def __missing__(self, cell: str) -> int:
        text = cell.strip()
        if text not in self:
            self[text] = len(self.distinct)
            self.distinct.append(text)
        return self.setdefault(cell, self[text])


@dataclass(frozen=True)
class Cells:
    name: str
    layouts: list[Layout]
    # One entry for each whole row: a number, or a position in `texts`.
    columns: dict[Key, np.ndarray]
    # For each table, the number before its first line.
    offsets: tuple[int, ...]
    # The lines that could not be loaded, for each reason.
    broken: dict[str, list[int]]
    texts: list[str]
    # The items' names, of which the first is empty, and each text's position among them.
    names: list[str]
    name_of_text: np.ndarray

    def __len__(self) -> int:
        return len(self.columns["line"])

    def get(self, key: Key) -> np.ndarray:
        return self.columns[key] if key in self.columns else _fill(key, len(self))

    def get_names(self, key: Key) -> np.ndarray:
        return self.name_of_text[self.get(key)]

    def list_columns(self, purpose: str) -> dict[str, np.ndarray]:
        return {key[1]: column for key, column in self.columns.items() if isinstance(key, tuple) and key[0] == purpose}

    def name_line(self, line: int) -> str:
        table = bisect_left(self.offsets, line) - 1
        return f"{line - self.offsets[table]} of {self.layouts[table].sheet.name}" if self.offsets[1:] else str(line)


def load_cells(name: str, layouts: list[Layout]) -> Cells:
    texts, offsets, sizes, tables = Texts(), [0], list[int](), []
    broken: dict[str, list[int]] = defaultdict(list)
    for number, layout in enumerate(layouts):
        lines, faults = array("i"), dict[int, str]()
        columns = _load_table(layout, _read_chunks(layout, lines, faults, MAX_ROWS - sum(sizes)), texts)
        columns["line"] = np.frombuffer(lines, np.int32) + np.int64(offsets[-1])
        columns["table"] = np.full(len(lines), number, np.int16)
        for line, reason in faults.items():
            broken[reason].append(line + offsets[-1])
        offsets.append(offsets[-1] + max(1, *lines[-1:], max(faults, default=0)))
        sizes.append(len(lines))
        tables.append(columns)
    joined = {}
    for key in dict.fromkeys(chain(*tables)):
        pieces = [table.pop(key) if key in table else _fill(key, n) for table, n in zip(tables, sizes, strict=True)]
        joined[key] = pieces[0] if len(pieces) == 1 else np.concatenate(pieces)
    names, spell = {"": 0}, _choose_spelling(layouts)
    name_of_text = np.array([names.setdefault(spell(text), len(names)) for text in texts.distinct], np.int32)
    return Cells(name, layouts, joined, tuple(offsets[:-1]), dict(broken), texts.distinct, list(names), name_of_text)


def convert_texts(codes: np.ndarray, texts: list[str], convert: Callable[[str], int]) -> np.ndarray:
    """Calls `convert` once for each different text of a column."""
    used = np.flatnonzero(np.bincount(codes))
    values = np.zeros(len(texts), np.int8)
    values[used] = [convert(texts[code]) for code in used]
    return values[codes]


def _choose_spelling(layouts: list[Layout]) -> Callable[[str], str]:
    if all(layout.is_own for layout in layouts):
        return restore_text
    # pandas has its own mark for a missing value, so there the text NA is a name.
    missing = {""} if layouts[0].sheet.name == FRAME_NAME else MISSING
    items = (one.sheet.list_values(one.columns[role]) for one in layouts for role in one.item_roles)
    has_fractions = any(map(FRACTION.fullmatch, chain.from_iterable(items)))
    return lambda text: "" if text in missing else name_item(text, has_fractions)


def _fill(key: Key, n_rows: int) -> np.ndarray:
    if key in NUMBERS:
        return np.full(n_rows, NUMBERS[str(key)])
    return np.full(n_rows, ORDINARY, np.int8) if key[0] == "marks" else np.zeros(n_rows, np.int32)


def _read_chunks(layout: Layout, lines: "array[int]", faults: dict[int, str], most: int) -> Iterator[list[list[str]]]:
    """Yield the whole rows, and add their lines to `lines`. The others go to `faults`, each with its reason."""
    sheet, first, rows = layout.sheet, layout.columns[layout.form[0]], []
    width = len(sheet.headings)
    suspects = {"", sheet.headings[first], *SUMMARY_LABELS}
    for line, cells in dropwhile(lambda record: record[0] < sheet.first_line, sheet.table.read_records()):
        # Looking closely at every row would double the time.
        if len(cells) != width or cells[first].strip() in suspects or cells[0] in SUMMARY_LABELS:
            cells = [cell.strip() for cell in cells] + [""] * (width - len(cells))
            if not any(cells):
                continue
            if fault := _find_fault(layout, cells):
                faults[line] = fault
                continue
        lines.append(line)
        rows.append(cells)
        if len(rows) == CHUNK_ROWS:
            if len(lines) + len(faults) > most:
                raise Refusal(f"{sheet.name} takes the reading past {MAX_ROWS:,} rows.")
            yield rows
            rows = []
    yield rows


def _find_fault(layout: Layout, cells: list[str]) -> str:
    headings = layout.sheet.headings
    if any(cells[len(headings) :]):
        return "has more cells than the table has columns"
    if cells[: len(headings)] == headings and not layout.sheet.unnamed:
        return "repeats the header"
    return "is a total or a mean" if is_summary_row(cells) and not layout.is_own else ""


def _load_table(layout: Layout, chunks: Iterator[list[list[str]]], texts: Texts) -> dict[Key, np.ndarray]:
    sheet, markers = layout.sheet, find_markers(layout)
    titles = list(map(simplify_title, sheet.headings))
    wanted: dict[Key, int] = {role: index for role, index in layout.columns.items() if role not in ("kind", "excluded")}
    wanted |= {("where", name): index for name, index in layout.filters.items()}
    wanted |= {("marks", sheet.quote(index)): index for index in markers}
    for index in layout.list_unused() if layout.task.picks_one else ():
        if is_response_heading(sheet.headings[index], layout.describes_design):
            wanted["responses", sheet.refer(index)] = index
    for title in NUMBERED_ITEMS:
        if {title, f"{title}filename"} <= set(titles):
            wanted |= {("number", title): titles.index(title), ("file", title): titles.index(f"{title}filename")}

    pieces: dict[Key, list[np.ndarray]] = defaultdict(list)
    unparsed: dict[str, list[str]] = defaultdict(list)
    for rows in chunks:
        for key, index in wanted.items():
            cells = map(itemgetter(index), rows)
            if isinstance(key, str) and key in NUMBERS:
                unparsed[key] += cells
                if len(unparsed[key]) >= MAX_UNPARSED or len(rows) < CHUNK_ROWS:
                    pieces[key].append(_parse_numbers(layout, key, unparsed.pop(key)))
            else:
                pieces[key].append(np.fromiter(map(texts.__getitem__, cells), np.int32, len(rows)))
        if len(texts) > MAX_TEXTS:
            raise Refusal(f"{sheet.name} takes the reading past {MAX_TEXTS:,} different texts.")
    columns = {key: np.concatenate(pieces.pop(key)) for key in wanted}
    for index, mark in markers.items():
        key = "marks", sheet.quote(index)
        columns[key] = convert_texts(columns[key], texts.distinct, mark)
    if "response_ms" in columns:
        times, unit = columns["response_ms"], _find_unit(layout)
        times[times < 0] = math.nan  # Salmon writes -1 for an unknown time.
        if unit == "s" or (not unit and (times < LEAST_MS).sum() > (times >= LEAST_MS).sum()):
            times *= 1000
    return columns


def _find_unit(layout: Layout) -> str:
    heading = layout.sheet.headings[layout.columns["response_ms"]]
    if re.search("(ms|msec|milliseconds)$", simplify_title(heading)):
        return "ms"
    return "s" if re.search(r"(\.rt|[\W_]s|secs?|seconds)\)?$", heading.lower()) else ""


def _parse_numbers(layout: Layout, role: str, cells: list[str]) -> np.ndarray:
    # Each role's usual values help to tell whether 1,200 is above a thousand.
    usual: dict[str, IsPlausible | None] = {
        "response_ms": lambda times: (times < LEAST_MS) == (_find_unit(layout) == "s"),
        "confidence": lambda numbers: numbers <= 1,
        "weight": None,
        **dict.fromkeys(MEASUREMENTS),
    }
    # A time may have its unit, or be a list of one, as PsychoPy writes it.
    padding = "[]ms \t\r\n" if role == "response_ms" else None
    cells, sheet = [cell.strip(padding) for cell in cells], layout.sheet
    numbers = read_numbers(
        cells,
        f"{layout.quote(role)} in {sheet.name}",
        separator=sheet.table.separator,
        others=chain.from_iterable(sheet.sample),
        is_plausible=usual.get(role, lambda votes: votes % 1 == 0),
    )
    if role in MEASUREMENTS:
        return numbers
    unread, blanks = np.flatnonzero(np.isnan(numbers)), MISSING if role == "confidence" else {""}
    numbers[unread] = [NUMBERS[role] if cells[row] in blanks else INVALID for row in unread]
    return numbers
