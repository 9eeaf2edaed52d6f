"""The tables in JSON: lists of records or of rows, as jsPsych, Salmon, NEXT, Meadows and pandas write them."""

import json
import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import zip_longest
from typing import Any

from tercet.errors import Refusal
from tercet.files.cells import Record, spell_value
from tercet.files.meadows_downloads import is_meadows, list_positions
from tercet.files.next_downloads import list_next_queries

MAX_CHARACTERS = 250 * 10**6
MAX_FIELDS = 1_000


def is_json(name: str, text: str) -> bool:
    """A title or a heading can start with a square bracket too."""
    if name.lower().endswith((".json", ".jsonl")) and "{" in text[:1000]:
        return True
    return bool(re.match(r"\s*(\{|\[\s*[\[{\]]|\[[^\n\]]*,[^\n\]]*\]\s*\n\s*\[)", text[:1000]))


def open_json(name: str, text: str) -> dict[str, Callable[[], Iterator[Record]]]:
    """Each table by its key, which is empty where the whole document is one."""
    if len(text) > MAX_CHARACTERS:
        raise Refusal(f"{name} is JSON of more than {MAX_CHARACTERS // 10**6} MB. Save it as CSV.")
    lists: dict[str, Any]
    match _parse(name, text):
        case {"participant_responses": responses}:
            lists = {"": list_next_queries(name, responses)}
        case document if is_meadows(document):
            lists = {"": list_positions(name, document)}
        case {"columns": list(headings), "data": list(rows)} if _holds(rows, list):
            lists = {"": [dict(zip(map(str, headings), row, strict=False)) for row in rows]}
        case dict(fields) if columns := _find_columns(fields):
            lists = {"": [dict(zip(fields, row, strict=True)) for row in zip_longest(*columns)]}
        case dict(fields):
            lists = fields
        case entries:
            # JATOS and others save one list of trials for each person.
            is_nested = _holds(entries, list) and all(_holds(entry, dict) for entry in entries)
            lists = {"": [trial for entry in entries for trial in entry] if is_nested else entries}
    tables = {key: entries for key, entries in lists.items() if _holds(entries, dict) or _holds(entries, list)}
    return {key: partial(_read_entries, name, entries) for key, entries in tables.items()}


def _parse(name: str, text: str) -> Any:
    # In JSON Lines, a value that starts the file ends its line, and the next line starts another.
    if re.match(r"\s*[\[{][^\n]*[\]}]\s*\n\s*[\[{]", text):
        text = "[" + ",\n".join(filter(str.strip, text.split("\n"))) + "]"
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise Refusal(f"{name} looks like JSON but cannot be read as JSON: {error}") from error


def _holds(entries: Any, kind: type) -> bool:
    return isinstance(entries, list) and bool(entries) and all(isinstance(entry, kind) for entry in entries)


def _find_columns(fields: dict[str, Any]) -> list[list[Any]]:
    """An object may hold one list for each column or, as pandas writes it, one object from row labels to cells."""
    values = list(fields.values())
    if _holds(values, dict) and all(value.keys() == values[0].keys() for value in values):
        values = [[value[label] for label in values[0]] for value in values]
    is_table = _holds(values, list) and not any(isinstance(cell, dict | list) for value in values for cell in value)
    return values if is_table else []


def _read_entries(name: str, entries: list[Any]) -> Iterator[Record]:
    if isinstance(entries[0], list):
        yield from enumerate((list(map(_spell, entry)) for entry in entries), 1)
        return
    headings = list(dict.fromkeys(key for entry in entries for key in _flatten(entry)))
    if len(headings) > MAX_FIELDS:
        raise Refusal(f"The records of {name} have more than {MAX_FIELDS:,} different fields.")
    yield 0, headings
    for line, fields in enumerate(map(_flatten, entries), 1):
        yield line, [_spell(fields.get(heading)) for heading in headings]


def _flatten(entry: dict[str, Any]) -> dict[str, Any]:
    inner = {
        f"{key}.{sub}": cell for key, value in entry.items() if isinstance(value, dict) for sub, cell in value.items()
    }
    return {key: value for key, value in entry.items() if not isinstance(value, dict)} | inner


def _spell(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else spell_value(value)
    # JSON can spell half of a surrogate pair, which no file or database can hold.
    return text if text.isascii() else text.encode(errors="replace").decode()
