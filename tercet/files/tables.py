"""Finds the tables in a file as people save it: delimited text, a workbook, JSON or arrays, zipped or not."""

import csv
import io
import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from bs4.dammit import UnicodeDammit

from tercet.errors import Refusal
from tercet.files import archives
from tercet.files.array_tables import is_array_file, open_arrays
from tercet.files.cells import Records, spell_value
from tercet.files.json_tables import is_json, open_json

MAX_BYTES = 10**9
SAMPLE_ROWS = 200
MIN_COLUMNS = 3
# Commas and spaces come late, since they also stand inside numbers and names.
SEPARATORS = "\t;,| "
# Tried in order, unless there is a byte order mark. Statistical detectors misread valid UTF-8 with few accents.
ENCODINGS = ["utf-8", "windows-1252"]
TABLE_ENDINGS = (".csv", ".tsv", ".tab", ".txt", ".dat", ".xlsx", ".xlsm", ".json", ".jsonl", ".npy", ".mat")


class Row(NamedTuple):
    line: int
    cells: list[str]

    def get(self, column: int) -> str:
        """A short row is empty beyond its end."""
        return self.cells[column] if column < len(self.cells) else ""


@dataclass(frozen=True)
class Table:
    file: str
    read_records: Records
    separator: str = ""
    # The name of a sheet or variable, which is one of its file's alternatives and not one annotator's answers.
    part: str = ""
    part_noun: str = ""

    @property
    def name(self) -> str:
        return f"{self.file}, {self.part_noun} {self.part}" if self.part else self.file

    def read_rows(self) -> Iterator[Row]:
        """The rows that are not empty, with their cells stripped."""
        return _tidy_rows(self.read_records())


IsHeader = Callable[[list[str]], bool]


def find_tables(path: Path, name: str, is_header: IsHeader, separators: str = SEPARATORS) -> list[Table]:
    _check_size(name, path.stat().st_size)
    if not archives.is_zip(path):
        return _open_content(name, path.read_bytes(), is_header, separators)
    with archives.open_zip(path) as files:
        if any(file.path == "xl/workbook.xml" for file in files):
            return _open_workbook(name, path.read_bytes())
        if any(file.path == "content.xml" or file.path.endswith(".iwa") for file in files):
            raise Refusal(f"{name} is an OpenDocument or Numbers file. Save it as xlsx or CSV.")
        members = [file for file in files if PurePosixPath(file.path).suffix.lower() in TABLE_ENDINGS]
        _check_size(name, sum(file.size for file in members))
        if members and all(file.path.endswith(".npy") for file in members) and name.lower().endswith(".npz"):
            arrays = {file.path.removesuffix(".npy"): archives.read_file(file) for file in members}
            return _name_parts(name, "array", {key: open_arrays(name, value)[""] for key, value in arrays.items()})
        return [table for file in members for table in _open_content(file.path, archives.read_file(file), is_header)]


def decode_text(name: str, content: bytes) -> str:
    decoded = UnicodeDammit(content, user_encodings=ENCODINGS)
    text = decoded.unicode_markup or ""
    if decoded.contains_replacement_characters or "\0" in text:
        raise Refusal(f"{name} holds bytes that are not text. Save it as CSV (UTF-8) or xlsx.")
    return text


def _tidy_rows(records: Iterator[tuple[int, list[str]]]) -> Iterator[Row]:
    return (Row(line, cells) for line, raw in records if any(cells := [cell.strip() for cell in raw]))


def _name_parts(name: str, noun: str, parts: dict[str, Records]) -> list[Table]:
    return [Table(name, records, part=part, part_noun=noun) for part, records in parts.items()]


def _check_size(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise Refusal(f"{name} holds more than {MAX_BYTES // 10**9} GB.")


def _open_content(name: str, content: bytes, is_header: IsHeader, separators: str = SEPARATORS) -> list[Table]:
    if content.startswith(b"PK\x03\x04"):
        return _open_workbook(name, content)
    if not content:
        return []
    if is_array_file(content):
        return _name_parts(name, "variable", open_arrays(name, content))
    text = decode_text(name, content)
    if is_json(name, text):
        return _name_parts(name, "list", open_json(name, text))
    utf8 = text.encode()
    tables = [Table(name, partial(_read_delimited, name, utf8, separator), separator) for separator in separators]
    return [max(tables, key=lambda table: _rate_separator(utf8, table.separator, is_header))]


def _rate_separator(content: bytes, separator: str, is_header: IsHeader) -> tuple[bool, int]:
    """The right one shows a known header or, failing that, rows of one width."""
    rows = [row.cells for row in islice(_tidy_rows(_read_delimited("", content, separator, False)), SAMPLE_ROWS)]
    widths = Counter(len(cells) for cells in rows if len(cells) >= MIN_COLUMNS)
    regularity = max(widths.values(), default=0)
    return any(map(is_header, rows)), min(regularity, 1) if separator == " " else regularity


def _read_delimited(name: str, content: bytes, separator: str, strict: bool = True) -> Iterator[tuple[int, list[str]]]:
    lines = io.TextIOWrapper(io.BytesIO(content), "utf-8", newline="")
    # The strict reader, which notices an unclosed quote, would also refuse a space after a closed one.
    padding = re.compile(rf'" +(?=[{separator}\r\n]|$)')
    tidy = (padding.sub('"', line) if '" ' in line else line for line in lines)
    reader = csv.reader(tidy, delimiter=separator, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        if strict and "field limit" in str(error):
            raise Refusal(
                f"Line {line} of {name} has a cell of more than {csv.field_size_limit():,} characters, "
                'or a quote (") that is not closed.'
            ) from error
        if strict:
            raise Refusal(
                f'Line {line} of {name} has a quote (") that is not closed at the end of its cell.'
            ) from error


def _open_workbook(name: str, content: bytes) -> list[Table]:
    import openpyxl

    _check_size(name, archives.measure_unpacked(content))
    damaged = Refusal(f"{name} is not an xlsx workbook, or is damaged.")
    try:
        with warnings.catch_warnings(action="ignore"):
            workbook = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
    except Exception as error:  # openpyxl passes on whatever its ZIP and XML parsers raise.
        raise damaged from error

    def read_sheet(title: str) -> Iterator[tuple[int, list[str]]]:
        sheet = workbook[title]
        # Some programs declare a wrong size, which would cut the sheet short.
        sheet.reset_dimensions()
        try:
            for line, values in enumerate(sheet.iter_rows(values_only=True), start=1):
                yield line, [spell_value(value) for value in values]
        except Exception as error:
            raise damaged from error

    return _name_parts(name, "sheet", {sheet.title: partial(read_sheet, sheet.title) for sheet in workbook.worksheets})
