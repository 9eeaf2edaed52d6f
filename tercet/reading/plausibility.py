"""Whether three columns without headings predict each other better in another reading."""

import warnings
from collections.abc import Sequence
from itertools import permutations
from typing import NamedTuple

import numpy as np

import embedding
from tercet.answers import Answers
from tercet.tasks import CHOICE, TASKS, Task

MIN_ROWS, MAX_ROWS = 40, 4_000
N_FOLDS = 4
# Further folds are fitted only until this many rows have been tested.
ENOUGH_TESTED = 300
# Skill runs from 0 at chance to 1 where every answer is predicted.
GOOD_SKILL = 0.3
# Another reading must beat both chance and this one by as many standard errors.
MIN_Z = 4
# An odd-one-out answer implies triplets, so these predict it as well. The stronger claim wins a near tie.
THREE_WAY_ADVANTAGE = 1.3


class Trial(NamedTuple):
    task: Task
    # For each of the task's roles, its position among the answers' three columns.
    order: Sequence[int]
    accuracy: float
    n_tested: int

    @property
    def skill(self) -> float:
        return (self.accuracy - self.task.chance) / (1 - self.task.chance)

    @property
    def variance(self) -> float:
        """Of the skill, at chance."""
        return self.task.chance / (1 - self.task.chance) / max(self.n_tested, 1)


def find_better_reading(answers: Answers) -> tuple[Trial, Trial] | None:
    """Return the present reading and a far better one, if there is one."""
    rows = _take_dense_sample(answers.rows[answers.is_decided])
    if len(rows) < MIN_ROWS:
        return None
    present = _try(answers.task, (0, 1, 2), rows)
    if present.skill > 0.5:
        return None
    readings: list[tuple[Task, Sequence[int]]] = [(CHOICE, order) for order in permutations(range(3))]
    readings += [
        (task, tuple(np.roll(range(3), n))) for task in TASKS.values() if not task.has_target for n in range(3)
    ]
    trials = [_try(task, order, rows) for task, order in readings]
    best = max(trials, key=lambda trial: trial.skill * (1 if trial.task.has_target else THREE_WAY_ADVANTAGE))
    margin = MIN_Z * np.sqrt(best.variance)
    is_better = best.skill >= max(GOOD_SKILL, margin, 2 * present.skill, present.skill + margin)
    return (present, best) if is_better else None


def _take_dense_sample(rows: np.ndarray) -> np.ndarray:
    """All the rows on the commonest items, since rows drawn at random would leave too few for each item."""
    ranks = np.argsort(np.argsort(-np.bincount(rows.ravel()), kind="stable")).astype(np.int32)
    ranked = ranks[rows]
    last = ranked.max(axis=1)
    n_items = max(np.searchsorted(np.bincount(last).cumsum(), MAX_ROWS), 20)
    return np.random.default_rng(0).permutation(ranked[last <= n_items])[:MAX_ROWS]


def _try(task: Task, order: Sequence[int], sample: np.ndarray) -> Trial:
    rows = sample[:, list(order)]
    queries = embedding.metrics.group_by_query(rows)
    folds = np.random.default_rng(0).permutation(queries.max() + 1)[queries] % N_FOLDS
    hits, n_tested, n_queries = 0.0, 0, 0
    for fold in range(N_FOLDS):
        if n_queries < ENOUGH_TESTED and 0 < (is_tested := folds == fold).sum() < len(rows):
            with warnings.catch_warnings(action="ignore"):
                model = embedding.TSTE(3, n_items=int(rows.max()) + 1, max_iter=50, random_state=0)
                model.fit(task.to_triplets(rows[~is_tested]))
            hits += task.mark_hits(rows[is_tested], model.predict_proba).sum()
            n_tested += is_tested.sum()
            # Answers to one query are not independent.
            n_queries += len(np.unique(queries[is_tested]))
    return Trial(task, order, hits / n_tested if n_tested else task.chance, n_queries)
