"""A model of how alike items are: features and a way to compare them, a square table of similarities, or answers."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from tercet.catalogue import SIMILARITIES

AUTO = "auto"
CHOICES = (AUTO, *SIMILARITIES)
SQUARE = {"similarities": "its table of similarities", "distances": "its table of distances"}
# In place of a similarity, for a model that is given by its answers.
ANSWERS = "answers"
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

    def has_pairs(self, queries: np.ndarray) -> np.ndarray:
        """For rows of two or three items, whether the model gives all their similarities."""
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


@dataclass(frozen=True, kw_only=True, eq=False)
class AnsweringModel:
    """It says nothing of the queries that it did not answer."""

    items: np.ndarray
    # As in `Answers`.
    rows: np.ndarray
    conditions: np.ndarray | None
    condition_names: tuple[str, ...]
    # Each row's weight, or 0 for a tie.
    votes: np.ndarray
    # Of the whole table, whichever rows are kept: the usable answers, their queries, and the other rows with text.
    n_answers: int
    n_queries: int
    n_unusable: int
    # As in `ItemModel`.
    source: str = ""
    paths: tuple[Path, ...] = ()
    notes: tuple[str, ...] = ()
    checksum: str = ""

    def align(self, items: np.ndarray, positions: np.ndarray) -> Self:
        """Keep the answers about these items. `positions` says where each of its own is among them, or is -1."""
        rows = positions.astype(np.int32)[self.rows]
        stays = (rows >= 0).all(axis=1)
        conditions = None if self.conditions is None else self.conditions[stays]
        return replace(self, items=items, rows=rows[stays], conditions=conditions, votes=self.votes[stays])


Model = ItemModel | AnsweringModel


def locate_names(known: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Each wanted name's position among the known ones, or -1."""
    positions = {name: position for position, name in enumerate(known.tolist())}
    return np.array([positions.get(name, -1) for name in wanted.tolist()], dtype=np.int64)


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
