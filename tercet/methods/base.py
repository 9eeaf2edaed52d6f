"""What every method defines."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np

import embedding
from tercet.answers import Answers
from tercet.catalogue import METHOD_PURPOSES
from tercet.judgements import Judgements
from tercet.methods.settings import MAX_DIMENSIONS, Setting
from tercet.progress import Progress
from tercet.tasks import Task

# By the names that an estimator in `embedding` has for them.
EstimatorParameters = dict[str, Any]
NOT_SETTABLE = {"n_items", "callback", "init", "warm_start"}
# The answers go through a model in parts, which bounds the memory that predicting takes.
ROWS_PER_PART = 200_000


@dataclass(frozen=True)
class Paper:
    citation: str
    reference: str


@dataclass(frozen=True, kw_only=True, eq=False)
class Method:
    name: str
    title: str
    # For the methods text, if readers may not know the title.
    full_name: str = ""
    # A class in `embedding`, by name, since importing it takes seconds.
    estimator: str
    # What a result's page says of it.
    explanation: str = ""
    paper: Paper | None = None
    # Those that its methods text cites for its parts.
    further_papers: tuple[Paper, ...] = ()
    # With their defaults on the site.
    settings: Mapping[Setting, Any]
    # Whether a closed study computes it by itself.
    is_standard: bool = False
    needs_confidence: bool = False
    drops_ties: bool = False
    reads_annotators: bool = False
    takes_features: bool = False
    # Whether it fits ratings and arrangements, which imply no triplets.
    fits_dissimilarities: bool = False

    # Methods of one family share a page of the site.
    family: ClassVar[str]
    # It selects the type of the result, in `tercet.analyses`.
    yields: ClassVar[str]
    is_slow: ClassVar[bool] = False
    max_items: ClassVar[int | None] = None
    max_dimensions: ClassVar[int] = MAX_DIMENSIONS
    # Whether the number of dimensions is only where the fit starts.
    drops_dimensions: ClassVar[bool] = False

    def find_obstacle(self, task: Task) -> str:
        if task.n_values and not self.fits_dissimilarities:
            return f"{self.title} fits choices, and {task.noun}s are numbers. The recommended map fits them."
        return ""

    def find_usable(self, answers: Answers) -> np.ndarray:
        if self.needs_confidence:
            return ~np.isnan(answers.confidence)
        return answers.is_decided if self.drops_ties or answers.task.n_values else np.ones(len(answers), dtype=bool)

    def select_usable(self, answers: Answers) -> Answers:
        return answers.select(self.find_usable(answers)).drop_unseen_items()

    def list_parameters(self) -> EstimatorParameters:
        """The estimator's, with their defaults."""
        return getattr(embedding, self.estimator)().get_params()

    def list_options(self) -> EstimatorParameters:
        """The parameters that a researcher can set."""
        return {name: default for name, default in self.list_parameters().items() if name not in NOT_SETTABLE}

    @property
    def purpose(self) -> str:
        return METHOD_PURPOSES[self.name]

    @property
    def map_title(self) -> str:
        return f"{self.title.removesuffix(' map')} map"

    @property
    def cited_name(self) -> str:
        return (self.full_name or self.title) + (f" ({self.paper.citation})" if self.paper else "")

    def cite_variant(self, options: EstimatorParameters) -> str:
        """For a method whose name depends on its options."""
        return self.cited_name

    def count_unknowns(self, n_items: int) -> float:
        """What the number of answers is set against, to judge whether they are ample."""
        return n_items

    def fit(self, answers: Answers, parameters: EstimatorParameters, progress: Progress) -> Any:
        model = getattr(embedding, self.estimator)(n_items=len(answers.items), callback=progress, **parameters)
        extra = {"features": answers.features.values} if answers.features and self.takes_features else {}
        if answers.task.n_values:
            return model.fit_dissimilarities(Judgements.of(answers).to_dissimilarities(), **extra)
        return model.fit_choices(answers.to_choices(), **extra)

    def fit_quietly(self, answers: Answers, parameters: EstimatorParameters, progress: Progress) -> Any:
        """A part of the answers may leave items unseen or apart, which is no fault of the whole."""
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            return self.fit(answers, parameters, progress)

    def quicken(self, parameters: EstimatorParameters) -> EstimatorParameters:
        """For one of many fits that are only scored."""
        return parameters

    def describe_prior(self, model: Any) -> EstimatorParameters:
        """What a fit with features learnt about their use."""
        return model.prior_

    def mark_hits(self, model: Any, answers: Answers) -> np.ndarray:
        if answers.task.n_values:
            judged = Judgements.of(answers)
            return judged.score(judged.measure_distances(model.embedding_))
        hits = np.empty(len(answers))
        for start in range(0, len(answers), ROWS_PER_PART):
            part, predict = slice(start, start + ROWS_PER_PART), model.predict_proba
            if self.reads_annotators and answers.annotators is not None:
                predict = partial(predict, annotators=answers.annotators[part])
            hits[part] = answers.task.mark_hits(answers.rows[part], predict)
        return hits
