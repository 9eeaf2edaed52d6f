"""A few answers in words and pictures, from which a researcher can tell whether a file was read correctly."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from crowd.models import Item
from crowd.models.annotators import make_pseudonym
from tercet.answers import Answers

N_EXAMPLES = 4


def describe_examples(answers: Answers, images: Sequence[Item | None]) -> list[dict[str, Any]]:
    return [_describe(answers, row, images) for row in _choose_rows(answers)]


def _choose_rows(answers: Answers) -> list[int]:
    """The surest answer for each side, since a reversed scale shows best there, and the least sure if they differ."""
    sureness = np.nan_to_num(answers.confidence, nan=1)
    # Of a query's votes, the minority's would look like a misreading.
    order = np.lexsort([-answers.weights, -sureness])
    decided = order[answers.is_decided[order]]
    sides = np.zeros(len(answers)) if answers.shown is None else (answers.shown == answers.task.chosen).argmax(axis=1)
    rows = decided[np.unique(sides[decided], return_index=True)[1]].tolist()
    rows += np.flatnonzero(~answers.is_decided)[:1].tolist()
    rows += decided[-1:].tolist() if answers.has_confidence else []
    # The rest are spread through the first half of that order, since neighbouring rows tend to be alike.
    rows += order[:: max(1, len(order) // (2 * N_EXAMPLES))][:N_EXAMPLES].tolist()
    return sorted(list(dict.fromkeys(rows))[:N_EXAMPLES])


def _describe(answers: Answers, row: int, images: Sequence[Item | None]) -> dict[str, Any]:
    assert answers.source
    assert answers.lines is not None
    task, items = answers.task, answers.rows[row]
    confidence, weight = float(answers.confidence[row]), float(answers.weights[row])
    is_tie = confidence == 0.5
    annotator = make_pseudonym(1 if answers.annotators is None else int(answers.annotators[row]) + 1)
    statement = task.state(is_tie, None if answers.values is None else answers.values[row])
    words = re.split(r"\{(\d+)\}", f"{annotator} {statement}.")
    places = range(task.n_items) if answers.shown is None else answers.shown[row].tolist()
    if not task.picks_one:
        # A whole screen would not fit, so only the items that the sentence names are shown.
        places = sorted(set(map(int, words[1::2])))
    words[1::2] = [answers.items[items[int(place)]] for place in words[1::2]]
    table, _, line = str(answers.source.name_lines([int(answers.lines[row])])[0]).rpartition(":")
    details = [
        "A tie." if is_tie else f"{confidence:.0%} sure." if confidence > 0.5 else "",
        f"Weight {weight:g}." if weight != 1 else "",
        f"Line {line} of {table}." if table else f"Line {line}.",
    ]
    pictures = [
        {
            "name": answers.items[items[place]],
            "thumbnail": image.thumbnail_url if (image := images[items[place]]) else None,
            "caption": task.caption(place, is_tie),
            "is_chosen": place == task.chosen and not is_tie,
        }
        for place in places
    ]
    return {"words": words, "items": pictures, "details": " ".join(filter(None, details))}
