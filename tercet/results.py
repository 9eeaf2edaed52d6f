"""What a fit returns."""

import base64
import html
import json
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tercet.errors import Refusal
from tercet.figures.ellipses import measure_ellipses
from tercet.files.result_tables import ResultTable, tabulate
from tercet.methods import Method
from tercet.methods.base import Fit
from tercet.methods_text import write_methods_text
from tercet.summary import summarise

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from tercet.figures.plots import Plot


class Result:
    """The result of `tercet.fit`. Printing it gives a summary, and Jupyter shows the figure too."""

    def __init__(self, method: Method, fit: Fit, report: dict[str, Any]) -> None:
        self._method, self._fit, self._report = method, fit, report

    @cached_property
    def report(self) -> dict[str, Any]:
        """What report.json holds."""
        files = [f"{name}.csv" for name in self._tables]
        files.insert(1, f"{self._method.stem}.png")
        text = write_methods_text(self._method, self._fit.answers, self._report)
        return self._report | {"methods_text": text, "files": [*files, "report.json"]}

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
        import pandas as pd

        if (table := self._tables.get(name.removesuffix(".csv"))) is None:
            raise Refusal(f"This result has no table {name!r}. It has: {', '.join(self._tables)}.")
        frame = pd.DataFrame(table.list_rows(), columns=pd.Index(table.header))
        if table.header[0] not in ("item", "annotator", "dimension"):
            return frame
        # By position, since an item may itself be called "item".
        return frame.iloc[:, 1:].set_axis(pd.Index(frame.iloc[:, 0], name=table.header[0]))

    def plot(self) -> "Figure":
        """A new matplotlib figure of the first two dimensions, the distances, or each sparse dimension's items."""
        return self._plot().to_figure()

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the files of `tercet fit`. It creates the folder, and replaces files of the same names."""
        out, answers = Path(folder).expanduser(), self._fit.answers
        inputs = [path for origin in (answers.source, answers.features) if origin for path in origin.paths]
        for target in (out / name for name in self.report["files"]):
            for path in inputs if target.exists() else ():
                if path.exists() and target.samefile(path):
                    raise Refusal(f"Writing to {out} would overwrite {path}. Choose another folder.")
        out.mkdir(parents=True, exist_ok=True)
        for name, table in self._tables.items():
            with (out / f"{name}.csv").open("wb") as file:
                file.writelines(table.write())
        (out / f"{self._method.stem}.png").write_bytes(self._plot().render("png"))
        (out / "report.json").write_text(json.dumps(self.report, indent=2, ensure_ascii=False), encoding="utf-8")

    def __repr__(self) -> str:
        return "\n".join(summarise(self._report))

    def _repr_html_(self) -> str:
        from tercet.figures.plots import SCREEN_DOTS_PER_INCH

        picture = base64.b64encode(self._plot().render("png", SCREEN_DOTS_PER_INCH)).decode()
        lines = "<br>".join(map(html.escape, summarise(self._report)))
        # The class keeps Jupyter from reading dollar signs in names as mathematics.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><p>{lines}</p>'
            f'<img alt="The result of {self._method.title}" src="data:image/png;base64,{picture}"></div>'
        )

    @property
    def _names(self) -> list[str]:
        return self._fit.items.tolist()

    @cached_property
    def _tables(self) -> dict[str, ResultTable]:
        arrays = self._fit.arrays
        tables = {self._method.stem: self._method.tabulate(self._names, arrays)}
        if "regions" in arrays:
            titles = ["major_radius", "minor_radius", "angle"]
            tables["regions"] = tabulate("item", self._names, titles, measure_ellipses(arrays["regions"]))
        return tables | self._method.list_further_tables(self._fit)

    def _plot(self) -> "Plot":
        from tercet.figures.marks import Marks

        return self._method.plot(Marks(self._names), self._fit.arrays)


def unpack_result(result: Result) -> tuple[Fit, dict[str, Any]]:
    """For the site, which stores arrays and figures under its own ids instead of files under names."""
    return result._fit, result._report
