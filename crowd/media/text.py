"""Words, sentences and paragraphs: one on each line of a text file, or in a table with their names."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import dropwhile, islice
from pathlib import Path
from typing import Any

import numpy as np

from crowd.errors import Refusal
from crowd.media.base import Entry, Medium, Prepared, Wishes, unpack
from tercet.features.networks import TEXT_MODEL, embed_texts
from tercet.features.tables import TEXT_HEADINGS
from tercet.files.archives import NamedFile, is_zip
from tercet.files.names import clean_name
from tercet.files.tables import Row, Table, decode_text, find_tables
from tercet.reading.headings import is_heading_of_items, simplify_title

MAX_BYTES = 50 * 10**6
MAX_LINES = 10_000
MAX_LENGTH = 2_000
NAME_LENGTH = 200
SKETCH_LENGTH = 16
# A space parts the words of a text, and never its cells.
SEPARATORS = "\t;,|"
ABOUT_THE_FOLDER = re.compile(r"(^|/)(read[ _-]?me|licen[cs]e|copying)\b[^/]*$", re.IGNORECASE)
NOT_UNICODE = "Its file is not in Unicode, and was read as Western European. If it looks wrong, save the file as UTF-8."


class Texts(Medium):
    name = noun = "text"
    ending = re.compile(r"\.(txt|csv|tsv|xlsx)$", re.IGNORECASE)
    formats = "a .txt file with one text on each line, or a table with the headings name and text"
    settings = ("max_item_size", "viewing_ms")
    is_written = True
    viewer = "p"
    phrases = {"an image": "a text", "image": "text", "circle": "row", "size": "length"}
    phrases |= {"large": "long", "small": "short"}
    in_archive = "The text as it was shown."
    network = TEXT_MODEL

    def list_entries(self, file: NamedFile, wishes: Wishes) -> list[Entry]:
        if not self.recognises(file, wishes):
            raise Refusal(f"It is not {self.formats}.")
        if ABOUT_THE_FOLDER.search(file.path):
            raise Refusal("By its name, it describes the other files. Rename it if its lines are the items.")
        with unpack(file, MAX_BYTES) as path:
            content = path.read_bytes()
            decoded = "" if is_zip(path) else decode_text(file.path, content)
            texts = list(islice(_read_texts(path, file.path, decoded.splitlines()), MAX_LINES + 1))
        is_legacy = decoded.encode("windows-1252", "replace") == content
        if not 0 < len(texts) <= MAX_LINES:
            raise Refusal(f"It holds more than {MAX_LINES:,} texts." if texts else "It holds no text.")
        return [
            Entry(_name(name) or _name(text) or file.path, partial(_prepare, text, fault, is_legacy))
            for name, text, fault in texts
        ]

    def make_practice_item(self, size: int) -> dict[str, Any]:
        """Rows of one letter belong to no language."""
        return {"text": "o" * (1, 3, 7, 9, 12)[size - 1]}

    def compute_features(self, network: str, items: Sequence[Any]) -> Iterable[np.ndarray]:
        return embed_texts(network, [item.text for item in items])


def _read_texts(path: Path, name: str, lines: list[str]) -> Iterator[tuple[str, str, str]]:
    """Yield each one's name if it has one, its text, and its fault if it has one."""
    found = find_tables(path, name, _is_header, SEPARATORS) if _may_be_table(name, lines) else []
    tables = [table for table in found if _has_header(table)]
    if len(tables) > 1:
        raise Refusal("Several of its sheets have texts. Save the right one on its own.")
    if tables:
        header, *rows = islice(dropwhile(lambda row: not _is_header(row.cells), tables[0].read_rows()), MAX_LINES + 2)
        yield from (_read_row(header, row) for row in rows)
    elif name.lower().endswith(".txt"):
        yield from (("", line, "") for line in lines if _clean(line))
    else:
        raise Refusal("A table of texts needs the headings name and text. Save a plain list as a .txt file.")


def _may_be_table(name: str, lines: list[str]) -> bool:
    """The quotes and brackets in a plain list must not be read as a table's."""
    if not name.lower().endswith(".txt"):
        return True
    return any(_is_header(re.split(f"[{SEPARATORS}]", line)) for line in lines[:5])


def _has_header(table: Table) -> bool:
    return any(_is_header(row.cells) for row in islice(table.read_rows(), 20))


def _find_columns(cells: list[str]) -> tuple[list[int], list[int]]:
    """Those that may hold the names, and the texts. The plainest heading wins."""
    titles = [simplify_title(cell) for cell in cells]
    names = [column for column, cell in enumerate(cells) if is_heading_of_items(cell) or titles[column] == "id"]
    texts = [titles.index(heading) for heading in (*TEXT_HEADINGS, "word") if heading in titles]
    return sorted(names, key=lambda column: titles[column] != "name"), texts


def _is_header(cells: list[str]) -> bool:
    return all(_find_columns(cells))


def _read_row(header: Row, row: Row) -> tuple[str, str, str]:
    name, text = (row.get(columns[0]) for columns in _find_columns(header.cells))
    if any(row.cells[len(header.cells) :]):
        return name, text, f"Line {row.line} has more cells than the header. Put its text in double quotes."
    return name, text, "" if _clean(text) else f"Line {row.line} has no text."


def _clean(text: str) -> str:
    lines = (
        "".join(c for c in " ".join(line.split()) if unicodedata.category(c) not in ("Cc", "Cs"))
        for line in text.splitlines()
    )
    return unicodedata.normalize("NFC", "\n".join(lines)).strip("\n \N{BOM}")


def _name(text: str) -> str:
    name = clean_name(" ".join(_clean(text).split()))
    return name if len(name) <= NAME_LENGTH else f"{name[: NAME_LENGTH - 1]}…"


def _prepare(text: str, fault: str, is_legacy: bool) -> Prepared:
    if fault:
        raise Refusal(fault)
    if len(text := _clean(text)) > MAX_LENGTH:
        raise Refusal(f"It has more than {MAX_LENGTH:,} characters.")
    letters = np.bincount([ord(letter) % SKETCH_LENGTH for letter in text.casefold()], minlength=SKETCH_LENGTH)
    facts = {"text": text, "sketch": (letters / np.linalg.norm(letters)).round(2).tolist()}
    note = NOT_UNICODE * (is_legacy and not text.isascii())
    return Prepared(hashlib.sha256(text.encode()).hexdigest(), facts=facts, note=note)


TEXT = Texts()
