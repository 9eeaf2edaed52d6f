import os
import time
from pathlib import Path

import pytest

from tercet.errors import Refusal
from tercet.files import isolation
from tercet.files.isolation import run_isolated
from tests.system.server import wait_until


@pytest.mark.parametrize(
    ("function", "argument", "seconds", "cause"),
    [(os._exit, 1, 60, "damaged"), (time.sleep, 60, 0.5, "took more than"), (bytearray, 10**10, 60, "memory")],
)
def test_a_decoder_that_crashes_hangs_or_is_greedy_costs_only_its_own_file(function, argument, seconds, cause):
    with pytest.raises(Refusal, match=cause):
        run_isolated(function, argument, seconds=seconds)
    first, second = (run_isolated(os.getpid, seconds=60) for _ in range(2))
    assert first == second != os.getpid()


def test_a_crash_is_noticed_after_an_idle_process_has_left(monkeypatch):
    monkeypatch.setattr(isolation, "_idle", [])
    monkeypatch.setattr(isolation, "IDLE_SECONDS", 0.5)
    first = run_isolated(os.getpid, seconds=60)
    wait_until(lambda: not Path(f"/proc/{first}").exists())
    with pytest.raises(Refusal, match="damaged"):
        run_isolated(os._exit, 1, seconds=20)
