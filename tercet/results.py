"""What `tercet.fit` and `tercet.trust` return."""

from functools import cached_property
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

import msgspec

from tercet.analyses.fits import Fit
from tercet.answers import Answers
from tercet.errors import Refusal
from tercet.figures.formats import check_figure_options
from tercet.reports import report_on_fit
from tercet.reports.offline import write_report
from tercet.reports.reading import Reading, name_unusable_lines
from tercet.reports.references import add_references
from tercet.saving import Folder, convert_table, open_marks, save_files, show_in_notebook

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


class Result:
    """The result of `tercet.fit` or `tercet.trust`. Printing it gives a summary, and Jupyter shows the figure too."""

    def __init__(self, fit: Fit, answers: Answers, reading: Reading) -> None:
        self._fit, self._answers = fit, answers
        self._report = report_on_fit(fit, answers)
        method = self._report.method
        reason = "has no confidence" if method.needs_confidence else "is a tie"
        self._reading = msgspec.structs.replace(
            reading,
            not_fitted=name_unusable_lines(answers, method.find_usable(answers), reason),
            unseen_items=sorted(set(answers.items.tolist()) - set(self._report.names)),
            warnings=[*reading.warnings, *fit.warnings],
        )

    @cached_property
    def report(self) -> dict[str, Any]:
        """What report.json holds."""
        fit, report, software = self._fit, self._report, version("tercet")
        facts = report.publish()
        evidence = facts.pop("evidence")
        sentences = [*report.describe_methods(), report.conversion, f"We used Tercet {software}."]
        files = [f"{name}.csv" for name in report.list_tables()] + [f"{name}.png" for name in report.name_plots()]
        return {
            "version": software,
            **facts,
            **msgspec.to_builtins(self._reading),
            "parameters": fit.parameters.translate(report.method, fit.seed),
            "n_fitted": fit.n_triplets,
            "choices": {"n_maps" if fit.parameters.maps else "n_components": evidence} if evidence else {},
            "methods_text": add_references(" ".join(filter(None, sentences))),
            "files": [*files, "report.html", "report.json"],
        }

    @property
    def coordinates(self) -> "pd.DataFrame":
        """Columns x1, x2, ..., indexed by item name. With several maps, the column `map` says which one a row is in.

        `table("map")` also says which items were predicted from their features.
        """
        if self._report.stem != "map":
            raise Refusal(f'{self._report.title} gives no map. Its result is result.table("{self._report.stem}").')
        frame = self.table("map").drop(columns="predicted", errors="ignore")
        return frame if frame["map"].max() > 1 else frame.drop(columns="map")

    def table(self, name: str) -> "pd.DataFrame":
        """One of the tables that `save` writes, such as "regions" or "preferences"."""
        return convert_table(self._report.list_tables(), name)

    def plot(self, *, images: Folder | None = None, width: str = "double", annotator: str | None = None) -> "Figure":
        """A new matplotlib figure of the first two dimensions, the distances, or each sparse dimension's items.

        `images` is a folder or ZIP of the items' images, and `width` is "single" or "double" column. After the method
        "personal", `annotator` gives that person's own map.
        """
        from tercet.figures.maps import plot_maps

        check_figure_options("png", width)
        with open_marks(self._report.names, images) as marks:
            if annotator is None:
                return self._report.plot(marks).to_figure(width)
            points = self._report.find_own_map(str(annotator))
            return plot_maps(marks, points[None], [f"Annotator {annotator}"], None).to_figure(width)

    def save(self, folder: Folder, *, images: Folder | None = None, width: str = "double", format: str = "png") -> None:
        """Write the files of the command. It creates the folder, and replaces files of the same names.

        `images` and `width` are as for `plot`. With the `format` "svg" or "pdf", each PNG gets such a copy.
        """
        report, answers = self._report, self._answers
        inputs = [path for origin in (answers.source, answers.features) if origin for path in origin.paths]
        with open_marks(report.names, images) as marks:
            title = f"Results for {self._reading.source}"
            page = write_report(title, [report.make_section(marks)], self.report["methods_text"])
            save_files(folder, self.report, page, report.list_tables(), report.list_plots(marks), inputs, format, width)

    def __repr__(self) -> str:
        findings = [finding.sentence for finding in self._report.list_findings()]
        return "\n".join([*self._reading.summarise(), *self._report.summarise(), *findings])

    def _repr_html_(self) -> str:
        with open_marks(self._report.names, None) as marks:
            return show_in_notebook(repr(self).split("\n"), self._report.plot(marks))
