"""Where answers came from, and how they were read."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tercet.options import Options, Suggestion


@dataclass(frozen=True, kw_only=True)
class Source:
    name: str
    # The heading of each role's column.
    columns: dict[str, str]
    # Explicit options that repeat this reading.
    options: Options
    # A row of votes is one row here, though it gives an answer for each side.
    n_usable_rows: int
    # The files on disk, which a result must not overwrite.
    paths: tuple[Path, ...] = ()
    # What was read, for reading further columns: each file's path and name, or the DataFrame.
    origin: Any = field(default=None, repr=False, compare=False)
    given: Options = field(default_factory=Options)
    stamps: tuple[tuple[int, int] | None, ...] = ()
    # Lines are numbered through all the tables. These are each table's name, and the number before its first line.
    table_names: tuple[str, ...] = ()
    offsets: tuple[int, ...] = ()
    # The lines left out for each reason, which finishes the sentence "The row ...".
    left_out: dict[str, list[int]] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # Those that the warnings and notes name.
    suggestions: list[Suggestion] = field(default_factory=list)

    def name_lines(self, lines: Iterable[int]) -> list[int | str]:
        """The lines as a report gives them: 17 in one table, and "p2.csv:17" in several."""
        if len(self.table_names) < 2:
            return [int(line) for line in lines]
        places = ((bisect_left(self.offsets, line) - 1, line) for line in lines)
        return [f"{self.table_names[table]}:{line - self.offsets[table]}" for table, line in places]


def stamp_files(paths: Iterable[Path]) -> tuple[tuple[int, int] | None, ...]:
    """What shows that a file has changed."""
    return tuple((path.stat().st_size, path.stat().st_mtime_ns) if path.exists() else None for path in paths)
