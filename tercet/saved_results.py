"""The file from which `tercet.load` restores a result: a ZIP with its facts as JSON and its arrays as .npz.

It may come from anyone, so it holds no pickle, and nothing in it is compressed: it cannot unpack to more than its size.
"""

import io
import json
import re
from pathlib import Path
from typing import Any, Self
from zipfile import ZIP_STORED, ZipFile, ZipInfo

import numpy as np
from msgspec.structs import asdict, astuple, replace

from tercet.analyses import FITS
from tercet.analyses.base import AnalysisResult, AnnotatorArray, Array
from tercet.analyses.fits import Fit, MapsFit
from tercet.analyses.several_maps import SeveralMaps
from tercet.analyses.single_maps import SingleMap
from tercet.analyses.storage import decode_result, encode_result
from tercet.analyses.trust import Trust
from tercet.answers import Answers
from tercet.errors import Refusal
from tercet.methods import METHODS
from tercet.reports import Context, make_report
from tercet.reports.base import LeftOut
from tercet.reports.fits import FitReport
from tercet.reports.reading import Reading
from tercet.tasks import TASKS

FILE_NAME = "saved-result.zip"
FACTS, ARRAYS = "facts.json", "arrays.npz"
FORMAT_VERSION = 1
FIT_TYPES: list[type[Fit]] = [Trust, *(analysis.result_type for analysis in FITS.values())]
TYPE_OF_TAG = {kind.__struct_config__.tag: kind for kind in FIT_TYPES}


class SavedResult(AnalysisResult, frozen=True, kw_only=True, tag="saved-result"):
    """It says no more about single people than the tables beside it do."""

    version: int = FORMAT_VERSION
    # A `Fit`, whose items and annotators are names. Its tag says which kind.
    fit: Any
    reading: Reading
    # What report.json holds.
    report: dict[str, Any]
    n_left_out: int
    # The items of each answer, if the result has a table with a row for each.
    rows: Array | None = None

    @classmethod
    def of_report(cls, report: FitReport[Any], reading: Reading, published: dict[str, Any]) -> Self:
        fit, answers, rows = report.result, report.context.answers, None
        if fit.annotators:
            fit = replace(fit, annotators=AnnotatorArray(np.array(report.people, dtype=str)))
        if isinstance(fit, SeveralMaps):
            fit = replace(fit, answer_counts=None)
            if fit.consistency and answers is not None:
                rows = Array(report.method.select_usable(answers).rows)
        n_left_out = report.context.find_left_out().n_answers
        return cls(fit=fit, reading=reading, report=published, n_left_out=n_left_out, rows=rows)

    def make_report(self) -> FitReport[Any]:
        answers = None
        if self.rows:
            ones = np.ones(len(self.rows.values))
            answers = Answers(
                TASKS[self.fit.task].resize(self.fit.task_sizes), self.fit.items.values, self.rows.values, ones, ones
            )
        context = Context(
            name_items=np.ndarray.tolist,
            name_annotators=np.ndarray.tolist,
            find_left_out=lambda: LeftOut(self.n_left_out),
            answers=answers,
        )
        report = make_report(self.fit, context)
        assert isinstance(report, FitReport)
        return report


def write_saved(saved: SavedResult) -> bytes:
    facts, arrays = encode_result(saved)
    content = io.BytesIO()
    with ZipFile(content, "w") as archive:
        # A ZipInfo has a fixed date, so that equal results give equal files.
        archive.writestr(ZipInfo(FACTS), json.dumps(facts))
        archive.writestr(ZipInfo(ARRAYS), arrays)
    return content.getvalue()


