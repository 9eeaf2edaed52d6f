"""What the reports on models and on groups share: all that they say is in one part's findings."""

from abc import abstractmethod
from functools import cached_property
from typing import TYPE_CHECKING

from tercet.analyses.base import R
from tercet.reports.base import Part, Report
from tercet.reports.offline import Section

if TYPE_CHECKING:
    from tercet.figures.marks import Marks


class ComparisonReport(Report[R]):
    @cached_property
    @abstractmethod
    def part(self) -> Part: ...

    @property
    def names(self) -> list[str]:
        return list(self.part.names)

    def make_section(self, marks: "Marks") -> Section:
        return show_part(self.part, marks)

    def list_parts(self) -> list[Part]:
        return [self.part]

    def summarise(self) -> list[str]:
        return summarise_part(self.part)

    def describe_methods(self) -> list[str]:
        return list_methods(self.part)


def show_part(part: Part, marks: "Marks") -> Section:
    return Section(part.title, marks, part.cautions, findings=part.findings)


def summarise_part(part: Part) -> list[str]:
    return [*(f"Note: {caution}" for caution in part.cautions), *(finding.sentence for finding in part.findings)]


def list_methods(part: Part) -> list[str]:
    return [finding.methods for finding in part.findings if finding.methods]
