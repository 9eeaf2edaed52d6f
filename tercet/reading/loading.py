"""The cells that a reading needs, from all its tables, as one array for each column."""

import math
import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain, dropwhile, islice, zip_longest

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
CHUNK_CELLS = 2_000
NO_FAULT, EMPTY, TOO_WIDE, REPEATS_HEADER, SUMMARY = range(5)
# Stands for a cell that should hold a number, and holds something else.
INVALID = -1.0
# The columns of numbers, each with the value of an empty cell.
NUMBERS = {"confidence": math.nan, "response_ms": math.nan, "weight": 1.0, "left_votes": 0.0, "right_votes": 0.0}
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
    # One entry for each row that is not empty: a number, or a position in `texts`.
    columns: dict[Key, np.ndarray]
    # For each table, the number before its first line.
    offsets: tuple[int, ...]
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

    def name_line(self, row: int) -> str:
        table = self.columns["table"][row]
        line = self.columns["line"][row] - self.offsets[table]
        return f"{line} of {self.layouts[table].sheet.name}" if len(self.layouts) > 1 else str(line)


def load_cells(name: str, layouts: list[Layout]) -> Cells:
    texts, offsets, sizes, tables = Texts(), [0], list[int](), []
    for number, layout in enumerate(layouts):
        columns = _load_table(layout, texts, MAX_ROWS - sum(sizes))
        columns["line"] += offsets[-1]
        offsets.append(int(columns["line"].max(initial=offsets[-1] + 1)))
        sizes.append(len(columns["line"]))
        tables.append(columns | {"table": np.full(sizes[-1], number, np.int16)})
    joined = {}
    for key in dict.fromkeys(chain(*tables)):
        pieces = [table.pop(key) if key in table else _fill(key, n) for table, n in zip(tables, sizes, strict=True)]
        joined[key] = pieces[0] if len(pieces) == 1 else np.concatenate(pieces)
    names, spell = {"": 0}, _choose_spelling(layouts)
    name_of_text = np.array([names.setdefault(spell(text), len(names)) for text in texts.distinct], np.int32)
    return Cells(name, layouts, joined, tuple(offsets[:-1]), texts.distinct, list(names), name_of_text)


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
    items = (one.sheet.list_values(one.columns[role]) for one in layouts for role in one.form[:3])
    has_fractions = any(map(FRACTION.fullmatch, chain.from_iterable(items)))
    return lambda text: "" if text in missing else name_item(text, has_fractions)


def _fill(key: Key, n_rows: int) -> np.ndarray:
    if key in NUMBERS:
        return np.full(n_rows, NUMBERS[str(key)])
    return np.full(n_rows, ORDINARY, np.int8) if key[0] == "marks" else np.zeros(n_rows, np.int32)


def _load_table(layout: Layout, texts: Texts, most: int) -> dict[Key, np.ndarray]:
    sheet, markers = layout.sheet, find_markers(layout)
    titles = list(map(simplify_title, sheet.headings))
    wanted: dict[Key, int] = {role: index for role, index in layout.columns.items() if role not in ("kind", "excluded")}
    wanted |= {("where", name): index for name, index in layout.filters.items()}
    wanted |= {("marks", sheet.quote(index)): index for index in markers}
    wanted |= {("responses", sheet.refer(i)): i for i in layout.list_unused() if is_response_heading(sheet.headings[i])}
    for title in NUMBERED_ITEMS:
        if {title, f"{title}filename"} <= set(titles):
            wanted |= {("number", title): titles.index(title), ("file", title): titles.index(f"{title}filename")}
    columns = _read_columns(layout, wanted, texts, most)
    for index, mark in markers.items():
        key = "marks", sheet.quote(index)
        columns[key] = convert_texts(columns[key], texts.distinct, mark)
    for role in NUMBERS.keys() & layout.columns.keys():
        columns[role] = _read_number_column(layout, role, columns[role])
    return columns


