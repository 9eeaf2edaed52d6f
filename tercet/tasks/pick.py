"""Tasks in which the annotator picks one of the options."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import isnan, nan
from typing import NamedTuple

import numpy as np

from tercet.tasks.base import Combined, Task


class Pick(NamedTuple):
    # The position, among the items as shown, of the one that was picked. In a tie, the first option.
    chosen: int
    # From 0.5, a tie, to 1. A plain choice has none.
    confidence: float | None = None

    def to_numbers(self) -> tuple[float, float]:
        return self.chosen, nan if self.confidence is None else self.confidence


@dataclass(frozen=True, kw_only=True, eq=False)
class PickTask(Task):
    combination: str = "plurality"

    @cached_property
    def alternatives(self) -> np.ndarray:
        targets = range(self.n_targets)
        return np.array([[*targets, *np.roll(self.options, shift)] for shift in range(len(self.options))])

    def number_responses(self, rows: np.ndarray) -> np.ndarray:
        """The picked item's rank among the options."""
        return (rows[:, self.n_targets :] < rows[:, [self.chosen]]).sum(axis=1)

    def standardise(self, rows: np.ndarray, is_tie: np.ndarray) -> np.ndarray:
        others = [position for position in self.options if position != self.chosen]
        standard = rows.copy()
        standard[:, others] = np.sort(rows[:, others], axis=1)
        return standard

    def combine(
        self, queries: np.ndarray, rows: np.ndarray, confidence: np.ndarray, weights: np.ndarray, n_steps: int = 0
    ) -> Combined:
        """The plurality. A query whose two leading items tie has no result."""
        n_options, n_queries = len(self.options), queries[-1] + 1
        cells = n_options * queries + self.number_responses(rows)
        votes = np.bincount(cells, weights, n_options * n_queries).reshape(-1, n_options)
        is_leading = np.isclose(votes, votes.max(axis=1, keepdims=True), rtol=1e-9, atol=0)
        decided = np.flatnonzero(is_leading.sum(axis=1) == 1)
        asked = self.list_queries(rows[np.searchsorted(queries, decided)])
        winners = self.order_by_role(asked, self.n_targets + votes[decided].argmax(axis=1))
        return Combined(decided, winners, np.full(len(decided), np.nan), np.ones(len(rows), dtype=bool))

    @property
    def response_width(self) -> int:
        return len(Pick._fields)

    def read_response(self, numbers: Sequence[float]) -> Pick:
        chosen, confidence = numbers
        return Pick(int(chosen), None if isnan(confidence) else confidence)

    def interpret(self, shown: np.ndarray, responses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        chosen, confidence = responses.T
        return self.order_by_role(shown, chosen.astype(int)), confidence

    def record(self, shown: np.ndarray, confidence: np.ndarray) -> np.ndarray:
        if ((confidence < 0.5) | (confidence > 1)).any():
            raise ValueError("a confidence must be from 0.5 to 1")
        return np.column_stack([(shown == self.chosen).argmax(axis=1), confidence])

    def tabulate(self, names: np.ndarray, shown: np.ndarray | None) -> dict[str, np.ndarray]:
        if shown is None or (shown < 0).any():
            return dict(zip(self.roles, names.T, strict=True))
        as_shown = np.take_along_axis(names, shown, axis=1)
        return dict(zip(self.shown_columns, as_shown.T, strict=True)) | {self.response_column: names[:, self.chosen]}
