"""What the report on every kind of result offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic

import numpy as np

from tercet.analyses.base import R
from tercet.files.result_tables import ResultTable
from tercet.reports.findings import Finding


@dataclass(frozen=True, kw_only=True)
class Context:
    """What a result does not know of the answers behind it. A study's results hold ids, and a file's hold names."""

    name_items: Callable[[np.ndarray], list[str]]
    name_annotators: Callable[[np.ndarray], list[str]]
    # What the items are, such as "image".
    noun: str = "item"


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

    def list_parts(self) -> list[Part]:
        return []

    def list_tables(self) -> dict[str, ResultTable]:
        """By the name of the file, without its ending."""
        return {finding.name: finding.table for part in self.list_parts() for finding in part.findings}
