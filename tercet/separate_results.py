"""What `tercet.fit` returns with `by`, or for a difference scale."""

from collections.abc import Sequence
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from tercet.analyses.separate_fits import SeparateFits
from tercet.answers import Answers
from tercet.errors import Refusal
from tercet.figures.formats import FIRST_AXES, check_figure_options
from tercet.reports import Context
from tercet.reports.offline import write_report
from tercet.reports.reading import Reading
from tercet.reports.references import add_references
from tercet.reports.separate_fits import SeparateReport
from tercet.saving import Folder, convert_table, open_marks, save_files, show_in_notebook

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from tercet.figures.marks import Marks
    from tercet.figures.plots import Plot


class SeparateResults:
    """One aligned map or difference scale for each annotator, session or condition. Printing it gives a summary."""

    def __init__(self, fits: SeparateFits, answers: Answers, reading: Reading, inputs: Sequence[Path]) -> None:
        self._report = SeparateReport(fits, Context.of_answers(answers))
        self._reading, self._inputs = reading, inputs

    @cached_property
    def report(self) -> dict[str, Any]:
        """What report.json holds."""
        report, software = self._report, version("tercet")
        figures = [finding.name for finding in report.list_findings() if finding.plot]
        files = [f"{name}.csv" for name in report.list_tables()] + [f"{name}.png" for name in figures]
        return {
            "version": software,
            **report.publish(),
            **msgspec.to_builtins(self._reading),
            "without_result": report.list_left_out(),
            "cautions": list(report.part.cautions),
            "methods_text": add_references(" ".join([*report.describe_methods(), f"We used Tercet {software}."])),
            "files": [*files, "report.html", "report.json"],
        }

    @property
    def coordinates(self) -> "pd.DataFrame":
        """Columns x1, x2, ..., indexed by item name. A column named after `by` says whose result a row is in."""
        return self.table("map")

    def table(self, name: str) -> "pd.DataFrame":
        """One of the tables that `save` writes: "map", "fits", and where they apply "scale" and "retest"."""
        return convert_table(self._report.list_tables(), name)

    def plot(
        self,
        *,
        axes: Sequence[int] = FIRST_AXES,
        images: Folder | None = None,
        width: str = "double",
        annotator: str | None = None,
    ) -> "Figure":
        """A new matplotlib figure of the maps or curves, as for one fit. `annotator` singles out one person's."""
        check_figure_options("png", width)
        report, picked = self._report, "" if annotator is None else str(annotator)
        if not report.cells:
            raise Refusal(report.part.cautions[-1])
        if picked and picked not in {report.part_names[part] for part, _ in report.cells}:
            raise Refusal(f"There is no result for “{picked}”.")
        with open_marks(report.names, images) as marks:
            return report.plot(marks, axes, picked).to_figure(width)

    def save(
        self,
        folder: Folder,
        *,
        axes: Sequence[int] = FIRST_AXES,
        images: Folder | None = None,
        width: str = "double",
        format: str = "png",
    ) -> None:
        """Write the files of the command, as for one fit. `tercet.load` does not read them back."""
        report = self._report
        with open_marks(report.names, images) as marks:
            plots = self._list_plots(marks, axes)
            title = f"Results for {self._reading.source}"
            page = write_report(title, [report.make_section(marks)], self.report["methods_text"])
            save_files(folder, self.report, page, report.list_tables(), plots, self._inputs, format, width)

    def _list_plots(self, marks: "Marks", axes: Sequence[int] = FIRST_AXES) -> dict[str, "Plot"]:
        findings = self._report.list_findings()
        plots = {finding.name: finding.plot(marks) for finding in findings if finding.plot}
        return plots | ({findings[0].name: self._report.plot(marks, axes)} if self._report.cells else {})

    def __repr__(self) -> str:
        return "\n".join([*self._reading.summarise(is_pooled=False), *self._report.summarise()])

    def _repr_html_(self) -> str:
        with open_marks(self._report.names, None) as marks:
            return show_in_notebook(repr(self).split("\n"), next(iter(self._list_plots(marks).values())))
