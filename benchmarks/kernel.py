"""What the kernel's own `log` and `exp` buy: whole fits with them, and with those of the C library."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.inputs import ROOT
from benchmarks.markdown import print_header, print_row

N_ROUNDS = 3
ESTIMATORS = ("TSTE(2)", "TSTE(10)", "TSPTE(2)", "AnnotatorReliability(2)", "AnnotatorMixture(2, n_init=2)")
# Per step, since rounding can change the number of steps. The first fit compiles.
TIME_A_STEP = """
import time
import numpy as np
from embedding import *

rng = np.random.default_rng(0)
truth, queries = rng.normal(size=(100, 2)), designs.balanced_random(100, 50_000, rng)
answers = simulation.answer_queries(truth, queries, noise=0.15, slider=True, random_state=rng)
model = {estimator}.set_params(random_state=0).fit(*answers)
started = time.process_time()
model.fit(*answers)
print((time.process_time() - started) / model.n_iter_)
"""


def time_step(folder: Path, estimator: str) -> float:
    command = [sys.executable, "-c", TIME_A_STEP.format(estimator=estimator)]
    return float(subprocess.check_output(command, cwd=folder, env=os.environ | {"PYTHONPATH": str(folder)}))


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copytree(ROOT / "embedding", folder / "embedding", ignore=shutil.ignore_patterns("__pycache__"))
        with (folder / "embedding" / "_kernel.py").open("a") as kernel:
            print("_log, _exp = math.log, math.exp", file=kernel)
        print_header("50,000 simulated answers about 100 items", "Estimator", "A step", "Times as long with C's")
        for estimator in ESTIMATORS:
            rounds = [(time_step(ROOT, estimator), time_step(folder, estimator)) for _ in range(N_ROUNDS)]
            own, of_library = map(min, zip(*rounds, strict=True))
            print_row(estimator, f"{1e6 * own:.0f} µs", f"{of_library / own:.1f}")


if __name__ == "__main__":
    main()
