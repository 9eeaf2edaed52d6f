"""What a comparison returns."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from tercet.comparing.labelling import ItemLabels
from tercet.comparing.parts import LABELS, MODELS, interpret_map, list_methods, list_parts
from tercet.errors import Refusal
from tercet.figures.formats import check_figure_options
from tercet.methods.base import Arrays
from tercet.reports.labels import LabelledMap
from tercet.reports.models import NO_CEILING
from tercet.reports.offline import Section, write_report
from tercet.reports.reading import Reading
from tercet.reports.references import add_references
from tercet.reports.single_maps import SingleMapReport
from tercet.results import Result
from tercet.saving import Folder, convert_table, open_marks, save_files, show_in_notebook

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from tercet.figures.plots import Plot


class Comparison:
    """The result of `tercet.compare`. Printing it gives a sentence for each finding."""

    def __init__(
        self,
        facts: dict[str, Any],
        arrays: Arrays,
        names: list[str],
        inputs: list[Path],
        fitted: Result | None,
        labels: ItemLabels | None,
    ) -> None:
        self._facts, self._arrays, self._inputs, self._fitted = facts, arrays, inputs, fitted
        self._parts, self._labelled = list(list_parts(facts, arrays, names)), None
        if fitted and labels:
            report = fitted._report
            assert isinstance(report, SingleMapReport)
            title, placed, points, regions = report.map_name, report.names, report.result.points, report.covariances
            self._labelled = LabelledMap(title, placed, points, labels.arrange(placed), regions)
            self._parts.append(interpret_map(self._labelled))
        self._findings = {finding.name: (finding, part) for part in self._parts for finding in part.findings}

    @cached_property
    def report(self) -> dict[str, Any]:
        """What report.json holds."""
        findings, more = [finding for finding, _ in self._findings.values()], {}
        sentences, ending = list_methods(self._parts), f"We used Tercet {self._facts['version']}."
        if self._fitted and self._labelled:
            more["labels"] = msgspec.to_builtins(self._labelled.facts) | {"held_out": self._fitted.report["held_out"]}
            of_fit = self._fitted.report["methods_text"].partition(f" {ending}")[0]
            sentences.insert(len(list_methods(self._parts[:-1])), of_fit)
        files = [f"{one.name}.{kind}" for one in findings for kind in ["csv", "png"][: 1 + bool(one.plot)]]
        return (
            self._facts
            | more
            | {
                "findings": {finding.name: finding.sentence for finding in findings},
                "cautions": [caution for part in self._parts for caution in part.cautions],
                "methods_text": add_references(" ".join([*sentences, ending])),
                "files": [*files, "report.html", "report.json"],
            }
        )

    def table(self, name: str) -> "pd.DataFrame":
        """One of the tables that `save` writes, such as "models" or "group-maps"."""
        return convert_table({name: finding.table for name, (finding, _) in self._findings.items()}, name)

    def plot(self, name: str | None = None, *, images: Folder | None = None, width: str = "double") -> "Figure":
        """A new matplotlib figure of the table with this name, by default the first. The rest is as for a fit."""
        check_figure_options("png", width)
        with self._open_plot(name, images) as plot:
            return plot.to_figure(width)

    def save(self, folder: Folder, *, images: Folder | None = None, width: str = "double", format: str = "png") -> None:
        """Write the files of `tercet compare`, as a fit's `save` does."""
        with ExitStack() as stack:
            marks = {part: stack.enter_context(open_marks(part.names, images)) for part in self._parts}
            sections = [Section(one.title, marks[one], one.cautions, findings=one.findings) for one in self._parts]
            if self._fitted and self._labelled:
                sections.insert(
                    -1, replace(self._fitted._report.make_section(sections[-1].marks), labels=self._labelled.labels)
                )
            title = f"Comparisons for {self._facts.get('source', 'the answers')}"
            page = write_report(title, sections, self.report["methods_text"])
            tables = {name: finding.table for name, (finding, _) in self._findings.items()}
            plots = {name: one.plot(marks[part]) for name, (one, part) in self._findings.items() if one.plot}
            save_files(folder, self.report, page, tables, plots, self._inputs, format, width)

    def __repr__(self) -> str:
        lines = msgspec.convert({"conditions": []} | self._facts, Reading).summarise()
        for part in self._parts:
            lines += ["", part.title, *(f"Note: {caution}" for caution in part.cautions)]
            if self._fitted and part.title == LABELS:
                lines += self._fitted._report.summarise()
            lines += [finding.sentence for finding in part.findings]
            lines += [NO_CEILING] * (part.title == MODELS and not self._facts["ceiling"])
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        with self._open_plot(None, None) as plot:
            return show_in_notebook(repr(self).split("\n"), plot)

    @contextmanager
    def _open_plot(self, name: str | None, images: Folder | None) -> Iterator["Plot"]:
        plots = {key: (finding.plot, part) for key, (finding, part) in self._findings.items() if finding.plot}
        if (name := name or next(iter(plots))) not in plots:
            raise Refusal(f"This comparison has no figure {name!r}. It has: {', '.join(plots)}.")
        plot, part = plots[name]
        with open_marks(part.names, images) as marks:
            yield plot(marks)


def unpack_comparison(comparison: Comparison) -> tuple[dict[str, Any], Arrays]:
    """For the site, which stores these and makes the findings again with `list_parts`."""
    return comparison._facts, comparison._arrays
