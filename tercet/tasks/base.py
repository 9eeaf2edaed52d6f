"""What every task defines. `pick` has most of it where the annotator picks one item, and `order` for the others."""

import random
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import ceil, comb
from typing import ClassVar

import numpy as np

from embedding import _query_sets
from embedding._types import Seed
from embedding.observations import Choices, Pattern, list_implied_triplets
from tercet.tasks.procedure import Procedure, Response

# From rows of (target, closer, farther) to the probability that each holds.
Predict = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True, kw_only=True, eq=False)
class Task(ABC):
    """An answer is a row of items, whose order says what the annotator found, and perhaps a confidence or values."""

    name: str
    # What one answer is called.
    noun: str
    # Of a task that comes in several sizes: its own, and the function that takes them as keywords.
    sizes: Mapping[str, int] = field(default_factory=dict)
    make: Callable[..., "Task"] | None = None
    # About how many triplets one answer says as much as.
    worth: float = 1

    # Where a trial shows its items. The targets come first, and the options after them in random order.
    places: tuple[str, ...]
    n_targets: int
    # The meaning of an answer's items, in the order of `Answers.rows`. The targets come first here too.
    roles: tuple[str, ...]
    # The position among them of the item that the answer singles out.
    chosen: int = -1
    # What an answer tells an estimator, as in `Choices`. The positions are among `roles`.
    pattern: Pattern = ()
    is_subset: bool = False
    has_confidence: bool = False
    # Without a pattern, an answer has this many numbers beside its items, and gives `Dissimilarities`.
    n_values: ClassVar[int] = 0
    # Whether those are on a scale for each annotator, and not for each screen.
    scales_by_person: ClassVar[bool] = False
    # Whether answers on the same items stay together in a split. Otherwise each screen is by itself.
    splits_by_items: ClassVar[bool] = True
    picks_one: ClassVar[bool] = False

    # In a table of answers: the headings of the items as they were shown, and that of the response.
    shown_columns: tuple[str, ...]
    response_column: str
    # For the codebook: the type and the meaning of each column that `tabulate` or the control writes.
    column_meanings: Mapping[str, tuple[str, str]]

    # What an annotator said, with {0}, {1} and so on for the items, and what they said with a tie.
    statement: str = ""
    tie_statement: str = ""
    # What people pick, such as "the odd item".
    pick_name: str
    # How repeated answers to a query become one, if they can.
    combination: str = ""
    # For the methods text: how most methods fit an answer that is no triplet, and how the recommended one does.
    conversion: str = ""
    likelihood: str = ""
    # The held-out accuracy of maps of public answers, if enough are known.
    usual_accuracy: str = ""
    # What a random design keeps in balance.
    balance: str = "each item shown about equally often"

    # Without one, answers to the task can be read but not collected.
    procedure: Procedure | None = None

    def __reduce__(self) -> tuple[Callable[..., "Task"], tuple[str, Mapping[str, int]]]:
        """Tasks are compared by identity, so one that is sent to another process must arrive as that process's own."""
        return _find_task, (self.name, self.sizes)

    def resize(self, sizes: Mapping[str, int | None]) -> "Task":
        """A size that is missing gets its default, and one that the task lacks is ignored."""
        if not self.make:
            return self
        return self.make(**{name: sizes[name] for name in self.sizes if sizes.get(name) is not None})

    def fit_to(self, n_items: int) -> "Task":
        """The task as a study of this many items has it."""
        return self

    # Queries

    @cached_property
    def n_items(self) -> int:
        """In one trial."""
        return len(self.places)

    @property
    def least_items(self) -> int:
        """That a study needs."""
        return max(3, self.n_items)

    @cached_property
    def options(self) -> tuple[int, ...]:
        return tuple(range(self.n_targets, self.n_items))

    @property
    def has_target(self) -> bool:
        return self.n_targets > 0

    @property
    def can_adapt(self) -> bool:
        """Adaptive queries need an answer that is one choice among pairs."""
        return self.picks_one and len(self.pattern) == 1

    @property
    def no_queries(self) -> np.ndarray:
        return np.empty((0, self.n_items), dtype=np.int64)

    def list_queries(self, rows: np.ndarray) -> np.ndarray:
        """Order each row's items so that all answers to one query have the same row."""
        return _query_sets.sort_options(rows, self.n_targets)

    def count_queries(self, n_items: int) -> int:
        """How many different ones there are."""
        return _query_sets.count_possible(n_items, self.n_items, self.n_targets)

    def count_usual_queries(self, n_items: int, triplets_per_item: int) -> int:
        """As many as say what this many triplets would."""
        return ceil(triplets_per_item * n_items / self.worth)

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

    # Trials

    @property
    def calibration_task(self) -> "Task":
        """A calibration query is stored as an answer to this task."""
        return self

    @property
    def guess_rate(self) -> float:
        """How often a guess is right in calibration."""
        return self.chance

    def lay_out(self, kind: str, turn: int, items: Sequence[int]) -> tuple[Sequence[int], int | None]:
        """Put a query's options in random places. For a check, also return what the control is to take as correct.

        `turn` is a calibration query's position in the study's list.
        """
        order = [*range(self.n_targets), *random.sample(self.options, len(self.options))]
        correct = None
        if kind == "calibration":
            correct = order.index(self.chosen)
        elif kind == "attention":
            correct = random.choice(self.options)
        return [items[position] for position in order], correct

    def name_correct(self, correct: int) -> str:
        """An attention check's instruction."""
        return self.places[correct]

    def spell_correct(self, kind: str, correct: int) -> str:
        """For answers.csv."""
        return self.name_correct(correct)

    def describe_trial(self, items: Sequence[object]) -> dict[str, object]:
        """The API's form of a trial's items, which come in the order of `places`."""
        if self.has_target:
            return {"target": items[0], "options": list(items[1:])}
        return {"items": list(items)}

    # Answers

    @property
    @abstractmethod
    def chance(self) -> float:
        """The accuracy of guessing."""

    @abstractmethod
    def rank_responses(self, rows: np.ndarray, confidence: np.ndarray) -> np.ndarray:
        """A number by which the answers to one query can be sorted."""

    @abstractmethod
    def standardise(self, rows: np.ndarray, is_tie: np.ndarray) -> np.ndarray:
        """Order the items that an answer does not tell apart, so that equal answers have equal rows."""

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

    def read_values(self, shown: np.ndarray, responses: np.ndarray) -> np.ndarray | None:
        """As `interpret`, for the values of `Answers`."""
        return None

    @abstractmethod
    def record(self, shown: np.ndarray, confidence: np.ndarray, values: np.ndarray | None = None) -> np.ndarray:
        """The responses' numbers for answers that were read from a file. The arguments are as in `Answers`."""

    # Scoring

    @property
    def implied(self) -> tuple[tuple[int, int, int], ...]:
        """The triplets that an answer implies, as positions among its items."""
        return list_implied_triplets(self.pattern)

    @property
    def effort(self) -> int:
        """About how many triplets take as long to fit as one answer."""
        return len(self.implied) or comb(self.n_items, 2)

    def to_triplets(self, rows: np.ndarray) -> np.ndarray:
        return Choices(rows, self.pattern).to_triplets().rows

    def repeat_for_triplets(self, column: np.ndarray) -> np.ndarray:
        return column.repeat(len(self.implied))

    def mark_hits(self, rows: np.ndarray, predict: Predict) -> np.ndarray:
        """For a task with a pattern, how much of each answer was predicted, from 0 to 1."""
        raise NotImplementedError

    @property
    def scoring(self) -> str:
        """What accuracy is the share of, unless it is of the answers themselves."""
        return ""

    # Tables and pictures

    @property
    def response_columns(self) -> tuple[str, ...]:
        return (self.response_column,)

    @property
    def answer_columns(self) -> tuple[str, ...]:
        """The headings in answers.csv that say what a collected answer was."""
        return (*self.shown_columns, *self.response_columns)

    @abstractmethod
    def spell(self, names: np.ndarray, responses: np.ndarray) -> dict[str, np.ndarray]:
        """Those columns, from the items as they were shown and the responses' numbers."""

    def count_lines(self, responses: np.ndarray) -> np.ndarray | None:
        """How many lines each answer takes in those columns, if it is not one."""
        return None

    def state(self, is_tie: bool, values: np.ndarray | None) -> str:
        return self.tie_statement if is_tie else self.statement

    @abstractmethod
    def tabulate(
        self, names: np.ndarray, shown: np.ndarray | None, values: np.ndarray | None = None
    ) -> dict[str, np.ndarray]:
        """The columns that say what these answers were. `shown` is as in `Answers`, with -1 in rows that do not say."""

    def caption(self, position: int, is_tie: bool = False) -> str:
        """For the picture of one of an answer's items."""
        has_own_role = position < self.n_targets or position == self.chosen
        return self.roles[position].capitalize() if has_own_role else ""

    @property
    def imported_columns(self) -> tuple[str, ...]:
        """The headings in answers.csv that say what an imported answer was."""
        return self.answer_columns


def _find_task(name: str, sizes: Mapping[str, int]) -> Task:
    from tercet.tasks import TASKS

    return TASKS[name].resize(sizes)
