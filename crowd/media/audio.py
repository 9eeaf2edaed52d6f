"""Sounds: speech, music or anything else, converted to MP3."""

import io
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from crowd.errors import Refusal
from crowd.media.base import Facts, PracticeItem, Prepared, Wishes
from crowd.media.clips import Clips, pack_clip
from tercet.files.encoded import Encoded
from tercet.files.names import SOUND_ENDING

if TYPE_CHECKING:
    from crowd.media.soundtracks import Soundtrack

BAND_EDGES_HZ = np.geomspace(50, 12_800, 17)
# Above the A of 220 Hz, spaced as the practice circles' sizes are.
PRACTICE_SEMITONES = (0, 4, 12, 16, 22)


class Sounds(Clips):
    name = viewer = "audio"
    noun = "sound"
    verb = "hear"
    ending = SOUND_ENDING
    formats = "a WAV, MP3, FLAC, OGG or M4A sound"
    settings = ("equalises_loudness",)
    fixed = {"uses_sound": True}
    # "The lower sound" would ask for its pitch.
    phrases = {"lower image": "sound below", "will see": "can play", "saw": "heard"}
    phrases |= {"an image": "a sound", "image": "sound"}
    phrases |= {"circle": "tone", "size": "pitch", "large": "high", "small": "low"}
    method = "The sounds lasted {length}, and were played as MP3 at 128 kbit/s per channel."

    def convert(self, path: Path, wishes: Wishes) -> Prepared:
        from crowd.media.containers import check_complete, open_container
        from crowd.media.soundtracks import read_soundtrack

        with open_container(path, self.formats) as container:
            if not (sound := read_soundtrack(container)):
                raise Refusal("It holds no sound.")
            check_complete(container, sound.seconds)
        equalised, note = sound.equalise()
        facts: Facts = {"seconds": sound.seconds, "loudness": sound.loudness, "sketch": _sketch(sound)}
        files = {"image": _encode(sound), "equalised": _encode(equalised)}
        return pack_clip(files, facts, [sound.note, "It is silent." if sound.loudness is None else note])

    def make_practice_item(self, size: int) -> PracticeItem:
        return {"hertz": 220 * 2 ** (PRACTICE_SEMITONES[size - 1] / 12)}


def _encode(sound: "Soundtrack") -> Encoded:
    import av

    with av.open(content := io.BytesIO(), "w", "mp3") as output:
        sound.write(output, sound.add_stream(output, "libmp3lame"))
    return Encoded(content.getvalue(), "mp3")


def _sketch(sound: "Soundtrack") -> list[float]:
    """How its power is spread over half-octaves."""
    samples = sound.samples.mean(axis=0)
    hertz, power = np.fft.rfftfreq(len(samples), 1 / sound.rate), np.abs(np.fft.rfft(samples)) ** 2
    bands = np.histogram(hertz, BAND_EDGES_HZ, weights=power.astype(float))[0].clip(0)
    return np.sqrt(bands / (bands.sum() or 1)).round(2).tolist()


AUDIO = Sounds()
