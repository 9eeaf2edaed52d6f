"""NEXT's JSON download, laid out as records."""

from typing import Any, TypedDict

from tercet.errors import Refusal


class NextQuery(TypedDict):
    """Its keys become the headings of a table. The cells are whatever the file holds."""

    center: object
    left: object
    right: object
    answer: object
    participant: str
    center_filename: object
    left_filename: object
    right_filename: object
    response_time: object
    alg_label: object


def list_next_queries(name: str, responses: Any) -> list[NextQuery]:
    try:
        return [_read_query(person, query) for person, queries in responses.items() for query in queries]
    except (AttributeError, KeyError, TypeError) as error:
        raise Refusal(
            f"{name} is not a NEXT download of triplets: each query needs `target_indices`, "
            "whose entries have a `label` and a `target_id` or `index`."
        ) from error


def _read_query(person: str, query: Any) -> NextQuery:
    # The field `q` looks like a triplet, but has the target last.
    shown = {entry["label"]: entry for entry in query["target_indices"]}
    # NEXT's first versions say `index` and `index_winner`.
    numbers = {place: entry["index" if "index" in entry else "target_id"] for place, entry in shown.items()}
    names = {place: entry.get("primary_description") for place, entry in shown.items()}
    return NextQuery(
        center=numbers.get("center"),
        left=numbers.get("left"),
        right=numbers.get("right"),
        answer=query.get("index_winner", query.get("target_winner")),
        participant=person,
        center_filename=names.get("center"),
        left_filename=names.get("left"),
        right_filename=names.get("right"),
        response_time=query.get("response_time"),
        alg_label=query.get("alg_label"),
    )
