"""The annotator check on answers that were read from files."""

from dataclasses import replace
from functools import cached_property
from importlib.metadata import version
from os import PathLike
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np

from tercet.analyses.annotators import ANNOTATORS
from tercet.answers import Answers
from tercet.fitting import check_seed
from tercet.progress import Progress
from tercet.reading import read
from tercet.reading.other_columns import has_column, read_column
from tercet.reading.set_aside import include_set_aside
from tercet.reports.annotators import AnnotatorsReport
from tercet.reports.base import Context
from tercet.reports.offline import Section, write_report
from tercet.reports.reading import Reading, describe_reading
from tercet.saving import Folder, convert_table, open_marks, save_files

if TYPE_CHECKING:
    import pandas as pd

# The kinds of rows that no map is fitted to, and that the check reads all the same.
ALSO_READ = ("excluded", "repeat")
TOUCHED = {"true": 1.0, "1": 1.0, "false": 0.0, "0": 0.0}


class AnnotatorCheck:
    """The result of `tercet.check_annotators`. Printing it gives a summary."""

    def __init__(self, report: AnnotatorsReport, answers: Answers, reading: Reading, seed: int) -> None:
        self._report, self._answers, self._reading, self._seed = report, answers, reading, seed

    @cached_property
    def report(self) -> dict[str, Any]:
        """What report.json holds."""
        software = version("tercet")
        return {
            "version": software,
            "seed": self._seed,
            **msgspec.to_builtins(self._reading),
            **self._report.publish(),
            "methods_text": " ".join([*self._report.describe_methods(), f"We used Tercet {software}."]),
            "files": ["annotators.csv", "report.html", "report.json"],
        }

    def table(self, name: str = "annotators") -> "pd.DataFrame":
        """Each annotator's flags and measures, indexed by name."""
        return convert_table(self._report.list_tables(), name)

    def save(self, folder: Folder) -> None:
        """Write the files of `tercet annotators`. Only annotators.csv names anyone."""
        with open_marks([], None) as marks:
            section = Section(ANNOTATORS.title, marks, self._report.summarise())
            page = write_report(f"Results for {self._reading.source}", [section], self.report["methods_text"])
        inputs = self._answers.source.paths if self._answers.source else ()
        save_files(folder, self.report, page, self._report.list_tables(), {}, inputs, "png", "double")

    def __repr__(self) -> str:
        return "\n".join([*self._reading.summarise(is_pooled=False), *self._report.summarise()])


def check_annotators(
    answers: "Answers | pd.DataFrame | str | PathLike[str]", *, seed: int = 0, callback: Progress | None = None
) -> AnnotatorCheck:
    """Measure how each annotator answered, and flag those who deserve a second look. It excludes nobody.

    Each person is compared with the others in their condition. People whom the table marks as excluded are checked
    too, but nobody is compared with them.

    Parameters
    ----------
    answers, seed, callback
        As for `tercet.fit`.

    Raises
    ------
    Refusal
        If the answers do not say who gave them.
    """
    check_seed(seed)
    answers = answers if isinstance(answers, Answers) else read(answers)
    everyone = include_set_aside(answers, ALSO_READ)
    if answers.task.has_confidence and has_column(answers, "touched"):
        cells = read_column(everyone, "touched")
        everyone = replace(everyone, touched=np.array([TOUCHED.get(cell.casefold(), np.nan) for cell in cells]))
    result = ANNOTATORS.run(everyone, ANNOTATORS.defaults, int(seed), callback or (lambda _: None))
    report = AnnotatorsReport(result, Context.of_answers(everyone))
    return AnnotatorCheck(report, answers, _describe_rows_read(answers, everyone), int(seed))


def _describe_rows_read(answers: Answers, everyone: Answers) -> Reading:
    """The rows that were set aside and then included are not left out."""
    source = answers.source
    if source is None or everyone.lines is None:
        return describe_reading(everyone)
    included = set(everyone.lines.tolist())
    left_out = {reason: [line for line in lines if line not in included] for reason, lines in source.left_out.items()}
    still_left_out = {reason: lines for reason, lines in left_out.items() if lines}
    source = replace(source, left_out=still_left_out, n_usable_rows=len(included))
    return describe_reading(replace(everyone, source=source))
