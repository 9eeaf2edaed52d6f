"""The tables that hold a result."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from tercet.files.csv_writing import write_csv


@dataclass(frozen=True)
class ResultTable:
    header: Sequence[str]
    # Called for each use, so that a large table is never held whole.
    list_rows: Callable[[], Iterable[Sequence[object]]]
    # All the user's text that the rows may hold.
    names: Sequence[str]

    def write(self) -> Iterator[bytes]:
        return write_csv(self.header, self.list_rows(), names=self.names)


def tabulate(key: str, names: Sequence[str], titles: Sequence[str], values: np.ndarray) -> ResultTable:
    """A row of numbers for each name."""
    return ResultTable(
        [key, *titles], lambda: ([name, *row.tolist()] for name, row in zip(names, values, strict=True)), names
    )


def tabulate_maps(names: Sequence[str], maps: np.ndarray) -> ResultTable:
    def list_rows() -> Iterator[list[object]]:
        for number, points in enumerate(maps.tolist(), start=1):
            yield from ([name, number, *point] for name, point in zip(names, points, strict=True))

    return ResultTable(["item", "map", *number_titles("x", maps.shape[2])], list_rows, names)


def tabulate_preferences(people: Sequence[str], preferences: np.ndarray) -> ResultTable:
    return tabulate("annotator", people, number_titles("map", preferences.shape[1]), preferences)


def number_titles(stem: str, n_columns: int) -> list[str]:
    return [f"{stem}{number}" for number in range(1, n_columns + 1)]
