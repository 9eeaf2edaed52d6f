"""Checking items that claim to be converted already, as those of a study file do.

Converting a JPEG or a clip again would change what annotators get. So these are decoded in full, and then kept as they
are. Any other image is encoded anew, without loss.
"""

import io
from pathlib import Path

from crowd.errors import Refusal
from crowd.media import clips
from crowd.media.audio import BAND_EDGES_HZ
from crowd.media.base import Medium, unpack
from crowd.media.image import convert_image
from tercet.files.archives import NamedFile, read_file
from tercet.files.encoded import Encoded, check_size
from tercet.files.isolation import run_isolated

# A converted clip of the greatest length has about 65 MB.
MAX_BYTES = 100 * 10**6
# By medium: the ending and container of a converted clip, and the codecs that its streams may have.
CLIP_FORMATS = {
    "audio": ("mp3", "mp3", [["mp3"]]),
    "video": ("mp4", "mov", [["h264"], ["h264", "aac"]]),
}
N_BANDS = len(BAND_EDGES_HZ) - 1
NOT_CONVERTED = "It is not a clip as Tercet stores it. Upload it as an item instead."


def restore_image(file: NamedFile) -> Encoded:
    from PIL import Image

    check_size(file.size, MAX_BYTES)
    content = read_file(file)
    if content.startswith(b"\xff\xd8\xff") and content.endswith(b"\xff\xd9"):
        # Only to refuse a damaged one. Encoding without loss would take most of the time.
        convert_image(io.BytesIO(content), len(content))
        segments = getattr(Image.open(io.BytesIO(content), formats=["JPEG"]), "applist", [])
        if [name for name, _ in segments] == ["APP0"]:
            return Encoded(content, "jpg")
    return convert_image(io.BytesIO(content), len(content), lossless=True).files["image"]


def restore_clip(file: NamedFile, medium: Medium) -> Encoded:
    if not clips.is_installed():
        raise Refusal(clips.NOT_INSTALLED)
    with unpack(file, MAX_BYTES) as path:
        run_isolated(_play_through, path, medium.name, medium.formats, seconds=clips.MAX_CONVERSION_SECONDS)
        return Encoded(path.read_bytes(), CLIP_FORMATS[medium.name][0])


def _play_through(path: Path, medium: str, formats: str) -> None:
    from crowd.media.containers import DAMAGED, check_complete, check_length, open_container
    from crowd.media.soundtracks import read_soundtrack
    from crowd.media.video_conversion import MAX_RATE, SHOWN_SIDE

    _, kind, codecs = CLIP_FORMATS[medium]
    with open_container(path, formats) as container:
        found = [stream.codec_context and stream.codec_context.codec.canonical_name for stream in container.streams]
        if not container.format.name.startswith(kind) or found not in codecs:
            raise Refusal(NOT_CONVERTED)
        sound = read_soundtrack(container)
    seconds = sound.seconds if sound else 0.0
    with open_container(path, formats) as container:
        for number, frame in enumerate(container.decode(video=0) if container.streams.video else []):
            if frame.is_corrupt or max(frame.width, frame.height) > SHOWN_SIDE:
                raise Refusal(DAMAGED if frame.is_corrupt else NOT_CONVERTED)
            seconds = max(seconds, frame.time or 0, (number + 1) / MAX_RATE)
            check_length(seconds)
        check_complete(container, seconds)
