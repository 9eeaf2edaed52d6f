"""Tasks in which an answer puts several pairs of items in order, in place of picking one.

Such an answer makes comparisons, each between two pairs. It is scored by the share of them that a map gets right.
"""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from embedding._query_sets import encode_rows
from tercet.tasks.base import Task


@dataclass(frozen=True, kw_only=True, eq=False)
class OrderTask(Task):
    # Which pairs are compared with each other, to finish the sentence "A comparison is between ...".
    comparison: str

    # Whether its values for a pair hold beyond the query, so that those of different queries can be averaged.
    measures_pairs: ClassVar[bool] = True

    @property
    def chance(self) -> float:
        return 0.5

    @property
    def scoring(self) -> str:
        return f"A comparison is between {self.comparison}. Each {self.noun} counts once, however many it makes."

    def rank_responses(self, rows: np.ndarray, confidence: np.ndarray) -> np.ndarray:
        return encode_rows(rows)

    @abstractmethod
    def judge_pairs(self, rows: np.ndarray, values: np.ndarray | None) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each pair that an answer judges: the answer's position, the two items, and how unlike they were found."""

    def tabulate(
        self, names: np.ndarray, shown: np.ndarray | None, values: np.ndarray | None = None
    ) -> dict[str, np.ndarray]:
        in_order = np.broadcast_to(np.arange(self.n_items), names.shape)
        shown = in_order if shown is None else np.where(shown < 0, in_order, shown)
        responses = self.record(shown, np.full(len(names), np.nan), values)
        return self.spell(np.take_along_axis(names, shown, axis=1), responses)


@dataclass(frozen=True, kw_only=True, eq=False)
class ValueTask(OrderTask):
    """An answer is its `n_values` numbers, and chooses no item."""

    @property
    def response_width(self) -> int:
        return self.n_values

    def record(self, shown: np.ndarray, confidence: np.ndarray, values: np.ndarray | None = None) -> np.ndarray:
        assert values is not None
        return values

    def caption(self, position: int, is_tie: bool = False) -> str:
        return ""
