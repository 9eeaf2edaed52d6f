import threading
from collections.abc import Iterator
from contextlib import contextmanager

from crowd.errors import TooMany
from crowd.site.environment import WEB_THREADS

# Annotators' pages need the same threads, so a Prolific that hangs must not get them all.
_turns = threading.BoundedSemaphore(WEB_THREADS // 4)


@contextmanager
def wait_for_prolific() -> Iterator[None]:
    if not _turns.acquire(blocking=False):
        raise TooMany("Prolific is slow to reply, so nothing was done. Try again in a minute.")
    try:
        yield
    finally:
        _turns.release()
