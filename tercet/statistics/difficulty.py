"""Which answers several maps agree on, and which they do not."""

from collections import Counter
from collections.abc import Iterator

import msgspec
import numpy as np

import embedding
from tercet.answers import Answers
from tercet.methods.base import ROWS_PER_PART


class Difficulty(msgspec.Struct, frozen=True, kw_only=True):
    easy: int = 0
    hard: int = 0
    ambiguous: int = 0


class HardQuery(msgspec.Struct, frozen=True, kw_only=True):
    # The target and two options.
    items: list[int | str]
    # For each option, the number from 1 of the map that favours it most.
    maps: list[int]


def rate_answers(maps: np.ndarray, answers: Answers) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Yield rows with their difficulty and their ratio in each map.

    An answer may imply several triplets. Its difficulty is that of the hardest one.
    """
    multiview = embedding.multiview
    for start in range(0, len(answers), ROWS_PER_PART):
        rows = answers.rows[start : start + ROWS_PER_PART]
        implied = [rows[:, order] for order in answers.task.implied]
        labels = np.array([multiview.query_difficulty(maps, triplets) for triplets in implied])
        ratios = np.min([multiview.satisfiability_ratios(maps, triplets) for triplets in implied], axis=0)
        is_hard, is_ambiguous = (labels == "hard").any(axis=0), (labels == "ambiguous").any(axis=0)
        yield rows, np.select([is_hard, is_ambiguous], ["hard", "ambiguous"], "easy"), ratios


def count_difficulties(maps: np.ndarray, answers: Answers) -> Difficulty:
    counts: Counter[str] = Counter()
    for _, labels, _ in rate_answers(maps, answers):
        counts.update(labels.tolist())
    return Difficulty(**counts)


def find_hardest_queries(maps: np.ndarray, answers: Answers, most: int) -> list[HardQuery]:
    """Among the queries with a target that the answers imply, whatever the task."""
    triplets = answers.to_choices().to_triplets().rows
    queries = np.unique(np.column_stack([triplets[:, 0], np.sort(triplets[:, 1:])]), axis=0)
    queries = queries[embedding.multiview.query_difficulty(maps, queries) == "hard"]
    if not len(queries):
        return []
    margins = np.log(embedding.multiview.satisfiability_ratios(maps, queries))
    # A query is as hard as the weaker of its two opposite verdicts is strong.
    hardness = np.minimum(margins.max(axis=1), -margins.min(axis=1))
    return [
        HardQuery(
            items=answers.items[queries[row]].tolist(),
            maps=[int(margins[row].argmax()) + 1, int(margins[row].argmin()) + 1],
        )
        for row in np.argsort(-hardness, kind="stable")[:most]
    ]
