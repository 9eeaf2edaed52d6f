"""Numbers that describe items, known before anyone has answered."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

# Follows the name of a result that used them, wherever it is shown.
WITH_FEATURES = "with item features"
NO_EVIDENCE = "A map that was fitted with features is no evidence that those features agree with people."


@dataclass(frozen=True, eq=False)
class Features:
    # Names, or a study's item ids.
    items: np.ndarray
    # One row per item.
    values: np.ndarray
    # The file or folder that they were read from.
    source: str = ""
    # The network that computed them, if Tercet ran it.
    model: str = ""
    # The files on disk, which a result must not overwrite.
    paths: tuple[Path, ...] = ()
    notes: tuple[str, ...] = ()
    # The headings of the table's columns that were used.
    columns: tuple[str, ...] = ()
    # Whether the map is to place other items than these, so that its fit should test how well it can.
    places_others: bool = False

    def select(self, rows: np.ndarray) -> Self:
        return replace(self, items=self.items[rows], values=self.values[rows])
