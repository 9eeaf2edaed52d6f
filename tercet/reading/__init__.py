"""From any lab's files to `Answers`. `pipeline` has the steps in order."""

from tercet.options import ROLES, AmbiguousReading, Options, Suggestion
from tercet.reading.peeking import Peek, peek
from tercet.reading.pipeline import read, read_files

__all__ = ["ROLES", "AmbiguousReading", "Options", "Peek", "Suggestion", "peek", "read", "read_files"]
