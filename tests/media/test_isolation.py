import os
import time

import pytest

from tercet.errors import Refusal
from tercet.files.isolation import run_isolated


@pytest.mark.parametrize(
    ("function", "argument", "seconds", "cause"),
    [(os._exit, 1, 60, "damaged"), (time.sleep, 60, 0.5, "took more than"), (bytearray, 10**10, 60, "memory")],
)
def test_a_decoder_that_crashes_hangs_or_is_greedy_costs_only_its_own_file(function, argument, seconds, cause):
    with pytest.raises(Refusal, match=cause):
        run_isolated(function, argument, seconds=seconds)
    first, second = (run_isolated(os.getpid, seconds=60) for _ in range(2))
    assert first == second != os.getpid()
