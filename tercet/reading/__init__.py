"""From any lab's files to `Answers`."""

from tercet.reading.options import ROLES, AmbiguousReading, Options, Suggestion
from tercet.reading.tables import Peek, peek, read, read_files

__all__ = ["ROLES", "AmbiguousReading", "Options", "Peek", "Suggestion", "peek", "read", "read_files"]
