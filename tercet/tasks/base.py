"""What every task defines, and the two forms that a query can have."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

# From rows of (target, closer, farther) to the probability that each holds.
Predict = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True, kw_only=True)
class Task(ABC):
    name: str
    # What one answer is called.
    noun: str
    # The meaning of an answer's three items, in the order of `Answers.rows`.
    roles: tuple[str, str, str]
    # The position among them of the item that the annotator picked.
    chosen: int
    # The triplets that an answer implies, as positions among its items.
    implied: tuple[tuple[int, int, int], ...]
    # What an annotator said, with {0}, {1} and {2} for the items.
    statement: str
    # For the methods text, if answers are not fitted as they are.
    conversion: str = ""
    has_confidence: bool = False

    chance: ClassVar[float]
    has_target: ClassVar[bool]

    def to_triplets(self, rows: np.ndarray) -> np.ndarray:
        """The triplets of one answer are adjacent."""
        return rows if self.implied == ((0, 1, 2),) else rows[:, self.implied].reshape(-1, 3)

    def repeat_for_triplets(self, column: np.ndarray) -> np.ndarray:
        return column if len(self.implied) == 1 else column.repeat(len(self.implied))

    def put_in_words(self, annotator: str, items: Sequence[str]) -> str:
        return f"{annotator} {self.statement.format(*items)}"

    @abstractmethod
    def list_queries(self, rows: np.ndarray) -> np.ndarray:
        """Order each row's items so that all answers to one query have the same row."""

    @abstractmethod
    def standardise(self, rows: np.ndarray, is_tie: np.ndarray) -> np.ndarray:
        """Order the items that an answer does not tell apart, so that equal answers have equal rows."""

    @abstractmethod
    def mark_hits(self, rows: np.ndarray, predict: Predict) -> np.ndarray:
        """1 for an answer that was predicted and 0 for one that was not. Equally likely answers share the 1."""


class TargetTask(Task):
    """A target and two options."""

    chance = 1 / 2
    has_target = True

    def list_queries(self, rows: np.ndarray) -> np.ndarray:
        return np.column_stack([rows[:, 0], rows[:, 1:].min(axis=1), rows[:, 1:].max(axis=1)])

    def standardise(self, rows: np.ndarray, is_tie: np.ndarray) -> np.ndarray:
        return np.where(is_tie[:, None], self.list_queries(rows), rows) if is_tie.any() else rows

    def mark_hits(self, rows: np.ndarray, predict: Predict) -> np.ndarray:
        return mark_hits(predict(rows))


class ThreeWayTask(Task):
    """Three items of equal standing, of which the annotator picks one."""

    chance = 1 / 3
    has_target = False

    def list_queries(self, rows: np.ndarray) -> np.ndarray:
        return np.sort(rows, axis=1)

    def standardise(self, rows: np.ndarray, is_tie: np.ndarray) -> np.ndarray:
        others = np.sort(np.delete(rows, self.chosen, axis=1), axis=1)
        return np.insert(others, self.chosen, rows[:, self.chosen], axis=1)

    def mark_hits(self, rows: np.ndarray, predict: Predict) -> np.ndarray:
        # An answer is as well supported as the less likely of its triplets. In a single map, only one has both hold.
        answers = (np.roll(rows, shift, axis=1) for shift in range(3))
        support = np.array([np.min([predict(answer[:, order]) for order in self.implied], 0) for answer in answers])
        is_best = support == support.max(axis=0)
        return is_best[0] / is_best.sum(axis=0)


def mark_hits(probabilities: np.ndarray) -> np.ndarray:
    """1 for a triplet that was predicted, 0 for one that was not, and a half where the model could not decide."""
    return (np.sign(np.nan_to_num(probabilities, nan=0.5) - 0.5) + 1) / 2
