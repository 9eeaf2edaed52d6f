"""NEXT's JSON download, laid out as records."""

from typing import Any

from tercet.errors import Refusal

PLACES = ["center", "left", "right"]


def list_next_queries(name: str, responses: Any) -> list[dict[str, Any]]:
    try:
        return [_read_query(person, query) for person, queries in responses.items() for query in queries]
    except (AttributeError, KeyError, TypeError) as error:
        raise Refusal(
            f"{name} is not a NEXT download of triplets: each query needs `target_indices`, "
            "whose entries have a `label` and a `target_id` or `index`."
        ) from error


def _read_query(person: str, query: dict[str, Any]) -> dict[str, Any]:
    # The field `q` looks like a triplet, but has the target last.
    shown = {entry["label"]: entry for entry in query["target_indices"]}
    # NEXT's first versions say `index` and `index_winner`.
    numbers = {place: entry["index" if "index" in entry else "target_id"] for place, entry in shown.items()}
    return {
        **{place: numbers.get(place) for place in PLACES},
        "answer": query.get("index_winner", query.get("target_winner")),
        "participant": person,
        **{f"{place}_filename": shown.get(place, {}).get("primary_description") for place in PLACES},
        **{field: query.get(field) for field in ("response_time", "alg_label")},
    }
