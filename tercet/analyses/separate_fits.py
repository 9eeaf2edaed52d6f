"""One aligned map or difference scale for each annotator, or each group of answers, with test-retest reliability."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import msgspec
import numpy as np

from tercet.analyses.base import Analysis, AnalysisResult, AnnotatorArray, Array, Parameters
from tercet.analyses.fits import FitParameters, check_needs
from tercet.answers import Answers
from tercet.catalogue import DEFAULT_METHOD
from tercet.errors import Refusal
from tercet.methods import METHODS
from tercet.methods.settings import AUTO
from tercet.progress import Progress
from tercet.statistics.retest import RETEST, UNKNOWN, has_sessions, measure_retest
from tercet.statistics.separate_fits import Status, count_conditions, fit_maps, fit_scales, split_answers

MLDS = "mlds"
BY_ANNOTATOR = "annotator"


class Levels(NamedTuple):
    # Of the physical quantity, if it has one.
    name: str
    # By the item, as `Answers.items` has it.
    values: Mapping[Any, float]

    def arrange(self, answers: Answers) -> np.ndarray:
        return np.array([self.values[item] for item in answers.items.tolist()])


class Request(NamedTuple):
    method: str = DEFAULT_METHOD
    parameters: FitParameters = FitParameters()
    # For difference scales.
    levels: Levels | None = None


class Grouping(NamedTuple):
    # Empty for one fit of everything.
    by: str
    names: Sequence[str]
    # Each answer's position in `names`, or -1.
    parts: np.ndarray


class SeparateFits(AnalysisResult, frozen=True, kw_only=True, tag="separate-fits/1"):
    by: str
    # The names of the parts, unless they are the `annotators`.
    groups: list[str] = []
    # Those that were kept apart within each part.
    conditions: list[str]
    method: str
    options: dict[str, Any]
    task: str
    task_sizes: dict[str, int]
    seed: int
    items: Array
    level_name: str = ""
    levels: Array | None = None
    # As in `Estimates`.
    records: Array
    maps: Array
    margins: Array | None
    common: Array | None

    # A `RETEST` record for each of `annotators` in each of `retest_conditions`, which are never pooled.
    retest: AnnotatorArray | None
    retest_conditions: list[str]
    has_sessions: bool


class Individuals(SeparateFits, frozen=True, kw_only=True, tag="individuals/1"):
    records: AnnotatorArray
    maps: AnnotatorArray
    margins: AnnotatorArray | None
    # In a study, a person has an id in each session, and may withdraw from any one.
    aliases: AnnotatorArray | None = None

    def without_annotators(self, gone: Collection[int]) -> Self:
        if self.annotators and self.aliases:
            gone = self.annotators.values[np.isin(self.aliases.values, list(gone)).any(axis=1)].tolist()
        return super().without_annotators(gone)


def fit_separately(
    answers: Answers, grouping: Grouping | None, request: Request, seed: int, progress: Progress, *, pools: bool = False
) -> SeparateFits:
    """Without a grouping, the parts are the annotators. With `pools`, each part's conditions are fitted together."""
    answers = answers.drop_unseen_items()
    if grouping is None and answers.annotators is None:
        raise Refusal("These answers do not say who gave them, so there is no result for each annotator.")
    parts = grouping.parts if grouping else answers.number_people()
    fitted = replace(answers, conditions=None, condition_names=()) if pools else answers
    levels, options = request.levels and request.levels.arrange(answers), request.parameters.options
    if levels is not None:
        found = fit_scales(fitted, parts, levels, options.get("lapse"), progress)
    else:
        method = METHODS[request.method]
        check_needs(method, answers)
        try:
            found = fit_maps(fitted, parts, method, request.parameters.translate(method, seed), seed, progress)
        except Refusal:
            raise
        except ValueError as error:
            raise Refusal(f"{method.title} cannot be fitted: {error}.") from error
    retest = _measure_everyone(answers)
    if not (found.records["status"] == Status.FITTED).any() and (retest is None or grouping):
        raise Refusal(explain_failure(found.records, len(answers.items), is_scale=levels is not None))
    progress(1)

    result_type, of_parts = (SeparateFits, Array) if grouping else (Individuals, AnnotatorArray)
    arrays: dict[str, Any] = {
        "records": of_parts(found.records),
        "maps": of_parts(found.maps),
        "margins": None if found.margins is None else of_parts(found.margins),
    }
    return result_type(
        annotators=None if answers.annotators is None else AnnotatorArray(np.unique(answers.annotators)),
        by=grouping.by if grouping else BY_ANNOTATOR,
        groups=list(grouping.names) if grouping else [],
        conditions=_name_conditions(fitted),
        method=request.method,
        options=options,
        task=answers.task.name,
        task_sizes=dict(answers.task.sizes),
        seed=seed,
        items=Array(answers.items),
        level_name=request.levels.name if request.levels else "",
        levels=None if levels is None else Array(levels),
        common=None if found.common is None else Array(found.common),
        retest=None if retest is None else AnnotatorArray(retest),
        retest_conditions=_name_conditions(answers),
        has_sessions=has_sessions(answers),
        **arrays,
    )


