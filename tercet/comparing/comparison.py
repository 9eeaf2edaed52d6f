"""What `tercet.compare` returns."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from tercet.analyses.base import AnalysisResult
from tercet.analyses.single_maps import SingleMap
from tercet.answers import Answers
from tercet.comparing.labelling import ItemLabels
from tercet.errors import Refusal
from tercet.figures.formats import check_figure_options
from tercet.reports import Context, make_report, report_on_fit
from tercet.reports.comparisons import list_methods, show_part, summarise_part
from tercet.reports.labels import LabelledMap
from tercet.reports.offline import write_report
from tercet.reports.reading import describe_reading
from tercet.reports.references import add_references
from tercet.reports.single_maps import SingleMapReport
from tercet.saving import Folder, convert_table, open_marks, save_files, show_in_notebook

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from tercet.figures.plots import Plot

OF_STORED_RESULTS = {"format", "annotators", "caveats", "checksums"}


class LabelledFit:
    """A map that was fitted for the sake of the items' labels, and what it says of them."""

    def __init__(self, fit: SingleMap, answers: Answers, labels: ItemLabels) -> None:
        report = report_on_fit(fit, answers)
        assert isinstance(report, SingleMapReport)
        self.report = report
        self.map = LabelledMap(
            report.map_name, report.names, fit.points, labels.arrange(report.names), report.covariances
        )
        self.part = self.map.make_part()


class Comparison:
    """The result of `tercet.compare`. Printing it gives a sentence for each finding."""

    def __init__(
        self,
        answers: Answers,
        seed: int,
        results: Sequence[AnalysisResult],
        ceiling: list[float] | None,
        labelled: LabelledFit | None,
        inputs: Sequence[Path],
    ) -> None:
        self._reading, self._seed, self._ceiling = describe_reading(answers), seed, ceiling
        self._labelled, self._inputs = labelled, inputs
        self._reports = [make_report(result, Context.of_answers(answers)) for result in results]
        self._parts = [part for report in self._reports for part in report.list_parts()]
        if labelled:
            self._parts.append(labelled.part)
        self._findings = {finding.name: (finding, part) for part in self._parts for finding in part.findings}
        self._tables = {name: finding.table for name, (finding, _) in self._findings.items()}

    @cached_property
    def report(self) -> dict[str, Any]:
        """What report.json holds."""
        software = version("tercet")
        facts = {"version": software, "seed": self._seed, **msgspec.to_builtins(self._reading)}
        facts |= {"models": {}, "ceiling": self._ceiling}
        sentences = []
        for report in self._reports:
            facts |= {name: fact for name, fact in report.publish().items() if name not in OF_STORED_RESULTS}
            sentences += report.describe_methods()
        if self._labelled:
            of_fit = self._labelled.report
            facts["labels"] = msgspec.to_builtins(self._labelled.map.facts) | {"held_out": of_fit.publish()["held_out"]}
            sentences += [*of_fit.describe_methods(), of_fit.conversion, *list_methods(self._labelled.part)]
        files = []
        for name, (finding, _) in self._findings.items():
            files += [f"{name}.csv", f"{name}.png"] if finding.plot else [f"{name}.csv"]
        return facts | {
            "findings": {name: finding.sentence for name, (finding, _) in self._findings.items()},
            "cautions": [caution for part in self._parts for caution in part.cautions],
            "methods_text": add_references(" ".join([*filter(None, sentences), f"We used Tercet {software}."])),
            "files": [*files, "report.html", "report.json"],
        }

    def table(self, name: str) -> "pd.DataFrame":
        """One of the tables that `save` writes, such as "models" or "group-maps"."""
        return convert_table(self._tables, name)

    def plot(self, name: str | None = None, *, images: Folder | None = None, width: str = "double") -> "Figure":
        """A new matplotlib figure of the table with this name, by default the first. The rest is as for a fit."""
        check_figure_options("png", width)
        with self._open_plot(name, images) as plot:
            return plot.to_figure(width)

    def save(self, folder: Folder, *, images: Folder | None = None, width: str = "double", format: str = "png") -> None:
        """Write the files of `tercet compare`, as a fit's `save` does."""
        with ExitStack() as stack:
            marks = {part: stack.enter_context(open_marks(part.names, images)) for part in self._parts}
            sections = [show_part(part, marks[part]) for part in self._parts]
            if self._labelled:
                of_map = self._labelled.report.make_section(marks[self._labelled.part])
                sections.insert(-1, replace(of_map, labels=self._labelled.map.labels))
            page = write_report(f"Comparisons for {self._reading.source}", sections, self.report["methods_text"])
            plots = {name: one.plot(marks[part]) for name, (one, part) in self._findings.items() if one.plot}
            save_files(folder, self.report, page, self._tables, plots, self._inputs, format, width)

    def __repr__(self) -> str:
        lines = self._reading.summarise(is_pooled=False)
        for report in self._reports:
            lines += ["", *(part.title for part in report.list_parts()), *report.summarise()]
        if self._labelled:
            part = self._labelled.part
            lines += ["", part.title, *self._labelled.report.summarise(), *summarise_part(part)]
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        with self._open_plot(None, None) as plot:
            return show_in_notebook(repr(self).split("\n"), plot)

    @contextmanager
    def _open_plot(self, name: str | None, images: Folder | None) -> Iterator["Plot"]:
        plots = {key: (finding.plot, part) for key, (finding, part) in self._findings.items() if finding.plot}
        name = name or next(iter(plots))
        if name not in plots:
            raise Refusal(f"This comparison has no figure {name!r}. It has: {', '.join(plots)}.")
        plot, part = plots[name]
        with open_marks(part.names, images) as marks:
            yield plot(marks)
