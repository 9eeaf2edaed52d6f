"""Opens the tables in a file as people save it: delimited text, a workbook, JSON or arrays, zipped or not."""

import csv
import io
import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import NamedTuple, TextIO

from bs4.dammit import UnicodeDammit

from tercet.errors import Refusal
from tercet.files import archives
from tercet.files.array_tables import is_array_file, load_arrays, read_array
from tercet.files.cells import Record, spell_value
from tercet.files.json_tables import is_json, open_json

MAX_BYTES = 10**9
SAMPLE_ROWS = 200
SAMPLE_CHARACTERS = 20_000
SEPARATORS = "\t;,|"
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
    # Each call starts again at the top.
    read_records: Callable[[], Iterator[Record]]
    separator: str = ""
    # The name of a sheet or variable, which is one of its file's alternatives and not one annotator's answers.
    part: str = ""
    part_noun: str = ""
    # Only of an array.
    shape: tuple[int, ...] = ()

    @property
    def name(self) -> str:
        return f"{self.file}, {self.part_noun} {self.part}" if self.part else self.file

    def read_rows(self) -> Iterator[Row]:
        """The rows that are not empty, with their cells stripped."""
        for line, raw in self.read_records():
            cells = [cell.strip() for cell in raw]
            if any(cells):
                yield Row(line, cells)


def open_tables(path: Path, name: str, *, split_at_spaces: bool = True) -> list[Table]:
    _check_size(name, path.stat().st_size)
    if not archives.is_zip(path):
        return _open_content(name, path.read_bytes(), split_at_spaces, path)
    with archives.open_zip(path) as files:
        if any(file.path == "xl/workbook.xml" for file in files):
            return _open_workbook(name, path.read_bytes())
        if any(file.path == "content.xml" or file.path.endswith(".iwa") for file in files):
            raise Refusal(f"{name} is an OpenDocument or Numbers file. Save it as xlsx or CSV.")
        members = [file for file in files if PurePosixPath(file.path).suffix.lower() in TABLE_ENDINGS]
        _check_size(name, sum(file.size for file in members))
        if name.lower().endswith(".npz"):
            return _open_arrays(name, {file.path.removesuffix(".npy"): archives.read_file(file) for file in members})
        opened = (_open_content(file.path, archives.read_file(file), split_at_spaces) for file in members)
        return [table for tables in opened for table in tables]


def decode_text(name: str, content: bytes) -> str:
    return _decode(name, content).unicode_markup or ""


def _decode(name: str, content: bytes) -> UnicodeDammit:
    decoded = UnicodeDammit(content, user_encodings=ENCODINGS)
    if decoded.contains_replacement_characters or "\0" in (decoded.unicode_markup or ""):
        raise Refusal(f"{name} holds bytes that are not text. Save it as CSV (UTF-8) or xlsx.")
    return decoded


def _check_size(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise Refusal(f"{name} holds more than {MAX_BYTES // 10**9} GB.")


def _open_content(name: str, content: bytes, split_at_spaces: bool, path: Path | None = None) -> list[Table]:
    if not content:
        return []
    if content.startswith(b"PK\x03\x04"):
        return _open_workbook(name, content)
    if is_array_file(content):
        return _open_arrays(name, {"": content})
    decoded = _decode(name, content)
    text = decoded.unicode_markup or ""
    if is_json(name, text):
        return [Table(name, read, part=key, part_noun="list") for key, read in open_json(name, text).items()]
    separator = _find_separator(text[:SAMPLE_CHARACTERS], split_at_spaces)
    # A file on disk is read again each time, so that it takes no memory meanwhile.
    source, encoding, n_mark_bytes = path or content, decoded.original_encoding, len(content) - len(decoded.markup)
    has_padding = '" ' in text

    def read_records() -> Iterator[Record]:
        file = source.open("rb") if isinstance(source, Path) else io.BytesIO(source)
        file.seek(n_mark_bytes)
        return _split_lines(name, io.TextIOWrapper(file, encoding, newline=""), separator, has_padding)

    return [Table(name, read_records, separator)]


def _find_separator(sample: str, split_at_spaces: bool) -> str:
    candidates = [separator for separator in SEPARATORS if separator in sample]
    is_separated = sum(map(sample.count, candidates)) >= max(1, sample.count("\n"))
    if is_separated and len(candidates) == 1:
        return candidates[0]
    # Where the lines have another separator, their spaces belong to names.
    if split_at_spaces and not is_separated:
        candidates.append(" ")
    from clevercsv import Detector

    dialect = Detector().detect(sample, delimiters=candidates or [","])
    return (dialect and dialect.delimiter) or ","


def _split_lines(name: str, file: TextIO, separator: str, has_padding: bool) -> Iterator[Record]:
    lines: Iterable[str] = file
    if has_padding:
        # The strict reader, which notices an unclosed quote, would also refuse a space after a closed one.
        lines = map(partial(re.compile(rf'" +(?=[{separator}\r\n]|$)').sub, '"'), lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise Refusal(
            f'Line {line} of {name} has a quote (") that is not closed at the end of its cell, '
            f"or a cell of more than {csv.field_size_limit():,} characters."
        ) from error
    finally:
        file.close()


def _open_arrays(name: str, contents: dict[str, bytes]) -> list[Table]:
    return [
        Table(name, partial(read_array, array), part=key, part_noun="variable", shape=array.shape)
        for key, array in load_arrays(name, contents).items()
    ]


def _open_workbook(name: str, content: bytes) -> list[Table]:
    import openpyxl

    _check_size(name, archives.measure_unpacked(content))
    damaged = Refusal(f"{name} is not an xlsx workbook, or is damaged.")
    try:
        with warnings.catch_warnings(action="ignore"):
            workbook = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
    except Exception as error:  # openpyxl passes on whatever its ZIP and XML parsers raise.
        raise damaged from error

    def read_sheet(title: str) -> Iterator[Record]:
        sheet = workbook[title]
        # Some programs declare a wrong size, which would cut the sheet short.
        sheet.reset_dimensions()
        try:
            for line, values in enumerate(sheet.iter_rows(values_only=True), start=1):
                yield line, [spell_value(value) for value in values]
        except Exception as error:
            raise damaged from error

    titles = [sheet.title for sheet in workbook.worksheets]
    return [Table(name, partial(read_sheet, title), part=title, part_noun="sheet") for title in titles]
