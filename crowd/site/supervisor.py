"""Keeps the web server and the workers alive, and ends them all together."""

import logging
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Collection
from contextlib import suppress
from queue import SimpleQueue

from crowd.errors import Refusal
from crowd.site import environment
from crowd.site.processes import name_worker
from crowd.site.scratch import ScratchFolder, remove_abandoned_folders

logger = logging.getLogger(__name__)

MAX_LONG_WORKERS = 3
RESTART_PAUSE_SECONDS = 2
STOP_GRACE_SECONDS = 4
FROZEN_AFTER_SECONDS = 45


def check_port_is_free(host: str, port: int) -> str:
    """Return the host's numeric address. granian shares a busy port silently, so we must look first."""
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        socket.create_server(address, family=family).close()
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise Refusal(f"Cannot listen on {host} port {port}: {cause}. Choose another --port or --host.") from error
    return str(address[0])


class Child:
    """One process, in a group of its own so that whatever it starts ends with it."""

    def __init__(self, *arguments: str, host: str = "") -> None:
        self.role = arguments[0]
        # -P keeps a folder named like one of our packages from being imported from the working directory.
        self._command = [sys.executable, "-P", "-m", "crowd.site.processes", *arguments]
        self.scratch = ScratchFolder()
        folders = dict.fromkeys(["TMPDIR", environment.SCRATCH_FOLDER], str(self.scratch.path))
        self._environment = os.environ | {environment.BOUND_HOST: host} | folders
        self.start()

    def start(self) -> None:
        self._line, other_end = socket.socketpair()
        self._line.setblocking(False)
        with other_end:
            self.process = subprocess.Popen(
                self._command, env=self._environment, stdin=other_end.fileno(), start_new_session=True
            )
        self.started, self._silence = time.monotonic(), 0.0

    def kill_if_frozen(self, seconds_waited: float) -> None:
        """No clock is read, since the time in which the whole machine was suspended must not count."""
        self._silence += seconds_waited
        with suppress(OSError):
            self._line.recv(4096)
            self._silence = 0
        if self._silence > FROZEN_AFTER_SECONDS:
            logger.warning("The %s process has been frozen for %s s. Ending it.", self.role, FROZEN_AFTER_SECONDS)
            self.process.kill()

    @property
    def name(self) -> str:
        return name_worker(self.process.pid)

    def end(self, grace: float = 0) -> None:
        if grace:
            self.process.terminate()
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(grace)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        self._line.close()
        self.scratch.empty()


class Supervisor:
    def __init__(self, *, web: Child | None, has_workers: bool) -> None:
        remove_abandoned_folders()
        # Short runs have a worker of their own, so that they never wait behind a long one.
        queues = ["short"] + ["long"] * min(MAX_LONG_WORKERS, max(1, (os.cpu_count() or 1) - 2))
        self.web = web
        self.workers = [Child("worker", queue) for queue in queues if has_workers]
        self.dead_workers: SimpleQueue[str] = SimpleQueue()

    def restart_the_dead(self, seconds_waited: float) -> None:
        """This needs no database, where a frozen worker may be holding the lock."""
        for child in filter(None, [self.web, *self.workers]):
            child.kill_if_frozen(seconds_waited)
            if child.process.poll() is not None and time.monotonic() - child.started > RESTART_PAUSE_SECONDS:
                logger.warning("The %s process ended (status %s). Restarting it.", child.role, child.process.poll())
                child.end()
                self.dead_workers.put(child.name)
                child.start()

    def kill_workers(self, names: Collection[str]) -> None:
        for worker in self.workers:
            if worker.name in names:
                worker.process.kill()

    def end(self) -> None:
        for worker in self.workers:
            worker.end()
        if self.web:
            self.web.end(STOP_GRACE_SECONDS)
        for child in filter(None, [self.web, *self.workers]):
            child.scratch.remove()
