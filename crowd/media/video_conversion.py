"""Any common video in; an upright MP4 with H.264 and AAC out, in standard colours and without metadata."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import chain, islice
from pathlib import Path
from typing import Any, cast

import av
import numpy as np
from av.container import InputContainer
from av.filter import Graph
from av.sidedata.sidedata import Type
from av.video.frame import PictureType
from av.video.stream import VideoStream
from PIL import Image

from crowd.errors import Refusal
from crowd.media.base import Prepared
from crowd.media.clips import pack_clip
from crowd.media.containers import DAMAGED, check_complete, check_length, find_stated_seconds, open_container
from crowd.media.soundtracks import Soundtrack, read_soundtrack
from tercet.files.encoded import Encoded
from tercet.files.images import make_renditions

SHOWN_SIDE = 960
MAX_PIXELS = 8192 * 4320
MAX_RATE = 60
ENCODING = {"crf": "20", "preset": "veryfast", "maxrate": "4M", "bufsize": "8M", "a53cc": "0"}
# FFmpeg's numbers for ways to code colours.
BT709, UNSPECIFIED = 1, 2
WIDE_PRIMARIES, HDR_TRANSFERS = (9, 11, 12), (16, 18)
# FFmpeg's own decoders drop the transparency that WebM keeps beside the picture.
ALPHA_DECODERS = {"vp8": "libvpx", "vp9": "libvpx-vp9"}
NO_PICTURE = "It has no moving picture. If it is a sound, change its ending to .m4a or .weba."
WAS_HDR = "Its HDR or wide colours were converted to standard ones."


class Backdrop:
    """H.264 has no transparency, so the colour that the task page has behind an item is painted in."""

    def __init__(self, colour: str) -> None:
        self.colour = colour
        self.shows = False

    def put_behind(self, frame: av.VideoFrame) -> av.VideoFrame:
        if not (frame.format.has_palette or any(part.is_alpha for part in frame.format.components)):
            return frame
        picture = Image.fromarray(frame.to_ndarray(format="rgba", src_colorspace=_guess_matrix(frame)))
        self.shows |= picture.getchannel("A").getextrema() != (255, 255)
        painted = Image.alpha_composite(Image.new("RGBA", picture.size, self.colour), picture)
        opaque = av.VideoFrame.from_ndarray(np.asarray(painted.convert("RGB")), "rgb24")
        opaque.pts, opaque.duration, opaque.time_base = frame.pts, frame.duration, frame.time_base
        opaque.color_primaries, opaque.color_trc = frame.color_primaries, frame.color_trc
        return opaque


def convert_video(path: Path, formats: str, backdrop_colour: str) -> Prepared:
    backdrop = Backdrop(backdrop_colour)
    with open_container(path, formats) as container:
        check_length(find_stated_seconds(container))
        sound = read_soundtrack(container)
    with open_container(path, formats) as container:
        if not container.streams.video:
            raise Refusal(NO_PICTURE)
        frames = _decode(container)
        if (first := next(frames, None)) is None:
            raise Refusal(DAMAGED)
        if (second := next(frames, None)) is None:
            check_complete(container, 0.001)
            raise Refusal(NO_PICTURE)
        sound, stream = sound and sound.start_at(first.time or 0), container.streams.video[0]
        rate = rate if (rate := stream.guessed_rate) and 10 <= rate <= MAX_RATE else Fraction(MAX_RATE)
        graph = _build_graph(stream, backdrop.put_behind(first), _list_turns(first), rate)
        shown = _filter(graph, map(backdrop.put_behind, chain([first, second], frames)))
        n_frames = _encode(shown, rate, silent := path.with_name("silent.mp4"))
        check_complete(container, seconds := max(float(n_frames / rate), sound.seconds if sound else 0))
    files = {"image": _combine(silent, sound), "thumbnail": _take_thumbnail(silent, n_frames // 2)}
    notes = [WAS_HDR * _is_wide(first)]
    if sound:
        equalised, note = sound.equalise()
        files["equalised"], notes = _combine(silent, equalised), [*notes, sound.note, note]
    prepared = pack_clip(files, {"seconds": seconds, "loudness": sound.loudness if sound else None}, notes)
    if not backdrop.shows:
        return prepared
    # On another background it is the same item, and replaces this one.
    with path.open("rb") as file:
        fingerprint = hashlib.file_digest(file, "sha256").hexdigest()
    return replace(prepared, fingerprint=fingerprint, facts={**prepared.facts, "backdrop": backdrop.colour})


def _decode(container: InputContainer) -> Iterator[av.VideoFrame]:
    stream = container.streams.video[0]
    if not stream.codec_context:
        raise Refusal("Its kind of video cannot be read. Save it as an MP4 with H.264.")
    if stream.width * stream.height > MAX_PIXELS:
        raise Refusal("It is larger than 8K.")
    stream.thread_type, stream.thread_count = "SLICE", 2
    decoder: Any = stream.codec_context
    if decoder.name in ALPHA_DECODERS and any(key.lower() == "alpha_mode" for key in stream.metadata):
        decoder = av.CodecContext.create(ALPHA_DECODERS[decoder.name], "r")
        for name in ("colorspace", "color_range", "color_primaries", "color_trc"):
            setattr(decoder, name, getattr(stream.codec_context, name))
    for packet in container.demux(stream):
        for frame in decoder.decode(packet):
            if packet.is_corrupt or frame.is_corrupt:
                raise Refusal(DAMAGED)
            yield frame


def _guess_matrix(frame: av.VideoFrame) -> str | None:
    """Players take HD for BT.709 if a file does not say."""
    return "ITU709" if frame.colorspace == UNSPECIFIED and frame.height >= 720 else None


def _is_wide(frame: av.VideoFrame) -> bool:
    return frame.color_primaries in WIDE_PRIMARIES or frame.color_trc in HDR_TRANSFERS


def _build_graph(
    stream: VideoStream, first: av.VideoFrame, turns: list[tuple[str, str | None]], rate: Fraction
) -> Graph:
    size = np.array([first.width * float(stream.sample_aspect_ratio or 1), first.height])
    # H.264 needs even sides.
    width, height = np.maximum(1, np.rint(size * min(1, SHOWN_SIDE / size.max()) / 2)).astype(int) * 2
    scale = f"{width}:{height}:flags=lanczos+accurate_rnd:out_color_matrix=bt709:out_range=tv"
    if _guess_matrix(first):
        scale += ":in_color_matrix=bt709"
    scale += ":out_primaries=bt709:out_transfer=bt709:intent=perceptual" * _is_wide(first)
    source = f"video_size={first.width}x{first.height}:pix_fmt={first.format.name}:time_base={first.time_base}"
    steps = [
        ("buffer", f"{source}:colorspace={first.colorspace}:range={first.color_range}"),
        *[("bwdif", "mode=send_frame")] * first.interlaced_frame,
        ("fps", str(rate)),
        ("scale", scale),
        ("format", "yuv420p"),
        *turns,
        ("buffersink", None),
    ]
    graph = Graph()
    graph.link_nodes(*(graph.add(name, arguments) for name, arguments in steps)).configure()
    return graph


def _list_turns(frame: av.VideoFrame) -> list[tuple[str, str | None]]:
    """A phone stores its sensor's picture, and a matrix that turns or mirrors it."""
    if (side_data := frame.side_data.get(Type.DISPLAYMATRIX)) is None:
        return []
    a, b, _, c, d = np.frombuffer(bytes(side_data), np.int32)[:5].tolist()
    is_sideways = abs(b) > abs(a)
    across, down = (c, b) if is_sideways else (a, d)
    return [
        *[("transpose", "cclock_flip")] * is_sideways,
        *[("hflip", None)] * (across < 0),
        *[("vflip", None)] * (down < 0),
    ]


