"""The cells that a reading needs, from all its tables, as one array for each column."""

import math
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import dropwhile, islice
from operator import itemgetter
from typing import Any

import numpy as np

from tercet.errors import Refusal
from tercet.files.cells import FRACTION, MISSING, name_item, read_number
from tercet.files.tables import SAMPLE_ROWS
from tercet.options import Options
from tercet.reading.headings import rank_roles, simplify_title
from tercet.reading.kinds import ORDINARY, find_markers, has_named_samplers, is_adaptive
from tercet.reading.layouts import Layout
from tercet.reading.sheets import fit_row

MAX_ROWS = 20_000_000
MAX_TEXTS = 3_000_000
MAX_WEIGHT = 10**12
# Few enough to stay in the processor's cache.
CHUNK_CELLS = 4_000
TOO_WIDE, REPEATS_HEADER = 1, 2
# Stands for a number that is written wrongly, or with a mark that can be read in two ways.
INVALID, AMBIGUOUS = -1.0, -2.0
NOT_A_RESPONSE = re.compile("^(un|not|non)|correct|expected|true|answerkey|prac")
# Each column's type, and its value in a table that lacks it. Those that are not listed hold texts.
TYPES: dict[str, tuple[type, float]] = {
    **dict.fromkeys(["confidence", "response_ms"], (np.float64, math.nan)),
    **dict.fromkeys(["weight", "left_votes", "right_votes"], (np.float64, 1)),
    **dict.fromkeys(["is_adaptive", "fault"], (np.int8, 0)),
    "marker": (np.int8, ORDINARY),
    "line": (np.int64, 0),
}

# A role, or the kind of a column and which one it is.
Key = str | tuple[str, str]


class Texts(dict[str, int]):
    """Numbers each distinct text once, whatever spaces surround it. The empty one is 0."""

    def __init__(self) -> None:
        super().__init__({"": 0})
        self.distinct = [""]

    def __missing__(self, cell: str) -> int:
        if (text := cell.strip()) not in self:
            self[text] = len(self.distinct)
            self.distinct.append(text)
        return self.setdefault(cell, self[text])


@dataclass(frozen=True)
class Cells:
    layouts: list[Layout]
    # One entry for each row that is not empty.
    columns: dict[Key, np.ndarray]
    tables: np.ndarray
    # For each table, the number before its first line.
    offsets: tuple[int, ...]
    texts: list[str]
    # The items' names, of which the first is empty, and each text's position among them.
    names: list[str]
    name_of_text: np.ndarray

    def __len__(self) -> int:
        return len(self.tables)

    def get(self, key: Key) -> np.ndarray:
        return self.columns[key] if key in self.columns else _fill(key, len(self))

    def name(self, key: Key) -> np.ndarray:
        return self.name_of_text[self.get(key)]

    def name_line(self, line: int) -> str:
        table = bisect_left(self.offsets, line) - 1
        return f"{line - self.offsets[table]}" + f" of {self.layouts[table].sheet.name}" * (len(self.layouts) > 1)

    def list_columns(self, kind: str) -> dict[str, np.ndarray]:
        return {key[1]: column for key, column in self.columns.items() if isinstance(key, tuple) and key[0] == kind}


def load_cells(layouts: list[Layout], options: Options) -> Cells:
    texts, offsets, sizes = Texts(), [0], list[int]()
    tables: list[dict[Key, np.ndarray]] = []
    for layout in layouts:
        tables.append(columns := _load_table(layout, _plan(layout, options, texts), texts, MAX_ROWS - sum(sizes)))
        columns["line"] += offsets[-1]
        offsets.append(int(columns["line"].max(initial=offsets[-1] + 1)))
        sizes.append(len(columns["line"]))
    joined = {
        key: _join([table.pop(key) if key in table else _fill(key, n) for table, n in zip(tables, sizes, strict=True)])
        for key in dict.fromkeys(key for table in tables for key in table)
    }
    has_fractions = any(
        FRACTION.fullmatch(cell)
        for layout in layouts
        for role in layout.form[:3]
        for cell in layout.sheet.columns[layout.columns[role]][:SAMPLE_ROWS]
    )
    names = {"": 0}
    name_of_text = [names.setdefault(name_item(text, has_fractions), len(names)) for text in texts.distinct]
    numbers = np.repeat(np.arange(len(layouts), dtype=np.int32), sizes)
    return Cells(
        layouts, joined, numbers, tuple(offsets[:-1]), texts.distinct, list(names), np.array(name_of_text, np.int32)
    )


def find_rivals(layout: Layout) -> list[int]:
    """The unused columns that are headed like a response."""
    return [
        index
        for index in layout.list_unused()
        if rank_roles(heading := layout.sheet.headings[index]).keys() & {"answer"}
        and not NOT_A_RESPONSE.search(simplify_title(heading))
    ]


