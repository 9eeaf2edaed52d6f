"""What a fit returns."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from tercet.errors import Refusal
from tercet.figures.ellipses import measure_ellipses
from tercet.figures.formats import check_figure_options
from tercet.files.result_tables import ResultTable, tabulate
from tercet.item_features import WITH_FEATURES
from tercet.methods import Method
from tercet.methods.base import Fit
from tercet.methods.single_map import MapMethod
from tercet.methods_text import write_methods_text
from tercet.reports.findings import Finding
from tercet.reports.individuals import describe_weights, stretch_map
from tercet.reports.offline import Section, write_report
from tercet.saving import Folder, convert_table, open_marks, save_files, show_in_notebook
from tercet.summary import summarise

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from tercet.figures.marks import Marks


class Result:
    """The result of `tercet.fit`. Printing it gives a summary, and Jupyter shows the figure too."""

    def __init__(self, method: Method, fit: Fit, report: dict[str, Any]) -> None:
        self._method, self._fit, self._report = method, fit, report

    @cached_property
    def report(self) -> dict[str, Any]:
        """What report.json holds."""
        files = [f"{name}.csv" for name in self._tables] + [f"{finding.name}.png" for finding in self._findings]
        files.insert(1, f"{self._method.stem}.png")
        text = write_methods_text(self._method, self._fit.answers, self._report)
        return self._report | {"methods_text": text, "files": [*files, "report.html", "report.json"]}

    @property
    def coordinates(self) -> "pd.DataFrame":
        """Columns x1, x2, ..., indexed by item name. With several maps, the column `map` says which one a row is in.

        `table("map")` also says which items were predicted from their features.
        """
        if "map" not in self._tables:
            raise Refusal(f'{self._method.title} gives no map. Its result is result.table("{self._method.stem}").')
        frame = self.table("map").drop(columns="predicted", errors="ignore")
        return frame if frame["map"].max() > 1 else frame.drop(columns="map")

    def table(self, name: str) -> "pd.DataFrame":
        """One of the tables that `save` writes, such as "regions" or "preferences"."""
        return convert_table(self._tables, name)

    def plot(self, *, images: Folder | None = None, width: str = "double", annotator: str | None = None) -> "Figure":
        """A new matplotlib figure of the first two dimensions, the distances, or each sparse dimension's items.

        `images` is a folder or ZIP of the items' images, and `width` is "single" or "double" column. After the method
        "personal", `annotator` gives that person's own map.
        """
        check_figure_options("png", width)
        method, arrays = self._method, self._fit.arrays
        if annotator is not None:
            if "weights" not in arrays or str(annotator) not in self._people:
                raise Refusal(f"This result has no weights for the annotator {annotator!r}.")
            own = stretch_map(arrays["maps"], arrays["weights"][self._people.index(str(annotator))])
            method, arrays = replace(method, title=f"Annotator {annotator}"), {"maps": own}
        with open_marks(self._names, images) as marks:
            return method.plot(marks, arrays).to_figure(width)

    def save(self, folder: Folder, *, images: Folder | None = None, width: str = "double", format: str = "png") -> None:
        """Write the files of `tercet fit`. It creates the folder, and replaces files of the same names.

        `images` and `width` are as for `plot`. With the `format` "svg" or "pdf", each PNG gets such a copy.
        """
        answers = self._fit.answers
        inputs = [path for origin in (answers.source, answers.features) if origin for path in origin.paths]
        with open_marks(self._names, images) as marks:
            plots = {self._method.stem: self._method.plot(marks, self._fit.arrays)}
            plots |= {finding.name: finding.plot(marks) for finding in self._findings if finding.plot}
            title = f"Results for {self._report.get('source', 'the answers')}"
            page = write_report(title, [make_section(self, marks)], self.report["methods_text"])
            save_files(folder, self.report, page, self._tables, plots, inputs, format, width)

    def __repr__(self) -> str:
        return "\n".join([*summarise(self._report), *(finding.sentence for finding in self._findings)])

    def _repr_html_(self) -> str:
        with open_marks(self._names, None) as marks:
            return show_in_notebook(repr(self).split("\n"), self._method.plot(marks, self._fit.arrays))

    @property
    def _names(self) -> list[str]:
        return self._fit.items.tolist()

    @property
    def _people(self) -> list[str]:
        return [self._fit.answers.annotator_names[index] for index in self._fit.arrays["annotators"]]

    @cached_property
    def _findings(self) -> list[Finding]:
        return [describe_weights(self._fit.arrays["weights"], self._people)] if "weights" in self._fit.arrays else []

    @cached_property
    def _tables(self) -> dict[str, ResultTable]:
        arrays = self._fit.arrays
        tables = {self._method.stem: self._method.tabulate(self._names, arrays)}
        if "regions" in arrays:
            titles = ["major_radius", "minor_radius", "angle"]
            tables["regions"] = tabulate("item", self._names, titles, measure_ellipses(arrays["regions"]))
        return tables | self._method.list_further_tables(self._fit) | {one.name: one.table for one in self._findings}


def make_section(result: Result, marks: "Marks") -> Section:
    """The result's part of an HTML report."""
    method, arrays, sentences = result._method, result._fit.arrays, list(summarise(result._report, is_public=True))
    if not isinstance(method, MapMethod):
        return Section(method.title, marks, sentences, figure=method.plot(marks, arrays))
    title = method.title
    if "predicted" in arrays:
        title, marks = f"{title} {WITH_FEATURES}", replace(marks, predicted=arrays["predicted"].tolist())
    figure = method.plot(marks, arrays) if "regions" in arrays else None
    return Section(title, marks, sentences, arrays["maps"], figure=figure, findings=result._findings)


def unpack_result(result: Result) -> tuple[Fit, dict[str, Any]]:
    """For the site, which stores arrays and figures under its own ids instead of files under names."""
    return result._fit, result._report
