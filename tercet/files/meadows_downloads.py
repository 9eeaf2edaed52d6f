"""The arrangements in Meadows' JSON, as one record for each item of a trial."""

from collections.abc import Iterator
from typing import Any

from tercet.errors import Refusal


def is_meadows(document: Any) -> bool:
    return any(True for _ in _list_tasks(document))


def list_positions(name: str, document: Any) -> list[dict[str, Any]]:
    """Several tasks of one download are its conditions."""
    records = []
    try:
        for person, task in _list_tasks(document):
            names = {stimulus["id"]: stimulus["name"] for stimulus in task["stimuli"]}
            about = {"annotator": person, "condition": task.get("task", {}).get("name", "")}
            for number, trial in enumerate(task["trials"], 1):
                spent = trial["end"] - trial["start"] if trial.get("end") and trial.get("start") else None
                records += [
                    {"trial": number, "item": names[one["id"]], "x": one["x"], "y": one["y"], "response_ms": spent}
                    | about
                    for one in trial["positions"]
                ]
    except (KeyError, TypeError, AttributeError) as error:
        raise Refusal(f"{name} looks like a download from Meadows, but a trial or a stimulus is incomplete.") from error
    if len({record["condition"] for record in records}) == 1:
        for record in records:
            del record["condition"]
    return records


def _list_tasks(document: Any) -> Iterator[tuple[str, dict[str, Any]]]:
    """A download holds one task, one person's tasks, or every person's under their name."""
    if not isinstance(document, dict):
        return
    for person, own in [("", document), *document.items()]:
        tasks = own.get("tasks", [own]) if isinstance(own, dict) else []
        for task in tasks if isinstance(tasks, list) else []:
            match task:
                case {"stimuli": list(), "trials": [{"positions": list()}, *_]}:
                    yield person, task
