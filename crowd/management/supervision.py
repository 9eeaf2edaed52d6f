"""The loop that `serve` and `work` share: restart what died, and do what depends on time passing."""

import logging
import signal
import threading
from collections.abc import Callable
from contextlib import suppress

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import connection
from filelock import FileLock, Timeout

from crowd import tasks
from crowd.analysis.recovery import recover_runs
from crowd.analysis.workers import forget_workers
from crowd.management.installation import mark_database_in_use
from crowd.prolific.following import follow_recruitments
from crowd.prolific.sending import carry_out_payouts
from crowd.site.supervisor import Supervisor
from crowd.upkeep.backups import back_up_if_due
from crowd.upkeep.notices import send_notices
from crowd.upkeep.offsite import copy_if_due

logger = logging.getLogger(__name__)

TICK_SECONDS = 0.2
RECONCILE_SECONDS = 1
# With the seconds between two rounds. Each has a thread, since any of them may wait long for a disk or a server.
DUTIES: dict[Callable[[], None], float] = {
    back_up_if_due: 5,
    copy_if_due: 5,
    send_notices: 15,
    follow_recruitments: 2,
    carry_out_payouts: 2,
}


def listen_for_stop() -> threading.Event:
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        # nohup asks to outlive the terminal.
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda *_: threading.Thread(target=stopping.set).start())
    return stopping


def supervise(supervisor: Supervisor, stopping: threading.Event, is_ready: Callable[[], bool], welcome: str) -> None:
    try:
        threading.Thread(target=_keep_reconciling, args=[supervisor, stopping], daemon=True).start()
        # Workers on other machines have neither the items nor the site's secret.
        for duty, seconds in DUTIES.items() if supervisor.web else ():
            threading.Thread(target=_keep_doing, args=[duty, seconds, stopping], daemon=True).start()
        while not stopping.wait(TICK_SECONDS):
            supervisor.restart_the_dead(TICK_SECONDS)
            if welcome and is_ready():
                print(f"{welcome}\nPress Ctrl-C to stop.", flush=True)
                welcome = ""
    finally:
        supervisor.end()
    # A run cut off here starts again at once, without waiting to look silent.
    with suppress(DatabaseError):
        recover_runs(ended := [worker.name for worker in supervisor.workers])
        forget_workers(ended)


def _keep_reconciling(supervisor: Supervisor, stopping: threading.Event) -> None:
    """In a thread, so that a slow database or broker never delays a restart."""
    while not stopping.is_set():
        dead = [supervisor.dead_workers.get() for _ in range(supervisor.dead_workers.qsize())]
        try:
            mark_database_in_use()
            forget_workers(dead)
            supervisor.kill_workers(tasks.reconcile(dead))
        except Exception as error:  # Whatever failed, the next round must still come.
            logger.warning("Could not check on runs (%s: %s). Trying again.", type(error).__name__, error)
            connection.close()
        stopping.wait(RECONCILE_SECONDS)


def _keep_doing(duty: Callable[[], None], seconds: float, stopping: threading.Event) -> None:
    """Sites that share a data folder take turns, so no two rounds of one duty overlap."""
    while not stopping.wait(seconds):
        try:
            with suppress(Timeout), FileLock(settings.DATA_DIR / f"{duty.__name__}.lock", timeout=0):
                duty()
        except Exception as error:  # Whatever failed, the next round must still come.
            logger.warning("%s failed (%s: %s). Trying again.", duty.__name__, type(error).__name__, error)
        finally:
            connection.close()
