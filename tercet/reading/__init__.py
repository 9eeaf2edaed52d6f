"""From any lab's files to `Answers`, in three steps.

1. Open the tables: `opening`, `header_row`.
2. Map their columns to roles: `column_mapping`, by the options and by `headings`.
3. Load and check the rows: `loading`, `responses`, `row_checks`, `assembling`, `column_order`.
"""

from tercet.catalogue import ROLES
from tercet.options import AmbiguousReading, Options, Suggestion
from tercet.reading.pipeline import read, read_files

__all__ = ["ROLES", "AmbiguousReading", "Options", "Suggestion", "read", "read_files"]
