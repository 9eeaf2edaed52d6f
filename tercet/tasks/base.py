"""What every task defines. `target` and `three_way` have the two forms that a query can take."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from embedding._query_sets import draw_uniformly
from embedding._types import Seed
from tercet.tasks.procedure import Procedure

# From rows of (target, closer, farther) to the probability that each holds.
Predict = Callable[[np.ndarray], np.ndarray]


class Combined(NamedTuple):
    """One answer for each query that has a result."""

    queries: np.ndarray
    rows: np.ndarray
    confidence: np.ndarray
    # Which of the single answers had a say.
    is_used: np.ndarray


@dataclass(frozen=True, kw_only=True, eq=False)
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
    # The heading of the response in a table of answers.
    response_column: str
    # How repeated answers to a query become one.
    combination: str
    # For the methods text, if answers are not fitted as they are.
    conversion: str = ""
    has_confidence: bool = False
    # Without one, answers to the task can be read but not collected.
    procedure: Procedure | None = None

    chance: ClassVar[float]
    has_target: ClassVar[bool]
    # Where a trial shows its three items, and which of these positions can be picked.
    places: ClassVar[tuple[str, str, str]]
    options: ClassVar[tuple[int, ...]]
    # The headings of the items as they were shown.
    shown_columns: ClassVar[tuple[str, str, str]]
    # The held-out accuracy of maps of public answers.
    usual_accuracy: ClassVar[str]
    # What a random design keeps in balance.
    balance: ClassVar[str]

    def __reduce__(self) -> tuple[Callable[[str], "Task"], tuple[str]]:
        """Tasks are compared by identity, so one that is sent to another process must arrive as that process's own."""
        return _find_task, (self.name,)

    def to_triplets(self, rows: np.ndarray) -> np.ndarray:
        """The triplets of one answer are adjacent."""
        return rows if self.implied == ((0, 1, 2),) else rows[:, self.implied].reshape(-1, 3)

    def repeat_for_triplets(self, column: np.ndarray) -> np.ndarray:
        return column if len(self.implied) == 1 else column.repeat(len(self.implied))

    def put_in_words(self, annotator: str, items: Sequence[str]) -> str:
        return f"{annotator} {self.statement.format(*items)}"

    def order_by_role(self, shown: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        """From the items as they were shown, and the position of the one that was picked, to rows."""
        orders = np.array([np.insert(np.delete(np.arange(3), place), self.chosen, place) for place in range(3)])
        return np.take_along_axis(shown, orders[chosen], axis=1)

    def mark_hits(self, rows: np.ndarray, predict: Predict) -> np.ndarray:
        """1 for an answer that was predicted and 0 for one that was not. Equally likely answers share the 1."""
        support = np.nan_to_num(self.measure_support(rows, predict), nan=0.5)
        is_best = support == support.max(axis=0)
        return is_best[0] / is_best.sum(axis=0)

    def draw_any_queries(self, n_items: int, n_queries: int, seed: int, exclude: np.ndarray) -> np.ndarray:
        """Each query outside `exclude` is as likely as any other."""
        return draw_uniformly(n_items, n_queries, np.random.default_rng([seed, 1]), exclude, self.list_queries)

    @abstractmethod
    def list_queries(self, rows: np.ndarray) -> np.ndarray:
        """Order each row's items so that all answers to one query have the same row."""

    @abstractmethod
    def standardise(self, rows: np.ndarray, is_tie: np.ndarray) -> np.ndarray:
        """Order the items that an answer does not tell apart, so that equal answers have equal rows."""

    @abstractmethod
    def encode_responses(self, rows: np.ndarray, confidence: np.ndarray) -> np.ndarray:
        """A number by which the answers to one query can be sorted."""

    @abstractmethod
    def combine(
        self, queries: np.ndarray, rows: np.ndarray, confidence: np.ndarray, weights: np.ndarray, n_steps: int = 0
    ) -> Combined:
        """`queries` numbers the rows from 0, in order. With `n_steps`, confidences are multiples of its inverse."""

    @abstractmethod
    def measure_support(self, rows: np.ndarray, predict: Predict) -> np.ndarray:
        """How well a map supports each answer, from 0 to 1, and below that each other answer to the same query."""

    @abstractmethod
    def count_queries(self, n_items: int) -> int:
        """How many different ones there are."""

    @abstractmethod
    def count_balanced_queries(self, n_items: int, exclude: np.ndarray) -> int:
        """The most that `draw_balanced_queries` can give."""

    @abstractmethod
    def draw_balanced_queries(self, n_items: int, n_queries: int, seed: Seed, exclude: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def describe_trial(self, items: Sequence[Any]) -> dict[str, Any]:
        """The API's form of the three items, which come in the order of `places`."""

    @abstractmethod
    def list_imported_columns(self) -> tuple[list[str], list[str]]:
        """The headings in answers.csv that say what an imported answer was: those at the front, and at the end."""


def _find_task(name: str) -> Task:
    from tercet.tasks import TASKS

    return TASKS[name]
