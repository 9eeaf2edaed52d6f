"""The steps of a reading: choose the tables, find their layouts, load the cells, judge the rows, and assemble."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tercet.answers import Answers
from tercet.errors import Refusal
from tercet.files.array_tables import read_frame
from tercet.files.tables import Table
from tercet.options import AmbiguousReading, Options, Suggestion, add_keywords
from tercet.reading.assembling import assemble
from tercet.reading.choosing import Chosen, choose_sheets, list_named_headings
from tercet.reading.layouts import Layout, find_layout
from tercet.reading.loading import Cells, load_cells
from tercet.reading.remarks import N_NAMED, Remarks, propose_marked_rows, remark
from tercet.reading.rows import Verdict, judge_rows
from tercet.reading.sheets import open_sheet
from tercet.reading.triplet_rows import recognise_reading
from tercet.source import Source, stamp_files
from tercet.wording import list_some

if TYPE_CHECKING:
    import pandas as pd

MAX_SUGGESTIONS = 8
# Each suggestion is tried on this many rows before it is offered.
N_TRIED_ROWS = 10_000


def read(
    source: "str | os.PathLike[str] | Iterable[str | os.PathLike[str]] | pd.DataFrame",
    *,
    task: str | None = None,
    columns: Mapping[str, str | int | None] | None = None,
    where: Mapping[Any, Any] | None = None,
    scale: str | Sequence[Any] | None = None,
) -> Answers:
    """Read the answers to a triplet, odd-one-out or most-central experiment.

    Parameters
    ----------
    source : path, list of paths, or DataFrame
        Among several files, each is one annotator unless it has an annotator column.
    task : {"slider", "choice", "odd_one_out", "most_central"}, optional
        What the rows answer, where the headings do not say.
    columns : dict, optional
        From a role, such as "target", to a heading or a position counted from 1. None says that no column has the role.
    where : dict, optional
        From a column to the value, or list of values, of the rows to keep.
    scale : str or pair, optional
        The responses that mean "surely left" and "surely right", such as "f:j" or (1, 6).

    Raises
    ------
    Refusal
        If the source cannot be read, or could be read in two ways. The message gives the arguments for each.

    Examples
    --------
    >>> import pandas as pd
    >>> trials = pd.DataFrame({"ref": ["elm"], "left": ["oak"], "right": ["pine"], "key": ["j"]})
    >>> read(trials, scale="f:j").to_frame()
      target closer farther left right
    0    elm   pine     oak  oak  pine
    """
    options = Options.from_keywords(task, columns, where, scale)
    try:
        answers = _read_source(source, options)
    except AmbiguousReading as error:
        error.args = (add_keywords(str(error), error.suggestions),)
        raise error.with_traceback(None) from None
    assert answers.source
    suggestions = answers.source.suggestions
    for message in answers.source.warnings:
        warnings.warn(add_keywords(message, suggestions), stacklevel=2)
    notes = [add_keywords(note, suggestions) for note in answers.source.notes]
    return replace(answers, source=replace(answers.source, notes=notes))


def read_files(files: Sequence[tuple[Path, str]], options: Options) -> Answers:
    """Each file is its path and the name to show."""
    return _read_origin(list(files), options, tuple(path for path, _ in files))


def open_origin(origin: Any, options: Options) -> Chosen:
    """`origin` is a list of files as for `read_files`, or a DataFrame."""
    if isinstance(origin, list):
        return choose_sheets(origin, options)
    sheet = open_sheet(Table("The DataFrame", partial(read_frame, origin)), list_named_headings(options))
    return Chosen(sheet.name, [sheet], [], options.where)


def _read_source(source: Any, options: Options) -> Answers:
    if hasattr(source, "iloc") and hasattr(source, "columns"):
        # A copy, so that sorting the frame afterwards cannot give an answer another row's group.
        return _read_origin(source.copy(), options, ())
    sources = [source] if isinstance(source, str) or not isinstance(source, Iterable) else list(source)
    if not all(isinstance(path, str | os.PathLike) for path in sources):
        raise Refusal("The source must be a path, a list of paths or a DataFrame. Wrap an array in pandas.DataFrame.")
    paths = [Path(path).expanduser() for path in sources]
    return read_files([(path, path.name) for path in paths], options)


def _read_origin(origin: Any, given: Options, paths: tuple[Path, ...]) -> Answers:
    chosen, asked = open_origin(origin, given), given
    options = replace(given, where=chosen.where)
    if (own := recognise_reading(chosen.sheets[0])).task and given.task in ("", own.task):
        given, options = (one.add(task=own.task, columns=own.columns, where=own.where) for one in (given, options))

    def restore(suggestion: Suggestion) -> Suggestion:
        """With the option that chose the tables."""
        return replace(suggestion, options=replace(suggestion.options, where=given.where | suggestion.options.where))

    try:
        cells, verdict = _judge(chosen, options)
    except AmbiguousReading as error:
        suggestions = _complete(_take_top(chosen), error.suggestions)
        raise AmbiguousReading(error.cause, [*map(restore, suggestions[:MAX_SUGGESTIONS])]) from None
    answers = assemble(chosen.name, cells, verdict)
    remarks = Remarks()
    if chosen.skipped:
        say = remarks.warn if len(chosen.sheets) > 1 else remarks.note
        say(f"Not read, since the columns are not those of the answers: {list_some(chosen.skipped, N_NAMED)}.")
    remark(remarks, answers, cells, verdict, given)
    layout = cells.layouts[0]
    # Left and right beside closer and farther may hold something else than the options.
    roles = [
        role
        for role in layout.columns
        if role in layout.form or role not in ("left", "right") or answers.shown is not None
    ]
    source = Source(
        name=chosen.name,
        columns={role: layout.sheet.describe(layout.columns[role]) for role in roles},
        options=_spell_out(cells.layouts, roles, given),
        n_usable_rows=int(verdict.tally.is_usable.sum()),
        paths=paths,
        origin=origin,
        given=asked,
        stamps=stamp_files(paths),
        table_names=tuple(sheet.name for sheet in chosen.sheets),
        offsets=cells.offsets,
        left_out=verdict.tally.list_lines(cells.get("line")),
        **vars(remarks),
    )
    return replace(answers, source=source)


def _judge(chosen: Chosen, options: Options) -> tuple[Cells, Verdict]:
    first, *others = layouts = [find_layout(sheet, options) for sheet in chosen.sheets]
    for other in others:
        if other.form != first.form:
            raise Refusal(
                f"{other.sheet.name} does not fit {first.sheet.name}: it has the columns {', '.join(other.form)}, "
                f"and not {', '.join(first.form)}. Read them apart, or choose the columns with --column ROLE=NAME."
            )
    cells = load_cells(layouts, options)
    verdict = judge_rows(chosen.name, cells, options)
    if not verdict.tally.is_usable.any():
        left_out = verdict.tally.list_lines(cells.get("line")).items()
        causes = "".join(f" Line {cells.name_line(lines[0])} {reason}." for reason, lines in left_out)
        raise AmbiguousReading(f"{chosen.name} has no usable rows.{causes}", propose_marked_rows(cells, options))
    return cells, verdict


def _take_top(chosen: Chosen) -> tuple[Chosen, bool]:
    """The first rows of each table, and whether those are all."""
    most = max(200, N_TRIED_ROWS // len(chosen.sheets))
    tops = [list(islice(sheet.table.read_records(), most)) for sheet in chosen.sheets]
    sheets = [
        replace(sheet, table=replace(sheet.table, read_records=top.__iter__))
        for sheet, top in zip(chosen.sheets, tops, strict=True)
    ]
    return replace(chosen, sheets=sheets), max(map(len, tops)) < most


def _complete(top: tuple[Chosen, bool], suggestions: list[Suggestion], depth: int = 2) -> list[Suggestion]:
    """Try each suggestion, so that one that raises a further question comes with its answers."""
    (chosen, is_whole), complete = top, []
    for suggestion in suggestions[:MAX_SUGGESTIONS]:
        try:
            _judge(chosen, suggestion.options)
        except Refusal as error:
            further = (
                _complete(top, error.suggestions, depth - 1) if depth and isinstance(error, AmbiguousReading) else []
            )
            complete += [replace(other, meaning=f"{suggestion.meaning} {other.meaning}") for other in further]
            if further or is_whole:
                continue
        complete.append(suggestion)
    return complete


def _spell_out(layouts: list[Layout], roles: list[str], options: Options) -> Options:
    """A role whose heading differs between the tables is left to be found again."""
    first = layouts[0]
    shared = [role for role in roles if all(role in o.columns and o.refer(role) == first.refer(role) for o in layouts)]
    return options.add(task="" if first.task.has_target else first.task.name, columns=first.refer(*shared))
