"""What the fits of all methods share: fit every answer, and test a second fit on queries that it has not seen."""

import warnings
from abc import abstractmethod
from dataclasses import dataclass
from math import ceil
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self, TypeVar

import msgspec
import numpy as np

from tercet.analyses.base import Analysis, AnalysisResult, Array, Parameters
from tercet.answers import Answers
from tercet.errors import Refusal
from tercet.judgements import Judgements
from tercet.methods import METHODS, SETTINGS, Method
from tercet.methods.base import EstimatorParameters
from tercet.methods.settings import AUTO, DIMENSIONS
from tercet.progress import Progress, divide_progress
from tercet.statistics.accuracy import Accuracy
from tercet.statistics.ceiling import CeilingScore
from tercet.statistics.held_out import HeldOut, score_held_out
from tercet.statistics.sizes import SizeChoice, choose_n_maps, read_dimensions
from tercet.wording import count

if TYPE_CHECKING:
    from embedding import BayesianMap

USUAL_DIMENSIONS = 2


class FitParameters(Parameters, frozen=True, kw_only=True, omit_defaults=True):
    """None leaves the choice to the method. The first four are the settings that a study's run can have."""

    dimensions: int | Literal["auto"] | None = None
    maps: int | Literal["auto"] | None = None
    answers: Literal["medians", "single"] | None = None
    estimator: Literal["robust", "tree"] | None = None
    regions: bool | None = None
    # Further parameters of the method's estimator.
    options: EstimatorParameters = {}

    def translate(self, method: Method, seed: int) -> EstimatorParameters:
        """All the parameters of the method's estimator, under its own names."""
        complete = method.list_options() | self.options
        for setting in SETTINGS.values():
            if setting.parameter and getattr(self, setting.name) is not None:
                complete[setting.parameter] = getattr(self, setting.name)
        if "random_state" in complete:
            complete["random_state"] = seed
        return complete


class Fit(AnalysisResult, frozen=True, kw_only=True, omit_defaults=True):
    """What every fit reports. A subclass adds what its family of methods estimates."""

    method: str
    task: str
    task_sizes: dict[str, int] = {}
    seed: int
    # With a value for each that the method has, a number in place of "auto", and only the options that were changed.
    parameters: FitParameters
    # What the rows of the other arrays stand for: the items with usable answers, and then any that features placed.
    items: Array

    # Of the answers that the method could use. A row may combine several answers, and its weight count judgements.
    n_items: int
    n_triplets: int
    n_answers: int
    n_judgements: int
    n_unseen_items: int
    has_confidence: bool
    is_combined: bool
    # Accuracy is then measured on the random queries.
    has_adaptive_queries: bool
    has_annotators: bool = True
    n_conditions: int = 1

    held_out: Accuracy | None
    # For ratings and arrangements: the rank correlation of the held-out values with the map's distances.
    held_out_correlation: float | None = None
    # Where queries were repeated.
    ceiling: CeilingScore | None = None
    # For the size that was "auto".
    evidence: SizeChoice | None
    # t-STE gives up its heavy tails for a line that fits nearly every answer.
    kernel: Literal["gaussian"] | None = None
    warnings: list[str] = []

    @property
    def n_axes(self) -> int:
        """How many dimensions were fitted, which is none for distances without a map."""
        return int(self.parameters.dimensions or 0)


class MapsFit(Fit, frozen=True, kw_only=True):
    # Of shape (n_maps, n_items, n_axes).
    maps: Array
    # Of items that were never compared with each other.
    n_groups: int


F = TypeVar("F", bound=Fit)


class Estimate(NamedTuple):
    """A fitted estimator, and what it was fitted to."""

    model: Any
    parameters: EstimatorParameters
    # The answers as they were given, then in the standard order, and then only those that the method could use.
    given: Answers
    ordered: Answers
    usable: Answers


