"""What the reports on models and on groups share: all that they say is in one part's findings."""

from abc import abstractmethod
from functools import cached_property

from tercet.analyses.base import R
from tercet.reports.base import Part, Report


class ComparisonReport(Report[R]):
    @cached_property
    @abstractmethod
    def part(self) -> Part: ...

    def list_parts(self) -> list[Part]:
        return [self.part]

    def summarise(self) -> list[str]:
        return summarise_part(self.part)

    def describe_methods(self) -> list[str]:
        return list_methods(self.part)


def summarise_part(part: Part) -> list[str]:
    return [*(f"Note: {caution}" for caution in part.cautions), *(finding.sentence for finding in part.findings)]


def list_methods(part: Part) -> list[str]:
    return [finding.methods for finding in part.findings if finding.methods]
