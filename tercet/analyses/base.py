"""What every analysis defines."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, Self, TypeVar

import msgspec
import numpy as np

from tercet.answers import Answers
from tercet.progress import Progress


class Array:
    """A large part of a result. A stored one is read when `values` is first used, so a page pays only for its own."""

    def __init__(self, source: np.ndarray | Callable[[], np.ndarray]) -> None:
        self._source = source

    @cached_property
    def values(self) -> np.ndarray:
        return self._source() if callable(self._source) else self._source


class AnnotatorArray(Array):
    """It has a row for each of the result's `annotators`, and must be a field of the result itself."""


class Parameters(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """What can be chosen for an analysis, apart from its answers and its seed."""


class AnalysisResult(msgspec.Struct, frozen=True, kw_only=True, tag_field="format"):
    """What an analysis found: numbers and verdicts. `tercet.reports` puts them into words.

    A subclass names its version in a tag, such as "fit/1". A change to its fields needs a new tag, and a migration
    of the site's stored results. Items and annotators are identified as in the `Answers` that were analysed.
    """

    # Whatever is said about single people is in `AnnotatorArray`s, so that one who withdraws can be removed.
    annotators: AnnotatorArray | None = None
    # Sentences that must be read with this result, such as a fault that was found in the version that computed it.
    caveats: list[str] = []

    def without_annotators(self, gone: Collection[int]) -> Self:
        """Return the result itself if it says nothing of them."""
        if self.annotators is None:
            return self
        stays = ~np.isin(self.annotators.values, list(gone))
        if stays.all():
            return self
        shortened = {
            name: AnnotatorArray(field.values[stays])
            for name, field in msgspec.structs.asdict(self).items()
            if isinstance(field, AnnotatorArray)
        }
        return msgspec.structs.replace(self, **shortened)


P = TypeVar("P", bound=Parameters)
R = TypeVar("R", bound=AnalysisResult)


@dataclass(frozen=True, kw_only=True, eq=False)
class Analysis(ABC, Generic[P, R]):
    name: str
    title: str
    # Those of a study's run that sets none.
    defaults: P
    result_type: type[R]
    # Whether a closed study computes it by itself.
    is_standard: bool = False
    # Whether it fits many times over. The site gives those a queue of their own.
    is_slow: bool = False
    # Whether a study's report and methods text present it as a result, and not as a step in cleaning the data.
    is_published: bool = True
    # Whether it rests on fits of the answers, so that the methods text must say how they were read.
    fits_answers: bool = True
    takes_features: bool = False
    # Whether it reads the answers of excluded people too.
    reads_everyone: bool = False
    # Whether it reads the answers to shared queries, which `Answers.set_aside` holds.
    reads_shared_queries: bool = False

    def reads_all_conditions(self, parameters: P) -> bool:
        return False

    def reads_single_answers(self, parameters: P) -> bool:
        """Otherwise a study gives it each query's combined answer, which erases disagreement."""
        return True

    def check_study(self, answers: Answers, parameters: P, *, expects_all_items: bool) -> None:
        """Refuse a study that has too few answers so far. A file is analysed as far as it can be."""

    @abstractmethod
    def run(self, answers: Answers, parameters: P, seed: int, progress: Progress) -> R:
        """Raises `Refusal` if the answers do not allow it."""