def _read_columns(layout: Layout, wanted: dict[Key, int], texts: Texts, most: int) -> dict[Key, np.ndarray]:
    sheet, first = layout.sheet, layout.form[0]
    width, n_rows = len(sheet.headings), 0
    types: dict[Key, object] = {key: np.dtypes.StringDType() if key in NUMBERS else np.int32 for key in wanted}
    types |= {"line": np.int64, "fault": np.int8}
    pieces: dict[Key, list[np.ndarray]] = defaultdict(list, {key: [np.empty(0, kind)] for key, kind in types.items()})
    heading = texts[sheet.headings[layout.columns[first]]]
    records = dropwhile(lambda record: record[0] < sheet.first_line, sheet.table.read_records())
    while chunk := list(islice(records, max(200, CHUNK_CELLS // width))):
        lines, rows = zip(*chunk, strict=True)
        n_rows += len(rows)
        if n_rows > most or len(texts) > MAX_TEXTS:
            raise Refusal(f"{sheet.name} takes the reading past {MAX_ROWS:,} rows or {MAX_TEXTS:,} different texts.")
        cells = list(zip_longest(*rows, fillvalue=""))
        cells += [("",) * len(rows)] * (width - len(cells))
        for key, index in wanted.items():
            if key in NUMBERS:
                pieces[key].append(np.array(cells[index], np.dtypes.StringDType()))
            else:
                pieces[key].append(np.fromiter(map(texts.__getitem__, cells[index]), np.int32, len(rows)))
        # Looking at every row would double the time.
        suspects = np.flatnonzero((pieces[first][-1] == 0) | (pieces[first][-1] == heading))
        has_summary = any(not SUMMARY_LABELS.isdisjoint(cells[index]) for index in {0, wanted[first]})
        faults = np.zeros(len(rows), np.int8)
        for row in range(len(rows)) if has_summary or any(map(any, cells[width:])) else suspects:
            faults[row] = _find_fault(layout, list(map(str.strip, rows[row])))
        pieces["line"].append(np.array(lines))
        pieces["fault"].append(faults)
    is_filled = np.concatenate(pieces["fault"]) != EMPTY
    return {key: np.concatenate(pieces.pop(key))[is_filled] for key in types}


def _find_fault(layout: Layout, cells: list[str]) -> int:
    headings = layout.sheet.headings
    if not any(cells):
        return EMPTY
    if any(cells[len(headings) :]):
        return TOO_WIDE
    if layout.is_own:
        return REPEATS_HEADER if cells == headings else NO_FAULT
    if cells[: len(headings)] == headings and not layout.sheet.unnamed:
        return REPEATS_HEADER
    return SUMMARY if is_summary_row(cells) else NO_FAULT


def _read_number_column(layout: Layout, role: str, column: np.ndarray) -> np.ndarray:
    sheet, heading = layout.sheet, layout.sheet.headings[layout.columns[role]]
    # PsychoPy may write a time as a list of one.
    cells = np.strings.strip(column, "[] \t\r\n\N{NO-BREAK SPACE}")

    def read(is_plausible: IsPlausible | None) -> np.ndarray:
        where, others = f"{layout.quote(role)} in {sheet.name}", chain.from_iterable(sheet.sample)
        return read_numbers(
            cells.tolist(), where, separator=sheet.table.separator, others=others, is_plausible=is_plausible
        )

    if role == "response_ms":
        # Nobody answers in under 100 ms, or takes over 100 s, as a rule.
        in_ms = re.search("(ms|msec|milliseconds)$", simplify_title(heading))
        in_seconds = not in_ms and re.search(r"(\.rt|[\W_]s|secs?|seconds)\)?$", heading.lower())
        times = read(lambda times: times < 100 if in_seconds else times >= 100)
        times[times < 0] = math.nan  # Salmon writes -1 for an unknown time.
        return times * 1000 if in_seconds or (not in_ms and (times < 100).sum() > (times >= 100).sum()) else times
    numbers = read({"confidence": lambda numbers: numbers <= 1, "weight": None}.get(role, lambda votes: votes % 1 == 0))
    unread = np.flatnonzero(np.isnan(numbers))
    blanks = MISSING if role == "confidence" else {""}
    numbers[unread] = [NUMBERS[role] if cell in blanks else INVALID for cell in cells[unread].tolist()]
    return numbers
