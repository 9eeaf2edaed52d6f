"""Odd-one-out answers: accuracy on real ones, and the command's time and memory on as many as THINGS has."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import tercet
from benchmarks.inputs import draw_queries, find_data_folder
from benchmarks.markdown import print_header, print_row
from benchmarks.seeds import describe_spread, repeat
from tercet.methods import METHODS

N_SEEDS = 10
N_ITEMS = 1_854
N_ANNOTATORS = 12_000
SIZES = (500_000, 1_000_000, 5_000_000)
ROWS_PER_PART = 100_000


def score(answers: tercet.Answers, method: str, dimensions: int, seed: int) -> float:
    return tercet.fit(answers, method, dimensions=dimensions, seed=seed).report["held_out"]["accuracy"]


def write_simulated(path: Path, n_rows: int) -> None:
    """In parts, since a child process starts with its parent's peak memory."""
    rng = np.random.default_rng(0)
    truth, names = rng.normal(size=(N_ITEMS, 5)), np.array([f"object_{n:04}" for n in range(N_ITEMS)], dtype=object)
    for start in range(0, n_rows, ROWS_PER_PART):
        rows = draw_queries(N_ITEMS, ROWS_PER_PART, rng)
        opposite = np.linalg.norm(truth[np.roll(rows, 1, axis=1)] - truth[np.roll(rows, 2, axis=1)], axis=2)
        odd = rows[np.arange(len(rows)), (opposite * rng.lognormal(0, 0.3, opposite.shape)).argmin(axis=1)]
        frame = pd.DataFrame(names[np.column_stack([rows, odd])], columns=["item1", "item2", "item3", "odd"])
        frame["annotator"] = rng.integers(N_ANNOTATORS, size=len(rows))
        frame.to_csv(path, mode="a" if start else "w", header=not start, index=False)


def measure_command(path: Path, method: str) -> tuple[float, float]:
    """Return the processor's seconds and the peak gigabytes of the whole process."""
    arguments = ["fit", str(path), "--method", method, "--dimensions", "5", "--out", str(path.parent / "out")]
    quiet = subprocess.DEVNULL
    process = subprocess.Popen([Path(sys.executable).with_name("tercet"), *arguments], stdout=quiet, stderr=quiet)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"tercet fit --method {method} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 10**9


def main() -> None:
    folder, methods = find_data_folder(__doc__), [name for name in METHODS if not METHODS[name].needs_confidence]
    print_header("Simulated, 1,854 items, 5-D", "Method", "Rows", "Time", "Per million rows", "Peak memory")
    with tempfile.TemporaryDirectory() as scratch:
        for n_rows in SIZES:
            write_simulated(path := Path(scratch, "answers.csv"), n_rows)
            for method in methods if n_rows == SIZES[-1] else ["tste"]:
                seconds, peak = measure_command(path, method)
                print_row(
                    method, f"{n_rows:,}", f"{seconds:.0f} s", f"{seconds / n_rows * 10**6:.1f} s", f"{peak:.2f} GB"
                )
    answers = tercet.read(folder / "social" / "answers.csv")
    print_header("Real answers: social", "Method", "2-D", "5-D")
    for method in methods:
        print_row(method, *(describe_spread(repeat(partial(score, answers, method, size), N_SEEDS)) for size in (2, 5)))


if __name__ == "__main__":
    main()
