import tracemalloc
from contextlib import contextmanager
from types import SimpleNamespace


@contextmanager
def measure_memory():
    """Afterwards, `peak` is the most bytes that Python held for what ran inside."""
    memory = SimpleNamespace()
    tracemalloc.start()
    try:
        yield memory
        memory.peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