def _filter(graph: Graph, frames: Iterator[av.VideoFrame]) -> Iterator[av.VideoFrame]:
    for frame in chain(frames, [None]):
        graph.push(frame)
        with suppress(av.BlockingIOError, av.EOFError):
            while True:
                yield cast(av.VideoFrame, graph.pull())


def _encode(frames: Iterator[av.VideoFrame], rate: Fraction, path: Path) -> int:
    """Return the number of frames."""
    with av.open(path, "w") as output:
        stream = output.add_stream("libx264", rate, ENCODING)
        coder = stream.codec_context
        coder.colorspace = coder.color_primaries = coder.color_trc = BT709
        # With more threads, two conversions of one file would differ, and not count as duplicates.
        coder.thread_count, number = 1, -1
        for number, frame in enumerate(frames):
            check_length(float(number / rate))
            if not number:
                stream.width, stream.height = frame.width, frame.height
            frame.pts, frame.time_base, frame.pict_type = number, 1 / rate, PictureType.NONE
            output.mux(stream.encode(frame))
        output.mux(stream.encode(None))
    return number + 1


def _combine(silent: Path, sound: Soundtrack | None) -> Encoded:
    path, options = silent.with_name("whole.mp4"), {"movflags": "faststart", "max_interleave_delta": "0"}
    with av.open(silent) as source, av.open(path, "w", options=options) as output:
        pictures = output.add_stream_from_template(source.streams.video[0])
        if sound:
            sound.write(output, sound.add_stream(output, "aac"))
        for packet in source.demux(video=0):
            if packet.size:
                packet.stream = pictures
                output.mux(packet)
    return Encoded(path.read_bytes(), "mp4")


def _take_thumbnail(path: Path, number: int) -> Encoded:
    with av.open(path) as container:
        frame = next(islice(container.decode(video=0), number, None))
    return make_renditions(frame.to_image(), is_photo=True).thumbnail
