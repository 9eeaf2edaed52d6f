"""What every task defines. `pick` has most of it for tasks in which the annotator picks one item."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from embedding import _query_sets
from embedding._types import Seed
from embedding.observations import Choices, Pattern, list_implied_triplets
from tercet.tasks.procedure import Procedure, Response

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
    """An answer is a row of items, whose order says what the annotator found, and perhaps a confidence."""

    name: str
    # What one answer is called.
    noun: str

    # Where a trial shows its items. The targets come first, and the options after them in random order.
    places: tuple[str, ...]
    n_targets: int
    # The meaning of an answer's items, in the order of `Answers.rows`. The targets come first here too.
    roles: tuple[str, ...]
    # The position among them of the item that the answer singles out.
    chosen: int
    # What an answer tells an estimator, in positions among `roles`.
    pattern: Pattern
    has_confidence: bool = False

    # In a table of answers: the headings of the items as they were shown, and that of the response.
    shown_columns: tuple[str, ...]
    response_column: str
    # For the codebook: the type and the meaning of each column that `tabulate` or the control writes.
    column_meanings: Mapping[str, tuple[str, str]]

    # What an annotator said, with {0}, {1} and so on for the items, and what they said with a tie.
    statement: str
    tie_statement: str = ""
    # What people pick, such as "the odd item".
    pick_name: str
    # How repeated answers to a query become one.
    combination: str
    # For the methods text, if answers are not fitted as they are.
    conversion: str = ""
    # The held-out accuracy of maps of public answers.
    usual_accuracy: str
    # What a random design keeps in balance.
    balance: str = "each item shown about equally often"

    # Without one, answers to the task can be read but not collected.
    procedure: Procedure | None = None

    def __reduce__(self) -> tuple[Callable[[str], "Task"], tuple[str]]:
        """Tasks are compared by identity, so one that is sent to another process must arrive as that process's own."""
        return _find_task, (self.name,)

    # Queries

    @cached_property
    def n_items(self) -> int:
        """In one trial."""
        return len(self.places)

    @cached_property
    def options(self) -> tuple[int, ...]:
        return tuple(range(self.n_targets, self.n_items))

    @property
    def has_target(self) -> bool:
        return self.n_targets > 0

    @property
    def can_adapt(self) -> bool:
        """Adaptive queries need an answer that is one choice among pairs."""
        return len(self.pattern) == 1

    @property
    def no_queries(self) -> np.ndarray:
        return np.empty((0, self.n_items), dtype=np.int64)

    def list_queries(self, rows: np.ndarray) -> np.ndarray:
        """Order each row's items so that all answers to one query have the same row."""
        return _query_sets.sort_options(rows, self.n_targets)

    def count_queries(self, n_items: int) -> int:
        """How many different ones there are."""
        return _query_sets.count_possible(n_items, self.n_items, self.n_targets)

    def count_balanced_queries(self, n_items: int, exclude: np.ndarray) -> int:
        """The most that `draw_balanced_queries` can give."""
        return self.count_queries(n_items) - len(np.unique(_query_sets.encode_rows(self.list_queries(exclude))))

    def draw_balanced_queries(self, n_items: int, n_queries: int, seed: Seed, exclude: np.ndarray) -> np.ndarray:
        rng = np.random.default_rng(seed)
        return _query_sets.draw_balanced_sets(n_items, n_queries, rng, self.list_queries(exclude), self.n_targets)

    def draw_any_queries(self, n_items: int, n_queries: int, seed: int, exclude: np.ndarray) -> np.ndarray:
        """Each query outside `exclude` is as likely as any other."""
        rng = np.random.default_rng([seed, 1])
        return _query_sets.draw_uniformly(n_items, n_queries, rng, exclude, self.n_targets)

    def describe_trial(self, items: Sequence[object]) -> dict[str, object]:
        """The API's form of a trial's items, which come in the order of `places`."""
        if self.has_target:
            return {"target": items[0], "options": list(items[1:])}
        return {"items": list(items)}

    # Answers

    @property
    @abstractmethod
    def alternatives(self) -> np.ndarray:
        """Every answer that a query can get, as an order of the items of the answer that it got, which comes first."""

    @property
    def chance(self) -> float:
        return 1 / len(self.alternatives)

    @abstractmethod
    def number_responses(self, rows: np.ndarray) -> np.ndarray:
        """Number the different answers to each query, from 0 and below the number of `alternatives`."""

    def rank_responses(self, rows: np.ndarray, confidence: np.ndarray) -> np.ndarray:
        """A number by which the answers to one query can be sorted."""
        return self.number_responses(rows)

    @abstractmethod
    def standardise(self, rows: np.ndarray, is_tie: np.ndarray) -> np.ndarray:
        """Order the items that an answer does not tell apart, so that equal answers have equal rows."""

    @abstractmethod
    def combine(
        self, queries: np.ndarray, rows: np.ndarray, confidence: np.ndarray, weights: np.ndarray, n_steps: int = 0
    ) -> Combined:
        """`queries` numbers the rows from 0, in order. With `n_steps`, confidences are multiples of its inverse."""

    def order_by_role(self, shown: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        """From the items as they were shown, and the position of the one that was picked, to rows."""
        places = np.arange(self.n_items)
        orders = np.array([np.insert(np.delete(places, place), self.chosen, place) for place in places])
        return np.take_along_axis(shown, orders[chosen], axis=1)

    # Responses, which the site stores as numbers beside the items as they were shown

    @property
    @abstractmethod
    def response_width(self) -> int:
        """How many numbers a response has."""

    @abstractmethod
    def read_response(self, numbers: Sequence[float]) -> Response: ...

    @abstractmethod
    def interpret(self, shown: np.ndarray, responses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From the items as they were shown, and the responses' numbers, to the rows and confidence of `Answers`."""

    @abstractmethod
    def record(self, shown: np.ndarray, confidence: np.ndarray) -> np.ndarray:
        """The responses' numbers for answers that were read from a file. The arguments are as in `Answers`."""

    # Scoring

    @property
    def implied(self) -> tuple[tuple[int, int, int], ...]:
        """The triplets that an answer implies, as positions among its items."""
        return list_implied_triplets(self.pattern)

    def to_triplets(self, rows: np.ndarray) -> np.ndarray:
        return Choices(rows, self.pattern).to_triplets().rows

    def repeat_for_triplets(self, column: np.ndarray) -> np.ndarray:
        return column.repeat(len(self.implied))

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

    # Tables and pictures

    @abstractmethod
    def tabulate(self, names: np.ndarray, shown: np.ndarray | None) -> dict[str, np.ndarray]:
        """The columns that say what these answers were. `shown` is as in `Answers`, with -1 in rows that do not say."""

    def caption(self, position: int, is_tie: bool = False) -> str:
        """For the picture of one of an answer's items."""
        has_own_role = position < self.n_targets or position == self.chosen
        return self.roles[position].capitalize() if has_own_role else ""

    @property
    def imported_columns(self) -> tuple[str, ...]:
        """The headings in answers.csv that say what an imported answer was."""
        return (*self.shown_columns, self.response_column)


def _find_task(name: str) -> Task:
    from tercet.tasks import TASKS

    return TASKS[name]