def _plan(layout: Layout, options: Options, texts: Texts) -> dict[Key, tuple[int, Callable[[str], Any]]]:
    """Each column to load, with its position and the function from a cell to its value."""
    sheet, columns = layout.sheet, layout.columns
    titles = [simplify_title(heading) for heading in sheet.headings]
    textual: dict[Key, int] = {role: index for role, index in columns.items() if role not in ("kind", "excluded")}
    textual |= {("rival", titles[index]): index for index in find_rivals(layout)}
    textual |= {("where", name): index for name, index in zip(options.where, layout.filters, strict=True)}
    # Salmon numbers its items, and gives each one's file in a column such as `head_filename`.
    for title in ("head", "center", "left", "right"):
        if {title, f"{title}filename"} <= set(titles):
            textual |= {("number", title): titles.index(title), ("file", title): titles.index(f"{title}filename")}
    read_count = partial(_read_count, marks=",." if sheet.table.separator == ";" else ",")
    readers: dict[str, Callable[[str], Any]] = {
        "confidence": _read_confidence,
        "weight": lambda cell: read_count(cell or "1"),
        **dict.fromkeys(["left_votes", "right_votes"], lambda cell: read_count(cell or "0")),
        "response_ms": lambda cell: read_number(cell.strip("[]")),
    }
    converted: dict[Key, tuple[int, Callable[[str], Any]]] = {
        role: (textual.pop(role), reader) for role, reader in readers.items() if role in textual
    }
    if "sampler" in textual:
        converted["is_adaptive"] = textual.pop("sampler"), partial(is_adaptive, are_named=has_named_samplers(layout))
    converted |= {("marker", sheet.describe(i)): (i, marker) for i, marker in find_markers(layout, options).items()}
    plan = {key: (index, _remember(reader)) for key, (index, reader) in converted.items()}
    return plan | {key: (index, texts.__getitem__) for key, index in textual.items()}


def _remember(reader: Callable[[str], Any]) -> Callable[[str], Any]:
    return lru_cache(maxsize=2**16)(lambda cell: reader(cell.strip()))


def _load_table(
    layout: Layout, plan: dict[Key, tuple[int, Callable[[str], Any]]], texts: Texts, most: int
) -> dict[Key, np.ndarray]:
    sheet, first = layout.sheet, layout.form[0]
    width, n_rows = len(sheet.headings), 0
    heading = texts[sheet.headings[layout.columns[first]]]
    pieces: dict[Key, list[np.ndarray]] = defaultdict(list)
    for key in (*plan, "line", "fault"):
        pieces[key].append(_fill(key, 0))
    for lines, rows in _read_chunks(layout):
        if (n_rows := n_rows + len(rows)) > most or len(texts) > MAX_TEXTS:
            raise Refusal(f"{sheet.name} takes the reading past {MAX_ROWS:,} rows or {MAX_TEXTS:,} different texts.")
        faults, is_kept = _fill("fault", len(rows)), np.ones(len(rows), dtype=bool)
        for row in np.flatnonzero(np.fromiter(map(len, rows), int, len(rows)) != width):
            faults[row] = TOO_WIDE * any(map(str.strip, rows[row][width:]))
            rows[row] = fit_row(rows[row], width)
        chunk: dict[Key, np.ndarray] = {
            key: np.fromiter(map(convert, map(itemgetter(index), rows)), pieces[key][0].dtype, len(rows))
            for key, (index, convert) in plan.items()
        }
        for row in np.flatnonzero(((chunk[first] == 0) | (chunk[first] == heading)) & (faults == 0)):
            cells = [cell.strip() for cell in rows[row]]
            is_kept[row] = any(cells)
            faults[row] = REPEATS_HEADER * (cells == sheet.headings and not sheet.unnamed)
        for key, column in (chunk | {"line": np.array(lines), "fault": faults}).items():
            pieces[key].append(column[is_kept])
    columns = {key: np.concatenate(pieces.pop(key)) for key in list(pieces)}
    if "response_ms" in columns:
        _convert_times(columns["response_ms"], sheet.headings[layout.columns["response_ms"]])
    return columns


def _read_chunks(layout: Layout) -> Iterator[tuple[list[int], list[list[str]]]]:
    sheet = layout.sheet
    records = dropwhile(lambda record: record[0] < sheet.first_line, sheet.table.read_records())
    while chunk := list(islice(records, max(200, CHUNK_CELLS // len(sheet.headings)))):
        yield list(map(itemgetter(0), chunk)), list(map(itemgetter(1), chunk))


def _fill(key: Key, n_rows: int) -> np.ndarray:
    dtype, value = TYPES.get(key if isinstance(key, str) else key[0], (np.int32, 0))
    return np.full(n_rows, value, dtype)


def _join(pieces: list[np.ndarray]) -> np.ndarray:
    return pieces[0] if len(pieces) == 1 else np.concatenate(pieces)


def _read_confidence(cell: str) -> float:
    if cell in MISSING:
        return math.nan
    return confidence if 0.5 <= (confidence := read_number(cell)) <= 1 else INVALID


def _read_count(cell: str, marks: str) -> float:
    if re.fullmatch(rf"[1-9]\d{{0,2}}[{marks}]\d{{3}}", cell):
        return AMBIGUOUS
    return number if 0 <= (number := read_number(cell)) <= MAX_WEIGHT else INVALID


def _convert_times(times: np.ndarray, heading: str) -> None:
    """To milliseconds, in place. Where the heading names no unit, nobody answers in under 100 ms as a rule."""
    times[times < 0] = math.nan  # Salmon writes -1 for an unknown time.
    known = times[~np.isnan(times)]
    if re.search("(ms|msec|milliseconds)$", simplify_title(heading)) or not len(known):
        return
    if re.search(r"(\.rt|[\W_]s|secs?|seconds)\)?$", heading.lower()) or np.median(known) < 100:
        times *= 1000
