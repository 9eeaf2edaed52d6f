import numpy as np
import pytest

from tests.clips import listen, make_tone, record
from tests.media.uploading import fetch, launch, upload
from tests.people import route
from tests.requirements import require_data

FORMATS = {
    "a.wav": {},
    "b.WAV": {"codec": "pcm_s24le", "rate": 96_000, "layout": "5.1"},
    "c.wav": {"codec": "pcm_u8", "rate": 8_000},
    "d.mp3": {"format": "mp3", "codec": "libmp3lame", "layout": "stereo"},
    "e.flac": {"format": "flac", "codec": "flac"},
    "f.ogg": {"format": "ogg", "codec": "libopus", "rate": 48_000},
    "g.m4a": {"format": "ipod", "codec": "aac"},
}


def measure(content):
    """The pitch, and the level in dB of the middle part."""
    samples, rate = listen(content)
    middle = samples[len(samples) // 4 : -len(samples) // 4]
    return np.abs(np.fft.rfft(samples)).argmax() * rate / len(samples), 10 * np.log10(2 * np.mean(middle**2))


def test_each_format_becomes_an_mp3_of_the_same_pitch_and_length_without_its_tags(researcher):
    files = {
        name: record(make_tone(300 + 50 * number, rate=how.get("rate", 44_100)), tags={"title": "SECRET"}, **how)
        for number, (name, how) in enumerate(FORMATS.items())
    }
    study, skipped = upload(researcher, files)
    assert (study.medium, skipped) == ("audio", {})
    for number, item in enumerate(study.items.order_by("name")):
        reply = researcher.get(item.url)
        assert (reply["Content-Type"], b"SECRET" in (content := reply.getvalue())) == ("audio/mpeg", False)
        assert measure(content)[0] == pytest.approx(300 + 50 * number, abs=3)
        assert item.seconds == pytest.approx(0.5, abs=0.03)


def test_loudness_is_kept_unless_it_is_equalised(researcher):
    study, _ = upload(researcher, {f"{db}.wav": record(make_tone(1_000, 1, 10 ** (-db / 20))) for db in (6, 40)})
    for is_equalised, levels in [(False, [-6, -40]), (True, [-23, -23]), (False, [-6, -40])]:
        researcher.patch(route(study), {"equalises_loudness": is_equalised})
        heard = [measure(fetch(researcher, item))[1] for item in study.items.order_by("id")]
        assert heard == pytest.approx(levels, abs=0.6)


def test_damaged_and_long_sounds_are_refused_by_name_and_the_rest_are_taken(researcher):
    whole = {name: record(make_tone(seconds=3), **FORMATS[name]) for name in ("a.wav", "d.mp3", "e.flac", "g.m4a")}
    files = {name: content[: len(content) * 2 // 3] for name, content in whole.items()}
    long = record(make_tone(seconds=122, rate=8_000), rate=8_000)
    study, skipped = upload(researcher, files | {"good.wav": whole["a.wav"], "long.wav": long, "notes.txt": b"Hi"})
    assert [item.name for item in study.items.all()] == ["good.wav"]
    assert [name for name in files if "damaged" in skipped[name]] == list(files)
    assert ("120 seconds" in skipped["long.wav"], "also have texts" in skipped["notes.txt"]) == (True, True)


def test_real_speech_is_taken_whole(researcher):
    paths = sorted(require_data("speech").glob("*.mp3"))[:3]
    study, skipped = upload(researcher, {path.name: path.read_bytes() for path in paths})
    lengths = [len(samples) / rate for samples, rate in (listen(path.read_bytes()) for path in paths)]
    assert (skipped, [item.seconds for item in study.items.order_by("name")]) == ({}, pytest.approx(lengths, abs=0.01))


def test_annotators_cannot_get_a_sounds_name(researcher, client):
    item = launch(researcher, {f"angry{n}.wav": record(make_tone(200 * n)) for n in (1, 2, 3)}).items.first()
    assert b"angry" in researcher.get(item.thumbnail_url).content
    assert (client.get(item.url).status_code, b"angry" in client.get(item.thumbnail_url).content) == (200, False)


@pytest.mark.parametrize(("format", "codec"), [("ogg", "libopus"), ("mp3", "libmp3lame"), ("adts", "aac")])
def test_files_that_were_joined_end_to_end_lose_nothing(researcher, format, codec):
    parts = [record(make_tone(hertz, 1, rate=48_000), format, codec, 48_000) for hertz in (300, 600)]
    study, skipped = upload(researcher, {"a.ogg": b"".join(parts)})
    assert (skipped, study.items.get().seconds) == ({}, pytest.approx(2, abs=0.12))


def test_a_gap_in_a_sound_stays_as_silence(researcher):
    content = record(make_tone(seconds=2, rate=48_000), "webm", "libopus", 48_000, gap=(0.5, 1))
    samples, rate = listen(fetch(researcher, upload(researcher, {"a.weba": content})[0].items.get()))
    loud = np.abs(samples[: 19 * rate // 10]).reshape(19, -1).mean(axis=1) > 0.1
    assert np.flatnonzero(~loud).tolist() == [5, 6, 7, 8, 9]
