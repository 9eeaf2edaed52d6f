"""What the supervisor's children run: `python -m crowd.site.processes web HOST PORT` or `... worker QUEUE`."""

import os
import resource
import select
import signal
import socket
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from crowd.site.environment import SCRATCH_FOLDER, WEB_THREADS
from crowd.site.scratch import empty_folder

# A browser may keep six connections open.
MAX_CONNECTIONS = 10_000
# For the database, images and uploads.
SPARE_FILES = 200


def name_worker(pid: int) -> str:
    return f"{socket.gethostname()}:{pid}"


def raise_file_limit() -> int:
    """Return how many connections the limit on open files then allows."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = MAX_CONNECTIONS + SPARE_FILES
    allowed = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
    if soft != resource.RLIM_INFINITY and soft < allowed:
        resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))
    return max(WEB_THREADS, allowed - SPARE_FILES)


def _stay_with_supervisor() -> None:
    """Send it a heartbeat every second. It holds the other end of standard input, which closes even after a kill -9."""
    with suppress(OSError):
        while not select.select([0], [], [], 1)[0]:
            os.write(0, b".")
    # The supervisor is gone, and the next one may be long in coming.
    with suppress(OSError, KeyError):
        empty_folder(Path(os.environ[SCRATCH_FOLDER]))
    os.killpg(0, signal.SIGKILL)


def _run_web(host: str, port: str) -> None:
    import multiprocessing

    from granian import Granian
    from granian.constants import Interfaces, Loops
    from granian.log import LogLevels

    # Forking is unsafe once a thread runs.
    multiprocessing.set_start_method("spawn")
    Granian(
        "crowd.api.front:application",
        address=host,
        port=int(port),
        interface=Interfaces.ASGINL,
        backlog=4096,
        # An open connection, even an idle one, counts against this limit. Those beyond it wait their turn.
        backpressure=raise_file_limit(),
        websockets=False,
        loop=Loops.uvloop,
        log_level=LogLevels.error,
        workers_kill_timeout=2,
    ).serve()


def _give_way(niceness: int) -> None:
    """Volunteers wait for the web server, so it comes before fits."""
    os.nice(niceness)
    # Linux may share the processor by session first, and each child has its own. It takes ten changes a second.
    for _ in range(10):
        with suppress(OSError):
            Path("/proc/self/autogroup").write_text(str(niceness))
            return
        time.sleep(0.1)


def _run_worker(queue: str) -> None:
    from django.conf import settings

    from crowd.site.celery import app

    _give_way(settings.WORKER_NICENESS)
    # Django's checks import every view, which a worker never needs.
    os.environ["CELERY_SKIP_CHECKS"] = "1"
    # The other pools fork or share threads, which numba's runtime does not survive.
    app.start(
        [
            "--quiet",
            "worker",
            "--pool=solo",
            f"--queues={queue}",
            "--without-gossip",
            "--without-mingle",
            "--without-heartbeat",
        ]
    )


if __name__ == "__main__":
    threading.Thread(target=_stay_with_supervisor, daemon=True).start()
    if sys.argv[1] == "web":
        _run_web(*sys.argv[2:])
    else:
        _run_worker(sys.argv[2])
