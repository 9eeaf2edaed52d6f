"""Large fits on one core and on all."""

import time

import numba
import numpy as np

from benchmarks.inputs import draw_queries
from benchmarks.markdown import print_header, print_row
from embedding import TSTE, SPoSE, simulation

N_ITEMS = 2_000


def main() -> None:
    rng, n_cores = np.random.default_rng(0), numba.config.NUMBA_NUM_THREADS
    rows, _ = simulation.answer_queries(rng.normal(size=(N_ITEMS, 5)), draw_queries(N_ITEMS, 3_000_000, rng), noise=0.2)
    print_header("Seconds", "Fit", "One core", f"{n_cores} cores", "Ratio")
    for model in (TSTE(5, random_state=0), SPoSE(penalty=10, n_init=2, random_state=0)):
        model.fit(rows[(rows < 100).all(axis=1)])
        seconds = []
        for numba.config.NUMBA_NUM_THREADS in (1, n_cores):
            start = time.perf_counter()
            model.fit(rows)
            seconds.append(time.perf_counter() - start)
        print_row(type(model).__name__, *seconds, seconds[0] / seconds[1])


if __name__ == "__main__":
    main()
