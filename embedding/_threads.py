"""Work on several cores. How it is divided never depends on their number, so neither does a result."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numba

Job = TypeVar("Job")
Done = TypeVar("Done")


def map_on_cores(work: Callable[[Job], Done], jobs: Sequence[Job]) -> list[Done]:
    """`work` must spend its time in compiled code. NUMBA_NUM_THREADS limits the cores."""
    n_threads = min(len(jobs), numba.config.NUMBA_NUM_THREADS)
    if n_threads < 2:
        return list(map(work, jobs))
    with ThreadPoolExecutor(n_threads) as pool:
        return list(pool.map(work, jobs))
