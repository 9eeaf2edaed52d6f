"""Sound and video files, written as recorders and editors write them."""

import io
from fractions import Fraction

import av
import numpy as np

RED, GREEN, BLUE, WHITE = (220, 30, 30), (30, 200, 30), (30, 30, 220), (240, 240, 240)
ENCODER_OPTIONS = {"libx265": {"x265-params": "log-level=none"}, "libvpx": {"auto-alt-ref": "0"}}


def make_tone(hertz=440, seconds=0.5, amplitude=0.3, rate=44_100):
    return (amplitude * np.sin(2 * np.pi * hertz * np.arange(round(seconds * rate)) / rate)).astype("f4")


def write_sound(output, stream, samples, rate, gap=(0, 0)):
    """The packets between the two times of `gap` are lost."""
    layout = stream.layout.name
    frame = av.AudioFrame.from_ndarray(np.tile(samples, (stream.layout.nb_channels, 1)), "fltp", layout)
    frame.rate, frame.pts, frame.time_base = rate, 0, Fraction(1, rate)
    packets = stream.encode(frame) + stream.encode(None)
    output.mux([packet for packet in packets if not gap[0] <= packet.pts * packet.time_base < gap[1]])


def record(samples, format="wav", codec="pcm_s16le", rate=44_100, layout="mono", tags=None, gap=(0, 0)):
    with av.open(content := io.BytesIO(), "w", format) as output:
        output.metadata.update(tags or {})
        write_sound(output, output.add_stream(codec, rate, layout=layout), samples, rate, gap)
    return content.getvalue()


def paint_quarters(size=(128, 64), colours=(RED, GREEN, BLUE, WHITE)):
    return np.reshape(colours, (2, 2, 3)).repeat(size[1] // 2, 0).repeat(size[0] // 2, 1).astype("u1")


def film(picture, format="mp4", codec="libx264", seconds=0.4, sound=None, turn=None, tags=None, gap=(0, 0), **settings):
    """`turn` is the angle anticlockwise, and whether a mirror follows."""
    with av.open(content := io.BytesIO(), "w", format) as output:
        output.metadata.update(tags or {})
        stream = output.add_stream(codec, 25, ENCODER_OPTIONS.get(codec, {}))
        stream.height, stream.width = picture.shape[:2]
        for name, value in settings.items():
            setattr(stream.codec_context, name, value)
        if turn:
            stream.set_display_rotation(turn[0], hflip=turn[1])
        if sound is not None:
            track = output.add_stream("libopus" if format == "webm" else "aac", 48_000, layout="mono")
            write_sound(output, track, sound, 48_000, gap)
        for _ in range(round(25 * seconds)):
            output.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgba" if picture.shape[2] == 4 else "rgb24")))
        output.mux(stream.encode(None))
    return content.getvalue()


def listen(content):
    """The first channel's samples, and their rate."""
    with av.open(io.BytesIO(content)) as container:
        frames = list(container.decode(audio=0))
    return np.concatenate([frame.to_ndarray()[0] for frame in frames]), frames[0].rate


def watch(content):
    with av.open(io.BytesIO(content)) as container:
        return [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]


def list_videos(n, **options):
    return {f"{k}.mp4": film(paint_quarters(colours=[(40 * k, 90, 200 - 30 * k)] * 4), **options) for k in range(n)}
