"""Words, sentences and paragraphs: one on each line of a text file, or in a table with their names."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from crowd.errors import Refusal
from crowd.media.base import Entry, Facts, Medium, PracticeItem, Prepared, Wishes, unpack
from tercet.catalogue import TEXT_MODEL
from tercet.features.networks import embed_texts
from tercet.files.archives import NamedFile, is_zip
from tercet.files.names import clean_name
from tercet.files.tables import SEPARATORS, decode_text
from tercet.reading.headings import simplify_title
from tercet.reading.item_tables import TEXT_HEADINGS, is_name_heading, open_item_table
from tercet.reading.text_tables import QUOTED, NamedText, drop_heading, is_list_heading, read_texts, split_lines

MAX_BYTES = 50 * 10**6
MAX_LINES = 10_000
MAX_LENGTH = 2_000
# Reading stops well past the limits, since titles, empty rows and runs of spaces do not count.
MAX_LINES_READ = 3 * MAX_LINES
MAX_LENGTH_READ = 10 * MAX_LENGTH
PROSE_SAMPLE = 10**6
NAME_LENGTH = 200
SKETCH_LENGTH = 16
# Control characters and lone surrogates.
UNWRITABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
ABOUT_THE_FOLDER = re.compile(r"(^|/)(read[ _-]?me|licen[cs]e|copying)\b[^/]*$", re.IGNORECASE)
NOT_UNICODE = "Its file is not in Unicode, and was read as Western European. If it looks wrong, save the file as UTF-8."
MAY_BE_HEADING = "It is the first line of its file. Remove it if it is a heading."


class Texts(Medium):
    name = noun = "text"
    ending = re.compile(r"\.(txt|csv|tsv|xlsx)$", re.IGNORECASE)
    formats = "a file with one text on each line, or a table with the headings name and text"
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
            texts, first_note = _read_file(path, file.path, decoded)
        if not 0 < len(texts) <= MAX_LINES:
            raise Refusal(f"It holds more than {MAX_LINES:,} texts." if texts else "It holds no text.")
        is_legacy = decoded.encode("windows-1252", "replace") == content
        entries = []
        for one in texts:
            note = NOT_UNICODE if is_legacy and not one.text.isascii() else ""
            if one is texts[0]:
                note = note or first_note
            entries.append(Entry(_name(one.name) or _name(one.text) or file.path, partial(_prepare, one, note)))
        return entries

    def make_practice_item(self, size: int) -> PracticeItem:
        """Rows of one letter belong to no language."""
        return {"text": "o" * (1, 3, 7, 9, 12)[size - 1]}

    def compute_features(self, network: str, items: Sequence[Any]) -> Iterable[np.ndarray]:
        return embed_texts(network, [item.text for item in items])


def _read_file(path: Path, name: str, content: str) -> tuple[list[NamedText], str]:
    """The texts, and a note on the first. `content` is empty for a workbook."""
    is_txt = name.lower().endswith(".txt")
    lines = split_lines(content, MAX_LINES_READ, is_csv=not is_txt)
    lines = [line for line in lines if _clean(line)]
    headings = [re.split(f"[{SEPARATORS}]", line[:MAX_LENGTH_READ]) for line in lines[:5]]
    has_names = any(is_name_heading(cell) for cells in headings for cell in cells if _heads_texts(cells))
    # The quotes and brackets in a plain list must not be read as a table's.
    if is_txt and not has_names:
        return [NamedText(0, "", line) for line in lines], ""
    # Nor do the commas of sentences make a table.
    if lines and not any(map(_heads_texts, headings)) and _is_prose(content[:PROSE_SAMPLE]):
        texts = drop_heading([NamedText(0, "", line) for line in lines])
        has_heading = len(texts) < len(lines)
    else:
        table = open_item_table(path, name, split_at_spaces=False)
        texts = list(read_texts(table, MAX_LINES + 2))
        has_heading = bool(table.header) or not texts or texts[0].is_left_out or texts[0].line > table.top.line
    return texts, "" if has_heading else MAY_BE_HEADING


def _heads_texts(cells: list[str]) -> bool:
    return len(cells) > 1 and any(simplify_title(cell) in (*TEXT_HEADINGS, "word") for cell in cells)


def _is_prose(content: str) -> bool:
    """In a sentence a space follows each comma, and unlike the rows of a table, some sentences have none."""
    lines = re.sub(QUOTED, "cell", content).strip().splitlines()
    if is_list_heading(lines[0].strip()):
        return True
    if any(re.search(r"\t|[,;|](?! )", line) for line in lines):
        return False
    return sum(bool(re.search("[,;|]", line)) for line in lines) <= 0.75 * len(lines)


def _clean(text: str) -> str:
    lines = (UNWRITABLE.sub("", " ".join(line.split())) for line in text[:MAX_LENGTH_READ].splitlines())
    return unicodedata.normalize("NFC", "\n".join(lines)).strip("\n \N{BOM}")


def _name(text: str) -> str:
    name = clean_name(" ".join(_clean(text).split()))
    return name if len(name) <= NAME_LENGTH else f"{name[: NAME_LENGTH - 1]}…"


def prepare_text(text: str) -> Prepared:
    if not _clean(text):
        raise Refusal("It holds no text.")
    return _prepare(NamedText(0, "", text), "")


def _prepare(given: NamedText, note: str) -> Prepared:
    if given.fault:
        raise Refusal(given.fault)
    text = _clean(given.text)
    if len(text) > MAX_LENGTH or len(given.text) > MAX_LENGTH_READ:
        raise Refusal(f"It has more than {MAX_LENGTH:,} characters.")
    letters = np.bincount([ord(letter) % SKETCH_LENGTH for letter in text.casefold()], minlength=SKETCH_LENGTH)
    facts: Facts = {"text": text, "sketch": (letters / np.linalg.norm(letters)).round(2).tolist()}
    return Prepared(hashlib.sha256(text.encode()).hexdigest(), facts=facts, note=note)


TEXT = Texts()
