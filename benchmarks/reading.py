"""How often the reader stops at a file without a header, in the right layout and in wrong ones, on simulated answers.

python -m benchmarks.reading --repeats 10
"""

import argparse
import tempfile
from itertools import product
from pathlib import Path

import numpy as np

from tercet.reading import AmbiguousReading, Options, read_files

SIZES = [(10, 30), (10, 120), (30, 1_000), (200, 20_000)]
# For each kind of file, the start of the options that read it best, unless that is the usual order.
KINDS = {
    "target, closer, farther": "",
    "odd last": "--task odd_one_out --column odd=3",
    "noise": "",
    "sorted options": "",
    "odd first": "--task odd_one_out --column odd=1",
    "odd second": "--task odd_one_out --column odd=2",
    "central first": "--task most_central --column central=1",
    "central last": "--task most_central --column central=3",
    "central first, sorted": "--task most_central --column central=1",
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
        place = ["first", "second", "last"].index(kind.split()[1].rstrip(","))
        rows = np.take_along_axis(rows, (picked[:, None] + np.arange(3) - place) % 3, axis=1)
    else:
        rows = np.where((opposite[:, 2] < opposite[:, 1])[:, None], rows, rows[:, [0, 2, 1]])
    if "sorted" in kind:
        rows[:, 1:] = np.sort(rows[:, 1:], axis=1)
    return rows[:, {"target last": [1, 2, 0], "farther second": [0, 2, 1]}.get(kind, [0, 1, 2])]


def count_stops(path: Path, seeds: range) -> None:
    print(
        f"items, rows, guessing, kind: of {len(seeds)} files, stopped / offered the right reading / offered only others"
    )
    for (n_items, n_rows), guessing, kind in product(SIZES, [0, 0.3], KINDS):
        n_stopped = n_right = n_wrong = 0
        for seed in seeds:
            np.savetxt(path, simulate(kind, n_items, n_rows, guessing, seed), fmt="%d")
            try:
                read_files([(path, path.name)], Options())
            except AmbiguousReading as stop:
                n_stopped += 1
                # A small file is offered the usual order, for the researcher to confirm.
                flags = [one.options.to_flags() for one in stop.suggestions if "too few" not in stop.cause]
                is_right = bool(KINDS[kind]) and any(text.startswith(KINDS[kind]) for text in flags)
                n_right += is_right
                n_wrong += bool(flags) and not is_right
        print(f"{n_items}, {n_rows}, {guessing}, {kind}: {n_stopped} / {n_right} / {n_wrong}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--repeats", type=int, default=10)
    parser.add_argument("--seed", type=int, default=100)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        count_stops(Path(folder) / "answers.csv", range(arguments.seed, arguments.seed + arguments.repeats))


if __name__ == "__main__":
    main()
