"""From any lab's files to `Answers`."""

from tercet.reading.tables import read

__all__ = ["read"]
