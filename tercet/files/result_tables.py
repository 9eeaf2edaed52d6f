from collections.abc import Iterator, Sequence

import numpy as np

from tercet.files.csv_writing import write_csv

Map = Sequence[Sequence[float]]


def write_map_csv(names: Sequence[str], maps: Sequence[Map]) -> Iterator[bytes]:
    axes = [f"x{axis}" for axis in range(1, len(maps[0][0]) + 1)]
    rows = (
        [name, number, *point]
        for number, points in enumerate(maps, start=1)
        for name, point in zip(names, points, strict=True)
    )
    return write_csv(["item", "map", *axes], rows, names=names)


def write_distances_csv(names: Sequence[str], distances: np.ndarray) -> Iterator[bytes]:
    rows = ([name, *row.tolist()] for name, row in zip(names, distances, strict=True))
    return write_csv(["item", *names], rows, names=names)


def write_preferences_csv(people: Sequence[str], preferences: np.ndarray) -> Iterator[bytes]:
    header = ["annotator", *(f"map{number + 1}" for number in range(preferences.shape[1]))]
    rows = ([person, *shares] for person, shares in zip(people, preferences.tolist(), strict=True))
    return write_csv(header, rows, names=people)