def read_saved(folder: Path) -> SavedResult:
    path = folder / FILE_NAME if folder.is_dir() else folder
    if not folder.exists():
        raise Refusal(f"There is no folder {folder}.")
    if _holds_separate_fits(folder):
        # A file of an earlier result may still lie there.
        raise Refusal(
            f"{folder} holds separate results or a difference scale, which cannot be loaded. Read its tables, such as "
            "map.csv, as they are."
        )
    if not path.exists() and (folder / "report.json").exists():
        raise Refusal(
            f"{folder} has no {FILE_NAME}, so it was written by an earlier version of Tercet, or by another command "
            "than fit or trust. Its tables can be read as they are. To load a result, fit the answers again."
        )
    if not path.exists() or (path == folder and path.suffix != ".zip"):
        raise Refusal(f"{folder} is no saved result. Give the folder that `tercet fit --out` or `Result.save` wrote.")
    try:
        content = path.read_bytes()
    except OSError as error:
        raise Refusal(f"Cannot read {path}: {error.strerror}.") from error
    try:
        return _decode(content, path)
    except Refusal:
        raise
    except Exception as error:  # ZIP, JSON, NumPy and the reports each have their own errors.
        raise Refusal(f"{path} is damaged. Copy it again from where it came, or fit the answers again.") from error


def _holds_separate_fits(folder: Path) -> bool:
    try:
        return "n_fits" in json.loads((folder / "report.json").read_bytes())
    except (OSError, ValueError, TypeError):
        return False


def _decode(content: bytes, path: Path) -> SavedResult:
    with _open_uncompressed(content) as archive:
        facts = json.loads(archive.read(FACTS))
        if _is_from_later_version(facts):
            raise Refusal(f"{path} was saved by a later version of Tercet. Upgrade Tercet to load it.")
        arrays = archive.read(ARRAYS)
    _check_sizes(arrays)
    fit = decode_result(TYPE_OF_TAG[facts["fit"]["format"]], facts["fit"], lambda: arrays)
    saved = replace(decode_result(SavedResult, facts, lambda: arrays), fit=fit)
    _check_shapes(fit)
    # Whatever else does not fit together should fail now, and not when it is first used.
    report = saved.make_report()
    report.list_tables()
    "".join([*saved.reading.summarise(), *report.summarise(), saved.report["methods_text"]])
    return saved


def _is_from_later_version(facts: dict[str, Any]) -> bool:
    if facts["version"] > FORMAT_VERSION:
        return True
    fit = facts["fit"]
    is_known = fit["format"] in TYPE_OF_TAG and fit["method"] in METHODS and fit["task"] in TASKS
    return not is_known and bool(re.fullmatch(r"[\w-]+/\d+", fit["format"]))


def _open_uncompressed(content: bytes) -> ZipFile:
    archive = ZipFile(io.BytesIO(content))
    if any(entry.compress_type != ZIP_STORED for entry in archive.infolist()):
        raise ValueError("an entry is compressed")
    return archive


def _check_sizes(arrays: bytes) -> None:
    """An array without content can claim any number of rows."""
    with _open_uncompressed(arrays) as archive:
        for entry in archive.infolist():
            with archive.open(entry) as file:
                if max(np.lib.format.read_array(file, allow_pickle=False).shape, default=0) > len(arrays):
                    raise ValueError(f"{entry.filename} is longer than its file")


def _check_shapes(fit: Fit) -> None:
    arrays = {name: field.values for name, field in asdict(fit).items() if isinstance(field, Array)}
    n_people = {len(field.values) for field in astuple(fit) if isinstance(field, AnnotatorArray)}
    if arrays["items"].dtype.kind != "U" or arrays["items"].ndim != 1 or len(n_people) > 1:
        raise ValueError("the names do not fit the arrays")
    if isinstance(fit, MapsFit) and (arrays["maps"].ndim != 3 or arrays["maps"].shape[1] != len(arrays["items"])):
        raise ValueError("the maps do not fit the items")
    if isinstance(fit, SingleMap) and fit.placement:
        placement = fit.placement.load()
        if placement.predict(placement.centre[None]).shape != fit.points[:1].shape:
            raise ValueError("the placement does not fit the map")
