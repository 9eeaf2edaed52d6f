"""Opening sound and video files with PyAV, and refusing those that are damaged or too long."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
from av.container import InputContainer

from crowd.errors import Refusal
from crowd.media.clips import MAX_SECONDS

# FFmpeg reads many more, among them playlists that name other files and addresses.
FORMATS = "mov,matroska,avi,gif,wav,w64,aiff,mp3,aac,flac,ogg"
DAMAGED = "It is damaged or incomplete."
# A recorder that cannot go back to its header leaves a huge size there.
UNKNOWN_WAV_SIZE = 0x7FFF0000


@contextmanager
def open_container(path: Path, formats: str) -> Iterator[InputContainer]:
    """`formats` completes "It is not"."""
    with path.open("rb") as file:
        start = file.read(8)
        # FFmpeg takes a WAV's length from the file's size.
        if start[:4] == b"RIFF" and path.stat().st_size < int.from_bytes(start[4:], "little") - 8 < UNKNOWN_WAV_SIZE:
            raise Refusal(DAMAGED)
    try:
        container = av.open(path, options={"format_whitelist": FORMATS}, metadata_errors="ignore")
    except av.FFmpegError as error:
        raise Refusal(f"It is damaged, or is not {formats}.") from error
    try:
        with container:
            yield container
    except Refusal:
        raise
    except (av.FFmpegError, ValueError) as error:
        raise Refusal(DAMAGED) from error


def check_length(seconds: float) -> None:
    # An encoder pads a clip that was cut to the limit.
    if seconds > MAX_SECONDS + 0.5:
        raise Refusal(f"It is longer than {MAX_SECONDS} seconds.")


def find_stated_seconds(container: InputContainer) -> float:
    """0 if the file does not say."""
    name = container.format.name
    # Without the header that also gives an encoder's delay, these lengths are guesses from the bit rate.
    is_guess = name == "aac" or (name == "mp3" and not container.start_time)
    # Matroska states where it ends.
    start = (container.start_time or 0) * name.startswith("matroska")
    return 0 if is_guess else ((container.duration or start) - start) / av.time_base


def check_complete(container: InputContainer, seconds: float) -> None:
    if not seconds or seconds < 0.98 * find_stated_seconds(container) - 0.2:
        raise Refusal(DAMAGED)
