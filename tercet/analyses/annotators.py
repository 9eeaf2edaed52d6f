"""The annotator check: how each person answered, excluded ones too, and who deserves a second look."""

from collections.abc import Sequence, Set
from dataclasses import dataclass
from math import isnan

import numpy as np

from tercet.analyses.base import Analysis, AnalysisResult, AnnotatorArray, Parameters
from tercet.answers import Answers
from tercet.errors import Refusal
from tercet.progress import Progress
from tercet.statistics.diagnostics import (
    DIFFERENT,
    MEASURES,
    UNCLEAR,
    Diagnosis,
    Typical,
    diagnose_annotators,
)


class AnnotatorsResult(AnalysisResult, frozen=True, kw_only=True, tag="annotators/1"):
    task: str
    # Each person is then compared with the others in their condition.
    has_conditions: bool
    # Agreement is then measured on the random queries.
    has_adaptive_queries: bool
    n_answers: int
    n_annotators: int
    n_flagged: int
    n_different: int
    n_unclear: int
    typical: Typical

    # A column for each of MEASURES, with NaN where the answers cannot give it.
    measures: AnnotatorArray
    # Separated by spaces.
    flags: AnnotatorArray
    # Whether the flags are evidence enough to exclude the person.
    is_excludable: AnnotatorArray

    def list_diagnoses(self, among: Sequence[int] | None = None) -> dict[int, Diagnosis]:
        """By annotator."""
        assert self.annotators
        is_wanted = slice(None) if among is None else np.isin(self.annotators.values, among)
        columns = (array.values[is_wanted].tolist() for array in (self.annotators, self.measures, self.flags))
        diagnoses = {}
        for annotator, values, flags in zip(*columns, strict=True):
            known = {name: value for name, value in zip(MEASURES, values, strict=True) if not isnan(value)}
            diagnoses[annotator] = Diagnosis(**known, flags=flags)
        return diagnoses

    def read_measure(self, name: str) -> np.ndarray:
        return self.measures.values.reshape(-1, len(MEASURES))[:, MEASURES.index(name)]

    def count_flags(self, flags: Set[str]) -> np.ndarray:
        """How many of these each annotator has."""
        texts = self.flags.values.tolist()
        counts = {text: len(flags & set(text.split())) for text in set(texts)}
        return np.array([counts[text] for text in texts], dtype=int)

    def list_annotators(self, with_any_of: Set[str] | None = None) -> list[int]:
        """All, or those with one of these flags."""
        assert self.annotators
        everyone = self.annotators.values
        return (everyone if with_any_of is None else everyone[self.count_flags(with_any_of) > 0]).tolist()

    def list_excludable(self) -> list[int]:
        assert self.annotators
        return self.annotators.values[self.is_excludable.values].tolist()


@dataclass(frozen=True, kw_only=True, eq=False)
class AnnotatorAnalysis(Analysis[Parameters, AnnotatorsResult]):
    def reads_all_conditions(self, parameters: Parameters) -> bool:
        return True

    def run(self, answers: Answers, parameters: Parameters, seed: int, progress: Progress) -> AnnotatorsResult:
        """The answers' `kinds`, if they have any, mark those of "excluded" people and each planned "repeat"."""
        if answers.annotators is None:
            raise Refusal("The answers do not say who gave them, so there are no annotators to check.")
        n_answers = len(answers) if answers.kinds is None else int((answers.kinds != "repeat").sum())
        by_annotator, typical = diagnose_annotators(answers, seed, progress)
        diagnoses = list(by_annotator.values())
        measures = [[getattr(diagnosis, name) for name in MEASURES] for diagnosis in diagnoses]
        return AnnotatorsResult(
            task=answers.task.name,
            has_conditions=answers.conditions is not None and bool(np.ptp(answers.conditions)),
            has_adaptive_queries=answers.is_random is not None,
            n_answers=n_answers,
            n_annotators=len(diagnoses),
            n_flagged=sum(diagnosis.is_flagged for diagnosis in diagnoses),
            n_different=sum(DIFFERENT in diagnosis.flags.split() for diagnosis in diagnoses),
            n_unclear=sum(diagnosis.flags == UNCLEAR for diagnosis in diagnoses),
            typical=typical,
            annotators=AnnotatorArray(np.array(list(by_annotator))),
            measures=AnnotatorArray(np.array(measures, dtype=float)),
            flags=AnnotatorArray(np.array([diagnosis.flags for diagnosis in diagnoses])),
            is_excludable=AnnotatorArray(np.array([diagnosis.is_flagged for diagnosis in diagnoses])),
        )


ANNOTATORS = AnnotatorAnalysis(
    name="annotators",
    title="Annotator check",
    defaults=Parameters(),
    result_type=AnnotatorsResult,
    is_standard=True,
    is_published=False,
    reads_everyone=True,
)
