"""The sound of a file as samples: reading it, measuring and changing its loudness, and writing it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from math import ceil, inf
from typing import Self

import av
import numpy as np
import pyloudnorm
from av.audio.stream import AudioStream
from av.container import InputContainer, OutputContainer

from crowd.errors import Refusal
from crowd.media.clips import EQUAL_LOUDNESS
from crowd.media.containers import DAMAGED, check_length

RATES = (44_100, 48_000)
BITS_PER_CHANNEL = 128_000
# Encoding overshoots a little, so peaks stay 1 dB below full scale.
HIGHEST_PEAK = 0.89
# Tags at the start and the end of an MP3 can pass for packets.
MAX_BAD_PACKETS = 2
# In seconds. A recorder's clock is never exact, and ITU-R BT.1359 finds that sound may be 45 ms early unnoticed.
MAX_DRIFT = 0.03
LAYOUTS = {1: "mono", 2: "stereo"}


@dataclass(frozen=True)
class Soundtrack:
    # One row for each channel, from -1 to 1.
    samples: np.ndarray
    rate: int
    # When it starts in its file, in seconds.
    start: float = 0
    # The seconds of silence that stand for gaps in its file.
    gaps: float = 0

    @property
    def note(self) -> str:
        return f"Its sound has gaps of {self.gaps:.1f} s in all, which are kept as silence." if self.gaps > 0.1 else ""

    @property
    def seconds(self) -> float:
        return self.samples.shape[1] / self.rate

    @cached_property
    def loudness(self) -> float | None:
        """In LUFS, by ITU-R BS.1770. Silence has none."""
        # Mono is played on both sides. The measure needs 0.4 s, so a shorter sound is repeated.
        both = np.tile(self.samples, (2 // len(self.samples), ceil(0.5 / self.seconds)))
        loudness = pyloudnorm.Meter(self.rate).integrated_loudness(both.T)
        return float(loudness) if np.isfinite(loudness) else None

    def start_at(self, start: float) -> Self:
        n_late = round((self.start - start) * self.rate)
        check_length(self.seconds + n_late / self.rate)
        samples = np.pad(self.samples, [(0, 0), (max(0, n_late), 0)])[:, max(0, -n_late) :]
        if not samples.size:
            raise Refusal(DAMAGED)
        return replace(self, samples=samples, start=start)

    def equalise(self) -> tuple[Self, str]:
        """By one gain, which leaves its dynamics alone. Return a note too, if that cannot reach the aim."""
        if self.loudness is None:
            return self, ""
        wanted, most = 10 ** ((EQUAL_LOUDNESS - self.loudness) / 20), HIGHEST_PEAK / np.abs(self.samples).max()
        short = 20 * np.log10(wanted / most)
        note = f"If you equalise loudness, its peaks keep it {short:.1f} dB quieter than the others."
        return replace(self, samples=self.samples * np.float32(min(wanted, most))), note if short > 0.5 else ""

    def add_stream(self, output: OutputContainer, codec: str) -> AudioStream:
        stream = output.add_stream(codec, self.rate, layout=LAYOUTS[len(self.samples)])
        assert isinstance(stream, AudioStream)
        stream.bit_rate = BITS_PER_CHANNEL * len(self.samples)
        return stream

    def write(self, output: OutputContainer, stream: AudioStream) -> None:
        frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(self.samples), "fltp", LAYOUTS[len(self.samples)])
        frame.rate, frame.pts, frame.time_base = self.rate, 0, Fraction(1, self.rate)
        output.mux(stream.encode(frame) + stream.encode(None))


def read_soundtrack(container: InputContainer) -> Soundtrack | None:
    """In mono or stereo."""
    # A phone may add a track of spatial sound that nothing else decodes.
    if not (stream := next((one for one in container.streams.audio if one.codec_context), None)):
        return None
    rate = stream.rate if stream.rate in RATES else RATES[-1]
    # It fills gaps and cuts overlaps, so that each sample keeps its time.
    timing = {"async": "1", "min_hard_comp": str(MAX_DRIFT)}
    layout = LAYOUTS[1 if stream.channels == 1 else 2]
    # Without a frame size, PyAV passes on untouched what already has this format.
    resampler = av.AudioResampler("fltp", layout, rate, frame_size=4_096, options=timing)
    parts: list[np.ndarray] = []
    start, seconds = None, 0.0
    for frame in _continue_clock(_decode(container, stream)):
        start = (frame.time or 0) if start is None else start
        seconds += frame.samples / frame.rate
        check_length(max(seconds, (frame.time or 0) - start))
        parts += [part.to_ndarray() for part in resampler.resample(frame)]
    parts += [part.to_ndarray() for part in resampler.resample(None)]
    if not parts or not np.isfinite(samples := np.concatenate(parts, axis=1)).all():
        raise Refusal(DAMAGED)
    # Mixing several channels down, or a file of floats, can pass full scale.
    return Soundtrack(
        samples / np.float32(max(1, np.abs(samples).max())), rate, start or 0, samples.shape[1] / rate - seconds
    )


def _decode(container: InputContainer, stream: AudioStream) -> Iterator[av.AudioFrame]:
    n_bad = 0
    for packet in container.demux(stream):
        try:
            yield from packet.decode()
        except av.InvalidDataError as error:
            n_bad += 1
            if n_bad > MAX_BAD_PACKETS:
                raise Refusal(DAMAGED) from error


def _continue_clock(frames: Iterator[av.AudioFrame]) -> Iterator[av.AudioFrame]:
    """In files that were joined end to end, the clock starts again with each. That is no overlap."""
    shift, latest, end = 0, -inf, 0
    for frame in frames:
        if frame.pts is not None and frame.time_base:
            if frame.pts + shift < latest:
                shift = end - frame.pts
            frame.pts += shift
            latest = frame.pts
            end = frame.pts + round(Fraction(frame.samples, frame.rate) / frame.time_base)
        yield frame
