"""Dissimilarity matrices: everyone's from a map, and each person's straight from their own answers."""

from collections.abc import Callable, Mapping, Sequence
from math import comb

import numpy as np

from tercet.answers import Answers, cross
from tercet.errors import Refusal
from tercet.files.rdm_files import Rdms
from tercet.statistics.pairs import estimate_directly

MAX_VALUES = 50_000_000


def collect_map_rdms(items: Sequence[str], maps: Mapping[str, tuple[Sequence[str], Callable[[], np.ndarray]]]) -> Rdms:
    """By condition, `maps` has the names of a map's items, and what measures their square of distances."""
    vectors, positions = _make_room(len(maps), len(items)), {name: position for position, name in enumerate(items)}
    for vector, (names, measure) in zip(vectors, maps.values(), strict=True):
        rows = np.array([positions.get(name, -1) for name in names])
        first, second = np.nonzero((rows[:, None] >= 0) & (rows[:, None] < rows))
        vector[_locate(rows[first], rows[second], len(items))] = measure()[first, second]
    return Rdms(items, vectors, {"condition": list(maps)}, "distance in the recommended map")


def collect_own_rdms(
    answers: Answers, items: Sequence[str], name_person: Callable[[int], str], name_condition: Callable[[int], str]
) -> Rdms:
    """One for each person in each condition. A pair that they never judged stays unknown."""
    if not len(answers):
        raise Refusal("There are no usable answers yet.")
    people, conditions = (
        np.zeros(len(answers), int) if one is None else one for one in (answers.annotators, answers.conditions)
    )
    cells = cross(conditions, people)
    order = cells.argsort(kind="stable")
    parts = np.split(order, np.flatnonzero(np.diff(cells[order])) + 1)
    vectors = _make_room(len(parts), len(items))
    for vector, rows in zip(vectors, parts, strict=True):
        pairs, values, _ = estimate_directly(answers.select(rows))
        vector[_locate(pairs[:, 0], pairs[:, 1], len(items))] = values
    # Similarities were negated, and now count down from the highest that anyone gave.
    vectors -= min(0, np.nanmin(vectors))
    descriptors = {
        "annotator": [name_person(people[rows[0]]) for rows in parts],
        "condition": [name_condition(conditions[rows[0]]) for rows in parts],
    }
    measure = f"from each annotator's {answers.task.noun}s" if answers.task.n_values else "share of comparisons lost"
    return Rdms(items, vectors, descriptors, measure)


def _make_room(n_matrices: int, n_items: int) -> np.ndarray:
    if n_matrices * comb(n_items, 2) > MAX_VALUES:
        raise Refusal(f"{n_matrices:,} matrices of {n_items:,} items would have more than {MAX_VALUES:,} values.")
    return np.full((n_matrices, comb(n_items, 2)), np.nan)


def _locate(first: np.ndarray, second: np.ndarray, n_items: int) -> np.ndarray:
    """The positions in a vector, where each first item comes before its second."""
    first = first.astype(np.int64)
    return n_items * first - first * (first + 1) // 2 + second - first - 1
