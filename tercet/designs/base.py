from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tercet.tasks import Task
from tercet.wording import count


@dataclass(frozen=True)
class Pool:
    """What a design chooses from. A query is a row of item numbers, as `Task.list_queries` orders them."""

    task: Task
    n_items: int
    # Queries that the study asks already, such as its calibration. Nobody may get one twice.
    reserved: np.ndarray
    # So many more are kept free, for the shared queries that are drawn last.
    n_kept_free: int
    # The researcher's own list, which may be long, so that it is read only on demand.
    count_list: Callable[[], int]
    read_list: Callable[[], np.ndarray]

    @property
    def n_spare(self) -> int:
        """The different queries that are left for the design."""
        return self.task.count_queries(self.n_items) - len(self.reserved) - self.n_kept_free


@dataclass(frozen=True)
class Asked:
    """What a study did, for its methods text."""

    task: Task
    # In each condition.
    n_queries: int
    has_conditions: bool
    # The usable answers, and those of them whose queries were chosen during the study.
    n_answers: int
    n_adaptive: int
    # How they were chosen, in the order of use. Each follows "chosen".
    rules: list[str]
    # The network whose features guided that choice, if any did, and whether they still do.
    feature_model: str
    uses_features: bool


class Design(ABC):
    # As the API takes it and a study stores it.
    name: str
    title: str
    # For the plan of a draft. `{balance}` stands for the task's.
    summary: str
    # For the methods text, after "The design had 480 distinct queries,".
    source: str
    # What the sampler column of answers.csv says of its queries.
    sampler: str
    # What a sentence calls it, and the button that chooses it if it is not a usual one.
    noun: str
    button: str = ""

    # Whether the researcher says how many queries there are.
    takes_number: bool = False
    # The number if they do not. Mojsilovic and Ukkonen (2019) asked 1,600 queries about 40 items.
    queries_per_item: int = 40
    # If it is set, the researcher cannot choose it, and `answers_rule` says so.
    answers_per_query: int | None = None
    answers_rule: str = ""
    # A warning for a study that would close before every query has an answer.
    needs_every_answer: str = ""
    # Whether it asks the researcher's own list.
    uses_list: bool = False
    # Whether the answers choose later queries. Such a study can also be made longer after its launch.
    adapts: bool = False
    # Its stored queries are marked with these in turn.
    marks: tuple[str, ...] = ("",)

    @abstractmethod
    def count_queries(self, pool: Pool, n_wanted: int) -> int:
        """How many it would ask in each condition."""

    @abstractmethod
    def draw_queries(self, pool: Pool, n_queries: int, seed: int) -> np.ndarray:
        """In the order in which they are given out."""

    def count_shared_queries(self, n_trials: int) -> int:
        """How many it brings to a study that has none, for sessions of this many ordinary trials."""
        return 0

    def find_obstacle(self, task: Task) -> str:
        """Say why this task cannot have the design, if it cannot."""
        return ""

    def recommend(self, task: Task, n_items: int, noun: str) -> str:
        """Say what it is good for, to someone who has another design. `noun` is what an item is called."""
        return ""

    def summarise(self, task: Task) -> str:
        return self.summary.format(balance=task.balance)

    def describe(self, asked: Asked) -> str:
        """Its sentence in the methods text."""
        queries = count(asked.n_queries, "distinct query", "distinct queries")
        source = self.source.format(balance=asked.task.balance)
        if asked.has_conditions:
            source += ", the same in every condition"
        return f"The design had {queries}, {source}."
