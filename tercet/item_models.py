"""A model of how alike items are: features with a way to compare them, or a square table of similarities."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

SIMILARITIES = {
    "cosine": "the cosine of its features",
    "dot": "the dot product of its features",
    "euclidean": "the Euclidean distance between its features",
}
SQUARE = {"similarities": "its table of similarities", "distances": "its table of distances"}
VALUES_PER_PART = 2_000_000


@dataclass(frozen=True, eq=False)
class ItemModel:
    items: np.ndarray
    # One row per item. A square table has one column per item too.
    values: np.ndarray
    # A key of SIMILARITIES or of SQUARE.
    similarity: str
    # The file that it was read from, and the network that computed it, if Tercet ran one.
    source: str = ""
    network: str = ""
    paths: tuple[Path, ...] = ()
    notes: tuple[str, ...] = ()

    def select(self, rows: np.ndarray) -> Self:
        values = self.values[np.ix_(rows, rows)] if self.similarity in SQUARE else self.values[rows]
        return replace(self, items=self.items[rows], values=values)

    def measure(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """The similarity of each pair of items, of which only the order means anything."""
        if self.similarity in SQUARE:
            return self.values[first, second] * (-1 if self.similarity == "distances" else 1)
        values = self.values / (np.abs(self.values).max() or 1)
        if self.similarity == "cosine":
            values = values / np.maximum(np.linalg.norm(values, axis=1, keepdims=True), 1e-300)
        found, step = np.empty(len(first)), max(1, VALUES_PER_PART // values.shape[1])
        for start in range(0, len(first), step):
            one, other = (values[items[start : start + step]] for items in (first, second))
            is_gap = self.similarity == "euclidean"
            found[start : start + step] = -np.linalg.norm(one - other, axis=1) if is_gap else np.vecdot(one, other)
        # Pairs that are equally alike must not differ by a rounding error.
        return (found / (np.abs(found).max(initial=0) or 1)).round(12)

    def describe(self) -> dict[str, Any]:
        return {"similarity": self.similarity, "source": self.source, "network": self.network}
