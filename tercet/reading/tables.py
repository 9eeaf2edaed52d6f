"""Triplets from a file of any supported kind, with an account of what was left out."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from tercet.answers import Answers
from tercet.errors import Refusal
from tercet.files.names import order_naturally
from tercet.files.tables import SAMPLE_ROWS, Row, Table, find_tables
from tercet.reading.columns import Layout, find_layout, is_header
from tercet.reading.options import Options
from tercet.reading.rows import BAD_CONFIDENCE, RowReader, Unusable
from tercet.source import Source
from tercet.tasks import CHOICE, SLIDER

MAX_ROWS = 20_000_000
MAX_ITEMS = 100_000


@dataclass(frozen=True)
class Peek:
    name: str
    headings: list[str]
    has_header: bool
    rows: list[list[str]]
    values: list[list[str]]
    roles: dict[str, int]


def peek(files: Sequence[tuple[Path, str]]) -> Peek:
    table = _choose_table(*files[0])
    sample = _take_sample(table)
    try:
        layout = find_layout(table.name, sample)
    except Refusal:
        layout = Layout({}, sample[0], sample[0].line + 1, len(sample[0].cells))
    rows = [(row.cells + [""] * layout.width)[: layout.width] for row in sample if row.line >= layout.first_line]
    values = [sorted(set(column) - {""}) for column in zip(*rows, strict=True)]
    headings = layout.header.cells if layout.header else [""] * layout.width
    roles = {role: index + 1 for role, index in layout.columns.items()}
    return Peek(table.name, headings, bool(layout.header), rows[:8], [v * (len(v) <= 12) for v in values], roles)


def read(source: Any, name: str | None = None, **keywords: Any) -> Answers:
    return read_files([(Path(source), name or Path(source).name)], Options())


def read_files(files: Sequence[tuple[Path, str]], options: Options) -> Answers:
    path, name = files[0]
    table = _choose_table(path, name)
    sample = _take_sample(table)
    layout = find_layout(table.name, sample)
    return _read_table(table, layout, RowReader(table, layout, sample), path)


def _take_sample(table: Table) -> list[Row]:
    return list(islice(table.read_rows(), SAMPLE_ROWS))


def _choose_table(path: Path, name: str) -> Table:
    samples = [(table, sample) for table in find_tables(path, name, is_header) if (sample := _take_sample(table))]
    headed = [table for table, sample in samples if any(is_header(row.cells) for row in sample)]
    # Our own archive holds the answers in three forms, of which this one loses nothing.
    if {"triplets.csv", "single_answers.csv", "answers.csv"} <= {table.name for table in headed}:
        return next(table for table in headed if table.name == "single_answers.csv")
    tables = headed or [table for table, _ in samples]
    if not tables:
        raise Refusal(f"{name} is empty, or holds no CSV, TSV or xlsx table and no NEXT download.")
    if len(tables) > 1:
        names = "; ".join(table.name for table in tables[:10])
        raise Refusal(f"{name} is ambiguous: it holds several tables ({names}). Save the one to fit on its own.")
    return tables[0]


def _read_table(table: Table, layout: Layout, reader: RowReader, path: Path) -> Answers:
    items: dict[str, int] = {}
    people: dict[str, int] = {}
    triplets, lines, annotators, confidence, weights = array("i"), array("i"), array("i"), array("d"), array("d")
    is_adaptive = bytearray()
    left_out: dict[str, list[int]] = defaultdict(list)
    file_columns = layout.list_file_name_columns()
    file_names: set[tuple[str, str]] = set()
    for count, row in enumerate(table.read_rows()):
        if count > MAX_ROWS or len(items) > MAX_ITEMS:
            raise Refusal(f"{table.name} has more than {MAX_ROWS:,} rows or {MAX_ITEMS:,} items.")
        if row.line < layout.first_line:
            continue
        try:
            reading = reader.read(row)
        except Unusable as reason:
            left_out[str(reason)].append(row.line)
            continue
        triplets.extend([items.setdefault(name, len(items)) for name in reading.items])
        lines.append(row.line)
        annotators.append(people.setdefault(reading.annotator, len(people)))
        confidence.append(reading.confidence)
        weights.append(reading.weight)
        is_adaptive.append(reading.is_adaptive)
        for number, name in file_columns:
            if max(number, name) < len(row.cells):
                file_names.add((reader.name_item(row.cells[number]), reader.name_item(row.cells[name])))
    _require_usable(table.name, len(lines), left_out)

    names, rows = _renumber(_apply_file_names(list(items), file_names), triplets)
    annotator_names, annotator_rows = _renumber(list(people), annotators)
    return Answers(
        SLIDER if (np.asarray(confidence) > 0.5).any() else CHOICE,
        np.array(names, dtype=object),
        rows.reshape(-1, 3),
        np.asarray(confidence),
        np.asarray(weights),
        annotators=annotator_rows if any(people) else None,
        annotator_names=tuple(annotator_names) if any(people) else (),
        is_random=np.asarray(is_adaptive) == 0 if 1 in is_adaptive else None,
        lines=np.asarray(lines),
        source=Source(
            name=table.name,
            columns=layout.describe(),
            options=Options(),
            n_usable_rows=len(lines),
            paths=(path,),
            left_out=dict(left_out),
            warnings=_warn_of_case(names),
        ),
    )


def _require_usable(name: str, n_usable: int, left_out: dict[str, list[int]]) -> None:
    # Keeping only the rows that happen to say 1 on a scale of 1 to 5 would be a silent misreading.
    if len(off_scale := left_out.get(BAD_CONFIDENCE, [])) > max(2, n_usable / 4):
        raise Refusal(
            f"The confidence in {name} seems to be on another scale: {len(off_scale):,} rows, the first on line "
            f"{off_scale[0]}, are not from 0.5 (a guess) to 1 (sure). Rescale that column or remove it."
        )
    if not n_usable:
        causes = "".join(f" Line {lines[0]} {reason}." for reason, lines in left_out.items())
        raise Refusal(f"{name} has no usable rows.{causes}")


def _apply_file_names(numbers: list[str], pairs: set[tuple[str, str]]) -> list[str]:
    """Use the files' names only if they tell the items apart exactly as the numbers do."""
    lookup = dict(pairs)
    names = [lookup.get(number, "") for number in numbers]
    return names if len(lookup) == len(pairs) and all(names) and len(set(names)) == len(names) else numbers


def _renumber(names: list[str], positions: array) -> tuple[list[str], np.ndarray]:
    order = sorted(range(len(names)), key=lambda index: order_naturally(names[index]))
    return [names[index] for index in order], np.argsort(order).astype(np.int32)[np.asarray(positions)]


def _warn_of_case(names: list[str]) -> list[str]:
    spellings = Counter(name.casefold() for name in names)
    twins = [name for name in names if spellings[name.casefold()] > 1]
    if not twins:
        return []
    return [f"Names that differ only in letter case count as different items: {', '.join(twins[:10])}."]
