import threading
import warnings
from itertools import count

import pytest

from tercet.analyses.side_by_side import run_side_by_side


def test_both_run_at_once_and_only_the_first_reports_and_warns():
    meeting, shares = threading.Barrier(2, timeout=60), []

    def first(progress):
        warnings.warn("of all answers", stacklevel=1)
        progress(0.5)
        meeting.wait()
        return "map"

    def second(progress):
        with warnings.catch_warnings(action="ignore"):
            progress(0.9)
            meeting.wait()
            return "score"

    with pytest.warns(UserWarning, match="of all answers"):
        assert run_side_by_side(first, second, shares.append) == ("map", "score")
    assert shares == [0.5]


def test_a_cancelled_fit_ends_the_other():
    has_started = threading.Event()

    def cancel(share):
        has_started.wait(60)
        raise KeyboardInterrupt

    def endless(progress):
        has_started.set()
        for step in count():
            progress(step)

    with pytest.raises(KeyboardInterrupt):
        run_side_by_side(lambda progress: progress(0), endless, cancel)


def test_an_error_of_the_second_is_raised():
    with pytest.raises(ZeroDivisionError):
        run_side_by_side(lambda _: "map", lambda _: 1 / 0, print)
