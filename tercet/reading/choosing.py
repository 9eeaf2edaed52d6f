"""Which tables of the files hold the answers."""

import hashlib
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from tercet.errors import Refusal
from tercet.files.cells import FRACTION
from tercet.files.tables import Table, find_tables
from tercet.options import AmbiguousReading, Options, Suggestion
from tercet.reading.headings import is_header
from tercet.reading.layouts import find_layout
from tercet.reading.sheets import Sheet, open_sheet
from tercet.wording import count

MAX_TABLES = 10_000
# `--where table=NAME` picks a sheet, a variable or a file of a ZIP.
TABLE = "table"
DOCUMENT = re.compile("read_?me|licen[cs]e|changelog|codebook", re.IGNORECASE)


@dataclass(frozen=True)
class Chosen:
    name: str
    sheets: list[Sheet]
    # The names of a ZIP's other tables.
    skipped: list[str]
    # What is left of `where` to select rows.
    where: dict[str, tuple[str, ...]]


def choose_sheets(files: Sequence[tuple[Path, str]], options: Options, is_peek: bool = False) -> Chosen:
    if not files:
        raise Refusal("No file was given.")
    sheets, skipped, where = [], [], dict(options.where)
    for path, name in _name_apart(files):
        try:
            tables = find_tables(path, name, is_header)
        except OSError as error:
            raise Refusal(f"Cannot read {name}: {error.strerror}.") from error
        if picked := [table for table in tables if _label(table) in options.where.get(TABLE, ())]:
            where.pop(TABLE, None)
        wanted = replace(options, where=where)
        fitting, others = _sort_out(name, picked or tables, wanted)
        if len({sheet.table.file for sheet in fitting}) < len(fitting) and not (picked or is_peek):
            _refuse_alternatives(name, fitting, options)
        prefix = f"{name}/" * (len(files) > 1)
        sheets += [sheet if sheet.name.startswith(name) else _rename(sheet, prefix) for sheet in fitting]
        skipped += others
        if len(sheets) > MAX_TABLES:
            raise Refusal(f"At most {MAX_TABLES:,} tables can be read together.")
    name = files[0][1] + f" (with {count(len(files) - 1, 'other file')})" * (len(files) > 1)
    return Chosen(sheets[0].name if len(sheets) == 1 else name, sheets, skipped, where)


def list_named_headings(options: Options) -> list[str]:
    return [*options.columns.values(), *options.where]


def _name_apart(files: Sequence[tuple[Path, str]]) -> list[tuple[Path, str]]:
    """Files of one name, such as p1/data.csv and p2/data.csv, are told apart by their folders or else by number."""
    n_namesakes, seen = Counter(name for _, name in files), set[object]()
    named: list[tuple[Path, str]] = []
    for path, name in files:
        marks: set[object] = {path.resolve()}
        if n_namesakes[name] > 1 and path.is_file():
            with path.open("rb") as file:
                marks.add((name, hashlib.file_digest(file, "sha256").digest()))
        if marks & seen:
            raise Refusal(f"{name} was given twice, so its answers would count twice.")
        seen |= marks
        longer = str(path) if name == path.name else f"{name} ({len(named) + 1})"
        named.append((path, name if n_namesakes[name] == 1 else longer))
    return named


def _label(table: Table) -> str:
    return table.part or table.name


def _rename(sheet: Sheet, prefix: str) -> Sheet:
    return replace(sheet, table=replace(sheet.table, file=prefix + sheet.table.file))


def _sort_out(name: str, tables: list[Table], options: Options) -> tuple[list[Sheet], list[str]]:
    """Return the tables that look most like answers, and the names of the other files that hold a table."""
    sheets, failures = [], []
    tables = [table for table in tables if next(table.read_rows(), None)]
    for table in [table for table in tables if not DOCUMENT.match(PurePosixPath(table.name).name)] or tables:
        try:
            sheets.append(open_sheet(table, list_named_headings(options)))
        except Refusal as error:
            failures.append((table, error))
    if not sheets:
        raise failures[0][1] if failures else Refusal(f"{name} is empty, or holds no table.")
    # Our own archive holds the answers in three forms, of which this one loses nothing.
    if {"triplets.csv", "single_answers.csv", "answers.csv"} <= {sheet.name for sheet in sheets}:
        return [next(sheet for sheet in sheets if sheet.name == "single_answers.csv")], []
    if len(sheets) > 1:
        ratings = [_rate(sheet, options) for sheet in sheets]
        sheets = [sheet for sheet, rating in zip(sheets, ratings, strict=True) if rating == max(ratings)]
        if not max(ratings) and not sheets[0].table.part:
            # Of tables that no rule knows, those that share their headings are likeliest to be each person's.
            headings = Counter(frozenset(sheet.headings) for sheet in sheets).most_common(1)[0][0]
            sheets = [sheet for sheet in sheets if frozenset(sheet.headings) == headings]
    taken = {sheet.name for sheet in sheets}
    skipped = [table for table in tables if table.name not in taken and not table.part]
    return sheets, [table.name for table in skipped if not DOCUMENT.match(PurePosixPath(table.name).name)]


def _rate(sheet: Sheet, options: Options) -> int:
    if is_header(sheet.headings):
        return 2
    try:
        layout = find_layout(sheet, options)
    except Refusal:
        return 0
    # Beside its triplets, a MATLAB file often holds coordinates.
    cells = [cell for role in layout.form[:3] for cell in sheet.columns[layout.columns[role]]]
    return 2 if not sheet.unnamed else int(not any(FRACTION.search(cell) and cell[-1].isdigit() for cell in cells))


def _refuse_alternatives(name: str, sheets: list[Sheet], options: Options) -> None:
    """Sheets and variables may be copies of each other, or a training and a test set."""
    labels = [_label(sheet.table) for sheet in sheets]
    choices: list[tuple[str, tuple[str, ...]]] = [
        (f"The answers are in “{label}”.", (label,)) for label in dict.fromkeys(labels[:10])
    ]
    choices += [("Each is one annotator's.", tuple(dict.fromkeys(labels)))] * (len(labels) <= 50)
    raise AmbiguousReading(
        f"{name} is ambiguous: it holds several tables ({'; '.join(labels[:10])}).",
        [Suggestion(meaning, options.add(where={TABLE: picked})) for meaning, picked in choices],
    )
