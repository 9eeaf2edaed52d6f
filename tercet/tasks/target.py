"""Queries with a target and two options."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from embedding import designs
from embedding._medians import take_medians
from embedding._types import Seed
from embedding.observations import TRIPLET, Pattern
from tercet.tasks.base import Predict
from tercet.tasks.pick import Combined, PickTask

MEANINGS = {
    "target": ("string", "The item that the other two are compared with. In a trial, it is shown on top."),
    "left": ("string", "The option shown on the left."),
    "right": ("string", "The option shown on the right."),
    "closer": ("string", "The option judged more like the target. In a tie, either."),
    "farther": ("string", "The other option."),
}


@dataclass(frozen=True, kw_only=True, eq=False)
class TargetTask(PickTask):
    places: tuple[str, ...] = ("target", "left", "right")
    n_targets: int = 1
    roles: tuple[str, ...] = ("target", "closer", "farther")
    chosen: int = 1
    pattern: Pattern = TRIPLET
    shown_columns: tuple[str, ...] = ("target", "left", "right")
    statement: str = "found {1} closer to {0} than {2}"
    tie_statement: str = "found {1} and {2} equally close to {0}"
    pick_name: str = "the closer option"
    usual_accuracy: str = "75 to 85%"
    balance: str = "each item the target equally often"

    def list_queries(self, rows: np.ndarray) -> np.ndarray:
        # Faster than sorting each row.
        target, first, second = rows.T
        return np.column_stack([target, np.minimum(first, second), np.maximum(first, second)])

    def standardise(self, rows: np.ndarray, is_tie: np.ndarray) -> np.ndarray:
        return np.where(is_tie[:, None], self.list_queries(rows), rows) if is_tie.any() else rows

    def rank_responses(self, rows: np.ndarray, confidence: np.ndarray) -> np.ndarray:
        """The confidence above a half, signed towards the query's first option. A plain choice is 1 or -1."""
        return np.where(rows[:, 1] < rows[:, 2], 1, -1) * np.nan_to_num(confidence - 0.5, nan=1)

    def combine(
        self, queries: np.ndarray, rows: np.ndarray, confidence: np.ndarray, weights: np.ndarray, n_steps: int = 0
    ) -> Combined:
        """The median, which for plain choices is their majority. Where some rows give a confidence, those decide."""
        values, span = self.rank_responses(rows, confidence), n_steps or 1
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

    def count_balanced_queries(self, n_items: int, exclude: np.ndarray) -> int:
        return designs.max_balanced_queries(n_items, exclude=exclude)

    def draw_balanced_queries(self, n_items: int, n_queries: int, seed: Seed, exclude: np.ndarray) -> np.ndarray:
        return designs.balanced_random(n_items, n_queries, seed, exclude=exclude)

    def describe_trial(self, items: Sequence[object]) -> dict[str, object]:
        return dict(zip(self.places, items, strict=True))

    def tabulate(
        self, names: np.ndarray, shown: np.ndarray | None, values: np.ndarray | None = None
    ) -> dict[str, np.ndarray]:
        columns = dict(zip(self.roles, names.T, strict=True))
        if shown is None:
            return columns
        sides = np.where(shown < 0, np.array(None), np.take_along_axis(names, shown, axis=1))
        return columns | {"left": sides[:, 1], "right": sides[:, 2]}

    def caption(self, position: int, is_tie: bool = False) -> str:
        return "Tied" if is_tie and position in self.options else self.roles[position].capitalize()

    @property
    def imported_columns(self) -> tuple[str, ...]:
        # The slider stays empty, since another program's scale need not have its steps.
        return (*self.shown_columns, "slider", "closer", "farther", "confidence")