def explain_failure(records: np.ndarray, n_items: int, *, is_scale: bool) -> str:
    """Why nothing was fitted."""
    most = int(records["n_answers"].max(initial=0))
    if (records["status"] == Status.GUESSING).sum() > (records["status"] == Status.TOO_FEW).sum():
        return (
            "The answers give no scale, since they follow the physical values no better than guesses. Check those "
            "values, and that the chosen option is the one that is more alike."
        )
    if is_scale:
        return (
            f"There are too few different triads for a scale of {n_items:,} items. The most answers for one: {most:,}."
        )
    return (
        f"There are too few answers for separate maps. Each needs as much as {n_items:,} different triplets, "
        f"and the most answers for one map are {most:,}."
    )


def _name_conditions(answers: Answers) -> list[str]:
    return list(answers.condition_names) if count_conditions(answers) > 1 else []


def _measure_everyone(answers: Answers) -> np.ndarray | None:
    """None if nobody repeated queries."""
    if answers.annotators is None:
        return None
    people, between_sessions = answers.number_people(), has_sessions(answers)
    retest = np.full((people.max() + 1, count_conditions(answers)), np.array(UNKNOWN, RETEST))
    for cell, own in split_answers(answers, people):
        retest[cell] = measure_retest(own, between_sessions=between_sessions)
    return retest if retest["n_queries"].any() else None


@dataclass(frozen=True, eq=False, repr=False)
class StudyAnswers(Answers):
    """With what only a study knows."""

    levels: Levels | None = None
    # By each person's id in `annotators`: the ids that they have in all sessions.
    aliases: Mapping[int, Sequence[int]] = field(default_factory=dict)


class IndividualParameters(Parameters, frozen=True, kw_only=True):
    # Where a study finds the items' physical values. See `crowd.analysis.individuals`.
    levels: str = AUTO
    # Of the maps. None leaves them to the answers.
    dimensions: int | None = None


class IndividualAnalysis(Analysis[IndividualParameters, Individuals]):
    def reads_all_conditions(self, parameters: IndividualParameters) -> bool:
        return True

    def run(self, answers: Answers, parameters: IndividualParameters, seed: int, progress: Progress) -> Individuals:
        """Answers with physical values give difference scales, and others maps."""
        assert isinstance(answers, StudyAnswers)
        if not len(answers):
            raise Refusal("There are no usable answers yet.")
        request = Request(parameters=FitParameters(dimensions=parameters.dimensions))
        if answers.levels:
            request = Request(MLDS, levels=answers.levels)
        result = fit_separately(answers, None, request, seed, progress)
        assert isinstance(result, Individuals)
        assert result.annotators
        own = [answers.aliases[person] for person in result.annotators.values.tolist()]
        width = max(map(len, own))
        return msgspec.structs.replace(result, aliases=AnnotatorArray(np.array([np.resize(ids, width) for ids in own])))


INDIVIDUALS = IndividualAnalysis(
    name="individuals",
    title="Each annotator's own result",
    defaults=IndividualParameters(),
    result_type=Individuals,
    is_slow=True,
)
