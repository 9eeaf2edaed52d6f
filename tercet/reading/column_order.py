"""Where only the columns' order says which item was chosen, the answers must bear that reading out."""

import warnings
from collections.abc import Sequence
from itertools import permutations
from typing import NamedTuple

import numpy as np

import embedding
from tercet.answers import Answers
from tercet.options import AmbiguousReading, Suggestion
from tercet.reading.column_mapping import PICK_NAMES, PICKS, Layout, list_columns
from tercet.tasks import CHOICE, Task

# A sample is this large, and has this many rows for each item, if the file has them.
SAMPLE_ROWS, ROWS_PER_ITEM = 4_000, 15
N_FOLDS = 5
# Further folds are fitted only until this many queries have been tested.
ENOUGH_TESTED = 500
# In standard errors: by how much a reading must beat chance, and by how much another must beat the present one.
ABOVE_CHANCE, CLEARLY_BETTER = 3, 1
# The best of many readings needs more, or pure guesses would be offered one.
ABOVE_CHANCE_AS_BEST, LEAST_SKILL_AS_BEST = 4, 0.2
# In a large file, no wrong reading was seen to predict this well, so the others need not be fitted.
GOOD_SKILL = 0.5
# An odd-one-out answer implies triplets, so these predict it as well. Only the researcher can settle a near tie.
NEAR_TIE = 0.75
# Fair answers to 15 queries are all in sorted order, or all in reverse, in 1 file of 16,000.
MIN_SORTED_ROWS = 15


class Reading(NamedTuple):
    task: Task
    # For each of the task's roles, its position among the answers' three columns.
    order: tuple[int, ...]
    # Of held-out answers to this many queries.
    accuracy: float
    n_queries: int

    @property
    def skill(self) -> float:
        """From 0 at chance to 1 where every answer is predicted."""
        return (self.accuracy - self.task.chance) / (1 - self.task.chance)

    @property
    def error(self) -> float:
        """The standard error of the skill."""
        return (self.accuracy * (1 - self.accuracy) / max(self.n_queries, 1)) ** 0.5 / (1 - self.task.chance)

    def beats_chance(self, n_errors: float = ABOVE_CHANCE) -> bool:
        return self.skill > n_errors * self._replace(accuracy=self.task.chance).error

    def describe(self) -> str:
        return f"{self.accuracy:.0%} of held-out answers, where chance is {self.task.chance:.0%}"


def check_column_order(answers: Answers, layout: Layout) -> None:
    task, sheet = layout.task, layout.sheet
    if layout.response_roles or layout.options.columns.keys() & set(layout.option_roles):
        return
    if not sheet.unnamed and not layout.describes_design:
        return
    rows = answers.select(answers.is_decided).rows
    other = max(set(task.options) - {task.chosen})
    columns = f"{layout.quote(layout.form[task.chosen])} and {layout.quote(layout.form[other])} of {sheet.name}"
    # A fit would put all of one column's values far away, and so predict every answer.
    if sheet.unnamed and len(rows) >= 100 and np.isin(rows[:, task.chosen], rows[:, other]).mean() < 0.5:
        raise _ask(layout, f"The values in {columns} mostly differ, so they may not both be items.")
    if _is_sorted(task, rows, answers.items):
        # Only a reading that picks the remaining column could hold answers.
        picks = [(one, _rotate(one, target)) for one in PICKS.values() for target in range(task.n_targets)]
        picks = [(one, order) for one, order in picks if not _is_sorted(one, rows[:, order], answers.items)]
        cause = f"The items in {columns} are always in sorted order, as in a list of queries without answers."
        raise _ask(layout, cause, _find_best(picks, _take_sample(rows)))
    if sheet.unnamed:
        _check_fit(layout, _take_sample(rows))


def _check_fit(layout: Layout, sample: np.ndarray) -> None:
    present = _score(layout.task, (0, 1, 2), sample)
    if present.n_queries >= ENOUGH_TESTED and present.skill > GOOD_SKILL:
        return
    triplets = [(CHOICE, order) for order in permutations(range(3))]
    picks = [(one, _rotate(one, position)) for one in PICKS.values() for position in range(3)]
    others = _find_best([*triplets, *picks], sample)
    best = max(others, key=lambda one: one.skill, default=None)
    start, roles = f"{layout.sheet.name} has no header.", ", ".join(layout.form)
    score = f"Read as {roles}, it predicts {present.describe()}."
    if best and best.skill - present.skill > CLEARLY_BETTER * np.hypot(best.error, present.error):
        raise _ask(layout, f"{start} {score} Another reading predicts {best.describe()}.", others)
    if present.beats_chance():
        return
    if present.n_queries < 100:
        raise _ask(layout, f"{start} Its answers are too few to show that its columns are {roles}.", [present])
    raise _ask(layout, f"{start} {score} That is not clearly better, so its columns may hold something else.")


