"""Tasks in which the annotator picks one of the options."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import isnan, nan
from typing import ClassVar, NamedTuple

import numpy as np

from tercet.tasks.base import Predict, Task


class Combined(NamedTuple):
    """One answer for each query that has a result."""

    queries: np.ndarray
    rows: np.ndarray
    confidence: np.ndarray
    # Which of the single answers had a say.
    is_used: np.ndarray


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

    picks_one: ClassVar[bool] = True

    @property
    def chance(self) -> float:
        return 1 / len(self.alternatives)

    @cached_property
    def alternatives(self) -> np.ndarray:
        """Every answer that a query can get, as an order of the items of the answer that it got, which comes first."""
        targets = range(self.n_targets)
        return np.array([[*targets, *np.roll(self.options, shift)] for shift in range(len(self.options))])

    def number_responses(self, rows: np.ndarray) -> np.ndarray:
        """The picked item's rank among the options."""
        return (rows[:, self.n_targets :] < rows[:, [self.chosen]]).sum(axis=1)

    def rank_responses(self, rows: np.ndarray, confidence: np.ndarray) -> np.ndarray:
        return self.number_responses(rows)

    def order_by_role(self, shown: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        """From the items as they were shown, and the position of the one that was picked, to rows."""
        places = np.arange(self.n_items)
        orders = np.array([np.insert(np.delete(places, place), self.chosen, place) for place in places])
        return np.take_along_axis(shown, orders[chosen], axis=1)

    def measure_support(self, rows: np.ndarray, predict: Predict) -> np.ndarray:
        """How well a map supports each answer, and below that each of its other `alternatives`.

        An answer is as well supported as the least likely of its triplets. In a single map, only one has them all hold.
        """
        support = []
        for order in self.alternatives:
            of_triplets = [predict(rows[:, order[list(triplet)]]) for triplet in self.implied]
            support.append(np.min(of_triplets, axis=0))
        return np.array(support)

    def mark_hits(self, rows: np.ndarray, predict: Predict) -> np.ndarray:
        """1 for an answer that was predicted and 0 for one that was not. Equally likely answers share the 1."""
        support = np.nan_to_num(self.measure_support(rows, predict), nan=0.5)
        is_best = support == support.max(axis=0)
        return is_best[0] / is_best.sum(axis=0)

    def standardise(self, rows: np.ndarray, is_tie: np.ndarray) -> np.ndarray:
        others = [position for position in self.options if position != self.chosen]
        standard = rows.copy()
        standard[:, others] = np.sort(rows[:, others], axis=1)
        return standard

    def combine(
        self, queries: np.ndarray, rows: np.ndarray, confidence: np.ndarray, weights: np.ndarray, n_steps: int = 0
    ) -> Combined:
        """The plurality. A query whose two leading items tie has no result.

        `queries` numbers the rows from 0, in order. With `n_steps`, confidences are multiples of its inverse.
        """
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

    def record(self, shown: np.ndarray, confidence: np.ndarray, values: np.ndarray | None = None) -> np.ndarray:
        if ((confidence < 0.5) | (confidence > 1)).any():
            raise ValueError("a confidence must be from 0.5 to 1")
        return np.column_stack([(shown == self.chosen).argmax(axis=1), confidence])

    def spell(self, names: np.ndarray, responses: np.ndarray) -> dict[str, np.ndarray]:
        assert self.procedure
        numbers = list(map(tuple, np.nan_to_num(responses, nan=-1).tolist()))
        distinct = {key: self.read_response([key[0], nan if key[1] < 0 else key[1]]) for key in set(numbers)}
        cells = map(self.procedure.control.write, map(distinct.get, numbers), names.tolist())
        return dict(zip(self.answer_columns, [*names.T, np.fromiter(cells, object, len(names))], strict=True))

    def tabulate(
        self, names: np.ndarray, shown: np.ndarray | None, values: np.ndarray | None = None
    ) -> dict[str, np.ndarray]:
        if shown is None or (shown < 0).any():
            return dict(zip(self.roles, names.T, strict=True))
        as_shown = np.take_along_axis(names, shown, axis=1)
        return dict(zip(self.shown_columns, as_shown.T, strict=True)) | {self.response_column: names[:, self.chosen]}