@dataclass(frozen=True, kw_only=True, eq=False)
class FitAnalysis(Analysis[FitParameters, F]):
    method: Method

    @classmethod
    def of_method(cls, method: Method, result_type: type[F]) -> Self:
        return cls(
            name=method.name,
            title=method.title,
            method=method,
            defaults=FitParameters(**{setting.name: default for setting, default in method.settings.items()}),
            result_type=result_type,
            is_standard=method.is_standard,
            is_slow=method.is_slow,
            takes_features=method.takes_features,
            reads_shared_queries=True,
        )

    def reads_single_answers(self, parameters: FitParameters) -> bool:
        return all(getattr(parameters, name) != setting.reads_medians for name, setting in SETTINGS.items())

    def check_study(self, answers: Answers, parameters: FitParameters, *, expects_all_items: bool) -> None:
        n_axes = parameters.dimensions if isinstance(parameters.dimensions, int) else 1
        check_enough_answers(self.method, answers, n_axes, expects_all_items=expects_all_items)

    def run(self, answers: Answers, parameters: FitParameters, seed: int, progress: Progress) -> F:
        return self.fit(answers, parameters, seed, progress)[0]

    def fit(self, answers: Answers, parameters: FitParameters, seed: int, progress: Progress) -> tuple[F, Estimate]:
        """Return the result, and the fitted estimator that gave it."""
        check_needs(self.method, answers)
        try:
            return self._fit(answers, parameters, seed, progress)
        except Refusal:
            raise
        except ValueError as error:
            raise Refusal(f"{self.title} cannot be fitted: {error}.") from error

    def _fit(self, given: Answers, parameters: FitParameters, seed: int, progress: Progress) -> tuple[F, Estimate]:
        method, answers = self.method, given.standardise()
        cost_of_choosing = 8 if AUTO in (parameters.dimensions, parameters.maps) else 0
        costs = [cost_of_choosing, 2, self._cost_conclusion(given, parameters)]
        choosing, fitting, concluding = divide_progress(progress, costs)

        parameters, evidence = _choose_size(method, answers, parameters, seed, choosing)
        usable = method.select_usable(answers)
        with warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught:
            model, complete, held_out = self._fit_and_test(
                usable, answers, parameters.translate(method, seed), seed, fitting
            )

        estimate = Estimate(model, complete, given, answers, usable)
        fit = msgspec.structs.replace(
            describe_fit(method, estimate, parameters, seed, held_out),
            evidence=evidence,
            warnings=[str(warning.message) for warning in caught if warning.category is UserWarning],
        )
        return self._conclude(fit, estimate, concluding), estimate

    def _fit_and_test(
        self, usable: Answers, answers: Answers, parameters: EstimatorParameters, seed: int, progress: Progress
    ) -> tuple[Any, EstimatorParameters, HeldOut]:
        model, complete, testing = self._fit_model(usable, parameters, progress)
        return model, complete, score_held_out(self.method, answers, complete, seed, testing)

    def _fit_model(
        self, usable: Answers, parameters: EstimatorParameters, progress: Progress
    ) -> tuple[Any, EstimatorParameters, Progress]:
        """Return the estimator, the parameters that it was fitted with, and the progress that is left for its test."""
        fitting, testing = divide_progress(progress, [1, 1])
        return self.method.fit(usable, parameters, fitting), parameters, testing

    def _cost_conclusion(self, answers: Answers, parameters: FitParameters) -> float:
        """In units of one fit."""
        return 0

    @abstractmethod
    def _conclude(self, fit: Fit, estimate: Estimate, progress: Progress) -> F:
        """Add what the method's family estimates."""


def describe_fit(method: Method, estimate: Estimate, parameters: FitParameters, seed: int, held_out: HeldOut) -> Fit:
    given, usable = estimate.given, estimate.usable
    # Weights count judgements only if none of all that were given is a fraction.
    counts_judgements = given.total_judgements != given.total_answers
    return Fit(
        method=method.name,
        task=given.task.name,
        task_sizes=dict(given.task.sizes),
        seed=seed,
        parameters=_settle(method, parameters, estimate.parameters),
        items=Array(usable.items),
        n_items=len(usable.items),
        n_triplets=len(usable),
        n_answers=usable.total_answers,
        n_judgements=usable.total_judgements if counts_judgements else usable.total_answers,
        n_unseen_items=len(given.items) - len(usable.items),
        has_confidence=usable.has_confidence,
        is_combined=given.n_answers is not None,
        has_adaptive_queries=given.is_random is not None,
        has_annotators=given.annotators is not None,
        n_conditions=max(1, len(given.condition_names)),
        held_out=held_out.score,
        held_out_correlation=held_out.correlation,
        ceiling=held_out.ceiling,
        evidence=None,
        kernel="gaussian" if getattr(estimate.model, "is_gaussian_", False) else None,
    )


