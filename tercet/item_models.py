"""A model of how alike items are: features with a way to compare them, or a square table of similarities."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from tercet.catalogue import SIMILARITIES

AUTO = "auto"
CHOICES = (AUTO, *SIMILARITIES)
SQUARE = {"similarities": "its table of similarities", "distances": "its table of distances"}
VALUES_PER_PART = 2_000_000
# From here on, a table is taken for an embedding.
MIN_EMBEDDING_COLUMNS = 30


@dataclass(frozen=True, eq=False)
class ItemModel:
    items: np.ndarray
    # One row per item. A square table has one column per item too, and NaN for the pairs that it lacks.
    values: np.ndarray
    # A key of SIMILARITIES or of SQUARE, or AUTO.
    similarity: str
    # The file that it was read from, and the network that computed it, if Tercet ran one.
    source: str = ""
    network: str = ""
    paths: tuple[Path, ...] = ()
    notes: tuple[str, ...] = ()
    # The headings of the table's columns that were used.
    columns: tuple[str, ...] = ()
    # Of the table, if a study stores it.
    checksum: str = ""

    def find_rows(self, items: np.ndarray) -> np.ndarray:
        """Each item's row, or -1."""
        rows = {item: row for row, item in enumerate(self.items.tolist())}
        return np.array([rows.get(item, -1) for item in items.tolist()])

    def has_pairs(self, queries: np.ndarray) -> np.ndarray:
        """For rows of three items, whether the model gives all their similarities."""
        if self.similarity not in SQUARE:
            return np.ones(len(queries), dtype=bool)
        return ~np.isnan(self.values[queries, np.roll(queries, 1, axis=1)]).any(axis=1)

    def select(self, rows: np.ndarray) -> Self:
        values = self.values[np.ix_(rows, rows)] if self.similarity in SQUARE else self.values[rows]
        return replace(self, items=self.items[rows], values=values)

    def measure(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """The similarity of each pair of items, of which only the order means anything."""
        if self.similarity in SQUARE:
            return self.values[first, second] * (-1 if self.similarity == "distances" else 1)
        values = self.values / (np.abs(self.values).max() or 1)
        if self.similarity == "standardised":
            values = values / np.where(np.ptp(values, axis=0) > 0, values.std(axis=0), 1)
        if self.similarity == "cosine":
            values = values / np.maximum(np.linalg.norm(values, axis=1, keepdims=True), 1e-300)
        found, step = np.empty(len(first)), max(1, VALUES_PER_PART // values.shape[1])
        for start in range(0, len(first), step):
            one, other = (values[items[start : start + step]] for items in (first, second))
            is_gap = self.similarity in ("euclidean", "standardised")
            found[start : start + step] = -np.linalg.norm(one - other, axis=1) if is_gap else np.vecdot(one, other)
        # Pairs that are equally alike must not differ by a rounding error.
        return (found / (np.abs(found).max(initial=0) or 1)).round(12)


def choose_similarity(values: np.ndarray) -> str:
    """The measure for a table of features. It goes by the table alone.

    The cosine ignores a row's length. That suits an embedding, but with a few ratings the length is much of what is
    known: (1, 1) and (7, 7) have a cosine of 1.
    """
    values = values[:, np.ptp(values, axis=0) > 0]
    if not values.size:
        return "euclidean"
    spreads = values.std(axis=0)
    # Coordinates and principal components lie around zero, and their spreads say how much each one matters.
    are_coordinates = ((values.min(axis=0) < 0) & (values.max(axis=0) > 0)).all()
    if values.shape[1] >= MIN_EMBEDDING_COLUMNS:
        has_units = not are_coordinates and spreads.max() > 100 * np.median(spreads)
        return "standardised" if has_units else "cosine"
    # Otherwise a price in dollars would outweigh every rating.
    return "standardised" if not are_coordinates and spreads.max() > 2 * spreads.min() else "euclidean"
