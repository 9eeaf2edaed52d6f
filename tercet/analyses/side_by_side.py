"""Two long fits on two cores. Their results are the same as one after the other."""

import threading
import warnings
from collections.abc import Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from typing import TypeVar

from tercet.progress import Progress

First = TypeVar("First")
Second = TypeVar("Second")


def has_second_core() -> bool:
    import numba

    return numba.config.NUMBA_NUM_THREADS > 1


def run_side_by_side(
    first: Callable[[Progress], First], second: Callable[[Progress], Second], progress: Progress
) -> tuple[First, Second]:
    """`first` runs on this thread and reports the progress, so it should be the longer. If it raises, both end.

    `second` waits for the first report. By then `first` has warned of its answers, which the other might silence.
    """
    from threadpoolctl import threadpool_limits

    may_start, must_end = threading.Event(), threading.Event()

    def report(share: float) -> None:
        may_start.set()
        progress(share)

    def check_ending(_: float) -> None:
        if must_end.is_set():
            raise CancelledError

    def run_second() -> Second:
        may_start.wait()
        check_ending(0)
        return second(check_ending)

    # Each fit changes these two settings of the whole process, and might put back what the other had set.
    with warnings.catch_warnings(), threadpool_limits(1, "blas"), ThreadPoolExecutor(1) as pool:
        pending = pool.submit(run_second)
        try:
            found = first(report)
            may_start.set()
            return found, pending.result()
        finally:
            must_end.set()
            may_start.set()
