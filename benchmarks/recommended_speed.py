"""The time and memory of `tercet fit` on simulated answers, with the recommended map and with 2-D t-STE."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.markdown import print_header, print_row
from benchmarks.waiting import write_answers

# Items, answers, and the rounds of which the median is taken.
SIZES = [(30, 1_000, 5), (40, 8_000, 5), (200, 100_000, 3), (200, 1_000_000, 1), (2_000, 1_000_000, 1)]
ANSWERS_PER_PERSON = 200


def run_fit(path: Path, method: str) -> tuple[float, float]:
    """Return the seconds, from start-up to the last file, and the peak memory in MB."""
    program = Path(sys.executable).with_name("tercet")
    command: list[str | Path] = [program, "fit", path, "--method", method, "--out", path.parent / method]
    start = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL).pid, 0)
    assert status == 0
    return time.perf_counter() - start, usage.ru_maxrss / 1_000


def main() -> None:
    print_header("`tercet fit`", "Items", "Answers", "auto", "Peak memory", "t-STE", "Ratio")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "answers.csv")
        for n_items, n_answers, n_rounds in SIZES:
            write_answers(path, n_items, n_answers, n_answers // ANSWERS_PER_PERSON)
            rounds = [[*run_fit(path, "auto"), run_fit(path, "tste")[0]] for _ in range(n_rounds)]
            ours, memory, theirs = map(statistics.median, zip(*rounds, strict=True))
            cells = [f"{ours:.1f} s", f"{memory:.0f} MB", f"{theirs:.1f} s", f"{ours / theirs:.1f}"]
            print_row(f"{n_items:,}", f"{n_answers:,}", *cells)


if __name__ == "__main__":
    main()
