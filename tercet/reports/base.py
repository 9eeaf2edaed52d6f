"""What the report on every kind of result offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, Self

import msgspec
import numpy as np

from tercet.analyses.base import Array, R
from tercet.answers import Answers
from tercet.files.result_tables import ResultTable
from tercet.reports.findings import Finding
from tercet.reports.offline import Section

if TYPE_CHECKING:
    from tercet.figures.marks import Marks


class LeftOut(NamedTuple):
    """The usable answers that a result does not rest on."""

    n_answers: int = 0
    # Where some answers to a query have a confidence, only those are combined.
    may_lack_confidence: bool = False


@dataclass(frozen=True, kw_only=True)
class Context:
    """What a result does not know of the answers behind it. A study's results hold ids, and a file's hold names."""

    name_items: Callable[[np.ndarray], list[str]]
    name_annotators: Callable[[np.ndarray], list[str]]
    # What the items are, such as "image".
    noun: str = "item"
    # What one answer is called, if it is known to be a single one. A file's rows may have been combined already.
    single_answer: str = ""
    # Called only for a sentence that needs it, since a study has to count its answers.
    find_left_out: Callable[[], LeftOut] = LeftOut
    # What the researcher calls each dimension of a sparse embedding.
    dimension_names: Sequence[str] = ()
    # The name of someone to mark in figures of people.
    marked_annotator: str = ""
    # No result keeps answers, so a table with a row for each needs them at hand.
    answers: Answers | None = None

    @classmethod
    def of_answers(cls, answers: Answers, n_left_out: int = 0) -> Self:
        """For answers that were read from files."""
        return cls(
            name_items=lambda items: items.tolist(),
            name_annotators=lambda people: [answers.annotator_names[person] for person in people],
            find_left_out=lambda: LeftOut(n_left_out),
            answers=answers,
        )


@dataclass(frozen=True, eq=False)
class Part:
    """Findings that share their items, under one heading."""

    title: str
    names: Sequence[str]
    findings: Sequence[Finding]
    cautions: Sequence[str] = ()


class Report(ABC, Generic[R]):
    """A result in words and tables. Pages, the command, report.html and the methods text all read it."""

    def __init__(self, result: R, context: Context) -> None:
        self.result = result
        self.context = context

    @abstractmethod
    def summarise(self) -> list[str]:
        """The lines that the command prints."""

    @abstractmethod
    def describe_methods(self) -> list[str]:
        """Sentences for a paper's methods section."""

    def describe_ceilings(self) -> list[str]:
        """Those of its methods sentences that a text about several results needs only once."""
        return []

    def list_abbreviations(self) -> dict[str, str]:
        """Passages of its methods text, and what replaces each if the previous condition's text has it too."""
        return {}

    @property
    def names(self) -> list[str]:
        """Of the items that its figures show."""
        return []

    @property
    def main_tables(self) -> list[str]:
        """Those to offer beside its figure, if it has one main figure."""
        return []

    @property
    def conversion(self) -> str:
        """For the methods text, which says it once for all results: how answers that are not triplets were fitted."""
        return ""

    def list_cautions(self) -> list[str]:
        """What must be shown wherever the result is."""
        return list(self.result.caveats)

    def publish(self) -> dict[str, Any]:
        """The facts for report.json and the site's API. What the arrays hold is in the tables."""
        facts = msgspec.to_builtins(self.result, enc_hook=lambda leaf: None if isinstance(leaf, Array) else leaf.item())
        return {name: fact for name, fact in facts.items() if not isinstance(getattr(self.result, name, None), Array)}

    def make_section(self, marks: "Marks") -> Section:
        """Its part of report.html. `marks` are those of `names`."""
        return Section("Result", marks, [*self.list_cautions(), *self.summarise()], findings=self.list_findings())

    def list_parts(self) -> list[Part]:
        return []

    def list_findings(self) -> list[Finding]:
        return [finding for part in self.list_parts() for finding in part.findings]

    def list_tables(self) -> dict[str, ResultTable]:
        """By the name of the file, without its ending."""
        return {finding.name: finding.table for finding in self.list_findings()}
