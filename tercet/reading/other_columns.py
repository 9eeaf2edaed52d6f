"""Columns that a reading did not need, such as age or site, read afterwards for the answers that it gave."""

from bisect import bisect_left
from collections.abc import Iterator

import numpy as np

from tercet.answers import Answers
from tercet.errors import Refusal
from tercet.files.cells import MISSING
from tercet.files.labels import read_label_numbers
from tercet.progress import Progress
from tercet.reading.header_row import Sheet
from tercet.reading.opening import open_origin
from tercet.source import stamp_files

MAX_CATEGORIES = 20
# Enough for ages and years, and too few for ids.
MAX_NUMBERS, MAX_NUMBER_LENGTH = 200, 5
MAX_VALUE_LENGTH = 100
MAX_KEPT_COLUMNS = 50
ROWS_PER_REPORT = 10_000


def has_column(answers: Answers, heading: str) -> bool:
    """Whether all the tables that were read have it, in any letter case."""
    if answers.source is None:
        return False
    return all(heading.casefold() in map(str.casefold, sheet.headings) for sheet, _ in _revisit(answers))


def read_column(answers: Answers, name: str, progress: Progress = lambda _: None) -> np.ndarray:
    """Each answer's cell in the column with this heading or position."""
    cells, n_rows = np.full(len(answers), "", dtype=object), 0
    for sheet, rows in _revisit(answers):
        (column,) = sheet.find_columns([name])
        for positions, row in rows:
            cell = _take(row, column)
            for position in positions:
                cells[position] = cell
            n_rows += 1
            if n_rows % ROWS_PER_REPORT == 0:
                progress(n_rows / len(answers))
    return cells


def read_annotator_columns(answers: Answers) -> dict[str, dict[int, str]]:
    """The other columns that can divide the annotators into groups, each as a value for each annotator's number.

    A column in which most people have a value of their own could identify them, and is left out.
    """
    if answers.annotators is None or not answers.source:
        return {}
    found: dict[str, dict[int, str]] = {}
    unfit, people = {"", *answers.source.columns.values()}, answers.annotators.tolist()
    for sheet, rows in _revisit(answers):
        columns = {} if sheet.unnamed else {title: i for i, title in enumerate(sheet.headings) if title not in unfit}
        for positions, row in rows if columns else ():
            for title, column in list(columns.items()):
                cell = _take(row, column)
                if cell and found.setdefault(title, {}).setdefault(people[positions[0]], cell) != cell:
                    unfit.add(title)
                    del columns[title]
            if not columns:
                break
    kept = [title for title in found if title not in unfit and _divides(title, list(found[title].values()))]
    return {title: found[title] for title in kept[:MAX_KEPT_COLUMNS]}


def _divides(title: str, values: list[str]) -> bool:
    distinct, longest = set(values), max(map(len, values))
    if len(distinct) < 2 or max(longest, len(title)) > MAX_VALUE_LENGTH:
        return False
    if len(distinct) <= min(MAX_CATEGORIES, len(values) / 2):
        return True
    is_quantity = longest <= MAX_NUMBER_LENGTH and read_label_numbers(distinct)
    return bool(is_quantity) and len(distinct) <= min(MAX_NUMBERS, len(values) - 1)


def _take(cells: list[str], column: int) -> str:
    cell = cells[column].strip() if column < len(cells) else ""
    return "" if cell in MISSING else cell


def _revisit(answers: Answers) -> Iterator[tuple[Sheet, Iterator[tuple[list[int], list[str]]]]]:
    """Yield each table with its rows that gave answers, and the positions of those answers."""
    source, lines = answers.source, answers.lines
    if not source or lines is None:
        raise Refusal("These answers have no table to take a column from.")
    if stamp_files(source.paths) != source.stamps:
        raise Refusal(f"{source.name} has changed or moved since it was read. Read it again.")
    order = lines.argsort(kind="stable")

    def list_rows(sheet: Sheet, offset: int) -> Iterator[tuple[list[int], list[str]]]:
        at = bisect_left(ordered, offset + 1)
        for line, cells in sheet.table.read_records():
            start = at
            # A row of votes gives an answer for each side.
            while at < len(ordered) and ordered[at] == line + offset:
                at += 1
            if at > start:
                yield positions[start:at], cells

    ordered, positions = lines[order].tolist(), order.tolist()
    for sheet, offset in zip(open_origin(source.origin, source.given).sheets, source.offsets, strict=True):
        yield sheet, list_rows(sheet, offset)
