import io

import av
import numpy as np
import pytest
from PIL import Image

from crowd.media import clips
from crowd.studies.items import remove_items
from crowd.studies.uploads import SOUND_IS_ON
from tests.clips import BLUE, GREEN, RED, WHITE, film, list_videos, listen, make_tone, paint_quarters, watch
from tests.files import encode
from tests.media.uploading import fetch, launch, upload
from tests.people import route

pytestmark = pytest.mark.slow

PICTURE = paint_quarters()


def sample_quarters(picture):
    height, width = picture.shape[:2]
    return picture[height // 4 :: height // 2, width // 4 :: width // 2].reshape(4, 3).astype(int)


def test_what_phones_and_editors_write_becomes_h264_in_the_same_colours_without_metadata(researcher):
    options = {"sound": make_tone(seconds=0.4, rate=48_000), "tags": {"title": "SECRET", "location": "+60.1+024.9/"}}
    files = {
        "a.mp4": film(PICTURE, **options),
        "b.MOV": film(paint_quarters((160, 64)), "mov", "libx265", pix_fmt="yuv420p10le", **options),
        "c.webm": film(paint_quarters((96, 64)), "webm", "libvpx-vp9", **options),
        "d.mov": film(paint_quarters((2000, 100)), "mov", "prores", pix_fmt="yuv422p10le", **options),
    }
    study, skipped = upload(researcher, files)
    assert (study.medium, study.items.count(), skipped) == ("video", 4, {})
    for item in study.items.all():
        content = fetch(researcher, item)
        with av.open(io.BytesIO(content)) as container:
            video, audio = (stream.codec_context for stream in container.streams)
            assert (video.name, video.pix_fmt, audio.name, video.width <= 960) == ("h264", "yuv420p", "aac", True)
        assert (b"SECRET" in content, b"loci" in content, content.find(b"moov") < content.find(b"mdat")) == (0, 0, 1)
        assert np.abs(sample_quarters(watch(content)[0]) - [RED, GREEN, BLUE, WHITE]).max() < 8, item.name
        assert item.seconds == pytest.approx(0.4, abs=0.06)


def test_turned_and_mirrored_videos_come_out_upright(researcher):
    turns = {f"{angle} {mirror}.mov": (angle, mirror) for angle in (0, 90, 180, 270) for mirror in (False, True)}
    study, skipped = upload(researcher, {name: film(PICTURE, "mov", turn=turn) for name, turn in turns.items()})
    assert skipped == {}
    for name, (angle, is_mirrored) in turns.items():
        item, upright = study.items.get(name=name), np.rot90(PICTURE, angle // 90)[:, :: -1 if is_mirrored else 1]
        for shown in (watch(fetch(researcher, item))[0], np.asarray(Image.open(item.thumbnail.path))):
            assert np.abs(sample_quarters(shown) - sample_quarters(upright)).max() < 12, name
            assert (shown.shape[0] > shown.shape[1]) == (angle % 180 > 0)


def test_hdr_is_converted_with_a_note(researcher):
    grey = paint_quarters(colours=[(level,) * 3 for level in (20, 80, 140, 190)])
    content = film(grey, "mov", "libx265", pix_fmt="yuv420p10le", color_primaries=9, color_trc=18, colorspace=9)
    reply = researcher.upload(study := researcher.draft(), {"a.mov": content}).json()
    assert "HDR" in reply["notes"][0]["reason"]
    levels = sample_quarters(watch(fetch(researcher, study.items.get()))[0])
    assert (np.all(np.diff(levels[:, 0]) > 20), levels[-1, 0] > 170, np.ptp(levels, axis=1).max() < 8) == (1, 1, 1)


def test_a_gif_is_an_image_unless_it_is_asked_to_be_a_video(researcher):
    first, *rest = (Image.new("RGB", (33, 21), colour) for colour in (RED, GREEN, BLUE))
    files = {"a.gif": encode(first, "GIF", save_all=True, append_images=rest, duration=[100, 300, 200])}
    assert upload(researcher, files)[0].medium == "image"
    study, _ = upload(researcher, files, gifs_as_videos=True)
    item = study.items.get()
    strongest = [frame[0, 0].argmax() for frame in watch(fetch(researcher, item))]
    assert np.bincount(strongest) * item.seconds / len(strongest) == pytest.approx([0.1, 0.3, 0.2], abs=0.03)


def test_faulty_files_are_refused_by_name_and_the_rest_are_taken(researcher, tmp_path):
    noise = np.random.default_rng(0).integers(0, 255, (64, 64, 3), "u1")
    (other := tmp_path / "other.mp4").write_bytes(film(noise))
    files = {
        "cut.mp4": film(noise)[:2_000],
        "cut.webm": film(noise, "webm", "libvpx", seconds=4)[:-900],
        "empty.mp4": b"",
        "good.mp4": film(PICTURE),
        "long.mp4": film(PICTURE[:16, :16], seconds=clips.MAX_SECONDS + 2),
        "playlist.mp4": f"ffconcat version 1.0\nfile '{other}'\n".encode(),
        "same.mov": film(PICTURE, "mov", tags={"title": "A copy"}),
    }
    study, skipped = upload(researcher, files)
    assert [item.name for item in study.items.all()] == ["good.mp4"]
    causes = ["damaged", "damaged", "empty", "longer than 120 seconds", "is not an MP4", "duplicate of good.mp4"]
    assert [cause for cause, reason in zip(causes, skipped.values(), strict=True) if cause in reason] == causes


def test_without_the_extra_the_upload_says_what_to_install(researcher, monkeypatch):
    monkeypatch.setattr(clips, "find_spec", lambda name: None)
    assert "tercet[media]" in upload(researcher, {"a.mp4": film(PICTURE)})[1]["a.mp4"]


def test_equalising_changes_the_sound_only_of_a_study_that_plays_it(researcher):
    study, _ = upload(researcher, {"a.mp4": film(PICTURE, sound=make_tone(1_000, 0.4, 0.5, 48_000))})
    levels = []
    for change in ({"equalises_loudness": True, "uses_sound": False}, {"uses_sound": True}):
        researcher.patch(route(study), change)
        levels.append(np.abs(listen(fetch(researcher, study.items.get()))[0][4_000:15_000]).max())
    assert levels == pytest.approx([0.5, 10 ** (-23 / 20)], rel=0.1)


TRANSPARENT = np.dstack([PICTURE, paint_quarters(colours=[(255,) * 3, (0,) * 3, (128,) * 3, (255,) * 3])[:, :, 0]])


@pytest.mark.parametrize(
    ("format", "codec", "pixels"),
    [
        ("webm", "libvpx", "yuva420p"),
        ("webm", "libvpx-vp9", "yuva420p"),
        ("mov", "prores_ks", "yuva444p10le"),
        ("mov", "qtrle", "argb"),
    ],
)
def test_the_background_shows_through_a_transparent_video(researcher, format, codec, pixels):
    files = {f"a.{format}": film(TRANSPARENT, format, codec, pix_fmt=pixels)}
    for settings, behind in [({}, (228, 228, 228)), ({"background": "#204060"}, (32, 64, 96))]:
        study, _ = upload(researcher, files, researcher.draft(**settings))
        shown = sample_quarters(watch(fetch(researcher, study.items.get()))[-1])
        assert np.abs(shown - [RED, behind, np.add(BLUE, behind) / 2, WHITE]).max() < 8


def test_a_transparent_video_is_turned_upright(researcher):
    study, _ = upload(researcher, {"a.mov": film(TRANSPARENT, "mov", "qtrle", pix_fmt="argb", turn=(90, False))})
    assert watch(fetch(researcher, study.items.get()))[0].shape == (128, 64, 3)


def test_after_a_change_of_background_transparent_videos_are_replaced_before_launch(researcher):
    files = {"a.webm": film(TRANSPARENT, "webm", "libvpx-vp9", pix_fmt="yuva420p"), **list_videos(2)}
    study, _ = upload(researcher, files)
    item = study.items.get(name="a.webm")
    researcher.put(route(study, "calibration/"), [])
    researcher.patch(route(study), {"background": "#000000"})
    assert "1 transparent video was uploaded before" in researcher.post(route(study, "launch/")).json()["detail"]
    assert list(upload(researcher, files, study)[1]) == ["0.mp4", "1.mp4"]
    assert sample_quarters(watch(fetch(researcher, item))[0])[1].max() < 8
    assert researcher.post(route(study, "launch/")).status_code == 200


@pytest.mark.parametrize(("format", "codec"), [("webm", "libvpx"), ("mp4", "libx264"), ("matroska", "libx264")])
def test_sound_after_a_gap_stays_in_step(researcher, format, codec):
    beep_at_the_end = np.concatenate([make_tone(440, 1.5, 0.05, 48_000), make_tone(440, 0.5, 0.8, 48_000)])
    content = film(PICTURE, format, codec, seconds=2, sound=beep_at_the_end, gap=(0.4, 1))
    reply = researcher.upload(study := researcher.draft(), {"a.mkv": content}).json()
    samples, rate = listen(fetch(researcher, study.items.get()))
    assert np.argmax(np.abs(samples) > 0.5) / rate == pytest.approx(1.5, abs=0.025)
    assert np.abs(samples[rate // 2 : rate * 9 // 10]).max() < 0.001
    assert "gaps of 0.6 s" in reply["notes"][0]["reason"]


def test_videos_play_with_their_sound_unless_the_researcher_mutes_them(researcher):
    def is_on():
        return researcher.get(route(study)).json()["uses_sound"]

    first, second = list_videos(2, sound=make_tone(seconds=0.4, rate=48_000)).values()
    study, _ = upload(researcher, {"silent.mp4": film(PICTURE, sound=np.zeros(19_200, "f4"))})
    assert not is_on()
    notes = researcher.upload(study, {"a.mp4": first}).json()["notes"]
    assert (is_on(), notes) == (True, [{"name": "a.mp4", "reason": SOUND_IS_ON}])
    remove_items(study=study, items=study.items.filter(name="a.mp4"))
    assert not is_on()
    researcher.upload(study, {"a.mp4": first})
    researcher.patch(route(study), {"uses_sound": False})
    assert (researcher.upload(study, {"b.mp4": second}).json()["notes"], is_on()) == ([], False)


def test_a_study_cannot_launch_with_sound_that_it_lacks(researcher):
    study, _ = upload(researcher, list_videos(3), researcher.draft(uses_sound=True))
    assert "all its items are silent" in researcher.post(route(study, "launch/")).json()["detail"]


def test_ranges_are_served_as_safari_asks_for_them(researcher, client):
    item = launch(researcher, list_videos(3)).items.first()
    whole = fetch(client, item)
    for wanted, part in [("0-1", slice(2)), ("100-", slice(100, None)), ("-10", slice(-10, None))]:
        reply, span = client.get(item.url, headers={"Range": f"bytes={wanted}"}), range(len(whole))[part]
        assert (reply.status_code, reply.getvalue(), reply["Content-Type"]) == (206, whole[part], "video/mp4")
        assert reply["Content-Range"] == f"bytes {span[0]}-{span[-1]}/{len(whole)}"
    assert client.get(item.url, headers={"Range": f"bytes={len(whole)}-"}).status_code == 416
