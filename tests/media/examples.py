"""A few items of each medium other than images, for the tests that all must pass."""

from functools import cache

import pytest

from tests.clips import list_videos, make_tone, record

MAKERS = {
    "text": lambda: {"words.txt": "cat\n<b>dog</b>\nقطة\n猫\n=1+1".encode()},
    "video": lambda: list_videos(5, sound=make_tone(seconds=0.4, rate=48_000)),
    "audio": lambda: {f"{n}.wav": record(make_tone(150 * n, 0.3)) for n in range(1, 6)},
}
each_medium = pytest.mark.parametrize("medium", MAKERS)


@cache
def make_files(medium):
    return MAKERS[medium]()
