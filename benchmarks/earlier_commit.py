"""The estimators' speed and accuracy beside those of an earlier commit, on the same simulated answers in one run."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.inputs import ROOT, draw_queries
from benchmarks.markdown import print_header, print_row
from embedding import simulation

N_ANSWERS = 200_000
N_HELD_OUT = 50_000
N_ANNOTATORS = 500
N_SEEDS = 3
# Items, hidden maps, and whether the answers have a confidence.
STUDIES = [(200, 1, True), (200, 2, True), (200, 2, False), (1_000, 2, True), (1_000, 3, False)]
# The choice of the number of maps makes 20 fits, so it runs on one study only.
CHOICE_STUDY = STUDIES[1]


def simulate(n_items: int, n_maps: int, has_confidence: bool, seed: int) -> dict[str, np.ndarray]:
    rng = np.random.default_rng(seed)
    queries = draw_queries(n_items, N_ANSWERS + N_HELD_OUT, rng)
    who = rng.integers(N_ANNOTATORS, size=len(queries))
    thresholds = rng.dirichlet(np.ones(n_maps), N_ANNOTATORS).cumsum(axis=1)[who, :-1]
    used = (rng.random((len(who), 1)) > thresholds).sum(axis=1)
    rows, confidence = np.empty_like(queries), np.empty(len(queries))
    for number, points in enumerate(rng.normal(size=(n_maps, n_items, 2))):
        rows[used == number], confidence[used == number] = simulation.answer_queries(
            points, queries[used == number], noise=0.15, slider=has_confidence, random_state=rng
        )
    columns = {"rows": rows, "annotators": who, "is_held_out": np.arange(len(rows)) >= N_ANSWERS}
    return columns | {"n_maps": np.array(n_maps)} | ({"confidence": confidence} if has_confidence else {})


def measure(checkout: Path, job: Path, name: str, seed: int) -> list[float]:
    command = [sys.executable, "-P", str(Path(__file__).with_name("earlier_commit_worker.py")), str(job), name]
    environment = os.environ | {"PYTHONPATH": str(checkout)}
    return json.loads(subprocess.check_output([*command, str(seed)], env=environment))


def compare(earlier: Path, study: tuple[int, int, bool], name: str) -> None:
    results, job = [], earlier / "job.npz"
    for seed in range(N_SEEDS):
        np.savez(job, allow_pickle=False, **simulate(*study, seed))
        results.append([measure(checkout, job, name, seed) for checkout in (earlier, ROOT)])
    (old_seconds, old_score), (seconds, score) = np.mean(results, axis=0)
    cells = [f"{old_score:.4f}", f"{score:.4f}", f"{seconds:.2f} s", f"{old_seconds / seconds:.1f}"]
    print_row(name, f"{study[0]:,}", study[1], "slider" if study[2] else "plain", *cells)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commit", default="b415a3a")
    commit = parser.parse_args().commit
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", commit, "embedding"], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        print_header(f"Beside {commit}", "Method", "Items", "Maps", "Answers", "Then", "Now", "Time", "Speed-up")
        for name in ("TSTE", "TSPTE", "AnnotatorReliability"):
            compare(Path(folder), STUDIES[0], name)
        for name in ("AnnotatorMixture", "MVTE"):
            for study in STUDIES:
                compare(Path(folder), study, name)
        compare(Path(folder), CHOICE_STUDY, "choose_n_maps")


if __name__ == "__main__":
    main()
