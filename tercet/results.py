"""What `tercet.fit`, `tercet.trust` and `tercet.load` return."""

import warnings
from collections.abc import Mapping, Sequence
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import msgspec

from tercet.analyses.fits import Fit
from tercet.answers import Answers
from tercet.errors import Refusal
from tercet.features.new_items import read_new_features, require_placement
from tercet.figures.formats import FIRST_AXES, check_axes, check_figure_options
from tercet.files.result_tables import number_titles
from tercet.reports import report_on_fit
from tercet.reports.fits import FitReport
from tercet.reports.offline import write_report
from tercet.reports.reading import Reading, name_unusable_lines
from tercet.reports.references import add_references
from tercet.saved_results import FILE_NAME, SavedResult, read_saved, write_saved
from tercet.saving import Folder, convert_table, open_marks, save_files, show_in_notebook

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


class Result:
    """The result of `tercet.fit` or `tercet.trust`. Printing it gives a summary, and Jupyter shows the figure too."""

    def __init__(self, report: FitReport[Any], reading: Reading, inputs: Sequence[Path] = ()) -> None:
        """`inputs` are the files that were read, which saving must not overwrite."""
        self._report, self._reading, self._inputs = report, reading, inputs

    @classmethod
    def of_fit(cls, fit: Fit, answers: Answers, reading: Reading) -> Self:
        report = report_on_fit(fit, answers)
        method = report.method
        reason = "has no confidence" if method.needs_confidence else "is a tie"
        reading = msgspec.structs.replace(
            reading,
            not_fitted=name_unusable_lines(answers, method.find_usable(answers), reason),
            unseen_items=sorted(set(answers.items.tolist()) - set(report.names)),
            warnings=[*reading.warnings, *fit.warnings],
        )
        inputs = [path for origin in (answers.source, answers.features) if origin for path in origin.paths]
        return cls(report, reading, inputs)

    @cached_property
    def report(self) -> dict[str, Any]:
        """What report.json holds."""
        fit, report, software = self._report.result, self._report, version("tercet")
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
            "files": [*files, "report.html", "report.json", FILE_NAME],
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

    def transform(self, features: "pd.DataFrame | Mapping[str, Any] | Folder") -> "pd.DataFrame":
        """Predict the places of new items on a map that was fitted with features, in the form of `coordinates`.

        `features` are of the same kind as the fit's: a DataFrame indexed by name, a mapping from names to numbers, or
        the path of a table. Columns are matched by their headings. If the fit's features came from images or texts,
        give a folder of images or a table of texts, which go through the same network.

        Raises
        ------
        Refusal
            If the fit had no features, or these have gaps, lack a column, or seem to come from another model.
        """
        import pandas as pd

        fit = self._report.result
        placement = require_placement(fit).load()
        new = read_new_features(features, fit, self._report.names)
        for note in new.notes:
            warnings.warn(note, stacklevel=2)
        points = placement.predict(new.values)
        return pd.DataFrame(points, pd.Index(new.items.tolist(), name="item"), number_titles("x", points.shape[1]))

    def plot(
        self,
        *,
        axes: Sequence[int] = FIRST_AXES,
        images: Folder | None = None,
        width: str = "double",
        annotator: str | None = None,
    ) -> "Figure":
        """A new matplotlib figure of two of the map's dimensions, the distances, or each sparse dimension's items.

        `axes` are those two dimensions, counted from 1: `(1, 3)` shows x1 across and x3 upwards.
        `images` is a folder or ZIP of the items' images, and `width` is "single" or "double" column. After the method
        "personal", `annotator` gives that person's own map.
        """
        from tercet.figures.maps import plot_maps

        check_figure_options("png", width)
        with open_marks(self._report.names, images) as marks:
            if annotator is None:
                return self._report.plot_axes(marks, axes).to_figure(width)
            points = self._report.find_own_map(str(annotator))
            shown = check_axes(axes, points.shape[1])
            return plot_maps(marks, points[None], [f"Annotator {annotator}"], shown_axes=shown).to_figure(width)

    def save(
        self,
        folder: Folder,
        *,
        axes: Sequence[int] = FIRST_AXES,
        images: Folder | None = None,
        width: str = "double",
        format: str = "png",
    ) -> None:
        """Write the files of the command. It creates the folder, and replaces files of the same names.

        `tercet.load` reads the result back from that folder.

        `axes`, `images` and `width` are as for `plot`. With the `format` "svg" or "pdf", each PNG gets such a copy.
        """
        report = self._report
        others = {FILE_NAME: write_saved(SavedResult.of_report(report, self._reading, self.report))}
        with open_marks(report.names, images) as marks:
            title = f"Results for {self._reading.source}"
            page = write_report(title, [report.make_section(marks)], self.report["methods_text"])
            tables, plots = report.list_tables(), report.list_plots(marks, axes)
            save_files(folder, self.report, page, tables, plots, self._inputs, format, width, others)

    def __repr__(self) -> str:
        findings = [finding.sentence for finding in self._report.list_findings()]
        return "\n".join([*self._reading.summarise(), *self._report.summarise(), *findings])

    def _repr_html_(self) -> str:
        with open_marks(self._report.names, None) as marks:
            return show_in_notebook(repr(self).split("\n"), self._report.plot(marks))


def load(folder: Folder) -> Result:
    """Read back a result from the folder that `Result.save`, `tercet fit --out` or `tercet trust --out` wrote.

    Raises
    ------
    Refusal
        If the folder has no saved result, or one that is damaged or from a later version of Tercet.
    """
    saved = read_saved(Path(folder).expanduser())
    result = Result(saved.make_report(), saved.reading)
    # As it was written, since it names the version that computed it.
    result.report = saved.report
    return result
