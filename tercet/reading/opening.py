"""Step 1: which tables of the files hold the answers."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

from tercet.errors import Refusal
from tercet.files.array_tables import FRAME_NAME, read_frame
from tercet.files.cells import FRACTION
from tercet.files.tables import Table, open_tables
from tercet.options import AmbiguousReading, Options, Suggestion
from tercet.reading.header_row import Sheet, find_header
from tercet.reading.headings import is_header, is_order_header, simplify_title
from tercet.reading.other_tasks import explain_other_task
from tercet.reading.squares import unfold_square
from tercet.wording import count, list_some

MAX_TABLES = 10_000
# `--where table=NAME` picks a sheet, a variable or a file of a ZIP.
TABLE = "table"
DOCUMENT = re.compile("read_?me|licen[cs]e|changelog|codebook", re.IGNORECASE)


@dataclass
class Opened:
    name: str
    # What is left of `where` to select rows.
    where: dict[str, tuple[str, ...]]
    sheets: list[Sheet] = field(default_factory=list)
    # The names of a ZIP's other tables.
    skipped: list[str] = field(default_factory=list)
    # A sentence that lists the arrays of a NumPy or MATLAB file.
    variables: str = ""


def open_origin(origin: Any, options: Options) -> Opened:
    """`origin` is a DataFrame, or a list with each file's path and the name to show."""
    named = {simplify_title(name) for name in options.columns.values() if name and not name.isdecimal()}
    lists = {simplify_title(options.columns[role]) for role in ("options", "choices") if role in options.columns}
    find = partial(find_header, named=named, lists=lists)
    if not isinstance(origin, list):
        return Opened(FRAME_NAME, options.where, [find(_open_frame(origin))])
    if not origin:
        raise Refusal("No file was given.")
    opened = Opened(origin[0][1], dict(options.where))
    for path, name in _name_apart(origin):
        try:
            tables = open_tables(path, name)
        except OSError as error:
            raise Refusal(f"Cannot read {name}: {error.strerror}.") from error
        if len(origin) > 1:
            tables = [table if table.file == name else replace(table, file=f"{name}/{table.file}") for table in tables]
        picked = [table for table in tables if _label(table, name) in options.where.get(TABLE, ())]
        if picked:
            opened.where.pop(TABLE, None)
        opened.variables = _list_variables(tables)
        sheets, skipped = _choose_sheets(name, picked or tables, named, find)
        if not picked and len({sheet.table.file for sheet in sheets}) < len(sheets):
            raise _ask_which_table(name, sheets, options)
        opened.sheets += sheets
        opened.skipped += skipped
        if len(opened.sheets) > MAX_TABLES:
            raise Refusal(f"At most {MAX_TABLES:,} tables can be read together.")
    if len(opened.sheets) == 1:
        opened.name = opened.sheets[0].name
    elif len(origin) > 1:
        opened.name += f" (with {count(len(origin) - 1, 'other file')})"
    return opened


def _open_frame(frame: Any) -> Table:
    is_square = len(frame) > 3 and set(frame.index) == set(frame.columns) and frame.index.nlevels == 1
    if is_square:
        named = frame.rename_axis(frame.index.name or "")
        if (unfolded := unfold_square(table := Table(FRAME_NAME, partial(read_frame, named)))) is not table:
            return unfolded
    return unfold_square(Table(FRAME_NAME, partial(read_frame, frame)))


def _name_apart(files: Sequence[tuple[Path, str]]) -> list[tuple[Path, str]]:
    """Files of one name, such as p1/data.csv and p2/data.csv, are told apart by their folders or else by number."""
    n_namesakes = Counter(name for _, name in files)
    named = []
    for number, (path, name) in enumerate(files, 1):
        longer = str(path) if name == path.name else f"{name} ({number})"
        named.append((path, name if n_namesakes[name] == 1 else longer))
    return named


def _label(table: Table, name: str) -> str:
    return table.part or table.name.removeprefix(f"{name}/")


def _list_variables(tables: list[Table]) -> str:
    arrays = [f"{table.part} ({' by '.join(map(str, table.shape))})" for table in tables if table.part and table.shape]
    return f" The file's variables are {list_some(arrays, 20)}." if arrays else ""


def _choose_sheets(
    name: str, tables: list[Table], named: set[str], find: Callable[[Table], Sheet]
) -> tuple[list[Sheet], list[str]]:
    """Return the tables that look most like answers, and the names of the other files that hold a table."""
    filled = [table for table in tables if next(table.read_rows(), None)]
    if not filled:
        raise Refusal(f"{name} is empty, or holds no table.{_list_variables(tables)}")
    tables = [table for table in filled if not DOCUMENT.match(PurePosixPath(table.name).name)] or filled
    sheets, refusals = [], []
    for table in tables:
        try:
            sheets.append(find(unfold_square(table)))
        except Refusal as refusal:
            refusals.append(refusal)
    if not sheets:
        raise refusals[0]
    # Our own archive holds the answers in three forms, of which this one loses nothing.
    labelled = {_label(sheet.table, name): sheet for sheet in sheets}
    if labelled.keys() >= {"single_answers.csv", "answers.csv", "annotators.csv"}:
        return [labelled["single_answers.csv"]], []
    ratings = [_rate(sheet, named) for sheet in sheets]
    best = max(ratings)
    sheets = [sheet for sheet, rating in zip(sheets, ratings, strict=True) if rating == best]
    if not best and not sheets[0].table.part:
        # Of files with unknown headings, those that share them are likeliest to be each person's.
        headings = Counter(frozenset(sheet.headings) for sheet in sheets).most_common(1)[0][0]
        sheets = [sheet for sheet in sheets if frozenset(sheet.headings) == headings]
    taken = {sheet.name for sheet in sheets}
    return sheets, [table.name for table in tables if table.name not in taken and not table.part]


def _rate(sheet: Sheet, named: set[str]) -> int:
    if is_header(sheet.headings) or (named and named <= set(map(simplify_title, sheet.headings))):
        return 4
    # Beside its triplets, a MATLAB file often holds coordinates.
    cells = (row[index] for row in sheet.sample for index in sheet.unnamed[:3])
    if len(sheet.unnamed) in (3, 4) and not any(FRACTION.search(cell) and cell[-1].isdigit() for cell in cells):
        return 3
    # Beside triplets, these could be a map or its distances.
    return int(is_order_header(sheet.headings))


def _ask_which_table(name: str, sheets: list[Sheet], options: Options) -> AmbiguousReading:
    """Sheets and variables may be copies of each other, or a training and a test set."""
    if not any(is_header(sheet.headings) for sheet in sheets):
        for cause in filter(None, map(explain_other_task, sheets)):
            return AmbiguousReading(cause)
    labels = tuple(dict.fromkeys(_label(sheet.table, name) for sheet in sheets))
    suggestions = [
        Suggestion(f"The answers are in “{one}”.", options.add(where={TABLE: (one,)})) for one in labels[:10]
    ]
    if len(labels) <= 50:
        suggestions.append(Suggestion("Each is one annotator's.", options.add(where={TABLE: labels})))
    return AmbiguousReading(f"{name} is ambiguous: it holds several tables ({'; '.join(labels[:10])}).", suggestions)
