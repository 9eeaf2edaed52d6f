"""What sounds and videos share, short of the decoding, which needs an optional package."""

import hashlib
from abc import abstractmethod
from collections.abc import Iterable, Mapping
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from crowd.errors import Refusal
from crowd.media.base import Entry, Facts, Medium, Prepared, Wishes, unpack
from tercet.files.archives import NamedFile
from tercet.files.encoded import Encoded
from tercet.files.isolation import run_isolated

MAX_BYTES = 2 * 10**9
# Three of them must be played well within the ten minutes for which a trial is held.
MAX_SECONDS = 120
MAX_CONVERSION_SECONDS = 1_800
# In LUFS, as in EBU R 128.
EQUAL_LOUDNESS = -23
NOT_INSTALLED = (
    "Sounds and videos need PyAV, which is the optional extra tercet[media]. "
    'To install it, run this in the folder that you installed Tercet from: pip install ".[media]"'
)


def is_installed() -> bool:
    return all(map(find_spec, ("av", "pyloudnorm")))


class Clips(Medium):
    plays = True
    texts = {
        "play": "Play",
        "played": "Played",
        "choose": "Choose",
        "play_first": "You can answer once all have played to the end.",
        "play_keys": "The letter on each is the key that plays it.",
        "play_blocked": "Your browser did not start playing. Press the button to start.",
        "cannot_play": "This browser cannot play the study's clips. Please open the link in another one.",
        "volume_heading": "Check your sound",
        "volume": "Play the tones, and set your volume so that they are clear and comfortable.",
        "volume_failed": "The tones could not be played. Please connect headphones or speakers, and try again.",
        "volume_question": "How many tones did you hear?",
        "volume_wrong": "That was not right. Please check your volume, and play the tones again.",
    }

    def list_entries(self, file: NamedFile, wishes: Wishes) -> list[Entry]:
        return [Entry(file.path, partial(self._prepare, file, wishes))]

    @abstractmethod
    def convert(self, path: Path, wishes: Wishes) -> Prepared:
        """It runs in a process of its own, and may write beside `path`."""

    def _prepare(self, file: NamedFile, wishes: Wishes) -> Prepared:
        if not is_installed():
            raise Refusal(NOT_INSTALLED)
        with unpack(file, MAX_BYTES) as path:
            return run_isolated(self.convert, path, wishes, seconds=MAX_CONVERSION_SECONDS)


def pack_clip(files: Mapping[str, Encoded], facts: Facts, notes: Iterable[str]) -> Prepared:
    """The converted file has no metadata, so it tells duplicates."""
    return Prepared(hashlib.sha256(files["image"].content).hexdigest(), files, facts, " ".join(filter(None, notes)))
