"""Queries with a target and two options."""

from collections.abc import Sequence
from math import comb
from typing import Any

import numpy as np

from embedding import designs
from embedding._medians import take_medians
from embedding._types import Seed
from tercet.tasks.base import Combined, Predict, Task


class TargetTask(Task):
    chance = 1 / 2
    has_target = True
    places = shown_columns = ("target", "left", "right")
    options = (1, 2)
    usual_accuracy = "75 to 85%"
    balance = "each item the target equally often"

    def list_queries(self, rows: np.ndarray) -> np.ndarray:
        return np.column_stack([rows[:, 0], rows[:, 1:].min(axis=1), rows[:, 1:].max(axis=1)])

    def standardise(self, rows: np.ndarray, is_tie: np.ndarray) -> np.ndarray:
        return np.where(is_tie[:, None], self.list_queries(rows), rows) if is_tie.any() else rows

    def encode_responses(self, rows: np.ndarray, confidence: np.ndarray) -> np.ndarray:
        """The confidence above a half, signed towards the query's first option. A plain choice is 1 or -1."""
        return np.where(rows[:, 1] < rows[:, 2], 1, -1) * np.nan_to_num(confidence - 0.5, nan=1)

    def combine(
        self, queries: np.ndarray, rows: np.ndarray, confidence: np.ndarray, weights: np.ndarray, n_steps: int = 0
    ) -> Combined:
        """The median, which for plain choices is their majority. Where some rows give a confidence, those decide."""
        values, span = self.encode_responses(rows, confidence), n_steps or 1
        # In whole steps, so that the mean of the middle two has no rounding error.
        values = np.rint(values * n_steps) if n_steps else values
        # A tie among plain choices is one vote for neither.
        is_plain = np.bincount(queries, confidence > 0.5) == 0
        is_used = is_plain[queries] | ~np.isnan(confidence)
        medians = take_medians(queries[is_used], values[is_used], weights[is_used])
        numbers, first = np.unique(queries, return_index=True)
        asked = self.list_queries(rows[first])
        return Combined(
            numbers,
            np.where((medians < 0)[:, None], asked[:, [0, 2, 1]], asked),
            np.where(is_plain & (medians != 0), np.nan, (span / 2 + np.abs(medians)) / span),
            is_used,
        )

    def measure_support(self, rows: np.ndarray, predict: Predict) -> np.ndarray:
        holds = predict(rows)
        return np.array([holds, 1 - holds])

    def count_queries(self, n_items: int) -> int:
        return 3 * comb(n_items, 3)

    def count_balanced_queries(self, n_items: int, exclude: np.ndarray) -> int:
        return designs.max_balanced_queries(n_items, exclude=exclude)

    def draw_balanced_queries(self, n_items: int, n_queries: int, seed: Seed, exclude: np.ndarray) -> np.ndarray:
        return designs.balanced_random(n_items, n_queries, seed, exclude=exclude)

    def describe_trial(self, items: Sequence[Any]) -> dict[str, Any]:
        return dict(zip(self.places, items, strict=True))

    def list_imported_columns(self) -> tuple[list[str], list[str]]:
        # Scripts may read by position, so the slider keeps its place although it is empty.
        return [*self.shown_columns, "slider"], ["closer", "farther", "confidence", "weight"]