def sample_maps(answers: Answers, n_axes: int | None, seed: int, progress: Progress) -> "BayesianMap":
    """The fit of the recommended method, which gives the other methods their dimensions and regions."""
    method = METHODS[AUTO]
    return method.fit_quietly(answers, FitParameters(dimensions=n_axes).translate(method, seed), progress)


def count_groups(estimate: Estimate) -> int:
    return int(estimate.model.groups_.max()) + 1


def check_needs(method: Method, answers: Answers) -> None:
    source = answers.source.name if answers.source else "the study"
    if obstacle := method.find_obstacle(answers.task):
        raise Refusal(obstacle)
    if answers.task.n_values and len(np.unique(Judgements.of(answers).values)) < 2:
        raise Refusal(f"The {answers.task.noun}s in {source} give every pair the same value, so there is no map.")
    if not answers.is_decided.any():
        raise Refusal(f"Every row of {source} is a tie, at confidence 0.5.")
    if method.needs_confidence and not answers.has_confidence:
        others = [other.name for other in METHODS.values() if not other.needs_confidence]
        raise Refusal(
            f"{method.title} needs to know how sure each answer was, and {source} gives no confidence. "
            f"Use --method {', '.join(others[:-1])} or {others[-1]}."
        )
    if method.max_items and len(answers.drop_unseen_items().items) > method.max_items:
        raise Refusal(f"{method.title} takes at most {method.max_items:,} items. Fit a map instead.")


def check_enough_answers(method: Method, answers: Answers, n_axes: int, *, expects_all_items: bool) -> None:
    """Items in no usable answer get no position, unless their features give them one."""
    usable = method.select_usable(answers)
    to_place = answers.items if expects_all_items or not len(usable) else usable.items
    n_decided, task = int(usable.is_decided.sum()), answers.task
    needed = ceil(max(3, len(to_place)) / task.worth)
    if n_decided < needed:
        which = " that favour one option, one for each item" if task.picks_one else ""
        raise Refusal(
            f"There are too few answers for a map. It needs at least {count(needed, task.noun)}{which}, and there "
            f"{'is' if n_decided == 1 else 'are'} {n_decided:,} so far."
        )
    if n_axes > len(usable.items) and not method.drops_dimensions:
        raise Refusal(f"Only {len(usable.items)} items have answers, too few for this number of dimensions.")


def _choose_size(
    method: Method, answers: Answers, parameters: FitParameters, seed: int, progress: Progress
) -> tuple[FitParameters, SizeChoice | None]:
    """Replace "auto" by the number that the answers support, or by the usual one if they cannot tell."""
    if parameters.dimensions == AUTO:
        choice = read_dimensions(sample_maps(answers, None, seed, progress), answers)
        n_axes = choice.best if choice.is_conclusive else USUAL_DIMENSIONS
        return msgspec.structs.replace(parameters, dimensions=n_axes), choice
    if parameters.maps == AUTO:
        choice = choose_n_maps(answers, int(parameters.dimensions or method.settings[DIMENSIONS]), seed, progress)
        return msgspec.structs.replace(parameters, maps=choice.best if choice.is_conclusive else 1), choice
    return parameters, None


def _settle(method: Method, asked: FitParameters, used: EstimatorParameters) -> FitParameters:
    settings = {setting.name: used[setting.parameter] for setting in method.settings if setting.parameter}
    described = {setting.parameter for setting in method.settings}
    defaults = method.list_options()
    changed = {
        name: value
        for name, value in sorted(asked.options.items())
        if name not in described and value != defaults[name]
    }
    return msgspec.structs.replace(asked, **settings, options=changed)
