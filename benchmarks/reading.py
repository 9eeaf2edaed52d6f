"""How often the reader warns that a file without a header is misread, on simulated answers.

python -m benchmarks.reading --repeats 10
"""

import argparse
import tempfile
from itertools import product
from pathlib import Path

import numpy as np

from tercet.reading import Options, read_files

# For each kind of file, the start of the options that the warning must give, if there must be one.
KINDS = {
    "target, closer, farther": "",
    "odd last": "",
    "noise": "",
    "odd first": "--task odd_one_out --column odd=1",
    "odd second": "--task odd_one_out --column odd=2",
    "central first": "--task most_central --column central=1",
    "central last": "--task most_central --column central=3",
    "target last": "--column target=3 --column closer=1",
    "farther second": "--column target=1 --column closer=3",
}


def draw_queries(rng: np.random.Generator, n_items: int, n_rows: int) -> np.ndarray:
    rows = rng.integers(n_items, size=(2 * n_rows + 20, 3))
    return rows[(rows != np.roll(rows, 1, axis=1)).all(axis=1)][:n_rows]


def simulate(kind: str, n_items: int, n_rows: int, guessing: float, seed: int) -> np.ndarray:
    """Answers about points in three dimensions, of which a share are guesses."""
    rng = np.random.default_rng(seed)
    rows = draw_queries(rng, n_items, n_rows)
    points = rng.normal(size=(n_items, 3))[rows]
    # The distance between the other two items.
    opposite = np.linalg.norm(np.roll(points, 1, axis=1) - np.roll(points, 2, axis=1), axis=2)
    is_guess = rng.random(len(rows)) < (1 if kind == "noise" else guessing)
    opposite[is_guess] = rng.random((is_guess.sum(), 3))
    if kind.startswith(("odd", "central")):
        picked = opposite.argmin(axis=1) if kind.startswith("odd") else opposite.argmax(axis=1)
        place = ["first", "second", "last"].index(kind.split()[1])
        return np.take_along_axis(rows, (picked[:, None] + np.arange(3) - place) % 3, axis=1)
    rows = np.where((opposite[:, 2] < opposite[:, 1])[:, None], rows, rows[:, [0, 2, 1]])
    return rows[:, {"target last": [1, 2, 0], "farther second": [0, 2, 1]}.get(kind, [0, 1, 2])]


def count_warnings(path: Path, repeats: int) -> None:
    print("items, rows, guessing, kind: files warned / with the right reading")
    for (n_items, n_rows), guessing, kind in product([(10, 120), (30, 1_000), (200, 20_000)], [0, 0.3], KINDS):
        flags = []
        for seed in range(repeats):
            np.savetxt(path, simulate(kind, n_items, n_rows, guessing, seed), fmt="%d")
            source = read_files([(path, path.name)], Options()).source
            assert source
            flags += [suggestion.options.to_flags() for suggestion in source.suggestions]
        n_right = sum(bool(KINDS[kind]) and text.startswith(KINDS[kind]) for text in flags)
        print(f"{n_items}, {n_rows}, {guessing}, {kind}: {len(flags)} / {n_right} of {repeats}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--repeats", type=int, default=10)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        count_warnings(Path(folder) / "answers.csv", arguments.repeats)


if __name__ == "__main__":
    main()