def _rotate(task: Task, position: int) -> tuple[int, ...]:
    """The order in which the item at this position is the one picked."""
    return tuple((position - task.chosen + step) % 3 for step in range(3))


def _is_sorted(task: Task, rows: np.ndarray, names: np.ndarray) -> bool:
    """Whether the picked item always sorts before the other options, or after them, naturally or as text."""
    if len(np.unique(rows[:1_000], axis=0)) < MIN_SORTED_ROWS:
        return False
    others = [position for position in task.options if position != task.chosen]
    for ranks in (rows, names.argsort().argsort().astype(np.int32)[rows]):
        is_before = ranks[:, [task.chosen]] < ranks[:, others]
        # Programs differ a little in how they sort.
        if max(is_before.all(axis=1).mean(), (~is_before).all(axis=1).mean()) > 0.98:
            return True
    return False


def _take_sample(rows: np.ndarray) -> np.ndarray:
    """All the rows on the commonest items, since rows drawn at random would leave too few for each item."""
    ranked = np.argsort(np.argsort(-np.bincount(rows.ravel()), kind="stable")).astype(np.int32)[rows]
    last = ranked.max(axis=1, initial=0)
    n_rows = np.bincount(last).cumsum()
    wanted = np.maximum(SAMPLE_ROWS, ROWS_PER_ITEM * np.arange(len(n_rows)))
    n_items = max(20, min(np.flatnonzero(n_rows >= wanted), default=len(n_rows)))
    return np.random.default_rng(0).permutation(ranked[last <= n_items])[: max(SAMPLE_ROWS, ROWS_PER_ITEM * n_items)]


def _find_best(candidates: Sequence[tuple[Task, tuple[int, ...]]], sample: np.ndarray) -> list[Reading]:
    """The best reading as three-way answers and the best as triplets, unless one is far behind."""
    readings = [_score(task, order, sample) for task, order in candidates]
    readings = [one for one in readings if one.beats_chance(ABOVE_CHANCE_AS_BEST) and one.skill >= LEAST_SKILL_AS_BEST]
    by_chance = {one.task.chance: one for one in sorted(readings, key=lambda one: one.skill)}
    least = NEAR_TIE * max((one.skill for one in readings), default=0)
    return [one for _, one in sorted(by_chance.items()) if one.skill >= least]


def _score(task: Task, order: tuple[int, ...], sample: np.ndarray) -> Reading:
    if len(sample) < 2 * N_FOLDS:
        return Reading(task, order, task.chance, 0)
    rows = sample[:, order]
    queries = embedding.metrics.group_by_query(rows)
    folds = np.random.default_rng(0).permutation(queries.max() + 1)[queries] % N_FOLDS
    hits, n_tested, n_queries = 0.0, 0, 0
    for fold in range(N_FOLDS):
        is_tested = folds == fold
        if n_queries < ENOUGH_TESTED and is_tested.any() and not is_tested.all():
            with warnings.catch_warnings(action="ignore"):
                model = embedding.TSTE(3, n_items=int(rows.max()) + 1, max_iter=50, random_state=0)
                model.fit(task.to_triplets(rows[~is_tested]))
            hits += task.mark_hits(rows[is_tested], model.predict_proba).sum()
            n_tested += is_tested.sum()
            # Answers to one query are not independent.
            n_queries += len(np.unique(queries[is_tested]))
    return Reading(task, order, hits / n_tested if n_tested else task.chance, n_queries)


def _ask(layout: Layout, cause: str, readings: Sequence[Reading] = ()) -> AmbiguousReading:
    return AmbiguousReading(cause, [_suggest(layout, reading) for reading in readings], list_columns(layout.sheet))


def _suggest(layout: Layout, reading: Reading) -> Suggestion:
    task, sheet = reading.task, layout.sheet
    columns = {role: layout.columns[layout.form[place]] for role, place in zip(task.roles, reading.order, strict=True)}
    if task is CHOICE:
        target, closer, farther = map(sheet.quote, columns.values())
        meaning = f"The target is in {target}, the closer item in {closer} and the farther one in {farther}."
        named = {role: sheet.refer(index) for role, index in columns.items()}
        return layout.suggest(meaning, task="" if layout.task is task else task.name, columns=named)
    pick = task.roles[task.chosen]
    meaning = f"People picked {PICK_NAMES[pick]}, which is in {sheet.quote(columns[pick])}."
    return layout.suggest(meaning, task=task.name, columns={pick: sheet.refer(columns[pick])})
