"""Joining the rows that share a screen into one answer: an arrangement's items, or the triplets of a ranking."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from embedding._query_sets import encode_rows
from tercet.answers import Answers
from tercet.errors import Refusal
from tercet.tasks import MOST_CENTRAL, ODD_ONE_OUT, TASKS, Task
from tercet.tasks.arrangement import LEAST_ITEMS, MAX_ITEMS
from tercet.tasks.grid import MAX_OPTIONS

# Every arrangement takes the room of the largest.
MAX_POSITIONS = 20_000_000


def count_rows(screens: np.ndarray) -> np.ndarray:
    """For each row, how many its screen has."""
    numbers, sizes = np.unique(screens, return_inverse=True, return_counts=True)[1:]
    return sizes[numbers]


def size_arrangements(screens: Sequence[np.ndarray], source: str) -> Task:
    """The task that holds the largest of these screens."""
    sizes = np.concatenate([np.unique(some, return_counts=True)[1] for some in screens])
    if sizes.max() > MAX_ITEMS or sizes.max() * len(sizes) > MAX_POSITIONS:
        raise Refusal(
            f"{source} has {len(sizes):,} arrangements of up to {sizes.max():,} items. The limits are {MAX_ITEMS} "
            f"items, and {MAX_POSITIONS:,} for the two numbers multiplied."
        )
    return TASKS["arrangement"].resize({"n_items_per_trial": max(LEAST_ITEMS, int(sizes.max()))})


def join_arrangements(lines: Answers, screens: np.ndarray, task: Task) -> Answers:
    """`lines` have one item each, with its x and y as their values."""
    assert lines.values is not None
    order = screens.argsort(kind="stable")
    _, starts, sizes = np.unique(screens[order], return_index=True, return_counts=True)
    places = np.arange(task.n_items)
    picked = order[starts[:, None] + np.minimum(places, sizes[:, None] - 1)]
    points = np.where((places < sizes[:, None])[..., None], lines.values[picked], np.nan).reshape(len(sizes), -1)
    shown = lines.rows[picked, 0]
    rows, confidence = task.interpret(shown, points)
    joined = replace(lines.select(order[starts]), task=task, rows=rows, confidence=confidence)
    return replace(joined, values=task.read_values(shown, points))


def join_triplets(triplets: Answers, screens: np.ndarray) -> Answers | None:
    """The answers that imply exactly these triplets. None unless every screen gives one, all to the same task."""
    sizes = count_rows(screens)
    if np.ptp(sizes) or not np.isnan(triplets.confidence).all():
        return None
    order = screens.argsort(kind="stable").reshape(-1, sizes[0])
    given = triplets.rows[order]
    for task, rows in _propose(given):
        if len(task.implied) == sizes[0]:
            codes = encode_rows(np.concatenate([given, rows[:, task.implied]]).reshape(-1, 3))
            if np.array_equal(*np.sort(codes.reshape(2, len(rows), -1), axis=2)):
                return replace(triplets.select(order[:, 0]), task=task, rows=rows, shown=None)
    return None


def _propose(triplets: np.ndarray) -> Iterator[tuple[Task, np.ndarray]]:
    """From an array of shape (n_screens, n_triplets, 3)."""
    yield ODD_ONE_OUT, triplets[:, 0]
    yield MOST_CENTRAL, triplets[:, 0, [1, 0, 2]]
    named = np.sort(triplets[:, :, 1:].reshape(len(triplets), -1), axis=1)
    is_new = np.diff(named, prepend=-1) > 0
    n_options = int(is_new[0].sum())
    if (is_new.sum(axis=1) != n_options).any() or not 3 <= n_options <= MAX_OPTIONS:
        return
    options = named[is_new].reshape(-1, n_options)
    wins = np.column_stack([(triplets[:, :, 1] == option[:, None]).sum(axis=1) for option in options.T])
    rows = np.column_stack([triplets[:, 0, 0], np.take_along_axis(options, (-wins).argsort(axis=1), axis=1)])
    n_winners = int((wins[0] > 0).sum())
    if n_winners < n_options:
        n_ranked = n_options if n_winners == n_options - 1 else n_winners
        yield TASKS["rank"].resize({"n_options": n_options, "n_choices": n_ranked}), rows
        yield TASKS["select"].resize({"n_options": n_options, "n_choices": n_winners}), rows
