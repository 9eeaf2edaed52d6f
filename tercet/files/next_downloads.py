"""NEXT's JSON download, laid out as a table."""

import json
from typing import Any

from tercet.errors import Refusal

MAX_CHARACTERS = 250 * 10**6
PLACES = ["center", "left", "right"]


def read_next_rows(name: str, text: str) -> list[list[str]]:
    """Return a header and one row per query, or nothing for JSON of another kind."""
    if len(text) > MAX_CHARACTERS:
        raise Refusal(f"{name} is JSON of more than {MAX_CHARACTERS // 10**6} MB.")
    try:
        responses = json.loads(text).get("participant_responses")
    except (ValueError, RecursionError) as error:
        raise Refusal(f"{name} starts like JSON but cannot be read as JSON: {error}") from error
    if responses is None:
        return []
    try:
        rows = [[*_read_query(query), person] for person, queries in responses.items() for query in queries]
    except (AttributeError, KeyError, TypeError) as error:
        raise Refusal(f"{name} is not a NEXT download of triplets: its queries need `target_indices`.") from error
    return [[*PLACES, "answer", "participant"], *rows]


def _read_query(query: dict[str, Any]) -> list[str]:
    # The field `q` looks like a triplet, but has the target last.
    shown = {entry["label"]: entry["index"] for entry in query["target_indices"]}
    values = [*(shown.get(place) for place in PLACES), query.get("index_winner")]
    return ["" if value is None else str(value) for value in values]
