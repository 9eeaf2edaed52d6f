"""Runs a decoder in a process of its own, so that one that is slow, greedy or crashes holds up nobody else."""

import atexit
import os
import sys
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Executor
from typing import Any, TypeVar

from tercet.errors import Refusal

T = TypeVar("T")
MAX_MEMORY_BYTES = 4 * 10**9
# Starting takes longer than most conversions, so the process waits for the next file.
IDLE_SECONDS = 10
START_SECONDS = 120

# A process serves one caller at a time, so that a crash costs no other upload its file.
_idle: list[Executor] = []
# A pool that outlives the modules it uses prints a traceback.
atexit.register(_idle.clear)


def run_isolated(function: Callable[..., T], *arguments: Any, seconds: float) -> T:
    # Unlike multiprocessing, it does not run the caller's script again.
    import loky

    try:
        pool: Any = _idle.pop()
    except IndexError:
        threads = {"OPENBLAS_NUM_THREADS": "1"}
        pool = loky.ProcessPoolExecutor(1, timeout=IDLE_SECONDS, initializer=_give_way, env=threads)
    try:
        # The pool would miss the crash of a process that it starts for the same call.
        pool.submit(int).result(START_SECONDS)
        return pool.submit(function, *arguments).result(seconds)
    except (TimeoutError, BrokenExecutor, MemoryError) as error:
        pool.shutdown(kill_workers=True)
        pool = None
        if isinstance(error, TimeoutError):
            raise Refusal(f"Converting it took more than {seconds:,g} seconds. Save a smaller copy.") from error
        raise Refusal("It is damaged, or needs too much memory to convert.") from error
    finally:
        if pool:
            _idle.append(pool)


def _give_way() -> None:
    if sys.platform == "linux":
        import resource

        # Below the workers, but not so far that busy ones would starve it.
        os.nice(10)
        soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
        if soft == resource.RLIM_INFINITY:
            resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, hard))
