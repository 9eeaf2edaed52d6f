"""The form of a finding. The command, the site's pages and the HTML report all show lists of these."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from tercet.files.result_tables import ResultTable

if TYPE_CHECKING:
    from tercet.figures.marks import Marks
    from tercet.figures.plots import Plot


@dataclass(frozen=True, kw_only=True)
class Finding:
    # The name of its files, which holds no text of the user's.
    name: str
    title: str
    sentence: str
    # How to read it, and what a good value is.
    hint: str = ""
    methods: str = ""
    table: ResultTable
    plot: "Callable[[Marks], Plot] | None"
    # The picture without annotators' names, if `plot` has them.
    anonymous_plot: "Callable[[Marks], Plot] | None" = None
    # Whether its table is about single people, although it has no picture.
    names_people: bool = False

    @property
    def has_plot(self) -> bool:
        """For Django's templates, which would call `plot` to test it."""
        return self.plot is not None


def tabulate_rows(header: Sequence[str], rows: Sequence[Sequence[object]]) -> ResultTable:
    return ResultTable(header, lambda: rows, [cell for row in [header, *rows] for cell in row if isinstance(cell, str)])
