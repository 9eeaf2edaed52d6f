"""How long clips take to convert, and whether people who are answering another study notice."""

import io
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import av
import numpy as np
from scipy.io import wavfile
from scipy.ndimage import zoom

from benchmarks.long_work import print_waits
from benchmarks.sites import Site, install

RATE = 30
HLG = {"pix_fmt": "yuv420p10le", "color_primaries": 9, "color_trc": 18, "colorspace": 9}


def film(height: int, seconds: int, codec: str, **settings: Any) -> list[bytes]:
    """A pan over smooth blots."""
    width, n_frames = height * 16 // 9, RATE * seconds
    scene = zoom(np.random.default_rng(0).integers(0, 255, (54, 128, 3), "u1"), (height / 54, height / 54, 1), order=1)
    with av.open(content := io.BytesIO(), "w", "mov") as output:
        stream: Any = output.add_stream(codec, RATE, {"preset": "ultrafast", "x265-params": "log-level=none"})
        for name, value in {"width": width, "height": height, **settings}.items():
            setattr(stream.codec_context, name, value)
        for left in np.linspace(0, scene.shape[1] - width, n_frames, dtype=int):
            output.mux(stream.encode(av.VideoFrame.from_ndarray(scene[:, left : left + width].copy(), "rgb24")))
        output.mux(stream.encode(None))
    return [content.getvalue()]


def record(seed: int) -> bytes:
    wavfile.write(content := io.BytesIO(), 44_100, np.random.default_rng(seed).integers(-5_000, 5_000, 220_500, "i2"))
    return content.getvalue()


def upload(site: Site, ending: str, contents: list[bytes]) -> None:
    files = [("files", (f"{number}.{ending}", content)) for number, content in enumerate(contents)]
    reply = site.api.post(f"studies/{site.draft(0)}/items/", files=files)
    assert reply.status_code == 201, reply.text
    assert len(reply.json()["items"]) == len(contents), reply.json()["skipped"]


def main() -> None:
    with install("") as site:
        jobs: dict[str, Callable[[], None]] = {
            "Nothing": partial(time.sleep, 10),
            "100 WAVs of 5 s": partial(upload, site, "wav", [record(seed) for seed in range(100)]),
            "30 s of H.264 at 1080p": partial(upload, site, "mov", film(1_080, 30, "libx264")),
            "10 s of HDR HEVC at 4K": partial(upload, site, "mov", film(2_160, 10, "libx265", **HLG)),
        }
        with site.serve("--no-workers"):
            print_waits(site, jobs)


if __name__ == "__main__":
    main()
