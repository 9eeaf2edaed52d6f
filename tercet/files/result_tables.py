"""The tables that hold a result."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from tercet.files.csv_writing import write_csv, write_square


@dataclass(frozen=True)
class ResultTable:
    header: Sequence[str]
    # Called for each use, so that a large table is never held whole.
    list_rows: Callable[[], Iterable[Sequence[object]]]
    # All the user's text that the rows may hold.
    names: Sequence[str]

    def write(self) -> Iterator[bytes]:
        return write_csv(self.header, self.list_rows(), names=self.names)


@dataclass(frozen=True)
class SquareTable(ResultTable):
    """A number for each pair of items."""

    # Called only when the table is used, since it may take seconds.
    compute: Callable[[], np.ndarray]

    def write(self) -> Iterator[bytes]:
        yield from write_square(self.header[0], self.names, self.compute())


def tabulate_pairs(names: Sequence[str], compute: Callable[[], np.ndarray]) -> SquareTable:
    return SquareTable(["item", *names], lambda: tabulate("item", names, names, compute()).list_rows(), names, compute)


def tabulate(key: str, names: Sequence[str], titles: Sequence[str], values: np.ndarray) -> ResultTable:
    """A row of numbers for each name."""
    return ResultTable(
        [key, *titles], lambda: ([name, *row.tolist()] for name, row in zip(names, values, strict=True)), names
    )


def tabulate_maps(names: Sequence[str], maps: np.ndarray, predicted: np.ndarray | None = None) -> ResultTable:
    """`predicted` marks the items that only their features placed, in a fit that had features."""
    marks = [[]] * len(names) if predicted is None else predicted[:, None].tolist()

    def list_rows() -> Iterator[list[object]]:
        for number, points in enumerate(maps.tolist(), start=1):
            yield from ([name, number, *point, *mark] for name, point, mark in zip(names, points, marks, strict=True))

    header = ["item", "map", *number_titles("x", maps.shape[2]), *["predicted"] * (predicted is not None)]
    return ResultTable(header, list_rows, names)


def tabulate_preferences(people: Sequence[str], preferences: np.ndarray) -> ResultTable:
    return tabulate("annotator", people, number_titles("map", preferences.shape[1]), preferences)


def number_titles(stem: str, n_columns: int) -> list[str]:
    return [f"{stem}{number}" for number in range(1, n_columns + 1)]
