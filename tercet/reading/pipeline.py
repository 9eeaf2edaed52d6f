"""The three steps of a reading, and the record of how it went."""

import os
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from tercet.answers import Answers
from tercet.errors import Refusal
from tercet.files.names import fold_name
from tercet.files.numbers import is_number
from tercet.options import AmbiguousReading, Options, Suggestion, add_keywords, offer
from tercet.reading.assembling import assemble
from tercet.reading.column_mapping import Layout, map_columns, suggest_named_items
from tercet.reading.column_order import check_column_order
from tercet.reading.loading import Cells, load_cells
from tercet.reading.opening import Opened, open_origin
from tercet.reading.own_tables import recognise_reading
from tercet.reading.row_checks import Rows, check_rows, suggest_marked_rows
from tercet.source import Source, stamp_files
from tercet.wording import list_some

if TYPE_CHECKING:
    import pandas as pd


def read(
    source: "str | os.PathLike[str] | Iterable[str | os.PathLike[str]] | pd.DataFrame",
    *,
    task: str | None = None,
    columns: Mapping[str, str | int | None] | None = None,
    where: Mapping[Any, Any] | None = None,
    scale: str | Sequence[Any] | None = None,
) -> Answers:
    """Read the answers to any of the tasks, from triplets to rankings, ratings and arrangements.

    Parameters
    ----------
    source : path, list of paths, or DataFrame
        Among several files, each is one annotator unless it has an annotator column.
    task : {"slider", "choice", "odd_one_out", "most_central", "rank", "select", "rating", "arrangement"}, optional
        What the rows answer, where the headings do not say.
    columns : dict, optional
        From a role, such as "target", to a heading or a position counted from 1. None says that no column has the role.
    where : dict, optional
        From a column to the value, or list of values, of the rows to keep.
    scale : str or sequence, optional
        The responses that mean "surely left" and "surely right", such as "f:j" or (1, 6), or every step between them.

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
        answers = read_source(source, options)
    except AmbiguousReading as error:
        error.args = (add_keywords(str(error), error.suggestions),)
        raise error.with_traceback(None) from None
    assert answers.source
    for message in answers.source.warnings:
        warnings.warn(message, stacklevel=2)
    notes = [add_keywords(note, answers.source.suggestions) for note in answers.source.notes]
    return replace(answers, source=replace(answers.source, notes=notes))


def read_files(files: Sequence[tuple[Path, str]], options: Options) -> Answers:
    """Each file is its path and the name to show."""
    return _read_origin(list(files), options, tuple(path for path, _ in files))


def read_source(source: Any, options: Options, name: str = "", *, keeps_strangers: bool = False) -> Answers:
    """As `read`, but it leaves warnings and doubts to the caller. `name` replaces that of a file.

    A row whose items are in no other row is usually left out, since no map could place them.
    """
    if hasattr(source, "iloc") and hasattr(source, "columns"):
        # A copy, so that sorting the frame afterwards cannot give an answer another row's group.
        return _read_origin(source.copy(), options, (), keeps_strangers)
    sources = [source] if isinstance(source, str) or not isinstance(source, Iterable) else list(source)
    if not all(isinstance(path, str | os.PathLike) for path in sources):
        raise Refusal("The source must be a path, a list of paths or a DataFrame. Wrap an array in pandas.DataFrame.")
    paths = tuple(Path(path).expanduser() for path in sources)
    return _read_origin([(path, name or path.name) for path in paths], options, paths, keeps_strangers)


def _read_origin(origin: Any, given: Options, paths: tuple[Path, ...], keeps_strangers: bool = False) -> Answers:
    opened = open_origin(origin, given)
    layouts = _map_tables(opened, given)
    cells = load_cells(opened.name, layouts)
    rows = check_rows(cells, keeps_strangers)
    answers = assemble(cells, rows)
    is_joined = answers.task.n_items > layouts[0].n_items or answers.task.roles != layouts[0].task.roles
    if layouts[0].task.picks_one and not is_joined:
        check_column_order(answers, layouts[0])

    layout, notes = layouts[0], _list_notes(answers, cells)
    # Left and right beside closer and farther may hold something else than the options.
    has_sides = "left" in layout.form or answers.shown is not None
    roles = [role for role in layout.columns if has_sides or role not in ("left", "right")]
    if "swapped" in roles and "swapped" not in given.columns:
        roles.remove("swapped")
    if "screen" in roles and not is_joined:
        roles.remove("screen")
    if "session" in roles and answers.sessions is None:
        roles.remove("session")
    source = Source(
        name=opened.name,
        columns={role: layout.sheet.describe(layout.columns[role]) for role in roles},
        options=_spell_out(layouts, roles),
        n_usable_rows=len(answers) if is_joined else int(rows.is_usable.sum()),
        paths=paths,
        origin=origin,
        given=given,
        stamps=stamp_files(paths),
        table_names=tuple(sheet.name for sheet in opened.sheets),
        offsets=cells.offsets,
        left_out=rows.list_left_out(cells),
        warnings=_list_warnings(answers, opened, cells, rows),
        notes=[offer(note, suggestions) for note, suggestions in notes.items()],
        suggestions=[suggestion for suggestions in notes.values() for suggestion in suggestions],
    )
    return replace(answers, source=source)


def _map_tables(opened: Opened, options: Options) -> list[Layout]:
    filters, own = list(opened.where), recognise_reading(opened.sheets[0])
    if own.task and options.task in ("", own.task):
        options = options.add(task=own.task, columns=own.columns, where=own.where)
        filters = list(opened.where | own.where)
    first, *others = layouts = [map_columns(sheet, options, filters, opened.variables) for sheet in opened.sheets]
    for other in others:
        if other.form != first.form:
            raise Refusal(
                f"{other.sheet.name} does not fit {first.sheet.name}: it has the columns {', '.join(other.form)}, "
                f"and not {', '.join(first.form)}. Read them apart, or say which column is which."
            )
    return layouts


def _spell_out(layouts: list[Layout], roles: list[str]) -> Options:
    """A role whose heading differs between the tables is left to be found again."""
    first = layouts[0]
    shared = [role for role in roles if all(role in o.columns and o.refer(role) == first.refer(role) for o in layouts)]
    return first.spell_out(shared)


def _list_notes(answers: Answers, cells: Cells) -> dict[str, list[Suggestion]]:
    """Each with the other readings that it offers."""
    layout, notes = cells.layouts[0], dict[str, list[Suggestion]]()
    if all(map(is_number, answers.items)):
        if any(cells.name_of_text[codes].any() for codes in cells.list_columns("file").values()):
            notes["The items keep their numbers, since the file names in the table do not match them one to one."] = []
        elif named := suggest_named_items(layout):
            notes["The items are numbers, and other columns hold their names."] = named
    if marked := suggest_marked_rows(cells):
        notes["Rows that are marked as practice, checks or rejected are not fitted."] = marked
    by_position = all(layout.options.columns.get(role, "").isdecimal() for role in layout.item_roles)
    has_numbers_on_top = layout.sheet.first_line > 1 and layout.sheet.headings[:3] == ["0", "1", "2"]
    if has_numbers_on_top or (by_position and not layout.sheet.unnamed):
        notes[f"The first row of {layout.sheet.name} is taken for a header."] = []
    n_unnamed = sum("annotator" not in one.columns for one in cells.layouts)
    if n_unnamed and len(cells.layouts) > 1:
        notes[f"Each of the {n_unnamed:,} tables without an annotator column counts as one annotator."] = []
    return notes


def _list_warnings(answers: Answers, opened: Opened, cells: Cells, rows: Rows) -> list[str]:
    messages = []
    folded = {name: fold_name(name) for name in answers.items}
    n_spellings = Counter(folded.values())
    twins = [name for name in answers.items if n_spellings[folded[name]] > 1]
    if twins and not cells.layouts[0].is_own:
        messages.append(f"Names that differ only in letter case or form count as different items: {list_some(twins)}.")
    if opened.skipped:
        messages.append(f"Not read, since the columns are not those of the answers: {list_some(opened.skipped, 5)}.")
    n_usable = np.bincount(cells.get("table")[rows.is_usable], minlength=len(opened.sheets))
    if not n_usable.all():
        empty = [opened.sheets[table].name for table in np.flatnonzero(n_usable == 0)]
        messages.append(f"There are no usable rows in {list_some(empty, 5)}.")
    return messages
