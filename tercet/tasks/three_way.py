"""Queries with three items of equal standing, of which the annotator picks one."""

from collections.abc import Sequence
from math import comb
from typing import Any

import numpy as np

from embedding._query_sets import draw_balanced_sets
from embedding._types import Seed
from tercet.tasks.base import Combined, Predict, Task


class ThreeWayTask(Task):
    chance = 1 / 3
    has_target = False
    places = ("left", "middle", "right")
    options = (0, 1, 2)
    shown_columns = ("item1", "item2", "item3")
    usual_accuracy = "60 to 65%"
    balance = "each item shown about equally often"

    def list_queries(self, rows: np.ndarray) -> np.ndarray:
        return np.sort(rows, axis=1)

    def standardise(self, rows: np.ndarray, is_tie: np.ndarray) -> np.ndarray:
        others = np.sort(np.delete(rows, self.chosen, axis=1), axis=1)
        return np.insert(others, self.chosen, rows[:, self.chosen], axis=1)

    def encode_responses(self, rows: np.ndarray, confidence: np.ndarray) -> np.ndarray:
        return rows[:, self.chosen]

    def combine(
        self, queries: np.ndarray, rows: np.ndarray, confidence: np.ndarray, weights: np.ndarray, n_steps: int = 0
    ) -> Combined:
        """The plurality. A query whose two leading items tie has no result."""
        ranks = (rows < rows[:, [self.chosen]]).sum(axis=1)
        votes = np.bincount(3 * queries + ranks, weights, 3 * (queries[-1] + 1)).reshape(-1, 3)
        is_leading = np.isclose(votes, votes.max(axis=1, keepdims=True), rtol=1e-9, atol=0)
        decided = np.flatnonzero(is_leading.sum(axis=1) == 1)
        asked = self.list_queries(rows[np.searchsorted(queries, decided)])
        winners = self.order_by_role(asked, votes[decided].argmax(axis=1))
        return Combined(decided, winners, np.full(len(decided), np.nan), np.ones(len(rows), dtype=bool))

    def measure_support(self, rows: np.ndarray, predict: Predict) -> np.ndarray:
        # An answer is as well supported as the less likely of its triplets. In a single map, only one has both hold.
        answers = (np.roll(rows, shift, axis=1) for shift in range(3))
        return np.array([np.min([predict(answer[:, order]) for order in self.implied], 0) for answer in answers])

    def count_queries(self, n_items: int) -> int:
        return comb(n_items, 3)

    def count_balanced_queries(self, n_items: int, exclude: np.ndarray) -> int:
        return comb(n_items, 3) - len(np.unique(self.list_queries(exclude), axis=0))

    def draw_balanced_queries(self, n_items: int, n_queries: int, seed: Seed, exclude: np.ndarray) -> np.ndarray:
        return draw_balanced_sets(n_items, n_queries, np.random.default_rng(seed), self.list_queries(exclude))

    def describe_trial(self, items: Sequence[Any]) -> dict[str, Any]:
        return {"items": list(items)}

    def list_imported_columns(self) -> tuple[list[str], list[str]]:
        return [*self.shown_columns, self.response_column], ["weight"]
