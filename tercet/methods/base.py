"""What every method defines."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

import embedding
from tercet.answers import Answers
from tercet.catalogue import METHOD_PURPOSES
from tercet.files.result_tables import ResultTable
from tercet.methods.settings import MAX_DIMENSIONS, Setting
from tercet.progress import Report
from tercet.tasks import Task

if TYPE_CHECKING:
    from tercet.figures.marks import Marks
    from tercet.figures.plots import Plot

Arrays = dict[str, np.ndarray]
# The answers go through a model in parts, which bounds the memory that predicting takes.
ROWS_PER_PART = 200_000


@dataclass(frozen=True)
class Paper:
    citation: str
    reference: str


@dataclass(frozen=True)
class Fit:
    # Those that the method could use, in the order given.
    answers: Answers
    model: Any
    arrays: Arrays
    # What the rows of the arrays stand for: the items of `answers`, and then any that their features placed.
    items: np.ndarray


@dataclass(frozen=True)
class FitDescription:
    """What the methods text knows of a fit, which may be a stored one."""

    # Such as "2,000 single answers".
    answers: str
    has_confidence: bool
    parameters: Mapping[str, Any]
    seed: int
    summary: Mapping[str, Any]


@dataclass(frozen=True, kw_only=True, eq=False)
class Method(ABC):
    name: str
    title: str
    # For the methods text, if readers may not know the title.
    full_name: str = ""
    # A class in `embedding`, by name, since importing it takes seconds.
    estimator: str
    # What a result's page says of it.
    explanation: str = ""
    paper: Paper | None = None
    # With their defaults on the site.
    settings: Mapping[Setting, Any]
    # Whether "Run all analyses" includes it.
    is_standard: bool = False
    needs_confidence: bool = False
    drops_ties: bool = False
    reads_annotators: bool = False
    takes_features: bool = False

    # Methods of one family yield the same arrays, and share a page of the site.
    family: ClassVar[str]
    # The name of the main table and of the figure.
    stem: ClassVar[str]
    is_slow: ClassVar[bool] = False
    max_items: ClassVar[int | None] = None
    max_dimensions: ClassVar[int] = MAX_DIMENSIONS
    # Whether the number of dimensions is only where the fit starts.
    drops_dimensions: ClassVar[bool] = False

    def find_usable(self, answers: Answers) -> np.ndarray:
        if self.needs_confidence:
            return ~np.isnan(answers.confidence)
        return answers.is_decided if self.drops_ties else np.ones(len(answers), dtype=bool)

    def list_parameters(self) -> dict[str, Any]:
        """The estimator's, with their defaults."""
        return getattr(embedding, self.estimator)().get_params()

    @property
    def purpose(self) -> str:
        return METHOD_PURPOSES[self.name]

    @property
    def cited_name(self) -> str:
        return (self.full_name or self.title) + (f" ({self.paper.citation})" if self.paper else "")

    @property
    def defaults(self) -> dict[str, Any]:
        return {setting.name: default for setting, default in self.settings.items()}

    def translate_settings(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """From a run's settings to the estimator's parameters."""
        return {setting.parameter: values[setting.name] for setting in self.settings if setting.parameter}

    def count_unknowns(self, n_items: int) -> float:
        """What the number of answers is set against, to judge whether they are ample."""
        return n_items

    def fit(self, answers: Answers, parameters: Mapping[str, Any], report: Report) -> Any:
        model = getattr(embedding, self.estimator)(n_items=len(answers.items), callback=report, **parameters)
        if answers.features and self.takes_features:
            return model.fit_choices(answers.to_choices(), features=answers.features.values)
        return model.fit_choices(answers.to_choices())

    def fit_quietly(self, answers: Answers, parameters: Mapping[str, Any], report: Report) -> Any:
        """A part of the answers may leave items unseen or apart, which is no fault of the whole."""
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            return self.fit(answers, parameters, report)

    def mark_hits(self, model: Any, answers: Answers) -> np.ndarray:
        hits = np.empty(len(answers))
        for start in range(0, len(answers), ROWS_PER_PART):
            part, predict = slice(start, start + ROWS_PER_PART), model.predict_proba
            if self.reads_annotators and answers.annotators is not None:
                predict = partial(predict, annotators=answers.annotators[part])
            hits[part] = answers.task.mark_hits(answers.rows[part], predict)
        return hits

    @abstractmethod
    def extract_arrays(self, model: Any, answers: Answers) -> Arrays:
        """What the site keeps of a fit. The main table and the figure need nothing else."""

    @abstractmethod
    def summarise(self, fit: Fit) -> dict[str, Any]:
        """The method's own entries in the report."""

    @abstractmethod
    def tabulate(self, names: Sequence[str], arrays: Arrays) -> ResultTable:
        """The main table."""

    def list_further_tables(self, fit: Fit) -> dict[str, ResultTable]:
        return {}

    @abstractmethod
    def plot(self, marks: "Marks", arrays: Arrays) -> "Plot": ...

    def describe_conversion(self, task: Task) -> str:
        """For the methods text: how it fits an answer that is not a triplet."""
        return task.conversion

    @abstractmethod
    def describe(self, fit: FitDescription) -> str:
        """The sentence for the methods text, without its full stop."""
